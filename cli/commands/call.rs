use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use openclaw_mcp_adapters::system::files;
use openclaw_mcp_adapters::wire::MAX_MESSAGE_BYTES;
use openclaw_mcp_core::{
    Error, ErrorKind, JsonObject, OpenClawMcp, RawJson, Result, Runtime, RuntimeOptions,
    json5_text, typed_arguments,
};
use serde_json::Value;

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
}

/// Runs work with one server, and ends that server afterwards, also on Ctrl-C.
pub async fn with_server<T>(
    mcp: &OpenClawMcp,
    server: &str,
    work: impl AsyncFnOnce(&Runtime) -> Result<T>,
) -> Result<T> {
    let mut options = RuntimeOptions::default();
    (options.servers, options.elicitation) = (vec![server.into()], true);
    let runtime = mcp.runtime(options).await?;
    let outcome = interruptible(work(&runtime)).await;
    runtime.close().await;
    outcome
}

impl Call {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let (given, texts) = (
            self.args
                .as_deref()
                .map(json_arguments)
                .transpose()?
                .unwrap_or_default(),
            pairs("Argument", &self.arguments)?,
        );
        let result = with_server(mcp, &self.name, async |runtime| {
            self.request(runtime, given, texts).await
        })
        .await?;
        let fields = result.to_value();
        if self.json {
            output::json(&result)
        } else {
            tool_output::print(&fields, self.save.is_some())
        }
        self.save
            .as_deref()
            .map(|directory| tool_output::save(&fields, directory))
            .transpose()?;
        if fields["isError"] == true && !self.json {
            return Err(Error::new(
                ErrorKind::Protocol,
                format!("The tool \"{}\" reported an error.", self.tool),
            ));
        }
        Ok(output::exit_code(fields["isError"] != true))
    }

    async fn request(
        &self,
        runtime: &Runtime,
        mut given: JsonObject,
        texts: Vec<(String, String)>,
    ) -> Result<RawJson> {
        let (server, name) = (&self.name, &self.tool);
        let spinner = Spinner::start(&format!("{server}: {name}"));
        if self.resource {
            runtime.read_resource(server, name).await
        } else if self.prompt {
            given.extend(texts.into_iter().map(|(key, text)| (key, text.into())));
            runtime.get_prompt(server, name, given).await
        } else {
            let schema = runtime
                .inspect_tool(server, name)
                .await?
                .input_schema
                .to_value();
            runtime
                .call_tool(
                    server,
                    name,
                    typed_arguments(&schema, given, &texts)?,
                    Some(Arc::new(spinner)),
                )
                .await
        }
    }
}

fn json_arguments(source: &str) -> Result<JsonObject> {
    let invalid = |message: String| {
        Error::new(ErrorKind::InvalidInput, message)
            .with_hint(r#"Give one object, such as '{"path": "a.txt"}'."#)
    };
    let limit = MAX_MESSAGE_BYTES as u64;
    let text = match source.strip_prefix('@').map(Path::new) {
        Some(file) => files::read_text(file, limit)?
            .ok_or_else(|| invalid(format!("{} does not exist.", file.display())))?,
        None if source == "-" => {
            let (mut bytes, stdin) = (Vec::new(), Path::new("stdin"));
            std::io::stdin()
                .take(limit + 1)
                .read_to_end(&mut bytes)
                .map_err(|cause| files::failure("read", stdin, &cause))?;
            if bytes.len() > MAX_MESSAGE_BYTES {
                Err(files::too_large(stdin, limit))
            } else {
                files::decode(stdin, &bytes)
            }?
        }
        None => source.into(),
    };
    match json5_text::parse(Path::new("--args"), &text) {
        Ok(Value::Object(arguments)) => Ok(arguments),
        Ok(_) => Err(invalid("The arguments are not a JSON object.".into())),
        Err(fault) => {
            Err(invalid("The arguments are not JSON.".into()).with_issues(fault.issues().to_vec()))
        }
    }
}
