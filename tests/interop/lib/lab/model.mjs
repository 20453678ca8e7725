// A scripted chat-completions endpoint. It plays queued steps, `{ say }` or `{ tool, args }`,
// and answers "noted" when there are none: the Gateway treats a silent agent as an error.
import { randomUUID } from "node:crypto";
import { serve } from "./http.mjs";

export async function startModel() {
  const script = [];

  function nextDelta(request) {
    // Requests that offer no tools are housekeeping (titles, summaries), not agent turns.
    const {
      say = "noted",
      tool,
      args,
    } = (request.tools?.length && script.shift()) || {};
    if (!tool) return { content: say };
    const call = { name: tool, arguments: JSON.stringify(args) };
    return {
      tool_calls: [
        { index: 0, id: randomUUID(), type: "function", function: call },
      ],
    };
  }

  const server = await serve((_url, request, response) => {
    const delta = { role: "assistant", ...nextDelta(request) };
    const choices = [
      {
        index: 0,
        delta,
        finish_reason: delta.tool_calls ? "tool_calls" : "stop",
      },
    ];
    const chunk = JSON.stringify({
      id: "lab",
      object: "chat.completion.chunk",
      choices,
    });
    response.setHeader("content-type", "text/event-stream");
    response.end(`data: ${chunk}\n\ndata: [DONE]\n\n`);
  });

  return { url: `${server.url}/v1`, script, close: server.close };
}
