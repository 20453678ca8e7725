//! Connects to servers and reports what they offer.

use futures::StreamExt;
use serde::{Serialize, Serializer};

use super::context::Purpose;
use super::routes_by_roots::OwnCatalogs;
use super::server_catalog::{ListCapability, ServerCapabilities};
use super::{
    Context, Diagnostic, EnabledServer, ServerCatalog, ServerSet, Tool, ToolNaming, ToolRoutes,
};
use crate::base::sync::OnDrop;
use crate::base::text::{collation_key, excerpt, timestamp};
use crate::config::Config;
use crate::definition::{ApprovalMode, ResolvedServer};
use crate::ports::{Ports, ServerAction};
use crate::{OpenClawMcp, Result};

/// Each server is closed as soon as it has answered, so this also bounds the processes that run.
const MAX_PROBED_AT_ONCE: usize = 64;
const MAX_SUMMARY_CHARACTERS: usize = 100;

/// What the probed servers offer. One that failed is a diagnostic.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ProbeReport {
    /// When, in RFC 3339.
    pub generated_at: String,
    /// The servers that answered, sorted by name. In JSON they are an object, by name.
    #[serde(serialize_with = "by_name")]
    #[cfg_attr(
        feature = "typescript",
        ts(as = "std::collections::BTreeMap<String, ProbedServer>")
    )]
    pub servers: Vec<ProbedServer>,
    /// The `server__tool` names that a model would get, sorted.
    pub tools: Vec<String>,
    /// The servers that did not answer, and why.
    pub diagnostics: Vec<Diagnostic>,
}

/// One server that answered.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct ProbedServer {
    /// Its key in `mcp.servers`.
    pub name: String,
    /// Its command line or URL, redacted.
    pub launch: String,
    /// How many of its tools pass the filter.
    pub tools: u32,
    /// When Codex asks before it runs them.
    pub codex_approval_mode: ApprovalMode,
    /// Advice, if Codex would ask before every call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_hint: Option<String>,
    /// How long a request may take.
    pub request_timeout_ms: u32,
    /// True if its tools may be called side by side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub supports_parallel_tool_calls: Option<bool>,
    /// How many tools are filtered out or unusable, if any are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filtered_tools: Option<u32>,
    /// True if it has resources.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<bool>,
    /// True if it has prompts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompts: Option<bool>,
    /// Which changes it announces, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub list_changed: Option<ListChanged>,
    /// The protocol version in use.
    pub protocol_version: String,
    /// The tools that pass the filter.
    pub tool_summaries: Vec<ToolSummary>,
    /// What had to be repaired or left out.
    pub warnings: Vec<String>,
    /// About how many tokens its tools cost a model: the bytes of their text, divided by 4.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub estimated_tokens: Option<u32>,
}

/// Which lists a server announces changes of.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ListChanged {
    /// Its tools.
    pub tools: bool,
    /// Its resources.
    pub resources: bool,
    /// Its prompts.
    pub prompts: bool,
}

/// A tool in a few words.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ToolSummary {
    /// The server's own name for it.
    pub name: String,
    /// The start of its description.
    pub summary: String,
}

fn by_name<S: Serializer>(servers: &[ProbedServer], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(servers.iter().map(|server| (&server.name, server)))
}

impl OpenClawMcp {
    /// Connects to the named server, or to all enabled ones side by side, lists their tools and
    /// closes them.
    pub async fn probe(&self, name: Option<&str>) -> Result<ProbeReport> {
        let config = self.config().await?;
        if let Some(name) = name {
            let server = config.enabled_server(name).await?;
            return Ok(self.probe_servers(&config, vec![server]).await);
        }
        let servers = config.enabled_servers(&[]);
        let (servers, diagnostics) = self.probed_server_set(&config, servers).await;
        Ok(self.probe_report(&servers, diagnostics))
    }

    /// Probes definitions that need not be saved.
    async fn probe_servers(&self, config: &Config, servers: Vec<ResolvedServer>) -> ProbeReport {
        let servers = servers
            .into_iter()
            .map(|server| (server.name.clone(), Ok(server)))
            .collect();
        let (servers, diagnostics) = self.probed_server_set(config, servers).await;
        self.probe_report(&servers, diagnostics)
    }

    /// Lists each server's tools and closes it. A server has a known catalog, or a diagnostic.
    pub(crate) async fn probed_server_set(
        &self,
        config: &Config,
        servers: Vec<(String, Result<ResolvedServer>)>,
    ) -> (ServerSet, Vec<Diagnostic>) {
        let context = Context::new(&self.ports, None, Purpose::Probe);
        let servers = ServerSet::default().updated(&context, config, servers);
        let probes: Vec<_> = servers.iter().cloned().map(probe_one).collect();
        let outcomes: Vec<Option<Diagnostic>> = futures::stream::iter(probes)
            .buffer_unordered(MAX_PROBED_AT_ONCE)
            .collect()
            .await;
        self.ports.flush_records().await;
        let mut diagnostics: Vec<Diagnostic> = outcomes.into_iter().flatten().collect();
        diagnostics.sort_by_cached_key(|diagnostic| collation_key(&diagnostic.server_name));
        (servers, diagnostics)
    }

