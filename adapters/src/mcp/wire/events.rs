//! Server-sent events, each within the limit of a message.

use std::io;
use std::num::NonZeroUsize;
use std::time::Duration;

use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{Stream, StreamExt, TryStreamExt};
use http::header::CONTENT_TYPE;
use openclaw_mcp_core::Result;
use openclaw_mcp_core::internal::long_work;
use reqwest::Response;
use sse_core::{MessageEvent, SseDecoder, SseEvent};

use super::headers::EVENT_STREAM_MIME_TYPE;
use super::{MAX_MESSAGE_BYTES, too_large, unavailable};
use crate::system::workers;

const MAX_EVENT_BYTES: NonZeroUsize = NonZeroUsize::new(MAX_MESSAGE_BYTES).unwrap();

/// The events of one stream.
pub struct Events {
    chunks: BoxStream<'static, io::Result<Bytes>>,
    unread: Bytes,
    decoder: SseDecoder,
    retry_pause: Option<Duration>,
    idle_timeout: Option<Duration>,
}

/// Whether the response is a success whose body is an event stream.
pub(crate) fn is_event_stream(response: &Response) -> bool {
    response.status().is_success() && has_event_stream_type(response)
}

pub(crate) fn has_event_stream_type(response: &Response) -> bool {
    let Some(content_type) = response.headers().get(CONTENT_TYPE) else {
        return false;
    };
    let expected = EVENT_STREAM_MIME_TYPE.as_bytes();
    let start = content_type.as_bytes().get(..expected.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(expected))
}

/// Whether the event may hold a JSON-RPC message. Some servers send errors as `error` events.
pub(crate) fn may_hold_message(event: &MessageEvent) -> bool {
    !event.data.is_empty() && (event.event == "message" || event.event == "error")
}

impl Events {
    /// The events in these bytes.
    pub fn new(chunks: impl Stream<Item = io::Result<Bytes>> + Send + 'static) -> Self {
        Self {
            chunks: chunks.boxed(),
            unread: Bytes::new(),
            decoder: SseDecoder::with_limit(MAX_EVENT_BYTES),
            retry_pause: None,
            idle_timeout: None,
        }
    }

    pub(crate) fn of(response: Response) -> Self {
        let chunks = response.bytes_stream();
        Self::new(chunks.map_err(|cause| io::Error::other(cause.without_url())))
    }

    /// Makes the stream fail when no byte has come for that long.
    pub(crate) fn with_idle_timeout(mut self, limit: Duration) -> Self {
        self.idle_timeout = Some(limit);
        self
    }

    /// The data of the next event of that kind, or `None` at the end.
    pub async fn next(&mut self, kind: &str) -> Result<Option<String>> {
        while let Some(event) = self.next_event().await? {
            if event.event == kind {
                return Ok(Some(event.data));
            }
        }
        Ok(None)
    }

    /// The next event of any kind, or `None` at the end.
    pub(crate) async fn next_event(&mut self) -> Result<Option<MessageEvent>> {
        loop {
            match self.decoder.next(&mut self.unread) {
                Some(Ok(SseEvent::Message(event))) => {
                    long_work::before_bytes(event.data.len()).await;
                    return Ok(Some(event));
                }
                Some(Ok(SseEvent::Retry(milliseconds))) => {
                    self.retry_pause = Some(Duration::from_millis(milliseconds.into()));
                }
                Some(Err(_)) => return Err(too_large()),
                None => match self.next_chunk().await? {
                    Some(chunk) => {
                        self.unread = chunk;
                        workers::pause_after(self.unread.len()).await;
                    }
                    None => return Ok(None),
                },
            }
        }
    }

    /// The id after which the stream can be resumed.
    pub(crate) fn last_id(&self) -> Option<String> {
        let id = self.decoder.last_event_id()?;
        (!id.is_empty()).then(|| id.to_string())
    }

    /// How long the server wants a client to wait before it resumes the stream.
    pub(crate) fn retry_pause(&self) -> Option<Duration> {
        self.retry_pause
    }

    async fn next_chunk(&mut self) -> Result<Option<Bytes>> {
        let reading = self.chunks.try_next();
        let chunk = match self.idle_timeout {
            Some(limit) => tokio::time::timeout(limit, reading)
                .await
                .map_err(|_| unavailable("Its event stream fell silent."))?,
            None => reading.await,
        };
        chunk.map_err(|cause| unavailable(format!("Its event stream broke off: {cause}.")))
    }
}

#[cfg(test)]
mod tests {
    use futures::{FutureExt, stream};

    use super::*;

    const ODD_STREAM: &str = "\u{feff}: hi\nping\nfoo: bar\nretry: 1.5\n\n\
        event: x\nevent: message\ndata: é1\ndata\n\n\
        event: other\ndata: x\n\n\
        event:\ndata:3\n\n\
        id: 7\n\n";

    #[tokio::test]
    async fn a_silent_stream_fails_after_its_idle_timeout() {
        let events = Events::new(stream::pending());
        let mut events = events.with_idle_timeout(Duration::from_millis(1));
        let failure = events.next("message").await.unwrap_err();
        assert_eq!(failure.message(), "Its event stream fell silent.");
    }

    proptest::proptest! {
        #![proptest_config(openclaw_mcp_core::testing::seeded())]

        #[test]
        fn events_do_not_depend_on_odd_lines_or_on_how_bytes_arrive(
            chunk_size in 1_usize..9,
            line_end in "\n|\r\n|\r",
        ) {
            let text = ODD_STREAM.replace('\n', &line_end);
            let chunks: Vec<_> = text
                .as_bytes()
                .chunks(chunk_size)
                .map(|chunk| Ok(Bytes::copy_from_slice(chunk)))
                .collect();
            let mut events = Events::new(stream::iter(chunks));
            let mut read = Vec::new();
            while let Some(data) = events.next("message").now_or_never().unwrap().unwrap() {
                read.push(data);
            }
            assert_eq!(read, ["é1\n", "3"]);
            assert_eq!(events.last_id().as_deref(), Some("7"));
        }
    }
}
