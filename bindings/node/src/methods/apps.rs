//! The methods of a runtime's `apps`.

use openclaw_mcp_core::{
    AppRun, AppRunRequest, AppView, Apps, ChatReply, Exposure, OpenedTicket, RawJson, ReplyContext,
    SandboxSettings, ViewDescriptor,
};

use crate::table::table;

table!((apps: Apps, listener) {
    /// Calls a tool, and leases its view if it has one.
    run(request: AppRunRequest) -> AppRun {
        apps.run(request, listener).await?
    }

    /// A view that is still leased.
    view(view_id: String) -> AppView {
        apps.view(&view_id)?
    }

    /// The view that a call made, for as long as it is leased.
    view_of_call(tool_call_id: String) -> Option<AppView> {
        apps.view_of_call(&tool_call_id)
    }

    /// Answers a view's request to its own server.
    request(view_id: String, method: String, params: RawJson) -> RawJson {
        apps.request_with_listener(&view_id, &method, &params, listener).await?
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
