//! Live servers: connecting on demand, the catalog of `server__tool` names, and calls.

mod arguments;
mod attended;
mod call_router;
mod calls;
mod catalog;
mod context;
mod faults;
mod inspect;
mod names;
mod offer;
mod paging;
mod parameters;
mod printed;
mod probe;
mod runtime;
mod server_set;
mod tool;
mod upkeep;
mod upstream;
mod utility;

pub use arguments::parse_arguments;
pub use attended::{CallListener, Elicitation, ElicitationAnswer, Progress};
pub(crate) use call_router::{Caller, Observer, Update, nobody_answers};
pub use catalog::{Catalog, CatalogTool, Diagnostic};
pub(crate) use catalog::{Table, Target};
pub(crate) use context::Context;
pub use inspect::{InspectedTool, Inspection};
pub(crate) use names::Names;
pub(crate) use offer::Offer;
pub(crate) use parameters::signature;
pub use parameters::{Parameter, typed_arguments};
pub use probe::{ListChanged, ProbeReport, ProbedServer, ToolSummary};
pub use runtime::{Runtime, RuntimeOptions};
pub(crate) use server_set::{EnabledServer, ServerSet};
pub(crate) use tool::{APP_MIME_TYPE, Tool};
pub(crate) use upstream::Upstream;

#[cfg(test)]
mod tests;
