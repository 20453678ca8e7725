//! The routes that log in to a server and out of it.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};
use openclaw_mcp_core::{LoginOptions, parse_variables};
use serde::{Deserialize, Serialize};
use tokio_util::task::AbortOnDropHandle;

use super::settings_api::ServerName;
use super::{Answer, Ui, UiState, lock};
use crate::commands::end_sessions;
use crate::login_callback::Callback;

/// The logins that were started from the page.
#[derive(Default)]
pub struct Logins {
    /// The task that waits for the browser to return, by server.
    waiting: HashMap<String, AbortOnDropHandle<()>>,
    /// Why the last login failed, by server.
    pub failures: HashMap<String, String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StartedLogin {
    authorization_url: String,
    /// Whether we listen for the browser's return. If not, the user has to paste the code.
    takes_callback: bool,
}

#[derive(Deserialize)]
struct LoginRequest {
    /// The server's name.
    name: String,
    #[serde(default)]
    options: LoginOptions,
    /// More parameters for the provider's page, as KEY=VALUE lines.
    #[serde(default)]
    params: String,
}

#[derive(Deserialize)]
struct LoginCode {
    /// The server's name.
    name: String,
    code: String,
}

pub fn routes() -> Router<Arc<Ui>> {
    Router::new()
        .route("/servers/login", post(login))
        .route("/servers/login-code", post(login_code))
        .route("/servers/logout", post(logout))
}

/// Answers null if no browser is needed.
async fn login(
    State(ui): UiState,
    Json(request): Json<LoginRequest>,
) -> Answer<Option<StartedLogin>> {
    let name = request.name;
    let mut options = request.options;
    let params = parse_variables(&request.params)?;
    options.params.get_or_insert_default().extend(params);
    free_callback_port(&ui).await;
    lock(&ui.logins).failures.remove(&name);
    let Some(login) = ui.mcp.begin_login(&name, &options).await? else {
        end_sessions(&ui.mcp, &name).await;
        return Ok(Json(None));
    };

    let mut takes_callback = false;
    match Callback::bind(&login).await {
        Some(Ok(callback)) => {
            takes_callback = true;
            let task = tokio::spawn(finish_login(ui.clone(), name.clone(), callback));
            let task = AbortOnDropHandle::new(task);
            lock(&ui.logins).waiting.insert(name, task);
        }
        Some(Err(cause)) => tracing::warn!(%cause, "cannot listen for the browser's return"),
        None => {}
    }
    Ok(Json(Some(StartedLogin {
        authorization_url: login.authorization_url,
        takes_callback,
    })))
}

/// Logins share one callback port, so the newest takes it over.
///
/// An older login can still be finished by pasting its URL.
async fn free_callback_port(ui: &Ui) {
    let waiting = std::mem::take(&mut lock(&ui.logins).waiting);
    for task in waiting.into_values() {
        task.abort();
        // The only error is that the task was aborted.
        let _ = task.await;
    }
}

async fn finish_login(ui: Arc<Ui>, server: String, callback: Callback) {
    match callback.finish(&ui.mcp, &server).await {
        Ok(()) => end_sessions(&ui.mcp, &server).await,
        Err(error) => {
            let failure = error.with_advice();
            lock(&ui.logins).failures.insert(server, failure);
        }
    }
}

async fn login_code(State(ui): UiState, Json(login): Json<LoginCode>) -> Answer<()> {
    ui.mcp
        .complete_login(&login.name, &login.code, None)
        .await?;
    end_sessions(&ui.mcp, &login.name).await;
    Ok(Json(()))
}

async fn logout(State(ui): UiState, Json(server): Json<ServerName>) -> Answer<()> {
    lock(&ui.logins).waiting.remove(&server.name);
    ui.mcp.logout(&server.name, None).await?;
    end_sessions(&ui.mcp, &server.name).await;
    Ok(Json(()))
}
