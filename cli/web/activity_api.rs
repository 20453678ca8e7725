//! The routes that read the recorded calls, and the logs of servers.

use std::sync::Arc;

use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};
use openclaw_mcp_core::display::printable_line;
use openclaw_mcp_core::{ActivityQuery, ActivityRecord, LogLine, LogQuery};
use serde::{Deserialize, Serialize};

use super::{Answer, Ui, UiState};

const MAX_RECORDS: usize = 200;
/// All that is kept of one server.
const MAX_LINES: usize = 2000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ActivityFilter {
    server: Option<String>,
    since_ms: Option<u64>,
}

#[derive(Serialize)]
struct Activity {
    /// The latest records, newest first.
    records: Vec<ActivityRecord>,
    /// How many records match.
    total: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LogFilter {
    server: Option<String>,
    after_id: Option<u64>,
}

pub fn routes() -> Router<Arc<Ui>> {
    Router::new()
        .route("/activity", post(activity))
        .route("/logs", post(logs))
}

async fn activity(State(ui): UiState, Json(filter): Json<ActivityFilter>) -> Answer<Activity> {
    let mut query = ActivityQuery::default();
    query.server = filter.server;
    query.since_ms = filter.since_ms;
    let mut records = ui.mcp.activity(&query).await?;
    let total = records.len();
    records.reverse();
    records.truncate(MAX_RECORDS);
    for record in &mut records {
        record.client = printable_line(&record.client).into_owned();
        record.tool = printable_line(&record.tool).into_owned();
    }
    Ok(Json(Activity { records, total }))
}

/// The latest lines, oldest first.
async fn logs(State(ui): UiState, Json(filter): Json<LogFilter>) -> Answer<Vec<LogLine>> {
    let mut query = LogQuery::default();
    query.server = filter.server;
    query.after_id = filter.after_id;
    let mut lines = ui.mcp.server_logs(&query).await?;
    lines.drain(..lines.len().saturating_sub(MAX_LINES));
    for line in &mut lines {
        line.text = printable_line(&line.text).into_owned();
    }
    Ok(Json(lines))
}
