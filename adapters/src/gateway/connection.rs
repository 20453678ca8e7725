//! Requests and events on an open socket. Payloads are not taken apart.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use futures::{SinkExt, StreamExt};
use openclaw_mcp_core::ports::{GatewayConnection, GatewayEvent, Hello, Refusal};
use openclaw_mcp_core::text::{excerpt, well_formed};
use openclaw_mcp_core::{Error, ErrorKind, RawJson, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{Mutex, mpsc};
use tokio::time::{Instant, sleep_until};
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_util::task::AbortOnDropHandle;

use super::dial::{MAX_FRAME_BYTES, Stream};
use crate::mcp::wire::{Exchange, unavailable};

const MAX_REQUEST_BYTES: usize = 25 << 20;
const QUEUED_EVENTS: usize = 2048;
/// Answers come on the same socket, so events that nobody takes must not hold it up for good.
const BACKLOG_PATIENCE: Duration = Duration::from_secs(10);

type Answer = Result<RawJson, Refusal>;

#[derive(Deserialize)]
struct Response {
    id: RawJson,
    #[serde(default)]
    ok: bool,
    #[serde(default)]
    payload: RawJson,
    error: Option<Refusal>,
}

pub(super) struct Socket {
    hello: Hello,
    exchange: Arc<Exchange<Answer>>,
    outgoing: mpsc::Sender<String>,
    events: Mutex<mpsc::Receiver<GatewayEvent>>,
    longest_silence_ms: Arc<AtomicU64>,
    _pump: AbortOnDropHandle<()>,
}

impl Socket {
    pub(super) fn over(stream: Stream) -> Self {
        let (exchange, longest_silence_ms) = (
            Arc::new(Exchange::default()),
            Arc::new(AtomicU64::new(60_000)),
        );
        let ((outgoing, requests), (arrivals, events)) =
            (mpsc::channel(64), mpsc::channel(QUEUED_EVENTS));
        let pump = tokio::spawn(pump(
            stream,
            requests,
            arrivals,
            exchange.clone(),
            longest_silence_ms.clone(),
        ));
        Self {
            hello: Hello::default(),
            exchange,
            outgoing,
            events: events.into(),
            longest_silence_ms,
            _pump: AbortOnDropHandle::new(pump),
        }
    }

    /// A link that is silent for two ticks counts as dead.
    pub(super) fn accept(&mut self, hello: Hello, tick_ms: u64) {
        self.hello = hello;
        self.longest_silence_ms
            .store(tick_ms.clamp(250, 600_000) * 2, Ordering::Relaxed);
        // An empty message makes the pump look at that again.
        let _ = self.outgoing.try_send(String::new());
    }
}

async fn pump(
    mut stream: Stream,
    mut requests: mpsc::Receiver<String>,
    arrivals: mpsc::Sender<GatewayEvent>,
    exchange: Arc<Exchange<Answer>>,
    longest_silence_ms: Arc<AtomicU64>,
) {
    let deadline =
        |heard: Instant| heard + Duration::from_millis(longest_silence_ms.load(Ordering::Relaxed));
    let mut heard = Instant::now();
    let mut silence = std::pin::pin!(sleep_until(deadline(heard)));
    let reason = loop {
        tokio::select! {
            biased;
            Some(request) = requests.recv() => {
                silence.as_mut().reset(deadline(heard));
                if !request.is_empty() && !matches!(tokio::time::timeout_at(deadline(Instant::now()), stream.send(request.into())).await, Ok(Ok(()))) {
                    break unavailable("It takes no more requests.");
                }
            }
            message = stream.next() => {
                heard = Instant::now();
                match message {
                    Some(Ok(Message::Text(text))) if take_frame(&well_formed(&text), &exchange, &arrivals).await.is_none() => break unavailable("Its events came faster than they could be taken."),
                    Some(Ok(Message::Close(Some(frame)))) => break unavailable(format!("It closed the connection ({}): {}.", frame.code, excerpt(&frame.reason, 200))),
                    Some(Ok(Message::Close(None))) | None => break unavailable("It closed the connection."),
                    Some(Err(tungstenite::Error::Capacity(_))) => break Error::new(ErrorKind::LimitExceeded, format!("The Gateway sent a frame past the limit of {} MiB.", MAX_FRAME_BYTES >> 20)),
                    Some(Err(cause)) => break unavailable(format!("The socket failed: {cause}.")),
                    Some(Ok(_)) => tokio::task::coop::consume_budget().await,
                }
            }
            () = &mut silence => match deadline(heard) {
                later if later > Instant::now() => silence.as_mut().reset(later),
                _ => break unavailable("It has gone silent."),
            },
        }
    };
    exchange.end(reason);
}

/// A frame that does not decode is skipped. If it was an event, the gap in the sequence shows it.
async fn take_frame(
    text: &str,
    exchange: &Exchange<Answer>,
    arrivals: &mpsc::Sender<GatewayEvent>,
) -> Option<()> {
    if let Some(event) = GatewayEvent::of_frame(text) {
        arrivals.send_timeout(event, BACKLOG_PATIENCE).await.ok()?;
    } else if let Ok(Response {
        id,
        ok,
        payload,
        error,
    }) = serde_json::from_str(text)
    {
        exchange.settle(
            id.as_str(),
            if ok {
                Ok(payload)
            } else {
                Err(error.unwrap_or_default())
            },
        );
    }
    Some(())
}

#[async_trait]
impl GatewayConnection for Socket {
    fn hello(&self) -> &Hello {
        &self.hello
    }

    async fn request(&self, method: &str, params: &Value) -> Result<Answer> {
        let mut expected = self.exchange.expect()?;
        let frame =
            json!({"type": "req", "id": expected.id.to_string(), "method": method, "params": params}).to_string();
        if frame.len() > MAX_REQUEST_BYTES {
            return Err(Error::new(
                ErrorKind::LimitExceeded,
                format!(
                    "The request is past the Gateway's limit of {} MiB.",
                    MAX_REQUEST_BYTES >> 20
                ),
            ));
        }
        let _ = self.outgoing.send(frame).await;
        expected.reply().await
    }

    async fn next_event(&self) -> Result<GatewayEvent> {
        self.events.lock().await.recv().await.ok_or_else(|| {
            self.exchange
                .ending()
                .unwrap_or_else(|| unavailable("It closed the connection."))
        })
    }
}
