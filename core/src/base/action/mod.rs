//! What a user can do about a problem, named without the words of any one front end.

mod bridge;
mod client;
mod guard;
mod login;
mod proxy;
mod registry;
mod server;

use std::fmt;

pub use bridge::BridgeAction;
pub use client::ClientAction;
pub use guard::GuardAction;
pub use login::LoginAction;
pub use proxy::ProxyAction;
pub use registry::RegistryAction;
pub use server::{ServerAction, TimeoutKind};

/// A way out of a problem. `Display` gives it in plain words, which suit any front end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// It concerns a server's definition or its connection.
    Server(ServerAction),
    /// It concerns an OAuth login.
    Login(LoginAction),
    /// It concerns an edit of the registry, or a finding of `doctor`.
    Registry(RegistryAction),
    /// It concerns another client's config.
    Client(ClientAction),
    /// It concerns the link to a Gateway.
    Bridge(BridgeAction),
    /// It concerns the proxy.
    Proxy(ProxyAction),
    /// Turn MCP Apps on.
    EnableApps,
    /// It concerns a server's guards.
    Guard(GuardAction),
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Server(action) => action.fmt(f),
            Self::Guard(action) => action.fmt(f),
            Self::Login(action) => action.fmt(f),
            Self::Registry(action) => action.fmt(f),
            Self::Client(action) => action.fmt(f),
            Self::Bridge(action) => action.fmt(f),
            Self::Proxy(action) => action.fmt(f),
            Self::EnableApps => f.write_str("Turn them on with the setting mcp.apps.enabled."),
        }
    }
}
