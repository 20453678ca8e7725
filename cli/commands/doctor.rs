//! `doctor` prints what keeps servers from working.

use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{DoctorOptions, DoctorReport, Finding, OpenClawMcp, Result, Severity};

use super::flags::GatewayFlags;
use crate::output::{self, BAD, CAUTION, COMMAND, FAINT, GOOD, PLAIN, STRONG};
use crate::terminal;

/// Look for what keeps servers from working, and say how to mend it
#[derive(Args)]
#[command(after_help = "Examples:
  openclaw-mcp doctor --probe
  openclaw-mcp doctor --gateway
  openclaw-mcp doctor --fix --move-secrets")]
pub struct Doctor {
    /// The server; all of them if left out
    name: Option<String>,
    /// Also connect to each enabled server
    #[arg(long)]
    probe: bool,
    /// Rewrite retired and miscased keys, and import retired OAuth files
    #[arg(long)]
    fix: bool,
    /// Move literal secrets to the .env file of the state directory, and leave references
    #[arg(long, requires = "fix")]
    move_secrets: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also check the Gateway: its address, secret, pairing and scopes
    #[arg(long)]
    gateway: bool,
    #[command(flatten)]
    gateway_flags: GatewayFlags,
}

impl Doctor {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let mut options = DoctorOptions::default();
        options.name = self.name;
        options.probe = self.probe;
        options.fix = self.fix;
        options.move_secrets = self.move_secrets;
        let gateway = self.gateway_flags.options(mcp)?;
        if self.gateway || gateway.url.is_some() {
            options.gateway = Some(gateway);
        }
        let report = terminal::waiting("Checking", mcp.doctor(&options)).await?;
        if self.json {
            output::json(&report)
        } else {
            print(&report)
        }
        Ok(output::exit_code(report.ok))
    }
}

fn print(report: &DoctorReport) {
    for done in &report.fixed {
        let label = output::styled(GOOD, "fixed:");
        output::line(format_args!("{label} {}", output::styled(PLAIN, done)));
    }
    if report.servers.is_empty() && report.gateway.is_none() {
        output::no_servers(&report.path);
    }
    for server in report.servers.iter().chain(&report.gateway) {
        let verdict = if server.ok {
            output::styled(GOOD, "ok")
        } else {
            output::styled(BAD, "failed")
        };
        output::line(format_args!(
            "{}: {verdict}",
            output::styled(STRONG, &output::plain(&server.name))
        ));
        for finding in &server.issues {
            print_finding(finding, 2);
        }
    }
    for finding in &report.findings {
        print_finding(finding, 0);
    }
}

fn print_finding(finding: &Finding, indent: usize) {
    let label = match finding.level {
        Severity::Error => output::styled(BAD, "error:"),
        Severity::Warning => output::styled(CAUTION, "warning:"),
        _ => output::styled(FAINT, "info:"),
    };
    output::line(format_args!(
        "{}{label} {}",
        " ".repeat(indent),
        output::indented(&finding.message, PLAIN, indent).trim_start()
    ));
    if let Some(hint) = &finding.hint {
        output::line(output::indented(hint, COMMAND, indent + 2));
    }
}
