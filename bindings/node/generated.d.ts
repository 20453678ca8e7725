// Generated from the Rust types by build.mjs.
import type { CallControl } from './index.js';

export interface OpenClawMcpMethods {
  /** The saved servers as authored, with secrets masked unless asked for. */
  list(secrets?: Secrets | null, control?: CallControl): Promise<Listing>;
  /** One server's definition. */
  show(name: string, secrets?: Secrets | null, control?: CallControl): Promise<ServerDefinition>;
  /** Saves a new server, after a probe unless that is skipped. */
  add(name: string, definition: ServerDefinition, probing?: Probing | null, control?: CallControl): Promise<Saved>;
  /** Saves a server in place of any that has its name. */
  set(name: string, definition: ServerDefinition, control?: CallControl): Promise<Saved>;
  /** Changes single settings of a server. */
  configure(name: string, patch: ServerPatch, probing?: Probing | null, control?: CallControl): Promise<Saved>;
  /** Changes which of a server's tools are offered. */
  selectTools(name: string, selection: ToolSelection, control?: CallControl): Promise<Saved>;
  /** Removes a server and its login. */
  unset(name: string, control?: CallControl): Promise<Saved>;
  /** How each server would be reached, without connecting. */
  status(control?: CallControl): Promise<StatusReport>;
  /** What keeps servers from working. */
  doctor(options?: DoctorOptions | null, control?: CallControl): Promise<DoctorReport>;
  /** Connects to one server or all, and reports what they offer. */
  probe(name?: string | null, control?: CallControl): Promise<ProbeReport>;
  /** The registry in another client's terms. */
  project(client: Client, options?: ProjectionOptions | null, control?: CallControl): Promise<Projection>;
  /** The other clients whose files are on this machine. */
  findClients(control?: CallControl): Promise<Array<FoundConfig>>;
  /** Brings another client's servers into the registry. */
  importFrom(client: Client, options?: ImportOptions | null, control?: CallControl): Promise<ImportReport>;
  /** Starts a login. Null if refreshing the stored one was enough. */
  beginLogin(name: string, options?: LoginOptions | null, control?: CallControl): Promise<PendingLogin | null>;
  /** Finishes a login with its code, or the whole URL that the browser returned to. */
  completeLogin(name: string, codeOrUrl: string, requester?: Requester | null, control?: CallControl): Promise<void>;
  /** Clears a login. */
  logout(name: string, requester?: Requester | null, control?: CallControl): Promise<void>;
  /** The reports of `status` and `doctor` in one, without connecting. */
  overview(control?: CallControl): Promise<Overview>;
  /** Begins a login again after finishing it has failed, if that can help. */
  retryLogin(name: string, options?: LoginOptions | null, control?: CallControl): Promise<PendingLogin | null>;
  /** Renames a server, which keeps its settings, comments and logins. */
  rename(name: string, to: string, control?: CallControl): Promise<Saved>;
  /** Our changes of the last 30 days that have not been taken back, newest first. */
  history(control?: CallControl): Promise<Array<HistoryEntry>>;
  /** Takes back the change with this id, or else the last one. */
  undo(id?: number | null, control?: CallControl): Promise<Undone>;
  /** The `mcp` section as text to edit, with its secrets masked. */
  sectionText(control?: CallControl): Promise<SectionText>;
  /** Fails as saving this text would, and saves nothing. */
  checkSectionText(text: string, control?: CallControl): Promise<void>;
  /** Saves an edited section. A value that is still masked keeps the stored one. */
  saveSectionText(edited: SectionText, control?: CallControl): Promise<void>;
  /** Probes a saved server, and saves the transport that it turns out to speak. */
  findTransport(name: string, control?: CallControl): Promise<ProbeReport>;
  /** Stores the value of `${NAME}` in the state directory's `.env`. */
  setSecret(name: string, value: string, control?: CallControl): Promise<SavedSecret>;
  /** Stores a program and its arguments, whose output is `${NAME}`. */
  setSecretCommand(name: string, words: Array<string>, control?: CallControl): Promise<SavedSecret>;
  /** Removes a secret's value or command. */
  unsetSecret(name: string, control?: CallControl): Promise<SavedSecret>;
  /** The names of the stored secrets, without their values. */
  listSecrets(control?: CallControl): Promise<SecretListing>;
  /** Makes a Gateway use the saved servers. */
  publish(options?: PublishOptions | null, control?: CallControl): Promise<Publication>;
  /** Makes clients' files match the registry. */
  sync(options?: SyncOptions | null, control?: CallControl): Promise<SyncReport>;
  /** Every file that is kept in step, and whether it matches the registry. */
  rememberedFiles(control?: CallControl): Promise<Array<RememberedFile>>;
  /** Syncs one remembered file as it was chosen, and leaves the others alone. */
  syncRememberedFile(client: Client, path: string, options?: SyncOptions | null, control?: CallControl): Promise<SyncedFile>;
  /** The user's own config file of a client, which need not exist. */
  fileOf(client: Client, control?: CallControl): Promise<string | null>;
  /** The client by whose rules a file is best imported. */
  clientOfFile(file: string, control?: CallControl): Promise<Client>;
  /** Merges the registry into a client's own file, or into `file`. */
  exportTo(client: Client, options?: ProjectionOptions | null, file?: string | null, control?: CallControl): Promise<MergeReport>;
  /** Searches the public index of servers. */
  searchIndex(words: string, control?: CallControl): Promise<IndexMatches>;
  /** The values that a record of the index needs, and that the options do not give. */
  indexInputs(id: string, options?: IndexOptions | null, control?: CallControl): Promise<Array<IndexInput>>;
  /** The guards of a saved server. */
  guards(name: string, control?: CallControl): Promise<GuardReport>;
  /** Changes the guards of a saved server. */
  changeGuards(name: string, change: GuardChange, control?: CallControl): Promise<GuardReport>;
  /** Connects to a pinned server, and says how it differs from its pin. */
  pinChanges(name: string, control?: CallControl): Promise<Array<PinChange>>;
  /** Pins what a pinned server offers now, and gives the changes. */
  acceptPinChanges(name: string, control?: CallControl): Promise<Array<PinChange>>;
  /** Changes a server's guards, and fails with a conflict unless they are still those seen. */
  changeSeenGuards(name: string, change: GuardChange, seen?: Guards | null, control?: CallControl): Promise<GuardReport>;
  /** How a pinned server differs from its pin, with a digest that accepts just that. */
  reviewPin(name: string, control?: CallControl): Promise<PinReview>;
  /** Pins what a review showed. Fails with a conflict if the server has changed since. */
  acceptPinReview(name: string, digest: string, control?: CallControl): Promise<Array<PinChange>>;
  /** The calls of all processes that wait because nobody could be asked, oldest first. */
  heldCalls(control?: CallControl): Promise<Array<HeldCall>>;
  /** Allows or refuses one of the held calls. */
  answerHeldCall(id: string, answer: ApprovalAnswer, control?: CallControl): Promise<HeldCall>;
  /** The recorded tool calls and decisions of all processes, oldest first. */
  activity(query?: ActivityQuery | null, control?: CallControl): Promise<Array<ActivityRecord>>;
  /** What the processes of servers have printed, without secrets and oldest first. */
  serverLogs(query?: LogQuery | null, control?: CallControl): Promise<Array<LogLine>>;
  /** Waits until the calls and logs so far are written, as closing a runtime does. */
  flushRecords(control?: CallControl): Promise<void>;
  /** Turns MCP Apps on or off. */
  enableApps(isEnabled: boolean, control?: CallControl): Promise<void>;
}

export interface RuntimeMethods {
  /** The tools of all servers, which are started if need be. */
  catalog(control?: CallControl): Promise<Catalog>;
  /** Calls a tool by its name in the catalog. */
  call(name: string, args?: { [key in string]: JsonValue } | null, control?: CallControl): Promise<RawJson>;
  /** Calls a tool by its server and that server's own name for it. */
  callTool(server: string, tool: string, args?: { [key in string]: JsonValue } | null, control?: CallControl): Promise<RawJson>;
  /** The tools, resources and prompts of one server. */
  inspect(server: string, control?: CallControl): Promise<Inspection>;
  /** Reads a resource. */
  readResource(server: string, uri: string, control?: CallControl): Promise<RawJson>;
  /** Fetches a prompt. */
  getPrompt(server: string, name: string, args?: { [key in string]: JsonValue } | null, control?: CallControl): Promise<RawJson>;
  /** Reads the config now, and retries failed servers at their next use. */
  reload(control?: CallControl): Promise<void>;
  /** The tools whose names or descriptions match some of the words, best first. */
  searchTools(words: string, control?: CallControl): Promise<Catalog>;
  /** One tool that can be called, by its server's own name for it. */
  inspectTool(server: string, tool: string, control?: CallControl): Promise<InspectedTool>;
  /** Saves a filter that offers this tool, and treats the others as before. */
  offerTool(server: string, tool: string, control?: CallControl): Promise<Saved>;
  /** Saves a filter that hides this tool, and treats the others as before. */
  hideTool(server: string, tool: string, control?: CallControl): Promise<Saved>;
  /** From now on, the catalog may come from what was stored, and start no server. */
  useStoredCatalogs(control?: CallControl): Promise<void>;
  /** Tells the connected servers to ask for their roots again. */
  rootsChanged(control?: CallControl): Promise<void>;
  /** Reads the config now, and reconnects every server at its next use. */
  restart(control?: CallControl): Promise<void>;
  /** Ends every connection and process. */
  close(control?: CallControl): Promise<void>;
}

