//! Actions that concern an OAuth login.

use std::fmt;

use super::Action;

/// An [`Action`] that concerns an OAuth login.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoginAction {
    /// Log in to a server.
    LogIn {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Log in again, unless the provider soon refreshes the stored login.
    LogInIfItLasts {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Clear a damaged login.
    Clear {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Make a server use OAuth.
    EnableOAuth {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Create a client at the provider by hand, and log in with it.
    CreateClient {
        /// The server's key in `mcp.servers`.
        server: String,
        /// The redirect URL that the client needs.
        redirect_url: String,
    },
    /// Check the id and secret of a client that was created by hand.
    CheckClient {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Accept the issuer that the provider's metadata names.
    TrustIssuer {
        /// The server's key in `mcp.servers`.
        server: String,
        /// The issuer. It is the provider's text, and may hold any character.
        issuer: String,
    },
    /// Log in without the `resource` parameter.
    OmitResource {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Log in again, with a parameter that makes the provider issue a refresh token.
    AskForRefreshToken {
        /// The server's key in `mcp.servers`.
        server: String,
    },
    /// Add or remove a parameter of the authorization page.
    ChangeParams {
        /// The server's key in `mcp.servers`.
        server: String,
        /// The names of the parameters that the login has added.
        remembered: Vec<String>,
    },
}

impl LoginAction {
    /// The action in plain words, for a server with a login for each requester.
    pub(crate) fn for_requester(&self) -> String {
        match self {
            Self::LogIn { .. } | Self::AskForRefreshToken { .. } => {
                "This requester has to log in.".into()
            }
            other => other.to_string(),
        }
    }
}

impl fmt::Display for LoginAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LogIn { server } => write!(f, "Log in to \"{server}\"."),
            Self::LogInIfItLasts { server } => {
                write!(f, "If that goes on, log in to \"{server}\" again.")
            }
            Self::Clear { server } => write!(f, "Clear it by logging out of \"{server}\"."),
            Self::EnableOAuth { server } => {
                write!(
                    f,
                    "Turn it on by setting auth to \"oauth\" for \"{server}\"."
                )
            }
            Self::CreateClient { redirect_url, .. } => write!(
                f,
                "Create a client there with the redirect URL {redirect_url}, \
                 and log in with the options clientId and clientSecret."
            ),
            Self::CheckClient { .. } => f.write_str(
                "Check the client there, and log in with the options clientId and clientSecret.",
            ),
            Self::TrustIssuer { issuer, .. } => write!(
                f,
                "If you trust that issuer, log in with the option trustIssuer set to {issuer}."
            ),
            Self::OmitResource { .. } => f.write_str(
                "If it does not take the resource parameter, log in with the option noResource.",
            ),
            Self::AskForRefreshToken { server } => write!(
                f,
                "Log in to \"{server}\". Its provider gave no refresh token. \
                 Some give one only if the option params has access_type=offline."
            ),
            Self::ChangeParams { remembered, .. } if remembered.is_empty() => {
                f.write_str("If it asks for a parameter, log in with that in the option params.")
            }
            Self::ChangeParams { remembered, .. } => write!(
                f,
                "The login adds the parameters {}. Change them with the option params, \
                 where an empty value removes one.",
                remembered.join(", ")
            ),
        }
    }
}

impl From<LoginAction> for Action {
    fn from(action: LoginAction) -> Self {
        Self::Login(action)
    }
}
