//! All servers of a runtime as one MCP server, whatever its clients' transport and version.

mod call_recorder;
mod completions;
mod events;
mod handshake;
mod lists;
mod on_demand;
mod options;
mod prompts;
mod resource_routes;
mod resources;
mod service;
mod stateless_questions;
mod tools;

use std::sync::Arc;
use std::time::Duration;

use self::events::{EventForwarder, ProxyEvents};
use self::lists::LateLists;
pub use self::options::ProxyOptions;
use self::resource_routes::ResourceRoutes;
use self::stateless_questions::SuspendedRequests;
use super::client::ServedClient;
use crate::base::sync::Guarded;
use crate::connections::{Caller, Runtime, RuntimeOptions, ToolNaming};
use crate::mcp::{ListKind, Reply, RpcError};
use crate::ports::ProxyAction;
use crate::{Error, OpenClawMcp, RawObject, Result};

const DEFAULT_IDLE_MS: u64 = 30 * 60 * 1000;
const EXPIRY_CHECK_INTERVAL: Duration = Duration::from_secs(10);
const ROOTS_CHANGED: &str = "notifications/roots/list_changed";

/// Answers MCP requests from the servers of a runtime.
struct Proxy {
    runtime: Runtime,
    options: ProxyOptions,
    events: Arc<dyn ProxyEvents>,
    resource_routes: Guarded<ResourceRoutes>,
    late_lists: Arc<LateLists>,
    suspended: SuspendedRequests,
}

/// The requests during which a server may ask the client something.
#[derive(Clone, Copy)]
enum InteractiveRequest {
    CallTool,
    GetPrompt,
    ReadResource,
}

impl ServedClient {
    fn caller(&self) -> Caller {
        Caller {
            id: self.id,
            listener: Some(self.listener.clone()),
            capabilities: Some(self.capabilities.clone()),
            log_level: self.log_level,
            takes_input_required: self.is_stateless,
        }
    }
}

impl Proxy {
    /// A proxy that has started no server yet.
    async fn new(
        mcp: &OpenClawMcp,
        options: ProxyOptions,
        events: Arc<dyn ProxyEvents>,
    ) -> Result<Arc<Self>> {
        let mut runtime_options = RuntimeOptions {
            servers: options.servers.clone(),
            catalog_wait_ms: Some(options.wait_ms),
            ..RuntimeOptions::default()
        };
        let mut naming = ToolNaming::Prefixed;
        if options.no_prefix {
            // The one server is fixed now, so that adding a second cannot make names clash.
            runtime_options.servers = vec![only_server(mcp, &options).await?];
            naming = ToolNaming::Unchanged;
        }
        let proxy = Arc::new(Self {
            runtime: mcp.runtime_with_naming(runtime_options, naming).await?,
            options,
            events,
            resource_routes: Guarded::default(),
            late_lists: Arc::default(),
            suspended: SuspendedRequests::default(),
        });
        let forwarder = Arc::new(EventForwarder::new(&proxy));
        *proxy.runtime.context().observer.lock() = Some(forwarder);
        proxy.declare_initial_capabilities();
        Ok(proxy)
    }

    /// Follows the config, retries failed servers and stops idle ones, until the runtime closes.
    async fn run(&self) {
        let context = self.runtime.context();
        let expire_requests = async {
            loop {
                context.ports.clock.sleep(EXPIRY_CHECK_INTERVAL).await;
                self.suspended.cancel_expired(context.now());
            }
        };
        tokio::select! {
            biased;
            () = self.runtime.run_with_idle_default(Some(DEFAULT_IDLE_MS)) => {}
            () = expire_requests => {}
        }
    }

    /// Answers any request that the client's session does not answer itself.
    async fn handle(
        self: &Arc<Self>,
        client: &ServedClient,
        method: &str,
        params: RawObject,
    ) -> Reply {
        let request = match method {
            "tools/call" => InteractiveRequest::CallTool,
            "prompts/get" => InteractiveRequest::GetPrompt,
            "resources/read" => InteractiveRequest::ReadResource,
            // The rarer requests are boxed, to keep the future of a tool call small.
            _ => return Box::pin(self.handle_other(client, method, params)).await,
        };
        if client.is_stateless {
            self.forward_stateless(client, request, params).await
        } else {
            self.forward(client, request, params).await
        }
    }

    async fn forward(
        &self,
        client: &ServedClient,
        request: InteractiveRequest,
        params: RawObject,
    ) -> Reply {
        match request {
            InteractiveRequest::CallTool => self.call_tool(client, params).await,
            InteractiveRequest::GetPrompt => Box::pin(self.get_prompt(client, params)).await,
            InteractiveRequest::ReadResource => Box::pin(self.read_resource(client, params)).await,
        }
    }

    async fn handle_other(&self, client: &ServedClient, method: &str, params: RawObject) -> Reply {
        let kind = match method {
            "completion/complete" => return self.complete(client, params).await,
            "tools/list" => ListKind::TOOLS,
            "prompts/list" => ListKind::PROMPTS,
            "resources/list" => ListKind::RESOURCES,
            "resources/templates/list" => ListKind::TEMPLATES,
            _ => return Err(RpcError::unknown_method(method)),
        };
        let items = match kind {
            ListKind::TOOLS => self.list_tools().await,
            ListKind::PROMPTS => self.list_prompts().await,
            _ => self.list_resources(kind).await,
        };
        Ok(lists::result(kind, &items))
    }

    /// Passes on a client's notification, if it concerns the servers.
    fn notified(&self, method: &str) {
        if method == ROOTS_CHANGED && !self.options.is_shared {
            for upstream in self.runtime.server_set().upstreams() {
                upstream.notify(ROOTS_CHANGED);
            }
        }
    }
}

/// The name of the one server that is selected, or else enabled.
async fn only_server(mcp: &OpenClawMcp, options: &ProxyOptions) -> Result<String> {
    let mut names = options.servers.clone();
    if names.is_empty() {
        let enabled = mcp.config().await?.enabled_servers(&[]);
        names.extend(enabled.into_iter().map(|(name, _)| name));
    }
    if let [name] = names.as_slice() {
        return Ok(name.clone());
    }
    let count = names.len();
    let message = format!("Names without a prefix need exactly one server, and there are {count}.");
    Err(Error::invalid_input(message).with_hint(mcp.ports.hint(ProxyAction::ChooseOneServer)))
}

/// A string that the request must have.
fn required_text(params: &RawObject, key: &str) -> Result<String, RpcError> {
    params.get(key).ok_or_else(|| {
        let message = format!("The request needs a {key}.");
        RpcError::new(RpcError::INVALID_PARAMS, message)
    })
}

#[cfg(test)]
mod tests;
