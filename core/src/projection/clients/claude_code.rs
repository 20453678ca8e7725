//! Claude Code.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use serde_json::Value;

use crate::base::error::Result;
use crate::base::json::one_or_many;
use crate::ports::{ClientAction, Host};
use crate::projection::Omission;
use crate::projection::document::read_json;
use crate::projection::folders::Folders;
use crate::projection::import::patterns::patterns_after;
use crate::projection::import::placeholders::{Placeholder, Style};
use crate::projection::import::sources::{ConfigFile, Source, Sources, is_listed};
use crate::projection::json_entry::{self, Shape};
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
const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
const PROJECT_FILE: &str = ".mcp.json";
/// Claude Code ignores a shorter `timeout`.
const SHORTEST_TIMEOUT_MS: u64 = 1000;
/// The variable that holds one connection timeout for all servers.
const CONNECTION_TIMEOUT_VARIABLE: &str = "MCP_TIMEOUT";
const DEFAULT_CONNECTION_TIMEOUT_MS: u64 = 30_000;

pub(super) struct ClaudeCode;

#[async_trait]
impl Profile for ClaudeCode {
    async fn user_files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        vec![user_file(folders)]
    }

    fn project_files(&self) -> &'static [&'static str] {
        &[PROJECT_FILE]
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

    async fn read_settings(&self, folders: &Folders<'_>, sources: &mut Sources) -> Result<()> {
        let own_folder = folders
            .named_by(FOLDER_VARIABLE)
            .unwrap_or_else(|| folders.home.join(".claude"));
        let mut documents = Vec::new();
        for path in [
            user_file(folders),
            own_folder.join("settings.json"),
            folders.project.join(".claude/settings.json"),
            folders.project.join(".claude/settings.local.json"),
        ] {
            documents.push(Value::from(read_json(folders.host, &path).await?.document));
        }
        for document in &documents {
            sources.mark_disabled(document, folders.project);
        }
        documents[0] = project_settings(&documents[0], folders.project).clone();
        for (name, source) in &mut sources.servers {
            apply_permissions(&documents, name, source);
            if source.file.ends_with(PROJECT_FILE)
                && !source.is_disabled
                && !documents.iter().any(|settings| approves(settings, name))
            {
                let note = "It has not been approved in Claude Code, which would ask before it \
                            starts it. Here it is enabled, so check what it runs.";
                source.notes.push(note.into());
            }
        }
        Ok(())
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
        sources.add(&file.path, servers, Some(working_dir))
    }
}

fn user_file(folders: &Folders<'_>) -> PathBuf {
    let folder = folders.named_by(FOLDER_VARIABLE);
    folder
        .as_deref()
        .unwrap_or(folders.home)
        .join(".claude.json")
}

fn project_settings<'a>(document: &'a Value, project: &Path) -> &'a Value {
    let projects = &document["projects"];
    let path = project.to_string_lossy();
    // On Windows, newer versions write the path with forward slashes.
    let settings = projects.get(&*path);
    settings.unwrap_or(&projects[path.replace('\\', "/")])
}

fn approves(settings: &Value, server: &str) -> bool {
    settings["enableAllProjectMcpServers"] == true
        || is_listed(&settings["enabledMcpjsonServers"], server)
}

/// Hides the tools that `permissions.deny` forbids, and notes those of `permissions.ask`.
fn apply_permissions(documents: &[Value], server: &str, source: &mut Source) {
    let whole_server = format!("mcp__{}", plain_name(server));
    let tools_in = |list: &str| {
        let mut patterns = Vec::new();
        for settings in documents {
            let rules = one_or_many(&settings["permissions"][list]);
            for rule in rules.iter().filter_map(Value::as_str) {
                if rule.trim() == whole_server {
                    patterns.push("*".to_owned());
                }
                patterns.extend(patterns_after(rule.trim(), &format!("{whole_server}__")));
            }
        }
        patterns
    };
    source.hidden_tools.extend(tools_in("deny"));
    let asked = tools_in("ask");
    if !asked.is_empty() {
        source.notes.push(format!(
            "Claude Code asks before these tools run, which does not carry over: {}.",
            asked.join(", ")
        ));
    }
}

/// A server's or a tool's name as it is written in a rule.
fn plain_name(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

fn write_entry(server: &Portable, writer: &mut Writer<'_>) -> Result<Value, Omission> {
    if RESERVED_NAMES.contains(&server.name.as_str()) {
        return Err(writer.omit("Claude Code reserves that name."));
    }
    let mut entry = json_entry::write(&server.link, Shape::USUAL, writer)?;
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
    for tool in &filter.exclude {
        let name = format!("mcp__{}__{}", plain_name(writer.server), plain_name(tool));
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
