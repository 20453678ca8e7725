//! The routes that add servers: from a form, a pasted snippet or the index.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};
use openclaw_mcp_core::{
    Error, ErrorKind, IndexInput, IndexMatch, IndexMatches, IndexSource, NewServer, Probing,
    Result, Saved, ServerForm, SnippetOptions, parse_headers, parse_variables,
};
use serde::{Deserialize, Serialize};

use super::settings_api::ServerName;
use super::{Answer, Ui, UiState};

#[derive(Deserialize)]
struct FilledForm {
    form: ServerForm,
    probing: Probing,
}

#[derive(Deserialize)]
struct PastedSnippet {
    text: String,
    /// Empty if the snippet is to name its own servers.
    name: String,
    variables: String,
    headers: String,
    probing: Probing,
}

#[derive(Deserialize)]
struct Search {
    words: String,
}

#[derive(Deserialize)]
struct RecordId {
    id: String,
    source: Option<IndexSource>,
}

#[derive(Serialize)]
struct Record {
    about: IndexMatch,
    source: IndexSource,
    /// The values that it cannot do without.
    inputs: Vec<IndexInput>,
}

/// A record of the index, with what the user has typed for it.
#[derive(Deserialize)]
struct FilledRecord {
    #[serde(flatten)]
    record: RecordId,
    name: String,
    values: HashMap<String, String>,
    /// More values, as the lines of a `.env` file.
    variables: String,
}

#[derive(Serialize)]
struct Preview {
    lines: Vec<String>,
    notes: Vec<String>,
}

#[derive(Deserialize)]
struct ApprovedRecord {
    filled: FilledRecord,
    /// The lines of the preview that the user has agreed to.
    approved: Vec<String>,
    probing: Probing,
}

/// A saved server. Its definition is left out, which is masked less than the page needs.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Added {
    name: String,
    /// How many tools it offered, if it was probed.
    tool_count: Option<u32>,
    needs_login: bool,
    warnings: Vec<String>,
}

impl From<Saved> for Added {
    fn from(saved: Saved) -> Self {
        let probed = saved
            .probe
            .as_ref()
            .and_then(|report| report.servers.first());
        Self {
            tool_count: probed.map(|server| server.tools),
            needs_login: saved.needs_login(),
            name: saved.name,
            warnings: saved.warnings,
        }
    }
}

pub fn routes() -> Router<Arc<Ui>> {
    Router::new()
        .route("/add/form", post(add_from_form))
        .route("/add/snippet", post(add_from_snippet))
        .route("/add/record", post(add_from_index))
        .route("/add/find-transport", post(find_transport))
        .route("/index/search", post(search))
        .route("/index/record", post(record))
        .route("/index/preview", post(preview))
}

async fn add(ui: &Ui, servers: Vec<NewServer>, probing: Probing) -> Answer<Vec<Added>> {
    let all_saved = ui.mcp.add_servers(servers, probing).await?;
    Ok(Json(all_saved.into_iter().map(Added::from).collect()))
}

async fn add_from_form(State(ui): UiState, Json(filled): Json<FilledForm>) -> Answer<Vec<Added>> {
    add(&ui, vec![filled.form.new_server()?], filled.probing).await
}

async fn add_from_snippet(
    State(ui): UiState,
    Json(pasted): Json<PastedSnippet>,
) -> Answer<Vec<Added>> {
    let mut options = SnippetOptions::default();
    options.name = Some(pasted.name).filter(|name| !name.trim().is_empty());
    options.env = parse_variables(&pasted.variables)?.into_iter().collect();
    options.headers = parse_headers(&pasted.headers)?.into_iter().collect();
    let servers = ui.mcp.servers_in_snippet(&pasted.text, &options).await?;
    add(&ui, servers, pasted.probing).await
}

/// Saves the transport of a server that could not be probed before its login.
async fn find_transport(State(ui): UiState, Json(server): Json<ServerName>) -> Answer<()> {
    // The probe that the page makes next reports a server that does not answer.
    ui.mcp.find_transport(&server.name).await?;
    Ok(Json(()))
}

async fn search(State(ui): UiState, Json(search): Json<Search>) -> Answer<IndexMatches> {
    Ok(Json(ui.mcp.search_index(&search.words).await?))
}

async fn record(State(ui): UiState, Json(wanted): Json<RecordId>) -> Answer<Record> {
    let record = ui.mcp.index_record(&wanted.id, wanted.source).await?;
    Ok(Json(Record {
        inputs: record.missing_values(&HashMap::new()),
        source: record.source,
        about: record.about,
    }))
}

async fn server_from_index(ui: &Ui, filled: FilledRecord) -> Result<NewServer> {
    let mut given = filled.values;
    given.extend(parse_variables(&filled.variables)?);
    let RecordId { id, source } = filled.record;
    let record = ui.mcp.index_record(&id, source).await?;
    ui.mcp
        .server_from_index(&filled.name, &record, &given)
        .await
}

async fn preview(State(ui): UiState, Json(filled): Json<FilledRecord>) -> Answer<Preview> {
    let server = server_from_index(&ui, filled).await?;
    Ok(Json(Preview {
        lines: server.preview(),
        notes: server.notes,
    }))
}

async fn add_from_index(
    State(ui): UiState,
    Json(record): Json<ApprovedRecord>,
) -> Answer<Vec<Added>> {
    let mut server = server_from_index(&ui, record.filled).await?;
    // The index was read again for this request.
    if server.preview() != record.approved {
        let message = "The record has changed since it was shown, so nothing was run or saved.";
        let error = Error::new(ErrorKind::Conflict, message).with_hint("Review it again.");
        return Err(error.into());
    }
    // The preview has shown the notes.
    server.notes.clear();
    add(&ui, vec![server], record.probing).await
}