export interface BridgeMethods {
  /** The conversations that changed last. */
  conversations(query?: ConversationQuery | null, control?: CallControl): Promise<Array<Conversation>>;
  /** One conversation. */
  conversation(sessionKey: string, control?: CallControl): Promise<Conversation>;
  /** A conversation's last messages, oldest first. */
  messages(sessionKey: string, limit?: number | null, control?: CallControl): Promise<Array<RawJson>>;
  /** What a message holds besides text. */
  attachments(sessionKey: string, messageId: string, control?: CallControl): Promise<MessageAttachments>;
  /** Sends a message along the conversation's route. */
  send(sessionKey: string, message: OutgoingMessage, control?: CallControl): Promise<RawJson>;
  /** Replaces the text of a sent message. */
  editMessage(sessionKey: string, messageId: string, text: string, control?: CallControl): Promise<RawJson>;
  /** Adds a reaction, or removes it. */
  react(sessionKey: string, messageId: string, emoji: string, remove?: boolean | null, control?: CallControl): Promise<RawJson>;
  /** Deletes a message from the chat. */
  deleteMessage(sessionKey: string, messageId: string, control?: CallControl): Promise<RawJson>;
  /** The queued events, without waiting. */
  pollEvents(query?: EventQuery | null, limit?: number | null, control?: CallControl): Promise<EventPage>;
  /** The next events, however long they take. Null once the bridge is closed. */
  followEvents(query?: EventQuery | null, control?: CallControl): Promise<EventPage | null>;
  /** The approvals that wait for a decision. */
  openApprovals(control?: CallControl): Promise<OpenApprovals>;
  /** Settles an approval. */
  respond(kind: ApprovalKind, id: string, decision: Decision, control?: CallControl): Promise<RawJson>;
  /** The state of the link now. */
  linkStatus(control?: CallControl): Promise<LinkStatus>;
  /** The link's state once it is past this revision. There is none after `closed`. */
  followLink(afterRevision?: number | null, control?: CallControl): Promise<LinkStatus | null>;
  /** Tries to connect now. If the link is up, checks that the Gateway still answers. */
  retryLink(control?: CallControl): Promise<void>;
  /** A conversation's last messages, or those before one of them. */
  messagePage(sessionKey: string, query?: MessageQuery | null, control?: CallControl): Promise<MessagePage>;
  /** Searches the messages of every session that this bridge may read. */
  search(query: SearchQuery, control?: CallControl): Promise<SearchResults>;
  /** The files that came with a message. */
  files(sessionKey: string, messageId: string, control?: CallControl): Promise<Array<ReceivedFile>>;
  /** Marks a conversation as read, for all of the Gateway's clients. */
  markRead(sessionKey: string, control?: CallControl): Promise<Conversation>;
  /** Sends a message, and waits for the next one that a user writes in that chat. */
  ask(sessionKey: string, question: ChatQuestion, control?: CallControl): Promise<ChatAnswer>;
  /** Writes to any recipient on a channel, if the options allow new chats. */
  startChat(chat: NewChat, control?: CallControl): Promise<RawJson>;
  /** Asks the Gateway's agent, if the options allow that. */
  askAgent(question: AgentQuestion, control?: CallControl): Promise<AgentAnswer>;
  /** The next event, waited for up to the timeout. */
  waitForEvent(query?: EventQuery | null, timeoutMs?: number | null, control?: CallControl): Promise<WaitedEvent>;
  /** The cursor of the newest event, or 0. */
  lastCursor(control?: CallControl): Promise<number>;
  /** Ends the link. */
  close(control?: CallControl): Promise<void>;
}

export interface AppsMethods {
  /** Calls a tool, and leases its view if it has one. */
  run(request: AppRunRequest, control?: CallControl): Promise<AppRun>;
  /** A view that is still leased. */
  view(viewId: string, control?: CallControl): Promise<AppView>;
  /** The view that a call made, for as long as it is leased. */
  viewOfCall(toolCallId: string, control?: CallControl): Promise<AppView | null>;
  /** Answers a view's request to its own server. */
  request(viewId: string, method: string, params: RawJson, control?: CallControl): Promise<RawJson>;
  /** Makes a view read-only. */
  revoke(viewId: string, control?: CallControl): Promise<void>;
  /** Ends a view. */
  closeView(viewId: string, control?: CallControl): Promise<void>;
  /** Shows an earlier call's App again, read-only, if the host's own transcript has it. */
  rebuild(toolCallId: string, transcript: Array<ViewDescriptor>, control?: CallControl): Promise<AppView>;
  /** Where the sandbox has to listen. Null while Apps are off. */
  sandbox(hostPort: number, hostOrigins: Array<string>, control?: CallControl): Promise<SandboxSettings | null>;
  /** Who can reach a published origin. */
  exposure(origin: string, control?: CallControl): Promise<Exposure>;
  /** A turn's final reply, with the action that opens its latest view. */
  finishReply(text: string, context: ReplyContext, control?: CallControl): Promise<ChatReply>;
  /** The view that a ticket opens. */
  openTicket(ticket: string, control?: CallControl): Promise<OpenedTicket>;
  /** Answers a request of a window that a ticket opened. */
  requestWithPass(pass: string, method: string, params: RawJson, control?: CallControl): Promise<RawJson>;
}

export interface HostedServerMethods {
  /** Makes a proxy read the config now, and retry failed servers at their next use. */
  reload(control?: CallControl): Promise<void>;
  /** Ends every session and listener, and then the servers or the link behind them. */
  close(control?: CallControl): Promise<void>;
}

export interface ListenerMethods {
  /** What a client needs to connect. */
  address(control?: CallControl): Promise<ListenerAddress>;
  /** Answers requests until the call is aborted or the server is closed. */
  serve(control?: CallControl): Promise<void>;
}

export interface DraftMethods {
  /** What would be saved. */
  servers(control?: CallControl): Promise<Array<DraftedServer>>;
  /** Saves all of the servers or none, after a probe unless that is skipped. */
  add(probing?: Probing | null, control?: CallControl): Promise<Array<Saved>>;
}

/**
 * Which records to read. The default is all of them.
 */
export type ActivityQuery = Partial<{
/**
 * Only those of this server.
 */
server?: string,
/**
 * Only those from this time on, in milliseconds since 1970.
 */
sinceMs?: number, }>;

/**
 * A tool call that has ended, or a decision on one. It has no arguments and no result.
 */
export type ActivityRecord = {
/**
 * When it began, in milliseconds since 1970. In JSON it is `time`, in RFC 3339.
 */
time: string,
/**
 * The client's name.
 */
client: string,
/**
 * The server, unless the tool is unknown.
 */
server: string | null,
/**
 * The server's own name for the tool.
 */
tool: string,
/**
 * How long the call took.
 */
durationMs: number,
/**
 * One of the outcomes of a [`crate::CallRecord`], or `approval` for a decision.
 */
outcome: string,
/**
 * What was decided about a call that needed approval, such as `allowed` or `denied`.
 */
approval?: string,
/**
 * Who decided that.
 */
decidedBy?: string, };

/**
 * What the agent said.
 */
export type AgentAnswer = {
/**
 * The answer, unless the agent's turn ended without one.
 */
answer: string | null,
/**
 * The session that holds the exchange.
 */
sessionKey: string, };

/**
 * A question for the Gateway's agent.
 */
export type AgentQuestion = Partial<{
/**
 * The question. Text that starts with `/` runs as a command.
 */
text: string,
/**
 * The session of an earlier answer, to go on from there. By default, a new session is used.
 */
sessionKey?: string,
/**
 * How long to wait for the answer: 2 min by default, 10 min at most.
 */
timeoutMs?: number, }>;

/**
 * The outcome of such a call.
 */
export type AppRun = {
/**
 * The tool's result.
 */
result: RawJson,
/**
 * Its view, if it has one that can be shown.
 */
view?: AppView,
/**
 * Why its view cannot be shown.
 */
viewProblem?: string, };

/**
 * A tool call that may have a view.
 */
export type AppRunRequest = Partial<{
/**
 * The server's key in `mcp.servers`.
 */
server: string,
/**
 * Its own name for the tool.
 */
tool: string,
/**
 * The arguments.
 */
arguments: { [key in string]: JsonValue },
/**
 * The host's id for this call.
 */
toolCallId: string,
/**
 * The host's id for the turn, whose final reply may get a launch action.
 */
turn?: string,
/**
 * Which of the server's tools this run, and so its view, may call. `resources_list` and `resources_read` count too.
 */
policy: ToolFilter, }>;

/**
 * What a browser needs to show a view.
 */
export type AppView = {
/**
 * Names it for as long as it is leased.
 */
id: string,
/**
 * Where it comes from.
 */
descriptor: ViewDescriptor,
/**
 * The App.
 */
html: string,
/**
 * The origins that it declared, for [`content_security_policy`](crate::content_security_policy).
 */
csp: JsonValue,
/**
 * The call's arguments. A rebuilt view has none.
 */
arguments?: RawJson,
/**
 * The call's result. A rebuilt view has none.
 */
result?: RawJson,
/**
 * Whether it may call tools and read resources.
 */
interactive: boolean,
/**
 * When its lease ends, in milliseconds since 1970.
 */
expiresAtMs: number, };

/**
 * One open approval.
 */
