//! One client, whatever carries its messages.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use async_trait::async_trait;
use futures::FutureExt;
use openclaw_mcp_adapters::wire::{self, Exchange, Message, ProtocolVersion};
use openclaw_mcp_core::ports::{Listener, LogLevel, Reply, RpcError};
use openclaw_mcp_core::proxy::Client;
use openclaw_mcp_core::sync::{Guarded, OnDrop};
use openclaw_mcp_core::text::excerpt;
use openclaw_mcp_core::{Error, ErrorKind, JsonObject, RawJson, RawObject};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};

use super::audience::{Follower, MAX_SUBSCRIPTIONS};
use super::{Audience, Following, Service, stateless};

pub const LISTS: [&str; 3] = ["tools", "prompts", "resources"];

/// What a client said about itself.
#[derive(Clone, Default)]
pub struct Profile {
    pub name: Arc<str>,
    pub capabilities: Arc<JsonObject>,
    pub log_level: Option<LogLevel>,
}

impl Profile {
    pub fn of(info: Option<Value>, capabilities: JsonObject) -> Self {
        let name = excerpt(
            info.unwrap_or_default()["name"]
                .as_str()
                .unwrap_or("unknown"),
            80,
        );
        Self {
            name: name.into(),
            capabilities: capabilities.into(),
            log_level: None,
        }
    }
}

pub struct Session {
    id: u64,
    pub service: Arc<dyn Service>,
    pub audience: Arc<Audience>,
    pub exchange: Arc<Exchange<Reply>>,
    /// For what belongs to no request.
    pub outbox: mpsc::Sender<String>,
    profile: Guarded<Profile>,
    follower: Guarded<Option<Arc<Follower>>>,
    subscriptions: Guarded<HashMap<String, Following>>,
    tasks: Guarded<JoinSet<()>>,
    once: std::sync::Once,
}

/// A client's request.
pub struct Asked {
    pub id: RawJson,
    pub method: String,
    pub params: RawObject,
    /// Takes the notifications and questions that belong to it.
    pub sink: mpsc::Sender<String>,
}

impl Session {
    pub fn new(
        service: Arc<dyn Service>,
        audience: Arc<Audience>,
        outbox: mpsc::Sender<String>,
    ) -> Arc<Self> {
        let (exchange, profile, follower, subscriptions, tasks) = Default::default();
        Arc::new(Self {
            id: Client::new_id(),
            service,
            audience,
            exchange,
            outbox,
            profile,
            follower,
            subscriptions,
            tasks,
            once: std::sync::Once::new(),
        })
    }

    /// Works on a request in a task of its own, which hands the reply to `finish`. Fails if too many are under way.
    pub fn start<F: Future<Output = ()> + Send>(
        self: &Arc<Self>,
        asked: Asked,
        finish: impl FnOnce(Reply) -> F + Send + 'static,
    ) -> Result<AbortHandle, RpcError> {
        let (session, id) = (self.clone(), asked.id.clone());
        let task = self.exchange.serve(&id, async move {
            let reply = AssertUnwindSafe(session.answer(asked)).catch_unwind().await;
            finish(reply.unwrap_or_else(|_| {
                Err(RpcError::new(RpcError::INTERNAL, "The request broke off."))
            }))
            .await;
        });
        task.ok_or_else(|| {
            RpcError::new(
                RpcError::INTERNAL,
                "Too many requests are under way, or one with this id is.",
            )
        })
    }

    /// Takes anything but a request.
    pub fn receive(self: &Arc<Self>, message: Message) {
        match message {
            Message::Response { id, reply } => self.exchange.settle(id.as_str(), reply),
            Message::Notification { method, params } if method == "notifications/cancelled" => self
                .exchange
                .cancel(&params.get("requestId").unwrap_or_default()),
            Message::Notification { method, params } => {
                self.service.notified(self, &method, params)
            }
            Message::Request { .. } => {}
        }
    }

