//! Claude Code.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use serde_json::Value;

use crate::base::error::Result;
use crate::ports::{ClientAction, Host, Locations};
use crate::projection::Omission;
use crate::projection::folders::Folders;
use crate::projection::import::placeholders::{Placeholder, Style};
use crate::projection::import::sources::{ConfigFile, Scope, Sources, is_listed};
use crate::projection::json_entry::{self, StdioShape};
use crate::projection::portable::{ExactFilter, Portable, Setting};
use crate::projection::profile::{Export, FilterSupport, Output, Profile};
use crate::projection::writer::{Mode, Writer};

const RESERVED_NAMES: [&str; 5] = [
    "workspace",
    "claude-in-chrome",
    "computer-use",
    "Claude Preview",
    "Claude Browser",
];
/// Claude Code ignores a shorter `timeout`.
const SHORTEST_TIMEOUT_MS: u64 = 1000;
/// The variable that holds one connection timeout for all servers.
const CONNECTION_TIMEOUT_VARIABLE: &str = "MCP_TIMEOUT";
const DEFAULT_CONNECTION_TIMEOUT_MS: u64 = 30_000;

pub(super) struct ClaudeCode;

#[async_trait]
impl Profile for ClaudeCode {
    fn files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        let home = folders
            .named_by("CLAUDE_CONFIG_DIR")
            .unwrap_or_else(|| folders.home.into());
        vec![home.join(".claude.json"), folders.project.join(".mcp.json")]
    }

    fn export(&self) -> Option<Export> {
        Some(Export::Translated(write_entry))
    }

    fn reference(&self, variable: &str) -> Option<String> {
        Some(format!("${{{variable}}}"))
    }

    fn filter_support(&self) -> FilterSupport {
        FilterSupport::ExcludeOnly
    }

    fn finish(&self, output: &mut Output) {
        if !output.denied_tools.is_empty() {
            output.denied_tools.sort();
            output.arguments.push("--disallowedTools".into());
            output.arguments.push(output.denied_tools.join(","));
        }
        if let Some(file) = &output.launch_file {
            output.arguments.push("--mcp-config".into());
            output.arguments.push(file.clone());
            // This flag takes no value, so the user's arguments are not read as more of a list.
            output.arguments.push("--strict-mcp-config".into());
        }
    }

    fn program(&self) -> Option<&'static str> {
        Some("claude")
    }

    fn placeholder_at<'t>(&self, text: &'t str) -> Option<Placeholder<'t>> {
        Placeholder::braced(text, "${", Style::Shell)
    }

    fn disables(&self, document: &Value, server: &str, working_dir: &Path) -> bool {
        let project = project_settings(document, working_dir);
        is_listed(&project["disabledMcpServers"], server)
            || is_listed(&project["disabledMcpjsonServers"], server)
            || is_listed(&document["disabledMcpjsonServers"], server)
    }

    fn settings_files(&self, locations: &Locations) -> Vec<PathBuf> {
        let project = locations.working_dir.join(".claude");
        vec![
            locations.user_home.join(".claude").join("settings.json"),
            project.join("settings.json"),
            project.join("settings.local.json"),
        ]
    }

    /// The user's file also holds private servers for each project.
    async fn read_extras(
        &self,
        host: &dyn Host,
        file: &ConfigFile,
        sources: &mut Sources,
    ) -> Result<()> {
        let working_dir = &host.locations().working_dir;
        let servers = &project_settings(&file.document, working_dir)["mcpServers"];
        sources.add(&file.path, servers, working_dir, Scope::Project)
    }
}

fn project_settings<'a>(document: &'a Value, working_dir: &Path) -> &'a Value {
    &document["projects"][&*working_dir.to_string_lossy()]
}

fn write_entry(server: &Portable, writer: &mut Writer<'_>) -> Result<Value, Omission> {
    if RESERVED_NAMES.contains(&server.name.as_str()) {
        return Err(writer.omit("Claude Code reserves that name."));
    }
    let shape = StdioShape {
        has_type: true,
        has_cwd: false,
    };
    let mut entry = json_entry::write(&server.link, shape, writer)?;
    if let Some(timeout) = server.request_timeout_ms {
        entry["timeout"] = timeout.max(SHORTEST_TIMEOUT_MS).into();
    }
    match server.connection_timeout_ms {
        Some(timeout) if writer.mode == Mode::Launch => raise_connection_timeout(timeout, writer),
        _ => writer.note_unsupported(server, &[Setting::ConnectionTimeout]),
    }
    writer.note_unsupported(server, &[Setting::ParallelCalls]);
    if let Some(filter) = &server.filter {
        deny_tools(filter, writer);
    }
    Ok(entry)
}

/// All servers share one connection timeout, so the longest applies.
fn raise_connection_timeout(timeout_ms: u64, writer: &mut Writer<'_>) {
    let current = writer
        .client_variable(CONNECTION_TIMEOUT_VARIABLE)
        .and_then(|value| value.parse().ok())
        .unwrap_or(DEFAULT_CONNECTION_TIMEOUT_MS);
    let longest = timeout_ms.max(current);
    writer.set_variable(CONNECTION_TIMEOUT_VARIABLE, longest.to_string());
}

fn deny_tools(filter: &ExactFilter, writer: &mut Writer<'_>) {
    let plain = |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    for tool in &filter.exclude {
        let name = format!("mcp__{}__{}", plain(writer.server), plain(tool));
        writer.denied_tools.push(name);
    }
    if writer.mode != Mode::Launch && !filter.exclude.is_empty() {
        let reason = format!(
            "Claude Code takes it only as an argument: `--disallowedTools {}`.",
            writer.denied_tools.join(",")
        );
        writer.note("toolFilter", reason, ClientAction::LaunchOrUseProxy);
    }
}
