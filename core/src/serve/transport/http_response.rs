//! The response to a POST: plain JSON if the reply comes first and soon, and otherwise a stream.

use std::sync::Arc;
use std::time::Duration;

use futures::stream::{self, BoxStream, StreamExt};
use tokio::sync::{mpsc, oneshot};

use super::QueuedMessage;
use super::http_sessions::Connected;
use crate::ports::Clock;
use crate::serve::session::Session;

/// A reply that takes longer is sent as a stream, whose comments keep the connection alive.
const JSON_TIMEOUT: Duration = Duration::from_secs(15);

/// The body of a response. Drop each message once it is written.
pub enum HttpBody {
    /// One JSON text, with its HTTP status.
    Json {
        /// The HTTP status.
        status: u16,
        /// The JSON-RPC response.
        body: QueuedMessage,
    },
    /// Server-sent events, one for each message.
    Events(BoxStream<'static, QueuedMessage>),
}

/// The response to a POST whose requests are being worked on. Drop it if the client hangs up.
pub struct PendingResponse {
    pub(super) requests: PendingRequests,
    pub(super) clock: Arc<dyn Clock>,
}

pub(super) enum PendingRequests {
    One(PendingRequest),
    Batch(Vec<BoxStream<'static, QueuedMessage>>),
}

/// The messages of one request, as they come.
pub(super) struct PendingRequest {
    /// The notifications and questions that belong to the request.
    pub related: mpsc::Receiver<QueuedMessage>,
    pub response: oneshot::Receiver<FinalResponse>,
    pub _on_hang_up: OnHangUp,
}

/// The JSON-RPC response, and the status that it has if it is the whole body.
pub(super) struct FinalResponse {
    pub status: u16,
    pub message: QueuedMessage,
}

/// What it means for a request that its connection is lost.
pub(super) enum OnHangUp {
    /// In the stateless protocol, that is how a client cancels.
    Cancel(Arc<Session>),
    /// In a session it is no cancellation. The session only has one connection less.
    Continue { _connected: Connected },
}

impl Drop for OnHangUp {
    fn drop(&mut self) {
        if let Self::Cancel(session) = self {
            session.end();
        }
    }
}

/// What happened next to a request.
enum Step {
    Related(QueuedMessage),
    Answered(FinalResponse),
    Cancelled,
}

impl PendingResponse {
    /// Waits until it is known which kind of body the response has.
    pub async fn body(self) -> HttpBody {
        let mut request = match self.requests {
            PendingRequests::One(request) => request,
            PendingRequests::Batch(all) => {
                return HttpBody::Events(stream::select_all(all).boxed());
            }
        };
        let first = match self.clock.timeout(JSON_TIMEOUT, request.next_step()).await {
            Some(Step::Answered(response)) => {
                return HttpBody::Json {
                    status: response.status,
                    body: response.message,
                };
            }
            Some(Step::Cancelled) => return HttpBody::Events(stream::empty().boxed()),
            Some(Step::Related(message)) => Some(message),
            None => None,
        };
        HttpBody::Events(stream::iter(first).chain(request.into_stream()).boxed())
    }
}

impl PendingRequest {
    async fn next_step(&mut self) -> Step {
        tokio::select! {
            biased;
            Some(message) = self.related.recv() => Step::Related(message),
            response = &mut self.response => response.map_or(Step::Cancelled, Step::Answered),
        }
    }

    /// The remaining messages. The response is the last.
    pub fn into_stream(self) -> BoxStream<'static, QueuedMessage> {
        let messages = stream::unfold(Some(self), |request| async {
            let mut request = request?;
            match request.next_step().await {
                Step::Related(message) => Some((message, Some(request))),
                Step::Answered(response) => Some((response.message, None)),
                Step::Cancelled => None,
            }
        });
        messages.boxed()
    }
}
