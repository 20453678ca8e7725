//! Requests and events on an open socket. Payloads are not taken apart.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::{SinkExt, StreamExt};
use openclaw_mcp_core::internal::text::{excerpt, well_formed};
use openclaw_mcp_core::ports::{GatewayConnection, GatewayEvent, Hello, Refusal};
use openclaw_mcp_core::{Error, ErrorKind, RawJson, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{Mutex, mpsc};
use tokio::time::{Instant, sleep_until, timeout};
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_util::task::AbortOnDropHandle;

use super::dial::{MAX_FRAME_BYTES, Stream};
use crate::mcp::wire::{Exchange, unavailable};

pub(super) const DEFAULT_TICK_INTERVAL: Duration = Duration::from_secs(30);
const SHORTEST_TICK_INTERVAL: Duration = Duration::from_millis(250);
const LONGEST_TICK_INTERVAL: Duration = Duration::from_secs(600);
/// A connection that is silent for this many ticks counts as dead.
const MISSED_TICKS: u32 = 2;
const MAX_REQUEST_BYTES: usize = 25 << 20;
const QUEUED_COMMANDS: usize = 64;
const QUEUED_EVENTS: usize = 2048;
/// Answers come on the same socket, so events that nobody takes must not hold it up for good.
const BACKLOG_TIMEOUT: Duration = Duration::from_secs(10);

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

/// What a [`Socket`] asks of its task.
enum Command {
    Send(String),
    SetSilenceTimeout(Duration),
}

/// A connection to a Gateway. Dropping it ends its task, which closes the stream.
pub(super) struct Socket {
    hello: Hello,
    exchange: Arc<Exchange<Answer>>,
    commands: mpsc::Sender<Command>,
    events: Mutex<mpsc::Receiver<GatewayEvent>>,
    _task: AbortOnDropHandle<()>,
}

impl Socket {
    pub(super) fn over(stream: Stream) -> Self {
        let exchange = Arc::new(Exchange::default());
        let (command_sender, command_receiver) = mpsc::channel(QUEUED_COMMANDS);
        let (event_sender, event_receiver) = mpsc::channel(QUEUED_EVENTS);
        let task = SocketTask {
            stream,
            commands: command_receiver,
            events: event_sender,
            exchange: exchange.clone(),
            silence_timeout: DEFAULT_TICK_INTERVAL * MISSED_TICKS,
        };
        Self {
            hello: Hello::default(),
            exchange,
            commands: command_sender,
            events: Mutex::new(event_receiver),
            _task: AbortOnDropHandle::new(tokio::spawn(task.run())),
        }
    }

    /// Records the outcome of the handshake.
    pub(super) fn accept(&mut self, hello: Hello, tick_interval: Duration) {
        self.hello = hello;
        let tick_interval = tick_interval.clamp(SHORTEST_TICK_INTERVAL, LONGEST_TICK_INTERVAL);
        let command = Command::SetSilenceTimeout(tick_interval * MISSED_TICKS);
        if self.commands.try_send(command).is_err() {
            tracing::debug!("the Gateway closed the connection right after the handshake");
        }
    }

    /// Why the connection has ended.
    fn ending(&self) -> Error {
        self.exchange.ending().unwrap_or_else(closed)
    }
}

#[async_trait]
impl GatewayConnection for Socket {
    fn hello(&self) -> &Hello {
        &self.hello
    }

    async fn request(&self, method: &str, params: &Value) -> Result<Answer> {
        let mut expected = self.exchange.expect()?;
        let id = expected.id.to_string();
        let frame = json!({"type": "req", "id": id, "method": method, "params": params});
        let frame = frame.to_string();
        if frame.len() > MAX_REQUEST_BYTES {
            let limit = MAX_REQUEST_BYTES >> 20;
            let message = format!("The request is past the Gateway's limit of {limit} MiB.");
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        tracing::trace!(method, id, "request to the Gateway");
        if self.commands.send(Command::Send(frame)).await.is_err() {
            return Err(self.ending());
        }
        expected.reply().await
    }

    async fn next_event(&self) -> Result<GatewayEvent> {
        let event = self.events.lock().await.recv().await;
        event.ok_or_else(|| self.ending())
    }
}

/// Owns the stream: it writes the requests, and hands out the answers and events.
struct SocketTask {
    stream: Stream,
    commands: mpsc::Receiver<Command>,
    events: mpsc::Sender<GatewayEvent>,
    exchange: Arc<Exchange<Answer>>,
    silence_timeout: Duration,
}

impl SocketTask {
    async fn run(mut self) {
        let Err(reason) = self.run_until_failure().await;
        tracing::debug!(kind = ?reason.kind(), "the Gateway's socket ended");
        self.exchange.end(reason);
    }

    async fn run_until_failure(&mut self) -> Result<Infallible> {
        let mut last_heard = Instant::now();
        // The timer is not moved for each frame, which would cost more than decoding the frame.
        let mut timer = std::pin::pin!(sleep_until(last_heard + self.silence_timeout));
        loop {
            tokio::select! {
                biased;
                Some(command) = self.commands.recv() => {
                    self.obey(command).await?;
                    timer.as_mut().reset(last_heard + self.silence_timeout);
                }
                message = self.stream.next() => {
                    last_heard = Instant::now();
                    self.take_message(message).await?;
                }
                () = &mut timer => {
                    if last_heard.elapsed() >= self.silence_timeout {
                        return Err(unavailable("It has gone silent."));
                    }
                    timer.as_mut().reset(last_heard + self.silence_timeout);
                }
            }
        }
    }

    async fn obey(&mut self, command: Command) -> Result<()> {
        match command {
            Command::SetSilenceTimeout(silence_timeout) => {
                self.silence_timeout = silence_timeout;
                Ok(())
            }
            Command::Send(frame) => {
                match timeout(self.silence_timeout, self.stream.send(frame.into())).await {
                    Ok(Ok(())) => Ok(()),
                    _ => Err(unavailable("It takes no more requests.")),
                }
            }
        }
    }

    async fn take_message(&mut self, message: Option<tungstenite::Result<Message>>) -> Result<()> {
        match message {
            Some(Ok(Message::Text(text))) => self.take_frame(&well_formed(&text)).await?,
            Some(Ok(Message::Close(Some(frame)))) => {
                let code = frame.code;
                let reason = excerpt(&frame.reason, 200);
                let message = format!("It closed the connection ({code}): {reason}.");
                return Err(unavailable(message));
            }
            Some(Ok(Message::Close(None))) | None => return Err(closed()),
            // The library answers pings by itself.
            Some(Ok(_)) => {}
            Some(Err(tungstenite::Error::Capacity(_))) => {
                let limit = MAX_FRAME_BYTES >> 20;
                let message = format!("The Gateway sent a frame past the limit of {limit} MiB.");
                return Err(Error::new(ErrorKind::LimitExceeded, message));
            }
            Some(Err(cause)) => return Err(unavailable(format!("The socket failed: {cause}."))),
        }
        // Frames that are buffered already never wait, so other tasks need a turn.
        tokio::task::coop::consume_budget().await;
        Ok(())
    }

    /// A frame that does not decode is skipped.
    /// If it was an event, the gap in the sequence shows it.
    async fn take_frame(&mut self, text: &str) -> Result<()> {
        if let Some(event) = GatewayEvent::of_frame(text) {
            let queued = self.events.send_timeout(event, BACKLOG_TIMEOUT).await;
            return queued
                .map_err(|_| unavailable("Its events came faster than they could be taken."));
        }
        let Ok(response) = serde_json::from_str::<Response>(text) else {
            tracing::warn!(bytes = text.len(), "dropped a Gateway's unreadable frame");
            return Ok(());
        };
        let answer = if response.ok {
            Ok(response.payload)
        } else {
            Err(response.error.unwrap_or_default())
        };
        self.exchange.settle(response.id.as_str(), answer);
        Ok(())
    }
}

fn closed() -> Error {
    unavailable("It closed the connection.")
}
