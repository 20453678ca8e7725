//! Every method of the package: one forwarding call each.

use std::sync::Arc;

use openclaw_mcp_core::{
    AppRun, AppRunRequest, AppView, ApprovalKind, Apps, Bridge, CallListener, Catalog, ChatReply,
    Client, Conversation, ConversationQuery, Decision, DoctorOptions, DoctorReport, EventPage,
    EventQuery, Exposure, FoundConfig, ImportOptions, ImportReport, Inspection, JsonObject,
    Listing, LoginOptions, MessageAttachments, OpenApprovals, OpenClawMcp, OpenedTicket,
    OutgoingMessage, PendingLogin, ProbeReport, Probing, Projection, ProjectionOptions, RawJson,
    ReplyContext, Requester, Result, Runtime, SandboxSettings, Saved, Secrets, ServerDefinition,
    ServerPatch, StatusReport, ToolSelection, ViewDescriptor, content_security_policy,
};

use crate::declarations::Types;
use crate::table::{Arguments, Method, Parameter, table, unknown};

/// Each JavaScript class with its methods.
pub const CLASSES: [(&str, &[Method]); 4] = [
    ("OpenClawMcp", registry::METHODS),
    ("Runtime", runtime::METHODS),
    ("Bridge", bridge::METHODS),
    ("Apps", apps::METHODS),
];

table!(registry(mcp: OpenClawMcp, _) {
    /// The saved servers as authored, with secrets masked unless asked for.
    list(secrets: Option<Secrets>) -> Listing {
        mcp.list(None, secrets.unwrap_or_default()).await?
    }

    /// One server's definition.
    show(name: String, secrets: Option<Secrets>) -> ServerDefinition {
        mcp.show(&name, secrets.unwrap_or_default()).await?
    }

    /// Saves a new server, after a probe unless that is skipped.
    add(name: String, definition: ServerDefinition, probing: Option<Probing>) -> Saved {
        mcp.add(&name, definition, probing.unwrap_or(Probing::First)).await?
    }

    /// Saves a server in place of any that has its name.
    set(name: String, definition: ServerDefinition) -> Saved {
        mcp.set(&name, definition).await?
    }

    /// Changes single settings of a server.
    configure(name: String, patch: ServerPatch, probing: Option<Probing>) -> Saved {
        mcp.configure(&name, &patch, probing.unwrap_or(Probing::Skip)).await?
    }

    /// Changes which of a server's tools are offered.
    select_tools(name: String, selection: ToolSelection) -> Saved {
        mcp.select_tools(&name, &selection).await?
    }

    /// Removes a server and its login.
    unset(name: String) -> Saved {
        mcp.unset(&name).await?
    }

    /// How each server would be reached, without connecting.
    status() -> StatusReport {
        mcp.status().await?
    }

    /// What keeps servers from working.
    doctor(options: Option<DoctorOptions>) -> DoctorReport {
        mcp.doctor(&options.unwrap_or_default()).await?
    }

    /// Connects to one server or all, and reports what they offer.
    probe(name: Option<String>) -> ProbeReport {
        mcp.probe(name.as_deref()).await?
    }

    /// The registry in another client's terms.
    project(client: Client, options: Option<ProjectionOptions>) -> Projection {
        mcp.project(client, &options.unwrap_or_default()).await?
    }

    /// The other clients whose files are on this machine.
    find_clients() -> Vec<FoundConfig> {
        mcp.find_clients().await
    }

    /// Brings another client's servers into the registry.
    import_from(client: Client, options: Option<ImportOptions>) -> ImportReport {
        mcp.import(client, &options.unwrap_or_default()).await?
    }

    /// Starts a login. Null if refreshing the stored one was enough.
    begin_login(name: String, options: Option<LoginOptions>) -> Option<PendingLogin> {
        mcp.begin_login(&name, &options.unwrap_or_default()).await?
    }

    /// Finishes a login with its code, or the whole URL that the browser returned to.
    complete_login(name: String, code_or_url: String, requester: Option<Requester>) -> () {
        mcp.complete_login(&name, &code_or_url, requester.as_ref()).await?
    }

    /// Clears a login.
    logout(name: String, requester: Option<Requester>) -> () {
        mcp.logout(&name, requester.as_ref()).await?
    }

    /// Turns MCP Apps on or off.
    enable_apps(is_enabled: bool) -> () {
        mcp.enable_apps(is_enabled).await?
    }
});

table!(runtime(runtime: Runtime, listener) {
    /// The tools of all servers, which are started if need be.
    catalog() -> Catalog {
        runtime.catalog().await
    }

    /// Calls a tool by its name in the catalog.
    call(name: String, args: Option<JsonObject>) -> RawJson {
        runtime.call(&name, args.unwrap_or_default(), listener).await?
    }

    /// Calls a tool by its server and that server's own name for it.
    call_tool(server: String, tool: String, args: Option<JsonObject>) -> RawJson {
        runtime.call_tool(&server, &tool, args.unwrap_or_default(), listener).await?
    }

    /// The tools, resources and prompts of one server.
    inspect(server: String) -> Inspection {
        runtime.inspect(&server).await?
    }

    /// Reads a resource.
    read_resource(server: String, uri: String) -> RawJson {
        runtime.read_resource(&server, &uri).await?
    }

    /// Fetches a prompt.
    get_prompt(server: String, name: String, args: Option<JsonObject>) -> RawJson {
        runtime.get_prompt(&server, &name, args.unwrap_or_default()).await?
    }

    /// Reads the config now, and retries failed servers at their next use.
    reload() -> () {
        runtime.reload().await?
    }

    /// Ends every connection and process.
    close() -> () {
        runtime.close().await
    }
});

