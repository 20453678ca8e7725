// Makes a call whose progress and questions arrive while it runs.
/** @import { CallLine, CallStatus } from "../app-types.js" */
import { Failure, apiResponse } from "../api.js";

/**
 * @param {ReadableStream<BufferSource>} body
 * @returns {AsyncGenerator<string>} The lines, until the stream ends or breaks.
 */
async function* linesOf(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  while (true) {
    const chunk = await reader.read().catch(() => undefined);
    if (chunk?.value === undefined) {
      return;
    }
    const [rest, ...nextLines] = chunk.value.split("\n");
    unfinished += rest;
    for (const line of nextLines) {
      yield unfinished;
      unfinished = line;
    }
  }
}

/**
 * @template T
 * @param {string} path
 * @param {object} body
 * @param {AbortSignal} signal Cancels the call at its server.
 * @param {(status: CallStatus) => void} showStatus
 * @returns {Promise<T>}
 */
export async function liveCall(path, body, signal, showStatus) {
  const response = await apiResponse(path, body, signal);
  if (!response.ok || !response.body) {
    throw new Failure(await response.text());
  }
  for await (const text of linesOf(response.body)) {
    /** @type {CallLine<T>} */
    const line = JSON.parse(text);
    if ("answer" in line) {
      return line.answer;
    }
    if ("failure" in line) {
      const { error, issues } = line.failure;
      throw new Failure(error.message, error.hint, issues);
    }
    showStatus(line.status);
  }
  if (signal.aborted) {
    throw new Failure("Cancelled.");
  }
  throw new Failure(
    "The connection to openclaw-mcp ended during the call, so the tool may or may not have run.",
  );
}
