//! Lists, reads and subscribes to the resources of all servers.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::resource_routes::parse_alias;
use super::subscriptions::{CountedSubscription, SubscribedResource};
use super::{Proxy, ServedClient, required_text};
use crate::RawObject;
use crate::connections::{Caller, Runtime, SubscriberRoots, Upstream};
use crate::mcp::{ListKind, Reply, RpcError, method};

/// How long a result with a link waits for other servers' lists.
const LINK_WAIT: Duration = Duration::from_millis(500);

/// Where a resource may be.
pub(super) struct ResourceRoute {
    /// The servers to try, in order. It is one server if the owner is known.
    pub candidates: Vec<Arc<Upstream>>,
    /// The URI as those servers know it.
    pub own_uri: String,
}

/// A client's subscription to a resource, until it is dropped.
pub(super) struct Subscription {
    runtime: Runtime,
    server: String,
    roots: SubscriberRoots,
    own_uri: String,
    _counted: CountedSubscription,
}

impl Drop for Subscription {
    fn drop(&mut self) {
        // The server is looked up anew, since an edit may have replaced or removed it.
        if let Some(upstream) = self.runtime.server_set().upstream(&self.server) {
            upstream.unsubscribe(&self.own_uri, &self.roots);
        }
    }
}

impl Proxy {
    /// `kind` is that of resources or of templates.
    pub(super) async fn list_resources(&self, kind: ListKind, caller: &Caller) -> Vec<RawObject> {
        let list = self.list_all(kind, caller).await;
        let servers = self.runtime.server_set();
        self.resource_routes.lock().update(kind, list, &servers)
    }

    /// Learns the URIs of the other servers that were never asked for them. It starts none.
    pub(super) async fn list_unseen_resources(&self, besides: &Upstream) {
        let own_name = besides.server().name.clone();
        tokio::join!(
            self.list_unseen(ListKind::RESOURCES, &own_name),
            self.list_unseen(ListKind::TEMPLATES, &own_name),
        );
    }

    async fn list_unseen(&self, kind: ListKind, besides: &str) {
        let all = self.runtime.server_set();
        let mut unseen = Vec::new();
        for server in all.iter().filter(|server| server.name != besides) {
            if let Ok(upstream) = &server.upstream
                && let Some(catalog) = upstream.known_catalog()
                && catalog.capabilities.declares(kind)
                && upstream.has_list_at_hand(kind)
                && self.resource_routes.lock().mark_asked(kind, &server.name)
            {
                unseen.push(server.clone());
            }
        }
        if !unseen.is_empty() {
            let nobody = Caller::default();
            let list = self.join_lists(&unseen, kind, &nobody, LINK_WAIT).await;
            self.resource_routes.lock().update(kind, list, &all);
        }
    }

    pub(super) async fn route_resource(&self, uri: &str, caller: &Caller) -> ResourceRoute {
        if let Some(route) = self.route_alias(uri) {
            return route;
        }
        let candidates = match self.known_owner(uri) {
            Some(owner) => vec![owner],
            None => self.find_candidates(uri, caller).await,
        };
        ResourceRoute {
            candidates,
            own_uri: uri.into(),
        }
    }

    fn route_alias(&self, uri: &str) -> Option<ResourceRoute> {
        let (safe_name, own_uri) = parse_alias(uri)?;
        let servers = self.runtime.server_set();
        let server = servers
            .iter()
            .find(|server| server.safe_name == safe_name)?;
        Some(ResourceRoute {
            candidates: server.upstream.iter().cloned().collect(),
            own_uri: own_uri.into(),
        })
    }

    fn known_owner(&self, uri: &str) -> Option<Arc<Upstream>> {
        let name = self.resource_routes.lock().owner(uri)?.clone();
        self.runtime.server_set().upstream(&name).cloned()
    }

    /// The owner that fresh lists show, or else every server with resources.
    async fn find_candidates(&self, uri: &str, caller: &Caller) -> Vec<Arc<Upstream>> {
        let servers = self.servers_with(ListKind::RESOURCES).await;
        if servers.len() > 1 {
            tokio::join!(
                self.list_resources(ListKind::RESOURCES, caller),
                self.list_resources(ListKind::TEMPLATES, caller),
            );
        }
        if let Some(owner) = self.known_owner(uri) {
            return vec![owner];
        }
        servers
            .into_iter()
            .filter_map(|server| server.upstream.ok())
            .collect()
    }

    /// Gives the first result of a server that may have the resource, or else the last error.
    pub(super) async fn read_resource(&self, client: &ServedClient, params: RawObject) -> Reply {
        let uri = required_text(&params, "uri")?;
        let caller = client.caller();
        let route = self.route_resource(&uri, &caller).await;
        let params = params.with("uri", &route.own_uri);
        let mut last_error = not_found(&uri);
        for upstream in route.candidates {
            let request = upstream.request(method::READ_RESOURCE, params.clone(), &caller);
            match flatten(request.await) {
                Ok(result) => return Ok(result),
                Err(error) => last_error = error,
            }
        }
        Err(last_error)
    }

    /// Subscribes at the first server that may have the resource and agrees.
    pub(super) async fn subscribe(
        &self,
        client: &ServedClient,
        uri: &str,
    ) -> Result<Subscription, RpcError> {
        let caller = client.caller();
        let route = self.route_resource(uri, &caller).await;
        let mut last_error = not_found(uri);
        for upstream in route.candidates {
            let server = upstream.server().name.clone();
            let roots = upstream.subscriber_roots(&caller).await;
            // It is counted first, since a server may announce a change before it has answered.
            let counted = self.subscribed.add(
                client.id,
                SubscribedResource {
                    server: server.clone(),
                    roots: roots.clone(),
                    own_uri: route.own_uri.clone(),
                    exposed_uri: uri.into(),
                },
            );
            let outcome = upstream.subscribe(&route.own_uri, &roots, &caller).await;
            if let Err(error) = flatten(outcome) {
                last_error = error;
                continue;
            }
            if route.own_uri == uri {
                self.resource_routes.lock().claim(uri, &server);
            }
            return Ok(Subscription {
                runtime: self.runtime.clone(),
                server,
                roots,
                own_uri: route.own_uri,
                _counted: counted,
            });
        }
        Err(last_error)
    }
}

/// The server's reply, or our own failure to get one as a JSON-RPC error.
fn flatten(outcome: crate::Result<Reply>) -> Reply {
    outcome?
}

fn not_found(uri: &str) -> RpcError {
    RpcError {
        code: RpcError::RESOURCE_NOT_FOUND,
        message: "No server has that resource.".into(),
        data: Some(json!({"uri": uri}).into()),
    }
}
