//! The options and the results of a projection.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Client;
use crate::base::error::Error;
use crate::ports::{ClientAction, Ports};

/// What to project, and how.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct ProjectionOptions {
    /// Only these servers. Empty means all.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub servers: Vec<String>,
    /// The agent that Codex runs as, for servers with `codex.agents`.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub agent: Option<String>,
    /// Writes secrets out where no reference can stand for them. Otherwise such a server is left out.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub reveal: bool,
    /// Projects for one run of the client, with its files in this owner-only directory. Secrets are included.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub launch_directory: Option<String>,
    /// Projects one entry in place of the servers, which runs this `openclaw-mcp` program as their proxy.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub proxy_program: Option<String>,
    /// Only the servers of these groups, together with `servers`.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub groups: Vec<String>,
}

/// Something that did not reach the client.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct Omission {
    /// The server.
    pub server: String,
    /// The part of it that is left out. If unset, the whole server is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// Why.
    pub reason: String,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

/// A variable to start a client with.
#[derive(Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct EnvironmentVariable {
    /// Its name.
    pub name: String,
    /// Its value, which may be a secret.
    pub value: String,
}

/// All that a client needs. It may hold secrets, which its `Debug` leaves out.
#[derive(Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Projection {
    /// The client.
    pub client: Client,
    /// The text of its config: TOML for Codex, and otherwise JSON.
    pub config: String,
    /// For a launch, the file that the caller has to write it to, if the client reads one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The names of the entries in it.
    pub servers: Vec<String>,
    /// The arguments to start the client with.
    pub arguments: Vec<String>,
    /// The variables to start it with.
    pub environment: Vec<EnvironmentVariable>,
    /// What is left out.
    pub omissions: Vec<Omission>,
}

/// What a projection did to a client's file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct MergeReport {
    /// The file.
    pub path: String,
    /// The file's entries that were changed, because a projected server has the same name.
    pub replaced: Vec<String>,
    /// The file's entries that stay, although the projection leaves out a server of that name.
    pub left_behind: Vec<String>,
    /// What became of the settings of each entry that the file had already.
    pub merged: Vec<MergedEntry>,
}

/// What a merge did to an entry that was in the file. It holds keys, and no values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct MergedEntry {
    /// The entry's name.
    pub name: String,
    /// The keys that were removed or got another value, such as `args` or `env.LEVEL`.
    pub changed: Vec<String>,
    /// The limits that stay as the file had them, although the registry does not set them so.
    pub kept: Vec<String>,
}

impl fmt::Debug for Projection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Projection")
            .field("client", &self.client)
            .field("servers", &self.servers)
            .field("omissions", &self.omissions)
            .finish_non_exhaustive()
    }
}

impl Omission {
    pub(super) fn of_server(server: &str, reason: impl Into<String>) -> Self {
        Self {
            server: server.into(),
            field: None,
            reason: reason.into(),
            hint: None,
        }
    }

    pub(super) fn of_field(server: &str, field: &str, reason: impl Into<String>) -> Self {
        Self {
            field: Some(field.into()),
            ..Self::of_server(server, reason)
        }
    }

    pub(super) fn of_error(server: &str, error: &Error) -> Self {
        Self {
            hint: error.hint().map(Into::into),
            ..Self::of_server(server, error.to_string())
        }
    }

    /// Leaves out a server whose secret would be written without the user's consent.
    pub(super) fn of_secret(server: &str, ports: &Ports) -> Self {
        Self::of_server(server, "A secret would have to be written out.")
            .with_hint(ports.hint(ClientAction::RevealOrUseProxy))
    }

    pub(super) fn with_hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }
}
