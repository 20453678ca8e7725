//! Claude Code's permission prompts, which the command owner answers from a chat with `yes <id>` or
//! `no <id>`.

use std::collections::HashMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tokio::sync::oneshot;

use super::{Bridge, Conversation, Event, EventKind};
use crate::base::text::{excerpt, printable_line};
use crate::guard::visible;
use crate::{Error, Result};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(3600);
const MAX_OPEN: usize = 1000;
/// These three limits keep a prompt within one message on most channels.
const MAX_TOOL_CHARACTERS: usize = 100;
const MAX_DESCRIPTION_CHARACTERS: usize = 300;
const MAX_INPUT_CHARACTERS: usize = 1200;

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

impl PermissionRequest {
    /// The prompt as a chat message.
    ///
    /// A model wrote the fields. Each stays on one line of a code block, so that none can pass for
    /// the bridge's own words, hide behind a link, or be taken by the Gateway as an order to attach
    /// a file.
    fn chat_text(&self) -> String {
        let mut lines = String::new();
        let mut is_cut = false;
        for (label, text, limit) in [
            ("Tool", &self.tool_name, MAX_TOOL_CHARACTERS),
            ("Purpose", &self.description, MAX_DESCRIPTION_CHARACTERS),
            ("Input", &self.input_preview, MAX_INPUT_CHARACTERS),
        ] {
            // Some channels end a code block at three backticks anywhere in a line.
            let text = visible(&printable_line(text)).replace("``", "` `");
            is_cut |= text.chars().count() > limit;
            lines += &format!("{label}: {}\n", excerpt(&text, limit));
        }
        let mut text = format!("Claude Code asks for permission.\n```\n{lines}```\n");
        if is_cut {
            text += "This was cut short. Claude Code shows the rest.\n";
        }
        let id = self.request_id.to_lowercase();
        text + &format!("Reply \"yes {id}\" or \"no {id}\".")
    }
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
    /// Queues the request at once.
    /// The future gives the owner's verdict, or `None` if there is none within an hour.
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

    /// Sends the request to the options' permission chat, with the words to reply.
    /// Without one, it does nothing.
    pub async fn send_permission_prompt(&self, request: &PermissionRequest) -> Result<()> {
        let Some(chat) = &self.shared.permission_chat else {
            return Ok(());
        };
        if !is_request_id(&request.request_id.to_lowercase()) {
            return Err(Error::invalid_input(
                "Its id is not five letters, so no chat could answer it.",
            ));
        }
        // A `send` would move the shared session's route to this chat, and show the agent the
        // prompt.
        let params = json!({"message": request.chat_text()});
        self.act(chat, "send", params).await?;
        Ok(())
    }

    /// The owner can answer in the permission chat, even if the confinement hides that chat from
    /// the client.
    pub(super) fn is_permission_chat(&self, chat: Option<&Conversation>) -> bool {
        match (chat, &self.shared.permission_chat) {
            (Some(chat), Some(wanted)) => chat.has_address(&wanted.channel, &wanted.to),
            _ => false,
        }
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
