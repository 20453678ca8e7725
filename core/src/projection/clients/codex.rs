//! Codex. It expands nothing, and refers to a variable only through keys made for that.

use std::path::PathBuf;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::codex_launch;
use crate::base::error::Result;
use crate::base::json::JsonObject;
use crate::definition::unsafe_variables::steers_programs;
use crate::ports::{ClientAction, Host, HttpFlavor};
use crate::projection::Omission;
use crate::projection::document::{Format, json_as_toml};
use crate::projection::folders::Folders;
use crate::projection::portable::{Link, Pairs, Portable};
use crate::projection::profile::{Export, FilterSupport, Output, Profile};
use crate::projection::text::Text;
use crate::projection::writer::{Mode, Writer};

/// Variables with these prefixes change how Codex itself behaves.
const OWN_VARIABLE_PREFIXES: [&str; 3] = ["OPENAI_", "CODEX_", "SSL_"];

pub(super) const PROJECT_FILE: &str = ".codex/config.toml";

pub(super) struct Codex;

#[async_trait]
impl Profile for Codex {
    async fn user_files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        let home = folders
            .named_by("CODEX_HOME")
            .unwrap_or_else(|| folders.home.join(".codex"));
        vec![home.join("config.toml")]
    }

    fn project_files(&self) -> &'static [&'static str] {
        &[PROJECT_FILE]
    }

    fn format(&self) -> Format {
        Format::Toml
    }

    fn section(&self) -> &'static [&'static str] {
        &["mcp_servers"]
    }

    fn export(&self) -> Option<Export> {
        Some(Export::Translated(write_entry))
    }

    fn uses_typescript_sdk(&self) -> bool {
        false
    }

    fn can_pass_variables(&self) -> bool {
        true
    }

    fn filter_support(&self) -> FilterSupport {
        FilterSupport::IncludeAndExclude
    }

    fn keeps_first_tool_list(&self) -> bool {
        true
    }

    fn runs_as_agent(&self) -> bool {
        true
    }

    fn finish(&self, output: &mut Output) {
        output.entries.sort_keys();
        if output.launch_directory.is_some() {
            let servers = json_as_toml(&codex_launch::overrides(output).into());
            output.arguments.push("-c".into());
            output.arguments.push(format!("mcp_servers={servers}"));
        }
    }

    fn program(&self) -> Option<&'static str> {
        Some("codex")
    }

    fn launch_file(&self) -> Option<&'static str> {
        None
    }

    /// The config is passed as an argument, which other users of the machine can see.
    fn cannot_launch_with_secret(&self) -> Option<&'static str> {
        Some("Codex would show one of its secrets on its command line.")
    }

    async fn entries_beside_launch(&self, host: &dyn Host) -> Result<JsonObject> {
        codex_launch::own_entries(host).await
    }

    fn speaks_only_streamable_http(&self) -> bool {
        true
    }

    fn merges_repeated_entries(&self) -> bool {
        true
    }
}

fn write_entry(server: &Portable, writer: &mut Writer<'_>) -> Result<Value, Omission> {
    let is_usable = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if !server.name.chars().all(is_usable) {
        let reason =
            "Codex may refuse to start a server whose name has more than letters, digits, _ and -.";
        writer.note("a usable name", reason, ClientAction::ExportViaProxy);
    }
    let mut entry = write_link(&server.link, writer)?;
    entry["startup_timeout_sec"] = json!(server.connection_timeout_ms.map(seconds));
    entry["tool_timeout_sec"] = json!(server.request_timeout_ms.map(seconds));
    if server.is_parallel {
        entry["supports_parallel_tool_calls"] = true.into();
    }
    entry["default_tools_approval_mode"] = json!(server.approval);
    if let Some(filter) = &server.filter {
        entry["enabled_tools"] = json!(filter.include);
        entry["disabled_tools"] = json!(filter.exclude);
    }
    Ok(entry)
}

/// A whole number of seconds is written without a fraction.
fn seconds(milliseconds: u64) -> Value {
    if milliseconds.is_multiple_of(1000) {
        json!(milliseconds / 1000)
    } else {
        json!(milliseconds as f64 / 1000.0)
    }
}

