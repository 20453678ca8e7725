//! Actions that concern an edit of the registry, or a finding of `doctor`.

use std::fmt;

use super::Action;

/// An [`Action`] that concerns an edit of the registry, or a finding of `doctor`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RegistryAction {
    /// Turn MCP Apps off.
    DisableApps,
    /// Put a server in a group.
    JoinGroup,
    /// List the history, and take back another change.
    ChooseChange,
    /// Look a server's id up in the index.
    SearchIndex,
    /// Give the values that a snippet or a record of the index leaves open.
    GiveValues,
    /// Give a name to a snippet's server.
    NameSnippet,
    /// Give the entry alone, or add the whole snippet.
    UnwrapSnippet {
        /// The name that the server was to have.
        server: String,
    },
    /// Edit or replace a server whose name is taken.
    ChangeOrReplace {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Correct or replace an invalid definition.
    CorrectOrReplace {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Move a server's literal secrets to the state directory's `.env` file.
    MoveSecrets {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Import the logins in files that OpenClaw no longer reads.
    ImportRetiredLogins,
    /// Remove an empty tool filter.
    ClearToolFilter {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Enable a server that `doctor` found disabled.
    Enable {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Choose between an `Authorization` header and OAuth.
    DropHeaderOrOauth {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Check a server's certificate again.
    VerifyCertificate {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Give the path of a client certificate.
    NameClientCert {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Give the path of a client certificate's key.
    NameClientKey {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Move the arguments out of a `command` that holds a whole command line.
    SplitCommand {
        /// The first word of the command line, quoted for a shell.
        program: String,
        /// The server's key in `mcp.servers`.
        server: String,
    },
}

impl fmt::Display for RegistryAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DisableApps => f.write_str("Unless you trust every server, turn Apps off."),
            Self::ChooseChange => f.write_str("List the history, and choose another change."),
            Self::SearchIndex => f.write_str("Search the index for its id."),
            Self::GiveValues => f.write_str("Give a value for each."),
            Self::NameSnippet => f.write_str("Give it a name."),
            Self::UnwrapSnippet { server } => {
                write!(
                    f,
                    "Give the inner object alone, or add \"{server}\" from the snippet."
                )
            }
            Self::JoinGroup => f.write_str("Put a server in that group first."),
            Self::ChangeOrReplace { server } => write!(f, "Change \"{server}\", or replace it."),
            Self::CorrectOrReplace { server } => {
                write!(f, "Correct the file, or replace the entry \"{server}\".")
            }
            Self::MoveSecrets { server } => write!(
                f,
                "Move the secrets of \"{server}\" to the state directory's .env file."
            ),
            Self::ImportRetiredLogins => {
                f.write_str("Let the doctor fix it, which imports the login.")
            }
            Self::ClearToolFilter { server } => {
                write!(f, "Remove the tool filter of \"{server}\".")
            }
            Self::Enable { server } => write!(f, "Enable \"{server}\"."),
            Self::DropHeaderOrOauth { server } => write!(
                f,
                "Remove the header, or stop using OAuth for \"{server}\"."
            ),
            Self::VerifyCertificate { server } => {
                write!(f, "Set the sslVerify of \"{server}\" to true.")
            }
            Self::NameClientCert { server } => write!(
                f,
                "Set the clientCert of \"{server}\" to the path of a file."
            ),
            Self::NameClientKey { server } => write!(
                f,
                "Set the clientKey of \"{server}\" to the path of a file."
            ),
            Self::SplitCommand { server, program } => write!(
                f,
                "Keep {program} in the command of \"{server}\", and move the rest to args."
            ),
        }
    }
}

impl From<RegistryAction> for Action {
    fn from(action: RegistryAction) -> Self {
        Self::Registry(action)
    }
}
