//! The names of MCP's requests and notifications.

use crate::RawObject;

pub const INITIALIZE: &str = "initialize";
pub const DISCOVER: &str = "server/discover";
pub const PING: &str = "ping";
pub const SET_LOG_LEVEL: &str = "logging/setLevel";
pub const LISTEN: &str = "subscriptions/listen";
pub const LIST_TOOLS: &str = "tools/list";
pub const CALL_TOOL: &str = "tools/call";
pub const LIST_PROMPTS: &str = "prompts/list";
pub const GET_PROMPT: &str = "prompts/get";
pub const LIST_RESOURCES: &str = "resources/list";
pub const LIST_TEMPLATES: &str = "resources/templates/list";
pub const READ_RESOURCE: &str = "resources/read";
pub const SUBSCRIBE: &str = "resources/subscribe";
pub const UNSUBSCRIBE: &str = "resources/unsubscribe";
pub const COMPLETE: &str = "completion/complete";

pub const ELICIT: &str = "elicitation/create";
pub const SAMPLE: &str = "sampling/createMessage";
pub const LIST_ROOTS: &str = "roots/list";

/// Our own request, which tells a daemon that a server was started only for its lists.
pub const RELEASE: &str = "openclaw-mcp/release";

pub const INITIALIZED: &str = "notifications/initialized";
pub const CANCELLED: &str = "notifications/cancelled";
pub const PROGRESS: &str = "notifications/progress";
pub const ROOTS_CHANGED: &str = "notifications/roots/list_changed";
pub const ELICITATION_COMPLETE: &str = "notifications/elicitation/complete";
pub const LOG_MESSAGE: &str = "notifications/message";
pub const RESOURCE_UPDATED: &str = "notifications/resources/updated";
pub const LISTEN_ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";

/// The capability that a client must have declared to be sent this request, such as `roots`.
pub fn capability_for(method: &str) -> &str {
    match method.split_once('/') {
        Some((capability, _)) => capability,
        None => method,
    }
}

/// The tool, prompt or resource that a request is about. HTTP repeats it in `Mcp-Name`.
pub fn subject(method: &str, params: &RawObject) -> Option<String> {
    match method {
        CALL_TOOL | GET_PROMPT => params.get("name"),
        READ_RESOURCE => params.get("uri"),
        _ => None,
    }
}

/// The request of this name, if it is one that a daemon takes for a server.
pub fn relayed(name: &str) -> Option<&'static str> {
    let methods = [
        CALL_TOOL,
        LIST_TOOLS,
        GET_PROMPT,
        LIST_PROMPTS,
        READ_RESOURCE,
        LIST_RESOURCES,
        LIST_TEMPLATES,
        SUBSCRIBE,
        UNSUBSCRIBE,
        COMPLETE,
        PING,
        RELEASE,
    ];
    methods.into_iter().find(|method| *method == name)
}