    pub(crate) fn probe_report(
        &self,
        probed: &ServerSet,
        diagnostics: Vec<Diagnostic>,
    ) -> ProbeReport {
        let mut servers = Vec::new();
        for upstream in probed.upstreams() {
            if let Some(catalog) = upstream.known_catalog() {
                servers.push(ProbedServer::new(&upstream.server(), &catalog, &self.ports));
            }
        }
        servers.sort_by_cached_key(|server| collation_key(&server.name));
        let routes = ToolRoutes::new(probed, &OwnCatalogs::new(), ToolNaming::default());
        let mut tools: Vec<String> = routes.by_name.into_keys().collect();
        tools.sort();
        ProbeReport {
            generated_at: timestamp(self.ports.clock.now_ms()),
            servers,
            tools,
            diagnostics,
        }
    }
}

/// Returns a diagnostic if the server did not list its tools.
async fn probe_one(server: EnabledServer) -> Option<Diagnostic> {
    let upstream = match &server.upstream {
        Ok(upstream) => upstream,
        Err(error) => return Some(Diagnostic::new(&server, error)),
    };
    // If the probe is dropped half way, only retiring the server ends its process.
    let _retire = OnDrop::new(|| upstream.retire());
    let outcome = upstream.catalog().await;
    upstream.refresh_stored_lists().await;
    tokio::join!(upstream.close(), upstream.context.ports.flush_records());
    outcome.err().map(|error| Diagnostic::new(&server, &error))
}

impl ProbedServer {
    fn new(server: &ResolvedServer, catalog: &ServerCatalog, ports: &Ports) -> Self {
        let allowed: Vec<&Tool> = catalog
            .tools
            .iter()
            .map(|tool| tool.as_ref())
            .filter(|tool| server.allows_tool(&tool.name))
            .collect();
        let filtered = catalog.listed_count - allowed.len();
        let approval_mode = server
            .codex
            .as_ref()
            .and_then(|codex| codex.default_tools_approval_mode)
            .unwrap_or(ApprovalMode::Auto);
        let approval_hint = match approval_mode {
            ApprovalMode::Auto => approval_hint(server, &allowed, ports),
            _ => None,
        };
        let summaries = allowed.iter().map(|tool| ToolSummary::new(tool, server));
        let capabilities = &catalog.capabilities;
        Self {
            name: server.name.clone(),
            launch: server.launch.clone(),
            tools: saturating_u32(allowed.len()),
            codex_approval_mode: approval_mode,
            approval_hint,
            request_timeout_ms: saturating_u32(server.request_timeout.as_millis()),
            supports_parallel_tool_calls: server.supports_parallel_tool_calls.then_some(true),
            filtered_tools: (filtered > 0).then_some(saturating_u32(filtered)),
            resources: capabilities.resources.is_some().then_some(true),
            prompts: capabilities.prompts.is_some().then_some(true),
            list_changed: ListChanged::of(capabilities),
            protocol_version: catalog.greeting.protocol_version.clone(),
            tool_summaries: summaries.collect(),
            warnings: [
                server.remarks_on(&catalog.warnings),
                catalog.unmatched_patterns(server),
            ]
            .concat(),
            estimated_tokens: Some(catalog.estimated_tokens(server)),
        }
    }
}

/// Advice, if Codex in its `auto` mode would ask before every call of these tools.
fn approval_hint(server: &ResolvedServer, tools: &[&Tool], ports: &Ports) -> Option<String> {
    if tools.is_empty() || tools.iter().any(|tool| tool.has_safety_hints) {
        return None;
    }
    let hint = ports.hint(ServerAction::ApproveInCodex {
        server: server.name.clone(),
    });
    Some(format!(
        "No tool says whether it is safe, so Codex asks before each call. {hint}"
    ))
}

fn saturating_u32(number: impl TryInto<u32>) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}

impl ListChanged {
    /// `None` if the server announces no change at all.
    fn of(capabilities: &ServerCapabilities) -> Option<Self> {
        let announces = |list: Option<ListCapability>| list.is_some_and(|list| list.list_changed);
        let lists = Self {
            tools: announces(capabilities.tools),
            resources: announces(capabilities.resources),
            prompts: announces(capabilities.prompts),
        };
        (lists.tools || lists.resources || lists.prompts).then_some(lists)
    }
}

impl ToolSummary {
    fn new(tool: &Tool, server: &ResolvedServer) -> Self {
        let description = server.scrub(&tool.description);
        let first_line = description.trim().lines().next().unwrap_or("");
        Self {
            name: tool.name.clone(),
            summary: excerpt(first_line, MAX_SUMMARY_CHARACTERS),
        }
    }
}
