//! Spells core's actions as command lines and flags.

mod bridge;
mod client;
mod login;
mod proxy;
mod registry;
mod server;

use openclaw_mcp_core::ports::{Action, Hints};
pub use openclaw_mcp_core::text::command_for;

/// The hints for a person at a terminal.
pub struct CommandLineHints;

impl Hints for CommandLineHints {
    fn hint(&self, action: &Action) -> String {
        match action {
            Action::Server(action) => server::hint(action),
            Action::Login(action) => login::hint(action),
            Action::Registry(action) => registry::hint(action),
            Action::Client(action) => client::hint(action),
            Action::Bridge(action) => bridge::hint(action),
            Action::Proxy(action) => proxy::hint(action),
            Action::EnableApps => "Turn them on with `openclaw-mcp apps enable`.".into(),
            other => other.to_string(),
        }
    }
}
