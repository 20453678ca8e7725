// The JSON of the screens Status, Activity, Clients, Guards and History.

/** One copy of a server that is not stopped. */
export interface ServerCopy {
  state: "starting" | "running" | "failed";
  clients: number;
  pids: number[];
  memoryBytes: number | null;
  directory: string | null;
  lastError: string | null;
}

export interface LiveServer {
  name: string;
  inDaemon: ServerCopy[];
  /** The copy that the page has started by itself. */
  inRuntime: ServerCopy | null;
}

export interface Status {
  daemon: { pid: number; version: string } | null;
  daemonProblem: string | null;
  servers: LiveServer[];
}

export interface LogLine {
  id: number;
  time: string;
  server: string;
  text: string;
}

/** A tool call that has ended, or a decision on one. */
export interface ActivityRecord {
  time: string;
  client: string;
  server: string | null;
  tool: string;
  durationMs: number;
  outcome: string;
  approval?: string;
  decidedBy?: string;
}

export interface Activity {
  /** The latest records, newest first. */
  records: ActivityRecord[];
  total: number;
}

export interface ServerGroups {
  name: string;
  groups: string[];
  problem: string | null;
}

export interface SyncedEntry {
  name: string;
  outcome:
    "added" | "updated" | "removed" | "unchanged" | "keptChanged" | "keptOwn";
  conflicts: boolean;
}

/** A server, or one field of it, that a client does not get. */
export interface Omission {
  server: string;
  field?: string;
  reason: string;
  hint?: string;
}

/** What a sync did to a client's file, or would do. */
export interface SyncedFile {
  client: string;
  path: string;
  entries: SyncedEntry[];
  omissions: Omission[];
  warnings: string[];
  diff?: string;
  problem?: string;
}

/** A file that is kept in step, and what was chosen for it. */
export interface RememberedFile {
  file: SyncedFile;
  hasDrift: boolean;
  groups: string[];
  agent: string | null;
  viaProxy: boolean;
  reveal: boolean;
  project: string | null;
}

export interface Clients {
  known: string[];
  files: RememberedFile[];
}

export interface Sandbox {
  allowRead?: string[];
  allowWrite?: string[];
  noNetwork?: boolean;
}

export interface Guards {
  ask?: string[];
  askDestructive?: boolean;
  askInChat?: boolean;
  pin?: string;
  sandbox?: Sandbox;
}

export interface ServerGuards {
  name: string;
  transport: string | null;
  /** Null if they cannot be read. */
  guards: Guards | null;
  problem: string | null;
}

/** How a server differs from its pin. */
export interface PinReview {
  digest: string;
  changes: { summary: string; diff: string[] }[];
}

/** A call that waits for a decision. */
export interface HeldCall {
  id: string;
  /** The client, the server, the tool and the arguments, a line each. */
  text: string;
  expiresAt: number;
}

export interface Change {
  id: number;
  at: string;
  summary: string;
}

export interface ValueDiff {
  path: string;
  diff: string[];
}
