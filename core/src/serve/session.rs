//! One client, whatever carries its messages: its handshake, log level and subscriptions.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::FutureExt;
use futures::future::{AbortHandle, abortable};
use serde_json::json;

use super::client::{ClientListener, ClientProfile, ServedClient, SessionStream};
use super::outbox::Outbox;
use super::pages::PageRequest;
use super::questions::OpenQuestions;
use super::requests::{OpenRequests, Registration, Task};
use super::service::SubscriptionGuard;
use super::subscribers::{LISTS, MAX_SUBSCRIPTIONS, Subscriber};
use super::{McpServer, stateless};
use crate::base::sync::{Background, Guarded, OnDrop};
use crate::mcp::{self, Message, ProtocolVersion, Reply, RpcError, method};
use crate::{RawJson, RawObject};

/// All that a server remembers of one client.
pub(super) struct Session {
    pub id: u64,
    pub server: McpServer,
    /// Takes the messages that belong to no request.
    pub outbox: Outbox,
    requests: Arc<OpenRequests>,
    questions: Arc<OpenQuestions>,
    profile: Guarded<ClientProfile>,
    /// The client becomes a subscriber with its handshake.
    subscriber: Guarded<Option<Arc<Subscriber>>>,
    subscriptions: Guarded<HashMap<String, SubscriptionGuard>>,
    stream: Arc<SessionStream>,
    stop_background: Guarded<Option<AbortHandle>>,
    has_sent_initialized: AtomicBool,
}

/// A request of a client.
pub(super) struct ClientRequest {
    pub id: RawJson,
    pub method: String,
    pub params: RawObject,
    /// Takes the notifications and questions that belong to this request.
    pub outbox: Outbox,
}

/// A request that its session has taken on.
pub(super) struct AdmittedRequest {
    session: Arc<Session>,
    request: ClientRequest,
    registration: Registration,
}

impl AdmittedRequest {
    /// The task that answers the request, and hands the reply to `finish`.
    pub fn into_task<F: Future<Output = ()> + Send + 'static>(
        self,
        finish: impl FnOnce(Reply) -> F + Send + 'static,
    ) -> Task {
        let answering = AssertUnwindSafe(self.session.answer(self.request));
        let work = answering.catch_unwind().map(|outcome| {
            let broke_off = |_| Err(RpcError::new(RpcError::INTERNAL, "The request broke off."));
            outcome.unwrap_or_else(broke_off)
        });
        self.registration.into_task(work, finish)
    }
}

impl Session {
    pub fn new(server: McpServer, outbox: Outbox) -> Arc<Self> {
        Arc::new(Self {
            id: ServedClient::new_id(),
            server,
            outbox: outbox.clone(),
            requests: Arc::default(),
            questions: Arc::default(),
            profile: Guarded::default(),
            subscriber: Guarded::default(),
            subscriptions: Guarded::default(),
            stream: Arc::new(SessionStream {
                outbox,
                background: Background::default(),
            }),
            stop_background: Guarded::default(),
            has_sent_initialized: AtomicBool::new(false),
        })
    }

    /// The task that does this session's background work, until the session ends.
    pub fn background_task(&self) -> Task {
        let (work, stop) = abortable(self.stream.background.run());
        *self.stop_background.lock() = Some(stop);
        work.map(drop).boxed()
    }

    /// Has work done for as long as the session lasts.
    pub fn run_in_background(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.stream.background.start(work);
    }

    /// Takes a request on. Fails if too many are under way, or one with the same id is.
    pub fn admit(self: &Arc<Self>, request: ClientRequest) -> Result<AdmittedRequest, RpcError> {
        tracing::trace!(
            session = self.id,
            method = ?request.method,
            id = ?request.id,
            "a client made a request"
        );
        Ok(AdmittedRequest {
            session: self.clone(),
            registration: self.requests.register(&request.id)?,
            request,
        })
    }

    /// Whether any of the client's requests is being worked on.
    pub fn has_open_requests(&self) -> bool {
        !self.requests.is_empty()
    }

    /// Takes a response or a notification. A request goes to [`Self::admit`].
    pub fn receive(self: &Arc<Self>, message: Message) {
        match message {
            Message::Response { id, reply } => self.questions.answer(&id, reply),
            Message::Notification { method, params } => self.notified(&method, params),
            Message::Request { .. } => {}
        }
    }

    fn notified(self: &Arc<Self>, method: &str, params: RawObject) {
        if method == method::CANCELLED {
            if let Some(id) = params.get("requestId") {
                self.requests.cancel(&id);
            }
            return;
        }
        let is_repeated = method == method::INITIALIZED
            && self.has_sent_initialized.swap(true, Ordering::Relaxed);
        if !is_repeated {
            self.server.service.notified(self, method, params);
        }
    }

    /// Cancels the client's requests, fails our questions and forgets its subscriptions.
    pub fn end(&self) {
        self.requests.end();
        self.questions.end();
        if let Some(background) = self.stop_background.lock().take() {
            tracing::info!(session = self.id, "a client's session ended");
            background.abort();
        }
        *self.subscriber.lock() = None;
        self.subscriptions.lock().clear();
    }

