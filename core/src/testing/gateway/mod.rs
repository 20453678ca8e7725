//! A Gateway in memory: its connections, its events, and what a test can make it do.

mod sessions;

use std::collections::HashMap;
use std::sync::{Arc, MutexGuard};

use async_trait::async_trait;
use serde_json::{Value, json};
use tokio::sync::{Mutex, mpsc};

pub use self::sessions::Inbound;
use self::sessions::Sessions;
use super::contract::GatewayPeer;
use super::{FakeClock, pass};
use crate::base::sync::Guarded;
use crate::ports::{
    Clock, GatewayConnection, GatewayEndpoint, GatewayEvent, GatewayTransport, Hello, Refusal,
};
use crate::{Error, ErrorKind, RawJson, Result};

const MAX_FRAME_BYTES: usize = 1 << 20;

/// A Gateway whose requests take a millisecond each way.
#[derive(Clone, Default)]
pub struct FakeGateway {
    state: Arc<Guarded<GatewayState>>,
    clock: Arc<FakeClock>,
}

#[derive(Default)]
pub struct GatewayState {
    /// Whether new connections fail.
    pub is_down: bool,
    /// Whether requests get no answer, as on a socket that has died unnoticed.
    pub is_silent: bool,
    /// The answer to every new handshake.
    pub refusal: Option<Refusal>,
    pub boot_id: String,
    /// How many events are counted and not sent, as when a Gateway finds a client too slow.
    pub events_to_drop: usize,
    /// The results of methods that are not about sessions.
    pub answers: HashMap<&'static str, Value>,
    /// The errors that methods answer with, in place of their results.
    pub refusals: HashMap<&'static str, Refusal>,
    /// For each method, how many more requests are refused as too early, with a pause of 2 s.
    pub busy_for: HashMap<&'static str, usize>,
    /// The endpoint of each attempt to connect.
    pub dials: Vec<GatewayEndpoint>,
    /// The parameters of each request that changes something, once for each idempotency key.
    pub changes: Vec<Value>,
    sessions: Sessions,
    clients: Vec<Client>,
}

/// The Gateway's end of a connection.
struct Client {
    events: mpsc::UnboundedSender<GatewayEvent>,
    last_seq: u64,
}

fn connection_lost() -> Error {
    Error::new(ErrorKind::Unavailable, "The link is cut.")
}

impl FakeGateway {
    pub fn state(&self) -> MutexGuard<'_, GatewayState> {
        self.state.lock()
    }

    fn now_ms(&self) -> u64 {
        (&*self.clock as &dyn Clock).now_ms()
    }

    /// Offers a method, with this result for every request.
    pub fn answer_with(&self, method: &'static str, result: Value) {
        self.state().answers.insert(method, result);
    }

    /// Ends every connection.
    pub fn disconnect(&self) {
        self.state().clients.clear();
    }

    /// Sends an event on every connection.
    pub fn emit(&self, name: &str, payload: Value) {
        let mut state = self.state();
        let is_dropped = state.events_to_drop > 0;
        if is_dropped {
            state.events_to_drop -= 1;
        }
        for client in &mut state.clients {
            client.last_seq += 1;
            if !is_dropped {
                let frame = json!({"event": name, "seq": client.last_seq, "payload": payload});
                let event = GatewayEvent::of_frame(&frame.to_string()).unwrap();
                // A client that has gone needs no event.
                let _ = client.events.send(event);
            }
        }
    }

    /// Someone other than the owner writes in the chat that the key names.
    /// Returns the message's id in the transcript.
    pub fn say(&self, session_key: &str, text: &str) -> String {
        self.receive(Inbound::in_session(session_key, text))
    }

    /// The command owner writes in the chat that the key names.
    /// Returns the message's id in the transcript.
    pub fn say_as_owner(&self, session_key: &str, text: &str) -> String {
        self.receive(Inbound {
            is_from_owner: true,
            ..Inbound::in_session(session_key, text)
        })
    }

    /// A message comes from a chat. Returns its id in the transcript.
    pub fn receive(&self, message: Inbound) -> String {
        let payload = self.state().sessions.receive(&message, self.now_ms());
        self.announce(payload)
    }

    /// A message that is from no chat enters a session, as an agent's or an operator's does.
    /// Returns its id.
    pub fn append(&self, session_key: &str, message: Value) -> String {
        let time_ms = self.now_ms();
        let payload = self.state().sessions.append(session_key, message, time_ms);
        self.announce(payload)
    }

    fn announce(&self, payload: Value) -> String {
        let id = payload["messageId"].as_str().unwrap().to_owned();
        self.emit("session.message", payload);
        id
    }

    #[expect(
        clippy::result_large_err,
        reason = "the port returns a refusal unboxed"
    )]
    fn answer(&self, method: &str, params: &Value) -> Result<Value, Refusal> {
        let mut state = self.state();
        if let Some(refusals_left @ 1..) = state.busy_for.get_mut(method) {
            *refusals_left -= 1;
            return Err(Refusal {
                code: "UNAVAILABLE".into(),
                message: "busy".into(),
                retryable: true,
                retry_after_ms: Some(2000),
                ..Refusal::default()
            });
        }
        if let Some(refusal) = state.refusals.get(method) {
            return Err(refusal.clone());
        }
        if let Some(result) = state.sessions.answer(method, params) {
            return Ok(result);
        }
        let answer = state.answers.get(method).cloned();
        let is_reading = [".list", ".get", ".wait"]
            .iter()
            .any(|ending| method.ends_with(ending));
        if !is_reading && !state.changes.contains(params) {
            state.changes.push(params.clone());
            if method == "send" {
                let payload = state.sessions.mirror(params, self.now_ms());
                drop(state);
                self.emit("session.message", payload);
            }
        }
        answer.ok_or_else(|| Refusal {
            code: "INVALID_REQUEST".into(),
            message: "unknown method".into(),
            ..Refusal::default()
        })
    }
}

