// The JSON of tool runs and Apps.
import type { Issue, Parameter as ListedParameter } from "./types.js";

export interface Parameter extends ListedParameter {
  /** The only values that its items take, if it is a list of such. */
  itemChoices?: unknown[];
  /** A title for each of `choices`, or else of `itemChoices`. */
  choiceTitles?: string[];
}

/** What the form for a tool needs to know of it. */
export interface RunnableTool {
  name: string;
  description: string;
  parameters: Parameter[];
}

/** A filled-in form. The process that serves the page gives the texts their types. */
export interface FormValues {
  texts: [name: string, text: string][];
  values: Record<string, unknown>;
}

export interface Progress {
  progress: number;
  total?: number;
  message?: string;
}

/** A guard's question, with the call as a text to show. */
export interface Approval {
  kind: "approval";
  id: string;
  text: string;
}

/** A server's question, with either fields or a page to visit. */
export interface Elicitation {
  kind: "elicitation";
  id: string;
  message: string;
  fields: Parameter[];
  url: string | null;
}

export type Question = Approval | Elicitation;

export interface CallStatus {
  progress?: Progress;
  questions: Question[];
}

/** One line in the response to a live call. */
export type CallLine<T> =
  | { status: CallStatus }
  | { answer: T }
  | {
      failure: { error: { message: string; hint?: string }; issues?: Issue[] };
    };

/** Names the tool call that a view of an App belongs to. */
export interface Descriptor {
  server: string;
  tool: string;
  toolCallId: string;
}

/** A server wrote these, so any field may be missing or of another type. */
export interface ResourceContents {
  uri?: unknown;
  mimeType?: unknown;
  text?: unknown;
  blob?: unknown;
}

export interface ContentBlock extends ResourceContents {
  type?: unknown;
  data?: unknown;
  name?: unknown;
  title?: unknown;
  description?: unknown;
  resource?: ResourceContents | null;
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
  /** The result as JSON text, which has every digit. */
  resultText: string;
  /** Its `structuredContent`, in the same way. */
  structuredText?: string;
  view?: View;
  /** Why the tool's App cannot be shown. */
  viewProblem?: string;
  sandboxOrigin?: string;
  /** Whether a chat message can carry a link to the view. */
  canLink: boolean;
}

/** What was sent to a conversation. */
export interface SentView {
  /** When the link stops working. A message without a link has no such time. */
  linkWorksUntil?: number;
  /** Whether the link shows its App on this machine alone. */
  isLocalOnly: boolean;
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
