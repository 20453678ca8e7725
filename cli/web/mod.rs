//! What a browser reaches: the settings page, the windows that tickets open, and the Apps sandbox.

mod access;
mod activity_api;
mod adding_api;
mod apps_api;
mod assets;
mod calls_api;
mod clients_api;
mod editor_api;
pub mod guard;
mod guards_api;
mod history_api;
mod live_call;
mod login_api;
mod sandbox;
mod settings_api;
mod status_api;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, middleware};
use openclaw_mcp_core::{
    Apps, BridgeOptions, Error, ErrorKind, Exposure, OpenClawMcp, Result, Runtime, random_token,
};
use url::Url;

use self::access::Access;
use self::live_call::LiveCalls;
use self::login_api::Logins;
use self::sandbox::SandboxState;
use crate::running::Presence;
use crate::{output, terminal};

/// Room for the largest config, as JSON within JSON.
const MAX_BODY_BYTES: usize = 20 << 20;

/// The flags of `ui`.
pub struct UiOptions {
    pub port: u16,
    pub opens_browser: bool,
    pub sandbox_port: Option<u16>,
    pub public_origin: Option<String>,
    pub gateway: BridgeOptions,
}

/// The state that all routes share.
struct Ui {
    mcp: OpenClawMcp,
    runtime: Runtime,
    apps: Apps,
    gateway: BridgeOptions,
    access: Access,
    /// The port that the page got.
    port: u16,
    /// The value of `--sandbox-port`.
    sandbox_port: Option<u16>,
    public_origin: Option<PublicOrigin>,
    sandbox: Mutex<SandboxState>,
    /// Held while the sandbox is started, moved or stopped.
    sandbox_update: tokio::sync::Mutex<()>,
    calls: Arc<LiveCalls>,
    /// Every name that the registry has had during this run. Publishing removes only these.
    seen_servers: Mutex<BTreeSet<String>>,
    logins: Mutex<Logins>,
}

type UiState = State<Arc<Ui>>;

/// An HTTPS origin that the user forwards to the page's port.
struct PublicOrigin {
    origin: String,
    host: String,
    exposure: Exposure,
}

impl PublicOrigin {
    fn parse(apps: &Apps, text: &str) -> Result<Self> {
        let exposure = apps.exposure(text)?;
        let url = Url::parse(text)
            .map_err(|cause| Error::new(ErrorKind::InvalidInput, cause.to_string()))?;
        Ok(Self {
            origin: url.origin().ascii_serialization(),
            host: url.host_str().unwrap_or_default().into(),
            exposure,
        })
    }
}

impl Ui {
    fn public_origin(&self) -> Option<&str> {
        Some(&self.public_origin.as_ref()?.origin)
    }

    /// The origins under which a browser sees our pages.
    fn origins(&self) -> Vec<String> {
        let mut origins = vec![
            format!("http://127.0.0.1:{}", self.port),
            format!("http://localhost:{}", self.port),
        ];
        origins.extend(self.public_origin().map(String::from));
        origins
    }
}

/// Locks shared state. A panic in one request does not stop the others.
fn lock<T>(state: &Mutex<T>) -> MutexGuard<'_, T> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An error as the page gets it, in the shape of `--json`.
struct Failure {
    error: Error,
}

type Answer<T> = Result<Json<T>, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let kind = self.error.kind();
        tracing::debug!(?kind, "a request of the page failed");
        let status = match kind {
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Conflict | ErrorKind::AlreadyExists => StatusCode::CONFLICT,
            ErrorKind::Forbidden => StatusCode::FORBIDDEN,
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        };
        (status, Json(output::failure_json(&self.error))).into_response()
    }
}

/// Prints the page's URL, and serves it until the future is dropped.
pub async fn serve(mcp: &OpenClawMcp, runtime: &Runtime, options: UiOptions) -> Result<()> {
    let apps = Apps::new(runtime);
    let public_origin = match &options.public_origin {
        Some(text) => Some(PublicOrigin::parse(&apps, text)?),
        None => None,
    };
    let (listener, address) = guard::bind(&options.port.to_string()).await?;
    tracing::info!(%address, "the settings page is listening");
    let token = random_token();
    let ui = Arc::new(Ui {
        mcp: mcp.clone(),
        runtime: runtime.clone(),
        apps,
        gateway: options.gateway,
        access: Access::new(&token, address.port()),
        port: address.port(),
        sandbox_port: options.sandbox_port,
        public_origin,
        sandbox: Mutex::default(),
        sandbox_update: tokio::sync::Mutex::default(),
        calls: Arc::default(),
        seen_servers: Mutex::default(),
        logins: Mutex::default(),
    });
    let presence = Presence::announce(mcp);
    ui.update_sandbox().await;

    let url = format!("http://{address}{}?token={token}", access::PAGE_PATH);
    output::line(&url);
    output::remark("Whoever has this URL can run commands as you. Ctrl-C ends the page.");
    report_exposure(&ui);
    if options.opens_browser {
        terminal::open_browser(url);
    }
    tokio::select! {
        () = runtime.run() => Ok(()),
        outcome = guard::serve(listener, routes(&ui)) => outcome,
        never = ui.keep_sandbox_updated() => never,
        never = Presence::serve(presence, runtime) => never,
    }
}

/// Tells the user who can reach the public origin, if there is one.
fn report_exposure(ui: &Ui) {
    let Some(public) = &ui.public_origin else {
        return;
    };
    let network = match public.exposure {
        Exposure::Tailnet => "your tailnet",
        _ => "the public internet",
    };
    output::remark(format_args!(
        "{} can be reached from {network}. It serves links to Apps, and never the settings.",
        public.origin
    ));
    if ui.sandbox_is_local_only() {
        output::warn(
            "Without mcp.apps.sandboxOrigin, those links show their App only on this machine.",
        );
    }
}

fn routes(ui: &Arc<Ui>) -> Router {
    let require_session = middleware::from_fn_with_state(ui.clone(), access::require_session);
    let api = status_api::routes()
        .merge(activity_api::routes())
        .merge(clients_api::routes())
        .merge(guards_api::routes())
        .merge(history_api::routes())
        .merge(settings_api::routes())
        .merge(adding_api::routes())
        .merge(editor_api::routes())
        .merge(login_api::routes())
        .merge(apps_api::routes())
        .merge(calls_api::routes())
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .route_layer(require_session);
    let local_routes = access::page_routes()
        .nest("/api", api)
        .route_layer(middleware::from_fn(access::require_local));
    let public_routes = assets::routes().merge(apps_api::ticket_routes());
    local_routes
        .merge(public_routes)
        .layer(middleware::from_fn_with_state(ui.clone(), access::protect))
        .with_state(ui.clone())
}
