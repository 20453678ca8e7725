//! `call`: calls a tool, reads a resource or fetches a prompt.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use openclaw_mcp_adapters::{MAX_MESSAGE_BYTES, files};
use openclaw_mcp_core::{
    Error, ErrorKind, JsonObject, OpenClawMcp, RawJson, Result, Runtime, RuntimeOptions,
    parse_arguments,
};

use super::flags::pairs;
use crate::signals::interruptible;
use crate::terminal::Spinner;
use crate::{output, tool_output};

/// Call a tool, read a resource or fetch a prompt
#[derive(Args)]
#[command(after_help = r#"Examples:
  openclaw-mcp call memory search_nodes query=garden
  openclaw-mcp call memory create_entities --args @entities.json --json
  openclaw-mcp call docs --resource docs://index
  openclaw-mcp call docs --prompt summarize topic=billing"#)]
pub struct Call {
    /// The server
    #[arg(value_name = "SERVER")]
    name: String,
    /// The tool, or with a flag the resource's URI or the prompt
    tool: String,
    /// Arguments, typed by the tool's schema. Repeat a key to make a list
    #[arg(value_name = "KEY=VALUE")]
    arguments: Vec<String>,
    /// Arguments as a JSON object: the text itself, @FILE, or - for stdin
    #[arg(long, value_name = "JSON")]
    args: Option<String>,
    /// Read the resource with that URI
    #[arg(long, conflicts_with_all = ["prompt", "args", "arguments"])]
    resource: bool,
    /// Fetch the prompt of that name
    #[arg(long)]
    prompt: bool,
    /// Write images, audio and other binary content to new files in this directory
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Print the server's whole result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub daemon: super::DaemonUse,
}

/// Runs work with one server, and ends that server afterwards, also on Ctrl-C.
pub async fn with_server<T>(
    mcp: &OpenClawMcp,
    server: &str,
    work: impl AsyncFnOnce(&Runtime) -> Result<T>,
) -> Result<T> {
    let mut options = RuntimeOptions::default();
    options.servers = vec![server.into()];
    options.elicitation = true;
    options.client_name = Some("call".into());
    let runtime = mcp.runtime(options).await?;
    let outcome = interruptible(work(&runtime)).await;
    runtime.close().await;
    outcome
}

impl Call {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let from_json = match &self.args {
            Some(source) => json_arguments(source)?,
            None => JsonObject::new(),
        };
        let from_pairs = pairs("Argument", &self.arguments)?;
        let result = with_server(mcp, &self.name, async |runtime| {
            self.request(runtime, from_json, from_pairs).await
        })
        .await?;
        let fields = result.to_value();
        if self.json {
            output::json(&result);
        } else {
            tool_output::print(&fields, self.save.as_deref());
        }
        if let Some(directory) = &self.save {
            tool_output::save(&fields, directory)?;
        }
        let is_error = fields["isError"] == true;
        if is_error && !self.json {
            let message = format!("The tool \"{}\" reported an error.", self.tool);
            return Err(Error::new(ErrorKind::Protocol, message));
        }
        Ok(output::exit_code(!is_error))
    }

    async fn request(
        &self,
        runtime: &Runtime,
        mut arguments: JsonObject,
        from_pairs: Vec<(String, String)>,
    ) -> Result<RawJson> {
        let server = &self.name;
        let name = &self.tool;
        let spinner = Spinner::start(&format!("{server}: {name}"));
        if self.resource {
            return runtime.read_resource(server, name).await;
        }
        if self.prompt {
            // A prompt's arguments are all strings.
            for (key, text) in from_pairs {
                arguments.insert(key, text.into());
            }
            return runtime.get_prompt(server, name, arguments).await;
        }
        runtime
            .call_tool_typed(
                server,
                name,
                arguments,
                &from_pairs,
                Some(Arc::new(spinner)),
            )
            .await
    }
}

/// The object in `--args`, which is the text itself, `@FILE`, or `-` for stdin.
fn json_arguments(source: &str) -> Result<JsonObject> {
    let limit = MAX_MESSAGE_BYTES as u64;
    let text = if let Some(file) = source.strip_prefix('@') {
        files::read_text(Path::new(file), limit)?.ok_or_else(|| {
            Error::new(ErrorKind::InvalidInput, format!("{file} does not exist."))
                .with_hint(r#"Give one object, such as '{"path": "a.txt"}'."#)
        })?
    } else if source == "-" {
        files::read_stdin(limit)?
    } else {
        source.into()
    };
    parse_arguments("--args", &text)
}
