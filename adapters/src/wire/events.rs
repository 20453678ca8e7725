//! Server-sent events, each within the limit of a message.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{Stream, StreamExt, TryStreamExt};
use http::header::CONTENT_TYPE;
use openclaw_mcp_core::Result;
use reqwest::Response;
use sse_stream::{Sse, SseStream};

use super::headers::EVENT_STREAM_MIME_TYPE;
use super::{MAX_MESSAGE_BYTES, too_large, unavailable};

/// The events of one stream.
pub type Events = BoxStream<'static, Result<Sse>>;

pub(crate) fn is_event_stream(response: &Response) -> bool {
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    response.status().is_success()
        && kind.is_some_and(|kind| kind.to_ascii_lowercase().starts_with(EVENT_STREAM_MIME_TYPE))
}

pub(crate) fn of(response: Response) -> Events {
    parse(response.bytes_stream().map_err(|cause| io::Error::other(cause.without_url())))
}

/// The events in these bytes.
pub fn parse(chunks: impl Stream<Item = io::Result<Bytes>> + Send + 'static) -> Events {
    let since_last_event = Arc::new(AtomicUsize::new(0));
    let counted = since_last_event.clone();
    let bounded = chunks.map(move |chunk| {
        chunk.and_then(|chunk| match counted.fetch_add(chunk.len(), Ordering::Relaxed) + chunk.len() {
            ..=MAX_MESSAGE_BYTES => Ok(chunk),
            _ => Err(io::ErrorKind::FileTooLarge.into()),
        })
    });
    let explain = move |event: Result<Sse, sse_stream::Error>| {
        let length = since_last_event.swap(0, Ordering::Relaxed);
        event.map_err(|cause| {
            if length > MAX_MESSAGE_BYTES {
                too_large()
            } else {
                unavailable(format!("Its event stream broke off: {cause}."))
            }
        })
    };
    SseStream::from_bytes_stream(bounded).map(explain).boxed()
}

/// The JSON-RPC text of an event, if it has any.
pub fn message(event: &Sse) -> Option<&str> {
    event.data.as_deref().filter(|_| event.event.as_deref().is_none_or(|kind| kind == "message"))
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(openclaw_mcp_core::testing::seeded())]
    #[test]
    fn events_do_not_depend_on_how_bytes_arrive(size in 1_usize..9, line_end in "\n|\r\n") {
        let text = "\u{feff}: hi\n\nevent: message\ndata: é1\ndata: 2\n\nevent: other\ndata: x\n\nid: 7\ndata:3\n\n".replace('\n', &line_end);
        let chunks: Vec<_> = text.as_bytes().chunks(size).map(|chunk| Ok(Bytes::copy_from_slice(chunk))).collect();
        let events: Vec<Sse> = futures::FutureExt::now_or_never(parse(futures::stream::iter(chunks)).try_collect()).unwrap().unwrap();
        assert_eq!(events.iter().filter_map(message).collect::<Vec<_>>(), ["é1\n2", "3"]);
    }
}