export type Approval = {
/**
 * Who asks.
 */
kind: ApprovalKind,
/**
 * Its id.
 */
id: string,
/**
 * What is asked, with the `allowedDecisions`.
 */
request?: JsonValue,
/**
 * When it was opened, in milliseconds since 1970.
 */
createdAtMs?: number,
/**
 * When it expires.
 */
expiresAtMs?: number, };

/**
 * A person's decision about one held call.
 */
export type ApprovalAnswer = "allow" | "deny";

/**
 * Who asks for an approval.
 */
export type ApprovalKind = "exec" | "plugin";

/**
 * When Codex asks before it runs a server's tools.
 */
export type ApprovalMode = "auto" | "prompt" | "approve";

/**
 * A file, given as content.
 */
export type Attachment = Partial<{
/**
 * Its name.
 */
filename: string,
/**
 * Its media type.
 */
contentType?: string,
/**
 * Its bytes in base64, up to 10 MiB of them.
 */
base64: string, }>;

/**
 * Where a login stands.
 */
export type AuthState = "requires-authorization" | "authorized" | "pending-authorization" | "unauthenticated";

/**
 * What is stored for a login, without any of its secrets.
 */
export type AuthStatus = {
/**
 * Whether there is an access token.
 */
hasTokens: boolean,
/**
 * Whether only a new login will do.
 */
requiresAuthorization: boolean,
/**
 * Whether a client is registered.
 */
hasClientInformation: boolean,
/**
 * Whether a login waits for its code.
 */
hasCodeVerifier: boolean,
/**
 * Whether the authorization server is known.
 */
hasDiscoveryState: boolean,
/**
 * Whether that login's URL is stored.
 */
hasLastAuthorizationUrl: boolean,
/**
 * What these add up to.
 */
state: AuthState,
/**
 * When the access token expires, in milliseconds since 1970.
 */
expiresAt?: number, };

/**
 * The default reaches OpenClaw's own Gateway with the scopes of OpenClaw's bridge.
 */
export type BridgeOptions = Partial<{
/**
 * The Gateway's URL. With it, no secret is taken from the environment or the config.
 */
url?: string,
/**
 * Its token.
 */
token?: string,
/**
 * Its password.
 */
password?: string,
/**
 * Asks for the read scope alone, and refuses every change.
 */
readOnly: boolean,
/**
 * Asks for the admin scope, without which the approvals that an agent's turn raises are hidden.
 */
allApprovals: boolean,
/**
 * Confines everything to the channels that match one of these `*` patterns, in any letter case.
 */
channels: Array<string>,
/**
 * Confines everything to the session keys that match one of these.
 */
conversations: Array<string>,
/**
 * Allows writing to any recipient, also one that has never written.
 */
allowNewChats: boolean,
/**
 * Allows asking the Gateway's agent, which keeps its tools and runs text that starts with `/`
 * as a command.
 */
allowAgent: boolean,
/**
 * The chat that gets Claude Code's permission prompts, as `CHANNEL:TO`.
 */
permissionChat?: string, }>;

/**
 * What a bridge offers to MCP clients.
 */
export type BridgeServerOptions = Partial<{
/**
 * Which Gateway is reached, and what may be done there.
 */
bridge: BridgeOptions,
/**
 * Pushes messages into Claude Code, and relays its permission prompts.
 * Clients then cannot use the stateless protocol.
 */
claudeChannel: boolean,
/**
 * Whether several clients share the bridge, as they do over HTTP.
 * Each is then pushed only the messages that arrive after it has connected.
 */
isShared: boolean,
/**
 * Gives compact results, unless a call asks for `detail: "full"`.
 */
compact: boolean, }>;

/**
 * What a model may be offered.
 */
export type Catalog = {
/**
 * The tools that pass their filters, by server in file order.
 */
tools: Array<CatalogTool>,
/**
 * The servers that are left out, and why.
 */
diagnostics: Array<Diagnostic>, };

/**
 * One tool of the catalog.
 */
export type CatalogTool = {
/**
 * `server__tool`, distinct and within `[A-Za-z0-9_-]{1,64}`.
 */
name: string,
/**
 * Its server's key in `mcp.servers`.
 */
server: string,
/**
 * Its server's own name for it.
 */
tool: string,
/**
 * What it does. May be empty.
 */
description: string,
/**
 * Whether its server welcomes calls side by side. A hint for the caller; nothing enforces it.
 */
supportsParallelCalls: boolean,
/**
 * The server's definition of it, with its schemas.
 */
definition: RawJson,
/**
 * Whether a guard holds its calls until a person decides, for a host that has to ask first.
 */
needsApproval: boolean, };

/**
 * One server's entry or one other setting of `mcp`, before and after a change.
 */
export type ChangedValue = {
/**
 * The dotted path of the value, such as `mcp.servers.docs`.
 */
path: string,
/**
 * Absent if the change added it.
 */
before?: JsonValue,
/**
 * Absent if the change removed it.
 */
after?: JsonValue, };

/**
 * What became of a [`ChatQuestion`].
 */
export type ChatAnswer = {
/**
 * The result of sending, as [`Bridge::send`] gives it.
 */
result: RawJson,
/**
 * The chat's next message, unless the time ran out.
 */
reply: Event | null,
/**
 * The cursor to go on from: the reply's, or else the last one before the question.
 */
cursor: number, };

/**
 * One message of a transcript.
 */
export type ChatMessage = {
/**
 * The message's id in the transcript.
 */
messageId: string | null,
/**
 * Who wrote it, such as `user` or `assistant`.
 */
role: string | null,
/**
 * Its first text.
 */
text: string | null,
/**
 * The chat that a user's message came from, where that is known.
 */
to: string | null,
/**
 * The name of the user who wrote it.
 */
senderName: string | null,
/**
 * How many files came with it, if any did.
 */
fileCount: number | null,
/**
 * The whole message, as the Gateway sent it.
 */
raw: RawJson, };

/**
 * A question for the person in a chat.
 */
export type ChatQuestion = Partial<{
/**
 * The message to send.
 */
message: OutgoingMessage,
/**
 * How long to wait for the reply: 30 s by default, 5 min at most.
 */
timeoutMs?: number, }>;

/**
 * A reply as it is to be sent.
 */
export type ChatReply = {
/**
 * Its text, with the link appended where the channel has no buttons.
 */
text: string,
/**
 * The button, where it has them.
 */
button?: LaunchButton, };

/**
 * A program with MCP servers of its own.
 */
export type Client = "openclaw" | "claude-code" | "claude-desktop" | "cursor" | "vscode" | "gemini" | "codex" | "windsurf" | "opencode" | "mcporter" | "zed" | "cline";

/**
 * The `codex` block of a definition.
 */
export type CodexSettings = {
/**
 * The only agents that get this server in Codex.
 */
agents?: Array<string>,
/**
 * When Codex asks before it runs the server's tools.
 */
defaultToolsApprovalMode?: ApprovalMode, };

/**
 * One fault in the configuration.
 */
export type ConfigIssue = {
/**
 * The dotted path of the value, or `<root>` for a fault of syntax or of an include.
 */
path: string,
/**
 * What is wrong with it.
 */
message: string,
/**
 * The file that holds it, if known.
 */
file?: string,
/**
 * Its line in that file, counted from 1.
 */
line?: number, };

/**
 * A session with the route along which it is answered.
 */
export type Conversation = {
/**
 * Its key, which the other calls take.
 */
sessionKey: string,
/**
 * Such as `telegram`.
 */
channel: string,
/**
 * The chat on that channel.
 */
to: string,
/**
 * The Gateway's account there.
 */
accountId?: string,
/**
 * The thread within the chat: a string or a number.
 */
threadId?: JsonValue,
/**
 * The name that someone gave it.
 */
label?: string,
/**
 * The chat's own name.
 */
displayName?: string,
/**
 * A title from its first message.
 */
derivedTitle?: string,
/**
 * The start of its last message.
 */
lastMessagePreview?: string,
/**
 * When it last changed, in milliseconds since 1970.
 */
updatedAt: number | null,
/**
 * Whether it has a message that nobody has marked as read.
 */
unread?: boolean,
/**
 * True if several chats can share the session.
 * Its route is then the chat that was active last.
 */
shared?: boolean, };

/**
 * Which conversations are wanted.
 */
export type ConversationQuery = Partial<{
/**
 * How many: 50 by default, 500 at most.
 */
limit?: number,
/**
 * Text to find in keys and names.
 */
search?: string,
/**
 * Only those on this channel.
 */
channel?: string,
/**
 * Whether to derive titles, as by default.
 */
includeDerivedTitles?: boolean,
/**
 * Whether to preview last messages, as by default.
 */
includeLastMessage?: boolean,
/**
 * Only those that are unread, or only those that are not.
 */
unread?: boolean, }>;

/**
 * The answer to an approval.
 */
export type Decision = "allow-once" | "allow-always" | "deny";

/**
 * Why a server cannot be used.
 */
export type Diagnostic = {
/**
 * Its key in `mcp.servers`.
 */
serverName: string,
/**
 * The first part of its tools' names.
 */
safeServerName: string,
/**
 * Its command line or URL, redacted.
 */
launchSummary: string,
/**
 * What went wrong.
 */
message: string,
/**
 * The kind of fault.
 */
kind: ErrorKind,
/**
 * What to do about it.
 */
hint?: string, };

/**
 * What `doctor` does beyond reading.
 */
