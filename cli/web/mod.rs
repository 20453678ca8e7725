//! What a browser reaches: the settings page, the windows that tickets open, and the sandbox of Apps.

mod access;
mod apps_api;
mod assets;
pub mod guard;
mod sandbox;
mod settings_api;
mod view_record;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, middleware};
use openclaw_mcp_core::sync::Guarded;
use openclaw_mcp_core::{
    Apps, BridgeOptions, Error, ErrorKind, Exposure, OpenClawMcp, Result, Runtime,
};
use tokio_util::task::AbortOnDropHandle;

use self::access::Access;
use crate::running::Presence;
use crate::{output, terminal};

/// Room for the largest config, as JSON within JSON.
const MAX_BODY_BYTES: usize = 20 << 20;

pub struct UiOptions {
    pub port: u16,
    pub opens_browser: bool,
    pub sandbox_port: Option<u16>,
    pub public_origin: Option<String>,
    pub gateway: BridgeOptions,
}

struct Ui {
    mcp: OpenClawMcp,
    runtime: Runtime,
    apps: Apps,
    options: UiOptions,
    access: Access,
    /// The origins under which this process's pages are seen.
    origins: Vec<String>,
    sandbox: Guarded<sandbox::State>,
    /// Every name that the registry has had during this run, so that publishing can tell which were removed.
    seen_servers: Guarded<BTreeSet<String>>,
    logins: Guarded<HashMap<String, AbortOnDropHandle<()>>>,
    login_failures: Guarded<HashMap<String, String>>,
}

/// An error as the page gets it: in the shape of `--json`.
struct Failure(Error);

type Answer<T> = Result<Json<T>, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = match self.0.kind() {
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Conflict | ErrorKind::AlreadyExists => StatusCode::CONFLICT,
            ErrorKind::Forbidden => StatusCode::FORBIDDEN,
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        };
        (status, Json(output::failure_json(&self.0))).into_response()
    }
}

pub async fn serve(mcp: &OpenClawMcp, runtime: &Runtime, mut options: UiOptions) -> Result<()> {
    let apps = Apps::new(runtime);
    let exposure = options
        .public_origin
        .as_deref()
        .map(|origin| apps.exposure(origin))
        .transpose()?;
    options.public_origin = options.public_origin.and_then(|origin| {
        Some(
            url::Url::parse(&origin)
                .ok()?
                .origin()
                .ascii_serialization(),
        )
    });
    let (listener, local) = guard::bind(&options.port.to_string()).await?;
    options.port = local.port();
    let origins = ["127.0.0.1", "localhost"]
        .map(|host| format!("http://{host}:{}", local.port()))
        .into_iter()
        .chain(options.public_origin.clone())
        .collect();
    let token = guard::random_token();
    let (sandbox, seen_servers, logins, login_failures) = Default::default();
    let ui = Arc::new(Ui {
        mcp: mcp.clone(),
        runtime: runtime.clone(),
        apps,
        access: Access::new(&token, local.port()),
        options,
        origins,
        sandbox,
        seen_servers,
        logins,
        login_failures,
    });
    let presence = Presence::announce(mcp);
    ui.keep_sandbox().await;

    let url = format!("http://{local}/settings/mcp?token={token}");
    output::line(&url);
    output::remark("Whoever has this URL can run commands as you. Ctrl-C ends the page.");
    if let Some((origin, exposure)) = ui.options.public_origin.as_ref().zip(exposure) {
        let readers = if exposure == Exposure::Tailnet {
            "your tailnet"
        } else {
            "the public internet"
        };
        output::remark(format_args!(
            "{origin} can be reached from {readers}. It serves links to Apps, and never the settings."
        ));
        if ui
            .sandbox_origin(true)
            .is_ok_and(|sandbox| sandbox.starts_with("http://127.0.0.1:"))
        {
            output::warn(
                "Without mcp.apps.sandboxOrigin, those links show their App only on this machine.",
            );
        }
    }
    if ui.options.opens_browser {
        terminal::open_browser(url);
    }
    let follow_sandbox = async {
        loop {
            tokio::time::sleep(Duration::from_millis(250)).await;
            ui.keep_sandbox().await;
        }
    };
    tokio::select! {
        () = runtime.run() => Ok(()),
        outcome = guard::serve(listener, routes(&ui)) => outcome,
        never = follow_sandbox => never,
        never = Presence::serve(presence, runtime) => never,
    }
}

fn routes(ui: &Arc<Ui>) -> Router {
    let api = settings_api::routes()
        .merge(apps_api::routes())
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES));
    let api = api.route_layer(middleware::from_fn_with_state(
        ui.clone(),
        access::require_session,
    ));
    let settings = access::pages()
        .nest("/api", api)
        .route_layer(middleware::from_fn(access::require_local));
    let open = assets::routes().merge(apps_api::ticket_routes());
    settings
        .merge(open)
        .layer(middleware::from_fn_with_state(ui.clone(), access::protect))
        .with_state(ui.clone())
}
