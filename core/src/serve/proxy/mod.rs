//! All servers of a runtime as one MCP server, whatever its clients' transport and version.

mod app_tools;
mod call_recorder;
mod completions;
mod events;
mod handshake;
mod instructions;
mod lists;
mod loops;
mod on_demand;
mod options;
mod prompts;
mod resource_routes;
mod resources;
mod results;
mod selection;
mod service;
mod stateless_questions;
mod subscriptions;
mod tools;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;

use self::events::{EventForwarder, ProxyEvents};
pub use self::options::ProxyOptions;
use self::resource_routes::ResourceRoutes;
use self::stateless_questions::SuspendedRequests;
use self::subscriptions::SubscribedResources;
use super::client::ServedClient;
use crate::base::sync::Guarded;
use crate::connections::{Caller, DEFAULT_IDLE_MS, Purpose, Runtime, RuntimeOptions};
use crate::mcp::{ListKind, Reply, RpcError, method};
use crate::{OpenClawMcp, RawObject, Result};

/// Answers MCP requests from the servers of a runtime.
struct Proxy {
    runtime: Runtime,
    options: ProxyOptions,
    chain: loops::ProxyChain,
    events: Arc<dyn ProxyEvents>,
    resource_routes: Guarded<ResourceRoutes>,
    subscribed: SubscribedResources,
    /// The warnings about lists that have been given.
    list_warnings: Guarded<HashSet<String>>,
    /// False during a client's handshake, when it must not be asked anything yet.
    is_client_ready: watch::Sender<bool>,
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
            name: self.name.clone(),
            own_approver: None,
            listener: Some(self.listener.clone()),
            capabilities: Some(handshake::without_unknown_extensions(&self.capabilities)),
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
        let config = mcp.config().await?;
        let selection = selection::select(&config, &options)?;
        for warning in &selection.warnings {
            events.warning(warning);
        }
        let runtime_options = RuntimeOptions {
            servers: selection.servers,
            groups: selection.groups,
            catalog_wait_ms: Some(options.wait_ms),
            ..RuntimeOptions::default()
        };
        let purpose = if options.is_shared {
            Purpose::SharedCalls
        } else {
            Purpose::Calls
        };
        let chain = loops::ProxyChain::new(&config).await;
        let proxy = Arc::new(Self {
            chain,
            runtime: mcp.new_runtime(config, runtime_options, options.naming()?, purpose),
            options,
            events,
            resource_routes: Guarded::default(),
            subscribed: SubscribedResources::default(),
            list_warnings: Guarded::default(),
            is_client_ready: watch::Sender::new(true),
            suspended: SuspendedRequests::default(),
        });
        let forwarder = Arc::new(EventForwarder::new(&proxy));
        *proxy.runtime.context().observer.lock() = Some(forwarder);
        proxy.declare_initial_capabilities();
        proxy.runtime.context().use_stored_lists();
        Ok(proxy)
    }

    /// Follows the config, retries failed servers and stops idle ones, until the runtime closes.
    async fn run(&self) {
        let clock = &*self.runtime.context().ports.clock;
        tokio::select! {
            biased;
            () = self.runtime.run_with_idle_default(Some(DEFAULT_IDLE_MS)) => {}
            () = self.suspended.cancel_expired(clock) => {}
        }
    }

    /// Answers any request that the client's session does not answer itself.
    async fn handle(
        self: &Arc<Self>,
        client: &ServedClient,
        method: &str,
        params: RawObject,
    ) -> Reply {
        // Not every client sends `notifications/initialized`.
        self.mark_client_ready();
        let request = match method {
            method::CALL_TOOL => InteractiveRequest::CallTool,
            method::GET_PROMPT => InteractiveRequest::GetPrompt,
            method::READ_RESOURCE => InteractiveRequest::ReadResource,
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
            method::COMPLETE => return self.complete(client, params).await,
            method::LIST_TOOLS => ListKind::TOOLS,
            method::LIST_PROMPTS => ListKind::PROMPTS,
            method::LIST_RESOURCES => ListKind::RESOURCES,
            method::LIST_TEMPLATES => ListKind::TEMPLATES,
            _ => return Err(RpcError::unknown_method(method)),
        };
        let items = match kind {
            ListKind::TOOLS => self.list_tools(client).await,
            ListKind::PROMPTS => self.list_prompts(&client.caller()).await,
            _ => self.list_resources(kind, &client.caller()).await,
        };
        Ok(lists::result(kind, &items))
    }

    /// How long a list waits for a server.
    fn wait(&self) -> Duration {
        Duration::from_millis(self.options.wait_ms.into())
    }

    fn mark_client_ready(&self) {
        if !*self.is_client_ready.borrow() {
            self.is_client_ready.send_replace(true);
        }
    }

    /// Passes on a client's notification, if it concerns the servers.
    fn notified(&self, method: &str) {
        if method == method::INITIALIZED {
            self.mark_client_ready();
        }
        if method == method::ROOTS_CHANGED && !self.options.is_shared {
            for upstream in self.runtime.server_set().upstreams() {
                upstream.notify(method::ROOTS_CHANGED);
            }
        }
    }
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
