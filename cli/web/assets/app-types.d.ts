// The JSON of tool runs and Apps.

/** Names the tool call that a view of an App belongs to. */
export interface Descriptor {
  server: string;
  tool: string;
  toolCallId: string;
}

export interface ContentBlock {
  type: string;
  text?: string;
  data?: string;
  mimeType?: string;
}

export interface ToolResult {
  content?: ContentBlock[];
  structuredContent?: unknown;
  isError?: boolean;
}

/** An App, with the tool call that it shows. */
export interface View {
  id: string;
  descriptor: Descriptor;
  html: string;
  csp: object;
  arguments?: object;
  result?: ToolResult;
  /** Whether the App may call its server. */
  interactive: boolean;
}

/** The outcome of running a tool. */
export interface Run {
  result: ToolResult;
  view?: View;
  /** Why the tool's App cannot be shown. */
  viewProblem?: string;
  sandboxOrigin?: string;
  /** Whether a chat message can carry a link to the view. */
  canLink: boolean;
}

export interface Conversation {
  sessionKey: string;
  channel: string;
  label?: string;
  displayName?: string;
}

/** A JSON-RPC message from an App. */
export interface AppMessage {
  id?: string | number;
  method?: string;
  params?: Record<string, unknown>;
}
