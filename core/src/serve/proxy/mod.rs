//! All servers of a runtime as one MCP server, whatever the transport and protocol version of its clients.

mod listings;
mod on_demand;
mod questions;
mod service;
mod tools;

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use async_trait::async_trait;
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::CallRecord;
use super::client::ServedClient;
use super::service::tool_error;
use crate::base::sync::Guarded;
use crate::connections::{Caller, Observer, Update, Upstream};
use crate::mcp::ListKind;
use crate::ports::{Listener, Reply, RpcError};
use crate::{Error, OpenClawMcp, RawObject, Result, Runtime, RuntimeOptions};

/// Marks the connections that a proxy makes, so that it knows its own.
const SELF_MARK: &str = "openclaw-mcp/proxy";
const DEFAULT_IDLE_MS: u64 = 30 * 60 * 1000;
const RELAYED_CAPABILITIES: [&str; 4] = ["sampling", "elicitation", "roots", "extensions"];

/// What a proxy offers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProxyOptions {
    /// Only these servers. Empty means all that are enabled.
    pub servers: Vec<String>,
    /// Offers a single server's tools under their own names.
    pub no_prefix: bool,
    /// Offers three tools that search, describe and call the others.
    pub on_demand: bool,
    /// How long a list waits for a server that is starting.
    pub wait_ms: u32,
    /// Whether several clients share the servers, as they do over HTTP.
    pub is_shared: bool,
    /// Reports each tool call to [`crate::ServerObserver::tool_called`].
    pub record_calls: bool,
}

impl Default for ProxyOptions {
    fn default() -> Self {
        Self {
            servers: Vec::new(),
            no_prefix: false,
            on_demand: false,
            wait_ms: 5000,
            is_shared: false,
            record_calls: false,
        }
    }
}

impl ServedClient {
    fn caller(&self) -> Caller {
        let (listener, capabilities) =
            (Some(self.listener.clone()), Some(self.capabilities.clone()));
        Caller {
            id: self.id,
            listener,
            capabilities,
            log_level: self.log_level,
            takes_input_required: self.is_stateless,
        }
    }
}

/// Takes what a proxy has to tell its clients and its operator.
trait ProxyEvents: Send + Sync {
    /// The list of `tools`, `prompts` or `resources` has changed.
    fn list_changed(&self, list: &str);
    /// The resource that `params` name has changed.
    fn resource_updated(&self, params: RawObject);
    /// The way to the only client, if the proxy is not shared.
    fn sole_client(&self) -> Option<Arc<dyn Listener>>;
    /// Something that the operator should know.
    fn warning(&self, text: &str);
    /// A tool call has ended.
    fn tool_called(&self, record: CallRecord);
}

/// Answers MCP requests from the servers of a runtime.
struct Proxy {
    runtime: Runtime,
    options: ProxyOptions,
    events: Arc<dyn ProxyEvents>,
    routes: Guarded<listings::Routes>,
    late_lists: Arc<Guarded<listings::LateLists>>,
    parked: Guarded<HashMap<String, questions::Parked>>,
}

/// A client's interest in a resource, until it is dropped.
struct Subscription {
    runtime: Runtime,
    server: String,
    uri: String,
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let _ = self
            .runtime
            .upstream(&self.server)
            .map(|upstream| upstream.unsubscribe(&self.uri));
    }
}

impl OpenClawMcp {
    /// A proxy that has started no server yet.
    async fn proxy(
        &self,
        mut options: ProxyOptions,
        events: Arc<dyn ProxyEvents>,
    ) -> Result<Arc<Proxy>> {
        if options.no_prefix {
            // The one server is fixed now, so that adding a second cannot make names clash.
            options.servers = if options.servers.is_empty() {
                self.config()
                    .await?
                    .enabled_servers(&[])
                    .into_iter()
                    .map(|(name, _)| name)
                    .collect()
            } else {
                options.servers
            };
            if options.servers.len() != 1 {
                return Err(Error::invalid_input(format!(
                    "--no-prefix needs exactly one server, and there are {}.",
                    options.servers.len()
                ))
                .with_hint("Choose one with --servers NAME."));
            }
        }
        let selection = RuntimeOptions {
            servers: options.servers.clone(),
            catalog_wait_ms: Some(options.wait_ms),
            ..RuntimeOptions::default()
        };
        let runtime = self.runtime_named(selection, !options.no_prefix).await?;
        let proxy = Arc::new(Proxy {
            runtime,
            options,
            events,
            routes: Guarded::default(),
            late_lists: Arc::default(),
            parked: Guarded::default(),
        });
        *proxy.runtime.context().observer.lock() = Some(Arc::new(Watcher(Arc::downgrade(&proxy))));
        let any = json!({"sampling": {}, "elicitation": {"form": {}, "url": {}}, "roots": {}});
        proxy.runtime.context().capabilities.lock().extend(
            any.as_object()
                .filter(|_| proxy.options.is_shared)
                .cloned()
                .unwrap_or_default(),
        );
        proxy.mark_connections();
        Ok(proxy)
    }
}

impl Proxy {
    /// The runtime behind it.
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// Follows the config, retries failed servers and stops idle ones, until the runtime is closed.
    pub async fn run(&self) {
        let sweep = async {
            loop {
                self.runtime
                    .context()
                    .ports
                    .clock
                    .sleep(Duration::from_secs(10))
                    .await;
                self.drop_unanswered();
            }
        };
        tokio::select! {
            biased;
            () = self.runtime.run_with_idle_default(Some(DEFAULT_IDLE_MS)) => {}
            () = sweep => {}
        }
    }

