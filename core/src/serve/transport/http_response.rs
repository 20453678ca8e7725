//! The response to a POST: plain JSON if the reply comes first and soon, and otherwise a stream.

use std::sync::Arc;
use std::time::Duration;

use futures::future::AbortHandle;
use futures::stream::{self, BoxStream, StreamExt};
use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot};

use super::HttpRefusal;
use crate::RawJson;
use crate::mcp::{self, Reply, RpcError};
use crate::ports::Clock;
use crate::serve::backlog::AdmittedReply;

/// A reply that takes longer is sent as a stream, whose comments keep the connection alive.
const JSON_TIMEOUT: Duration = Duration::from_secs(15);
const OK: u16 = 200;

/// The body of a response.
pub enum HttpBody {
    /// One JSON text, with its HTTP status.
    Json {
        /// The HTTP status.
        status: u16,
        /// The JSON-RPC response.
        body: JsonBody,
    },
    /// Server-sent events, one for each message.
    Events(BoxStream<'static, String>),
}

/// JSON text that counts as unread until it is dropped.
pub struct JsonBody {
    text: String,
    _permit: Option<OwnedSemaphorePermit>,
}

impl AsRef<[u8]> for JsonBody {
    fn as_ref(&self) -> &[u8] {
        self.text.as_bytes()
    }
}

/// A request that is being worked on. Dropping this, as when the client hangs up, cancels it.
pub struct PendingResponse {
    pub(super) id: RawJson,
    pub(super) is_stateless: bool,
    pub(super) clock: Arc<dyn Clock>,
    /// The notifications and questions that belong to the request.
    pub(super) related: mpsc::Receiver<String>,
    pub(super) reply: oneshot::Receiver<AdmittedReply>,
    pub(super) abort: AbortHandle,
    /// The request's place among all that the listener works on.
    pub(super) _place: OwnedSemaphorePermit,
}

impl Drop for PendingResponse {
    fn drop(&mut self) {
        self.abort.abort();
    }
}

/// What happened next to a request.
enum Step {
    Related(String),
    Replied(AdmittedReply),
    Cancelled,
}

impl PendingResponse {
    /// Waits until it is known which kind of body the response has.
    pub async fn body(mut self) -> HttpBody {
        let clock = self.clock.clone();
        let first = match clock.timeout(JSON_TIMEOUT, self.next_step()).await {
            Some(Step::Replied(admitted)) => return self.json(admitted),
            Some(Step::Cancelled) => return HttpBody::Events(stream::empty().boxed()),
            Some(Step::Related(text)) => Some(text),
            None => None,
        };
        let rest = stream::unfold(Some(self), |pending| async {
            let mut pending = pending?;
            match pending.next_step().await {
                Step::Related(text) => Some((text, Some(pending))),
                Step::Replied(last) => Some((mcp::response(&pending.id, &last.reply), None)),
                Step::Cancelled => None,
            }
        });
        HttpBody::Events(stream::iter(first).chain(rest).boxed())
    }

    async fn next_step(&mut self) -> Step {
        tokio::select! {
            biased;
            Some(text) = self.related.recv() => Step::Related(text),
            reply = &mut self.reply => reply.map_or(Step::Cancelled, Step::Replied),
        }
    }

    fn json(&self, admitted: AdmittedReply) -> HttpBody {
        let status = if self.is_stateless {
            stateless_status(&admitted.reply)
        } else {
            OK
        };
        let body = JsonBody {
            text: mcp::response(&self.id, &admitted.reply),
            _permit: admitted.permit,
        };
        HttpBody::Json { status, body }
    }
}

/// The stateless protocol gives some errors an HTTP status of their own.
fn stateless_status(reply: &Reply) -> u16 {
    let Err(error) = reply else {
        return OK;
    };
    match error.code {
        RpcError::METHOD_NOT_FOUND => HttpRefusal::NOT_FOUND,
        RpcError::HEADER_MISMATCH
        | RpcError::MISSING_CLIENT_CAPABILITY
        | RpcError::UNSUPPORTED_VERSION => HttpRefusal::BAD_REQUEST,
        _ => OK,
    }
}
