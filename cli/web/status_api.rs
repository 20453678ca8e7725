//! The routes that show which servers run, and that control the daemon.

use std::sync::Arc;

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use openclaw_mcp_adapters::daemon::{DaemonControl, DaemonProcess};
use openclaw_mcp_core::LiveServer;
use serde::Serialize;

use super::settings_api::ServerName;
use super::{Answer, Ui, UiState};
use crate::commands::detached_daemon_command;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    daemon: Option<DaemonProcess>,
    /// Why the daemon cannot be asked, as when it has another version.
    daemon_problem: Option<String>,
    servers: Vec<LiveServer>,
}

pub fn routes() -> Router<Arc<Ui>> {
    Router::new()
        .route("/status", get(status))
        .route("/daemon/start", post(start_daemon))
        .route("/daemon/stop", post(stop_daemon))
        .route("/daemon/stop-server", post(stop_server))
}

async fn status(State(ui): UiState) -> Answer<Status> {
    let mut status = Status::default();
    let mut shared = Vec::new();
    match DaemonControl::new(&ui.mcp).status().await {
        Ok(Some(daemon)) => {
            status.daemon = Some(daemon.process);
            shared = daemon.servers;
        }
        Ok(None) => {}
        Err(error) => status.daemon_problem = Some(error.with_advice()),
    }
    status.servers = ui.runtime.live_servers(&shared);
    Ok(Json(status))
}

async fn start_daemon(State(ui): UiState) -> Answer<DaemonProcess> {
    let command = detached_daemon_command(&ui.mcp)?;
    Ok(Json(DaemonControl::new(&ui.mcp).start(&command).await?))
}

async fn stop_daemon(State(ui): UiState) -> Answer<Option<DaemonProcess>> {
    Ok(Json(DaemonControl::new(&ui.mcp).stop().await?))
}

/// Gives the number of copies that were stopped, or null if no daemon runs.
async fn stop_server(State(ui): UiState, Json(server): Json<ServerName>) -> Answer<Option<usize>> {
    let control = DaemonControl::new(&ui.mcp);
    Ok(Json(control.restart_servers(Some(&server.name)).await?))
}