export type DoctorOptions = Partial<{
/**
 * The one server to look at.
 */
name?: string,
/**
 * Also connect to each enabled server that has no other error.
 */
probe: boolean,
/**
 * First rewrite retired and miscased keys, and import retired OAuth files.
 */
fix: boolean,
/**
 * First move literal secrets to the `.env` file of the state directory, and leave references to them.
 */
moveSecrets: boolean,
/**
 * Also connect to the Gateway, as a bridge with these options would.
 */
gateway?: BridgeOptions, }>;

/**
 * What `doctor` found.
 */
export type DoctorReport = {
/**
 * Where the configuration is kept.
 */
path: string,
/**
 * Whether no finding is an error.
 */
ok: boolean,
/**
 * The servers, sorted by name.
 */
servers: Array<ServerHealth>,
/**
 * What concerns the configuration as a whole, or only its style.
 */
findings: Array<Finding>,
/**
 * What was changed, a sentence each.
 */
fixed: Array<string>,
/**
 * The Gateway, if it was checked.
 */
gateway?: ServerHealth, };

/**
 * A server of a draft.
 */
export type DraftedServer = {
/**
 * Its key in `mcp.servers`.
 */
name: string,
/**
 * What would run or be called, for a person to approve. Nothing in it is masked.
 */
preview: Array<string>,
/**
 * What the user should know about how the entry was made.
 */
notes: Array<string>, };

/**
 * A server's question to the user.
 */
export type Elicitation = {
/**
 * What the server wants, in its own words.
 */
message: string,
/**
 * The fields to fill in.
 */
fields: Array<Parameter>,
/**
 * A page to visit, in place of fields.
 */
url?: string,
/**
 * The key of the server that asks. Show it, so that the user knows who gets the answer.
 */
server: string,
/**
 * The JSON schema of the fields, with their titles, formats and ranges.
 */
schema?: RawJson, };

/**
 * A variable to start a client with.
 */
export type EnvironmentVariable = {
/**
 * Its name.
 */
name: string,
/**
 * Its value, which may be a secret.
 */
value: string, };

/**
 * What went wrong, for a program to branch on.
 */
export type ErrorKind = "invalidInput" | "invalidConfig" | "notFound" | "alreadyExists" | "conflict" | "unauthorized" | "forbidden" | "unavailable" | "timeout" | "cancelled" | "protocol" | "limitExceeded" | "storage" | "unsupported";

/**
 * One event. Which fields it has depends on its type.
 */
export type Event = {
/**
 * Its place in the queue, counted from 1.
 */
cursor: number,
/**
 * What happened.
 */
type: EventKind,
/**
 * The session of a message or a gap.
 */
sessionKey?: string,
/**
 * The message's route, if it has one.
 */
conversation?: Conversation,
/**
 * The message's id in the transcript.
 */
messageId?: string,
/**
 * Its number there.
 */
messageSeq?: number,
/**
 * Who wrote it: `user` or `assistant`.
 */
role?: string,
/**
 * Its first text.
 */
text?: string,
/**
 * The Gateway's payload, of a message or an approval.
 */
raw?: RawJson,
/**
 * The id of Claude's request.
 */
requestId?: string,
/**
 * The tool that Claude wants to use.
 */
toolName?: string,
/**
 * What for.
 * It is Claude's own description of the tool call.
 */
description?: string,
/**
 * With which input.
 * It is the start of the tool call's arguments, as JSON.
 */
inputPreview?: string,
/**
 * The chat that a user's message came from, such as `telegram:1001`, where that is known.
 * `conversation` is then that chat too, and otherwise the session's route.
 */
to?: string,
/**
 * The channel that a user's message came from, where that is known.
 */
channel?: string,
/**
 * The name of the user who wrote the message.
 */
senderName?: string,
/**
 * How many files came with the message, if any did.
 */
fileCount?: number, };

/**
 * What happened.
 */
export type EventKind = "message" | "exec_approval_requested" | "exec_approval_resolved" | "plugin_approval_requested" | "plugin_approval_resolved" | "claude_permission_request" | "message_gap";

/**
 * Events in order.
 */
export type EventPage = {
/**
 * The events.
 */
events: Array<Event>,
/**
 * The cursor to go on from.
 */
next_cursor: number,
/**
 * Set if earlier ones were missed.
 */
gap?: Gap, };

/**
 * Which events are wanted.
 */
export type EventQuery = Partial<{
/**
 * Only those after this cursor.
 */
afterCursor: number,
/**
 * Only the messages of this session.
 */
sessionKey?: string,
/**
 * Only the messages with this role: `user` or `assistant`.
 */
role?: string, }>;

/**
 * Who can reach a published origin.
 */
export type Exposure = "tailnet" | "public";

/**
 * A problem or a remark. Its text holds no secret.
 */
export type Finding = {
/**
 * How much it matters.
 */
level: Severity,
/**
 * What was found.
 */
message: string,
/**
 * What mends it.
 */
hint?: string, };

/**
 * The files of a client that is set up on this machine.
 */
export type FoundConfig = {
/**
 * The client.
 */
client: Client,
/**
 * Its files.
 */
files: Array<string>,
/**
 * The names of its servers.
 */
servers: Array<string>,
/**
 * Why they cannot be read.
 */
problem?: string, };

/**
 * Says that events after the requested cursor have left the queue.
 */
export type Gap = {
/**
 * The cursor that was asked for.
 */
requested_after_cursor: number,
/**
 * The first that is still there.
 */
oldest_available_cursor: number,
/**
 * True if this run of the bridge never gave that cursor out.
 * The events then start with the oldest.
 */
earlier_run?: boolean, };

/**
 * The guards to add to a server.
 */
export type GuardChange = Partial<{
/**
 * First removes all guards, damaged ones too. With `pin`, the present pin stays.
 */
clear: boolean,
/**
 * Holds the calls of the tools that match one of these `*` patterns.
 */
ask: Array<string>,
/**
 * Holds the calls of every tool that is annotated neither as read-only nor as non-destructive.
 */
askDestructive: boolean,
/**
 * Also asks in the owner's chat.
 */
askInChat: boolean,
/**
 * Connects and records what the server offers, unless it is pinned already.
 */
pin: boolean,
/**
 * Confines the server's process. Each of the next three implies it.
 */
sandbox: boolean,
/**
 * Paths that it may read.
 */
allowRead: Array<string>,
/**
 * Paths that it may read and write.
 */
allowWrite: Array<string>,
/**
 * Closes the network to it.
 */
noNetwork: boolean, }>;

/**
 * The guards of one server.
 */
export type GuardReport = {
/**
 * The server's key in `mcp.servers`.
 */
name: string,
/**
 * Its guards as they are saved.
 */
guards: Guards,
/**
 * How many tools its pin has. Absent without a pin, or if its record is lost.
 */
pinnedTools?: number,
/**
 * What the guards do not cover, and what is wrong with them.
 */
warnings: Array<string>, };

/**
 * What protects the user from one server. The default is no guard.
 *
 * An unknown key is refused, since it may be a misspelt guard or one of a newer release.
 */
export type Guards = Partial<{
/**
 * Patterns over the server's own tool names. A matching call waits for a person's decision.
 */
ask?: Array<string>,
/**
 * Also holds every tool that is annotated neither as read-only nor as non-destructive.
 */
askDestructive?: boolean,
/**
 * Raises each question at the Gateway too, so that the owner can answer in their chat.
 */
askInChat?: boolean,
/**
 * The digest of what the server offered when it was pinned. It names the stored record, so a
 * pin follows its entry under any name.
 */
pin?: string,
/**
 * Confines the server's process.
 */
sandbox?: SandboxGuard, }>;

/**
 * A tool call that waits for a person's decision. A client or a server chose all of its texts.
 */
export type HeldCall = {
/**
 * Names this one call, in letters and digits.
 */
id: string,
/**
 * The name that the client gave itself.
 */
client: string,
/**
 * The server's key in `mcp.servers`.
 */
server: string,
/**
 * The server's own name for the tool.
 */
tool: string,
/**
 * The exact arguments.
 */
arguments: RawJson,
/**
 * When the call is refused for lack of an answer, in milliseconds since 1970.
 */
expiresAt: number, };

/**
 * One of our recent changes. Its secrets are masked.
 */
export type HistoryEntry = {
/**
 * The number by which it can be taken back.
 */
id: number,
/**
 * When it was made, in RFC 3339.
 */
at: string,
/**
 * What it did, such as `removed "docs"`.
 */
summary: string,
/**
 * The entries and settings that it touched.
 */
changes: Array<ChangedValue>, };

/**
 * Something that a runtime or a hosted server tells its program.
 */
export type HostEvent = { "type": "listChanged",
/**
 * `tools`, `prompts` or `resources`.
 */
list: string, } | { "type": "log",
/**
 * The server's key in `mcp.servers`.
 */
server: string,
/**
 * How much it matters.
 */
level: LogLevel,
/**
 * The part of the server that wrote it.
 */
logger: string | null,
/**
 * The message, without the secrets of the server's entry. Other data than text is JSON.
 */
text: string, } | { "type": "warning",
/**
 * What is wrong. It holds no secret.
 */
text: string, } | { "type": "gatewayConnected",
/**
 * Says which Gateway, and with which scopes.
 */
text: string, } | { "type": "toolCalled",
/**
 * The client's name.
 */
client: string,
/**
 * The server, unless the tool is unknown.
 */
server: string | null,
/**
 * The server's own name for the tool.
 */
tool: string,
/**
 * `ok`, `tool-error`, `input-required`, `error`, `timeout` or `cancelled`.
 */
outcome: string, };

