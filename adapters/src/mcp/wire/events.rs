//! Server-sent events, each within the limit of a message.

use std::io;
use std::num::NonZeroUsize;
use std::time::Duration;

use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{Stream, StreamExt, TryStreamExt};
use http::header::CONTENT_TYPE;
use openclaw_mcp_core::Result;
use reqwest::Response;
use sse_core::{MessageEvent, SseDecoder, SseEvent};

use super::headers::EVENT_STREAM_MIME_TYPE;
use super::{MAX_MESSAGE_BYTES, too_large, unavailable};

const LIMIT: NonZeroUsize = NonZeroUsize::new(MAX_MESSAGE_BYTES).unwrap();

/// The events of one stream.
pub struct Events {
    chunks: BoxStream<'static, io::Result<Bytes>>,
    unread: Bytes,
    decoder: SseDecoder,
    /// How long the server wants a client to wait before it resumes.
    pub(crate) pause: Option<Duration>,
}

pub(crate) fn is_event_stream(response: &Response) -> bool {
    let kind = response
        .headers()
        .get(CONTENT_TYPE)
        .and_then(|kind| kind.to_str().ok());
    response.status().is_success()
        && kind.is_some_and(|kind| {
            kind.to_ascii_lowercase()
                .starts_with(EVENT_STREAM_MIME_TYPE)
        })
}

impl Events {
    /// The events in these bytes.
    pub fn new(chunks: impl Stream<Item = io::Result<Bytes>> + Send + 'static) -> Self {
        Self {
            chunks: chunks.boxed(),
            unread: Bytes::new(),
            decoder: SseDecoder::with_limit(LIMIT),
            pause: None,
        }
    }

    pub(crate) fn of(response: Response) -> Self {
        Self::new(
            response
                .bytes_stream()
                .map_err(|cause| io::Error::other(cause.without_url())),
        )
    }

    /// The data of the next event of that kind, or `None` at the end.
    pub async fn next(&mut self, kind: &str) -> Result<Option<String>> {
        let broken = |cause| unavailable(format!("Its event stream broke off: {cause}."));
        loop {
            match self
                .decoder
                .next(&mut self.unread)
                .transpose()
                .map_err(|_| too_large())?
            {
                Some(SseEvent::Message(MessageEvent { event, data, .. })) if event == kind => {
                    return Ok(Some(data));
                }
                Some(SseEvent::Message(_)) => {}
                Some(SseEvent::Retry(pause)) => {
                    self.pause = Some(Duration::from_millis(pause.into()))
                }
                None => match self.chunks.try_next().await.map_err(broken)? {
                    Some(chunk) => self.unread = chunk,
                    None => return Ok(None),
                },
            }
        }
    }

    pub(crate) fn last_id(&self) -> Option<String> {
        self.decoder
            .last_event_id()
            .map(ToString::to_string)
            .filter(|id| !id.is_empty())
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(openclaw_mcp_core::testing::seeded())]

    #[test]
    fn events_do_not_depend_on_odd_lines_or_on_how_bytes_arrive(size in 1_usize..9, line_end in "\n|\r\n|\r") {
        let text = "\u{feff}: hi\nping\nfoo: bar\nretry: 1.5\n\nevent: x\nevent: message\ndata: é1\ndata\n\nevent: other\ndata: x\n\nevent:\ndata:3\n\nid: 7\n\n";
        let chunks: Vec<_> = text.replace('\n', &line_end).as_bytes().chunks(size).map(|chunk| Ok(Bytes::copy_from_slice(chunk))).collect();
        let mut events = Events::new(futures::stream::iter(chunks));
        let read: Vec<_> = std::iter::from_fn(|| futures::FutureExt::now_or_never(events.next("message"))?.unwrap()).collect();
        assert_eq!((read, events.last_id()), (vec!["é1\n".into(), "3".into()], Some("7".into())));
    }
}