    /// The client with this profile, reached through `outbox`.
    pub fn client(&self, profile: ClientProfile, outbox: Outbox) -> ServedClient {
        ServedClient {
            id: self.id,
            name: profile.name.clone(),
            capabilities: profile.capabilities.clone(),
            log_level: profile.log_level,
            is_stateless: profile.is_stateless,
            listener: Arc::new(ClientListener {
                profile,
                questions: self.questions.clone(),
                outbox,
                session: self.stream.clone(),
            }),
        }
    }

    /// The client as its handshake showed it, reached outside any request.
    pub fn client_outside_requests(&self) -> ServedClient {
        let profile = self.profile.lock().clone();
        self.client(profile, self.outbox.clone())
    }

    async fn answer(self: Arc<Self>, request: ClientRequest) -> Reply {
        // The rare requests are boxed, to keep the future of a tool call small.
        if stateless::is_stateless(&request.method, &request.params) {
            return Box::pin(stateless::answer(&self, request)).await;
        }
        let params = request.params;
        match request.method.as_str() {
            method::INITIALIZE => return Box::pin(self.initialize(&params)).await,
            method::PING => {}
            method::SET_LOG_LEVEL => self.set_log_level(&params)?,
            method::SUBSCRIBE => self.subscribe(uri_of(&params)?, request.outbox).await?,
            method::UNSUBSCRIBE => self.unsubscribe(&uri_of(&params)?),
            method => {
                let profile = self.profile.lock().clone();
                let client = self.client(profile, request.outbox);
                return self.ask_service(&client, method, params).await;
            }
        }
        Ok(json!({}).into())
    }

    /// The service's reply. Of a long list, that is the page which the client asked for.
    pub async fn ask_service(
        &self,
        client: &ServedClient,
        method: &str,
        params: RawObject,
    ) -> Reply {
        let page = PageRequest::of(method, &params);
        let result = self.server.service.handle(client, method, params).await?;
        Ok(match page {
            Some(page) => page.cut(result, self.server.context.max_message_bytes),
            None => result,
        })
    }

    async fn initialize(&self, params: &RawObject) -> Reply {
        let service = &self.server.service;
        *self.profile.lock() =
            ClientProfile::new(params.get("clientInfo"), params.get("capabilities"));
        let client = self.client_outside_requests();
        service.accept_client(&client).await?;
        let instructions = service.instructions(&client).await;
        self.update_sole_client();
        self.become_subscriber();

        let version = params
            .get::<String>("protocolVersion")
            .and_then(|name| ProtocolVersion::with_sessions(&name))
            .unwrap_or(ProtocolVersion::LATEST_WITH_SESSIONS);
        tracing::info!(
            session = self.id,
            version = version.name(),
            "a client connected"
        );
        let mut result = RawObject::default()
            .with("protocolVersion", &version)
            .with("capabilities", &service.capabilities())
            .with("serverInfo", &mcp::implementation());
        if let Some(instructions) = instructions {
            result.set("instructions", &instructions);
        }
        Ok(RawJson::of(&result))
    }

    /// A client that repeats its handshake stays one subscriber.
    fn become_subscriber(&self) {
        let mut current = self.subscriber.lock();
        if current.is_some() {
            return;
        }
        let subscriber = self
            .server
            .context
            .subscribers
            .add(self.id, LISTS.into(), None);
        *current = Some(subscriber.clone());
        let outbox = self.outbox.clone();
        self.run_in_background(async move { subscriber.deliver(&outbox).await });
    }

    /// What a server sends outside any request must follow the client's newest profile.
    fn update_sole_client(&self) {
        if let Some(sole_client) = &mut *self.server.context.sole_client.lock() {
            *sole_client = self.client_outside_requests().listener;
        }
    }

    fn set_log_level(&self, params: &RawObject) -> Result<(), RpcError> {
        let Some(level) = params.get("level") else {
            return Err(invalid_params("The level is unknown."));
        };
        self.profile.lock().log_level = Some(level);
        self.update_sole_client();
        Ok(())
    }

    async fn subscribe(&self, uri: String, outbox: Outbox) -> Result<(), RpcError> {
        let Some(subscriber) = self.subscriber.lock().clone() else {
            return Err(invalid_params("Send initialize first."));
        };
        if self.subscriptions.lock().len() >= MAX_SUBSCRIPTIONS {
            let message = format!("A client may follow {MAX_SUBSCRIPTIONS} resources.");
            return Err(invalid_params(&message));
        }
        // The URI is added first, since a server may announce a change before it has answered.
        let is_new = subscriber.uris.lock().insert(uri.clone());
        let undo = OnDrop::new(|| {
            if is_new {
                subscriber.uris.lock().remove(&uri);
            }
        });
        let profile = self.profile.lock().clone();
        let client = self.client(profile, outbox);
        let subscription = self.server.service.subscribe(&client, &uri).await?;
        undo.disarm();
        self.subscriptions.lock().insert(uri, subscription);
        Ok(())
    }

    fn unsubscribe(&self, uri: &str) {
        self.subscriptions.lock().remove(uri);
        if let Some(subscriber) = &*self.subscriber.lock() {
            subscriber.uris.lock().remove(uri);
        }
    }
}

fn uri_of(params: &RawObject) -> Result<String, RpcError> {
    params
        .get("uri")
        .ok_or_else(|| invalid_params("The request needs a uri."))
}

fn invalid_params(message: &str) -> RpcError {
    RpcError::new(RpcError::INVALID_PARAMS, message)
}
