//! Reaches servers through the daemon's socket.

use std::sync::{Arc, Once, OnceLock};

use async_trait::async_trait;
use openclaw_mcp_core::ports::{
    ActivityRecord, AttachRequest, Attached, DaemonLink, Greeting, HttpFlavor, Listener, Locations,
    McpConnection, NextChange, Reply, Request,
};
use openclaw_mcp_core::{RawObject, Result};

use super::address::Address;
use super::client::{Client, unexpected_outcome};
use super::frames::{Outcome, ToDaemon, WireRequest};

/// The way to the daemon of this config, for `Ports::daemon`. It never starts one.
///
/// If there is a daemon that cannot be used, `on_warning` is called once with the reason.
pub fn link(
    locations: &Locations,
    on_warning: impl Fn(&str) + Send + Sync + 'static,
) -> Arc<dyn DaemonLink> {
    Arc::new(SocketLink {
        locations: locations.clone(),
        address: OnceLock::new(),
        on_warning: Box::new(on_warning),
        warning: Once::new(),
    })
}

struct SocketLink {
    locations: Locations,
    address: OnceLock<Address>,
    on_warning: Box<dyn Fn(&str) + Send + Sync>,
    warning: Once,
}

impl SocketLink {
    fn address(&self) -> &Address {
        self.address.get_or_init(|| Address::of(&self.locations))
    }

    /// For what a caller can do without, so a daemon that cannot be used is not mentioned.
    async fn ask_quietly(&self, frame: impl FnOnce(u64) -> ToDaemon) -> Option<Outcome> {
        let client = Client::connect(self.address(), None).await.ok()??;
        client.ask(frame, None).await.ok()
    }

    async fn connect(&self, listener: Option<Arc<dyn Listener>>) -> Option<Client> {
        match Client::connect(self.address(), listener).await {
            Ok(client) => client,
            Err(error) => {
                let warning = format!("Servers start without the daemon. {}", error.with_advice());
                self.warning.call_once(|| (self.on_warning)(&warning));
                None
            }
        }
    }
}

#[async_trait]
impl DaemonLink for SocketLink {
    async fn is_running(&self) -> bool {
        self.connect(None).await.is_some()
    }

    async fn attach(
        &self,
        request: AttachRequest,
        listener: Arc<dyn Listener>,
    ) -> Result<Attached> {
        let Some(client) = self.connect(Some(listener)).await else {
            return Ok(Attached::NoDaemon);
        };
        let frame = |id| ToDaemon::Attach { id, request };
        match client.ask(frame, None).await {
            Ok(Outcome::Attached(greeting)) => {
                let (greeting, http_flavor) = greeting.into_parts();
                Ok(Attached::Connection(Box::new(SocketConnection {
                    client,
                    greeting,
                    http_flavor,
                })))
            }
            Ok(Outcome::NeedsDefinition) => Ok(Attached::NeedsDefinition),
            Ok(Outcome::NotShared) => Ok(Attached::NoDaemon),
            Ok(_) => Err(unexpected_outcome()),
            Err(_) if client.is_closed() => Ok(Attached::NoDaemon),
            Err(error) => Err(error),
        }
    }

    async fn offer_records(&self, records: Vec<ActivityRecord>) -> bool {
        // A daemon that hangs would be waited for a second time.
        if self.warning.is_completed() {
            return false;
        }
        let records = records.into_iter().map(Into::into).collect();
        let outcome = self.ask_quietly(|id| ToDaemon::OfferRecords { id, records });
        matches!(outcome.await, Some(Outcome::RecordsTaken(true)))
    }

    async fn flush_records(&self) {
        self.ask_quietly(|id| ToDaemon::FlushRecords { id }).await;
    }
}

/// A server in the daemon. Closing the connection leaves the server running.
struct SocketConnection {
    client: Client,
    greeting: Greeting,
    http_flavor: Option<HttpFlavor>,
}

#[async_trait]
impl McpConnection for SocketConnection {
    fn greeting(&self) -> &Greeting {
        &self.greeting
    }

    fn http_flavor(&self) -> Option<HttpFlavor> {
        self.http_flavor
    }

    async fn request(&self, request: Request) -> Result<Reply> {
        let listener = request.listener;
        let request = WireRequest {
            method: request.method.into(),
            params: request.params,
            capabilities: request.capabilities,
            log_level: request.log_level,
            mirrored_arguments: request.mirrored_arguments,
        };
        let frame = |id| ToDaemon::Request { id, request };
        match self.client.ask(frame, listener).await? {
            Outcome::Reply(reply) => Ok(reply),
            _ => Err(unexpected_outcome()),
        }
    }

    /// The only notification of a client is about its roots, which the daemon asks for each time.
    fn notify(&self, _method: &'static str, _params: RawObject) {}

    fn is_open(&self) -> bool {
        !self.client.detached().is_cancelled()
    }

    fn watch_end(&self) -> Option<NextChange> {
        Some(Box::pin(self.client.detached().clone().cancelled_owned()))
    }

    async fn close(&self) {
        self.client.close();
    }
}
