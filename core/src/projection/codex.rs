//! Codex's entries. It expands nothing, and refers to a variable only by a key made for that.

use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Table};

use super::Omission;
use super::json_clients::without_blanks;
use super::portable::{Link, Pairs, Portable};
use super::writer::{Mode, Writer};
use crate::JsonObject;
use crate::base::text::command_for;
use crate::definition::unsafe_variables::steers_programs;
use crate::ports::HttpFlavor;

pub(super) fn entry(server: &Portable, writer: &mut Writer<'_>) -> Result<JsonObject, Omission> {
    if !server
        .name
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
    {
        let reason =
            "Codex may refuse to start a server whose name has more than letters, digits, _ and -.";
        writer.notes.push(
            Omission::of_field(&server.name, "a usable name", reason)
                .with_hint(super::writer::VIA_PROXY),
        );
    }
    let mut entry = match &server.link {
        Link::Stdio {
            command,
            args,
            env,
            cwd,
        } => {
            let args = args
                .iter()
                .map(|arg| writer.render(arg))
                .collect::<Result<Vec<_>, _>>()?;
            let mut entry = json!({"command": writer.render(command)?, "args": args, "cwd": cwd.as_ref().map(|cwd| writer.render(cwd)).transpose()?});
            add_environment(&mut entry, env, writer)?;
            entry
        }
        Link::Http {
            url,
            flavor: HttpFlavor::Streamable,
            headers,
        } => {
            let mut entry = json!({"url": writer.render(url)?});
            add_headers(&mut entry, headers, writer)?;
            entry
        }
        Link::Http {
            flavor: HttpFlavor::Sse,
            ..
        } => return Err(writer.omit("Codex does not speak SSE.")),
        Link::Http { .. } => {
            let set = command_for("set", &server.name, "");
            return Err(writer.omit(format!("A url without a transport means SSE, which Codex does not speak. If it is streamable-http, say so with `{set} JSON`.")));
        }
    };
    let seconds = |limit: Option<u64>| {
        limit.map(|limit| {
            if limit % 1000 == 0 {
                json!(limit / 1000)
            } else {
                json!(limit as f64 / 1000.0)
            }
        })
    };
    (entry["startup_timeout_sec"], entry["tool_timeout_sec"]) = (
        json!(seconds(server.connection_timeout_ms)),
        json!(seconds(server.request_timeout_ms)),
    );
    entry["supports_parallel_tool_calls"] = json!(server.is_parallel.then_some(true));
    entry["default_tools_approval_mode"] = json!(server.approval);
    if let Some(filter) = &server.filter {
        (entry["enabled_tools"], entry["disabled_tools"]) =
            (json!(filter.include), json!(filter.exclude));
    }
    Ok(without_blanks(entry))
}

/// `env_vars` hands on a variable of Codex's own under the same name.
fn add_environment(
    entry: &mut Value,
    env: &Pairs,
    writer: &mut Writer<'_>,
) -> Result<(), Omission> {
    let mut handed_on = Vec::new();
    for (name, text) in env {
        if writer.mode == Mode::Launch && text.is_secret {
            let value = writer.value_of(text)?;
            let known = writer
                .shared_environment
                .get(name)
                .cloned()
                .or_else(|| writer.variables.of_process(name));
            let steers_codex = ["OPENAI_", "CODEX_", "SSL_"]
                .iter()
                .any(|prefix| name.starts_with(prefix))
                || steers_programs(name);
            if known.map_or(steers_codex, |known| known != value) {
                return Err(writer.omit(format!(
                    "Its secret {name} would have to replace a variable that Codex or another server uses."
                )));
            }
            writer.environment.push((name.clone(), value));
            handed_on.push(name);
        } else if writer.mode != Mode::Launch && text.variable_after("") == Some(name) {
            writer.refer_to(name);
            handed_on.push(name);
        } else {
            entry["env"][name] = writer.render(text)?.into();
        }
    }
    entry["env_vars"] = json!(handed_on);
    Ok(())
}

fn add_headers(
    entry: &mut Value,
    headers: &Pairs,
    writer: &mut Writer<'_>,
) -> Result<(), Omission> {
    for (index, (name, text)) in headers.iter().enumerate() {
        let is_authorization = name.eq_ignore_ascii_case("authorization");
        let (bearer, whole) = if writer.mode != Mode::Launch {
            let (bearer, whole) = (
                text.variable_after("Bearer ").filter(|_| is_authorization),
                text.variable_after(""),
            );
            bearer
                .or(whole)
                .inspect(|variable| writer.refer_to(variable));
            (bearer.map(Into::into), whole.map(Into::into))
        } else {
            let value = writer.value_of(text)?;
            match value.strip_prefix("Bearer ").filter(|_| is_authorization) {
                Some(token) => (Some(writer.pass("AUTH", "_TOKEN", token.into())), None),
                None => (
                    None,
                    Some(writer.pass("HEADER", &format!("_{index}"), value)),
                ),
            }
        };
        match (bearer, whole) {
            (Some(variable), _) => entry["bearer_token_env_var"] = variable.into(),
            (_, Some(variable)) => entry["env_http_headers"][name] = variable.into(),
            _ => entry["http_headers"][name] = writer.render(text)?.into(),
        }
    }
    Ok(())
}

/// Nulls, which TOML lacks, do not occur in an entry.
pub(super) fn inline(value: &Value) -> toml_edit::Value {
    match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number
            .as_i64()
            .map_or_else(|| number.as_f64().unwrap_or_default().into(), Into::into),
        Value::Array(items) => items.iter().map(inline).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| (key.as_str(), inline(field)))
            .collect(),
        Value::String(text) => text.into(),
        Value::Null => "".into(),
    }
}

/// An empty table that gets no heading of its own.
pub(super) fn implicit_table() -> Item {
    let mut table = Table::new();
    table.set_implicit(true);
    table.into()
}

pub(super) fn document(servers: &JsonObject) -> String {
    let mut document = DocumentMut::new();
    document["mcp_servers"] = implicit_table();
    for (name, entry) in servers {
        document["mcp_servers"][name] = Item::from(inline(entry))
            .into_table()
            .map_or_else(|item| item, Item::Table);
    }
    document.to_string()
}
