//! `add` saves a new server: from a command line, a URL, a README's snippet or the index.

use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_adapters::files;
use openclaw_mcp_core::{
    Error, ErrorKind, IndexSource, NewServer, OpenClawMcp, Probing, Result, Saved,
    ServerDefinition, ServerPatch, SnippetOptions, Transport,
};

use super::flags::{Settings, header_pairs, pairs, required_items};
use super::login::{Login, Outcome};
use super::{add_from_index, probe};
use crate::hints::command_for;
use crate::{output, terminal};

const STDIN: &str = "-";

/// Add a server. It is probed first, and saved only if it answers
#[derive(Args)]
#[command(
    override_usage = "openclaw-mcp add [OPTIONS] <NAME> -- <COMMAND> [ARGS]...
       openclaw-mcp add [OPTIONS] <NAME> <URL>
       openclaw-mcp add [OPTIONS] [NAME] -
       openclaw-mcp add [OPTIONS] <NAME> --from-index <ID>"
)]
#[command(after_help = "Examples:
  openclaw-mcp add memory -- npx -y @modelcontextprotocol/server-memory
  openclaw-mcp add docs https://docs.example/mcp
  openclaw-mcp add api https://api.example/mcp --header 'Authorization=Bearer ${API_TOKEN}'
  openclaw-mcp add - < snippet.json
  openclaw-mcp add weather --from-index com.example/weather")]
pub struct Add {
    /// A name for it, or - for the servers in a README's snippet on stdin
    name: Option<String>,
    /// The URL of an HTTP server, or - for a snippet on stdin
    #[arg(value_name = "URL")]
    target: Vec<String>,
    /// The program of a stdio server, and its arguments
    #[arg(last = true, value_name = "COMMAND")]
    command_line: Vec<String>,
    /// Its id in the index, with or without @VERSION. `search` finds it
    #[arg(long, value_name = "ID", conflicts_with_all = ["command", "url", "transport"])]
    from_index: Option<String>,
    /// Which of its records to use: npm, pypi, oci or remote [default: the first of these]
    #[arg(long, value_name = "KIND", requires = "from_index")]
    source: Option<IndexSource>,
    /// Do not ask before a server from the index is run
    #[arg(long, short)]
    yes: bool,
    /// The program of a stdio server, as OpenClaw takes it
    #[arg(long)]
    command: Option<String>,
    /// One of its arguments; repeat the flag for more
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    arg: Vec<String>,
    /// One of its environment variables, or a value that it asks for; repeat the flag for more
    #[arg(long, short, value_name = "KEY=VALUE")]
    env: Vec<String>,
    /// Its working directory
    #[arg(long, value_name = "PATH")]
    cwd: Option<String>,
    /// The URL of an HTTP server, as OpenClaw takes it: the transport is not found out
    #[arg(long)]
    url: Option<String>,
    /// streamable-http or sse. If left out, both are tried; OpenClaw tries only sse
    #[arg(long, short, value_name = "TYPE")]
    transport: Option<Transport>,
    /// One of its HTTP headers; repeat the flag for more
    #[arg(long, short = 'H', value_name = "KEY=VALUE")]
    header: Vec<String>,
    /// Put it in this group; repeat the flag for more
    #[arg(long, value_name = "GROUP")]
    group: Vec<String>,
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

/// Where the server's definition comes from.
enum Origin {
    Command(String, Vec<String>),
    /// `--url`, which is saved as it is given.
    UrlFlag(String),
    Url(String),
    Snippet,
    Index(String),
}

impl Add {
    pub async fn run(mut self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let origin = self.take_origin()?;
        let mut patch = std::mem::take(&mut self.settings).patch();
        patch.enabled = self.disabled.then_some(false);
        patch.parallel = self.parallel.then_some(true);
        patch.group = required_items("--group", &self.group)?;
        let probing = if self.no_probe {
            Probing::Skip
        } else {
            Probing::First
        };

        let mut servers = match &origin {
            Origin::Command(command, args) => vec![self.local(command, args, &mut patch)?],
            Origin::Url(url) | Origin::UrlFlag(url) => vec![self.remote(url)?],
            Origin::Snippet => self.pasted(mcp).await?,
            Origin::Index(id) => vec![self.published(mcp, id).await?],
        };
        for server in &mut servers {
            server.definition = server.definition.patched(&patch)?;
        }
        let names: Vec<&str> = servers.iter().map(|server| server.name.as_str()).collect();
        let activity = format!("Starting {}", names.join(", "));
        if let (Origin::UrlFlag(_), [server]) = (&origin, servers.as_slice()) {
            let adding = mcp.add(&server.name, server.definition.clone(), probing);
            let saved = terminal::waiting(&activity, adding).await?;
            super::report_saved("Saved", &saved);
            suggest_next_step(&saved);
            return Ok(ExitCode::SUCCESS);
        }

        let all_saved = terminal::waiting(&activity, mcp.add_servers(servers, probing)).await?;
        for saved in &all_saved {
            super::report_saved("Saved", saved);
        }
        let may_log_in = terminal::has_person() && !self.no_probe && !self.disabled;
        let mut all_work = true;
        for saved in &all_saved {
            if may_log_in && saved.needs_login() {
                all_work &= log_in_and_probe(mcp, &saved.name).await?;
            } else {
                suggest_next_step(saved);
            }
        }
        Ok(output::exit_code(all_work))
    }

