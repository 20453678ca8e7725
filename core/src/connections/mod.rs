//! Live servers: connecting on demand, the catalog of `server__tool` names, and calls.

mod activity;
mod arguments;
mod asking_requests;
mod call;
mod call_listener;
mod call_recorder;
mod call_router;
mod caller;
mod catalog;
mod context;
mod daemon;
mod faults;
mod form;
mod handler_router;
mod handlers;
mod holding;
mod inspect;
mod live_servers;
mod maintenance;
mod mending;
mod mirrored_arguments;
mod names;
mod observer;
mod paging;
mod parameters;
mod pinning;
mod printed;
mod probe;
mod recent_callers;
mod recorded_calls;
mod requests;
mod roots;
mod runtime;
mod search;
mod server_catalog;
mod server_checks;
mod server_set;
mod subscriptions;
mod token_estimate;
mod tool;
mod tool_result;
mod tool_routes;
mod turns;
mod typed_arguments;
mod unmatched_patterns;
mod upstream;
mod url_questions;
mod utility;
mod watching;

pub use arguments::parse_arguments;
pub use call_listener::{CallListener, Elicitation, ElicitationAnswer, Progress};
pub(crate) use call_recorder::{CallRecorder, Outcome};
pub use caller::UserId;
pub(crate) use caller::{Caller, default_reply};
pub use catalog::{Catalog, CatalogTool, Diagnostic};
pub(crate) use context::{Context, Purpose, shared_capabilities};
pub(crate) use daemon::DAEMON_CAPABILITY;
pub use daemon::{Daemon, SharedServerState, SharedServerStatus};
pub use form::FormValues;
pub use handlers::{
    ElicitationHandler, EventHandler, Handlers, HostEvent, Root, RootsHandler, SamplingHandler,
    SamplingRequest,
};
pub use inspect::{InspectedTool, Inspection};
pub use live_servers::LiveServer;
pub(crate) use maintenance::DEFAULT_IDLE_MS;
pub(crate) use mending::mend_item;
pub(crate) use names::Names;
pub(crate) use observer::{Observer, RuntimeEvent};
pub use parameters::Parameter;
pub(crate) use parameters::signature;
pub(crate) use pinning::current_offers;
pub use probe::{ListChanged, ProbeReport, ProbedServer, ToolSummary};
pub(crate) use roots::ROOTS_CHANGED;
pub use runtime::{Runtime, RuntimeOptions};
pub(crate) use server_catalog::ServerCatalog;
pub(crate) use server_set::{EnabledServer, ServerSet};
pub(crate) use subscriptions::part_below;
pub(crate) use tool::{APP_MIME_TYPE, APPS_EXTENSION, Tool};
pub(crate) use tool_result::structured_result;
pub(crate) use tool_routes::{Prefix, ToolNaming, ToolRoute, ToolRoutes};
pub use typed_arguments::typed_arguments;
pub(crate) use upstream::Upstream;

#[cfg(test)]
mod tests;
