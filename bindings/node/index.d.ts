import type {
  AppsMethods,
  BridgeMethods,
  BridgeOptions,
  ConfigIssue,
  ErrorKind,
  Event,
  EventQuery,
  JsonValue,
  OpenClawMcpMethods,
  Progress,
  RuntimeMethods,
  RuntimeOptions,
  ServerDefinition,
} from "./generated.js";

export type * from "./generated.js";

/** The last argument of every method. */
export interface CallControl {
  /**
   * Cancels the call, at the server too. The promise rejects with the signal's
   * reason.
   */
  signal?: AbortSignal;
  /** Is called each time a tool reports its progress. */
  onProgress?: (progress: Progress) => void;
}

/** Keeps the configuration in place of `openclaw.json`. */
export interface ConfigStore {
  /**
   * Returns the whole document, with the servers under `mcp.servers`. The revision
   * must change whenever the document does.
   */
  load(): Promise<{
    document: { [key: string]: JsonValue };
    revision: string;
    location?: string;
  }>;
  /**
   * Replaces `mcp` and returns the new revision. If the store has changed since
   * `base`, throw `new McpError("conflict", …)`.
   */
  save(mcp: { [key: string]: JsonValue }, base: string): Promise<string>;
}

/** Each option defaults to what OpenClaw itself would use in this process. */
export interface OpenOptions {
  /** The path of the config file, as in `OPENCLAW_CONFIG_PATH`. */
  configPath?: string;
  /** The state directory, as in `OPENCLAW_STATE_DIR`. */
  stateDir?: string;
  /** Values in place of the process's environment variables. */
  env?: Record<string, string>;
  configStore?: ConfigStore;
  /** Gives a current access token for a server with `oauth.authProfileId`. */
  tokenSource?: (profileId: string) => Promise<string>;
}

/** The registry of servers. It keeps no file or connection open. */
export interface OpenClawMcp extends OpenClawMcpMethods {
  /** Live connections to the enabled servers, opened on demand. */
  runtime(options?: RuntimeOptions): Promise<Runtime>;
  /** A connection to a Gateway, which reconnects by itself. */
  bridge(options?: BridgeOptions): Promise<Bridge>;
}

export interface Runtime extends RuntimeMethods {
  /** The host policy for MCP Apps. */
  readonly apps: AppsMethods;
}

export interface Bridge extends BridgeMethods {
  /**
   * Yields every event until the bridge is closed. If the queue has dropped events
   * before they were read, a `message_gap` event takes their place.
   */
  events(
    query?: EventQuery,
    control?: CallControl,
  ): AsyncGenerator<Event, void>;
}

/** The error of every failed call. Its text holds no secret. */
export class McpError extends Error {
  constructor(
    kind: ErrorKind,
    message: string,
    hint?: string,
    issues?: ConfigIssue[],
  );
  readonly kind: ErrorKind;
  /** What to do next. */
  readonly hint?: string;
  /** The faults in the configuration, if those are the cause. */
  readonly issues: ConfigIssue[];
}

/** Opens the registry. Nothing is read until it is used. */
export function open(options?: OpenOptions): OpenClawMcp;
/** The definition in canonical keys. */
export function normalize(definition: ServerDefinition): ServerDefinition;
/** What OpenClaw would reject in the definition. */
export function validate(
  definition: ServerDefinition,
  name?: string,
): ConfigIssue[];
/** The definition with its literal secrets masked. */
export function redact(definition: ServerDefinition): ServerDefinition;
/** The Content-Security-Policy for a view's sandbox page, from its `csp`. */
export function contentSecurityPolicy(csp: JsonValue): string;
