//! Actions that concern a server's definition or its connection.

use std::fmt;

use super::Action;

/// An [`Action`] that concerns a server's definition or its connection.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ServerAction {
    /// Enable a disabled server.
    Enable {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Look up the names of the saved servers.
    ListServers,
    /// Look up the names of a server's tools.
    ListTools {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Let a hidden tool through a server's filter.
    ChangeToolFilter {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Give a slow server more time.
    RaiseTimeout {
        /// The server's key in `mcp.servers`.
        server: String,
        /// The timeout that passed.
        timeout: TimeoutKind,
    },
    /// Let Codex call a server's tools without asking.
    ApproveInCodex {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Correct a config that breaks the schema outside its servers.
    CorrectConfig,
    /// Correct, replace or remove an invalid definition.
    CorrectOrRemove {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Rewrite the retired and miscased keys of a definition.
    FixKeys {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Correct the letter case of `command` or `url`.
    RespellKey {
        /// The key as it is written.
        written: String,
        /// The key that was meant.
        meant: String,
    },
    /// Give a server a command or a URL.
    GiveEndpoint {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Remove the settings of the transport that a server does not use.
    KeepOneTransport {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Set the variables that the safety filter drops in a script that starts the server.
    UseWrapperScript,
    /// Replace the marker of a masked secret that matches no saved value.
    GiveRealValue,
    /// Look up the names of the stored secrets.
    ListSecrets,
    /// Find out why the command of a secret fails.
    CheckSecretCommand {
        /// The name in `${NAME}`.
        name: String,
    },
    /// Let a sandboxed server read or write a further path.
    AllowPath {
        /// The server's key in `mcp.servers`.
        server: String,
    },
}

/// One of a server's two timeouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TimeoutKind {
    /// The limit on starting the server and shaking hands.
    Connection,
    /// The limit on one request.
    Request,
}

impl fmt::Display for ServerAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Enable { server } => write!(f, "Enable \"{server}\"."),
            Self::ListServers => f.write_str("See the list of saved servers."),
            Self::ListTools { server } => write!(f, "See the tools of \"{server}\"."),
            Self::ChangeToolFilter { server } => {
                write!(f, "Change the tool filter of \"{server}\".")
            }
            Self::RaiseTimeout { server, timeout } => {
                let key = match timeout {
                    TimeoutKind::Connection => "connectionTimeoutMs",
                    TimeoutKind::Request => "requestTimeoutMs",
                };
                write!(f, "If it is only slow, raise the {key} of \"{server}\".")
            }
            Self::ApproveInCodex { server } => write!(
                f,
                "If you trust them, set the approval mode of \"{server}\" to approve."
            ),
            Self::CorrectConfig => f.write_str("Correct the file."),
            Self::CorrectOrRemove { server } => {
                write!(f, "Correct, replace or remove the entry \"{server}\".")
            }
            Self::FixKeys { server } => write!(
                f,
                "Rewrite the keys of \"{server}\" as OpenClaw spells them."
            ),
            Self::RespellKey { written, meant } => write!(f, "Write \"{written}\" as \"{meant}\"."),
            Self::GiveEndpoint { server } => write!(f, "Give \"{server}\" one."),
            Self::KeepOneTransport { server } => {
                write!(f, "Keep one kind of transport in \"{server}\".")
            }
            Self::UseWrapperScript => f.write_str(
                "Such variables change how a program starts. \
                 If it needs them, set them in a wrapper script.",
            ),
            Self::ListSecrets => f.write_str("See the list of stored secrets."),
            Self::CheckSecretCommand { name } => {
                write!(
                    f,
                    "Run the command of {name} yourself, to see what it needs."
                )
            }
            Self::AllowPath { server } => write!(
                f,
                "\"{server}\" runs in a sandbox. If it needs a further path, allow that in its guards."
            ),
            Self::GiveRealValue => f.write_str("Give the real value or a ${VAR} reference."),
        }
    }
}

impl From<ServerAction> for Action {
    fn from(action: ServerAction) -> Self {
        Self::Server(action)
    }
}
