//! Live connections to servers.

use std::sync::Arc;

use openclaw_mcp_core::{
    CallListener, Catalog, InspectedTool, Inspection, RawJson, Runtime, Saved,
};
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
        Ok(Self {
            runtime: runtime.clone(),
            _background_work: spawn(async move { runtime.run().await })?,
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

    /// Calls a tool by its server and that server's own name for it, with arguments as JSON.
    #[uniffi::method(default(listener = None, cancellation = None))]
    pub async fn call_tool(
        &self,
        server: String,
        tool: String,
        arguments: String,
        listener: Option<Arc<dyn ProgressListener>>,
        cancellation: Option<Arc<Cancellation>>,
    ) -> Result<RawJson> {
        let listener = listener.map(|listener| Foreign::port(listener) as Arc<dyn CallListener>);
        forward!(cancellation, runtime = self.runtime => {
            let arguments = parse_object("The arguments", &arguments)?;
            runtime.call_tool(&server, &tool, arguments, listener).await
        })
    }

    /// The tools whose names or descriptions match some of the words, best first.
    #[uniffi::method(default(cancellation = None))]
    pub async fn search_tools(
        &self,
        words: String,
        cancellation: Option<Arc<Cancellation>>,
    ) -> Result<Catalog> {
        forward!(cancellation, runtime = self.runtime => Ok(runtime.search_tools(&words).await))
    }

    /// One tool that can be called, by its server's own name for it.
    pub async fn inspect_tool(&self, server: String, tool: String) -> Result<InspectedTool> {
        forward!(runtime = self.runtime => runtime.inspect_tool(&server, &tool).await)
    }

    /// Saves a filter that offers this tool, and treats the others as before.
    pub async fn offer_tool(&self, server: String, tool: String) -> Result<Saved> {
        forward!(runtime = self.runtime => runtime.offer_tool(&server, &tool).await)
    }

    /// Saves a filter that hides this tool, and treats the others as before.
    pub async fn hide_tool(&self, server: String, tool: String) -> Result<Saved> {
        forward!(runtime = self.runtime => runtime.hide_tool(&server, &tool).await)
    }

    /// From now on, the catalog may come from what was stored, and start no server.
    pub fn use_stored_catalogs(&self) {
        self.runtime.use_stored_catalogs();
    }

    /// Tells the connected servers to ask for their roots again.
    pub fn roots_changed(&self) {
        self.runtime.roots_changed();
    }

    /// Reads the config now, and reconnects every server at its next use.
    pub async fn restart(&self) -> Result<()> {
        forward!(runtime = self.runtime => runtime.restart().await)
    }

    /// Ends every connection and process. Kotlin keeps the name `close` for freeing the object.
    pub async fn shutdown(&self) -> Result<()> {
        forward!(runtime = self.runtime => {
            runtime.close().await;
            Ok(())
        })
    }
}
