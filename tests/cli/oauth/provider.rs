//! An MCP server and its authorization server on one loopback port. A test can make both misbehave.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Json, Router};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;
use url::{Url, form_urlencoded};

use crate::support::http::listener;
use crate::support::tls::TlsListener;

pub const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource/mcp";
pub const PROVIDER_METADATA: &str = "/.well-known/oauth-authorization-server/tenant";

/// A request that arrived.
#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub path: String,
    pub headers: HeaderMap,
    /// The parameters of the query and of a form.
    pub params: HashMap<String, String>,
    pub json: Value,
}

impl Request {
    pub fn param(&self, name: &str) -> Option<&str> {
        self.params.get(name).map(String::as_str)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        Some(self.headers.get(name)?.to_str().unwrap())
    }

    /// The `id:secret` of a Basic header.
    pub fn basic(&self) -> Option<String> {
        let encoded = self.header("authorization")?.strip_prefix("Basic ")?;
        Some(String::from_utf8(BASE64_STANDARD.decode(encoded).unwrap()).unwrap())
    }

    fn client_id(&self) -> String {
        match self.basic() {
            Some(pair) => pair.split(':').next().unwrap().into(),
            None => self.params["client_id"].clone(),
        }
    }
}

/// Answers a request in place of the provider, or returns `None`.
type Override = Box<dyn FnMut(&Request) -> Option<Response> + Send>;

/// What a test can arrange and inspect.
#[derive(Default)]
pub struct State {
    pub resource_metadata: Value,
    pub metadata: Value,
    pub clients: HashSet<String>,
    pub access_tokens: HashSet<String>,
    pub refresh_tokens: HashSet<String>,
    pub requests: Vec<Request>,
    origin: String,
    /// The PKCE challenge for each code.
    codes: HashMap<String, String>,
    answer_first: Option<Override>,
}

/// It ends when it is dropped.
pub struct Provider {
    pub origin: String,
    state: Arc<Mutex<State>>,
    threads: Runtime,
}

impl Provider {
    pub fn start() -> Self {
        Self::start_with(None)
    }

