//! `add` saves a new server from flags.

use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{
    Error, ErrorKind, OpenClawMcp, Probing, Result, Saved, ServerDefinition, ServerPatch, Transport,
};

use super::flags::{Settings, pairs};
use crate::hints::command_for;
use crate::{output, terminal};

/// Add a server from flags. It is probed first, and saved only if it answers
#[derive(Args)]
#[command(after_help = "Examples:
  openclaw-mcp add memory --command npx --arg -y --arg @modelcontextprotocol/server-memory
  openclaw-mcp add docs --url https://docs.example/mcp --transport streamable-http --auth oauth
  openclaw-mcp add api --url https://api.example/mcp --header 'Authorization=Bearer ${API_TOKEN}'")]
pub struct Add {
    /// A name for it
    name: String,
    /// The program of a stdio server
    #[arg(long)]
    command: Option<String>,
    /// One of its arguments; repeat the flag for more
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    arg: Vec<String>,
    /// One of its environment variables; repeat the flag for more
    #[arg(long, value_name = "KEY=VALUE")]
    env: Vec<String>,
    /// Its working directory
    #[arg(long, value_name = "PATH")]
    cwd: Option<String>,
    /// The URL of an HTTP server
    #[arg(long)]
    url: Option<String>,
    /// streamable-http or sse. If left out, both are tried; OpenClaw tries only sse
    #[arg(long, value_name = "TYPE")]
    transport: Option<Transport>,
    /// One of its HTTP headers; repeat the flag for more
    #[arg(long, value_name = "KEY=VALUE")]
    header: Vec<String>,
    /// Its tools may be called side by side
    #[arg(long)]
    parallel: bool,
    /// Save it disabled, without a probe
    #[arg(long)]
    disabled: bool,
    /// Save it without a probe
    #[arg(long)]
    no_probe: bool,
    #[command(flatten)]
    settings: Settings,
}

impl Add {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let mut patch = self.settings.patch();
        patch.enabled = self.disabled.then_some(false);
        patch.parallel = self.parallel.then_some(true);
        let definition = match (non_blank(self.command), non_blank(self.url)) {
            (Some(command), None) => {
                let has_http_settings = patch.drop_http_settings();
                let has_http_transport = !matches!(self.transport, None | Some(Transport::Stdio));
                if has_http_settings || has_http_transport || !self.header.is_empty() {
                    output::warn(
                        "The flags for HTTP servers do not apply to --command, and were left out.",
                    );
                }
                let env = pairs("--env", &self.env)?;
                ServerDefinition::stdio(&command, self.arg, env, self.cwd.as_deref())
            }
            (None, Some(url)) => {
                if !self.arg.is_empty() || !self.env.is_empty() || self.cwd.is_some() {
                    output::warn(
                        "--arg, --env and --cwd do not apply to --url, and were left out.",
                    );
                }
                let headers = pairs("--header", &self.header)?;
                ServerDefinition::remote(&url, self.transport, headers)
            }
            _ => {
                let error = Error::new(ErrorKind::InvalidInput, "Give either --command or --url.");
                return Err(error.with_hint("`openclaw-mcp add --help` has an example of each."));
            }
        };
        let probing = if self.no_probe {
            Probing::Skip
        } else {
            Probing::First
        };
        let adding = mcp.add(&self.name, definition.patched(&patch)?, probing);
        let saved = terminal::waiting(&format!("Starting {}", self.name), adding).await?;
        let code = super::report_saved("Saved", &saved);
        suggest_next_step(&saved, &patch);
        Ok(code)
    }
}

fn non_blank(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

fn suggest_next_step(saved: &Saved, patch: &ServerPatch) {
    let command = |name| command_for(name, &saved.name, "");
    if patch.oauth {
        output::suggest("Log in:", &command("login"));
    } else if saved.probe.is_some() {
        output::suggest("See their arguments:", &command("inspect"));
        output::suggest("Call one:", &format!("{} TOOL KEY=VALUE", command("call")));
    }
}
