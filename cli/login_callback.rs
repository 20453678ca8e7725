//! Receives the browser's return from a login, on the loopback address that was registered.

use std::io;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use openclaw_mcp_core::{AuthStatus, Error, ErrorKind, OpenClawMcp, PendingLogin, Result};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use url::{Url, form_urlencoded};

use crate::hints::command_for;

const BROWSER_TIMEOUT: Duration = Duration::from_secs(300);
/// How often the store is read, to see whether another process has finished the login.
const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// How long the browser may take to fetch its last page.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(1);

/// What the browser is told.
enum Page {
    LoggedIn,
    Failed,
    /// The request was for another path or login.
    Unexpected,
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        let (status, text) = match self {
            Self::LoggedIn => (StatusCode::OK, "You are logged in. You can close this tab."),
            Self::Failed => (
                StatusCode::BAD_REQUEST,
                "The login failed. openclaw-mcp says why where you started it.",
            ),
            Self::Unexpected => (
                StatusCode::BAD_REQUEST,
                "This is not the login that openclaw-mcp is waiting for.",
            ),
        };
        let headers = [
            (header::CACHE_CONTROL, "no-store"),
            (header::CONNECTION, "close"),
        ];
        (status, headers, text).into_response()
    }
}

/// The browser's request, which waits for its page.
struct Redirect {
    url: String,
    page: oneshot::Sender<Page>,
}

/// Which request belongs to the login, and where to hand it.
#[derive(Clone)]
struct Expected {
    path: String,
    state: String,
    redirects: mpsc::Sender<Redirect>,
}

/// A port that is bound for one login.
pub struct Callback {
    listener: TcpListener,
    path: String,
    state: String,
}

impl Callback {
    /// `None` if the browser does not return to this machine.
    pub async fn bind(login: &PendingLogin) -> Option<io::Result<Self>> {
        let address = login.callback_address()?;
        let url = Url::parse(&login.redirect_url).ok()?;
        let bound = TcpListener::bind(address).await;
        Some(bound.map(|listener| Self {
            listener,
            path: url.path().into(),
            state: login.state.clone(),
        }))
    }

    /// Returns once the login is complete, whether by the browser or by `login --code` elsewhere.
    pub async fn finish(self, mcp: &OpenClawMcp, server: &str) -> Result<()> {
        let (sender, mut redirects) = mpsc::channel(1);
        let routes = Router::new().fallback(receive).with_state(Expected {
            path: self.path,
            state: self.state,
            redirects: sender,
        });
        let stop = CancellationToken::new();
        let serving = axum::serve(self.listener, routes)
            .with_graceful_shutdown(stop.clone().cancelled_owned());
        let serving = tokio::spawn(serving.into_future());
        // The port is also given up if the caller drops this future.
        let stop_on_drop = stop.drop_guard();

        let outcome = tokio::select! {
            Some(redirect) = redirects.recv() => complete(mcp, server, redirect).await,
            outcome = finished_elsewhere(mcp, server) => outcome,
            () = sleep(BROWSER_TIMEOUT) => Err(timed_out(server)),
        };
        drop(redirects);
        drop(stop_on_drop);
        if timeout(SHUTDOWN_TIMEOUT, serving).await.is_err() {
            tracing::debug!("a browser kept its connection to the login's callback open");
        }
        outcome
    }
}

/// The command that finishes a login by hand.
pub fn code_command(server: &str) -> String {
    command_for("login", server, "--code CODE")
}

/// A request for another path or login changes nothing, so that a stray one cannot end this login.
async fn receive(State(expected): State<Expected>, uri: Uri) -> Page {
    let query = uri.query().unwrap_or("");
    let has_state = form_urlencoded::parse(query.as_bytes())
        .any(|(name, value)| name == "state" && value == expected.state);
    if uri.path() != expected.path || !has_state {
        return Page::Unexpected;
    }
    let (sender, page) = oneshot::channel();
    let redirect = Redirect {
        url: format!("http://localhost/?{query}"),
        page: sender,
    };
    if expected.redirects.send(redirect).await.is_err() {
        return Page::Unexpected;
    }
    page.await.unwrap_or(Page::Unexpected)
}

async fn complete(mcp: &OpenClawMcp, server: &str, redirect: Redirect) -> Result<()> {
    let outcome = mcp.complete_login(server, &redirect.url, None).await;
    let page = match outcome {
        Ok(()) => Page::LoggedIn,
        Err(_) => Page::Failed,
    };
    if redirect.page.send(page).is_err() {
        tracing::debug!("the browser left before the login was complete");
    }
    outcome
}

fn timed_out(server: &str) -> Error {
    let message = "The browser did not return within five minutes.";
    let command = code_command(server);
    let hint = format!("The login is still open: finish it with `{command}`.");
    Error::new(ErrorKind::Timeout, message).with_hint(hint)
}

/// Waits until the store has no login that waits for a code.
async fn finished_elsewhere(mcp: &OpenClawMcp, server: &str) -> Result<()> {
    loop {
        sleep(POLL_INTERVAL).await;
        let Some(login) = auth_status(mcp, server).await else {
            continue;
        };
        if login.has_code_verifier {
            continue;
        }
        if login.has_tokens {
            return Ok(());
        }
        let message = "The login was cleared meanwhile.";
        return Err(Error::new(ErrorKind::Conflict, message));
    }
}

async fn auth_status(mcp: &OpenClawMcp, server: &str) -> Option<AuthStatus> {
    let servers = match mcp.status().await {
        Ok(report) => report.servers,
        Err(error) => {
            tracing::debug!(kind = ?error.kind(), "cannot read the status of the login");
            return None;
        }
    };
    let name = server.trim();
    let status = servers.into_iter().find(|status| status.name == name)?;
    status.auth_status
}
