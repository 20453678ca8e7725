// The package's API, built from the native addon's method tables. Arguments and
// results cross to the addon as JSON, and every rule lives on the Rust side.
/** @import { BridgeOptions, BridgeServerOptions } from "./index.js" */
/** @import { CallControl, Event, EventQuery, Handlers } from "./index.js" */
/** @import { IndexOptions, InputStream, LinkStatus } from "./index.js" */
/** @import { ListenOptions, OpenOptions, OutputStream } from "./index.js" */
/** @import { ProxyOptions, RuntimeOptions, SnippetOptions } from "./index.js" */
/** @import { Questions } from "./lib/handlers.cjs" */
"use strict";

const {
  McpError,
  decodeError,
  encodeArguments,
  encodeOutcome,
} = require("./lib/errors.cjs");
const {
  givenHandlers,
  listenerFor,
  questionsFor,
} = require("./lib/handlers.cjs");
const { useStreams } = require("./lib/streams.cjs");

/**
 * Calls a method of a native object, and resolves with its result as JSON.
 * @callback Invoke
 * @param {string} className
 * @param {string} method
 * @param {string} args A JSON array.
 * @param {object} cancellation
 * @param {((json: string) => void) | undefined} onProgress
 * @param {Questions[0]} handlerNames
 * @param {Questions[1]} onQuestion
 * @returns {Promise<string>}
 */

/**
 * A native object, such as the registry or a runtime.
 * @typedef {object} Handle
 * @property {Invoke} invoke
 * @property {(method: string, args: string, ...handlers: unknown[]) => Promise<Handle>} start
 * @property {(cancellation: object, read: Function, write: Function) => Promise<void>} serve
 */

/**
 * A native object with the handlers that it calls.
 * @typedef {{ handle: Handle, handlers: Map<string, Function>[] }} Started
 */

const native = require("./native.cjs");

/**
 * How many parameters each method has, by class and method name.
 * @type {Record<string, Record<string, number>>}
 */
const PARAMETER_COUNTS = JSON.parse(native.classes());

/**
 * @param {Handle} handle
 * @param {string} className
 * @param {string} method
 * @param {unknown[]} args
 * @param {CallControl} [control]
 */
async function invoke(handle, className, method, args, control = {}) {
  const { signal, onProgress, onApproval, onElicitation } = control;
  signal?.throwIfAborted();
  const questions = questionsFor(givenHandlers({ onApproval, onElicitation }));
  const encodedArgs = encodeArguments(args);
  const cancellation = new native.Cancellation();
  const cancel = () => cancellation.cancel();

  /**
   * What `onProgress` has thrown. The call ends with the first of these.
   * @type {unknown[]}
   */
  const callbackErrors = [];

  /** @param {string} json */
  async function reportProgress(json) {
    if (!json) {
      return;
    }
    try {
      await onProgress?.(JSON.parse(json));
    } catch (error) {
      callbackErrors.push(error);
      cancel();
    }
  }

  /**
   * The addon expects no result from its listener, so it gets no promise.
   * @param {string} json
   */
  function progressListener(json) {
    reportProgress(json);
  }

  signal?.addEventListener("abort", cancel);
  const call = handle.invoke(
    className,
    method,
    encodedArgs,
    cancellation,
    onProgress && progressListener,
    ...questions,
  );
  const [outcome] = await Promise.allSettled([call]);
  signal?.removeEventListener("abort", cancel);

  if (callbackErrors.length > 0) {
    throw callbackErrors[0];
  }
  if (outcome.status === "rejected") {
    signal?.throwIfAborted();
    throw decodeError(outcome.reason);
  }
  return JSON.parse(outcome.value);
}

/**
 * An object with the methods of a class. Each method takes a `CallControl` after
 * its own parameters.
 * @param {Handle} handle
 * @param {string} className
 */
function methodsOf(handle, className) {
  /** @type {Record<PropertyKey, (...args: unknown[]) => ReturnType<typeof invoke>>} */
  const methods = {};
  for (const [name, count] of Object.entries(PARAMETER_COUNTS[className])) {
    methods[name] = (...args) => {
      const control = /** @type {CallControl | undefined} */ (args[count]);
      return invoke(handle, className, name, args.slice(0, count), control);
    };
  }
  return methods;
}

/**
 * Lets `await using` close the object.
 * @template {{ close: () => unknown }} T
 * @param {T} object
 * @returns {T}
 */
