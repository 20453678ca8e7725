//! The vocabulary of the Model Context Protocol, for both of its ends.

mod list_kind;
mod log_level;
mod reply;

pub(crate) use list_kind::ListKind;
pub use log_level::LogLevel;
pub use reply::{Reply, RpcError};
