//! The proxy as an MCP service.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;

use async_trait::async_trait;
use openclaw_mcp_core::RawObject;
use openclaw_mcp_core::ports::{Listener, Reply, RpcError};
use openclaw_mcp_core::proxy::{CallRecord, Client, Front, Proxy};
use serde_json::{Value, json};

use super::{Audience, Following, Service, Session};
use crate::output;

pub struct ProxyFront {
    pub audience: Arc<Audience>,
    pub call_log: Option<File>,
}

impl Front for ProxyFront {
    fn list_changed(&self, list: &str) {
        self.audience.list_changed(list);
    }

    fn resource_updated(&self, params: RawObject) {
        self.audience.resource_updated(&params);
    }

    fn sole_client(&self) -> Option<Arc<dyn Listener>> {
        self.audience.sole_client.lock().clone()
    }

    fn trouble(&self, text: &str) {
        output::warn(text);
    }

    fn logs_calls(&self) -> bool {
        self.call_log.is_some()
    }

    /// One write a line, so that several proxies can share the file.
    fn called(&self, record: CallRecord) {
        if let Some(Err(cause)) = self
            .call_log
            .as_ref()
            .map(|mut file| file.write_all(format!("{}\n", json!(record)).as_bytes()))
        {
            output::warn(&format!("A call could not be logged: {cause}."));
        }
    }
}

pub struct ProxyService(pub Arc<Proxy>);

#[async_trait]
impl Service for ProxyService {
    fn capabilities(&self) -> Value {
        let changing = json!({"listChanged": true});
        json!({"tools": changing, "prompts": changing, "resources": {"listChanged": true, "subscribe": true}, "completions": {}, "logging": {}})
    }

    async fn welcome(&self, client: &Client) -> Result<Option<String>, RpcError> {
        self.0.welcome(client).await
    }

    async fn handle(&self, client: &Client, method: &str, params: RawObject) -> Reply {
        self.0.handle(client, method, params).await
    }

    async fn subscribe(&self, uri: &str) -> Result<Following, RpcError> {
        Ok(Box::new(self.0.subscribe(uri).await?))
    }

    fn notified(&self, _session: &Arc<Session>, method: &str, _params: RawObject) {
        self.0.notified(method);
    }
}
