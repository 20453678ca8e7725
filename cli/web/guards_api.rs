//! The routes that show and set guards, review a pin, and answer held calls.

use std::sync::Arc;

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use openclaw_mcp_core::ports::ApprovalAnswer;
use openclaw_mcp_core::{GuardChange, GuardReport, Guards, Secrets, Transport};
use serde::{Deserialize, Serialize};

use super::settings_api::ServerName;
use super::{Answer, Ui, UiState};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ServerGuards {
    name: String,
    transport: Option<Transport>,
    /// Null if they cannot be read.
    guards: Option<Guards>,
    /// Why they cannot be read.
    problem: Option<String>,
}

#[derive(Deserialize)]
struct GuardForm {
    name: String,
    /// The guards that the form was filled from.
    seen: Option<Guards>,
    change: GuardChange,
}

#[derive(Serialize)]
struct Review {
    digest: String,
    changes: Vec<Change>,
}

#[derive(Serialize)]
struct Change {
    summary: String,
    diff: Vec<String>,
}

#[derive(Deserialize)]
struct Acceptance {
    name: String,
    /// The digest of the review that the user has read.
    digest: String,
}

/// A held call in core's words. A browser would round the numbers in its arguments.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Question {
    id: String,
    text: String,
    expires_at: u64,
}

#[derive(Deserialize)]
struct Decision {
    id: String,
    answer: ApprovalAnswer,
}

pub fn routes() -> Router<Arc<Ui>> {
    Router::new()
        .route("/guards", get(guards).post(save_guards))
        .route("/guards/review", post(review))
        .route("/guards/accept", post(accept))
        .route("/approvals", get(held_calls).post(answer))
}

async fn guards(State(ui): UiState) -> Answer<Vec<ServerGuards>> {
    // A mask could take the place of a pin's digest. Only the guards leave this function.
    let mut listing = ui.mcp.list(None, Secrets::Revealed).await?;
    listing.sort_by_name();
    let mut servers = Vec::new();
    for server in listing.servers {
        let guards = server.definition.guards();
        servers.push(ServerGuards {
            name: server.name,
            transport: server.transport,
            problem: guards.as_ref().err().map(|error| error.with_advice()),
            guards: guards.ok(),
        });
    }
    Ok(Json(servers))
}

async fn save_guards(State(ui): UiState, Json(form): Json<GuardForm>) -> Answer<GuardReport> {
    let report = ui
        .mcp
        .change_seen_guards(&form.name, &form.change, form.seen.as_ref())
        .await?;
    Ok(Json(report))
}

async fn review(State(ui): UiState, Json(server): Json<ServerName>) -> Answer<Review> {
    let review = ui.mcp.review_pin(&server.name).await?;
    let changes = review.changes.into_iter().map(|change| Change {
        summary: change.to_string(),
        diff: change.diff,
    });
    Ok(Json(Review {
        digest: review.digest,
        changes: changes.collect(),
    }))
}

/// Gives the number of changes that were accepted.
async fn accept(State(ui): UiState, Json(seen): Json<Acceptance>) -> Answer<usize> {
    let changes = ui.mcp.accept_pin_review(&seen.name, &seen.digest).await?;
    Ok(Json(changes.len()))
}

async fn held_calls(State(ui): UiState) -> Answer<Vec<Question>> {
    let calls = ui.mcp.held_calls().await?;
    let questions = calls.into_iter().map(|call| Question {
        text: call.to_string(),
        id: call.id,
        expires_at: call.expires_at,
    });
    Ok(Json(questions.collect()))
}

async fn answer(State(ui): UiState, Json(decision): Json<Decision>) -> Answer<()> {
    ui.mcp
        .answer_held_call(&decision.id, decision.answer)
        .await?;
    Ok(Json(()))
}
