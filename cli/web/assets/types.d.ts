// What the page reads from the API.

export interface Finding {
  level: "error" | "warning" | "info";
  message: string;
  hint?: string;
}
export interface Issue {
  path: string;
  message: string;
  line?: number;
  file?: string;
}
export interface Section {
  text: string;
  revision: string;
}

export interface Server {
  name: string;
  enabled: boolean;
  transport?: string;
  launch?: string;
  requestTimeoutMs?: number;
  connectionTimeoutMs?: number;
  toolFilter?: { include?: string[]; exclude?: string[] };
  auth?: string;
  authStatus?: {
    state:
      | "authorized"
      | "requires-authorization"
      | "pending-authorization"
      | "unauthenticated";
  };
  connectedPrincipals?: number;
  findings: Finding[];
  snippets: { label: string; command: string }[];
}

export interface Descriptor {
  server: string;
  tool: string;
  toolCallId: string;
}

export interface State {
  path: string;
  revision: string;
  appsEnabled: boolean;
  findings: Finding[];
  servers: Server[];
  recordedViews: Descriptor[];
  liveViews: string[];
  loginFailures: Record<string, string>;
  sandboxSources: string;
}

export interface Parameter {
  name: string;
  description: string;
  required: boolean;
  types: string[];
  choices: unknown[];
  defaultValue?: unknown;
}
export interface Tool {
  name: string;
  description: string;
  parameters: Parameter[];
  allowed: boolean;
  appOnly: boolean;
  hasApp: boolean;
}
export interface Inspection {
  tools: Tool[];
  warnings: string[];
}

export interface Block {
  type: string;
  text?: string;
  data?: string;
  mimeType?: string;
}
export interface ToolResult {
  content?: Block[];
  structuredContent?: unknown;
  isError?: boolean;
}
export interface View {
  id: string;
  descriptor: Descriptor;
  html: string;
  csp: object;
  arguments?: object;
  result?: ToolResult;
  interactive: boolean;
}
export interface Run {
  result: ToolResult;
  view?: View;
  viewProblem?: string;
  sandboxOrigin?: string;
  canLink: boolean;
}
export interface Conversation {
  sessionKey: string;
  channel: string;
  label?: string;
  displayName?: string;
}

/** A JSON-RPC message of an App. */
export interface AppMessage {
  id?: string | number;
  method?: string;
  params?: Record<string, unknown>;
}
