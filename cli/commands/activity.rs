//! `activity`: prints the recorded tool calls.

use std::process::ExitCode;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anstyle::Style;
use clap::Args;
use openclaw_mcp_core::{ActivityQuery, ActivityRecord, OpenClawMcp, Result};

use crate::output::{self, BAD, CAUTION, FAINT, GOOD, PLAIN, STRONG};

/// Print the tool calls of every `proxy` and `call`, without their arguments or results
#[derive(Args)]
#[command(after_help = "Examples:
  openclaw-mcp activity
  openclaw-mcp activity --server memory --since 1h --json")]
pub struct Activity {
    /// Only the calls to this server
    #[arg(long = "server", value_name = "SERVER")]
    name: Option<String>,
    /// Only the calls within this time, such as 30m, 1h or 2d
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    since: Option<Duration>,
    /// Print the calls as a JSON list
    #[arg(long)]
    json: bool,
}

impl Activity {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let mut query = ActivityQuery::default();
        query.server = self.name;
        query.since_ms = self.since.map(time_before_now_ms);
        let records = mcp.activity(&query).await?;
        if self.json {
            output::json(&records);
        } else if records.is_empty() {
            output::remark("No calls were found.");
        } else {
            let heading = ["TIME", "CLIENT", "SERVER", "TOOL", "TOOK", "OUTCOME"];
            output::line(output::table(heading, records.into_iter().map(row)));
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// In milliseconds since 1970.
fn time_before_now_ms(duration: Duration) -> u64 {
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    now.unwrap_or_default().saturating_sub(duration).as_millis() as u64
}

fn row(record: ActivityRecord) -> [(Style, String); 6] {
    let duration = match record.approval {
        Some(_) => String::new(),
        None => format!("{} ms", record.duration_ms),
    };
    let outcome = outcome(&record);
    [
        (FAINT, output::timestamp(record.time_ms)),
        (PLAIN, record.client),
        (STRONG, record.server.unwrap_or_else(|| "-".into())),
        (PLAIN, record.tool),
        (PLAIN, duration),
        outcome,
    ]
}

fn outcome(record: &ActivityRecord) -> (Style, String) {
    match (&record.approval, &record.decided_by) {
        (Some(approval), Some(decider)) => (CAUTION, format!("approval: {approval} ({decider})")),
        (Some(approval), None) => (CAUTION, format!("approval: {approval}")),
        (None, _) if record.outcome == "ok" => (GOOD, record.outcome.clone()),
        (None, _) => (BAD, record.outcome.clone()),
    }
}
