//! Fits sessions to what carries their messages. An adapter reads, writes and runs the tasks.

mod http;
mod http_response;
mod http_sessions;
mod stream;

pub use http::{HttpAnswer, HttpPost, HttpRefusal, StartedPost, StreamableHttp};
pub use http_response::{HttpBody, JsonBody, PendingResponse};
pub use stream::{OpenedStream, StreamSession};

pub use super::requests::Task;
