use std::collections::HashMap;
use std::sync::{Arc, MutexGuard};

use async_trait::async_trait;
use indexmap::IndexMap;
use serde_json::{Value, json};
use tokio::sync::{Mutex, mpsc};

use super::{FakeClock, pass};
use crate::base::sync::Guarded;
use crate::ports::{
    Clock, GatewayConnection, GatewayEndpoint, GatewayEvent, GatewayTransport, Hello, Refusal,
};
use crate::{Error, ErrorKind, RawJson, Result};

const MAX_FRAME_BYTES: usize = 1 << 20;

/// A Gateway whose requests take a millisecond each way. A session's key is `channel:chat`; one without a colon has no
/// route, and `channel:chat#thread` has a thread.
#[derive(Clone, Default)]
pub struct FakeGateway {
    state: Arc<Guarded<GatewayState>>,
    clock: Arc<FakeClock>,
}

#[derive(Default)]
pub struct GatewayState {
    pub is_down: bool,
    pub refusal: Option<Refusal>,
    pub boot_id: String,
    /// Events that are counted and not sent, as when a Gateway finds a client too slow.
    pub events_to_drop: usize,
    /// The results of methods that are not about sessions.
    pub answers: HashMap<&'static str, Value>,
    pub dials: Vec<GatewayEndpoint>,
    /// The parameters of each request that changes something, once for each idempotency key.
    pub changes: Vec<Value>,
    transcripts: IndexMap<String, Vec<Value>>,
    /// Each with the number of its events so far.
    links: Vec<(mpsc::UnboundedSender<GatewayEvent>, u64)>,
}

struct Connection {
    gateway: FakeGateway,
    hello: Hello,
    events: Mutex<mpsc::UnboundedReceiver<GatewayEvent>>,
    link: mpsc::WeakUnboundedSender<GatewayEvent>,
}

fn row(key: &str, transcript: &[Value]) -> Value {
    let (channel, to) = key.split_once(':').unzip();
    let thread = key.split('#').nth(1);
    json!({"key": key, "lastChannel": channel, "lastTo": to, "lastThreadId": thread, "updatedAt": transcript.last().map(|last| &last["timestamp"])})
}

fn lost() -> Error {
    Error::new(ErrorKind::Unavailable, "The link is cut.")
}

impl FakeGateway {
    pub fn state(&self) -> MutexGuard<'_, GatewayState> {
        self.state.lock()
    }

    fn now(&self) -> u64 {
        (&*self.clock as &dyn Clock).now_ms()
    }

    /// Ends every connection.
    pub fn cut(&self) {
        self.state().links.clear();
    }

    pub fn emit(&self, name: &str, payload: Value) {
        let mut state = self.state();
        let is_dropped = state.events_to_drop > 0;
        state.events_to_drop -= usize::from(is_dropped);
        for (link, seq) in &mut state.links {
            *seq += 1;
            if !is_dropped {
                let frame = json!({"event": name, "seq": seq, "payload": payload}).to_string();
                let _ = link.send(GatewayEvent::of_frame(&frame).unwrap());
            }
        }
    }

    /// Someone writes in a chat.
    pub fn say(&self, key: &str, text: &str, is_owner: bool) {
        let mut state = self.state();
        let mut transcript = state.transcripts.shift_remove(key).unwrap_or_default();
        let (seq, id) = (transcript.len() + 1, uuid::Uuid::new_v4().to_string());
        let record = json!({"id": id, "seq": seq, "senderIsOwner": is_owner, "transport": {"messageId": seq.to_string()}});
        transcript.push(
            json!({"role": "user", "content": text, "timestamp": self.now(), "__openclaw": record}),
        );
        let mut payload = row(key, &transcript);
        (
            payload["sessionKey"],
            payload["messageId"],
            payload["messageSeq"],
        ) = (key.into(), id.into(), seq.into());
        (payload["message"], payload["senderIsOwner"]) =
            (json!(transcript.last()), is_owner.into());
        state.transcripts.shift_insert(0, key.into(), transcript);
        drop(state);
        self.emit("session.message", payload);
    }

    fn answer(&self, method: &str, params: &Value) -> Option<Value> {
        let (mut state, key) = (self.state(), params["key"].as_str().unwrap_or_default());
        let [offset, limit] =
            ["offset", "limit"].map(|name| params[name].as_u64().unwrap_or(0) as usize);
        let transcript = state.transcripts.get(key);
        match method {
            "sessions.subscribe" => Some(json!({})),
            "sessions.describe" => Some(json!({"session": transcript.map(|all| row(key, all))})),
            "sessions.get" => Some(
                json!({"messages": transcript.map(|all| &all[all.len().saturating_sub(limit)..])}),
            ),
            "sessions.list" => {
                let rows: Vec<_> = state
                    .transcripts
                    .iter()
                    .skip(offset)
                    .take(limit)
                    .map(|(key, all)| row(key, all))
                    .collect();
                let next = offset + limit;
                Some(
                    json!({"sessions": rows, "nextOffset": next, "hasMore": next < state.transcripts.len()}),
                )
            }
            _ => {
                let is_reading = method.ends_with(".list") || method.ends_with(".get");
                if !is_reading && !state.changes.contains(params) {
                    state.changes.push(params.clone());
                }
                state.answers.get(method).cloned()
            }
        }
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
        match &state.refusal {
            _ if state.is_down => return Err(lost()),
            Some(refusal) => return Ok(Err(refusal.clone())),
            None => {}
        }
        let texts = |all: Vec<&str>| all.into_iter().map(Into::into).collect();
        let (methods, scopes) = (
            texts(state.answers.keys().copied().collect()),
            texts(to.scopes.clone()),
        );
        let hello = Hello {
            boot_id: state.boot_id.clone(),
            time_ms: self.now(),
            methods,
            scopes,
            ..Hello::default()
        };
        let (link, events) = mpsc::unbounded_channel();
        let connection = Connection {
            gateway: self.clone(),
            hello,
            events: events.into(),
            link: link.downgrade(),
        };
        state.links.push((link, 0));
        Ok(Ok(Box::new(connection)))
    }
}

impl Connection {
    async fn travel(&self) -> Result<()> {
        pass(1).await;
        self.link.upgrade().map(drop).ok_or_else(lost)
    }
}

#[async_trait]
impl GatewayConnection for Connection {
    fn hello(&self) -> &Hello {
        &self.hello
    }

    async fn request(&self, method: &str, params: &Value) -> Result<Result<RawJson, Refusal>> {
        self.travel().await?;
        let answer = self.gateway.answer(method, params);
        self.travel().await?;
        if answer
            .as_ref()
            .is_some_and(|answer| answer.to_string().len() > MAX_FRAME_BYTES)
        {
            self.gateway.cut();
            return Err(Error::new(
                ErrorKind::LimitExceeded,
                "The frame is too large.",
            ));
        }
        Ok(answer.map(Into::into).ok_or_else(|| Refusal {
            message: "unknown method".into(),
            ..Refusal::default()
        }))
    }

    async fn next_event(&self) -> Result<GatewayEvent> {
        self.events.lock().await.recv().await.ok_or_else(lost)
    }
}