    /// Afterwards the name is `None` only for a snippet that is to name its own servers.
    fn take_origin(&mut self) -> Result<Origin> {
        let command = non_blank(self.command.take());
        let url = non_blank(self.url.take());
        let has_flag = command.is_some() || url.is_some() || self.from_index.is_some();
        // A name that starts with a dash has to follow `--`.
        if self.name.is_none() && has_flag && self.command_line.len() == 1 {
            self.name = self.command_line.pop();
        }

        let mut origins = Vec::new();
        origins.extend(command.map(|command| Origin::Command(command, Vec::new())));
        origins.extend(url.map(Origin::UrlFlag));
        origins.extend(self.from_index.take().map(Origin::Index));
        match self.command_line.as_slice() {
            [] => {}
            [url] if is_url(url) => origins.push(Origin::Url(url.clone())),
            [command, args @ ..] => origins.push(Origin::Command(command.clone(), args.into())),
        }
        match self.target.as_slice() {
            [] => {}
            [dash] if dash == STDIN => origins.push(Origin::Snippet),
            [url] if is_url(url) || url.starts_with("${") => origins.push(Origin::Url(url.clone())),
            _ => {
                return Err(usage(
                    "A URL starts with https:// or http://, and a command follows --.",
                ));
            }
        }
        if origins.is_empty() && self.name.take_if(|name| name == STDIN).is_some() {
            return Ok(Origin::Snippet);
        }
        if self.name.is_none() {
            return Err(usage("Give the server a name first."));
        }
        match (origins.pop(), origins.is_empty()) {
            (Some(Origin::Command(command, _)), _) if command.trim().is_empty() => {
                Err(usage("The command is empty."))
            }
            (Some(origin), true) => Ok(origin),
            _ => Err(usage(
                "After the name, give exactly one of: -- COMMAND, a URL, -, --from-index, --command or --url.",
            )),
        }
    }

    fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("")
    }

    fn local(&self, command: &str, args: &[String], patch: &mut ServerPatch) -> Result<NewServer> {
        let has_http_settings = patch.drop_http_settings();
        let has_http_transport = !matches!(self.transport, None | Some(Transport::Stdio));
        if has_http_settings || has_http_transport || !self.header.is_empty() {
            output::warn(
                "The flags for HTTP servers do not apply to a command, and were left out.",
            );
        }
        let args = [args, &self.arg].concat();
        let env = pairs("--env", &self.env)?;
        let definition = ServerDefinition::stdio(command, args, env, self.cwd.as_deref());
        Ok(NewServer::new(self.name(), definition))
    }

    fn remote(&self, url: &str) -> Result<NewServer> {
        if !self.arg.is_empty() || !self.env.is_empty() || self.cwd.is_some() {
            output::warn("--arg, --env and --cwd do not apply to a URL, and were left out.");
        }
        let definition = ServerDefinition::remote(url, self.transport, header_pairs(&self.header)?);
        Ok(NewServer::new(self.name(), definition))
    }

    async fn pasted(&self, mcp: &OpenClawMcp) -> Result<Vec<NewServer>> {
        self.refuse_launch_flags()?;
        if terminal::has_person() {
            output::remark(
                "Paste the snippet, and end it with Ctrl-D (on Windows, Ctrl-Z and Enter).",
            );
        }
        let text = files::read_stdin(SnippetOptions::MAX_BYTES as u64)?;
        let mut options = SnippetOptions::default();
        options.name = self.name.clone();
        options.env = pairs("--env", &self.env)?.into_iter().collect();
        options.headers = header_pairs(&self.header)?.into_iter().collect();
        mcp.servers_in_snippet(&text, &options).await
    }

    async fn published(&self, mcp: &OpenClawMcp, id: &str) -> Result<NewServer> {
        self.refuse_launch_flags()?;
        let given = [pairs("--env", &self.env)?, header_pairs(&self.header)?];
        let mut given = given.into_iter().flatten().collect();
        let record =
            terminal::waiting("Reading the index", mcp.index_record(id, self.source)).await?;
        add_from_index::introduce(&record);
        add_from_index::ask_for_values(&record, &mut given).await?;
        let mut server = mcp.server_from_index(self.name(), &record, &given).await?;
        add_from_index::show(&mut server);
        if !self.yes {
            add_from_index::confirm().await?;
        }
        Ok(server)
    }

    fn refuse_launch_flags(&self) -> Result<()> {
        if self.arg.is_empty() && self.cwd.is_none() && self.transport.is_none() {
            return Ok(());
        }
        Err(usage(
            "--arg, --cwd and --transport do not apply to a snippet or to the index.",
        ))
    }
}

fn usage(message: &str) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
        .with_hint("`openclaw-mcp add --help` has an example of each form.")
}

fn is_url(word: &str) -> bool {
    let scheme = word.trim().split_once("://").map(|(scheme, _)| scheme);
    scheme.is_some_and(|scheme| scheme.chars().all(|c| c.is_ascii_alphabetic()))
}

fn non_blank(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

/// Says whether nothing failed.
async fn log_in_and_probe(mcp: &OpenClawMcp, name: &str) -> Result<bool> {
    if Login::to(name).log_in_and_report(mcp).await? != Outcome::LoggedIn {
        return Ok(true);
    }
    let report = terminal::waiting(&format!("Starting {name}"), mcp.find_transport(name)).await?;
    probe::print(&report, probe::Detail::Tools);
    Ok(report.diagnostics.is_empty())
}

fn suggest_next_step(saved: &Saved) {
    let command = |name| command_for(name, &saved.name, "");
    if saved.needs_login() {
        output::suggest("Log in:", &command("login"));
    } else if saved.probe.is_some() {
        output::suggest("See their arguments:", &command("inspect"));
        output::suggest("Call one:", &format!("{} TOOL KEY=VALUE", command("call")));
    }
}
