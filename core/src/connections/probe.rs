//! Connects to servers and reports what they offer.

use futures::StreamExt;
use serde::{Serialize, Serializer};

use crate::base::text::collation_key;
use crate::config::Config;
use crate::connections::{Context, EnabledServer, Offer, ServerSet, Table};
use crate::definition::ResolvedServer;
use crate::ports::{Ports, ServerAction};
use crate::{ApprovalMode, Diagnostic, OpenClawMcp, Result};

/// Each is closed as soon as it has answered, so this also bounds the processes that run.
const MAX_PROBED_AT_ONCE: usize = 64;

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
    /// Connects to the named server, or to all enabled ones side by side, lists their tools and closes them.
    pub async fn probe(&self, name: Option<&str>) -> Result<ProbeReport> {
        let config = self.config().await?;
        Ok(match name {
            Some(name) => {
                self.probe_servers(&config, vec![config.enabled_server(name).await?])
                    .await
            }
            None => self.report_on(
                &self
                    .probed_server_set(&config, config.enabled_servers(&[]))
                    .await,
            ),
        })
    }

    pub(crate) async fn probe_servers(
        &self,
        config: &Config,
        servers: Vec<ResolvedServer>,
    ) -> ProbeReport {
        let servers = servers
            .into_iter()
            .map(|server| (server.name.clone(), Ok(server)))
            .collect();
        self.report_on(&self.probed_server_set(config, servers).await)
    }

    /// The servers, closed again, each with its offer known; and the diagnostics of those without one.
    pub(crate) async fn probed_server_set(
        &self,
        config: &Config,
        servers: Vec<(String, Result<ResolvedServer>)>,
    ) -> (ServerSet, Vec<Diagnostic>) {
        let server_set = ServerSet::default().succeeded_by(
            &Context::new(&self.ports, None, false),
            servers,
            config.has_apps(),
        );
        let visits: Vec<_> = server_set.0.values().cloned().map(visit).collect();
        let outcomes: Vec<_> = futures::stream::iter(visits)
            .buffer_unordered(MAX_PROBED_AT_ONCE)
            .collect()
            .await;
        let mut diagnostics: Vec<Diagnostic> = outcomes.into_iter().flatten().collect();
        diagnostics.sort_by_cached_key(|diagnostic| collation_key(&diagnostic.server_name));
        (server_set, diagnostics)
    }

    fn report_on(&self, (server_set, diagnostics): &(ServerSet, Vec<Diagnostic>)) -> ProbeReport {
        let answered = server_set.upstreams().filter_map(|upstream| {
            Some(ProbedServer::of(
                &upstream.server(),
                &*upstream.known_offer()?,
                &self.ports,
            ))
        });
        let (mut servers, mut tools): (Vec<_>, Vec<_>) = (
            answered.collect(),
            Table::of(server_set, true).0.into_keys().collect(),
        );
        servers.sort_by_cached_key(|server| collation_key(&server.name));
        tools.sort();
        let generated_at = crate::base::text::timestamp(self.ports.clock.now_ms());
        ProbeReport {
            generated_at,
            servers,
            tools,
            diagnostics: diagnostics.clone(),
        }
    }
}

async fn visit(member: EnabledServer) -> Option<Diagnostic> {
    let outcome = async {
        let upstream = member.upstream.clone()?;
        // An attempt that is dropped half way holds its upstream, and so its process, until the upstream is retired.
        let _retire = crate::base::sync::OnDrop::new(|| drop(upstream.retire()));
        let offer = upstream.offer().await;
        upstream.close().await;
        offer
    };
    outcome
        .await
        .err()
        .map(|error| Diagnostic::of(&member, &error))
}

impl ProbedServer {
    fn of(server: &ResolvedServer, offer: &Offer, ports: &Ports) -> Self {
        let count = |number: usize| u32::try_from(number).unwrap_or(u32::MAX);
        let allowed: Vec<_> = offer
            .tools
            .iter()
            .filter(|tool| server.allows_tool(&tool.name))
            .collect();
        let mode = server
            .codex
            .as_ref()
            .and_then(|codex| codex.default_tools_approval_mode)
            .unwrap_or_default();
        let always_asks = mode == ApprovalMode::Auto
            && !allowed.is_empty()
            && !allowed.iter().any(|tool| tool.has_safety_hints);
        let approve = ports.hint(ServerAction::ApproveInCodex {
            server: server.name.clone(),
        });
        let [tools, resources, prompts] = ["tools", "resources", "prompts"]
            .map(|list| offer.greeting.capabilities[list]["listChanged"] == true);
        let summary = |description: &str| {
            crate::base::text::excerpt(
                &server.scrub(description.trim().lines().next().unwrap_or_default()),
                100,
            )
        };
        Self {
            name: server.name.clone(),
            launch: server.launch.clone(),
            tools: count(allowed.len()),
            codex_approval_mode: mode,
            approval_hint: always_asks.then(|| {
                format!(
                    "No tool says whether it is safe, so Codex asks before each call. {approve}"
                )
            }),
            request_timeout_ms: server
                .request_timeout
                .as_millis()
                .try_into()
                .unwrap_or(u32::MAX),
            supports_parallel_tool_calls: server.supports_parallel_tool_calls.then_some(true),
            filtered_tools: Some(count(offer.listed - allowed.len()))
                .filter(|filtered| *filtered > 0),
            resources: offer.has("resources").then_some(true),
            prompts: offer.has("prompts").then_some(true),
            list_changed: (tools || resources || prompts).then_some(ListChanged {
                tools,
                resources,
                prompts,
            }),
            protocol_version: offer.greeting.protocol_version.clone(),
            tool_summaries: allowed
                .iter()
                .map(|tool| ToolSummary {
                    name: tool.name.clone(),
                    summary: summary(&tool.description),
                })
                .collect(),
            warnings: server.remarks_on(&offer.warnings),
        }
    }
}