function disposable(object) {
  // The first releases of Node 20 have no `Symbol.asyncDispose`.
  if (!Symbol.asyncDispose) {
    return object;
  }
  return { ...object, [Symbol.asyncDispose]: object.close };
}

/**
 * Calls a method that gives another native object.
 * @param {Handle} parent
 * @param {string} method
 * @param {unknown[]} args
 * @param {Record<string, unknown>} [asked] The handlers of questions, by name.
 * @param {unknown} [onEvent]
 * @returns {Promise<Started>}
 */
async function start(parent, method, args, asked = {}, onEvent = undefined) {
  const questionHandlers = givenHandlers(asked);
  const eventHandlers = givenHandlers({ onEvent });
  try {
    const handle = await parent.start(
      method,
      encodeArguments(args),
      listenerFor(eventHandlers, "onEvent"),
      ...questionsFor(questionHandlers),
    );
    return { handle, handlers: [questionHandlers, eventHandlers] };
  } catch (error) {
    throw decodeError(error);
  }
}

/**
 * Like `methodsOf`, and `close` also lets go of the handlers. The addon holds
 * them, so an object that they refer to could never be collected otherwise.
 * @param {Started} started
 * @param {string} className
 */
function methodsWithHandlers({ handle, handlers }, className) {
  const methods = methodsOf(handle, className);

  /** @param {CallControl} [control] */
  async function close(control) {
    const outcome = await methods.close(control);
    for (const given of handlers) {
      given.clear();
    }
    return outcome;
  }

  return disposable({ ...methods, close });
}

/** @param {Started} started */
function createRuntime(started) {
  const apps = methodsOf(started.handle, "Apps");
  return { ...methodsWithHandlers(started, "Runtime"), apps };
}

/** @param {Started} started */
function createServer(started) {
  const { handle } = started;

  /**
   * @param {InputStream} input
   * @param {OutputStream} output
   * @param {Pick<CallControl, "signal">} [control]
   */
  async function serve(input, output, { signal } = {}) {
    signal?.throwIfAborted();
    const streams = useStreams(input, output);
    const cancellation = new native.Cancellation();
    const cancel = () => cancellation.cancel();
    signal?.addEventListener("abort", cancel);
    try {
      await handle.serve(cancellation, streams.read, streams.write);
    } catch (error) {
      signal?.throwIfAborted();
      throw decodeError(error);
    } finally {
      signal?.removeEventListener("abort", cancel);
      streams.close();
    }
  }

  /** @param {ListenOptions} [options] */
  async function listen(options = {}) {
    const bound = await start(handle, "listen", [options]);
    return createListener(bound.handle);
  }

  return { ...methodsWithHandlers(started, "HostedServer"), serve, listen };
}

/** @param {Handle} handle */
async function createListener(handle) {
  const methods = methodsOf(handle, "Listener");
  const { url, token } = await methods.address();
  const controller = new AbortController();
  const { signal } = controller;

  // This call keeps the process alive, as one of Node's own listeners would.
  const closed = methods.serve({ signal }).then(
    () => {},
    (error) => {
      if (!signal.aborted) {
        throw error;
      }
    },
  );

  function close() {
    controller.abort();
    return closed;
  }

  return disposable({ url, token, closed, close });
}

/** @param {Handle} handle */
function createBridge(handle) {
  const methods = methodsOf(handle, "Bridge");

  /**
   * @param {EventQuery} [query]
   * @param {CallControl} [control]
   * @returns {AsyncGenerator<Event>}
   */
  async function* events(query, control) {
    // `followEvents` waits for events, and gives null once the bridge is closed.
    let page = await methods.followEvents(query, control);
    while (page) {
      if (page.gap) {
        const cursor = page.gap.oldest_available_cursor - 1;
        yield { cursor, type: "message_gap" };
      }
      yield* page.events;
      const nextQuery = { ...query, afterCursor: page.next_cursor };
      page = await methods.followEvents(nextQuery, control);
    }
  }

  /**
   * @param {CallControl} [control]
   * @returns {AsyncGenerator<LinkStatus>}
   */
  async function* linkStatuses(control) {
    let status = await methods.followLink(null, control);
    while (status) {
      const { revision } = status;
      yield status;
      status = await methods.followLink(revision, control);
    }
  }

  return disposable({ ...methods, close: methods.close, events, linkStatuses });
}

