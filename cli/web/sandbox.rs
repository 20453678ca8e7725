//! The listener that serves the outer frame of every App, and nothing else, while Apps are on.

use std::collections::HashMap;
use std::time::Duration;

use axum::Router;
use axum::extract::{Query, State};
use axum::http::header;
use axum::response::{Html, IntoResponse};
use axum::routing::get;
use openclaw_mcp_core::{
    Error, ErrorKind, MINI_APP_FRAME_ORIGIN, Result, SandboxSettings, content_security_policy,
};
use serde_json::Value;
use tokio_util::task::AbortOnDropHandle;

use super::access::{PERMISSIONS, Route};
use super::{Ui, assets, guard, lock};
use crate::output;

const UPDATE_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Default)]
pub enum SandboxState {
    #[default]
    Off,
    Running(Sandbox),
    Failed(Error),
}

pub struct Sandbox {
    settings: SandboxSettings,
    /// The port that it got, which differs from the settings if they say 0.
    port: u16,
    _server: AbortOnDropHandle<()>,
}

impl Sandbox {
    /// Only pages of the origins in `ancestors` may have the sandbox within them.
    async fn start(settings: SandboxSettings, ancestors: &[String]) -> Result<Self> {
        let hint = "Choose another port for the Apps sandbox with --sandbox-port.";
        let (listener, address) = guard::bind(&settings.port.to_string())
            .await
            .map_err(|error| error.with_hint(hint))?;
        tracing::info!(%address, "the Apps sandbox is listening");
        let routes = Router::new()
            .route("/sandbox", get(outer_frame))
            .with_state(ancestors.join(" "));
        let server = tokio::spawn(async move {
            if let Err(error) = guard::serve(listener, routes).await {
                tracing::warn!(%error, "the Apps sandbox stopped");
            }
        });
        Ok(Self {
            settings,
            port: address.port(),
            _server: AbortOnDropHandle::new(server),
        })
    }
}

impl Ui {
    /// Follows the config, and frees expired views, for as long as it is polled.
    pub(super) async fn keep_sandbox_updated(&self) -> ! {
        loop {
            tokio::time::sleep(UPDATE_INTERVAL).await;
            // Asking for the ids frees the views that have expired.
            self.apps.view_ids();
            self.update_sandbox().await;
        }
    }

    /// Starts, moves or stops the listener as the config says.
    pub(super) async fn update_sandbox(&self) {
        let _update = self.sandbox_update.lock().await;
        let origins = self.origins();
        let outcome = match self.apps.sandbox(self.port, &origins, self.sandbox_port) {
            Ok(None) => Ok(SandboxState::Off),
            Ok(Some(settings)) if self.sandbox_runs_with(&settings) => return,
            Ok(Some(settings)) => {
                self.stop_sandbox();
                let started = Sandbox::start(settings, &self.sandbox_ancestors()).await;
                started.map(SandboxState::Running)
            }
            Err(error) => Err(error),
        };

        let mut state = lock(&self.sandbox);
        if let Err(error) = &outcome {
            let is_known = matches!(&*state, SandboxState::Failed(known) if known == error);
            if !is_known {
                output::warn(&error.with_advice());
            }
        }
        *state = outcome.unwrap_or_else(SandboxState::Failed);
    }

    /// A browser checks every frame above the sandbox, so a chat's web client has to be named too.
    fn sandbox_ancestors(&self) -> Vec<String> {
        let mut ancestors = self.origins();
        if self.public_origin.is_some() {
            ancestors.push(MINI_APP_FRAME_ORIGIN.into());
        }
        ancestors
    }

    fn sandbox_runs_with(&self, settings: &SandboxSettings) -> bool {
        match &*lock(&self.sandbox) {
            SandboxState::Running(sandbox) => sandbox.settings == *settings,
            SandboxState::Off | SandboxState::Failed(_) => false,
        }
    }

    /// Keeps an earlier failure, so that the same one is not printed at every try.
    fn stop_sandbox(&self) {
        let mut state = lock(&self.sandbox);
        if let SandboxState::Running(_) = *state {
            *state = SandboxState::Off;
        }
    }

    /// Where a page finds the sandbox. A page that was forwarded cannot reach our loopback.
    pub(super) fn sandbox_origin(&self, route: Route) -> Result<String> {
        let state = lock(&self.sandbox);
        let sandbox = match &*state {
            SandboxState::Running(sandbox) => sandbox,
            SandboxState::Failed(error) => return Err(error.clone()),
            SandboxState::Off => {
                let message = "The Apps sandbox is not running.";
                return Err(Error::new(ErrorKind::Unavailable, message));
            }
        };
        // With `--sandbox-port`, the configured origin may lead to another process's sandbox.
        let prefers_loopback = route == Route::Direct && self.sandbox_port.is_some();
        match &sandbox.settings.origin {
            Some(origin) if !prefers_loopback => Ok(origin.clone()),
            _ => Ok(format!("http://127.0.0.1:{}", sandbox.port)),
        }
    }

    /// Whether a link's App shows on this machine alone, since no origin leads to the sandbox.
    pub(super) fn sandbox_is_local_only(&self) -> bool {
        match &*lock(&self.sandbox) {
            SandboxState::Running(sandbox) => sandbox.settings.origin.is_none(),
            SandboxState::Off | SandboxState::Failed(_) => false,
        }
    }

    /// The origins of the sandbox, as the sources of a content security policy.
    pub(super) fn sandbox_sources(&self) -> String {
        let direct = self.sandbox_origin(Route::Direct);
        let forwarded = self.sandbox_origin(Route::Forwarded);
        match (direct, forwarded) {
            (Ok(direct), Ok(forwarded)) => format!("{direct} {forwarded}"),
            _ => "'none'".into(),
        }
    }
}

/// The inner frame inherits this page's policy, so an App cannot loosen it.
async fn outer_frame(
    State(ancestors): State<String>,
    Query(query): Query<HashMap<String, String>>,
) -> impl IntoResponse {
    // What cannot be read declares nothing, which gives the strictest policy.
    let declared: Value = match query.get("csp") {
        Some(text) => serde_json::from_str(text).unwrap_or_default(),
        None => Value::Null,
    };
    let app_policy = content_security_policy(&declared);
    let policy = format!("{app_policy}; frame-ancestors {ancestors}");
    let fixed_headers = [
        PERMISSIONS,
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
        // Without this, an open connection would outlive the listener.
        (header::CONNECTION, "close"),
    ];
    (
        [(header::CONTENT_SECURITY_POLICY, policy)],
        fixed_headers,
        Html(assets::SANDBOX_PAGE),
    )
}
