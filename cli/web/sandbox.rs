//! The listener that serves the outer frame of every App, and nothing else. It runs only while Apps are on.

use std::collections::HashMap;

use axum::Router;
use axum::extract::Query;
use axum::http::header;
use axum::response::Html;
use openclaw_mcp_core::{Error, ErrorKind, Result, SandboxSettings, content_security_policy};
use tokio_util::task::AbortOnDropHandle;

use super::access::PERMISSIONS;
use super::{Ui, assets, guard};
use crate::output;

#[derive(Default)]
pub struct State {
    /// What it was asked to be, and the port that it got.
    running: Option<(SandboxSettings, u16, AbortOnDropHandle<Result<()>>)>,
    problem: Option<Error>,
}

impl Ui {
    /// Starts, moves or stops the listener as the config says, and frees the views that have expired.
    pub(super) async fn keep_sandbox(&self) {
        self.apps.view_ids();
        let wanted = self
            .apps
            .sandbox(self.options.port, &self.origins, self.options.sandbox_port);
        if wanted.as_ref().is_ok_and(|wanted| {
            wanted.is_some()
                && wanted.as_ref()
                    == self
                        .sandbox
                        .lock()
                        .running
                        .as_ref()
                        .map(|(settings, ..)| settings)
        }) {
            return;
        }
        self.sandbox.lock().running = None;
        let started = async {
            let Some(settings) = wanted? else {
                return Ok(None);
            };
            let (listener, local) =
                guard::bind(&settings.port.to_string())
                    .await
                    .map_err(|error| {
                        error.with_hint(
                            "Choose another port for the Apps sandbox with --sandbox-port.",
                        )
                    })?;
            Ok(Some((
                settings,
                local.port(),
                AbortOnDropHandle::new(tokio::spawn(guard::serve(
                    listener,
                    routes(self.origins.join(" ")),
                ))),
            )))
        };
        let (started, mut state) = (started.await, self.sandbox.lock());
        let problem: Option<Error> = started.as_ref().err().cloned();
        problem
            .as_ref()
            .filter(|_| state.problem != problem)
            .inspect(|error| output::warn(&error.with_advice()));
        *state = State {
            running: started.ok().flatten(),
            problem,
        };
    }

    /// Where a page finds the sandbox. One that came through the public origin cannot reach our loopback.
    pub(super) fn sandbox_origin(&self, is_public: bool) -> Result<String> {
        let state = self.sandbox.lock();
        let unavailable = |message: &str| Error::new(ErrorKind::Unavailable, message);
        let (settings, port, _) = state.running.as_ref().ok_or_else(|| {
            state
                .problem
                .clone()
                .unwrap_or_else(|| unavailable("The Apps sandbox is not running."))
        })?;
        match &settings.origin {
            Some(origin) if is_public || self.options.sandbox_port.is_none() => Ok(origin.clone()),
            _ => Ok(format!("http://127.0.0.1:{port}")),
        }
    }

    /// The origins that our pages may frame.
    pub(super) fn sandbox_sources(&self) -> String {
        let origins: Vec<_> = [false, true]
            .into_iter()
            .filter_map(|is_public| self.sandbox_origin(is_public).ok())
            .collect();
        if origins.is_empty() {
            "'none'".into()
        } else {
            origins.join(" ")
        }
    }
}

/// The inner frame inherits this page's policy, so an App cannot loosen it.
fn routes(hosts: String) -> Router {
    let frame = async move |Query(query): Query<HashMap<String, String>>| {
        let declared = query
            .get("csp")
            .and_then(|csp| serde_json::from_str(csp).ok())
            .unwrap_or_default();
        let policy = [(
            header::CONTENT_SECURITY_POLICY,
            format!(
                "{}; frame-ancestors {hosts}",
                content_security_policy(&declared)
            ),
        )];
        // Closing each connection lets the listener's end take effect at once.
        let fixed = [
            PERMISSIONS,
            (header::REFERRER_POLICY, "no-referrer"),
            (header::CACHE_CONTROL, "no-store"),
            (header::CONNECTION, "close"),
        ];
        (policy, fixed, Html(assets::SANDBOX_PAGE))
    };
    Router::new().route("/sandbox", axum::routing::get(frame))
}
