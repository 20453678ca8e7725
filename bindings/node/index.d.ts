import type {
  ApprovalAnswer,
  AppsMethods,
  BridgeMethods,
  BridgeOptions,
  BridgeServerOptions,
  ConfigIssue,
  DraftMethods,
  Elicitation,
  ErrorKind,
  Event,
  EventQuery,
  HeldCall,
  HostedServerMethods,
  HostEvent,
  IndexOptions,
  JsonValue,
  LinkStatus,
  ListenerAddress,
  ListenOptions,
  OpenClawMcpMethods,
  Progress,
  ProxyOptions,
  Root,
  RuntimeMethods,
  RuntimeOptions,
  SamplingRequest,
  ServerDefinition,
  SnippetOptions,
} from "./generated.js";

export type * from "./generated.js";

/** Answers a question. The signal aborts once the answer is no longer wanted. */
export type Handler<Question, Answer> = (
  question: Question,
  context: { signal: AbortSignal },
) => Answer | Promise<Answer>;

/** The user's answer. A field that is left out of `content` gets its default. */
export type ElicitationAnswer =
  | { action: "accept"; content?: { [key: string]: JsonValue } }
  | { action: "decline" | "cancel" };

/** The handlers of a runtime. Servers are told only of those that are given. */
export interface Handlers {
  /**
   * Decides a call that a guard holds. In a proxy, a client that can ask its own
   * user is asked instead. `undefined` means that there is nobody to ask here: a
   * call's own handler then leaves it to the runtime's, and that to
   * `answerHeldCall` in any process. Throwing, or any other value, denies the call.
   */
  onApproval?: Handler<HeldCall, ApprovalAnswer | undefined>;
  /** Puts a server's question to the user. Throwing cancels the question. */
  onElicitation?: Handler<Elicitation, ElicitationAnswer>;
  /** Gives the result of `sampling/createMessage`. Throw to refuse. */
  onSampling?: Handler<SamplingRequest, { [key: string]: JsonValue }>;
  /** Gives the folders that the named server may work in. */
  onRoots?: Handler<string, Root[]>;
  /** Hears of servers' logs, changed lists and warnings. */
  onEvent?: (event: HostEvent) => void;
}

/** The last argument of every method. */
export interface CallControl {
  /**
   * Cancels the call, at the server too. The promise rejects with the signal's
   * reason.
   */
  signal?: AbortSignal;
  /** Is called each time a tool reports its progress. */
  onProgress?: (progress: Progress) => void;
  /** Is asked about this call before the runtime's handler is. */
  onApproval?: Handlers["onApproval"];
  /**
   * Answers in place of the runtime's handler. A runtime that has none needs
   * the option `elicitation`, or servers will not ask.
   */
  onElicitation?: Handlers["onElicitation"];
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
  /** Uses the files of this profile, as OpenClaw's `--profile` would. */
  profile?: string;
  /** Values in place of the process's environment variables. */
  env?: Record<string, string>;
  configStore?: ConfigStore;
  /** Gives a current access token for a server with `oauth.authProfileId`. */
  tokenSource?: (profileId: string) => Promise<string>;
}

/** The registry of servers. It keeps no file or connection open. */
export interface OpenClawMcp extends OpenClawMcpMethods {
  /** Live connections to the enabled servers, opened on demand. */
  runtime(options?: RuntimeOptions & Handlers): Promise<Runtime>;
  /** A connection to a Gateway, which reconnects by itself. */
  bridge(options?: BridgeOptions): Promise<Bridge>;
  /** The saved servers as one MCP server, as the command `proxy` offers them. */
  proxyServer(
    options?: ProxyOptions & Pick<Handlers, "onApproval" | "onEvent">,
  ): Promise<HostedServer>;
  /** A Gateway's conversations as an MCP server, as `serve` offers them. */
  bridgeServer(
    options?: BridgeServerOptions & Pick<Handlers, "onEvent">,
  ): Promise<HostedServer>;
  /** One server. Saving it finds out its transport, and whether it needs OAuth. */
  draft(name: string, definition: ServerDefinition): Promise<Draft>;
  /** The servers of a snippet in any client's format. */
  draftFromSnippet(text: string, options?: SnippetOptions): Promise<Draft>;
  /** The server that the public index has under `ID` or `ID@VERSION`. */
  draftFromIndex(
    name: string,
    id: string,
    options?: IndexOptions,
  ): Promise<Draft>;
}

/** New servers, to show to a person before they are saved. */
export type Draft = DraftMethods;

/** A `Readable`, or any other source of chunks. */
export interface InputStream extends AsyncIterable<Uint8Array | string> {
  iterator?(options: {
    destroyOnReturn: boolean;
  }): AsyncIterator<Uint8Array | string>;
  destroy?(): unknown;
}

/** A `Writable`, or anything that is written like one. */
export interface OutputStream {
  write(bytes: Uint8Array, done: (error?: Error | null) => void): unknown;
  end(): unknown;
  on?(event: "error", listener: () => void): unknown;
}

/** An MCP server. More than one client, and HTTP, need the option `isShared`. */
export interface HostedServer extends HostedServerMethods {
  /**
   * Serves one client with one message a line, until its input ends or this
   * server is closed. It then closes both streams.
   */
  serve(
    input: InputStream,
    output: OutputStream,
    control?: Pick<CallControl, "signal">,
  ): Promise<void>;
  /** Serves clients on streamable HTTP, behind a bearer token. */
  listen(options?: ListenOptions): Promise<Listener>;
}

/** It keeps the process alive until it, or its server, is closed. */
export interface Listener extends ListenerAddress {
  /** Resolves once the port is free. It rejects if the listener has failed. */
  readonly closed: Promise<void>;
  close(): Promise<void>;
}

export type LogSeverity = "error" | "warn" | "info" | "debug" | "trace";

/** One line of the library's own log. It holds no secret. */
export interface LogRecord {
  level: LogSeverity;
  /** The module that wrote it. */
  target: string;
  message: string;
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
  /** Yields the link's state now, and each newer one up to `closed`. */
  linkStatuses(control?: CallControl): AsyncGenerator<LinkStatus, void>;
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
/**
 * Sends the library's own logs of this level and above to the logger, for the
 * whole process. The default level is `info`, and `null` removes the logger.
 */
export function setLogger(
  logger: ((record: LogRecord) => void) | null,
  level?: LogSeverity,
): void;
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
