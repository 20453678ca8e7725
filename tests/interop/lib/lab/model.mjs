// A scripted chat-completions endpoint, which the lab's agent uses as its model.
import { randomUUID } from "node:crypto";

import { serve } from "./http.mjs";

// The Gateway treats a silent agent as an error, so there is always a reply.
const DEFAULT_REPLY = "noted";

/**
 * Starts the endpoint. Each agent turn takes the next step from `script`:
 * `{ say }` for a reply, or `{ tool, args }` for a tool call.
 */
export async function startModel() {
  const script = [];
  /** The request of each agent turn so far. */
  const turns = [];

  function nextDelta(request) {
    // A request that offers no tools asks for a title or a summary.
    const isAgentTurn = request.tools?.length > 0;
    if (isAgentTurn) {
      turns.push(request);
    }
    const step = isAgentTurn ? script.shift() : undefined;
    if (!step?.tool) {
      return { content: step?.say ?? DEFAULT_REPLY };
    }
    const toolCall = {
      index: 0,
      id: randomUUID(),
      type: "function",
      function: { name: step.tool, arguments: JSON.stringify(step.args) },
    };
    return { tool_calls: [toolCall] };
  }

  const server = await serve((_url, request, response) => {
    const delta = { role: "assistant", ...nextDelta(request) };
    const finishReason = delta.tool_calls ? "tool_calls" : "stop";
    const chunk = JSON.stringify({
      id: "lab",
      object: "chat.completion.chunk",
      choices: [{ index: 0, delta, finish_reason: finishReason }],
    });
    response.setHeader("content-type", "text/event-stream");
    response.end(`data: ${chunk}\n\ndata: [DONE]\n\n`);
  });

  return { url: `${server.url}/v1`, script, turns, close: server.close };
}
