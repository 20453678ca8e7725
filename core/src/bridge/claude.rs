//! Claude Code's permission prompts, which the command owner answers from a chat with `yes <id>` or `no <id>`.

use std::collections::HashMap;
use std::time::Duration;

use serde::Deserialize;
use tokio::sync::oneshot;

use super::{Bridge, Event, EventKind};

const LIFETIME: Duration = Duration::from_secs(3600);
const MAX_OPEN: usize = 1000;

pub(super) type Open = HashMap<String, oneshot::Sender<bool>>;

/// The parameters of `notifications/claude/channel/permission_request`.
#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct PermissionRequest {
    /// Five letters, none of them `l`.
    pub request_id: String,
    /// The tool that Claude wants to use.
    pub tool_name: String,
    /// What for.
    pub description: String,
    /// With which input.
    pub input_preview: String,
}

impl Bridge {
    /// Queues the request at once. The future gives the owner's verdict, or `None` if there is none within an hour.
    pub fn ask_permission(
        &self,
        request: PermissionRequest,
    ) -> impl Future<Output = Option<bool>> + Send + use<> {
        let (verdict, given) = oneshot::channel();
        let mut open = self.0.permissions.lock();
        open.retain(|_, verdict| !verdict.is_closed());
        if open.len() < MAX_OPEN {
            open.insert(request.request_id.to_lowercase(), verdict);
        }
        self.0.queue.push(Event {
            kind: EventKind::ClaudePermissionRequest,
            request_id: Some(request.request_id),
            tool_name: Some(request.tool_name),
            description: Some(request.description),
            input_preview: Some(request.input_preview),
            ..Event::default()
        });
        let bridge = self.clone();
        async move {
            bridge
                .0
                .ports
                .clock
                .timeout(LIFETIME, bridge.until_closed(given))
                .await??
                .ok()
        }
    }

    /// Whether the owner's text settled an open request.
    pub(super) fn takes_as_verdict(&self, text: &str) -> bool {
        let mut words = text.split_whitespace();
        let (Some(answer), Some(id), None) = (words.next(), words.next(), words.next()) else {
            return false;
        };
        let (answer, id) = (answer.to_ascii_lowercase(), id.to_ascii_lowercase());
        let is_verdict = matches!(answer.as_str(), "yes" | "no")
            && id.len() == 5
            && id
                .bytes()
                .all(|letter| letter.is_ascii_lowercase() && letter != b'l');
        is_verdict
            && self
                .0
                .permissions
                .lock()
                .remove(&id)
                .is_some_and(|verdict| verdict.send(answer == "yes").is_ok())
    }
}
