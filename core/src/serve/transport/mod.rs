//! Fits sessions to what carries their messages. An adapter reads, writes and runs the tasks.

mod http;
mod http_response;
mod http_sessions;
mod stream;

pub use http::{HttpAnswer, HttpPost, HttpRefusal, StartedPost, StreamableHttp};
pub use http_response::{HttpBody, PendingResponse};
#[cfg(test)]
pub(super) use http_sessions::MAX_SESSIONS;
pub use stream::{OpenedStream, StreamSession};

pub use super::budget::{Budget, QueuedMessage, UNREAD_TIMEOUT};
pub use super::requests::Task;
