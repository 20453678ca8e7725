//! The routes that run a tool from the page and show its App, and those that a ticket opens.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse};
use axum::routing::{get, post};
use axum::{Json, Router};
use openclaw_mcp_core::{
    AppRunRequest, AppView, Bridge, Conversation, ConversationQuery, JsonObject, RawJson, Result,
    random_token, typed_arguments,
};
use serde::{Deserialize, Serialize};

use super::access::Route;
use super::{Answer, Ui, UiState, assets};
use crate::output;
use crate::terminal::HeldCallNotice;

/// Above core's limit for a view's request, because core's error says more than ours.
const MAX_TICKET_BODY_BYTES: usize = 512 << 10;

#[derive(Deserialize)]
struct ToolRun {
    server: String,
    tool: String,
    /// Each argument's name, and its value as it was typed.
    texts: Vec<(String, String)>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RunAnswer {
    result: RawJson,
    #[serde(skip_serializing_if = "Option::is_none")]
    view: Option<AppView>,
    #[serde(skip_serializing_if = "Option::is_none")]
    view_problem: Option<String>,
    sandbox_origin: Option<String>,
    /// Whether a message to a conversation can link to the view.
    can_link: bool,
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
}

pub fn routes() -> Router<Arc<Ui>> {
    Router::new()
        .route("/run", post(run))
        .route("/views/request", post(request))
        .route("/views/rebuild", post(rebuild))
        .route("/views/send", post(send))
        .route("/conversations", get(conversations))
}

/// All that the public origin reaches. They use no cookie, so another site gains nothing by asking.
pub fn ticket_routes() -> Router<Arc<Ui>> {
    Router::new()
        .route("/app/{ticket}", get(ticket_page).post(open_ticket))
        .route("/app-request", post(request_with_pass))
        .layer(DefaultBodyLimit::max(MAX_TICKET_BODY_BYTES))
}

async fn run(State(ui): UiState, Json(run): Json<ToolRun>) -> Answer<RunAnswer> {
    ui.runtime.reload().await?;
    let tool = ui.runtime.inspect_tool(&run.server, &run.tool).await?;
    let schema = tool.input_schema.to_value();

    let mut request = AppRunRequest::default();
    request.arguments = typed_arguments(&schema, JsonObject::new(), &run.texts)?;
    request.server = run.server;
    request.tool = run.tool;
    request.tool_call_id = random_token();
    // Each run is a turn of its own.
    request.turn = Some(request.tool_call_id.clone());
    let listener = Arc::new(HeldCallNotice);
    let mut outcome = ui.apps.run(request, Some(listener)).await?;

    let sandbox_origin = ui.sandbox_origin(Route::Direct);
    if let Some(view) = &outcome.view {
        if let Err(error) = ui.apps.record_view(&view.descriptor).await {
            output::warn(&error.with_advice());
        }
        if let Err(error) = &sandbox_origin {
            outcome.view_problem = Some(error.with_advice());
        }
    }
    Ok(Json(RunAnswer {
        result: outcome.result,
        view: outcome.view,
        view_problem: outcome.view_problem,
        sandbox_origin: sandbox_origin.ok(),
        can_link: ui.public_origin.is_some(),
    }))
}

async fn request(State(ui): UiState, Json(request): Json<ViewRequest>) -> Answer<RawJson> {
    let ViewRequest { id, method, params } = request;
    Ok(Json(ui.apps.request(&id, &method, &params).await?))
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
    let sending = ui.apps.send_reply(
        &bridge,
        &message.session_key,
        &message.text,
        &message.tool_call_id,
        ui.public_origin(),
    );
    let reply = while_connected(&bridge, sending).await?;
    let has_link = reply.button.is_some() || reply.text != message.text;
    Ok(Json(SendAnswer { has_link }))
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