/**
 * What to import, and how.
 */
export type ImportOptions = Partial<{
/**
 * Reads this file in place of the client's usual ones.
 */
file?: string,
/**
 * Only these servers. Empty means all.
 */
only: Array<string>,
/**
 * Replaces a different server of the same name.
 */
overwrite: boolean,
/**
 * Saves nothing.
 */
dryRun: boolean, }>;

/**
 * What became of one server.
 */
export type ImportOutcome = "added" | "replaced" | "unchanged" | "skipped";

/**
 * The outcome of an import.
 */
export type ImportReport = {
/**
 * Where the registry is kept.
 */
path: string,
/**
 * The files that were read.
 */
files: Array<string>,
/**
 * The servers in them.
 */
servers: Array<ImportedServer>, };

/**
 * One server of the other client.
 */
export type ImportedServer = {
/**
 * Its name.
 */
name: string,
/**
 * What became of it.
 */
outcome: ImportOutcome,
/**
 * Its translation, with secrets masked.
 */
definition?: ServerDefinition,
/**
 * Why it was skipped, or what did not carry over.
 */
notes: Array<string>, };

/**
 * A value that a record needs from the user.
 */
export type IndexInput = {
/**
 * The name under which it is given: that of a variable, a header or an argument.
 */
name: string,
/**
 * What the publisher says about it.
 */
description: string,
/**
 * Whether it goes to the state directory's `.env` file.
 */
secret: boolean,
/**
 * The values that it may have. Empty means any.
 */
choices: Array<string>, };

/**
 * A server in the index. Its publisher wrote these texts, and nobody has checked them.
 */
export type IndexMatch = {
/**
 * Its name in the index, such as `com.example/weather`.
 */
id: string,
/**
 * The version of the record.
 */
version: string,
/**
 * The start of its description, on one line.
 */
description: string,
/**
 * The ways in which it can be added. Empty if we support none of its packages.
 */
sources: Array<IndexSource>,
/**
 * Where its source code is said to be.
 */
repository?: string,
/**
 * Whether its publisher advises against it.
 */
deprecated: boolean, };

/**
 * What a search found.
 */
export type IndexMatches = {
/**
 * The servers, each at its latest version, in the order of the index.
 */
servers: Array<IndexMatch>,
/**
 * Why there may be more.
 */
warnings: Array<string>, };

/**
 * How to make an entry of a record of the index.
 */
export type IndexOptions = Partial<{
/**
 * The way to run the server. The default is the first that the record has.
 */
source?: IndexSource,
/**
 * The values that the record needs, by the names of its inputs.
 */
values: { [key in string]: string }, }>;

/**
 * A way in which the index offers a server. The first that a record has is the default.
 */
export type IndexSource = "npm" | "pypi" | "oci" | "remote";

/**
 * One tool of an [`Inspection`].
 */
export type InspectedTool = {
/**
 * The server's own name for it.
 */
name: string,
/**
 * What it does. May be empty.
 */
description: string,
/**
 * Its name and parameters on one line.
 */
signature: string,
/**
 * Its parameters.
 */
parameters: Array<Parameter>,
/**
 * Whether the filter lets it through.
 */
allowed: boolean,
/**
 * Whether only the server's Apps may call it.
 */
appOnly: boolean,
/**
 * Whether it has an App that shows its results.
 */
hasApp: boolean,
/**
 * The JSON Schema of its arguments, as the server sent it.
 */
inputSchema: RawJson,
/**
 * That of its structured result.
 */
outputSchema?: RawJson,
/**
 * What it says about its own effects.
 */
annotations?: RawJson, };

/**
 * One server, as it describes itself.
 */
export type Inspection = {
/**
 * Its key in `mcp.servers`.
 */
server: string,
/**
 * Its own name and version.
 */
serverInfo: RawJson,
/**
 * The protocol version in use.
 */
protocolVersion: string,
/**
 * Its advice for a model.
 */
instructions?: string,
/**
 * Its usable tools, those that the filter hides included.
 */
tools: Array<InspectedTool>,
/**
 * Its resources, as it sent them.
 */
resources: Array<RawJson>,
/**
 * Its resource templates, as it sent them.
 */
resourceTemplates: Array<RawJson>,
/**
 * Its prompts, as it sent them.
 */
prompts: Array<RawJson>,
/**
 * The names of the variables that its process receives.
 */
environment: Array<string>,
/**
 * What had to be repaired or left out.
 */
warnings: Array<string>,
/**
 * About how many tokens its tools cost a model: the bytes of their text, divided by 4.
 */
estimatedTokens?: number, };

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

/**
 * A button that opens a view.
 */
export type LaunchButton = {
/**
 * Its text.
 */
label: string,
/**
 * Where it leads. It holds the ticket and nothing else.
 */
url: string,
/**
 * Whether it is a Telegram Mini App button rather than a link.
 */
isMiniApp: boolean, };

/**
 * Where the link to a Gateway stands.
 */
export type LinkState = "connecting" | "up" | "waitingForPairing" | "refused" | "down" | "closed";

/**
 * The state of the link, and why it is not up.
 */
export type LinkStatus = {
/**
 * Where the link stands.
 */
state: LinkState,
/**
 * Rises with each change. Pass it back to wait for the next one.
 */
revision: number,
/**
 * The kind of the last failure.
 */
errorKind?: ErrorKind,
/**
 * The sentence that describes that failure. It holds no secret.
 */
reason?: string,
/**
 * What the user can do about it.
 */
hint?: string,
/**
 * The pairing request that the owner has to approve, if the Gateway has named it.
 */
pairingRequestId?: string,
/**
 * When a link that is down tries again, in milliseconds since 1970.
 */
retryAtMs?: number, };

/**
 * Which lists a server announces changes of.
 */
export type ListChanged = {
/**
 * Its tools.
 */
tools: boolean,
/**
 * Its resources.
 */
resources: boolean,
/**
 * Its prompts.
 */
prompts: boolean, };

/**
 * One saved server.
 */
export type ListedServer = {
/**
 * Its key in `mcp.servers`.
 */
name: string,
/**
 * Its entry as authored.
 */
definition: ServerDefinition,
/**
 * Whether the entry meets the schema.
 */
valid: boolean,
/**
 * Whether it is offered to agents.
 */
enabled: boolean,
/**
 * How it is reached, if the entry is valid and says.
 */
transport?: Transport,
/**
 * Its command line or URL, redacted.
 */
launch?: string, };

/**
 * Where to listen, and whom to let in.
 */
export type ListenOptions = Partial<{
/**
 * `HOST:PORT`, or only a port, which means loopback. The default is a free port on loopback.
 * There is no TLS, so put any other address behind a TLS proxy or a private network.
 */
address?: string,
/**
 * The bearer token that clients must send. Without it, a random one is made.
 */
token?: string,
/**
 * The host names under which clients may reach it, besides `localhost` and IP addresses.
 */
allowedHosts: Array<string>, }>;

/**
 * What a client needs to connect.
 */
export type ListenerAddress = {
/**
 * The URL of the MCP endpoint. It speaks HTTP without TLS.
 */
url: string,
/**
 * The bearer token.
 */
token: string, };

/**
 * Saved servers in file order.
 */
export type Listing = {
/**
 * Where the configuration is kept.
 */
path: string,
/**
 * The servers, valid or not.
 */
servers: Array<ListedServer>,
/**
 * What makes any of them invalid.
 */
issues: Array<ConfigIssue>,
/**
 * What is written in the configuration and has no effect.
 */
warnings: Array<string>, };

/**
 * How much a log message matters, least first.
 */
export type LogLevel = "debug" | "info" | "notice" | "warning" | "error" | "critical" | "alert" | "emergency";

/**
 * A line of a server's log.
 */
export type LogLine = {
/**
 * Above 0, and higher for a line that was stored later.
 */
id: number,
/**
 * When it was printed, in milliseconds since 1970. In JSON it is `time`, in RFC 3339.
 */
time: string,
/**
 * The server's key in `mcp.servers`.
 */
server: string,
/**
 * What the server printed, without secrets.
 */
text: string, };

/**
 * Which lines to read. The default is all of them.
 */
export type LogQuery = Partial<{
/**
 * Only those of this server.
 */
server?: string,
/**
 * Only those that were stored after the line with this id.
 */
afterId?: number, }>;

/**
 * How to begin a login.
 */
export type LoginOptions = Partial<{
/**
 * Who logs in, for a server with a login for each requester.
 */
requester?: Requester,
/**
 * A client that was registered by hand, for a provider without dynamic registration. It is stored with the login.
 */
clientId?: string,
/**
 * That client's secret.
 */
clientSecret?: string,
/**
 * Where the browser returns, in place of `oauth.redirectUrl`.
 */
redirectUrl?: string,
/**
 * Goes through the browser even if the stored login can be refreshed.
 */
force: boolean,
/**
 * An issuer to accept although the server names its provider by another URL. It is remembered.
 */
trustIssuer?: string,
/**
 * Leaves the `resource` parameter out, for a provider that refuses it. It is remembered.
 */
noResource: boolean,
/**
 * More parameters for the authorization URL. They are remembered; an empty value removes one.
 */
params?: { [key in string]: string }, }>;

/**
 * What a projection did to a client's file.
 */
