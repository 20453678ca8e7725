//! The proxy as an MCP server.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::subscriptions::ExposedUpdate;
use super::{Proxy, ProxyEvents, ProxyOptions};
use crate::mcp::{Reply, RpcError};
use crate::ports::Listener;
use crate::serve::client::ServedClient;
use crate::serve::server::ServerContext;
use crate::serve::service::{Service, SubscriptionGuard};
use crate::serve::session::Session;
use crate::serve::{CallRecord, McpServer, ServerObserver};
use crate::{OpenClawMcp, RawObject, Result, Runtime};

impl OpenClawMcp {
    /// The saved servers as one MCP server. None of them is started yet.
    pub async fn proxy_server(
        &self,
        options: ProxyOptions,
        observer: Arc<dyn ServerObserver>,
    ) -> Result<McpServer> {
        let context = Arc::new(ServerContext {
            is_shared: options.is_shared,
            max_message_bytes: options.max_message_bytes.unwrap_or(usize::MAX),
            ..ServerContext::new(self.ports.clone(), observer)
        });
        let proxy = Proxy::new(self, options, context.clone()).await?;
        Ok(McpServer {
            service: Arc::new(ProxyService { proxy }),
            context,
        })
    }
}

impl ProxyEvents for ServerContext {
    fn list_changed(&self, list: &str) {
        self.subscribers.list_changed(list);
    }

    fn resource_updated(&self, update: &ExposedUpdate, params: RawObject) {
        let is_for = |client_id| update.clients.contains(&client_id);
        self.subscribers
            .updated_within(&update.subscribed_uri, &params, is_for);
    }

    fn sole_client(&self) -> Option<Arc<dyn Listener>> {
        self.sole_client.lock().clone()
    }

    fn warning(&self, text: &str) {
        self.observer.warning(text);
    }

    fn tool_called(&self, record: CallRecord) {
        self.observer.tool_called(record);
    }
}

struct ProxyService {
    proxy: Arc<Proxy>,
}

#[async_trait]
impl Service for ProxyService {
    fn capabilities(&self) -> Value {
        json!({
            "tools": {"listChanged": true},
            "prompts": {"listChanged": true},
            "resources": {"listChanged": true, "subscribe": true},
            "completions": {},
            "logging": {},
        })
    }

    async fn accept_client(&self, client: &ServedClient) -> Result<(), RpcError> {
        self.proxy.accept_client(client).await
    }

    async fn instructions(&self, client: &ServedClient) -> Option<String> {
        self.proxy.instructions(client).await
    }

    async fn handle(&self, client: &ServedClient, method: &str, params: RawObject) -> Reply {
        self.proxy.handle(client, method, params).await
    }

    async fn subscribe(
        &self,
        client: &ServedClient,
        uri: &str,
    ) -> Result<SubscriptionGuard, RpcError> {
        Ok(Box::new(self.proxy.subscribe(client, uri).await?))
    }

    fn notified(&self, _session: &Arc<Session>, method: &str, _params: RawObject) {
        self.proxy.notified(method);
    }

    async fn run(&self) {
        self.proxy.run().await;
    }

    async fn close(&self) {
        self.proxy.runtime.close().await;
    }

    fn runtime(&self) -> Option<&Runtime> {
        Some(&self.proxy.runtime)
    }
}
