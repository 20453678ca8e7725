//! The typed blocks and choices within a definition.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// How a server is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum Transport {
    /// A child process.
    Stdio,
    /// The legacy HTTP+SSE transport.
    Sse,
    /// Streamable HTTP.
    StreamableHttp,
}

impl fmt::Display for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Takes any letter case, and `http` for streamable HTTP.
impl FromStr for Transport {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "stdio" => Ok(Self::Stdio),
            "sse" => Ok(Self::Sse),
            "http" | "streamable-http" => Ok(Self::StreamableHttp),
            _ => Err(Error::invalid_input(
                "The transport must be streamable-http, sse or stdio.",
            )),
        }
    }
}

/// When Codex asks before it runs a server's tools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum ApprovalMode {
    /// As each tool's annotations suggest.
    #[default]
    Auto,
    /// Always.
    Prompt,
    /// Never.
    Approve,
}

impl fmt::Display for ApprovalMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Takes any letter case.
impl FromStr for ApprovalMode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        serde_json::from_value(text.trim().to_ascii_lowercase().into())
            .map_err(|_| Error::invalid_input("The approval mode must be auto, prompt or approve."))
    }
}

/// The `codex` block of a definition.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct CodexSettings {
    /// The only agents that get this server in Codex.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agents: Option<Vec<String>>,
    /// When Codex asks before it runs the server's tools.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_tools_approval_mode: Option<ApprovalMode>,
}

/// The `oauth` block of a definition.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct OAuthSettings {
    pub scope: Option<String>,
    pub auth_profile_id: Option<String>,
    pub redirect_url: Option<String>,
    pub client_metadata_url: Option<String>,
    identity: Option<String>,
}

impl OAuthSettings {
    /// Whether each requester logs in for themselves.
    pub(crate) fn is_per_requester(&self) -> bool {
        self.identity.as_deref() == Some("per-requester")
    }
}

impl Transport {
    /// The transport of a URL that comes without one. Most servers speak streamable HTTP.
    pub(crate) fn guess_for(url: &str) -> Self {
        let path = url.split(['?', '#']).next().unwrap_or(url);
        if path.trim_end_matches('/').ends_with("/sse") {
            Self::Sse
        } else {
            Self::StreamableHttp
        }
    }
}
