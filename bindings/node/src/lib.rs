//! The native half of the npm package.
//!
//! Values cross as JSON text, so what JavaScript gets equals `--json`. `index.cjs` makes the
//! classes from the method tables here, and `generated.d.ts` comes from the same tables.

mod declarations;
mod host;
mod methods;
mod object;
mod table;

use std::collections::HashMap;
use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::PromiseRaw;
use napi_derive::napi;
use openclaw_mcp_adapters::Options;
use openclaw_mcp_core::{Error, ErrorKind, OpenClawMcp, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use self::host::{Host, HostCallback, ProgressCallback, Reporter};
use self::object::Object;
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
    env: Option<HashMap<String, String>>,
    has_config_store: bool,
    has_token_source: bool,
}

fn open_registry(options: &str, host: Host) -> Result<OpenClawMcp> {
    let given: OpenOptions = Arguments::parse(options)?.next("options")?;
    let mut options = Options::default();
    for (name, value) in given.env.unwrap_or_default() {
        options = options.variable(name, value);
    }
    if let Some(path) = given.config_path {
        options = options.config_path(path);
    }
    if let Some(path) = given.state_dir {
        options = options.state_dir(path);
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

/// A registry, a runtime or a bridge.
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
    ) -> napi::Result<PromiseRaw<'env, String>> {
        let object = self.object.clone();
        let token = cancellation.token.clone();
        let reporter = on_progress.map(|callback| Arc::new(Reporter { callback }));
        env.spawn_future(async move {
            let call = object.invoke(&class, &method, &arguments, reporter.clone());
            let outcome = match token.run_until_cancelled(call).await {
                Some(outcome) => outcome,
                None => Err(Error::new(ErrorKind::Cancelled, "The call was cancelled.")),
            };
            if let Some(reporter) = reporter {
                reporter.flush().await;
            }
            outcome.map_err(to_js_error)
        })
    }

    /// Starts a `Runtime` or a `Bridge`.
    #[napi(catch_unwind)]
    pub fn start<'env>(
        &self,
        env: &'env Env,
        class: String,
        arguments: String,
    ) -> napi::Result<PromiseRaw<'env, Handle>> {
        let registry = self.object.clone();
        env.spawn_future(async move {
            let started = registry.start(&class, &arguments).await;
            let object = Arc::new(started.map_err(to_js_error)?);
            Ok(Self { object })
        })
    }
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