/**
 * Calls the `configStore` or the `tokenSource` that the caller gave to `open`.
 * @param {Pick<OpenOptions, "configStore" | "tokenSource">} ports
 * @param {string} request A JSON array of a method's name and its arguments.
 * @returns {Promise<string>} JSON with either a `value` or an `error`.
 */
function callPort({ configStore, tokenSource }, request) {
  const [method, ...args] = JSON.parse(request);
  return encodeOutcome(() => {
    if (method === "load") {
      return configStore?.load();
    }
    if (method === "save") {
      const [mcp, baseRevision] = args;
      return configStore?.save(mcp, baseRevision);
    }
    const [profileId] = args;
    return tokenSource?.(profileId);
  });
}

/**
 * @param {OpenOptions} options
 * @returns {Handle}
 */
function openRegistry({ configStore, tokenSource, ...otherOptions }) {
  const settings = {
    ...otherOptions,
    hasConfigStore: Boolean(configStore),
    hasTokenSource: Boolean(tokenSource),
  };

  /** @param {string} request */
  function onPortRequest(request) {
    return callPort({ configStore, tokenSource }, request);
  }

  try {
    return native.Handle.open(JSON.stringify([settings]), onPortRequest);
  } catch (error) {
    throw decodeError(error);
  }
}

/** @param {OpenOptions} [options] */
function open(options = {}) {
  const registry = openRegistry(options);

  /**
   * @param {string} method
   * @param {unknown[]} args
   */
  async function startDraft(method, args) {
    const { handle } = await start(registry, method, args);
    return methodsOf(handle, "Draft");
  }

  return {
    ...methodsOf(registry, "OpenClawMcp"),

    /** @param {RuntimeOptions & Handlers} [settings] */
    async runtime({
      onApproval,
      onElicitation,
      onSampling,
      onRoots,
      onEvent,
      ...options
    } = {}) {
      const asked = { onApproval, onElicitation, onSampling, onRoots };
      const started = start(registry, "runtime", [options], asked, onEvent);
      return createRuntime(await started);
    },

    /** @param {BridgeOptions} [options] */
    async bridge(options = {}) {
      const { handle } = await start(registry, "bridge", [options]);
      return createBridge(handle);
    },

    /** @param {ProxyOptions & Handlers} [settings] */
    async proxyServer({ onApproval, onEvent, ...options } = {}) {
      const asked = { onApproval };
      const started = start(registry, "proxyServer", [options], asked, onEvent);
      return createServer(await started);
    },

    /** @param {BridgeServerOptions & Handlers} [settings] */
    async bridgeServer({ onEvent, ...options } = {}) {
      const started = start(registry, "bridgeServer", [options], {}, onEvent);
      return createServer(await started);
    },

    /**
     * @param {string} name
     * @param {object} definition
     */
    draft(name, definition) {
      return startDraft("draft", [name, definition]);
    },

    /**
     * @param {string} text
     * @param {SnippetOptions} [options]
     */
    draftFromSnippet(text, options = {}) {
      return startDraft("draftFromSnippet", [text, options]);
    },

    /**
     * @param {string} name
     * @param {string} id
     * @param {IndexOptions} [options]
     */
    draftFromIndex(name, id, options = {}) {
      return startDraft("draftFromIndex", [name, id, options]);
    },
  };
}

/**
 * @param {Function | null} logger
 * @param {string} [level]
 */
function setLogger(logger, level = "info") {
  const listener = listenerFor(givenHandlers({ logger }), "logger");
  try {
    native.setLogger(listener, level);
  } catch (error) {
    throw decodeError(error);
  }
}

/**
 * Calls one of the addon's synchronous functions, which do no I/O.
 * @param {string} name
 * @param {unknown[]} args
 * @returns {unknown}
 */
function compute(name, args) {
  try {
    return JSON.parse(native.compute(name, encodeArguments(args)));
  } catch (error) {
    throw decodeError(error);
  }
}

/** @param {unknown[]} args */
function normalize(...args) {
  return compute("normalize", args);
}

/**
 * @param {object} definition
 * @param {string} [name]
 */
function validate(definition, name = "server") {
  return compute("validate", [definition, name]);
}

/** @param {unknown[]} args */
function redact(...args) {
  return compute("redact", args);
}

/** @param {unknown[]} args */
function contentSecurityPolicy(...args) {
  return compute("contentSecurityPolicy", args);
}

module.exports = {
  McpError,
  open,
  setLogger,
  normalize,
  validate,
  redact,
  contentSecurityPolicy,
};
