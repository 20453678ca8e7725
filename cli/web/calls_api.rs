//! The routes that run a tool from the page, and answer the questions of that call.

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use axum::routing::post;
use axum::{Json, Router};
use openclaw_mcp_core::{
    AppRunRequest, AppView, CallListener, FormValues, InspectedTool, JsonObject, RawJson,
    RawObject, Result, random_token, typed_arguments,
};
use serde::{Deserialize, Serialize};

use super::access::Route;
use super::live_call::UserAnswer;
use super::{Answer, Ui, UiState};
use crate::output;
use crate::terminal::HeldCallNotice;

#[derive(Deserialize)]
struct ToolName {
    server: String,
    tool: String,
}

#[derive(Deserialize)]
struct TextRun {
    #[serde(flatten)]
    name: ToolName,
    /// Each argument's name, and its value as it was typed.
    texts: Vec<(String, String)>,
}

#[derive(Deserialize)]
struct FormRun {
    #[serde(flatten)]
    name: ToolName,
    form: FormValues,
}

#[derive(Deserialize)]
struct QuestionAnswer {
    id: String,
    answer: UserAnswer,
}

#[derive(Deserialize)]
struct ResourceName {
    server: String,
    uri: String,
}

/// The App of a call, and where to show it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ShownApp {
    #[serde(skip_serializing_if = "Option::is_none")]
    view: Option<AppView>,
    #[serde(skip_serializing_if = "Option::is_none")]
    view_problem: Option<String>,
    sandbox_origin: Option<String>,
    /// Whether a message to a conversation can link to the view.
    can_link: bool,
}

impl ShownApp {
    pub async fn new(ui: &Ui, view: Option<AppView>, mut view_problem: Option<String>) -> Self {
        // Apps may have been turned on a moment ago.
        ui.update_sandbox().await;
        let sandbox_origin = ui.sandbox_origin(Route::Direct);
        if view.is_some()
            && let Err(error) = &sandbox_origin
        {
            view_problem = Some(error.with_advice());
        }
        Self {
            view,
            view_problem,
            sandbox_origin: sandbox_origin.ok(),
            can_link: ui.public_origin.is_some(),
        }
    }
}

#[derive(Serialize)]
struct RunAnswer {
    result: RawJson,
    #[serde(flatten)]
    app: ShownApp,
}

/// A run with its result as JSON text, because a browser rounds the long numbers that it parses.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ExactRun {
    result_text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    structured_text: Option<String>,
    #[serde(flatten)]
    app: ShownApp,
}

impl ExactRun {
    pub fn new(result: &RawJson, app: ShownApp) -> Self {
        let fields: RawObject = result.parse().unwrap_or_default();
        let structured: Option<RawJson> = fields.get("structuredContent");
        Self {
            result_text: result.as_str().into(),
            structured_text: structured.map(|json| json.as_str().into()),
            app,
        }
    }
}

pub fn routes() -> Router<Arc<Ui>> {
    Router::new()
        .route("/run", post(run_and_wait))
        .route("/calls/run", post(run_live))
        .route("/calls/answer", post(answer))
        .route("/calls/tool", post(describe_tool))
        .route("/calls/resource", post(read_resource))
}

async fn current_tool(ui: &Ui, name: &ToolName) -> Result<InspectedTool> {
    ui.runtime.reload().await?;
    ui.runtime.inspect_tool(&name.server, &name.tool).await
}

async fn run(
    ui: &Ui,
    name: ToolName,
    arguments: JsonObject,
    listener: Arc<dyn CallListener>,
) -> Result<RunAnswer> {
    let mut request = AppRunRequest::default();
    request.server = name.server;
    request.tool = name.tool;
    request.arguments = arguments;
    request.tool_call_id = random_token();
    // Each run is a turn of its own.
    request.turn = Some(request.tool_call_id.clone());
    let outcome = ui.apps.run(request, Some(listener)).await?;

    if let Some(view) = &outcome.view
        && let Err(error) = ui.apps.record_view(&view.descriptor).await
    {
        output::warn(&error.with_advice());
    }
    Ok(RunAnswer {
        result: outcome.result,
        app: ShownApp::new(ui, outcome.view, outcome.view_problem).await,
    })
}

/// Gives one answer at the end, so it can ask nothing.
async fn run_and_wait(State(ui): UiState, Json(request): Json<TextRun>) -> Answer<RunAnswer> {
    let tool = current_tool(&ui, &request.name).await?;
    let schema = tool.input_schema.to_value();
    let arguments = typed_arguments(&schema, JsonObject::new(), &request.texts)?;
    let listener = Arc::new(HeldCallNotice);
    Ok(Json(run(&ui, request.name, arguments, listener).await?))
}

async fn run_live(State(ui): UiState, Json(request): Json<FormRun>) -> Response {
    let calls = ui.calls.clone();
    calls.respond(|listener| async move {
        let tool = current_tool(&ui, &request.name).await?;
        let arguments = request.form.to_object(&tool.parameters)?;
        let answer = run(&ui, request.name, arguments, listener).await?;
        Ok(ExactRun::new(&answer.result, answer.app))
    })
}

async fn answer(State(ui): UiState, Json(given): Json<QuestionAnswer>) -> Answer<()> {
    ui.calls.answer(&given.id, given.answer)?;
    Ok(Json(()))
}

async fn describe_tool(State(ui): UiState, Json(name): Json<ToolName>) -> Answer<InspectedTool> {
    Ok(Json(current_tool(&ui, &name).await?))
}

async fn read_resource(State(ui): UiState, Json(name): Json<ResourceName>) -> Answer<RawJson> {
    Ok(Json(
        ui.runtime.read_resource(&name.server, &name.uri).await?,
    ))
}
