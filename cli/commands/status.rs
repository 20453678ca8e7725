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
#[command(after_help = "Examples:\n  openclaw-mcp status --verbose\n  openclaw-mcp status --json")]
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
        let invalid = Error::new(ErrorKind::InvalidConfig, format!("OpenClaw rejects the config at {}.", report.path))
            .with_issues(report.issues.clone())
            .with_hint("`openclaw-mcp doctor` says how to mend each entry. The other servers work here meanwhile.");
        match (self.json, report.issues.is_empty()) {
            (true, true) => output::json(&report),
            (true, false) => {
                let mut failure = output::failure_json(&invalid);
                (failure["path"], failure["servers"]) = (json!(report.path), json!(report.servers));
                output::json(&failure);
            }
            (false, _) => self.print(&report),
        }
        output::warn_of(&[], &report.warnings);
        if self.json || report.issues.is_empty() {
            Ok(output::exit_code(report.issues.is_empty()))
        } else {
            Err(invalid)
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
            server
                .auth_error
                .as_ref()
                .inspect(|error| output::warn(&format!("{}: {error}", server.name)));
        }
        let needs_login = |server: &&ServerStatus| {
            server.enabled
                && server
                    .auth_status
                    .as_ref()
                    .is_some_and(|login| login.state != AuthState::Authorized)
        };
        report
            .servers
            .iter()
            .filter(needs_login)
            .for_each(|server| output::suggest("Log in:", &command_for("login", &server.name, "")));
    }
}

fn row(server: &ServerStatus) -> [(Style, String); 5] {
    let (style, state) = match (server.enabled, server.ok) {
        (false, _) => (FAINT, "disabled"),
        (true, false) => (BAD, "unusable"),
        (true, true) => (GOOD, "enabled"),
    };
    let login = match (&server.auth_status, server.connected_principals) {
        (Some(login), _) => (
            if login.state == AuthState::Authorized {
                GOOD
            } else {
                CAUTION
            },
            json!(login.state).as_str().unwrap_or_default().into(),
        ),
        (None, Some(count)) => (PLAIN, counted(count as usize, "requester")),
        (None, None) => (
            BAD,
            server
                .auth_error
                .as_ref()
                .map(|_| "unreadable".into())
                .unwrap_or_default(),
        ),
    };
    let transport = server
        .transport
        .map(|transport| transport.to_string())
        .unwrap_or_default();
    [
        (STRONG, server.name.clone()),
        (style, state.into()),
        (PLAIN, transport),
        login,
        (PLAIN, server.launch.clone().unwrap_or_default()),
    ]
}

fn details(server: &ServerStatus) -> String {
    let seconds = |timeout: u32| f64::from(timeout) / 1000.0;
    let yes_no = |is_so: bool| if is_so { "yes" } else { "no" };
    let filter = server.tool_filter.clone().unwrap_or_default();
    let patterns = |label: &str, list: &[String]| {
        (!list.is_empty()).then(|| format!("{label}: {}", list.join(", ")))
    };
    let lines = [
        server
            .connection_timeout_ms
            .zip(server.request_timeout_ms)
            .map(|(connect, request)| {
                format!(
                    "timeouts: {} s to connect, {} s a request",
                    seconds(connect),
                    seconds(request)
                )
            }),
        server
            .supports_parallel_tool_calls
            .map(|is_parallel| format!("parallel calls: {}", yes_no(is_parallel))),
        patterns("include", &filter.include),
        patterns("exclude", &filter.exclude),
        server
            .codex
            .as_ref()
            .map(|codex| format!("codex: {}", json!(codex))),
        server.auth_status.as_ref().map(|login| {
            format!(
                "oauth: tokens={} client={}",
                yes_no(login.has_tokens),
                yes_no(login.has_client_information)
            )
        }),
        server
            .auth_status
            .as_ref()
            .and_then(|login| login.expires_at)
            .map(|time| format!("token expires: {}", output::timestamp(time))),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}
