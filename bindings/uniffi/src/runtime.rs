//! Live connections to servers.

use std::sync::Arc;

use openclaw_mcp_core::{CallListener, Catalog, Inspection, RawJson, Runtime};
use tokio_util::task::AbortOnDropHandle;

use crate::host::{Foreign, ProgressListener};
use crate::{Cancellation, Result, forward, parse_object, spawn};

/// Connections to the enabled servers, shared by all calls.
#[derive(uniffi::Object)]
pub struct McpRuntime {
    runtime: Runtime,
    _background_work: AbortOnDropHandle<()>,
}

impl McpRuntime {
    pub(crate) fn start(runtime: Runtime) -> Result<Self> {
        let running = runtime.clone();
        Ok(Self {
            runtime,
            _background_work: spawn(async move { running.run().await })?,
        })
    }
}

#[uniffi::export]
impl McpRuntime {
    /// The tools of all servers, which are started if need be.
    #[uniffi::method(default(cancellation = None))]
    pub async fn catalog(&self, cancellation: Option<Arc<Cancellation>>) -> Result<Catalog> {
        forward!(cancellation, runtime = self.runtime => Ok(runtime.catalog().await))
    }

    /// Calls a tool by its name in the catalog, with arguments as JSON.
    #[uniffi::method(default(listener = None, cancellation = None))]
    pub async fn call(
        &self,
        name: String,
        arguments: String,
        listener: Option<Arc<dyn ProgressListener>>,
        cancellation: Option<Arc<Cancellation>>,
    ) -> Result<RawJson> {
        let listener = listener.map(|listener| Foreign::port(listener) as Arc<dyn CallListener>);
        forward!(cancellation, runtime = self.runtime => {
            let arguments = parse_object("The arguments", &arguments)?;
            runtime.call(&name, arguments, listener).await
        })
    }

    /// The tools, resources and prompts of one server.
    pub async fn inspect(&self, server: String) -> Result<Inspection> {
        forward!(runtime = self.runtime => runtime.inspect(&server).await)
    }

    /// Reads a resource.
    pub async fn read_resource(&self, server: String, uri: String) -> Result<RawJson> {
        forward!(runtime = self.runtime => runtime.read_resource(&server, &uri).await)
    }

    /// Fetches a prompt, with arguments as JSON.
    pub async fn get_prompt(
        &self,
        server: String,
        name: String,
        arguments: String,
    ) -> Result<RawJson> {
        forward!(runtime = self.runtime => {
            let arguments = parse_object("The arguments", &arguments)?;
            runtime.get_prompt(&server, &name, arguments).await
        })
    }

    /// Reads the config now, and retries failed servers at their next use.
    pub async fn reload(&self) -> Result<()> {
        forward!(runtime = self.runtime => runtime.reload().await)
    }

    /// Ends every connection and process. Kotlin keeps the name `close` for freeing the object.
    pub async fn shutdown(&self) -> Result<()> {
        forward!(runtime = self.runtime => {
            runtime.close().await;
            Ok(())
        })
    }
}
