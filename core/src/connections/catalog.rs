//! The tools of all servers under their `server__tool` names.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;

use super::utility::Utility;
use super::{Caller, EnabledServer, Names, ServerSet, Tool, Upstream};
use crate::ports::Reply;
use crate::{Error, ErrorKind, RawJson, RawObject, Result};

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
    pub(crate) fn of(member: &EnabledServer, error: &Error) -> Self {
        Self {
            server_name: member.name.clone(),
            safe_server_name: member.safe_name.clone(),
            launch_summary: member
                .upstream
                .as_ref()
                .map(|upstream| upstream.server().launch.clone())
                .unwrap_or_default(),
            message: error.to_string(),
            kind: error.kind(),
            hint: error.hint().map(Into::into),
        }
    }
}

/// Where a name leads.
#[derive(Clone)]
pub(crate) struct Target {
    pub upstream: Arc<Upstream>,
    pub tool: Arc<Tool>,
    utility: Option<Utility>,
}

impl Target {
    /// One of the server's own tools, whoever may call it.
    pub(crate) async fn own(upstream: Arc<Upstream>, name: &str) -> Result<Self> {
        Ok(Self {
            tool: upstream.tool(name).await?,
            upstream,
            utility: None,
        })
    }

    /// What a model could call on this server, by its name without the prefix.
    pub(crate) async fn named(upstream: Arc<Upstream>, name: &str) -> Result<Self> {
        match Self::own(upstream.clone(), name).await {
            Ok(target) if target.tool.is_for_models => Ok(target),
            Ok(_) => Err(Error::new(
                ErrorKind::Forbidden,
                format!("\"{name}\" may be called only by the server's own Apps."),
            )),
            Err(missing) => {
                let server = upstream.server();
                let utilities = upstream
                    .known_offer()
                    .into_iter()
                    .flat_map(|offer| Utility::offered_by(&offer));
                let found = utilities
                    .map(|utility| (utility.tool(&server.name), utility))
                    .find(|(tool, _)| tool.name == name && server.allows_tool(name));
                found
                    .map(|(tool, utility)| Self {
                        upstream,
                        tool: tool.into(),
                        utility: Some(utility),
                    })
                    .ok_or(missing)
            }
        }
    }

    /// `params` are those of `tools/call`.
    pub(crate) async fn call(&self, params: RawObject, caller: &Caller) -> Result<Reply> {
        match self.utility {
            Some(utility) => utility.run(&self.upstream, &params, caller).await.map(Ok),
            None => self.upstream.call(&self.tool, params, caller).await,
        }
    }
}

/// Calls are routed by this table, never by taking a name apart.
#[derive(Default)]
pub(crate) struct Table(pub IndexMap<String, Target>);

impl Table {
    /// Names the tools that are known. The outcome does not depend on the order in which the servers connected.
    pub(crate) fn of(server_set: &ServerSet, is_prefixed: bool) -> Self {
        let known = |member: &EnabledServer| {
            member
                .upstream
                .as_ref()
                .ok()
                .and_then(|upstream| Some((upstream.clone(), upstream.known_offer()?)))
        };
        let servers: Vec<_> = server_set
            .0
            .values()
            .filter_map(|member| Some((member, known(member)?)))
            .collect();
        let (mut table, mut names) = (Self::default(), Names::default());
        let mut add =
            |member: &EnabledServer, upstream: &Arc<Upstream>, tool: Arc<Tool>, utility| {
                if tool.is_for_models && upstream.server().allows_tool(&tool.name) {
                    let name = if is_prefixed {
                        names.claim_tool(&member.safe_name, &tool.name)
                    } else {
                        tool.name.clone()
                    };
                    table.0.insert(
                        name,
                        Target {
                            upstream: upstream.clone(),
                            tool,
                            utility,
                        },
                    );
                }
            };
        for (member, (upstream, offer)) in &servers {
            offer
                .tools
                .iter()
                .for_each(|tool| add(member, upstream, tool.clone(), None));
        }
        for (member, (upstream, offer)) in servers.iter().filter(|_| is_prefixed) {
            Utility::offered_by(offer).for_each(|utility| {
                add(
                    member,
                    upstream,
                    utility.tool(&member.name).into(),
                    Some(utility),
                )
            });
        }
        table
    }

    pub(super) fn tools(&self) -> Vec<CatalogTool> {
        let describe = |(name, Target { upstream, tool, .. }): (&String, &Target)| CatalogTool {
            name: name.clone(),
            server: upstream.server().name.clone(),
            tool: tool.name.clone(),
            description: tool.description.clone(),
            supports_parallel_calls: upstream.server().supports_parallel_tool_calls,
            definition: RawJson::of(&tool.definition),
        };
        self.0.iter().map(describe).collect()
    }
}