export type MergeReport = {
/**
 * The file.
 */
path: string,
/**
 * The file's entries that were changed, because a projected server has the same name.
 */
replaced: Array<string>,
/**
 * The file's entries that stay, although the projection leaves out a server of that name.
 */
leftBehind: Array<string>,
/**
 * What became of the settings of each entry that the file had already.
 */
merged: Array<MergedEntry>, };

/**
 * What a merge did to an entry that was in the file. It holds keys, and no values.
 */
export type MergedEntry = {
/**
 * The entry's name.
 */
name: string,
/**
 * The keys that were removed or got another value, such as `args` or `env.LEVEL`.
 */
changed: Array<string>,
/**
 * The limits that stay as the file had them, although the registry does not set them so.
 */
kept: Array<string>, };

/**
 * A message, and what it holds besides text.
 */
export type MessageAttachments = {
/**
 * Its content blocks other than text, and its media.
 */
attachments: Array<JsonValue>,
/**
 * The message.
 */
message: RawJson, };

/**
 * Messages of one session.
 */
export type MessagePage = {
/**
 * The messages, oldest first.
 */
messages: Array<ChatMessage>,
/**
 * Whether the session has earlier messages.
 */
hasMore: boolean, };

/**
 * Which messages of a session are wanted.
 */
export type MessageQuery = Partial<{
/**
 * How many: 20 by default, 200 at most.
 */
limit?: number,
/**
 * Only those before the message with this id in the transcript. By default, the last ones.
 */
before?: string, }>;

/**
 * The first message to a chat that need not have a session yet.
 */
export type NewChat = Partial<{
/**
 * The channel, such as `telegram`.
 */
channel: string,
/**
 * The recipient's address on that channel.
 */
to: string,
/**
 * The Gateway's account to send from. By default, the channel's default account.
 */
accountId?: string,
/**
 * The message.
 */
text: string, }>;

/**
 * Something that did not reach the client.
 */
export type Omission = {
/**
 * The server.
 */
server: string,
/**
 * The part of it that is left out. If unset, the whole server is.
 */
field?: string,
/**
 * Why.
 */
reason: string,
/**
 * What to do about it.
 */
hint?: string, };

/**
 * The open approvals, oldest first.
 */
export type OpenApprovals = {
/**
 * Those that this bridge may see.
 */
approvals: Array<Approval>,
/**
 * Says how to see the others, if some may be hidden.
 */
note?: string, };

/**
 * A view that a ticket has opened.
 */
export type OpenedTicket = {
/**
 * The view, without its id.
 */
view: AppView,
/**
 * Lets the open window make that view's requests until its lease ends.
 */
pass: string, };

/**
 * A message to send.
 */
export type OutgoingMessage = Partial<{
/**
 * Its text, or a file's caption.
 */
text: string,
/**
 * The id of the message that it answers.
 */
replyTo?: string,
/**
 * A file to send with it.
 */
attachment?: Attachment,
/**
 * The chat that it is meant for, such as `telegram:1001`.
 * It is refused if it would go to another.
 */
expectTo?: string, }>;

/**
 * The whole registry at a glance.
 */
export type Overview = {
/**
 * Where the configuration is kept.
 */
path: string,
/**
 * Changes when the `mcp` section does, and not with other settings.
 */
revision: string,
/**
 * Whether MCP Apps are on.
 */
appsEnabled: boolean,
/**
 * What `doctor` says about the registry as a whole.
 */
findings: Array<Finding>,
/**
 * The servers, sorted by name.
 */
servers: Array<OverviewRow>, };

/**
 * One server in an [`Overview`].
 */
export type OverviewRow = {
/**
 * What `doctor` says about the server.
 */
findings: Array<Finding>,
/**
 * The groups that it is in.
 */
groups: Array<string>,
/**
 * Changes with its entry, so that an earlier probe is known to be out of date.
 * Its tool filter and its groups do not count.
 */
revision: string,
/**
 * Its key in `mcp.servers`.
 */
name: string,
/**
 * Always true; OpenClaw prints it.
 */
configured: boolean,
/**
 * Whether it is offered to agents.
 */
enabled: boolean,
/**
 * Whether it is enabled and has a usable transport.
 */
ok: boolean,
/**
 * How it is reached.
 */
transport?: Transport,
/**
 * Its command line or URL, redacted.
 */
launch?: string,
/**
 * How long a request may take.
 */
requestTimeoutMs?: number,
/**
 * How long connecting may take.
 */
connectionTimeoutMs?: number,
/**
 * Whether its tools may be called side by side.
 */
supportsParallelToolCalls?: boolean,
/**
 * Which of its tools are offered.
 */
toolFilter?: ToolFilter,
/**
 * Its settings for Codex.
 */
codex?: CodexSettings,
/**
 * `oauth`, if its definition says so.
 */
auth?: string,
/**
 * The state of its shared login.
 */
authStatus?: AuthStatus,
/**
 * How many requesters are logged in, if each has a login of their own.
 */
connectedPrincipals?: number,
/**
 * Why its credentials cannot be read.
 */
authError?: string, };

/**
 * One argument of a tool, or one field that a server asks for.
 */
export type Parameter = {
/**
 * Its key.
 */
name: string,
/**
 * What it means. May be empty.
 */
description: string,
/**
 * Whether it has to be given.
 */
required: boolean,
/**
 * The JSON types that it takes. Empty if it takes any.
 */
types: Array<string>,
/**
 * The types of its items, if it is a list.
 */
itemTypes: Array<string>,
/**
 * The only values that it takes. Empty if it takes any.
 */
choices: Array<JsonValue>,
/**
 * What applies when it is left out.
 */
defaultValue?: JsonValue,
/**
 * The only values that its items take, if it is a list of such.
 */
itemChoices?: Array<JsonValue>,
/**
 * A title for each of `choices`, or else of `item_choices`, if the schema gives each one.
 */
choiceTitles?: Array<string>, };

/**
 * A login that waits for its user.
 */
export type PendingLogin = {
/**
 * The page that the user has to open.
 */
authorizationUrl: string,
/**
 * Where the browser goes afterwards.
 */
redirectUrl: string,
/**
 * The `state` that the redirect will carry.
 */
state: string, };

/**
 * One difference between a server and its pin. `Display` says it in a sentence.
 */
export type PinChange = {
/**
 * The tool, or `None` for the server's instructions.
 */
tool: string | null,
/**
 * What has happened to it.
 */
kind: PinChangeKind,
/**
 * Whether the server offered this only in the middle of an earlier session.
 */
inSession: boolean,
/**
 * Lines that start with `-`, `+` or a space. Invisible characters are spelt out.
 */
diff: Array<string>, };

/**
 * What has happened to a tool or to the instructions.
 */
export type PinChangeKind = "added" | "changed" | "removed";

/**
 * How a server differs from its pin, as a person is shown it before they accept.
 */
export type PinReview = {
/**
 * The differences.
 */
changes: Array<PinChange>,
/**
 * Names what the server offered, for [`OpenClawMcp::accept_pin_review`].
 */
digest: string, };

/**
 * What the probed servers offer. One that failed is a diagnostic.
 */
export type ProbeReport = {
/**
 * When, in RFC 3339.
 */
generatedAt: string,
/**
 * The servers that answered, sorted by name. In JSON they are an object, by name.
 */
servers: { [key in string]: ProbedServer },
/**
 * The `server__tool` names that a model would get, sorted.
 */
tools: Array<string>,
/**
 * The servers that did not answer, and why.
 */
diagnostics: Array<Diagnostic>, };

/**
 * One server that answered.
 */
export type ProbedServer = {
/**
 * Its key in `mcp.servers`.
 */
name: string,
/**
 * Its command line or URL, redacted.
 */
launch: string,
/**
 * How many of its tools pass the filter.
 */
tools: number,
/**
 * When Codex asks before it runs them.
 */
codexApprovalMode: ApprovalMode,
/**
 * Advice, if Codex would ask before every call.
 */
approvalHint?: string,
/**
 * How long a request may take.
 */
requestTimeoutMs: number,
/**
 * True if its tools may be called side by side.
 */
supportsParallelToolCalls?: boolean,
/**
 * How many tools are filtered out or unusable, if any are.
 */
filteredTools?: number,
/**
 * True if it has resources.
 */
resources?: boolean,
/**
 * True if it has prompts.
 */
prompts?: boolean,
/**
 * Which changes it announces, if any.
 */
listChanged?: ListChanged,
/**
 * The protocol version in use.
 */
protocolVersion: string,
/**
 * The tools that pass the filter.
 */
toolSummaries: Array<ToolSummary>,
/**
 * What had to be repaired or left out.
 */
warnings: Array<string>,
/**
 * About how many tokens its tools cost a model: the bytes of their text, divided by 4.
 */
estimatedTokens?: number, };

/**
 * Whether a change is tried on the server before it is saved.
 */
export type Probing = "first" | "skip";

/**
 * How far a call has come.
 */
export type Progress = {
/**
 * A number that rises.
 */
progress: number,
/**
 * Where it will end, if the server knows.
 */
total?: number,
/**
 * What the server is doing.
 */
message?: string, };

/**
 * All that a client needs. It may hold secrets, which its `Debug` leaves out.
 */
