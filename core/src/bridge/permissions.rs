//! Claude Code's permission prompts, which the command owner answers from a chat with `yes <id>` or `no <id>`.

use std::collections::HashMap;
use std::time::Duration;

use serde::Deserialize;
use tokio::sync::oneshot;

use super::{Bridge, Event, EventKind};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(3600);
const MAX_OPEN: usize = 1000;

/// For each open prompt, the sender of whether it is allowed.
pub(super) type OpenById = HashMap<String, oneshot::Sender<bool>>;

/// The parameters of `notifications/claude/channel/permission_request`.
#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct PermissionRequest {
    /// The id to answer with: five letters, none of them `l`.
    pub request_id: String,
    /// The tool that Claude wants to use.
    pub tool_name: String,
    /// Claude's description of the tool call.
    pub description: String,
    /// The start of the tool call's arguments, as JSON.
    pub input_preview: String,
}

/// A chat message that answers a prompt.
struct Answer {
    request_id: String,
    is_allowed: bool,
}

impl Answer {
    /// `None` unless the whole text is `yes <id>` or `no <id>`, in any letter case.
    fn parse(text: &str) -> Option<Self> {
        let mut words = text.split_whitespace();
        let is_allowed = match words.next()?.to_ascii_lowercase().as_str() {
            "yes" => true,
            "no" => false,
            _ => return None,
        };
        let request_id = words.next()?.to_ascii_lowercase();
        if words.next().is_some() || !is_request_id(&request_id) {
            return None;
        }
        Some(Self {
            request_id,
            is_allowed,
        })
    }
}

fn is_request_id(text: &str) -> bool {
    let is_id_letter = |letter: u8| letter.is_ascii_lowercase() && letter != b'l';
    text.len() == 5 && text.bytes().all(is_id_letter)
}

impl Bridge {
    /// Queues the request at once. The future gives the owner's verdict, or `None` if there is none within an hour.
    pub fn ask_permission(
        &self,
        request: PermissionRequest,
    ) -> impl Future<Output = Option<bool>> + Send + use<> {
        let answer = self.open_permission(&request.request_id);
        self.shared.queue.push(Event {
            kind: EventKind::ClaudePermissionRequest,
            request_id: Some(request.request_id),
            tool_name: Some(request.tool_name),
            description: Some(request.description),
            input_preview: Some(request.input_preview),
            ..Event::default()
        });
        let bridge = self.clone();
        async move { bridge.wait_up_to(ANSWER_TIMEOUT, answer).await?.ok() }
    }

    fn open_permission(&self, request_id: &str) -> oneshot::Receiver<bool> {
        let (sender, receiver) = oneshot::channel();
        let mut open = self.shared.permissions.lock();
        open.retain(|_, sender| !sender.is_closed());
        if open.len() < MAX_OPEN {
            open.insert(request_id.to_lowercase(), sender);
        } else {
            tracing::warn!("{MAX_OPEN} permission prompts are open, so one cannot be answered");
        }
        receiver
    }

    /// Settles the open prompt that the owner's text answers, and says whether there was one.
    pub(super) fn settle_permission(&self, text: &str) -> bool {
        let Some(answer) = Answer::parse(text) else {
            return false;
        };
        match self.shared.permissions.lock().remove(&answer.request_id) {
            Some(sender) => sender.send(answer.is_allowed).is_ok(),
            None => false,
        }
    }
}
