//! What the settings page asks for. Names travel in bodies, where any text is safe.

use std::sync::Arc;

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use openclaw_mcp_core::{Inspection, LoginOptions, Probing, Saved, ServerDefinition, ServerPatch};
use openclaw_mcp_core::{Publication, PublishOptions, SectionText};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use super::{Answer, Ui, view_record};
use crate::login_callback::Callback;

type Page = State<Arc<Ui>>;

/// A request about one server.
#[derive(Deserialize)]
struct About<T> {
    name: String,
    #[serde(flatten)]
    rest: T,
}

#[derive(Deserialize)]
struct Nothing {}

#[derive(Deserialize)]
struct Switch {
    enabled: bool,
}

#[derive(Deserialize)]
struct ToolSwitch {
    tool: String,
    enabled: bool,
}

#[derive(Deserialize)]
struct NewServer {
    definition: ServerDefinition,
    probing: Probing,
}

#[derive(Deserialize)]
struct Code {
    code: String,
}

pub fn routes() -> Router<Arc<Ui>> {
    Router::new()
        .route("/state", get(state))
        .route("/section", get(section).post(save))
        .route("/section/check", post(check))
        .route("/publish", post(publish))
        .route("/servers/add", post(add))
        .route("/servers/remove", post(remove))
        .route("/servers/enable", post(enable))
        .route("/servers/probe", post(probe))
        .route("/servers/offer-tool", post(offer_tool))
        .route("/servers/login", post(login))
        .route("/servers/login-code", post(login_code))
        .route("/servers/logout", post(logout))
}

async fn state(State(ui): Page) -> Answer<Value> {
    let overview = ui.mcp.overview().await?;
    ui.seen_servers.lock().extend(
        overview
            .servers
            .iter()
            .map(|server| server.status.name.clone()),
    );
    let recorded = if overview.apps_enabled {
        view_record::read(&ui.mcp).await.unwrap_or_default()
    } else {
        Vec::new()
    };
    let mut state = json!(overview);
    (state["recordedViews"], state["liveViews"]) = (json!(recorded), json!(ui.apps.view_ids()));
    (state["loginFailures"], state["sandboxSources"]) = (
        json!(*ui.login_failures.lock()),
        json!(ui.sandbox_sources()),
    );
    Ok(Json(state))
}

async fn section(State(ui): Page) -> Answer<SectionText> {
    Ok(Json(ui.mcp.section_text().await?))
}

async fn check(State(ui): Page, Json(edited): Json<SectionText>) -> Answer<()> {
    Ok(Json(ui.mcp.check_section_text(&edited.text).await?))
}

async fn save(State(ui): Page, Json(edited): Json<SectionText>) -> Answer<SectionText> {
    ui.mcp.save_section_text(&edited).await?;
    section(State(ui)).await
}

async fn publish(State(ui): Page) -> Answer<Publication> {
    let seen: Vec<String> = ui.seen_servers.lock().iter().cloned().collect();
    let mut options = PublishOptions::default();
    options.gateway = ui.options.gateway.clone();
    options.removed = seen;
    Ok(Json(ui.mcp.publish(&options).await?))
}

async fn add(
    State(ui): Page,
    Json(About { name, rest }): Json<About<NewServer>>,
) -> Answer<Vec<String>> {
    Ok(warnings(
        ui.mcp.add(&name, rest.definition, rest.probing).await?,
    ))
}

async fn remove(State(ui): Page, Json(server): Json<About<Nothing>>) -> Answer<Vec<String>> {
    Ok(warnings(ui.mcp.unset(&server.name).await?))
}

async fn enable(
    State(ui): Page,
    Json(About { name, rest }): Json<About<Switch>>,
) -> Answer<Vec<String>> {
    let mut patch = ServerPatch::default();
    patch.enabled = Some(rest.enabled);
    Ok(warnings(
        ui.mcp.configure(&name, &patch, Probing::Skip).await?,
    ))
}

/// The definition stays out of the answer: the page masks more than the command line does.
fn warnings(saved: Saved) -> Json<Vec<String>> {
    Json(saved.warnings)
}

async fn probe(State(ui): Page, Json(server): Json<About<Nothing>>) -> Answer<Inspection> {
    ui.runtime.reload().await?;
    Ok(Json(ui.runtime.inspect(&server.name).await?))
}

async fn offer_tool(
    State(ui): Page,
    Json(About { name, rest }): Json<About<ToolSwitch>>,
) -> Answer<Vec<String>> {
    let all: Vec<String> = ui
        .runtime
        .inspect(&name)
        .await?
        .tools
        .into_iter()
        .map(|tool| tool.name)
        .collect();
    let saved = ui
        .mcp
        .offer_tool(&name, &rest.tool, rest.enabled, &all)
        .await?;
    ui.runtime.reload().await?;
    Ok(warnings(saved))
}

/// Null if no browser is needed.
async fn login(State(ui): Page, Json(About { name, .. }): Json<About<Nothing>>) -> Answer<Value> {
    // Logins share one callback port, so the newest takes it over. An older one can still be finished with its URL.
    let earlier: Vec<_> = ui.logins.lock().drain().collect();
    for (_, waiting) in earlier {
        waiting.abort();
        let _ = waiting.await;
    }
    ui.login_failures.lock().remove(&name);
    let Some(login) = ui.mcp.begin_login(&name, &LoginOptions::default()).await? else {
        return Ok(Json(Value::Null));
    };
    let callback = Callback::bind(&login).await.and_then(Result::ok);
    let answer =
        json!({"authorizationUrl": login.authorization_url, "takesCallback": callback.is_some()});
    if let Some(callback) = callback {
        let (page, server) = (ui.clone(), name.clone());
        let waiting = tokio::spawn(async move {
            let failure = callback.finish(&page.mcp, &server).await.err();
            page.login_failures
                .lock()
                .extend(failure.map(|error| (server, error.with_advice())));
        });
        ui.logins
            .lock()
            .insert(name, AbortOnDropHandle::new(waiting));
    }
    Ok(Json(answer))
}

async fn login_code(State(ui): Page, Json(About { name, rest }): Json<About<Code>>) -> Answer<()> {
    Ok(Json(ui.mcp.complete_login(&name, &rest.code, None).await?))
}

async fn logout(State(ui): Page, Json(server): Json<About<Nothing>>) -> Answer<()> {
    ui.logins.lock().remove(&server.name);
    Ok(Json(ui.mcp.logout(&server.name, None).await?))
}
