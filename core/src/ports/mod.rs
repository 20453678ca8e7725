//! What core needs from the world: one trait a file, with the plain data that it exchanges.

mod activity;
mod approvals;
mod bearer;
mod catalogs;
mod change;
mod clock;
mod config;
mod credentials;
mod daemon;
mod endpoint;
mod gateway;
mod gateway_event;
mod hints;
mod history;
mod host;
mod index;
mod mcp;
mod oauth;
mod pins;
mod sandbox;
mod sync;

use std::sync::Arc;

pub(crate) use activity::Redactor;
pub use activity::{ActivityQuery, ActivityRecord, ActivityStore, LogLine, LogQuery, PrintedLine};
pub use approvals::{ApprovalAnswer, ApprovalStore, Approver, HeldCall, NewApprover, WaitingCall};
pub use bearer::{Bearer, Challenge};
pub use catalogs::{CatalogKey, CatalogStore, StoredList};
pub use change::NextChange;
pub use clock::Clock;
pub use config::{
    ConfigSnapshot, ConfigStore, Position, Rename, Revision, SaveOptions, WrittenEntry,
};
pub use credentials::{CredentialLease, CredentialStore, Credentials, TokenSource};
pub use daemon::{AttachRequest, Attached, DaemonLink};
pub use endpoint::{Endpoint, HttpEndpoint, HttpFlavor, StdioEndpoint, TlsSettings};
pub use gateway::{GatewayConnection, GatewayEndpoint, GatewayTransport, Hello, Refusal};
pub use gateway_event::GatewayEvent;
pub(crate) use gateway_event::{
    ChatOrigin, EventFrame, MessageOrigin, SessionMessage, SessionRoute,
};
pub use hints::Hints;
pub use history::{HistoryStore, StoredChange};
pub use host::{Host, PathKind};
pub use index::{IndexClient, IndexReply};
pub use mcp::{Greeting, Introduction, Listener, McpConnection, McpTransport, Request};
pub use oauth::{Discovery, Grant, OAuthAnswer, OAuthClient, OAuthError, OAuthProvider, Verdict};
pub use pins::PinStore;
pub use sandbox::{NetworkAccess, Sandbox};
pub use sync::SyncStore;

pub use crate::base::action::{
    Action, BridgeAction, ClientAction, GuardAction, LoginAction, ProxyAction, RegistryAction,
    ServerAction, TimeoutKind,
};
pub use crate::base::locations::Locations;
pub use crate::base::network_settings::NetworkSettings;
pub use crate::mcp::{LogLevel, Reply, RpcError};
use crate::{Error, Result};

/// One implementation of each port.
/// Without an optional one, what needs it fails with `Unsupported`.
#[derive(Clone)]
#[non_exhaustive]
pub struct Ports {
    /// Where the registry is kept.
    pub config: Arc<dyn ConfigStore>,
    /// The machine's variables and files.
    pub host: Arc<dyn Host>,
    /// The time.
    pub clock: Arc<dyn Clock>,
    /// Starts and dials MCP servers.
    pub transport: Option<Arc<dyn McpTransport>>,
    /// Reaches a daemon, through which a runtime for one client shares its servers.
    pub daemon: Option<Arc<dyn DaemonLink>>,
    /// Where OAuth logins are kept.
    pub credentials: Option<Arc<dyn CredentialStore>>,
    /// Where servers' lists are kept. Without it, a proxy starts every server to list it.
    pub catalogs: Option<Arc<dyn CatalogStore>>,
    /// Where tool calls and the output of servers are recorded.
    pub activity: Option<Arc<dyn ActivityStore>>,
    /// Talks to authorization servers.
    pub oauth: Option<Arc<dyn OAuthProvider>>,
    /// Remembers what `sync` wrote.
    pub sync: Option<Arc<dyn SyncStore>>,
    /// Keeps our recent changes, so that they can be taken back.
    pub history: Option<Arc<dyn HistoryStore>>,
    /// Reads the public index of servers.
    pub index: Option<Arc<dyn IndexClient>>,
    /// Dials Gateways.
    pub gateway: Option<Arc<dyn GatewayTransport>>,
    /// Refreshes auth profiles. Without it they are used until they expire.
    pub token_source: Option<Arc<dyn TokenSource>>,
    /// Where the records of pinned servers are kept. Without it those servers are blocked.
    pub pins: Option<Arc<dyn PinStore>>,
    /// Asks the user about a held call whose client cannot. A host app sets it.
    pub approver: Option<Arc<dyn Approver>>,
    /// Where a held call waits if nobody can be asked directly.
    pub approvals: Option<Arc<dyn ApprovalStore>>,
    /// Asks about a held call in the owner's chat, as [`chat_approver`](crate::chat_approver) does.
    pub chat_approver: Option<NewApprover>,
    /// Words the hints of errors and reports. The default names no command or flag.
    pub hints: Arc<dyn Hints>,
}

impl Ports {
    /// The ports that every use needs.
    pub fn new(config: Arc<dyn ConfigStore>, host: Arc<dyn Host>, clock: Arc<dyn Clock>) -> Self {
        Self {
            config,
            host,
            clock,
            transport: None,
            daemon: None,
            credentials: None,
            catalogs: None,
            activity: None,
            oauth: None,
            sync: None,
            history: None,
            index: None,
            gateway: None,
            token_source: None,
            pins: None,
            approver: None,
            approvals: None,
            chat_approver: None,
            hints: Arc::new(hints::PlainHints),
        }
    }

    /// The way out of a problem, in the front end's words.
    pub(crate) fn hint(&self, action: impl Into<Action>) -> String {
        self.hints.hint(&action.into())
    }

    pub(crate) fn credentials(&self) -> Result<&dyn CredentialStore> {
        self.credentials
            .as_deref()
            .ok_or_else(|| Error::unsupported("stored logins"))
    }

    pub(crate) fn pins(&self) -> Result<&dyn PinStore> {
        self.pins
            .as_deref()
            .ok_or_else(|| Error::unsupported("pins"))
    }

    pub(crate) fn approvals(&self) -> Result<&dyn ApprovalStore> {
        self.approvals
            .as_deref()
            .ok_or_else(|| Error::unsupported("calls that wait for approval"))
    }

    pub(crate) fn oauth(&self) -> Result<&dyn OAuthProvider> {
        self.oauth
            .as_deref()
            .ok_or_else(|| Error::unsupported("OAuth"))
    }
}