#[async_trait]
impl GatewayTransport for FakeGateway {
    async fn connect(
        &self,
        to: &GatewayEndpoint,
    ) -> Result<Result<Box<dyn GatewayConnection>, Refusal>> {
        pass(1).await;
        let mut state = self.state();
        state.dials.push(to.clone());
        if state.is_down {
            return Err(connection_lost());
        }
        if let Some(refusal) = &state.refusal {
            return Ok(Err(refusal.clone()));
        }
        let mut methods: Vec<_> = state.answers.keys().map(ToString::to_string).collect();
        methods.push("chat.message.get".into());
        let hello = Hello {
            boot_id: state.boot_id.clone(),
            time_ms: self.now_ms(),
            methods,
            scopes: to.scopes.iter().map(ToString::to_string).collect(),
            ..Hello::default()
        };
        let (sender, receiver) = mpsc::unbounded_channel();
        let connection = Connection {
            gateway: self.clone(),
            hello,
            events: Mutex::new(receiver),
            gateway_end: sender.downgrade(),
        };
        state.clients.push(Client {
            events: sender,
            last_seq: 0,
        });
        Ok(Ok(Box::new(connection)))
    }
}

struct Connection {
    gateway: FakeGateway,
    hello: Hello,
    events: Mutex<mpsc::UnboundedReceiver<GatewayEvent>>,
    /// It is gone once the Gateway has ended the connection.
    gateway_end: mpsc::WeakUnboundedSender<GatewayEvent>,
}

impl Connection {
    /// Lets the time pass that a frame takes, and fails if the connection has ended.
    async fn carry_frame(&self) -> Result<()> {
        pass(1).await;
        match self.gateway_end.upgrade() {
            Some(_) => Ok(()),
            None => Err(connection_lost()),
        }
    }
}

#[async_trait]
impl GatewayConnection for Connection {
    fn hello(&self) -> &Hello {
        &self.hello
    }

    async fn request(&self, method: &str, params: &Value) -> Result<Result<RawJson, Refusal>> {
        if self.gateway.state().is_silent {
            std::future::pending::<()>().await;
        }
        self.carry_frame().await?;
        let answer = self.gateway.answer(method, params).map(RawJson::from);
        self.carry_frame().await?;
        if let Ok(result) = &answer
            && result.as_str().len() > MAX_FRAME_BYTES
        {
            self.gateway.disconnect();
            let message = "The frame is too large.";
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        Ok(answer)
    }

    async fn next_event(&self) -> Result<GatewayEvent> {
        let event = self.events.lock().await.recv().await;
        event.ok_or_else(connection_lost)
    }
}

#[async_trait]
impl GatewayPeer for FakeGateway {
    fn url(&self) -> String {
        "ws://127.0.0.1:1".into()
    }

    fn answer_with(&self, method: &'static str, result: Value) {
        Self::answer_with(self, method, result);
    }

    fn refuse_connections(&self, refusal: Value) {
        self.state().refusal = Some(super::options(refusal));
    }

    fn emit(&self, name: &str, payload: Value) {
        Self::emit(self, name, payload);
    }

    async fn stop(&self) {
        self.state().is_down = true;
        self.disconnect();
    }
}

#[cfg(test)]
#[tokio::test(start_paused = true)]
async fn honours_the_gateway_transport_contract() {
    let gateway = FakeGateway::default();
    super::contract::gateway_transport(&gateway, &gateway).await;
}
