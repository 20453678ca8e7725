//! What a runtime reports outside any call.

use async_trait::async_trait;

use super::Roots;
use crate::RawObject;
use crate::ports::Reply;

/// Something that happened in a runtime and belongs to no call.
pub(crate) enum RuntimeEvent<'a> {
    /// The list of `tools`, `prompts` or `resources` has changed.
    ListChanged(&'a str),
    /// A server sent a notification.
    Notification {
        server: &'a str,
        /// The roots of the instance that has sent it, if the server has one for each client's.
        roots: Option<&'a Roots>,
        method: &'a str,
        params: RawObject,
    },
    /// A problem that the person who runs the program should know of.
    Warning(String),
}

/// Receives the events of a whole runtime.
#[async_trait]
pub(crate) trait Observer: Send + Sync {
    /// Takes an event. It must not block.
    fn on_event(&self, event: RuntimeEvent<'_>);

    /// Answers a request that a server made outside any call.
    async fn asked(&self, server: &str, method: &str, params: RawObject) -> Reply;
}
