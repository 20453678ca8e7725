//! The tools of all servers under their `server__tool` names, as callers see them.

use serde::Serialize;

use super::{EnabledServer, ToolRoute};
use crate::{Error, ErrorKind, RawJson};

/// What a model may be offered.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Catalog {
    /// The tools that pass their filters, by server in file order.
    pub tools: Vec<CatalogTool>,
    /// The servers that are left out, and why.
    pub diagnostics: Vec<Diagnostic>,
}

/// One tool of the catalog.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CatalogTool {
    /// `server__tool`, distinct and within `[A-Za-z0-9_-]{1,64}`.
    pub name: String,
    /// Its server's key in `mcp.servers`.
    pub server: String,
    /// Its server's own name for it.
    pub tool: String,
    /// What it does. May be empty.
    pub description: String,
    /// Whether its server welcomes calls side by side. A hint for the caller; nothing enforces it.
    pub supports_parallel_calls: bool,
    /// The server's definition of it, with its schemas.
    pub definition: RawJson,
    /// Whether a guard holds its calls until a person decides, for a host that has to ask first.
    #[cfg_attr(feature = "uniffi", uniffi(default = false))]
    pub needs_approval: bool,
}

/// Why a server cannot be used.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct Diagnostic {
    /// Its key in `mcp.servers`.
    pub server_name: String,
    /// The first part of its tools' names.
    pub safe_server_name: String,
    /// Its command line or URL, redacted.
    pub launch_summary: String,
    /// What went wrong.
    pub message: String,
    /// The kind of fault.
    pub kind: ErrorKind,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

impl Diagnostic {
    pub(super) fn new(server: &EnabledServer, error: &Error) -> Self {
        let launch_summary = match &server.upstream {
            Ok(upstream) => upstream.server().launch.clone(),
            Err(_) => String::new(),
        };
        Self {
            server_name: server.name.clone(),
            safe_server_name: server.safe_name.clone(),
            launch_summary,
            message: error.to_string(),
            kind: error.kind(),
            hint: error.hint().map(String::from),
        }
    }
}

impl CatalogTool {
    pub(super) fn new(name: &str, route: &ToolRoute) -> Self {
        let server = route.upstream.server();
        Self {
            name: name.into(),
            server: server.name.clone(),
            tool: route.tool.name.clone(),
            description: route.tool.description.clone(),
            supports_parallel_calls: server.supports_parallel_tool_calls,
            definition: RawJson::of(&route.tool.definition),
            // Guards that cannot be read block the call, so nobody is asked.
            needs_approval: route.is_held().unwrap_or(false),
        }
    }
}
