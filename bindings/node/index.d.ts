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
  /** Cancels the call, at the server too. The promise rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Hears of a tool's progress. */
  onProgress?: (progress: Progress) => void;
}

/** Keeps the configuration in place of `openclaw.json`. */
export interface ConfigStore {
  /** The whole document, with the servers under `mcp.servers`. The revision changes whenever it does. */
  load(): Promise<{
    document: { [key: string]: JsonValue };
    revision: string;
    location?: string;
  }>;
  /** Replaces `mcp` and gives the new revision. If the store has changed since `base`, throw `new McpError('conflict', …)`. */
  save(mcp: { [key: string]: JsonValue }, base: string): Promise<string>;
}

/** The default is what OpenClaw itself would use in this process. */
export interface OpenOptions {
  /** As `OPENCLAW_CONFIG_PATH`. */
  configPath?: string;
  /** As `OPENCLAW_STATE_DIR`. */
  stateDir?: string;
  /** Values in place of the process's environment variables. */
  env?: Record<string, string>;
  configStore?: ConfigStore;
  /** Gives a current access token for a server with `oauth.authProfileId`. */
  tokenSource?: (profileId: string) => Promise<string>;
}

/** The registry. It holds nothing open. */
export interface OpenClawMcp extends OpenClawMcpMethods {
  /** Live connections to the enabled servers, opened on demand. */
  runtime(options?: RuntimeOptions): Promise<Runtime>;
  /** A link to a Gateway, which reconnects by itself. */
  bridge(options?: BridgeOptions): Promise<Bridge>;
}

export interface Runtime extends RuntimeMethods {
  /** The host policy for MCP Apps. */
  readonly apps: AppsMethods;
}

export interface Bridge extends BridgeMethods {
  /** Every event until the bridge is closed. A reader that falls behind the queue gets a `message_gap`. */
  events(
    query?: EventQuery,
    control?: CallControl,
  ): AsyncGenerator<Event, void>;
}

/** Every failure. Its text holds no secret. */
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
/** The policy for the sandbox page of a view, from its `csp`. */
export function contentSecurityPolicy(csp: JsonValue): string;
