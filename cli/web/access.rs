//! Who may use the settings page.
//!
//! The token in the URL is exchanged for two secrets. One is a cookie. Browsers send cookies to
//! every port of a host, so the API also asks for a key, which the page keeps in storage that only
//! its own origin can read.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use openclaw_mcp_core::{MINI_APP_FRAME_ORIGIN, random_token};

use super::guard::{self, Token, text_of};
use super::{Ui, UiState, assets};

pub const PAGE_PATH: &str = "/settings/mcp";
pub const TICKET_PATH: &str = "/app/";
const KEY_HEADER: &str = "x-openclaw-key";
const FORWARDING_HEADERS: [&str; 4] = [
    "forwarded",
    "x-forwarded-for",
    "x-forwarded-host",
    "x-forwarded-proto",
];
pub const PERMISSIONS: (HeaderName, &str) = (
    HeaderName::from_static("permissions-policy"),
    "camera=(), microphone=(), geolocation=()",
);

/// The secrets of one run of `ui`.
pub struct Access {
    token: Token,
    /// `name=value`. The name holds the port, so that two pages do not log each other out.
    cookie: String,
    key: String,
}

impl Access {
    pub fn new(token: &str, port: u16) -> Self {
        Self {
            token: Token::new(token),
            cookie: format!("openclaw_mcp_{port}={}", random_token()),
            key: random_token(),
        }
    }

    fn has_cookie(&self, headers: &HeaderMap) -> bool {
        let expected = Token::new(&self.cookie);
        headers
            .get_all(header::COOKIE)
            .iter()
            .filter_map(|line| line.to_str().ok())
            .flat_map(|line| line.split(';'))
            .any(|cookie| expected.matches(cookie.trim()))
    }

    fn has_key(&self, headers: &HeaderMap) -> bool {
        let expected = Token::new(&self.key);
        text_of(headers, KEY_HEADER).is_some_and(|key| expected.matches(key))
    }
}

/// How a request reached us.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    /// From a browser on this machine.
    Direct,
    /// Through a reverse proxy, whatever name that gave us.
    Forwarded,
}

impl Route {
    pub fn of(headers: &HeaderMap) -> Self {
        let has_forwarding_header = FORWARDING_HEADERS
            .iter()
            .any(|name| headers.contains_key(*name));
        if has_forwarding_header || !guard::has_own_host(headers, &[]) {
            Self::Forwarded
        } else {
            Self::Direct
        }
    }
}

pub fn page_routes() -> Router<Arc<Ui>> {
    Router::new()
        .route(PAGE_PATH, get(page))
        .route("/mcp", get(page))
        .route("/", get(page))
}

async fn page(
    State(ui): UiState,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
) -> Response {
    let access = &ui.access;
    if let Some(token) = query.get("token")
        && access.token.matches(token)
    {
        let cookie = format!("{}; Path=/; HttpOnly; SameSite=Lax", access.cookie);
        // A browser keeps the fragment to itself, so the key reaches the page's script alone.
        let redirect = Redirect::to(&format!("{PAGE_PATH}#key={}", access.key));
        ([(header::SET_COOKIE, cookie)], redirect).into_response()
    } else if access.has_cookie(&headers) {
        Html(assets::settings_page()).into_response()
    } else {
        unauthorized()
    }
}

fn unauthorized() -> Response {
    let message = "Open the URL that `openclaw-mcp ui` printed. It changes with every start.";
    refusal(StatusCode::UNAUTHORIZED, message)
}

fn refusal(status: StatusCode, message: &'static str) -> Response {
    tracing::debug!(status = status.as_u16(), "refused a request: {message}");
    (status, message).into_response()
}

/// Lets a request through to the API only with both the cookie and the key.
pub async fn require_session(State(ui): UiState, request: Request, next: Next) -> Response {
    let headers = request.headers();
    if ui.access.has_key(headers) && ui.access.has_cookie(headers) {
        next.run(request).await
    } else {
        unauthorized()
    }
}

/// Whether the browser says that a page of another origin fetches or embeds this.
///
/// Following a link from another page is allowed.
fn is_cross_origin_fetch(headers: &HeaderMap) -> bool {
    let is_cross_origin = text_of(headers, "sec-fetch-site")
        .is_some_and(|site| !matches!(site, "same-origin" | "none"));
    let is_navigation = text_of(headers, "sec-fetch-dest") == Some("document");
    is_cross_origin && !is_navigation
}

/// Keeps the public origin, and pages of any other origin, away from the settings.
pub async fn require_local(request: Request, next: Next) -> Response {
    let headers = request.headers();
    if Route::of(headers) == Route::Forwarded
        || is_cross_origin_fetch(headers)
        || !guard::has_own_origin(headers)
    {
        let message = "The settings answer only their own page, on this machine.";
        return refusal(StatusCode::FORBIDDEN, message);
    }
    next.run(request).await
}

/// What a page may have in a frame, and who may have the page in one.
struct Framing {
    sources: String,
    /// `None` forbids every frame around the page.
    ancestor: Option<&'static str>,
}

impl Framing {
    fn of(ui: &Ui, path: &str) -> Self {
        let sandbox = ui.sandbox_sources();
        if path.starts_with(TICKET_PATH) {
            return Self {
                sources: sandbox,
                ancestor: ui.public_origin.is_some().then_some(MINI_APP_FRAME_ORIGIN),
            };
        }
        // The settings page stays open while Apps are turned on or their sandbox moves, and a
        // browser keeps the policy that a page was loaded with.
        let current = sandbox.replace("'none'", "");
        Self {
            sources: format!("http://127.0.0.1:* https: {current}"),
            ancestor: None,
        }
    }
}

/// For every route: refuses an unknown host name, and adds the browser's security headers.
pub async fn protect(State(ui): UiState, request: Request, next: Next) -> Response {
    let framing = Framing::of(&ui, request.uri().path());
    let public_host = ui.public_origin.as_ref().map(|public| public.host.clone());
    let response = if guard::has_own_host(request.headers(), public_host.as_slice()) {
        next.run(request).await
    } else {
        let message = "This server does not answer under that host name.";
        refusal(StatusCode::FORBIDDEN, message)
    };

    let policy = format!(
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
         media-src data:; connect-src 'self'; frame-src {}; base-uri 'none'; form-action 'none'; \
         frame-ancestors {}",
        framing.sources.trim_end(),
        framing.ancestor.unwrap_or("'none'")
    );
    // This older header cannot name an origin.
    let no_frame = framing
        .ancestor
        .is_none()
        .then_some([(header::X_FRAME_OPTIONS, "DENY")]);
    let security_headers = [
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
        PERMISSIONS,
        (header::CONTENT_SECURITY_POLICY, policy.as_str()),
    ];
    (no_frame, security_headers, response).into_response()
}
