//! The routes that list our changes to the registry, and take one back.

use std::sync::Arc;

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use openclaw_mcp_core::{Error, ErrorKind};
use serde::{Deserialize, Serialize};

use super::{Answer, Ui, UiState};

/// A change without its values, which can be large.
#[derive(Serialize)]
struct ListedChange {
    id: u64,
    at: String,
    summary: String,
}

#[derive(Deserialize)]
struct ChangeId {
    id: u64,
}

#[derive(Serialize)]
struct ValueDiff {
    path: String,
    diff: Vec<String>,
}

pub fn routes() -> Router<Arc<Ui>> {
    Router::new()
        .route("/history", get(history))
        .route("/history/diff", post(diff))
        .route("/history/undo", post(undo))
}

async fn history(State(ui): UiState) -> Answer<Vec<ListedChange>> {
    let entries = ui.mcp.history().await?;
    let changes = entries.into_iter().map(|entry| ListedChange {
        id: entry.id,
        at: entry.at,
        summary: entry.summary,
    });
    Ok(Json(changes.collect()))
}

async fn diff(State(ui): UiState, Json(change): Json<ChangeId>) -> Answer<Vec<ValueDiff>> {
    let entries = ui.mcp.history().await?;
    let Some(entry) = entries.into_iter().find(|entry| entry.id == change.id) else {
        let message = "That change is no longer in the history.";
        return Err(Error::new(ErrorKind::NotFound, message).into());
    };
    let diffs = entry.changes.into_iter().map(|value| ValueDiff {
        diff: value.diff(),
        path: value.path,
    });
    Ok(Json(diffs.collect()))
}

/// Answers with the warnings of the undo.
async fn undo(State(ui): UiState, Json(change): Json<ChangeId>) -> Answer<Vec<String>> {
    Ok(Json(ui.mcp.undo(Some(change.id)).await?.warnings))
}
