//! The Rust object behind a JavaScript handle.

use std::sync::Arc;

use openclaw_mcp_core::{Apps, Bridge, CallListener, OpenClawMcp, Result, Runtime};
use tokio_util::task::AbortOnDropHandle;

use crate::host::Reporter;
use crate::methods;
use crate::table::{Arguments, unknown};

/// A runtime or a bridge ends when it is closed, or when JavaScript has collected its handle.
pub enum Object {
    Registry(OpenClawMcp),
    Runtime {
        runtime: Runtime,
        apps: Apps,
        _background_work: AbortOnDropHandle<()>,
    },
    Bridge {
        bridge: Bridge,
        _link: AbortOnDropHandle<()>,
    },
}

impl Object {
    /// Calls a method. `class` tells a runtime's own methods from those of its `apps`.
    pub async fn invoke(
        &self,
        class: &str,
        method: &str,
        arguments: &str,
        reporter: Option<Arc<Reporter>>,
    ) -> Result<String> {
        let arguments = Arguments::parse(arguments)?;
        let listener = reporter.map(|reporter| reporter as Arc<dyn CallListener>);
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

    /// Starts a `Runtime` or a `Bridge` from a registry.
    pub async fn start(&self, class: &str, arguments: &str) -> Result<Self> {
        let mut arguments = Arguments::parse(arguments)?;
        match (self, class) {
            (Self::Registry(mcp), "Runtime") => {
                let runtime = mcp.runtime(arguments.next("options")?).await?;
                let running = runtime.clone();
                let task = tokio::spawn(async move { running.run().await });
                Ok(Self::Runtime {
                    apps: Apps::new(&runtime),
                    runtime,
                    _background_work: AbortOnDropHandle::new(task),
                })
            }
            (Self::Registry(mcp), "Bridge") => {
                let bridge = mcp.bridge(arguments.next("options")?).await?;
                let running = bridge.clone();
                let task = tokio::spawn(async move { running.run(drop).await });
                Ok(Self::Bridge {
                    bridge,
                    _link: AbortOnDropHandle::new(task),
                })
            }
            _ => Err(unknown(class)),
        }
    }
}
