//! Translates one entry. The clients' keys rarely clash, so every client's keys are read for all.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::Skippable;
use super::fields::{Reader, is_same_key};
use super::placeholders::Translator;
use super::remote::read_remote;
use super::sources::Source;
use crate::config::Config;
use crate::definition::template::escape;
use crate::definition::{
    DEFAULT_CONNECTION_TIMEOUT, DEFAULT_REQUEST_TIMEOUT, ServerDefinition, milliseconds,
};
use crate::projection::document::without_blanks;
use crate::projection::profile::TimeoutMeaning;
use crate::projection::{Client, proxy_entry};

/// An entry in OpenClaw's terms.
pub(crate) struct Translation {
    pub definition: ServerDefinition,
    /// What did not carry over.
    pub notes: Vec<String>,
}

pub(super) fn translate(
    client: Client,
    name: &str,
    source: &Source,
    config: &Config,
) -> Skippable<Translation> {
    let mut fields = source
        .entry
        .as_object()
        .ok_or("It is not an object.")?
        .clone();
    client.profile().flatten_entry(&mut fields)?;
    for (key, value) in &source.defaults {
        fields.entry(key).or_insert_with(|| value.clone());
    }
    let mut reader = Reader {
        unread: fields,
        translator: Translator {
            profile: client.profile(),
            variables: &config.variables,
            home: &config.ports.host.locations().user_home,
            project: source.project.as_deref(),
        },
        notes: source.notes.clone(),
    };

    let kind = match reader.take(&["type", "transport"]) {
        Some(Value::String(kind)) => Some(kind.to_ascii_lowercase().replace(['-', '_'], "")),
        _ => None,
    };
    let may_be_stdio = matches!(kind.as_deref(), None | Some("stdio" | "local"));
    let mut entry = if may_be_stdio && has_command(&reader) {
        read_stdio(&mut reader, source)?
    } else {
        read_remote(&mut reader, kind.as_deref(), name, &config.ports)?
    };
    if source.hides_another {
        let note = "It is defined more than once. This is the one that wins there.";
        reader.notes.push(note.into());
    }
    add_timeouts(&mut reader, &mut entry)?;
    add_filter(&mut reader, &mut entry, &source.hidden_tools)?;
    add_switches(&mut reader, &mut entry, source)?;
    keep_openclaw_limits(&mut reader, &mut entry);

    let mut notes = reader.notes;
    let unread = without_blanks(reader.unread.into());
    if !unread.is_empty() {
        let keys: Vec<&str> = unread.keys().map(String::as_str).collect();
        notes.push(format!(
            "These settings have no counterpart, and were left out: {}.",
            keys.join(", ")
        ));
    }
    let definition = ServerDefinition::from(without_blanks(entry));
    if name == proxy_entry::ENTRY_NAME && definition.args().contains(&"proxy") {
        return Err("It runs our proxy, which serves the registry itself.".into());
    }
    if let Some(dropped) = definition.dropped_variables() {
        let hint = config.ports.hint(dropped.action);
        notes.push(format!("{} {hint}", dropped.message));
    }
    notes.dedup();
    Ok(Translation { definition, notes })
}

fn has_command(reader: &Reader<'_>) -> bool {
    reader.unread.iter().any(|(key, value)| {
        let is_command = is_same_key(key, "command") || key == "executable";
        is_command && !value.is_null() && *value != ""
    })
}

fn read_stdio(reader: &mut Reader<'_>, source: &Source) -> Skippable<Value> {
    let words = read_command_line(reader)?;
    let (command, args) = words.split_first().ok_or("Its command is empty.")?;

    let mut env = reader.pairs(&["env", "environment"])?;
    // `env_vars` names the variables of the client's own environment that the server gets too.
    for inherited in reader.list(&["env_vars"])?.into_iter().flatten() {
        let name = inherited
            .as_str()
            .or(inherited["name"].as_str())
            .unwrap_or("");
        if !env.contains_key(name)
            && let Some(value) = reader.reference_if_set(name)?
        {
            env.insert(name.into(), value.into());
        }
    }

    let mut cwd = reader.text(&["cwd"])?;
    let written = cwd.as_deref().unwrap_or("");
    if let Some(project) = &source.project
        && source.needs_project
        && !written.starts_with(['~', '$'])
    {
        let project = escape(&project.to_string_lossy());
        let absolute: PathBuf = Path::new(&project).join(written).components().collect();
        cwd = Some(absolute.to_string_lossy().into());
    }
    Ok(json!({"command": command, "args": args, "env": env, "cwd": cwd}))
}