table!(bridge(bridge: Bridge, _) {
    /// The conversations that changed last.
    conversations(query: Option<ConversationQuery>) -> Vec<Conversation> {
        bridge.conversations(&query.unwrap_or_default()).await?
    }

    /// One conversation.
    conversation(session_key: String) -> Conversation {
        bridge.conversation(&session_key).await?
    }

    /// A conversation's last messages, oldest first.
    messages(session_key: String, limit: Option<u32>) -> Vec<RawJson> {
        bridge.messages(&session_key, limit).await?
    }

    /// What a message holds besides text.
    attachments(session_key: String, message_id: String) -> MessageAttachments {
        bridge.attachments(&session_key, &message_id, None).await?
    }

    /// Sends a message along the conversation's route.
    send(session_key: String, message: OutgoingMessage) -> RawJson {
        bridge.send(&session_key, &message).await?
    }

    /// Replaces the text of a sent message.
    edit_message(session_key: String, message_id: String, text: String) -> RawJson {
        bridge.edit_message(&session_key, &message_id, &text).await?
    }

    /// Adds a reaction, or removes it.
    react(session_key: String, message_id: String, emoji: String, remove: Option<bool>) -> RawJson {
        bridge.react(&session_key, &message_id, &emoji, remove.unwrap_or_default()).await?
    }

    /// Deletes a message from the chat.
    delete_message(session_key: String, message_id: String) -> RawJson {
        bridge.delete_message(&session_key, &message_id).await?
    }

    /// The queued events, without waiting.
    poll_events(query: Option<EventQuery>, limit: Option<u32>) -> EventPage {
        bridge.poll_events(&query.unwrap_or_default(), limit)?
    }

    /// The next events, however long they take. Null once the bridge is closed.
    follow_events(query: Option<EventQuery>) -> Option<EventPage> {
        bridge.follow_events(&query.unwrap_or_default()).await
    }

    /// The approvals that wait for a decision.
    open_approvals() -> OpenApprovals {
        bridge.open_approvals().await?
    }

    /// Settles an approval.
    respond(kind: ApprovalKind, id: String, decision: Decision) -> RawJson {
        bridge.respond(kind, &id, decision).await?
    }

    /// Ends the link.
    close() -> () {
        bridge.close()
    }
});

table!(apps(apps: Apps, listener) {
    /// Calls a tool, and leases its view if it has one.
    run(request: AppRunRequest) -> AppRun {
        apps.run(request, listener).await?
    }

    /// A view that is still leased.
    view(view_id: String) -> AppView {
        apps.view(&view_id)?
    }

    /// Answers a view's request to its own server.
    request(view_id: String, method: String, params: RawJson) -> RawJson {
        apps.request(&view_id, &method, &params).await?
    }

    /// Makes a view read-only.
    revoke(view_id: String) -> () {
        apps.revoke(&view_id)
    }

    /// Ends a view.
    close_view(view_id: String) -> () {
        apps.close_view(&view_id)
    }

    /// Shows an earlier call's App again, read-only, if the host's own transcript has it.
    rebuild(tool_call_id: String, transcript: Vec<ViewDescriptor>) -> AppView {
        apps.rebuild(&tool_call_id, &transcript).await?
    }

    /// Where the sandbox has to listen. Null while Apps are off.
    sandbox(host_port: u16, host_origins: Vec<String>) -> Option<SandboxSettings> {
        apps.sandbox(host_port, &host_origins, None)?
    }

    /// Who can reach a published origin.
    exposure(origin: String) -> Exposure {
        apps.exposure(&origin)?
    }

    /// A turn's final reply, with the action that opens its latest view.
    finish_reply(text: String, context: ReplyContext) -> ChatReply {
        apps.finish_reply(&text, &context)
    }

    /// The view that a ticket opens.
    open_ticket(ticket: String) -> OpenedTicket {
        apps.open_ticket(&ticket)?
    }

    /// Answers a request of a window that a ticket opened.
    request_with_pass(pass: String, method: String, params: RawJson) -> RawJson {
        apps.request_with_pass(&pass, &method, &params).await?
    }
});

/// The functions that need no store, and so return at once.
pub fn compute(function: &str, mut arguments: Arguments) -> Result<String> {
    let definition: ServerDefinition = arguments.next("definition")?;
    let result = match function {
        "normalize" => RawJson::of(&definition.normalized()),
        "validate" => {
            let name: String = arguments.next("name")?;
            RawJson::of(&definition.issues(&name))
        }
        "redact" => RawJson::of(&definition.masked()),
        "contentSecurityPolicy" => RawJson::of(&content_security_policy(&definition.into())),
        _ => return Err(unknown(function)),
    };
    Ok(result.as_str().into())
}
