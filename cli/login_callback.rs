//! Takes the browser's return from a login, on the loopback address that was registered and no other.

use std::io;
use std::time::Duration;

use axum::Router;
use axum::http::{StatusCode, Uri, header};
use openclaw_mcp_core::{Error, ErrorKind, OpenClawMcp, PendingLogin, Result, network};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{sleep, timeout};
use url::Url;

const PATIENCE: Duration = Duration::from_secs(300);
const LOOK_EVERY: Duration = Duration::from_millis(500);
const LAST_PAGE_PATIENCE: Duration = Duration::from_secs(1);

/// The URL that the browser came with, and the way to tell it whether the login is complete.
type Arrival = (String, oneshot::Sender<bool>);

pub struct Callback {
    listener: TcpListener,
    path: String,
    state: String,
}

impl Callback {
    /// `None` if the browser does not return to this machine.
    pub async fn bind(login: &PendingLogin) -> Option<io::Result<Self>> {
        let url = Url::parse(&login.redirect_url)
            .ok()
            .filter(|url| url.scheme() == "http" && network::is_loopback(url))?;
        // Browsers try both of localhost's addresses.
        let host = if url.domain().is_some() {
            "127.0.0.1"
        } else {
            url.host_str()?
        };
        let listener = TcpListener::bind(format!("{host}:{}", url.port_or_known_default()?)).await;
        Some(listener.map(|listener| Self {
            listener,
            path: url.path().into(),
            state: login.state.clone(),
        }))
    }

    /// Returns once the login is complete, whether by the browser or by `login --code` elsewhere.
    pub async fn finish(self, mcp: &OpenClawMcp, server: &str) -> Result<()> {
        let (arrivals, mut arrived) = mpsc::channel::<Arrival>(1);
        let Self {
            listener,
            path,
            state,
        } = self;
        let page = move |uri: Uri| {
            let query = uri.query().unwrap_or_default();
            let is_ours = uri.path() == path
                && url::form_urlencoded::parse(query.as_bytes())
                    .any(|(name, value)| name == "state" && value == state);
            answer(is_ours.then(|| (format!("http://localhost/?{query}"), arrivals.clone())))
        };
        let (stop, stopped) = oneshot::channel::<()>();
        let serving = tokio::spawn(
            axum::serve(listener, Router::new().fallback(page))
                .with_graceful_shutdown(async { drop(stopped.await) })
                .into_future(),
        );
        let outcome = tokio::select! {
            Some(arrival) = arrived.recv() => Ok(arrival),
            outcome = finished_elsewhere(mcp, server) => Err(outcome),
            () = sleep(PATIENCE) => Err(Err(Error::new(ErrorKind::Timeout, "The browser did not return within five minutes.")
                .with_hint(format!("The login is still open: finish it with `{}`.", code_command(server))))),
        };
        let outcome = match outcome {
            Ok((url, verdict)) => {
                let outcome = mcp.complete_login(server, &url, None).await;
                let _ = verdict.send(outcome.is_ok());
                outcome
            }
            Err(outcome) => outcome,
        };
        drop((stop, arrived));
        let _ = timeout(LAST_PAGE_PATIENCE, serving).await;
        outcome
    }
}

pub fn code_command(server: &str) -> String {
    openclaw_mcp_core::text::command_for("login", server, "--code CODE")
}

/// A request for another path or login changes nothing, so that a stray one cannot end this login.
async fn answer(
    arrival: Option<(String, mpsc::Sender<Arrival>)>,
) -> impl axum::response::IntoResponse {
    let complete = async {
        let ((url, arrivals), (verdict, is_done)) = (arrival?, oneshot::channel());
        arrivals.send((url, verdict)).await.ok()?;
        is_done.await.ok()
    };
    let (status, text) = match complete.await {
        Some(true) => (StatusCode::OK, "You are logged in. You can close this tab."),
        Some(false) => (
            StatusCode::BAD_REQUEST,
            "The login failed. openclaw-mcp says why where you started it.",
        ),
        None => (
            StatusCode::BAD_REQUEST,
            "This is not the login that openclaw-mcp is waiting for.",
        ),
    };
    (
        status,
        [
            (header::CACHE_CONTROL, "no-store"),
            (header::CONNECTION, "close"),
        ],
        text,
    )
}

async fn finished_elsewhere(mcp: &OpenClawMcp, server: &str) -> Result<()> {
    loop {
        sleep(LOOK_EVERY).await;
        let report = mcp.status().await.ok();
        let login = report.and_then(|report| {
            report
                .servers
                .into_iter()
                .find(|status| status.name == server.trim())?
                .auth_status
        });
        match login.filter(|login| !login.has_code_verifier) {
            Some(login) if login.has_tokens => return Ok(()),
            Some(_) => {
                return Err(Error::new(
                    ErrorKind::Conflict,
                    "The login was cleared meanwhile.",
                ));
            }
            None => {}
        }
    }
}