    /// Runs work for as long as the session lasts.
    pub fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        let mut tasks = self.tasks.lock();
        while tasks.try_join_next().is_some() {}
        tasks.spawn(work);
    }

    /// Like [`Self::spawn`], for the work that a session has only one of, however often the client asks.
    pub fn spawn_once(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.once.call_once(|| self.spawn(work));
    }

    /// Cancels the client's requests and forgets its subscriptions.
    pub fn end(&self) {
        self.exchange
            .end(Error::new(ErrorKind::Unavailable, "The client has left."));
        self.tasks.lock().abort_all();
        self.follower.lock().take();
        self.subscriptions.lock().clear();
    }

    pub fn client(
        &self,
        profile: Profile,
        is_stateless: bool,
        sink: mpsc::Sender<String>,
    ) -> Client {
        let Profile {
            name,
            capabilities,
            log_level,
        } = profile.clone();
        let listener = Arc::new(WayBack {
            exchange: self.exchange.clone(),
            profile,
            is_stateless,
            sink,
        });
        Client {
            id: self.id,
            name,
            capabilities,
            log_level,
            is_stateless,
            listener,
        }
    }

    /// The client as the handshake showed it, reached outside any request.
    pub fn standing_client(&self) -> Client {
        self.client(self.profile.lock().clone(), false, self.outbox.clone())
    }

    async fn answer(self: Arc<Self>, asked: Asked) -> Reply {
        if stateless::is_meant(&asked.method, &asked.params) {
            return Box::pin(stateless::answer(&self, asked)).await;
        }
        let Asked {
            method,
            params,
            sink,
            ..
        } = asked;
        let uri = || {
            params
                .get::<String>("uri")
                .ok_or_else(|| RpcError::new(RpcError::INVALID_PARAMS, "The request needs a uri."))
        };
        match method.as_str() {
            "initialize" => return Box::pin(self.initialize(&params)).await,
            "ping" => {}
            "logging/setLevel" => {
                self.profile.lock().log_level = Some(params.get("level").ok_or_else(|| {
                    RpcError::new(RpcError::INVALID_PARAMS, "The level is unknown.")
                })?);
                self.introduce_sole_client();
            }
            "resources/subscribe" => self.subscribe(uri()?).await?,
            "resources/unsubscribe" => {
                let uri = uri()?;
                self.subscriptions.lock().remove(&uri);
                self.follower
                    .lock()
                    .as_ref()
                    .map(|follower| follower.uris.lock().remove(&uri));
            }
            _ => {
                let client = self.client(self.profile.lock().clone(), false, sink);
                return self.service.handle(&client, &method, params).await;
            }
        }
        Ok(json!({}).into())
    }

    async fn initialize(&self, params: &RawObject) -> Reply {
        *self.profile.lock() = Profile::of(
            params.get("clientInfo"),
            params.get("capabilities").unwrap_or_default(),
        );
        let instructions = self.service.welcome(&self.standing_client()).await?;
        self.introduce_sole_client();
        let (follower, outbox) = (self.audience.join(LISTS.into(), None), self.outbox.clone());
        if Arc::ptr_eq(
            self.follower.lock().get_or_insert_with(|| follower.clone()),
            &follower,
        ) {
            self.spawn(async move { follower.deliver(&outbox).await });
        }
        let wanted = params
            .get::<String>("protocolVersion")
            .and_then(|name| wire::known_version(&name))
            .filter(|version| version.has_initialize());
        let version = wanted
            .cloned()
            .unwrap_or(ProtocolVersion::LATEST_WITH_INITIALIZE);
        let mut result = json!({"protocolVersion": version, "capabilities": self.service.capabilities(), "serverInfo": wire::implementation()});
        instructions
            .into_iter()
            .for_each(|text| result["instructions"] = text.into());
        Ok(result.into())
    }

    /// On stdio there is one client, to whom all else may go too.
    fn introduce_sole_client(&self) {
        self.audience
            .sole_client
            .lock()
            .iter_mut()
            .for_each(|sole| *sole = self.standing_client().listener);
    }

    async fn subscribe(&self, uri: String) -> Result<(), RpcError> {
        let follower = self
            .follower
            .lock()
            .clone()
            .ok_or_else(|| RpcError::new(RpcError::INVALID_PARAMS, "Send initialize first."))?;
        if self.subscriptions.lock().len() >= MAX_SUBSCRIPTIONS {
            return Err(RpcError::new(
                RpcError::INVALID_PARAMS,
                format!("A client may follow {MAX_SUBSCRIPTIONS} resources."),
            ));
        }
        // A server may announce a change before it has answered.
        let is_new = follower.uris.lock().insert(uri.clone());
        let undo = OnDrop::new(|| {
            follower
                .uris
                .lock()
                .retain(|followed| !is_new || *followed != uri)
        });
        let following = self.service.subscribe(&uri).await?;
        undo.disarm();
        self.subscriptions.lock().insert(uri, following);
        Ok(())
    }
}

/// Carries a server's notifications and questions to a client.
struct WayBack {
    exchange: Arc<Exchange<Reply>>,
    profile: Profile,
    is_stateless: bool,
    sink: mpsc::Sender<String>,
}

#[async_trait]
impl Listener for WayBack {
    /// Progress and logs are dropped for a client that has stopped reading.
    fn notified(&self, method: &str, params: RawObject) {
        // A stateless client gets no logs unless it asks for them.
        let wants_log = || {
            self.profile.log_level.map_or(!self.is_stateless, |least| {
                params
                    .get::<LogLevel>("level")
                    .is_none_or(|level| level >= least)
            })
        };
        if method != "notifications/message" || wants_log() {
            let _ = self.sink.try_send(wire::notification(method, &params));
        }
    }

    async fn asked(&self, method: &str, params: RawObject) -> Reply {
        if self.is_stateless
            || !self
                .profile
                .capabilities
                .contains_key(method.split('/').next().unwrap_or_default())
        {
            return Err(RpcError::unknown_method(method));
        }
        let mut expected = self.exchange.expect()?;
        let id = expected.id;
        let withdraw = OnDrop::new(|| {
            drop(self.sink.try_send(wire::notification(
                "notifications/cancelled",
                &json!({"requestId": id}),
            )))
        });
        self.sink
            .send(wire::request(id, method, &params))
            .await
            .map_err(|_| RpcError::new(RpcError::INTERNAL, "The client has left."))?;
        let reply = expected.reply().await;
        withdraw.disarm();
        reply?
    }
}
