// Connects the host's handlers to the addon, which calls them with JSON.
"use strict";

const { McpError, encodeOutcome } = require("./errors.cjs");

/**
 * The arguments with which the addon takes the handlers of questions: their
 * names, and one callback for all of them.
 * @typedef {[string[], ((request: string) => Promise<string>) | undefined]} Questions
 */

/**
 * The handlers that were given, by name.
 * @param {Record<string, unknown>} handlers
 * @returns {Map<string, Function>}
 */
function givenHandlers(handlers) {
  const given = new Map();
  for (const [name, handler] of Object.entries(handlers)) {
    if (typeof handler === "function") {
      given.set(name, handler);
    } else if (handler !== undefined && handler !== null) {
      throw new McpError("invalidInput", `${name} must be a function.`);
    }
  }
  return given;
}

/**
 * @param {Map<string, Function>} handlers
 * @returns {Questions}
 */
function questionsFor(handlers) {
  if (handlers.size === 0) {
    return [[], undefined];
  }

  /**
   * The questions that wait for an answer, by id.
   * @type {Map<number, AbortController>}
   */
  const open = new Map();

  /** @param {string} request A JSON array of a name, an id and a question. */
  async function answer(request) {
    const [name, id, question] = JSON.parse(request);
    if (name === "withdraw") {
      open.get(id)?.abort();
      open.delete(id);
      return "null";
    }
    const controller = new AbortController();
    open.set(id, controller);
    const outcome = await encodeOutcome(() =>
      handlers.get(name)?.(question, { signal: controller.signal }),
    );
    open.delete(id);
    return outcome;
  }

  return [[...handlers.keys()], answer];
}

/**
 * A callback that takes JSON and never throws, which would end the process.
 * @param {Map<string, Function>} handlers
 * @param {string} name
 * @returns {((json: string) => void) | undefined}
 */
function listenerFor(handlers, name) {
  /** @param {string} json */
  async function deliver(json) {
    try {
      await handlers.get(name)?.(JSON.parse(json));
    } catch (error) {
      process.emitWarning(`The ${name} given to openclaw-mcp threw: ${error}`);
    }
  }

  /**
   * The addon expects no result from its listener, so it gets no promise.
   * @param {string} json
   */
  function listener(json) {
    deliver(json);
  }

  return handlers.has(name) ? listener : undefined;
}

module.exports = { givenHandlers, questionsFor, listenerFor };