fn write_link(link: &Link, writer: &mut Writer<'_>) -> Result<Value, Omission> {
    match link {
        Link::Stdio {
            command,
            args,
            env,
            cwd,
        } => {
            let args = writer.render_all(args)?;
            let mut entry = json!({"command": writer.render(command)?, "args": args});
            if let Some(cwd) = cwd {
                entry["cwd"] = writer.render(cwd)?.into();
            }
            add_environment(&mut entry, env, writer)?;
            Ok(entry)
        }
        Link::Http {
            url,
            flavor: HttpFlavor::Streamable,
            headers,
        } => {
            let mut entry = json!({"url": writer.render(url)?});
            add_headers(&mut entry, headers, writer)?;
            Ok(entry)
        }
        Link::Http {
            flavor: HttpFlavor::Sse,
            ..
        } => Err(writer.omit("Codex does not speak SSE.")),
        Link::Http { .. } => {
            let advice = writer.hint(ClientAction::DeclareStreamableHttp {
                server: writer.server.into(),
            });
            Err(writer.omit(format!(
                "A url without a transport means SSE, which Codex does not speak. {advice}"
            )))
        }
    }
}

/// `env_vars` names the variables of Codex's own environment that the server gets too.
fn add_environment(
    entry: &mut Value,
    env: &Pairs,
    writer: &mut Writer<'_>,
) -> Result<(), Omission> {
    let mut inherited = Vec::new();
    for (name, text) in env {
        if writer.mode == Mode::Launch && text.is_secret {
            pass_secret_variable(name, text, writer)?;
            inherited.push(name);
        } else if writer.mode != Mode::Launch && text.variable_after("") == Some(name) {
            writer.note_if_only_stored(name);
            inherited.push(name);
        } else {
            entry["env"][name] = writer.render(text)?.into();
        }
    }
    entry["env_vars"] = json!(inherited);
    Ok(())
}

/// Puts a server's secret in Codex's environment, unless that would affect anyone else.
fn pass_secret_variable(name: &str, text: &Text, writer: &mut Writer<'_>) -> Result<(), Omission> {
    let value = writer.value_of(text)?;
    let affects_others = match writer.client_variable(name) {
        Some(current) => current != value,
        None => {
            steers_programs(name)
                || OWN_VARIABLE_PREFIXES
                    .iter()
                    .any(|prefix| name.starts_with(prefix))
        }
    };
    if affects_others {
        return Err(writer.omit(format!(
            "Its secret {name} would have to replace a variable that Codex or another server uses."
        )));
    }
    writer.set_variable(name, value);
    Ok(())
}

/// Where Codex finds the value of a header.
enum HeaderSource {
    /// The named variable holds the token that follows `Bearer `.
    TokenVariable(String),
    /// The named variable holds the whole value.
    Variable(String),
    /// The config holds the value.
    Config,
}

fn add_headers(
    entry: &mut Value,
    headers: &Pairs,
    writer: &mut Writer<'_>,
) -> Result<(), Omission> {
    for (index, (name, text)) in headers.iter().enumerate() {
        let source = match writer.mode {
            Mode::Launch => pass_header(index, name, text, writer)?,
            Mode::Guarded | Mode::Project | Mode::Revealed => refer_to_header(name, text, writer),
        };
        match source {
            HeaderSource::TokenVariable(variable) => {
                entry["bearer_token_env_var"] = variable.into()
            }
            HeaderSource::Variable(variable) => entry["env_http_headers"][name] = variable.into(),
            HeaderSource::Config => entry["http_headers"][name] = writer.render(text)?.into(),
        }
    }
    Ok(())
}

/// A launch puts every header in a new variable, which keeps it off the command line.
fn pass_header(
    index: usize,
    name: &str,
    text: &Text,
    writer: &mut Writer<'_>,
) -> Result<HeaderSource, Omission> {
    let value = writer.value_of(text)?;
    if name.eq_ignore_ascii_case("authorization")
        && let Some(token) = value.strip_prefix("Bearer ")
    {
        let variable = writer.new_variable("AUTH", "TOKEN", token.into());
        return Ok(HeaderSource::TokenVariable(variable));
    }
    let variable = writer.new_variable("HEADER", &index.to_string(), value);
    Ok(HeaderSource::Variable(variable))
}

/// An export keeps the user's own variable, if the header is nothing but a reference to it.
fn refer_to_header(name: &str, text: &Text, writer: &mut Writer<'_>) -> HeaderSource {
    if name.eq_ignore_ascii_case("authorization")
        && let Some(variable) = text.variable_after("Bearer ")
    {
        writer.note_if_only_stored(variable);
        return HeaderSource::TokenVariable(variable.into());
    }
    if let Some(variable) = text.variable_after("") {
        writer.note_if_only_stored(variable);
        return HeaderSource::Variable(variable.into());
    }
    HeaderSource::Config
}
