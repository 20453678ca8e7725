//! Live servers: connecting on demand, the catalog of `server__tool` names, and calls.

mod arguments;
mod call;
mod call_listener;
mod call_router;
mod caller;
mod catalog;
mod context;
mod faults;
mod former_names;
mod inspect;
mod maintenance;
mod mirrored_arguments;
mod names;
mod observer;
mod paging;
mod parameters;
mod printed;
mod probe;
mod recent_callers;
mod requests;
mod runtime;
mod search;
mod server_catalog;
mod server_set;
mod subscriptions;
mod tool;
mod tool_routes;
mod typed_arguments;
mod upstream;
mod utility;

pub use arguments::parse_arguments;
pub use call_listener::{CallListener, Elicitation, ElicitationAnswer, Progress};
pub(crate) use caller::{Caller, default_reply};
pub use catalog::{Catalog, CatalogTool, Diagnostic};
pub(crate) use context::Context;
pub use inspect::{InspectedTool, Inspection};
pub(crate) use names::Names;
pub(crate) use observer::{Observer, RuntimeEvent};
pub use parameters::Parameter;
pub(crate) use parameters::signature;
pub use probe::{ListChanged, ProbeReport, ProbedServer, ToolSummary};
pub use runtime::{Runtime, RuntimeOptions};
pub(crate) use search::SearchIndex;
pub(crate) use server_catalog::ServerCatalog;
pub(crate) use server_set::{EnabledServer, ServerSet};
pub(crate) use tool::{APP_MIME_TYPE, Tool};
pub(crate) use tool_routes::{ToolNaming, ToolRoute, ToolRoutes};
pub use typed_arguments::typed_arguments;
pub(crate) use upstream::Upstream;

#[cfg(test)]
mod tests;
