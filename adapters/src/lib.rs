//! The ports of `openclaw-mcp-core`, implemented for real files, processes and sockets.
//!
//! [`open`] gives a handle on the same files that OpenClaw uses. To replace a port, take [`ports`], change the field
//! and pass the result to `OpenClawMcp::new`. Every call needs a tokio runtime.

mod compose;
mod config_file;
mod json5_text;
mod system;

pub use compose::{Options, open, ports};
pub use system::termination_requested;