/// The command, followed by its arguments.
fn read_command_line(reader: &mut Reader<'_>) -> Skippable<Vec<String>> {
    let args = reader.list(&["args"])?;
    let is_whole_line = args.is_none() && reader.translator.profile.splits_command();
    let mut words = match reader.take(&["command", "executable"]) {
        Some(Value::Array(words)) => words,
        Some(Value::String(line)) if is_whole_line => {
            let words = shlex::split(&line).ok_or("Its command has an unclosed quote.")?;
            words.into_iter().map(Value::from).collect()
        }
        Some(word) => vec![word],
        None => Vec::new(),
    };
    words.extend(args.into_iter().flatten());
    words
        .iter()
        .map(|word| reader.text_of("command or one of its args", word))
        .collect()
}

fn add_timeouts(reader: &mut Reader<'_>, entry: &mut Value) -> Skippable<()> {
    let from_milliseconds = |timeout: f64| milliseconds(timeout / 1000.0);
    let written = reader.number("timeout")?;
    let general = written.and_then(from_milliseconds);
    let request = reader.number("tool_timeout_sec")?.and_then(milliseconds);
    let startup_in_seconds = reader.number("startup_timeout_sec")?.and_then(milliseconds);
    let startup_in_ms = reader
        .number("startup_timeout_ms")?
        .and_then(from_milliseconds);

    match reader.translator.profile.timeout_meaning() {
        TimeoutMeaning::Connection => entry["connectionTimeoutMs"] = json!(general),
        TimeoutMeaning::RequestInSeconds => {
            entry["requestTimeoutMs"] = json!(written.and_then(milliseconds));
        }
        TimeoutMeaning::ConnectionAndRequest => match general {
            Some(timeout) => {
                entry["requestTimeoutMs"] = timeout.into();
                if u128::from(timeout) > DEFAULT_CONNECTION_TIMEOUT.as_millis() {
                    entry["connectionTimeoutMs"] = timeout.into();
                }
            }
            None => reader.notes.push(format!(
                "It has no timeout, which there means 10 minutes. \
                 Here a call gets {} s, and the start {} s.",
                DEFAULT_REQUEST_TIMEOUT.as_secs(),
                DEFAULT_CONNECTION_TIMEOUT.as_secs()
            )),
        },
        TimeoutMeaning::RequestOfAtLeastOneSecond => {
            if general.is_some_and(|timeout| timeout < 1000) {
                let note = "Its timeout is under 1000 ms, and was left out.";
                reader.notes.push(note.into());
                entry["requestTimeoutMs"] = json!(request);
            } else {
                entry["requestTimeoutMs"] = json!(request.or(general));
            }
            entry["connectionTimeoutMs"] = json!(startup_in_seconds.or(startup_in_ms));
        }
    }
    Ok(())
}

fn add_filter(reader: &mut Reader<'_>, entry: &mut Value, hidden: &[String]) -> Skippable<()> {
    let include = reader.list(&["includeTools", "enabled_tools", "allowedTools"])?;
    let listed = reader.list(&["excludeTools", "disabled_tools", "blockedTools"])?;
    let mut exclude = listed.unwrap_or_default();
    let hidden: IndexSet<&str> = hidden.iter().map(String::as_str).collect();
    exclude.extend(hidden.into_iter().map(Value::from));
    // In other clients an empty list allows no tool. In OpenClaw it would allow all of them.
    if include.as_ref().is_some_and(Vec::is_empty) {
        exclude = vec!["*".into()];
    }
    entry["toolFilter"] = without_blanks(json!({"include": include, "exclude": exclude})).into();
    Ok(())
}

fn add_switches(reader: &mut Reader<'_>, entry: &mut Value, source: &Source) -> Skippable<()> {
    let enabled = reader.flag("enabled")?;
    let disabled = reader.flag("disabled")?;
    if enabled == Some(false) || disabled == Some(true) || source.is_disabled {
        entry["enabled"] = false.into();
    }
    if reader.flag("supports_parallel_tool_calls")? == Some(true) {
        entry["supportsParallelToolCalls"] = true.into();
    }
    if let Some(mut mode) = reader.take(&["default_tools_approval_mode"]) {
        if mode == "writes" {
            let note =
                "OpenClaw has no approval mode \"writes\", so it gets the stricter \"prompt\".";
            reader.notes.push(note.into());
            mode = "prompt".into();
        }
        entry["codex"] = without_blanks(json!({"defaultToolsApprovalMode": mode})).into();
    }
    Ok(())
}

/// A README may give the entry in OpenClaw's own format. These keys then need no translation.
fn keep_openclaw_limits(reader: &mut Reader<'_>, entry: &mut Value) {
    for key in [
        "toolFilter",
        "requestTimeoutMs",
        "connectionTimeoutMs",
        "codex",
    ] {
        let is_free = entry[key].is_null() || entry[key] == json!({});
        if is_free && let Some(value) = reader.take(&[key]) {
            entry[key] = value;
        }
    }
}
