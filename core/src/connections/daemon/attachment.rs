//! One client's connection to a shared server.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use serde_json::json;

use super::clients::{AttachedClient, announce_change};
use super::shared_server::SharedServer;
use crate::base::sync::{Guarded, OnDrop};
use crate::connections::{Caller, ServerCatalog, Upstream};
use crate::mcp::method;
use crate::ports::{Greeting, HttpFlavor, McpConnection, Reply, Request, RpcError};
use crate::{Error, ErrorKind, RawObject, Result};

/// Dropping it takes the client off the server, which goes on running.
pub(super) struct Attachment {
    server: Arc<SharedServer>,
    client: Arc<AttachedClient>,
    greeting: Greeting,
    /// What the server offered when the client came.
    catalog: Arc<ServerCatalog>,
    /// The instance that has taken its latest request.
    instance: Guarded<Arc<Upstream>>,
    is_closed: AtomicBool,
}

impl Attachment {
    /// Waits for the server to start, if it has to.
    pub(super) async fn open(server: Arc<SharedServer>, client: AttachedClient) -> Result<Self> {
        let client = Arc::new(client);
        // The client comes first, since a server may ask for its roots while it starts.
        server.clients.add(client.clone());
        let leave = OnDrop::new(|| server.detach(&client));
        let (connection, catalog) = server.connect().await?;
        leave.disarm();
        Ok(Self {
            instance: Guarded::new(server.upstream.clone()),
            server,
            client,
            greeting: connection.greeting().clone(),
            catalog,
            is_closed: AtomicBool::new(false),
        })
    }

    async fn forward(&self, request: Request) -> Result<Reply> {
        match request.method {
            // The rarer requests are boxed, to keep the future of a tool call small.
            method::LIST_TOOLS => Box::pin(self.list_tools(request.params)).await,
            method::SUBSCRIBE | method::UNSUBSCRIBE => {
                Box::pin(self.change_subscription(request)).await
            }
            method::RELEASE => {
                if self.server.clients.sole_client().is_some() {
                    Box::pin(self.server.close()).await;
                }
                Ok(Ok(json!({}).into()))
            }
            _ => self.exchange(request).await,
        }
    }

    /// The client is not asked for its roots, since its own handshake may wait for this list.
    async fn list_tools(&self, params: RawObject) -> Result<Reply> {
        let mut instance = self.instance.lock().clone();
        if instance.is_retired() {
            instance = self.server.upstream.clone();
        }
        self.server.list_tools(&instance, params).await
    }

    /// Has the client list again if the instance with its roots has other tools than it has seen.
    fn follow_instance(&self, instance: &Arc<Upstream>) {
        let previous = std::mem::replace(&mut *self.instance.lock(), instance.clone());
        if !Arc::ptr_eq(&previous, instance)
            && let (Some(seen), Some(own)) = (previous.known_catalog(), instance.known_catalog())
            && seen.tools != own.tools
        {
            announce_change(std::slice::from_ref(&self.client), "tools");
        }
    }

    async fn exchange(&self, request: Request) -> Result<Reply> {
        let upstream = &self.server.upstream;
        let caller = self.caller(&request);
        let admission = upstream.admit(&caller, &request).await?;
        let instance = &admission.instance;
        if Arc::ptr_eq(instance, upstream) && !self.has_catalog_of_server() {
            return Err(self.attach_again());
        }
        self.follow_instance(instance);
        instance.exchange(request, &caller).await
    }

    /// It has not, after another client has restarted the server and found other tools.
    fn has_catalog_of_server(&self) -> bool {
        let current = self.server.upstream.known_catalog();
        current.is_some_and(|current| Arc::ptr_eq(&current, &self.catalog))
    }

    async fn change_subscription(&self, request: Request) -> Result<Reply> {
        let Some(uri) = request.params.get::<String>("uri") else {
            let message = "The request names no uri.";
            return Ok(Err(RpcError::new(RpcError::INVALID_PARAMS, message)));
        };
        let upstream = &self.server.upstream;
        let subscriptions = &self.client.subscriptions;
        if request.method == method::UNSUBSCRIBE {
            if let Some(roots) = subscriptions.lock().remove(&uri) {
                upstream.unsubscribe(&uri, &roots);
            }
            return Ok(Ok(json!({}).into()));
        }
        let caller = self.caller(&request);
        let roots = upstream.subscriber_roots(&caller).await;
        let reply = upstream.subscribe(&uri, &roots, &caller).await?;
        // The server counts each client once.
        if reply.is_ok()
            && let Some(earlier) = subscriptions.lock().insert(uri.clone(), roots)
        {
            upstream.unsubscribe(&uri, &earlier);
        }
        Ok(reply)
    }

    fn caller(&self, request: &Request) -> Caller {
        let client = &self.client;
        let listener = request.listener.as_ref().unwrap_or(&client.listener);
        let capabilities = request.capabilities.as_ref();
        Caller {
            listener: Some(listener.clone()),
            capabilities: Some(capabilities.unwrap_or(&client.capabilities).clone()),
            log_level: request.log_level,
            // The client's own core answers these, or passes them on.
            takes_input_required: true,
            ..client.caller.clone()
        }
    }

    /// The error that has the client's core repeat its request on a new connection.
    fn attach_again(&self) -> Error {
        self.client.end();
        let message = "It was stopped or restarted before it got the request.";
        Error::new(ErrorKind::Conflict, message).with_hint("Try again.")
    }
}

#[async_trait]
impl McpConnection for Attachment {
    fn greeting(&self) -> &Greeting {
        &self.greeting
    }

    fn http_flavor(&self) -> Option<HttpFlavor> {
        self.catalog.http_flavor
    }

    async fn request(&self, request: Request) -> Result<Reply> {
        if self.is_closed.load(Ordering::Relaxed) {
            let message = "The connection was closed.";
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        // The next process starts from the definition of the client that needs it.
        if self.client.has_ended() || !self.server.is_running() {
            return Err(self.attach_again());
        }
        match self.forward(request).await {
            Ok(reply) => Ok(reply.map_err(|refusal| self.server.without_secrets(refusal))),
            Err(error) => Err(self.server.record_failure(error)),
        }
    }

    /// The only notification of a client is about its roots, which are asked for each time.
    fn notify(&self, _method: &'static str, _params: RawObject) {}

    fn is_open(&self) -> bool {
        !self.is_closed.load(Ordering::Relaxed) && !self.client.has_ended()
    }

    async fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
        self.server.detach(&self.client);
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.server.detach(&self.client);
    }
}
