//! Accepts a client, and decides what the servers are told about their client.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde_json::{Value, json};

use super::{Proxy, ServedClient};
use crate::JsonObject;
use crate::connections::{APPS_EXTENSION, DAEMON_CAPABILITY, shared_capabilities};
use crate::mcp::RpcError;

const RELAYED_CAPABILITIES: [&str; 4] = ["sampling", "elicitation", "roots", "extensions"];
/// The extensions that add no method, so that they work through the proxy as they are.
const CARRIED_EXTENSIONS: [&str; 1] = [APPS_EXTENSION];

impl Proxy {
    pub(super) fn declare_initial_capabilities(&self) {
        if self.options.is_shared {
            *self.runtime.context().capabilities.lock() = shared_capabilities();
        }
        self.declare_registry();
    }

    /// Sets a client capability for the connections that are opened from now on.
    fn declare(&self, capability: &str, settings: Value) {
        let mut capabilities = self.runtime.context().capabilities.lock();
        capabilities.insert(capability.into(), settings);
    }

    /// Tells servers which registry this proxy serves, in case one of them is this proxy again.
    pub(super) fn declare_registry(&self) {
        let mut experimental = self.declared_registries();
        // A proxy further down could be one of the daemon's own registry, and lead back to this one.
        let context = self.runtime.context();
        if context.runs_within_daemon.load(Ordering::Relaxed) {
            experimental[DAEMON_CAPABILITY] = json!({});
        }
        self.declare("experimental", experimental);
    }

    /// Takes a new client, unless that would close a circle of proxies.
    pub(super) async fn accept_client(&self, client: &ServedClient) -> Result<(), RpcError> {
        self.check_for_loop(client).await?;
        let experimental = client.capabilities.get("experimental");
        if experimental.is_some_and(|declared| declared.get(DAEMON_CAPABILITY).is_some()) {
            let context = self.runtime.context();
            context.runs_within_daemon.store(true, Ordering::Relaxed);
            self.declare_registry();
        }
        if !self.options.is_shared {
            for (capability, settings) in without_unknown_extensions(&client.capabilities).iter() {
                if RELAYED_CAPABILITIES.contains(&capability.as_str()) {
                    self.declare(capability, settings.clone());
                }
            }
        }
        Ok(())
    }
}

/// A server must not be told of an extension whose requests the proxy would not pass on. Under
/// the tasks extension, for one, it could answer with a task whose result nobody can fetch.
pub(super) fn without_unknown_extensions(capabilities: &Arc<JsonObject>) -> Arc<JsonObject> {
    if !capabilities.contains_key("extensions") && !capabilities.contains_key("tasks") {
        return capabilities.clone();
    }
    let mut carried = JsonObject::clone(capabilities);
    carried.shift_remove("tasks");
    if let Some(Value::Object(extensions)) = carried.get_mut("extensions") {
        extensions.retain(|name, _| CARRIED_EXTENSIONS.contains(&name.as_str()));
    }
    Arc::new(carried)
}
