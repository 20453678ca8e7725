//! `status` prints how each server would be reached.

use std::process::ExitCode;

use anstyle::Style;
use clap::Args;
use openclaw_mcp_core::{
    AuthState, Error, ErrorKind, OpenClawMcp, Result, ServerStatus, StatusReport,
};
use serde_json::json;

use crate::hints::command_for;
use crate::output::{self, BAD, CAUTION, FAINT, GOOD, PLAIN, STRONG, counted};

/// Show how each server would be reached, without connecting
#[derive(Args)]
#[command(after_help = "Examples:
  openclaw-mcp status --verbose
  openclaw-mcp status --json")]
pub struct Status {
    /// Also show timeouts, filters and login details
    #[arg(short, long)]
    verbose: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Status {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let report = mcp.status().await?;
        let is_valid = report.issues.is_empty();
        if !self.json {
            self.print(&report);
        } else if is_valid {
            output::json(&report);
        } else {
            let mut failure = output::failure_json(&invalid_config(&report));
            failure["path"] = json!(report.path);
            failure["servers"] = json!(report.servers);
            output::json(&failure);
        }
        output::warn_of(&[], &report.warnings);
        // The JSON holds the error already.
        if is_valid || self.json {
            Ok(output::exit_code(is_valid))
        } else {
            Err(invalid_config(&report))
        }
    }

    fn print(&self, report: &StatusReport) {
        if report.servers.is_empty() {
            return output::no_servers(&report.path);
        }
        output::line(output::table(
            ["NAME", "STATE", "TRANSPORT", "LOGIN", "LAUNCH"],
            report.servers.iter().map(row),
        ));
        for server in &report.servers {
            if self.verbose {
                output::line(format_args!(
                    "\n{}\n{}",
                    output::styled(STRONG, &output::plain(&server.name)),
                    output::indented(&details(server), PLAIN, 2)
                ));
            }
            if let Some(error) = &server.auth_error {
                output::warn(&format!("{}: {error}", server.name));
            }
        }
        for server in &report.servers {
            if let Some(login) = &server.auth_status
                && login.state != AuthState::Authorized
                && server.enabled
            {
                output::suggest("Log in:", &command_for("login", &server.name, ""));
            }
        }
    }
}

fn invalid_config(report: &StatusReport) -> Error {
    let message = format!("OpenClaw rejects the config at {}.", report.path);
    let hint = "`openclaw-mcp doctor` says how to mend each entry. \
                The other servers work here meanwhile.";
    Error::new(ErrorKind::InvalidConfig, message)
        .with_issues(report.issues.clone())
        .with_hint(hint)
}

fn row(server: &ServerStatus) -> [(Style, String); 5] {
    let (style, state) = match (server.enabled, server.ok) {
        (false, _) => (FAINT, "disabled"),
        (true, false) => (BAD, "unusable"),
        (true, true) => (GOOD, "enabled"),
    };
    let transport = server.transport.map(|transport| transport.to_string());
    [
        (STRONG, server.name.clone()),
        (style, state.into()),
        (PLAIN, transport.unwrap_or_default()),
        login_cell(server),
        (PLAIN, server.launch.clone().unwrap_or_default()),
    ]
}

fn login_cell(server: &ServerStatus) -> (Style, String) {
    if let Some(login) = &server.auth_status {
        let style = if login.state == AuthState::Authorized {
            GOOD
        } else {
            CAUTION
        };
        // The table uses the same word as the JSON.
        let state = json!(login.state);
        (style, state.as_str().unwrap_or("").into())
    } else if let Some(count) = server.connected_principals {
        (PLAIN, counted(count as usize, "requester"))
    } else if server.auth_error.is_some() {
        (BAD, "unreadable".into())
    } else {
        (PLAIN, String::new())
    }
}

fn details(server: &ServerStatus) -> String {
    let seconds = |timeout_ms: u32| f64::from(timeout_ms) / 1000.0;
    let yes_no = |is_so: bool| if is_so { "yes" } else { "no" };
    let mut lines = Vec::new();
    if let Some(connect) = server.connection_timeout_ms.map(seconds)
        && let Some(request) = server.request_timeout_ms.map(seconds)
    {
        lines.push(format!(
            "timeouts: {connect} s to connect, {request} s a request"
        ));
    }
    if let Some(is_parallel) = server.supports_parallel_tool_calls {
        lines.push(format!("parallel calls: {}", yes_no(is_parallel)));
    }
    if let Some(filter) = &server.tool_filter {
        if !filter.include.is_empty() {
            lines.push(format!("include: {}", filter.include.join(", ")));
        }
        if !filter.exclude.is_empty() {
            lines.push(format!("exclude: {}", filter.exclude.join(", ")));
        }
    }
    if let Some(codex) = &server.codex {
        lines.push(format!("codex: {}", json!(codex)));
    }
    if let Some(login) = &server.auth_status {
        let tokens = yes_no(login.has_tokens);
        let client = yes_no(login.has_client_information);
        lines.push(format!("oauth: tokens={tokens} client={client}"));
        if let Some(time) = login.expires_at {
            lines.push(format!("token expires: {}", output::timestamp(time)));
        }
    }
    lines.join("\n")
}
