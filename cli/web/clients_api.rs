//! The routes that edit groups, and keep other clients' configs in step.

use std::sync::Arc;

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use openclaw_mcp_core::{
    Client, Probing, RememberedFile, Secrets, ServerPatch, SyncOptions, SyncedFile,
};
use serde::{Deserialize, Serialize};

use super::{Answer, Ui, UiState};
use crate::own_path::own_path;

#[derive(Serialize)]
struct Clients {
    /// The clients that have a config file of their own.
    known: Vec<Client>,
    files: Vec<RememberedFile>,
}

#[derive(Serialize)]
struct ServerGroups {
    name: String,
    groups: Vec<String>,
    /// Why its groups cannot be read.
    problem: Option<String>,
}

#[derive(Deserialize)]
struct Membership {
    server: String,
    group: String,
}

#[derive(Deserialize)]
struct SyncOfFile {
    client: Client,
    path: String,
    options: SyncOptions,
}

pub fn routes() -> Router<Arc<Ui>> {
    Router::new()
        .route("/clients", get(clients))
        .route("/clients/sync", post(sync))
        .route("/clients/sync-file", post(sync_file))
        .route("/groups", get(groups))
        .route("/groups/join", post(join_group))
        .route("/groups/leave", post(leave_group))
}

async fn clients(State(ui): UiState) -> Answer<Clients> {
    let mut known = Vec::new();
    for client in Client::targets() {
        if ui.mcp.file_of(client).await.is_some() {
            known.push(client);
        }
    }
    let files = ui.mcp.remembered_files().await?;
    Ok(Json(Clients { known, files }))
}

async fn sync(State(ui): UiState, Json(mut options): Json<SyncOptions>) -> Answer<Vec<SyncedFile>> {
    options.proxy_program = Some(own_path()?);
    Ok(Json(ui.mcp.sync(&options).await?.files))
}

/// Answers in the same shape as [`sync`].
async fn sync_file(
    State(ui): UiState,
    Json(mut sync): Json<SyncOfFile>,
) -> Answer<Vec<SyncedFile>> {
    sync.options.proxy_program = Some(own_path()?);
    let file = ui
        .mcp
        .sync_remembered_file(sync.client, &sync.path, &sync.options)
        .await?;
    Ok(Json(vec![file]))
}

async fn groups(State(ui): UiState) -> Answer<Vec<ServerGroups>> {
    let mut listing = ui.mcp.list(None, Secrets::Revealed).await?;
    listing.sort_by_name();
    let mut servers = Vec::new();
    for server in listing.servers {
        let groups = server.definition.groups();
        servers.push(ServerGroups {
            name: server.name,
            problem: groups.as_ref().err().map(|error| error.with_advice()),
            groups: groups.unwrap_or_default(),
        });
    }
    Ok(Json(servers))
}

async fn join_group(State(ui): UiState, Json(member): Json<Membership>) -> Answer<Vec<String>> {
    let mut patch = ServerPatch::default();
    patch.group = vec![member.group];
    configure(&ui, &member.server, &patch).await
}

async fn leave_group(State(ui): UiState, Json(member): Json<Membership>) -> Answer<Vec<String>> {
    let mut patch = ServerPatch::default();
    patch.ungroup = vec![member.group];
    configure(&ui, &member.server, &patch).await
}

/// Answers with the warnings of the change.
async fn configure(ui: &Ui, server: &str, patch: &ServerPatch) -> Answer<Vec<String>> {
    let saved = ui.mcp.configure(server, patch, Probing::Skip).await?;
    Ok(Json(saved.warnings))
}
