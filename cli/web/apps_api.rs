//! The routes that show a tool's App and send it to a chat, and those that a ticket opens.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use openclaw_mcp_core::{AppView, Bridge, Conversation, ConversationQuery, RawJson, Result};
use serde::{Deserialize, Serialize};

use super::access::{Route, TICKET_PATH};
use super::calls_api::{ExactRun, ShownApp};
use super::{Answer, Ui, UiState, assets};

/// Above core's limit for a view's request, because core's error says more than ours.
const MAX_TICKET_BODY_BYTES: usize = 512 << 10;

#[derive(Deserialize)]
struct AppsSwitch {
    enabled: bool,
}

/// What a view asks of its server.
#[derive(Deserialize)]
struct ViewRequest {
    /// The view's id, or the pass of a window that a ticket opened.
    id: String,
    #[serde(default)]
    method: String,
    #[serde(default)]
    params: RawJson,
}

#[derive(Deserialize)]
struct RecordedCall {
    id: String,
}

/// A view, and the sandbox to show it in.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ViewAnswer {
    view: AppView,
    /// Only a window that a ticket opened has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pass: Option<String>,
    sandbox_origin: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ChatMessage {
    tool_call_id: String,
    session_key: String,
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SendAnswer {
    has_link: bool,
    /// When the link stops working, in milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    link_works_until: Option<u64>,
    /// Whether the link shows its App on this machine alone.
    is_local_only: bool,
}

pub fn routes() -> Router<Arc<Ui>> {
    Router::new()
        .route("/apps/enable", post(enable))
        .route("/views/request", post(request))
        .route("/views/request-live", post(request_live))
        .route("/views/reopen", post(reopen))
        .route("/views/rebuild", post(rebuild))
        .route("/views/send", post(send))
        .route("/conversations", get(conversations))
}

/// All that the public origin reaches. They use no cookie, so another site gains nothing by asking.
pub fn ticket_routes() -> Router<Arc<Ui>> {
    let ticket_path = format!("{TICKET_PATH}{{ticket}}");
    Router::new()
        .route(&ticket_path, get(ticket_page).post(open_ticket))
        .route("/app-request", post(request_with_pass))
        .layer(DefaultBodyLimit::max(MAX_TICKET_BODY_BYTES))
}

async fn enable(State(ui): UiState, Json(switch): Json<AppsSwitch>) -> Answer<()> {
    ui.mcp.enable_apps(switch.enabled).await?;
    ui.runtime.reload().await?;
    Ok(Json(()))
}

async fn request(State(ui): UiState, Json(request): Json<ViewRequest>) -> Answer<RawJson> {
    let ViewRequest { id, method, params } = request;
    Ok(Json(ui.apps.request(&id, &method, &params).await?))
}

/// Like [`request`], with the questions of the call on the page.
async fn request_live(State(ui): UiState, Json(request): Json<ViewRequest>) -> Response {
    let ViewRequest { id, method, params } = request;
    let apps = ui.apps.clone();
    ui.calls.respond(|listener| async move {
        apps.request_with_listener(&id, &method, &params, Some(listener))
            .await
    })
}

/// Answers null if the call's result is no longer in memory.
async fn reopen(State(ui): UiState, Json(call): Json<RecordedCall>) -> Json<Option<ExactRun>> {
    let Some(view) = ui.apps.view_of_call(&call.id) else {
        return Json(None);
    };
    let result = view.result.clone().unwrap_or_default();
    let app = ShownApp::new(&ui, Some(view), None).await;
    Json(Some(ExactRun::new(&result, app)))
}

async fn rebuild(State(ui): UiState, Json(call): Json<RecordedCall>) -> Answer<ViewAnswer> {
    let recorded = ui.apps.recorded_views().await?;
    Ok(Json(ViewAnswer {
        view: ui.apps.rebuild(&call.id, &recorded).await?,
        pass: None,
        sandbox_origin: ui.sandbox_origin(Route::Direct)?,
    }))
}

/// Keeps the bridge connected during `work` alone. The page holds no standing link to the Gateway.
async fn while_connected<T>(bridge: &Bridge, work: impl Future<Output = Result<T>>) -> Result<T> {
    let work_and_close = async {
        let outcome = work.await;
        bridge.close();
        outcome
    };
    let (outcome, ()) = tokio::join!(work_and_close, bridge.run(drop));
    outcome
}

async fn conversations(State(ui): UiState) -> Answer<Vec<Conversation>> {
    let mut query = ConversationQuery::default();
    query.include_last_message = Some(false);
    query.include_derived_titles = Some(false);
    let bridge = ui.mcp.bridge(ui.gateway.clone()).await?;
    let conversations = while_connected(&bridge, bridge.conversations(&query)).await?;
    Ok(Json(conversations))
}

async fn send(State(ui): UiState, Json(message): Json<ChatMessage>) -> Answer<SendAnswer> {
    let bridge = ui.mcp.bridge(ui.gateway.clone()).await?;
    let link_works_until = while_connected(&bridge, send_message(&ui, &bridge, &message)).await?;
    Ok(Json(SendAnswer {
        has_link: link_works_until.is_some(),
        link_works_until,
        is_local_only: ui.sandbox_is_local_only(),
    }))
}

/// Returns when the message's link stops working. Without a public origin it has none.
async fn send_message(ui: &Ui, bridge: &Bridge, message: &ChatMessage) -> Result<Option<u64>> {
    let ChatMessage {
        tool_call_id: turn,
        session_key,
        text,
    } = message;
    let apps = &ui.apps;
    let Some(origin) = ui.public_origin() else {
        apps.send_reply(bridge, session_key, text, turn, None)
            .await?;
        return Ok(None);
    };
    let sending = apps.send_link(bridge, session_key, text, turn, origin);
    Ok(Some(sending.await?))
}

async fn ticket_page(State(ui): UiState, Path(ticket): Path<String>) -> impl IntoResponse {
    let status = if ui.apps.has_ticket(&ticket) {
        StatusCode::OK
    } else {
        StatusCode::NOT_FOUND
    };
    (status, Html(assets::TICKET_PAGE))
}

async fn open_ticket(
    State(ui): UiState,
    Path(ticket): Path<String>,
    headers: HeaderMap,
) -> Answer<ViewAnswer> {
    let opened = ui.apps.open_ticket(&ticket)?;
    Ok(Json(ViewAnswer {
        view: opened.view,
        pass: Some(opened.pass),
        sandbox_origin: ui.sandbox_origin(Route::of(&headers))?,
    }))
}

async fn request_with_pass(
    State(ui): UiState,
    Json(request): Json<ViewRequest>,
) -> Answer<RawJson> {
    let ViewRequest { id, method, params } = request;
    let result = ui.apps.request_with_pass(&id, &method, &params).await?;
    Ok(Json(result))
}
