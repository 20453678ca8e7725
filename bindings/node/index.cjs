// Makes the package's classes from the addon's method tables. It holds no rule.
/** @import { CallControl, ConfigIssue, ErrorKind, Event, EventQuery, OpenOptions } from './index.js' */
"use strict";

/**
 * @typedef {object} Handle
 * @property {(className: string, method: string, args: string, cancellation: object, onProgress?: (text: string) => void) => Promise<string>} invoke
 * @property {(className: string, args: string) => Promise<Handle>} start
 */

const native = require(
  `./openclaw-mcp.${process.platform}-${process.arch}.node`,
);
/** @type {Record<string, Record<string, number>>} */
const CLASSES = JSON.parse(native.classes());

class McpError extends Error {
  name = "McpError";

  /** @param {ErrorKind} kind @param {string} message @param {string} [hint] @param {ConfigIssue[]} [issues] */
  constructor(kind, message, hint, issues = []) {
    super(message);
    this.kind = kind;
    this.hint = hint;
    this.issues = issues;
  }
}

/** @param {unknown} thrown @returns {never} */
function rethrow(thrown) {
  if (!(thrown instanceof Error) || !thrown.message.startsWith('{"kind"'))
    throw thrown;
  const { kind, message, hint, issues } = JSON.parse(thrown.message);
  throw new McpError(kind, message, hint ?? undefined, issues);
}

/** JSON would turn NaN and Infinity into null, which means "not given". @param {unknown[]} args */
function encode(args) {
  return JSON.stringify(args, (key, value) => {
    if (typeof value === "number" && !Number.isFinite(value))
      throw new McpError(
        "invalidInput",
        `${key} is ${value}, and must be a finite number.`,
      );
    return value;
  });
}

/** @template T @param {() => T} work @returns {T} */
function now(work) {
  try {
    return work();
  } catch (thrown) {
    return rethrow(thrown);
  }
}

/** @param {Handle} handle @param {string} className @param {string} method @param {unknown[]} args @param {CallControl} [control] */
async function invoke(
  handle,
  className,
  method,
  args,
  { signal, onProgress } = {},
) {
  signal?.throwIfAborted();
  const cancellation = new native.Cancellation();
  const cancel = () => cancellation.cancel();
  /** What the progress callback threw, which ends the call. @type {unknown[]} */
  const faults = [];
  /** @param {string} text */
  async function report(text) {
    try {
      if (text) await onProgress?.(JSON.parse(text));
    } catch (fault) {
      faults.push(fault);
      cancel();
    }
  }
  const encoded = encode(args);
  signal?.addEventListener("abort", cancel);
  const [outcome] = await Promise.allSettled([
    handle.invoke(
      className,
      method,
      encoded,
      cancellation,
      onProgress && ((text) => void report(text)),
    ),
  ]);
  signal?.removeEventListener("abort", cancel);
  if (faults.length) throw faults[0];
  if (outcome.status === "fulfilled") return JSON.parse(outcome.value);
  signal?.throwIfAborted();
  return rethrow(outcome.reason);
}

/** An object with the methods of a class. @param {Handle} handle @param {string} className */
function methodsOf(handle, className) {
  const method = (/** @type {[string, number]} */ [name, count]) => [
    name,
    (/** @type {unknown[]} */ ...args) =>
      invoke(
        handle,
        className,
        name,
        args.slice(0, count),
        /** @type {CallControl | undefined} */ (args[count]),
      ),
  ];
  const methods = Object.fromEntries(
    Object.entries(CLASSES[className]).map(method),
  );
  if (methods.close && Symbol.asyncDispose)
    methods[Symbol.asyncDispose] = methods.close;
  return methods;
}

/** @param {Handle} handle */
function bridgeOf(handle) {
  const bridge = methodsOf(handle, "Bridge");
  /** @param {EventQuery} [query] @param {CallControl} [control] @returns {AsyncGenerator<Event>} */
  async function* events(query, control) {
    for (
      let next = query, page;
      (page = await bridge.followEvents(next, control));
      next = { ...query, afterCursor: page.next_cursor }
    ) {
      if (page.gap)
        yield {
          cursor: page.gap.oldest_available_cursor - 1,
          type: "message_gap",
        };
      yield* page.events;
    }
  }
  return { ...bridge, events };
}

/** Serves the ports that the caller implements. @param {OpenOptions} options */
function hostOf({ configStore, tokenSource }) {
  return async (/** @type {string} */ request) => {
    const [method, first, second] = JSON.parse(request);
    try {
      const value = await (method === "load"
        ? configStore?.load()
        : method === "save"
          ? configStore?.save(first, second)
          : tokenSource?.(first));
      return JSON.stringify({ value });
    } catch (thrown) {
      return JSON.stringify({
        error: {
          kind: thrown instanceof McpError ? thrown.kind : undefined,
          message: thrown instanceof Error ? thrown.message : String(thrown),
        },
      });
    }
  };
}

/** @param {OpenOptions} [options] */
function open(options = {}) {
  const { configStore, tokenSource, ...plain } = options;
  const settings = JSON.stringify([
    {
      ...plain,
      hasConfigStore: Boolean(configStore),
      hasTokenSource: Boolean(tokenSource),
    },
  ]);
  /** @type {Handle} */
  const handle = now(() => native.Handle.open(settings, hostOf(options)));
  const start = async (/** @type {string} */ className, given = {}) =>
    handle.start(className, encode([given])).catch(rethrow);
  return {
    ...methodsOf(handle, "OpenClawMcp"),
    runtime: (given = {}) =>
      start("Runtime", given).then((started) => ({
        ...methodsOf(started, "Runtime"),
        apps: methodsOf(started, "Apps"),
      })),
    bridge: (given = {}) => start("Bridge", given).then(bridgeOf),
  };
}

/** @param {string} name */
const pure =
  (name) =>
  (/** @type {unknown[]} */ ...args) =>
    JSON.parse(now(() => native.compute(name, encode(args))));

module.exports = {
  McpError,
  open,
  normalize: pure("normalize"),
  validate: (/** @type {object} */ definition, name = "server") =>
    pure("validate")(definition, name),
  redact: pure("redact"),
  contentSecurityPolicy: pure("contentSecurityPolicy"),
};
