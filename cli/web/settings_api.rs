//! The routes that show and change saved servers. Names travel in bodies, where any text is safe.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use openclaw_mcp_core::{
    DoctorOptions, Finding, FormEdit, Inspection, OverviewRow, Probing, Saved, ServerDefinition,
    ServerPatch, ViewDescriptor,
};
use serde::{Deserialize, Serialize};

use super::{Answer, Ui, UiState, lock};
use crate::hints::command_for;

#[derive(Deserialize)]
pub struct ServerName {
    pub name: String,
}

#[derive(Deserialize)]
struct ServerNames {
    names: Vec<String>,
}

#[derive(Deserialize)]
struct Repair {
    /// The server's name.
    name: String,
    kind: RepairKind,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum RepairKind {
    Keys,
    Secrets,
}

#[derive(Deserialize)]
struct ServerSwitch {
    name: String,
    enabled: bool,
}

#[derive(Deserialize)]
struct ToolSwitch {
    /// The server's name.
    name: String,
    tool: String,
    enabled: bool,
}

#[derive(Deserialize)]
struct NewServer {
    name: String,
    definition: ServerDefinition,
    probing: Probing,
}

/// All that the page shows. It asks for this again and again.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PageState {
    path: String,
    revision: String,
    apps_enabled: bool,
    findings: Vec<Finding>,
    servers: Vec<ServerRow>,
    recorded_views: Vec<ViewDescriptor>,
    live_views: Vec<String>,
    login_failures: HashMap<String, String>,
    sandbox_sources: String,
}

#[derive(Serialize)]
struct ServerRow {
    #[serde(flatten)]
    overview: OverviewRow,
    snippets: Vec<Snippet>,
}

/// A command that is safe to paste into a shell.
#[derive(Serialize)]
struct Snippet {
    label: &'static str,
    command: String,
}

impl ServerRow {
    fn new(overview: OverviewRow) -> Self {
        let snippet = |label, command, flags| Snippet {
            label,
            command: command_for(command, &overview.status.name, flags),
        };
        let mut snippets = vec![
            snippet("Check", "doctor", "--probe"),
            snippet("Inspect", "inspect", ""),
            snippet("Show", "show", ""),
        ];
        if overview.status.auth.is_some() {
            snippets.push(snippet("Log in", "login", ""));
        }
        Self { overview, snippets }
    }
}

pub fn routes() -> Router<Arc<Ui>> {
    Router::new()
        .route("/state", get(state))
        .route("/servers/add", post(add))
        .route("/servers/remove", post(remove))
        .route("/servers/enable", post(enable))
        .route("/servers/probe", post(probe))
        .route("/servers/revision", post(revision))
        .route("/servers/tools", post(tools))
        .route("/servers/offer-tool", post(offer_tool))
        .route("/servers/token-costs", post(token_costs))
        .route("/servers/form", post(form))
        .route("/servers/save-form", post(save_form))
        .route("/servers/repair", post(repair))
}

async fn state(State(ui): UiState) -> Answer<PageState> {
    let overview = ui.mcp.overview().await?;
    for server in &overview.servers {
        lock(&ui.seen_servers).insert(server.status.name.clone());
    }
    let mut recorded_views = Vec::new();
    if overview.apps_enabled {
        // A damaged record must not cost the whole page. The next run of an App warns of it.
        match ui.apps.recorded_views().await {
            Ok(views) => recorded_views = views,
            Err(error) => tracing::debug!(%error, "the page lists no recent Apps"),
        }
    }
    Ok(Json(PageState {
        path: overview.path,
        revision: overview.revision,
        apps_enabled: overview.apps_enabled,
        findings: overview.findings,
        servers: overview.servers.into_iter().map(ServerRow::new).collect(),
        recorded_views,
        live_views: ui.apps.view_ids(),
        login_failures: lock(&ui.logins).failures.clone(),
        sandbox_sources: ui.sandbox_sources(),
    }))
}

/// The answer to a change. It leaves out the definition, which is masked less than the page needs.
fn warnings_of(saved: Saved) -> Answer<Vec<String>> {
    Ok(Json(saved.warnings))
}

async fn add(State(ui): UiState, Json(new): Json<NewServer>) -> Answer<Vec<String>> {
    warnings_of(ui.mcp.add(&new.name, new.definition, new.probing).await?)
}

async fn remove(State(ui): UiState, Json(server): Json<ServerName>) -> Answer<Vec<String>> {
    warnings_of(ui.mcp.unset(&server.name).await?)
}

async fn enable(State(ui): UiState, Json(switch): Json<ServerSwitch>) -> Answer<Vec<String>> {
    let mut patch = ServerPatch::default();
    patch.enabled = Some(switch.enabled);
    let saved = ui
        .mcp
        .configure(&switch.name, &patch, Probing::Skip)
        .await?;
    warnings_of(saved)
}

async fn probe(State(ui): UiState, Json(server): Json<ServerName>) -> Answer<Inspection> {
    Ok(Json(ui.runtime.probe(&server.name).await?))
}

async fn revision(State(ui): UiState, Json(server): Json<ServerName>) -> Answer<String> {
    Ok(Json(ui.mcp.server_revision(&server.name).await?))
}

/// The tools of a server that was probed, under its current filter.
async fn tools(State(ui): UiState, Json(server): Json<ServerName>) -> Answer<Inspection> {
    ui.runtime.reload().await?;
    Ok(Json(ui.runtime.inspect(&server.name).await?))
}

async fn token_costs(
    State(ui): UiState,
    Json(servers): Json<ServerNames>,
) -> Answer<HashMap<String, u32>> {
    Ok(Json(ui.runtime.known_token_costs(&servers.names).await?))
}

async fn form(State(ui): UiState, Json(server): Json<ServerName>) -> Answer<FormEdit> {
    Ok(Json(ui.mcp.server_form(&server.name).await?))
}

async fn save_form(State(ui): UiState, Json(edit): Json<FormEdit>) -> Answer<Vec<String>> {
    Ok(Json(ui.mcp.save_server_form(&edit).await?))
}

/// Answers with what was changed, a sentence each.
async fn repair(State(ui): UiState, Json(repair): Json<Repair>) -> Answer<Vec<String>> {
    let mut options = DoctorOptions::default();
    options.name = Some(repair.name);
    match repair.kind {
        RepairKind::Keys => options.fix = true,
        RepairKind::Secrets => options.move_secrets = true,
    }
    Ok(Json(ui.mcp.doctor(&options).await?.fixed))
}

async fn offer_tool(State(ui): UiState, Json(switch): Json<ToolSwitch>) -> Answer<Vec<String>> {
    let saved = if switch.enabled {
        ui.runtime.offer_tool(&switch.name, &switch.tool).await?
    } else {
        ui.runtime.hide_tool(&switch.name, &switch.tool).await?
    };
    warnings_of(saved)
}
