//! Sends a request for completions to the server of the prompt or resource that it refers to.

use serde_json::json;

use super::{Proxy, ServedClient, required_text};
use crate::mcp::{Reply, RpcError, method};
use crate::{RawJson, RawObject};

impl Proxy {
    pub(super) async fn complete(&self, client: &ServedClient, params: RawObject) -> Reply {
        let caller = client.caller();
        let mut reference: RawObject = params.get("ref").unwrap_or_default();
        let upstream = if let Some(uri) = reference.get::<String>("uri") {
            let route = self.route_resource(&uri, &caller).await;
            reference.set("uri", &route.own_uri);
            let Some(upstream) = route.candidates.into_iter().next() else {
                return Ok(no_completions());
            };
            upstream
        } else {
            let name = required_text(&reference, "name")?;
            let route = self.route_prompt(&name, &caller).await?;
            reference.set("name", &route.own_name);
            route.upstream
        };

        let params = params.with("ref", &reference);
        let reply = upstream.request(method::COMPLETE, params, &caller);
        match reply.await? {
            // The proxy declares completions for all servers, also for those without them.
            Err(refusal) if refusal.code == RpcError::METHOD_NOT_FOUND => Ok(no_completions()),
            reply => reply,
        }
    }
}

fn no_completions() -> RawJson {
    json!({"completion": {"values": []}}).into()
}
