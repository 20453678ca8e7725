// The package's API, built from the native addon's method tables. Arguments and
// results cross to the addon as JSON, and every rule lives on the Rust side.
/** @import { BridgeOptions, CallControl, ConfigIssue } from "./index.js" */
/** @import { ErrorKind, Event, EventQuery } from "./index.js" */
/** @import { OpenOptions, RuntimeOptions } from "./index.js" */
"use strict";

/**
 * Calls a method of a native object, and resolves with its result as JSON.
 * @callback Invoke
 * @param {string} className
 * @param {string} method
 * @param {string} args A JSON array.
 * @param {object} cancellation
 * @param {(json: string) => void} [onProgress]
 * @returns {Promise<string>}
 */

/**
 * A native object: the registry, a runtime or a bridge.
 * @typedef {object} Handle
 * @property {Invoke} invoke
 * @property {(className: string, args: string) => Promise<Handle>} start
 */

const native = require("./native.cjs");

/**
 * How many parameters each method has, by class and method name.
 * @type {Record<string, Record<string, number>>}
 */
const PARAMETER_COUNTS = JSON.parse(native.classes());

class McpError extends Error {
  name = "McpError";

  /**
   * @param {ErrorKind} kind
   * @param {string} message
   * @param {string} [hint]
   * @param {ConfigIssue[]} [issues]
   */
  constructor(kind, message, hint, issues = []) {
    super(message);
    this.kind = kind;
    this.hint = hint;
    this.issues = issues;
  }
}

/**
 * The addon throws errors whose message is JSON. This turns such an error into an
 * `McpError`, and returns any other as it is.
 * @param {unknown} error
 * @returns {unknown}
 */
function decodeError(error) {
  if (!(error instanceof Error) || !error.message.startsWith('{"kind"')) {
    return error;
  }
  const { kind, message, hint, issues } = JSON.parse(error.message);
  return new McpError(kind, message, hint ?? undefined, issues);
}

/**
 * Refuses NaN and Infinity. JSON would turn them into null, which the addon reads
 * as "not given".
 * @param {unknown[]} args
 * @returns {string}
 */
function encodeArguments(args) {
  return JSON.stringify(args, (key, value) => {
    if (typeof value === "number" && !Number.isFinite(value)) {
      const message = `${key} is ${value}, and must be a finite number.`;
      throw new McpError("invalidInput", message);
    }
    return value;
  });
}

/**
 * @param {Handle} handle
 * @param {string} className
 * @param {string} method
 * @param {unknown[]} args
 * @param {CallControl} [control]
 */
async function invoke(handle, className, method, args, control = {}) {
  const { signal, onProgress } = control;
  signal?.throwIfAborted();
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
  // The first releases of Node 20 have no `Symbol.asyncDispose`.
  if ("close" in methods && Symbol.asyncDispose) {
    methods[Symbol.asyncDispose] = methods.close;
  }
  return methods;
}

/** @param {Handle} handle */
function createRuntime(handle) {
  return { ...methodsOf(handle, "Runtime"), apps: methodsOf(handle, "Apps") };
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

  return { ...methods, events };
}

/**
 * Calls the `configStore` or the `tokenSource` that the caller gave to `open`.
 * @param {Pick<OpenOptions, "configStore" | "tokenSource">} ports
 * @param {string} request A JSON array of a method's name and its arguments.
 * @returns {Promise<string>} JSON with either a `value` or an `error`.
 */
async function callPort({ configStore, tokenSource }, request) {
  const [method, ...args] = JSON.parse(request);
  try {
    let value;
    if (method === "load") {
      value = await configStore?.load();
    } else if (method === "save") {
      const [mcp, baseRevision] = args;
      value = await configStore?.save(mcp, baseRevision);
    } else {
      const [profileId] = args;
      value = await tokenSource?.(profileId);
    }
    return JSON.stringify({ value });
  } catch (error) {
    const kind = error instanceof McpError ? error.kind : undefined;
    const message = error instanceof Error ? error.message : String(error);
    return JSON.stringify({ error: { kind, message } });
  }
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

/**
 * @param {Handle} registry
 * @param {"Runtime" | "Bridge"} className
 * @param {RuntimeOptions | BridgeOptions} options
 * @returns {Promise<Handle>}
 */
async function start(registry, className, options) {
  try {
    return await registry.start(className, encodeArguments([options]));
  } catch (error) {
    throw decodeError(error);
  }
}

/** @param {OpenOptions} [options] */
function open(options = {}) {
  const registry = openRegistry(options);
  return {
    ...methodsOf(registry, "OpenClawMcp"),

    /** @param {RuntimeOptions} [runtimeOptions] */
    async runtime(runtimeOptions = {}) {
      return createRuntime(await start(registry, "Runtime", runtimeOptions));
    },

    /** @param {BridgeOptions} [bridgeOptions] */
    async bridge(bridgeOptions = {}) {
      return createBridge(await start(registry, "Bridge", bridgeOptions));
    },
  };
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
  normalize,
  validate,
  redact,
  contentSecurityPolicy,
};
