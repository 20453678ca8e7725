//! Running a tool from the page, showing its App, and the routes that a ticket opens.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Html;
use axum::routing::{get, post};
use axum::{Json, Router};
use openclaw_mcp_core::{
    AppRunRequest, Bridge, Conversation, ConversationQuery, JsonObject, RawJson, Result,
    typed_arguments,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::access::is_forwarded;
use super::{Answer, Ui, assets, guard, view_record};
use crate::output;

/// A little above core's limit for one operation, whose error says more.
const MAX_OPERATION_BYTES: usize = 512 << 10;

type Page = State<Arc<Ui>>;

#[derive(Deserialize)]
struct Run {
    server: String,
    tool: String,
    /// Each argument as it was typed.
    texts: Vec<(String, String)>,
}

/// `id` is a view's id, a pass or the id of a tool call, as the route says.
#[derive(Deserialize)]
struct Operation {
    id: String,
    #[serde(default)]
    method: String,
    #[serde(default)]
    params: RawJson,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Delivery {
    tool_call_id: String,
    session_key: String,
    text: String,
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
    let routes = Router::new()
        .route("/app/{ticket}", get(ticket_page).post(open_ticket))
        .route("/app-request", post(request_with_pass));
    routes.layer(DefaultBodyLimit::max(MAX_OPERATION_BYTES))
}

async fn run(State(ui): Page, Json(run): Json<Run>) -> Answer<Value> {
    ui.runtime.reload().await?;
    let schema = ui
        .runtime
        .inspect_tool(&run.server, &run.tool)
        .await?
        .input_schema
        .to_value();
    let (mut request, id) = (AppRunRequest::default(), guard::random_token());
    request.arguments = typed_arguments(&schema, JsonObject::new(), &run.texts)?;
    // Each run is a turn of its own.
    (
        request.server,
        request.tool,
        request.tool_call_id,
        request.turn,
    ) = (run.server, run.tool, id.clone(), Some(id));
    let mut outcome = ui.apps.run(request, None).await?;
    let sandbox = ui.sandbox_origin(false);
    if let Some(view) = &outcome.view {
        view_record::add(&ui.mcp, view.descriptor.clone())
            .await
            .unwrap_or_else(|error| output::warn(&error.with_advice()));
        outcome.view_problem = sandbox.as_ref().err().map(|error| error.with_advice());
    }
    let mut answer = RawJson::of(&outcome).to_value();
    (answer["sandboxOrigin"], answer["canLink"]) = (
        json!(sandbox.ok()),
        json!(ui.options.public_origin.is_some()),
    );
    Ok(Json(answer))
}

async fn request(State(ui): Page, Json(operation): Json<Operation>) -> Answer<RawJson> {
    Ok(Json(
        ui.apps
            .request(&operation.id, &operation.method, &operation.params)
            .await?,
    ))
}

async fn rebuild(State(ui): Page, Json(call): Json<Operation>) -> Answer<Value> {
    let view = ui
        .apps
        .rebuild(&call.id, &view_record::read(&ui.mcp).await?)
        .await?;
    Ok(Json(
        json!({"view": view, "sandboxOrigin": ui.sandbox_origin(false)?}),
    ))
}

/// The page holds no standing link to the Gateway.
async fn with_bridge<T, F: Future<Output = Result<T>>>(
    ui: &Ui,
    work: impl FnOnce(Bridge) -> F,
) -> Result<T> {
    let bridge = ui.mcp.bridge(ui.options.gateway.clone()).await?;
    let work_and_close = async {
        let outcome = work(bridge.clone()).await;
        bridge.close();
        outcome
    };
    tokio::join!(work_and_close, bridge.run(drop)).0
}

async fn conversations(State(ui): Page) -> Answer<Vec<Conversation>> {
    let mut query = ConversationQuery::default();
    (query.include_last_message, query.include_derived_titles) = (Some(false), Some(false));
    Ok(Json(
        with_bridge(
            &ui,
            |bridge| async move { bridge.conversations(&query).await },
        )
        .await?,
    ))
}

async fn send(State(ui): Page, Json(delivery): Json<Delivery>) -> Answer<Value> {
    let (
        Delivery {
            tool_call_id,
            session_key,
            text,
        },
        apps,
        origin,
    ) = (&delivery, &ui.apps, ui.options.public_origin.as_deref());
    let reply = with_bridge(&ui, |bridge| async move {
        apps.send_reply(&bridge, session_key, text, tool_call_id, origin)
            .await
    })
    .await?;
    Ok(Json(
        json!({"hasLink": reply.button.is_some() || reply.text != *text}),
    ))
}

async fn ticket_page(
    State(ui): Page,
    Path(ticket): Path<String>,
) -> (StatusCode, Html<&'static str>) {
    (
        if ui.apps.has_ticket(&ticket) {
            StatusCode::OK
        } else {
            StatusCode::NOT_FOUND
        },
        Html(assets::TICKET_PAGE),
    )
}

async fn open_ticket(
    State(ui): Page,
    Path(ticket): Path<String>,
    headers: HeaderMap,
) -> Answer<Value> {
    let mut answer = RawJson::of(&ui.apps.open_ticket(&ticket)?).to_value();
    answer["sandboxOrigin"] = ui.sandbox_origin(is_forwarded(&headers))?.into();
    Ok(Json(answer))
}

async fn request_with_pass(State(ui): Page, Json(operation): Json<Operation>) -> Answer<RawJson> {
    Ok(Json(
        ui.apps
            .request_with_pass(&operation.id, &operation.method, &operation.params)
            .await?,
    ))
}