    /// Tells one state of one registry from any other.
    fn registry_mark(&self) -> String {
        let config = self.runtime.config();
        hex::encode(
            &Sha256::digest(format!(
                "{}\0{}",
                config.snapshot.location, config.snapshot.revision.0
            ))[..8],
        )
    }

    fn mark_connections(&self) {
        self.runtime.context().capabilities.lock().insert(
            "experimental".into(),
            json!({SELF_MARK: {"registry": self.registry_mark()}}),
        );
    }

    /// Takes a new client, unless it is a proxy of this same registry. Gives the instructions for its model.
    pub async fn accept_client(&self, client: &ServedClient) -> Result<Option<String>, RpcError> {
        if let Some(mark) = client
            .capabilities
            .get("experimental")
            .and_then(|marks| marks[SELF_MARK]["registry"].as_str())
        {
            let _ = self.runtime.follow_config().await;
            if mark == self.registry_mark() {
                return Err(RpcError::new(
                    RpcError::INVALID_PARAMS,
                    "This entry leads back to the proxy itself, so it is left out.",
                ));
            }
        }
        if !self.options.is_shared {
            let relayed = client
                .capabilities
                .iter()
                .filter(|(name, _)| RELAYED_CAPABILITIES.contains(&name.as_str()));
            self.runtime
                .context()
                .capabilities
                .lock()
                .extend(relayed.map(|(name, value)| (name.clone(), value.clone())));
        }
        Ok(self
            .options
            .on_demand
            .then(|| on_demand::INSTRUCTIONS.into()))
    }

    /// Answers any request but those of the protocol's own housekeeping.
    pub async fn handle(
        self: &Arc<Self>,
        client: &ServedClient,
        method: &str,
        params: RawObject,
    ) -> Reply {
        match method {
            "tools/call" => self.ask_on_behalf(client, "tools/call", params).await,
            "prompts/get" => self.ask_on_behalf(client, "prompts/get", params).await,
            "resources/read" => self.ask_on_behalf(client, "resources/read", params).await,
            "completion/complete" => self.complete(client, params).await,
            "tools/list" => Ok(self.list_tools().await),
            "prompts/list" => Ok(self.list_prompts().await),
            "resources/list" => Ok(self.list_resources(ListKind::RESOURCES).await),
            "resources/templates/list" => Ok(self.list_resources(ListKind::TEMPLATES).await),
            _ => Err(RpcError::unknown_method(method)),
        }
    }

    /// Passes on a client's notification, where it concerns the servers.
    pub fn notified(&self, method: &str) {
        const ROOTS_CHANGED: &str = "notifications/roots/list_changed";
        if method == ROOTS_CHANGED && !self.options.is_shared {
            self.runtime
                .server_set()
                .upstreams()
                .for_each(|upstream| upstream.notify(ROOTS_CHANGED));
        }
    }

    /// Follows a resource for a client.
    pub async fn subscribe(&self, uri: &str) -> Result<Subscription, RpcError> {
        let (owners, own_uri) = self.owners_of(uri).await;
        let subscribe = |upstream: Arc<Upstream>| {
            let own_uri = own_uri.clone();
            async move {
                Ok(upstream.subscribe(&own_uri, &Caller::default()).await??)
                    .map(|_| upstream.server().name.clone())
            }
        };
        let server = listings::first_success(owners, uri, subscribe).await?;
        if own_uri == uri {
            self.routes.lock().claim(uri, &server);
        }
        Ok(Subscription {
            runtime: self.runtime.clone(),
            server,
            uri: own_uri,
        })
    }
}

struct Watcher(Weak<Proxy>);

#[async_trait]
impl Observer for Watcher {
    fn updated(&self, update: Update<'_>) {
        let Some(proxy) = self.0.upgrade() else {
            return;
        };
        match update {
            Update::List(list) => {
                proxy.mark_connections();
                if !(list == "tools" && proxy.options.on_demand) {
                    proxy.events.list_changed(list);
                }
            }
            Update::Notice {
                server,
                method: "notifications/resources/updated",
                params,
            } => {
                let uris =
                    proxy.exposed_uris(server, &params.get::<String>("uri").unwrap_or_default());
                uris.into_iter().for_each(|uri| {
                    proxy
                        .events
                        .resource_updated(params.clone().with("uri", &uri))
                });
            }
            Update::Notice { method, params, .. } => drop(
                proxy
                    .events
                    .sole_client()
                    .inspect(|client| client.notified(method, params)),
            ),
            Update::Trouble(text) => proxy.events.warning(&text),
        }
    }

    async fn asked(&self, method: &str, params: RawObject) -> Reply {
        match self
            .0
            .upgrade()
            .and_then(|proxy| proxy.events.sole_client())
        {
            Some(client) => client.asked(method, params).await,
            None => crate::connections::nobody_answers(method),
        }
    }
}

fn list_of(field: &str, items: &impl Serialize) -> crate::RawJson {
    crate::RawJson::of(&RawObject::default().with(field, items))
}

fn text_param(params: &RawObject, key: &str) -> Result<String, RpcError> {
    let text = params
        .get::<Value>(key)
        .and_then(|value| value.as_str().map(Into::into));
    text.ok_or_else(|| {
        RpcError::new(
            RpcError::INVALID_PARAMS,
            format!("The request needs a {key}."),
        )
    })
}

#[cfg(test)]
mod tests;
