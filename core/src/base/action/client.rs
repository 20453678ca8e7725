//! Actions that concern another client's config.

use std::fmt;

use super::Action;

/// An [`Action`] that concerns another client's config.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientAction {
    /// Give the client the proxy in place of the servers.
    ExportViaProxy,
    /// Allow a secret to be written out, or give the client the proxy.
    RevealOrUseProxy,
    /// Launch the client, which passes it an argument, or give it the proxy.
    LaunchOrUseProxy,
    /// Give the client a variable that only OpenClaw's files set.
    SetVariableForClient,
    /// Rename a server that cannot be in the proxy's list of servers.
    AvoidCommaInName,
    /// Say which agent the client runs as.
    NameAgent,
    /// Save the transport of a server that has only a URL.
    DeclareStreamableHttp {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Name the file to export to, for a client that has no usual one.
    NameTargetFile,
    /// Export to a file other than the registry.
    NameAnotherFile,
    /// Name the file to import from.
    NameSourceFile,
    /// Look up the names of a client's servers without saving them.
    PreviewImport,
    /// Let an imported server replace a saved one.
    Overwrite,
    /// Log in to an imported server.
    LogInAfterImport {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Log in to an imported server that has an OAuth client of its own.
    LogInWithClientId {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Bring the synced files in step with the registry.
    Sync,
    /// Stop keeping a file in step.
    StopSyncing {
        /// The client's name.
        client: String,
        /// The file.
        file: String,
    },
}

impl fmt::Display for ClientAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ExportViaProxy => f.write_str("Through the proxy, the client gets it whole."),
            Self::RevealOrUseProxy => {
                f.write_str("Allow that, or keep it out of the file by using the proxy.")
            }
            Self::LaunchOrUseProxy => {
                f.write_str("A launch passes that. Through the proxy, the client gets it whole.")
            }
            Self::SetVariableForClient => {
                f.write_str("Set it in the client's environment, or use a launch or the proxy.")
            }
            Self::AvoidCommaInName => {
                f.write_str("The proxy's list of servers cannot hold a name with a comma.")
            }
            Self::Sync => f.write_str("Sync the clients again."),
            Self::StopSyncing { file, .. } => write!(f, "Stop syncing {file}."),
            Self::NameAgent => f.write_str("Name one of them as the agent."),
            Self::DeclareStreamableHttp { .. } => {
                f.write_str("If it is streamable-http, save that as its transport.")
            }
            Self::NameTargetFile => f.write_str("Name a file to write to."),
            Self::NameAnotherFile => f.write_str("Name another file."),
            Self::NameSourceFile => f.write_str("Name its file."),
            Self::PreviewImport => f.write_str("See its servers with a dry run."),
            Self::Overwrite => f.write_str("To replace it, allow overwriting."),
            Self::LogInAfterImport { server } => {
                write!(f, "Logins do not carry over: log in to \"{server}\".")
            }
            Self::LogInWithClientId { server } => write!(
                f,
                "Logins do not carry over: log in to \"{server}\" with its client ID."
            ),
        }
    }
}

impl From<ClientAction> for Action {
    fn from(action: ClientAction) -> Self {
        Self::Client(action)
    }
}