export type Projection = {
/**
 * The client.
 */
client: Client,
/**
 * The text of its config: TOML for Codex, and otherwise JSON.
 */
config: string,
/**
 * For a launch, the file that the caller has to write it to, if the client reads one.
 */
file: string | null,
/**
 * The names of the entries in it.
 */
servers: Array<string>,
/**
 * The arguments to start the client with.
 */
arguments: Array<string>,
/**
 * The variables to start it with.
 */
environment: Array<EnvironmentVariable>,
/**
 * What is left out.
 */
omissions: Array<Omission>, };

/**
 * What to project, and how.
 */
export type ProjectionOptions = Partial<{
/**
 * Only these servers. Empty means all.
 */
servers: Array<string>,
/**
 * The agent that Codex runs as, for servers with `codex.agents`.
 */
agent?: string,
/**
 * Writes secrets out where no reference can stand for them. Otherwise such a server is left out.
 */
reveal: boolean,
/**
 * Projects for one run of the client, with its files in this owner-only directory. Secrets are included.
 */
launchDirectory?: string,
/**
 * Projects one entry in place of the servers, which runs this `openclaw-mcp` program as their proxy.
 */
proxyProgram?: string,
/**
 * Only the servers of these groups, together with `servers`.
 */
groups: Array<string>, }>;

/**
 * What a proxy offers.
 */
export type ProxyOptions = Partial<{
/**
 * Only these servers. Empty means all that are enabled.
 */
servers: Array<string>,
/**
 * Only the servers that are in one of these groups at the time, and those in `servers`.
 */
groups: Array<string>,
/**
 * Offers a single server's tools under their own names.
 */
noPrefix: boolean,
/**
 * Offers three tools that search, describe and call the others.
 */
onDemand: boolean,
/**
 * How long a list waits for a server that is starting.
 */
waitMs: number,
/**
 * Whether several clients share the servers, as they do over HTTP.
 */
isShared: boolean,
/**
 * Reports each tool call to [`crate::ServerObserver::tool_called`].
 */
recordCalls: boolean,
/**
 * The largest message that a client is sent. A call with a larger result fails alone.
 * Without it, results are relayed up to the 16 MiB that we read.
 */
maxMessageBytes?: number,
/**
 * Shortens tool names to this many characters, at least 16, to leave room for a prefix that
 * the client adds. The long names can still be called.
 */
maxNameLength?: number, }>;

/**
 * What the Gateway did with the saved servers.
 */
export type Publication = {
/**
 * A sentence or two for the user.
 */
message: string,
/**
 * What the Gateway says is wrong with the servers, such as a variable that it lacks.
 */
warnings: Array<string>, };

/**
 * Which Gateway gets the saved servers, and which of its own it loses.
 */
export type PublishOptions = Partial<{
/**
 * The Gateway and its secret.
 */
gateway: BridgeOptions,
/**
 * The servers that were removed here.
 * A Gateway with a config of its own loses these, and keeps any other.
 */
removed: Array<string>, }>;

/**
 * Any JSON value, kept as the text that it arrived as, so that no field, order or digit is lost.
 */
export type RawJson = JsonValue;

/**
 * A file that came with a message.
 */
export type ReceivedFile = {
/**
 * The name that the sender gave it.
 */
filename?: string,
/**
 * Its media type.
 */
contentType?: string,
/**
 * Its bytes in base64. Only images and text can be fetched.
 */
base64?: string,
/**
 * Why there is no content.
 */
problem?: string, };

/**
 * A file that is kept in step, and what was chosen for it.
 */
export type RememberedFile = {
/**
 * How it compares with the registry.
 */
file: SyncedFile,
/**
 * Whether it does not match the registry.
 */
hasDrift: boolean,
/**
 * The groups that it gets. Empty means all servers.
 */
groups: Array<string>,
/**
 * The agent that the client runs as.
 */
agent: string | null,
/**
 * Whether it gets one entry that runs the proxy.
 */
viaProxy: boolean,
/**
 * Whether secrets are written into it.
 */
reveal: boolean,
/**
 * The project that it belongs to.
 */
project: string | null, };

/**
 * Where a reply goes.
 */
export type ReplyContext = Partial<{
/**
 * The turn that it ends.
 */
turn: string,
/**
 * The channel, such as `telegram` or `webchat`.
 */
channel: string,
/**
 * Whether the chat is between two.
 */
isDirect: boolean,
/**
 * The HTTPS origin under which the host serves `/app/<ticket>`.
 */
publicOrigin?: string, }>;

/**
 * The chat user on whose behalf a server with `oauth.identity: "per-requester"` is used.
 */
export type Requester = Partial<{
/**
 * The channel, such as `telegram`.
 */
channel: string,
/**
 * The Gateway's account on that channel.
 */
accountId: string,
/**
 * The user's id there.
 */
senderId: string, }>;

/**
 * A folder that a server may work in.
 */
export type Root = {
/**
 * Its `file://` URL.
 */
uri: string,
/**
 * A name to show for it.
 */
name?: string, };

/**
 * Which servers a runtime holds, and for whom.
 */
export type RuntimeOptions = Partial<{
/**
 * Only these servers. Empty means all that are enabled.
 */
servers: Array<string>,
/**
 * Whose logins to use, for servers with a login for each requester.
 */
requester?: Requester,
/**
 * How long the catalog waits for a server that is starting. If unset, each server's own timeouts apply.
 */
catalogWaitMs?: number,
/**
 * Tells servers that they may ask the user questions.
 */
elicitation: boolean,
/**
 * Records the tool calls in the activity, under this name. If unset, they are not recorded.
 */
clientName?: string,
/**
 * Only the servers that are in one of these groups at the time, and those in `servers`.
 */
groups: Array<string>,
/**
 * Asks servers for their log messages of this level and above, for the handler of events.
 * If unset, each server sends what it likes, which may be nothing.
 */
logLevel?: LogLevel, }>;

/**
 * A server's request for a model's reply.
 */
export type SamplingRequest = {
/**
 * The server's key in `mcp.servers`.
 */
server: string,
/**
 * The parameters of `sampling/createMessage`, as the server sent them.
 */
params: RawJson, };

/**
 * What a confined server may do beyond what every server needs.
 */
export type SandboxGuard = Partial<{
/**
 * Files and folders that it may read.
 */
allowRead?: Array<string>,
/**
 * Files and folders that it may read and write.
 */
allowWrite?: Array<string>,
/**
 * Closes the network to it.
 */
noNetwork?: boolean, }>;

/**
 * The listener that serves the outer frame of every view, and nothing else.
 */
export type SandboxSettings = {
/**
 * Its port.
 */
port: number,
/**
 * Its origin behind a reverse proxy.
 */
origin?: string, };

/**
 * The outcome of a change to one server.
 */
export type Saved = {
/**
 * Where the configuration is kept.
 */
path: string,
/**
 * The server's key in `mcp.servers`.
 */
name: string,
/**
 * Its entry now, with secrets masked. Absent if the entry was removed.
 */
definition?: ServerDefinition,
/**
 * What the server offered, if it was probed.
 */
probe?: ProbeReport,
/**
 * What in the entry has no effect, or will keep it from connecting.
 */
warnings: Array<string>, };

/**
 * The outcome of setting or removing a secret.
 */
export type SavedSecret = {
/**
 * The name in `${NAME}`.
 */
name: string,
/**
 * The file that was changed.
 */
path: string,
/**
 * What the user should know.
 */
warnings: Array<string>, };

/**
 * What to search for.
 */
export type SearchQuery = Partial<{
/**
 * Words that a message must all have, whole, in any letter case and order.
 */
words: string,
/**
 * Only in this session.
 */
sessionKey?: string,
/**
 * How many results: 10 by default, 25 at most.
 */
limit?: number, }>;

/**
 * One message that a search found.
 */
export type SearchResult = {
/**
 * The session that holds the message.
 */
sessionKey: string,
/**
 * The message's id in the transcript.
 */
messageId: string,
/**
 * The part of its text that matches.
 */
snippet: string,
/**
 * Who wrote it: `user` or `assistant`.
 */
role: string | null,
/**
 * When it was recorded, in milliseconds since 1970.
 */
timestamp: number | null, };

/**
 * The messages that a search found.
 */
export type SearchResults = {
/**
 * The best match first.
 */
results: Array<SearchResult>,
/**
 * Whether more messages may match.
 */
truncated: boolean, };

/**
 * How a secret is stored.
 */
export type SecretKind = "value" | "command";

/**
 * The secrets of the `.env` file, without their values.
 */
export type SecretListing = {
/**
 * The file.
 */
path: string,
/**
 * Its secrets, by name.
 */
secrets: Array<StoredSecret>, };

/**
 * Whether literal secrets are shown.
 */
export type Secrets = "masked" | "revealed";

/**
 * The text of the `mcp` section, for an editor.
 */
export type SectionText = {
/**
 * The section as JSON5.
 */
text: string,
/**
 * The [`Overview::revision`](crate::Overview::revision) that the text was made from.
 */
revision: string, };

/**
 * An entry of `mcp.servers` as its author wrote it: unknown fields, key order and `${VAR}` references included.
 */
export type ServerDefinition = { [key in string]: JsonValue };

/**
 * The findings of one server.
 */
export type ServerHealth = {
/**
 * Its key in `mcp.servers`.
 */
name: string,
/**
 * Whether none of them is an error.
 */
ok: boolean,
/**
 * Errors first.
 */
issues: Array<Finding>, };

/**
 * What `configure` changes. It clears first and sets afterwards; blank text counts as not given.
 */
