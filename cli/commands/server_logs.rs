//! `logs`: prints what the processes of servers wrote to stderr.

use std::process::ExitCode;
use std::time::Duration;

use clap::Args;
use openclaw_mcp_core::{LogLine, LogQuery, OpenClawMcp, Result};

use crate::output::{self, FAINT, STRONG};
use crate::signals::until_stopped;

const FOLLOW_INTERVAL: Duration = Duration::from_millis(250);

/// Print what servers wrote to stderr, without their secrets
#[derive(Args)]
#[command(after_help = "Examples:\n  openclaw-mcp logs\n  openclaw-mcp logs memory --follow")]
pub struct Logs {
    /// Only this server
    #[arg(value_name = "SERVER")]
    name: Option<String>,
    /// Keep printing new lines until Ctrl-C
    #[arg(long, short)]
    follow: bool,
}

impl Logs {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let mut query = LogQuery::default();
        query.server = self.name;
        if self.follow {
            until_stopped(follow(mcp, query)).await?;
            return Ok(ExitCode::SUCCESS);
        }
        let lines = mcp.server_logs(&query).await?;
        if lines.is_empty() {
            output::remark("No output was found.");
        }
        print(&lines);
        Ok(ExitCode::SUCCESS)
    }
}

/// Returns only once nobody reads the output any more.
async fn follow(mcp: &OpenClawMcp, mut query: LogQuery) -> Result<()> {
    let mut last_id = 0;
    while output::is_stdout_open() {
        let lines = mcp.server_logs(&query).await?;
        print(&lines);
        if let Some(last) = lines.last() {
            last_id = last.id;
        }
        query.after_id = Some(last_id);
        tokio::time::sleep(FOLLOW_INTERVAL).await;
    }
    Ok(())
}

fn print(lines: &[LogLine]) {
    for line in lines {
        let time = output::styled(FAINT, &output::timestamp(line.time_ms));
        let server = output::styled(STRONG, &output::plain(&line.server));
        let text = output::plain(&line.text);
        output::line(format_args!("{time} {server} {text}"));
    }
}
