//! The native half of the npm package. Values cross as JSON text, so what JavaScript gets equals `--json`.
//!
//! `index.cjs` makes the classes from the method tables here, and `index.d.ts` is generated from the same tables.

mod declarations;
mod host;
mod methods;
mod table;

use std::collections::HashMap;
use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::PromiseRaw;
use napi_derive::napi;
use openclaw_mcp_adapters::Options;
use openclaw_mcp_core::{Apps, Bridge, Error, ErrorKind, OpenClawMcp, Result, Runtime};
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use self::host::{Host, HostCallback, ProgressCallback, Reporter};
use self::table::Arguments;

/// What a handle holds. A live one ends when it is closed, or when JavaScript has collected it.
enum Object {
    Registry(OpenClawMcp),
    Runtime {
        runtime: Runtime,
        apps: Apps,
        _upkeep: AbortOnDropHandle<()>,
    },
    Bridge {
        bridge: Bridge,
        _link: AbortOnDropHandle<()>,
    },
}

/// JavaScript makes its own error from the JSON in this one's message.
fn thrown(error: Error) -> napi::Error {
    napi::Error::from_reason(
        json!({"kind": error.kind(), "message": error.to_string(), "hint": error.hint(), "issues": error.issues()})
            .to_string(),
    )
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

/// Ends one call.
#[napi]
#[derive(Default)]
pub struct Cancellation(CancellationToken);

#[napi]
impl Cancellation {
    /// One that has not been used.
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Drops the call's future.
    #[napi]
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

/// A registry, a runtime or a bridge.
#[napi]
pub struct Handle(Arc<Object>);

#[napi]
impl Handle {
    /// Opens the registry. `host` serves the ports that JavaScript implements.
    #[napi(factory, catch_unwind)]
    pub fn open(options: String, host: HostCallback) -> napi::Result<Self> {
        let given: OpenOptions = Arguments::of(&options)
            .and_then(|mut arguments| arguments.next("options"))
            .map_err(thrown)?;
        let mut options = given
            .env
            .into_iter()
            .flatten()
            .fold(Options::default(), |options, (name, value)| {
                options.variable(name, value)
            });
        options = given
            .config_path
            .into_iter()
            .fold(options, Options::config_path);
        options = given
            .state_dir
            .into_iter()
            .fold(options, Options::state_dir);
        let (mut ports, host) = (
            openclaw_mcp_adapters::ports(options).map_err(thrown)?,
            Arc::new(Host(host)),
        );
        if given.has_config_store {
            ports.config = host.clone();
        }
        ports.token_source = given.has_token_source.then_some(host as _);
        Ok(Self(Arc::new(Object::Registry(OpenClawMcp::new(ports)))))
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
        let (object, token, reporter) = (
            self.0.clone(),
            cancellation.0.clone(),
            on_progress.map(|callback| Arc::new(Reporter(callback))),
        );
        env.spawn_future(async move {
            let outcome = token
                .run_until_cancelled(object.invoke(&class, &method, &arguments, reporter.clone()))
                .await;
            if let Some(reporter) = reporter {
                reporter.flush().await;
            }
            outcome
                .unwrap_or_else(|| Err(Error::new(ErrorKind::Cancelled, "The call was cancelled.")))
                .map_err(thrown)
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
        let object = self.0.clone();
        env.spawn_future(async move {
            object
                .start(&class, &arguments)
                .await
                .map(|started| Self(Arc::new(started)))
                .map_err(thrown)
        })
    }
}

impl Object {
    async fn invoke(
        &self,
        class: &str,
        method: &str,
        arguments: &str,
        reporter: Option<Arc<Reporter>>,
    ) -> Result<String> {
        let (arguments, listener) = (
            Arguments::of(arguments)?,
            reporter.map(|reporter| reporter as _),
        );
        match self {
            Self::Registry(mcp) => {
                methods::registry::invoke(mcp, method, arguments, listener).await
            }
            Self::Runtime { apps, .. } if class == "Apps" => {
                methods::apps::invoke(apps, method, arguments, listener).await
            }
            Self::Runtime { runtime, .. } => {
                methods::runtime::invoke(runtime, method, arguments, listener).await
            }
            Self::Bridge { bridge, .. } => {
                methods::bridge::invoke(bridge, method, arguments, listener).await
            }
        }
    }

    async fn start(&self, class: &str, arguments: &str) -> Result<Self> {
        let (Self::Registry(mcp), mut arguments) = (self, Arguments::of(arguments)?) else {
            return Err(table::unknown(class));
        };
        if class == "Bridge" {
            let bridge = mcp.bridge(arguments.next("options")?).await?;
            let link = bridge.clone();
            return Ok(Self::Bridge {
                bridge,
                _link: AbortOnDropHandle::new(tokio::spawn(async move { link.run(drop).await })),
            });
        }
        let runtime = mcp.runtime(arguments.next("options")?).await?;
        let upkeep = runtime.clone();
        Ok(Self::Runtime {
            apps: Apps::new(&runtime),
            runtime,
            _upkeep: AbortOnDropHandle::new(tokio::spawn(async move { upkeep.run().await })),
        })
    }
}

/// Calls one of the functions that need no store.
#[napi(catch_unwind)]
pub fn compute(function: String, arguments: String) -> napi::Result<String> {
    Arguments::of(&arguments)
        .and_then(|arguments| methods::compute(&function, arguments))
        .map_err(thrown)
}

/// The methods of each class as JSON, each with its number of arguments.
#[napi]
pub fn classes() -> String {
    methods::CLASSES
        .iter()
        .map(|(class, methods)| {
            (
                *class,
                methods
                    .iter()
                    .map(|method| (method.js_name(), method.parameters.len()))
                    .collect::<serde_json::Value>(),
            )
        })
        .collect::<serde_json::Value>()
        .to_string()
}

/// The text of `generated.d.ts`.
#[napi]
pub fn declarations() -> String {
    declarations::all()
}
