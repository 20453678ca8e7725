//! The entries of Claude Code, Claude Desktop, Cursor, VS Code and Gemini, which differ little.

use serde_json::{Value, json};

use super::portable::{Link, Pairs, Portable};
use super::writer::{Mode, VIA_PROXY, Writer};
use super::{Client, Omission};
use crate::JsonObject;
use crate::ports::HttpFlavor;

const RESERVED_BY_CLAUDE: [&str; 5] = [
    "workspace",
    "claude-in-chrome",
    "computer-use",
    "Claude Preview",
    "Claude Browser",
];
/// Claude Code ignores a shorter timeout.
const SHORTEST_CLAUDE_TIMEOUT_MS: u64 = 1000;

pub(super) fn entry(server: &Portable, writer: &mut Writer<'_>) -> Result<JsonObject, Omission> {
    let client = writer.client;
    if client == Client::ClaudeCode && RESERVED_BY_CLAUDE.contains(&server.name.as_str()) {
        return Err(writer.omit("Claude Code reserves that name."));
    }
    let mut entry = link(&server.link, writer)?;
    match (server.request_timeout_ms, client) {
        (None, _) => {}
        (Some(limit), Client::Gemini) => entry["timeout"] = limit.into(),
        (Some(limit), Client::ClaudeCode) => {
            entry["timeout"] = limit.max(SHORTEST_CLAUDE_TIMEOUT_MS).into()
        }
        (Some(_), _) => writer.lacks("requestTimeoutMs"),
    }
    match server.connection_timeout_ms {
        Some(limit) if client == Client::ClaudeCode && writer.mode == Mode::Launch => {
            // It has one for all servers, so the longest applies.
            let longest = writer
                .shared_environment
                .get("MCP_TIMEOUT")
                .cloned()
                .or_else(|| writer.variables.of_process("MCP_TIMEOUT"))
                .and_then(|known| known.parse().ok())
                .unwrap_or(30_000)
                .max(limit);
            writer
                .environment
                .push(("MCP_TIMEOUT".into(), longest.to_string()));
        }
        Some(_) => writer.lacks("connectionTimeoutMs"),
        None => {}
    }
    if server.is_parallel {
        writer.lacks("supportsParallelToolCalls");
    }
    match (&server.filter, client) {
        (None, _) => {}
        (Some(filter), Client::Gemini) => {
            (entry["includeTools"], entry["excludeTools"]) =
                (json!(filter.include), json!(filter.exclude))
        }
        (Some(filter), Client::ClaudeCode) => {
            let plain =
                |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
            writer.denied_tools.extend(
                filter
                    .exclude
                    .iter()
                    .map(|tool| format!("mcp__{}__{}", plain(&server.name), plain(tool))),
            );
            if writer.mode != Mode::Launch && !filter.exclude.is_empty() {
                let reason = format!(
                    "Claude Code takes it only as an argument: `--disallowedTools {}`.",
                    writer.denied_tools.join(",")
                );
                writer.notes.push(
                    Omission::of_field(&server.name, "toolFilter", reason)
                        .with_hint(format!("`launch` passes that. {VIA_PROXY}")),
                );
            }
        }
        (Some(_), _) => writer.lacks("toolFilter"),
    }
    Ok(without_blanks(entry))
}

fn link(link: &Link, writer: &mut Writer<'_>) -> Result<Value, Omission> {
    let client = writer.client;
    match link {
        Link::Stdio {
            command,
            args,
            env,
            cwd,
        } => {
            let kind =
                (!matches!(client, Client::ClaudeDesktop | Client::Gemini)).then_some("stdio");
            let args = args
                .iter()
                .map(|arg| writer.render(arg))
                .collect::<Result<Vec<_>, _>>()?;
            let mut entry = json!({"type": kind, "command": writer.render(command)?, "args": args, "env": map(env, writer)?});
            match cwd {
                Some(cwd) if matches!(client, Client::Gemini | Client::Vscode) => {
                    entry["cwd"] = writer.render(cwd)?.into()
                }
                Some(_) => writer.lacks("cwd"),
                None => {}
            }
            Ok(entry)
        }
        Link::Http { .. } if client == Client::ClaudeDesktop => {
            Err(writer.omit("Claude Desktop's file takes no remote servers."))
        }
        Link::Http {
            url,
            flavor,
            headers,
        } => {
            let kind = if *flavor == HttpFlavor::Streamable {
                "http"
            } else {
                "sse"
            };
            Ok(json!({"type": kind, "url": writer.render(url)?, "headers": map(headers, writer)?}))
        }
    }
}

fn map(pairs: &Pairs, writer: &mut Writer<'_>) -> Result<Value, Omission> {
    pairs
        .iter()
        .map(|(name, text)| Ok((name, writer.render(text)?)))
        .collect()
}

/// The object without its nulls, empty lists and empty objects.
pub(super) fn without_blanks(entry: Value) -> JsonObject {
    let mut fields: JsonObject = serde_json::from_value(entry).unwrap_or_default();
    fields.retain(|_, value| ![Value::Null, json!([]), json!({})].contains(value));
    fields
}
