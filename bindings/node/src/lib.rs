//! The native half of the npm package.
//!
//! Values cross as JSON text, so what JavaScript gets equals `--json`. `index.cjs` makes the
//! classes from the method tables here, and `generated.d.ts` comes from the same tables.
#![expect(clippy::too_many_arguments, reason = "callbacks cannot cross as JSON")]

mod declarations;
mod draft;
mod handlers;
mod host;
mod logs;
mod methods;
mod object;
mod serving;
mod table;

use std::collections::HashMap;
use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::PromiseRaw;
use napi_derive::napi;
use openclaw_mcp_adapters::Options;
use openclaw_mcp_bindings_shared::log_warning;
use openclaw_mcp_core::{CallListener, Error, ErrorKind, OpenClawMcp, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use self::handlers::{CallHandlers, Questions};
use self::host::{EventCallback, Host, HostCallback, ProgressCallback};
use self::object::Object;
use self::serving::{ReadCallback, Streams, WriteCallback};
use self::table::Arguments;

/// JavaScript makes its own error from the JSON in this one's message.
fn to_js_error(error: Error) -> napi::Error {
    let fields = json!({
        "kind": error.kind(),
        "message": error.to_string(),
        "hint": error.hint(),
        "issues": error.issues(),
    });
    napi::Error::from_reason(fields.to_string())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct OpenOptions {
    config_path: Option<String>,
    state_dir: Option<String>,
    profile: Option<String>,
    env: Option<HashMap<String, String>>,
    has_config_store: bool,
    has_token_source: bool,
}

fn open_registry(options: &str, host: Host) -> Result<OpenClawMcp> {
    let given: OpenOptions = Arguments::parse(options)?.next("options")?;
    let mut options = Options::default().warn_with(log_warning);
    for (name, value) in given.env.unwrap_or_default() {
        options = options.variable(name, value);
    }
    if let Some(path) = given.config_path {
        options = options.config_path(path);
    }
    if let Some(path) = given.state_dir {
        options = options.state_dir(path);
    }
    if let Some(name) = given.profile {
        options = options.profile(name);
    }

    let mut ports = openclaw_mcp_adapters::ports(options)?;
    let host = Arc::new(host);
    if given.has_config_store {
        ports.config = host.clone();
    }
    if given.has_token_source {
        ports.token_source = Some(host);
    }
    Ok(OpenClawMcp::new(ports))
}

/// Ends one call.
#[napi]
#[derive(Default)]
pub struct Cancellation {
    token: CancellationToken,
}

#[napi]
impl Cancellation {
    /// A cancellation that has not been used.
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Drops the call's future.
    #[napi]
    pub fn cancel(&self) {
        self.token.cancel();
    }
}

async fn until_cancelled<T>(
    token: CancellationToken,
    call: impl Future<Output = Result<T>>,
) -> Result<T> {
    match token.run_until_cancelled(call).await {
        Some(outcome) => outcome,
        None => Err(Error::new(ErrorKind::Cancelled, "The call was cancelled.")),
    }
}

/// A registry, or an object that one has made.
#[napi]
pub struct Handle {
    object: Arc<Object>,
}

#[napi]
impl Handle {
    /// Opens the registry. `host` serves the ports that JavaScript implements.
    #[napi(factory, catch_unwind)]
    pub fn open(options: String, host: HostCallback) -> napi::Result<Self> {
        let mcp = open_registry(&options, Host { callback: host }).map_err(to_js_error)?;
        let object = Arc::new(Object::Registry(mcp));
        Ok(Self { object })
    }

    /// Calls a method of the class off the main thread.
    #[napi(catch_unwind)]
    pub fn invoke<'env>(
        &self,
        env: &'env Env,
        class: String,
        method: String,
        arguments: String,
        cancellation: &Cancellation,
        on_progress: Option<ProgressCallback>,
        handler_names: Vec<String>,
        on_question: Option<HostCallback>,
    ) -> napi::Result<PromiseRaw<'env, String>> {
        let object = self.object.clone();
        let token = cancellation.token.clone();
        let handlers = Arc::new(CallHandlers {
            on_progress,
            questions: Questions::new(handler_names, on_question),
        });
        env.spawn_future(async move {
            let listener: Arc<dyn CallListener> = handlers.clone();
            let call = object.invoke(&class, &method, &arguments, Some(listener));
            let outcome = until_cancelled(token, call).await;
            handlers.flush().await;
            outcome.map_err(to_js_error)
        })
    }

    /// Calls a method that gives another object, such as a runtime.
    #[napi(catch_unwind)]
    pub fn start<'env>(
        &self,
        env: &'env Env,
        method: String,
        arguments: String,
        on_event: Option<EventCallback>,
        handler_names: Vec<String>,
        on_question: Option<HostCallback>,
    ) -> napi::Result<PromiseRaw<'env, Handle>> {
        let parent = self.object.clone();
        let handlers = handlers::handlers(Questions::new(handler_names, on_question), on_event);
        env.spawn_future(async move {
            let started = parent.start(&method, &arguments, handlers).await;
            let object = Arc::new(started.map_err(to_js_error)?);
            Ok(Self { object })
        })
    }

    /// Serves one client of a hosted server.
    #[napi(catch_unwind)]
    pub fn serve<'env>(
        &self,
        env: &'env Env,
        cancellation: &Cancellation,
        read: ReadCallback,
        write: WriteCallback,
    ) -> napi::Result<PromiseRaw<'env, ()>> {
        let object = self.object.clone();
        let token = cancellation.token.clone();
        env.spawn_future(async move {
            let serving = object.serve(Streams { read, write });
            until_cancelled(token, serving).await.map_err(to_js_error)
        })
    }
}

/// Replaces the logger of this process, or removes it.
#[napi(catch_unwind)]
pub fn set_logger(logger: Option<EventCallback>, level: String) -> napi::Result<()> {
    logs::set_logger(logger, &level).map_err(to_js_error)
}

/// Calls one of the functions that need no store.
#[napi(catch_unwind)]
pub fn compute(function: String, arguments: String) -> napi::Result<String> {
    let arguments = Arguments::parse(&arguments).map_err(to_js_error)?;
    methods::compute(&function, arguments).map_err(to_js_error)
}

/// The methods of each class as JSON, each with its number of arguments.
#[napi]
pub fn classes() -> String {
    let mut classes = json!({});
    for (class, methods) in methods::CLASSES {
        let argument_counts: Value = methods
            .iter()
            .map(|method| (method.js_name(), method.parameters.len()))
            .collect();
        classes[class] = argument_counts;
    }
    classes.to_string()
}

/// The text of `generated.d.ts`.
#[napi]
pub fn declarations() -> String {
    declarations::all()
}
