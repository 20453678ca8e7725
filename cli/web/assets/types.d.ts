// The JSON that the pages receive from the API.
import type { Descriptor } from "./app-types.js";

/** Something that `doctor` has to say about the config or a server. */
export interface Finding {
  level: "error" | "warning" | "info";
  message: string;
  hint?: string;
}

/** A fault in the config. `file` is set if it is not in the editor's text. */
export interface Issue {
  path: string;
  message: string;
  line?: number;
  file?: string;
}

/** The text of the `mcp` section, and the revision that it was read at. */
export interface Section {
  text: string;
  revision: string;
}

/** A command line that the user can copy. */
export interface Snippet {
  label: string;
  command: string;
}

export type LoginState =
  | "authorized"
  | "requires-authorization"
  | "pending-authorization"
  | "unauthenticated";

export interface Server {
  name: string;
  enabled: boolean;
  transport?: string;
  /** The command line or URL, with secrets masked. */
  launch?: string;
  requestTimeoutMs?: number;
  connectionTimeoutMs?: number;
  toolFilter?: { include?: string[]; exclude?: string[] };
  auth?: string;
  authStatus?: { state: LoginState };
  connectedPrincipals?: number;
  findings: Finding[];
  snippets: Snippet[];
  groups: string[];
  /** Changes when what a probe found may no longer hold. */
  revision: string;
}

/** What a save does with a setting that someone else has changed too. */
export type OnConflict = "refuse" | "overwrite";

/** The fields of a server's form, by the names that core gives them. */
export type FormValues = Record<string, string | boolean | null>;

/** A saved server's form. Its other keys go back as they came. */
export interface FormEdit {
  form: FormValues;
}

/** One way to add servers, in the dialog that adds them. */
export interface AddMethod {
  element: HTMLElement;
  /** Throws a Failure if the user has a step left. */
  request(): { path: string; body: object };
}

/** A server that was just saved. */
export interface Added {
  name: string;
  /** How many tools it offered, if it was probed. */
  toolCount: number | null;
  needsLogin: boolean;
  warnings: string[];
}

/** A server in the index. Its publisher wrote these texts. */
export interface IndexMatch {
  id: string;
  version: string;
  description: string;
  sources: string[];
  repository?: string;
  deprecated: boolean;
}

/** A value that a record of the index needs from the user. */
export interface IndexInput {
  name: string;
  description: string;
  secret: boolean;
  choices: string[];
}

export interface IndexRecord {
  about: IndexMatch;
  source: string;
  inputs: IndexInput[];
}

/** What a server from the index would run or call. */
export interface Preview {
  lines: string[];
  notes: string[];
}

/** What a Gateway did with the saved servers. */
export interface Publication {
  message: string;
  warnings: string[];
}

/** A login that waits for the user to visit the provider's page. */
export interface PendingLogin {
  authorizationUrl: string;
  /** Whether `openclaw-mcp ui` listens for the provider's redirect. */
  takesCallback: boolean;
}

/** All that the settings page shows. */
export interface State {
  path: string;
  revision: string;
  appsEnabled: boolean;
  findings: Finding[];
  servers: Server[];
  /** The views that can be opened again, oldest first. */
  recordedViews: Descriptor[];
  /** The ids of the views that have not ended. */
  liveViews: string[];
  /** Why the last login failed, by server name. */
  loginFailures: Record<string, string>;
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
  /** Whether the server's tool filter lets the tool through. */
  allowed: boolean;
  appOnly: boolean;
  hasApp: boolean;
}

/** What a probe of a server found. */
export interface Inspection {
  tools: Tool[];
  warnings: string[];
}
