//! Passes what happens outside any call on to the proxy's clients and its operator.

use std::sync::{Arc, Weak};

use async_trait::async_trait;

use super::Proxy;
use super::subscriptions::ExposedUpdate;
use crate::RawObject;
use crate::connections::{Observer, Roots, RuntimeEvent, default_reply};
use crate::mcp::{Reply, method};
use crate::ports::Listener;
use crate::serve::CallRecord;

/// Takes what a proxy has to tell its clients and its operator.
pub(super) trait ProxyEvents: Send + Sync {
    /// The list of `tools`, `prompts` or `resources` has changed.
    fn list_changed(&self, list: &str);
    /// The resource that `params` name has changed. It is the subscribed one, or a part of that.
    fn resource_updated(&self, update: &ExposedUpdate, params: RawObject);
    /// Reaches the only client, if the proxy is not shared.
    fn sole_client(&self) -> Option<Arc<dyn Listener>>;
    /// A problem that the operator should know of.
    fn warning(&self, text: &str);
    /// A tool call has ended.
    fn tool_called(&self, record: CallRecord);
}

/// Observes the runtime for the proxy that owns it.
pub(super) struct EventForwarder {
    proxy: Weak<Proxy>,
}

impl EventForwarder {
    pub(super) fn new(proxy: &Arc<Proxy>) -> Self {
        Self {
            proxy: Arc::downgrade(proxy),
        }
    }
}

#[async_trait]
impl Observer for EventForwarder {
    fn on_event(&self, event: RuntimeEvent<'_>) {
        let Some(proxy) = self.proxy.upgrade() else {
            return;
        };
        match event {
            RuntimeEvent::ListChanged(list) => proxy.forward_list_changed(list),
            RuntimeEvent::Notification {
                server,
                roots,
                method,
                params,
            } => proxy.forward_notification(server, roots, method, params),
            RuntimeEvent::Warning(text) => proxy.events.warning(&text),
        }
    }

    async fn asked(&self, _server: &str, method: &str, params: RawObject) -> Reply {
        let Some(proxy) = self.proxy.upgrade() else {
            return default_reply(method);
        };
        if !proxy.options.is_shared {
            proxy.wait_for_handshake().await;
        }
        match proxy.events.sole_client() {
            Some(client) => client.asked(method, params).await,
            None => default_reply(method),
        }
    }
}

impl Proxy {
    /// Servers start during the client's handshake, and many ask for its roots at once.
    async fn wait_for_handshake(&self) {
        let mut is_ready = self.is_client_ready.subscribe();
        if is_ready.wait_for(|is_ready| *is_ready).await.is_err() {
            tracing::debug!("the proxy ended during a handshake");
        }
    }

    fn forward_list_changed(&self, list: &str) {
        // An edit of the config may be the cause, and that changes the registry's fingerprint.
        self.declare_registry();
        // On demand, the three tools that are listed stay the same.
        if list == "tools" && self.options.on_demand {
            return;
        }
        self.events.list_changed(list);
    }

    fn forward_notification(
        &self,
        server: &str,
        roots: Option<&Roots>,
        method: &str,
        params: RawObject,
    ) {
        if method == method::RESOURCE_UPDATED {
            self.forward_resource_updated(server, roots, &params);
        } else if let Some(client) = self.events.sole_client() {
            client.notified(method, params);
        } else {
            tracing::warn!(
                server,
                "dropped a notification that could be for several clients"
            );
        }
    }

    fn forward_resource_updated(&self, server: &str, roots: Option<&Roots>, params: &RawObject) {
        let Some(own_uri) = params.get::<String>("uri") else {
            tracing::warn!(server, "dropped a resource update without a URI");
            return;
        };
        for update in self.subscribed.covering(server, roots, &own_uri) {
            let params = params.clone().with("uri", &update.updated_uri);
            self.events.resource_updated(&update, params);
        }
    }
}