    pub fn start_with(tls: Option<TlsAcceptor>) -> Self {
        let (threads, listener) = listener();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let origin = format!("{scheme}://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State::at(&origin)));

        let shared = state.clone();
        let handle = async move |method: Method, uri: Uri, headers: HeaderMap, body: String| {
            let query = uri.query().unwrap_or("");
            let params = form_urlencoded::parse(query.as_bytes())
                .chain(form_urlencoded::parse(body.as_bytes()))
                .map(|(name, value)| (name.into(), value.into()))
                .collect();
            let request = Request {
                method,
                path: uri.path().into(),
                headers,
                params,
                json: serde_json::from_str(&body).unwrap_or(Value::Null),
            };
            shared.lock().unwrap().answer(&request)
        };
        let routes = Router::new().fallback(handle);
        if let Some(tls) = tls {
            threads.spawn(axum::serve(TlsListener(listener, tls), routes).into_future());
        } else {
            threads.spawn(axum::serve(listener, routes).into_future());
        }
        Self {
            origin,
            state,
            threads,
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    /// Lets `answer` see each request first. It replaces an earlier one.
    pub fn answer_first(&self, answer: impl FnMut(&Request) -> Option<Response> + Send + 'static) {
        self.state().answer_first = Some(Box::new(answer));
    }

    /// Makes the MCP server name another provider.
    pub fn delegate_to(&self, other: &Self) {
        self.state().resource_metadata["authorization_servers"] = json!([other.url("/tenant")]);
    }

    pub fn requests_to(&self, path: &str) -> Vec<Request> {
        let mut requests = self.state().requests.clone();
        requests.retain(|request| request.path == path);
        requests
    }

    /// Plays the user, who agrees on the authorization page. Returns the redirect's URL.
    pub fn approve(&self, authorization_url: &str) -> String {
        let url = Url::parse(authorization_url).unwrap();
        let params = url.query_pairs().into_owned().collect();
        self.state().grant_code(&params)
    }

    /// Plays the browser, which brings a redirect to the login's callback.
    pub fn visit(&self, url: &str) {
        self.threads.block_on(async {
            let browser = reqwest::Client::builder().no_proxy().build().unwrap();
            browser.get(url).send().await.unwrap();
        });
    }
}

pub fn error(status: u16, code: &str, description: &str) -> Response {
    let body = json!({"error": code, "error_description": description});
    (StatusCode::from_u16(status).unwrap(), Json(body)).into_response()
}

impl State {
    fn at(origin: &str) -> Self {
        Self {
            resource_metadata: json!({
                "resource": format!("{origin}/mcp"),
                "authorization_servers": [format!("{origin}/tenant")],
                "scopes_supported": ["read"],
            }),
            metadata: json!({
                "issuer": format!("{origin}/tenant"),
                "authorization_endpoint": format!("{origin}/authorize"),
                "token_endpoint": format!("{origin}/token"),
                "registration_endpoint": format!("{origin}/register"),
            }),
            origin: origin.into(),
            ..Self::default()
        }
    }

    fn answer(&mut self, request: &Request) -> Response {
        self.requests.push(request.clone());
        if let Some(answer) = &mut self.answer_first
            && let Some(response) = answer(request)
        {
            return response;
        }
        match request.path.as_str() {
            RESOURCE_METADATA => Json(&self.resource_metadata).into_response(),
            PROVIDER_METADATA => Json(&self.metadata).into_response(),
            "/register" => self.register(request),
            "/authorize" => self.authorize(request),
            "/token" => self.token(request),
            "/mcp" => self.mcp(request),
            _ => StatusCode::NOT_FOUND.into_response(),
        }
    }

    /// Text that no earlier request was given.
    fn unique(&self, prefix: &str) -> String {
        format!("{prefix}-{}", self.requests.len())
    }

    fn register(&mut self, request: &Request) -> Response {
        if request.json["redirect_uris"][0].is_null() {
            return error(400, "invalid_redirect_uri", "Name one");
        }
        let id = self.unique("client");
        self.clients.insert(id.clone());
        let mut client = request.json.clone();
        client["client_id"] = id.into();
        (StatusCode::CREATED, Json(client)).into_response()
    }

    fn authorize(&mut self, request: &Request) -> Response {
        if !self.clients.contains(&request.client_id()) {
            return (StatusCode::BAD_REQUEST, "<h1>Unknown client</h1>").into_response();
        }
        Redirect::to(&self.grant_code(&request.params)).into_response()
    }

    fn grant_code(&mut self, params: &HashMap<String, String>) -> String {
        let code = format!("granted-{}", self.codes.len());
        let challenge = params["code_challenge"].clone();
        self.codes.insert(code.clone(), challenge);
        let answer = [("code", &code), ("state", &params["state"])];
        let url = Url::parse_with_params(&params["redirect_uri"], answer);
        url.unwrap().into()
    }

    fn token(&mut self, request: &Request) -> Response {
        if !self.clients.contains(&request.client_id()) {
            return error(401, "invalid_client", "No such client");
        }
        let is_valid = match request.param("refresh_token") {
            Some(token) => self.refresh_tokens.remove(token),
            None => {
                let hash = Sha256::digest(&request.params["code_verifier"]);
                let challenge = BASE64_URL_SAFE_NO_PAD.encode(hash);
                self.codes.get(&request.params["code"]) == Some(&challenge)
            }
        };
        if !is_valid {
            return error(400, "invalid_grant", "It was used or never issued");
        }
        let access_token = self.unique("access");
        let refresh_token = self.unique("refresh");
        self.access_tokens.insert(access_token.clone());
        self.refresh_tokens.insert(refresh_token.clone());
        let tokens = json!({
            "access_token": access_token,
            "refresh_token": refresh_token,
            "token_type": "Bearer",
            "expires_in": 3600,
        });
        Json(tokens).into_response()
    }

    fn mcp(&self, request: &Request) -> Response {
        let header = request.header("authorization").unwrap_or("");
        let token = header.trim_start_matches("Bearer ");
        if !self.access_tokens.contains(token) {
            let url = format!("{}{RESOURCE_METADATA}", self.origin);
            let challenge = format!("Bearer resource_metadata=\"{url}\"");
            return (StatusCode::UNAUTHORIZED, [("www-authenticate", challenge)]).into_response();
        }
        if request.method != Method::POST {
            return StatusCode::METHOD_NOT_ALLOWED.into_response();
        }
        let Some(id) = request.json.get("id") else {
            return StatusCode::ACCEPTED.into_response();
        };
        let tool = |name| json!({"name": name, "inputSchema": {"type": "object"}});
        let mut reply = json!({"jsonrpc": "2.0", "id": id});
        match request.json["method"].as_str().unwrap() {
            "initialize" => {
                reply["result"] = json!({
                    "protocolVersion": "2025-06-18",
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": "protected", "version": "1"},
                });
            }
            "tools/list" => reply["result"] = json!({"tools": [tool("read"), tool("write")]}),
            "tools/call" => reply["result"] = json!({"content": []}),
            _ => reply["error"] = json!({"code": -32601, "message": "Unknown method"}),
        }
        Json(reply).into_response()
    }
}
