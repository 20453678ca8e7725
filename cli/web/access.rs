//! Who may use the settings page.
//!
//! The token in the URL is exchanged for two secrets. A cookie is one; but browsers send cookies to every port of a
//! host, so the API also wants a key, which the page keeps in storage that only its own origin can read.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;

use super::guard::{self, Token, text_of};
use super::{Ui, assets};

const PAGE: &str = "/settings/mcp";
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
            cookie: format!("openclaw_mcp_{port}={}", guard::random_token()),
            key: guard::random_token(),
        }
    }

    fn has_cookie(&self, headers: &HeaderMap) -> bool {
        let expected = Token::new(&self.cookie);
        let sent = headers
            .get_all(header::COOKIE)
            .iter()
            .filter_map(|line| line.to_str().ok());
        sent.flat_map(|line| line.split(';'))
            .any(|cookie| expected.matches(cookie.trim()))
    }
}

pub fn pages() -> Router<Arc<Ui>> {
    [PAGE, "/mcp", "/"]
        .into_iter()
        .fold(Router::new(), |routes, path| routes.route(path, get(page)))
}

async fn page(
    State(ui): State<Arc<Ui>>,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
) -> Response {
    let access = &ui.access;
    if query
        .get("token")
        .is_some_and(|token| access.token.matches(token))
    {
        let cookie = [(
            header::SET_COOKIE,
            format!("{}; Path=/; HttpOnly; SameSite=Lax", access.cookie),
        )];
        (cookie, Redirect::to(&format!("{PAGE}#key={}", access.key))).into_response()
    } else if access.has_cookie(&headers) {
        Html(assets::SETTINGS_PAGE).into_response()
    } else {
        locked()
    }
}

fn locked() -> Response {
    (
        StatusCode::UNAUTHORIZED,
        "Open the URL that `openclaw-mcp ui` printed. It changes with every start.",
    )
        .into_response()
}

pub async fn require_session(State(ui): State<Arc<Ui>>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let has_key =
        text_of(headers, KEY_HEADER).is_some_and(|key| Token::new(&ui.access.key).matches(key));
    if has_key && ui.access.has_cookie(headers) {
        next.run(request).await
    } else {
        locked()
    }
}

/// Whether the request came through a reverse proxy, whatever name that gave us.
pub fn is_forwarded(headers: &HeaderMap) -> bool {
    !guard::has_own_host(headers, &[])
        || FORWARDING_HEADERS
            .iter()
            .any(|name| headers.contains_key(*name))
}

/// Keeps the public origin, and pages of any other, away from the settings.
pub async fn require_local(request: Request, next: Next) -> Response {
    let headers = request.headers();
    let is_foreign = text_of(headers, "sec-fetch-site")
        .is_some_and(|site| !matches!(site, "same-origin" | "none"))
        && text_of(headers, "sec-fetch-dest") != Some("document");
    if is_forwarded(headers) || is_foreign || !guard::has_own_origin(headers) {
        return (
            StatusCode::FORBIDDEN,
            "The settings answer only their own page, on this machine.",
        )
            .into_response();
    }
    next.run(request).await
}

/// For every route: a known host name, and the headers that keep a page to itself.
pub async fn protect(State(ui): State<Arc<Ui>>, request: Request, next: Next) -> Response {
    let public_host: Vec<String> = ui
        .options
        .public_origin
        .iter()
        .filter_map(|origin| Some(url::Url::parse(origin).ok()?.host_str()?.into()))
        .collect();
    let mut response = match guard::has_own_host(request.headers(), &public_host) {
        true => next.run(request).await,
        false => (
            StatusCode::FORBIDDEN,
            "This server does not answer under that host name.",
        )
            .into_response(),
    };
    let policy = format!(
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; frame-src {}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
        ui.sandbox_sources()
    );
    let fixed = [
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
        PERMISSIONS,
    ];
    let all = fixed
        .into_iter()
        .chain([(header::CONTENT_SECURITY_POLICY, policy.as_str())]);
    response
        .headers_mut()
        .extend(all.filter_map(|(name, value)| Some((name, HeaderValue::from_str(value).ok()?))));
    response
}