export type ServerPatch = Partial<{
/**
 * Whether the server is offered to agents.
 */
enabled?: boolean,
/**
 * Replaces the patterns of the tools to offer, unless it is empty.
 */
include: Array<string>,
/**
 * Replaces the patterns of the tools to hide, unless it is empty.
 */
exclude: Array<string>,
/**
 * Removes the tool filter. As in OpenClaw, it wins over `include` and `exclude`.
 */
clearTools: boolean,
/**
 * How long a request may take.
 */
timeoutSeconds?: number,
/**
 * How long connecting may take.
 */
connectTimeoutSeconds?: number,
/**
 * Returns both timeouts to their defaults.
 */
clearTimeouts: boolean,
/**
 * Whether the server's tools may be called side by side.
 */
parallel?: boolean,
/**
 * When Codex asks before it runs the server's tools.
 */
approval?: ApprovalMode,
/**
 * Makes the server use OAuth.
 */
oauth: boolean,
/**
 * The scopes to ask for, separated by spaces.
 */
oauthScope?: string,
/**
 * Where the browser returns after a login.
 */
oauthRedirectUrl?: string,
/**
 * The URL of a client metadata document.
 */
oauthClientMetadataUrl?: string,
/**
 * Removes OAuth and its settings.
 */
clearAuth: boolean,
/**
 * Whether the server's certificate is checked.
 */
sslVerify?: boolean,
/**
 * The path of a PEM client certificate.
 */
clientCert?: string,
/**
 * The path of its PEM key.
 */
clientKey?: string,
/**
 * Removes the TLS settings.
 */
clearTls: boolean,
/**
 * The groups to put the server in.
 */
group: Array<string>,
/**
 * The groups to take it out of.
 */
ungroup: Array<string>,
/**
 * The variables to set. The others stay.
 */
env: { [key in string]: string },
/**
 * The variables to remove.
 */
unsetEnv: Array<string>,
/**
 * The headers to set. The others stay.
 */
headers: { [key in string]: string },
/**
 * The headers to remove.
 */
unsetHeaders: Array<string>,
/**
 * Replaces the arguments. An empty list removes them.
 */
args?: Array<string>,
/**
 * Which callers of a daemon share the server's process.
 */
share?: Sharing, }>;

/**
 * One server. The fields from `transport` to `codex` are there only if its entry is valid and has a transport.
 */
export type ServerStatus = {
/**
 * Its key in `mcp.servers`.
 */
name: string,
/**
 * Always true; OpenClaw prints it.
 */
configured: boolean,
/**
 * Whether it is offered to agents.
 */
enabled: boolean,
/**
 * Whether it is enabled and has a usable transport.
 */
ok: boolean,
/**
 * How it is reached.
 */
transport?: Transport,
/**
 * Its command line or URL, redacted.
 */
launch?: string,
/**
 * How long a request may take.
 */
requestTimeoutMs?: number,
/**
 * How long connecting may take.
 */
connectionTimeoutMs?: number,
/**
 * Whether its tools may be called side by side.
 */
supportsParallelToolCalls?: boolean,
/**
 * Which of its tools are offered.
 */
toolFilter?: ToolFilter,
/**
 * Its settings for Codex.
 */
codex?: CodexSettings,
/**
 * `oauth`, if its definition says so.
 */
auth?: string,
/**
 * The state of its shared login.
 */
authStatus?: AuthStatus,
/**
 * How many requesters are logged in, if each has a login of their own.
 */
connectedPrincipals?: number,
/**
 * Why its credentials cannot be read.
 */
authError?: string, };

/**
 * How much a finding matters.
 */
export type Severity = "error" | "warning" | "info";

/**
 * Which callers of a daemon share a server's process.
 */
export type Sharing = "auto" | "always" | "never";

/**
 * What the user adds to a snippet.
 */
export type SnippetOptions = Partial<{
/**
 * The name for the snippet's only server, or the one to take from several.
 */
name?: string,
/**
 * Variables to set. A key may also name a placeholder, as `YOUR_KEY` does `<YOUR_KEY>`.
 */
env: { [key in string]: string },
/**
 * Headers to set.
 */
headers: { [key in string]: string }, }>;

/**
 * Every saved server, sorted by name.
 */
export type StatusReport = {
/**
 * Where the configuration is kept.
 */
path: string,
/**
 * The servers, valid or not.
 */
servers: Array<ServerStatus>,
/**
 * What makes any of them invalid. OpenClaw rejects the whole file while there is one.
 */
issues?: Array<ConfigIssue>,
/**
 * What is written in the configuration and has no effect.
 */
warnings?: Array<string>, };

/**
 * One secret, without its value.
 */
export type StoredSecret = {
/**
 * The name in `${NAME}`.
 */
name: string,
/**
 * How it is stored.
 */
kind: SecretKind,
/**
 * Its command line, with what looks like a secret hidden. `None` for a value.
 */
command?: string,
/**
 * The servers whose entries refer to it.
 */
servers: Array<string>, };

/**
 * Whether a sync changes anything.
 */
export type SyncMode = "write" | "dryRun" | "check";

/**
 * Which files to bring in step with the registry, and what they get.
 */
export type SyncOptions = Partial<{
/**
 * The clients. Empty means every file that was synced before, each with its remembered choice.
 */
clients: Array<Client>,
/**
 * Only the servers of these groups. Empty means all servers.
 */
groups: Array<string>,
/**
 * The agent that Codex runs as, for servers with `codex.agents`.
 */
agent?: string,
/**
 * Writes one entry that runs the proxy, in place of the servers.
 */
viaProxy: boolean,
/**
 * Writes secrets out where no reference can stand for them. Never in a project's file.
 */
reveal: boolean,
/**
 * Writes the file of the project in this directory, with no secret and no path of this machine.
 */
project?: string,
/**
 * Writes this file in place of the usual one.
 */
file?: string,
/**
 * The path of `openclaw-mcp`. If unset, it is the remembered one, or else that plain name.
 */
proxyProgram?: string,
/**
 * Takes our entries out, and forgets the choice.
 */
remove: boolean,
/**
 * Whether to write.
 */
mode: SyncMode, }>;

/**
 * What becomes of one entry of a client's file.
 */
export type SyncOutcome = "added" | "updated" | "removed" | "unchanged" | "keptChanged" | "keptOwn";

/**
 * The outcome of a sync.
 */
export type SyncReport = {
/**
 * The files. It is empty if no client was named and none is remembered.
 */
files: Array<SyncedFile>, };

/**
 * One entry of a client's file.
 */
export type SyncedEntry = {
/**
 * Its name.
 */
name: string,
/**
 * What becomes of it.
 */
outcome: SyncOutcome,
/**
 * Whether it is kept although the registry has other settings under that name.
 */
conflicts: boolean, };

/**
 * What a sync did to one file, or would do.
 */
export type SyncedFile = {
/**
 * The client.
 */
client: Client,
/**
 * The file.
 */
path: string,
/**
 * Its entries, before and after.
 */
entries: Array<SyncedEntry>,
/**
 * What the client does not get.
 */
omissions: Array<Omission>,
/**
 * What else the user should know, a sentence each.
 */
warnings: Array<string>,
/**
 * For a dry run, the entries that change, as a diff with secrets masked.
 */
diff?: string,
/**
 * Why this file could not be synced. The other files are synced all the same.
 */
problem?: string, };

/**
 * Patterns over a server's own tool names. Case counts, and `*` is the only wildcard.
 */
export type ToolFilter = Partial<{
/**
 * If there are any, a tool must match one of these.
 */
include: Array<string>,
/**
 * A tool that matches one of these is hidden, even if it is included.
 */
exclude: Array<string>, }>;

/**
 * What `tools` changes. Each list is saved sorted and without repeats; an empty one is removed.
 */
export type ToolSelection = Partial<{
/**
 * The patterns of the tools to offer, if they are to change.
 */
include?: Array<string>,
/**
 * The patterns of the tools to hide, if they are to change.
 */
exclude?: Array<string>,
/**
 * Removes the whole filter, whatever the lists say.
 */
clear: boolean,
/**
 * Names or patterns to hide, in addition to those that are hidden.
 */
hide: Array<string>,
/**
 * Names or patterns to offer again. The rest of the filter stays.
 */
unhide: Array<string>, }>;

/**
 * A tool in a few words.
 */
export type ToolSummary = {
/**
 * The server's own name for it.
 */
name: string,
/**
 * The start of its description.
 */
summary: string, };

/**
 * How a server is reached.
 */
export type Transport = "stdio" | "sse" | "streamable-http";

/**
 * The outcome of an undo.
 */
export type Undone = {
/**
 * Where the configuration is kept.
 */
path: string,
/**
 * The change that was taken back. It is no longer in the history.
 */
change: HistoryEntry,
/**
 * What did not come back, and which restrictions went with the change.
 */
warnings: Array<string>, };

/**
 * All that outlives a view. A host keeps it in its transcript.
 */
export type ViewDescriptor = {
/**
 * The server's key in `mcp.servers`.
 */
server: string,
/**
 * Its own name for the tool.
 */
tool: string,
/**
 * The `ui://` resource.
 */
resourceUri: string,
/**
 * The call that made the view.
 */
toolCallId: string, };

/**
 * The end of a wait.
 */
export type WaitedEvent = {
/**
 * The event, unless the time ran out.
 */
event: Event | null,
/**
 * Set if earlier ones were missed.
 */
gap?: Gap,
/**
 * The cursor to go on from.
 */
cursor: number, };
