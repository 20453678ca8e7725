//! The routes that edit the `mcp` section as text, and publish it.

use std::sync::Arc;

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use openclaw_mcp_core::{Publication, SectionEdit, SectionText};

use super::{Answer, Ui, UiState, lock};

pub fn routes() -> Router<Arc<Ui>> {
    Router::new()
        .route("/editor", get(editable_section).post(save_edit))
        .route("/editor/check", post(check_edit))
        .route("/publish", post(publish))
        // These replace the whole section and merge nothing. They are for other programs.
        .route("/section", get(section).post(save_section))
        .route("/section/check", post(check_section))
}

async fn editable_section(State(ui): UiState) -> Answer<SectionText> {
    Ok(Json(ui.mcp.editable_section().await?))
}

async fn check_edit(State(ui): UiState, Json(edit): Json<SectionEdit>) -> Answer<()> {
    ui.mcp.check_section_edit(&edit).await?;
    Ok(Json(()))
}

/// Answers with the warnings.
async fn save_edit(State(ui): UiState, Json(edit): Json<SectionEdit>) -> Answer<Vec<String>> {
    Ok(Json(ui.mcp.save_section_edit(&edit).await?))
}

async fn publish(State(ui): UiState) -> Answer<Publication> {
    let removed: Vec<String> = lock(&ui.seen_servers).iter().cloned().collect();
    Ok(Json(ui.mcp.publish(&ui.gateway, &removed).await?))
}

async fn section(State(ui): UiState) -> Answer<SectionText> {
    Ok(Json(ui.mcp.section_text().await?))
}

async fn check_section(State(ui): UiState, Json(edited): Json<SectionText>) -> Answer<()> {
    ui.mcp.check_section_text(&edited.text).await?;
    Ok(Json(()))
}

async fn save_section(State(ui): UiState, Json(edited): Json<SectionText>) -> Answer<SectionText> {
    ui.mcp.save_section_text(&edited).await?;
    Ok(Json(ui.mcp.section_text().await?))
}
