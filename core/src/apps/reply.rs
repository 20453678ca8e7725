//! Adds an "Open App" button or link to the final reply of a turn in a chat.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::Apps;
use crate::bridge::{Bridge, Conversation, OutgoingMessage};
use crate::{Error, ErrorKind, Result};

const LABEL: &str = "Open App";

/// Telegram's web client, which shows a Mini App in a frame.
///
/// The page that a ticket opens has to let this origin frame it, and so has the sandbox.
pub const MINI_APP_FRAME_ORIGIN: &str = "https://web.telegram.org";

/// Where a reply goes.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct ReplyContext {
    /// The turn that it ends.
    pub turn: String,
    /// The channel, such as `telegram` or `webchat`.
    pub channel: String,
    /// Whether the chat is between two.
    pub is_direct: bool,
    /// The HTTPS origin under which the host serves `/app/<ticket>`.
    pub public_origin: Option<String>,
}

/// A reply as it is to be sent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct ChatReply {
    /// Its text, with the link appended where the channel has no buttons.
    pub text: String,
    /// The button, where it has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub button: Option<LaunchButton>,
}

/// A button that opens a view.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct LaunchButton {
    /// Its text.
    pub label: String,
    /// Where it leads. It holds the ticket and nothing else.
    pub url: String,
    /// Whether it is a Telegram Mini App button rather than a link.
    pub is_mini_app: bool,
}

/// Who can reach a published origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum Exposure {
    /// The members of the tailnet.
    Tailnet,
    /// Anyone.
    Public,
}

/// How a chat offers a view.
#[derive(Clone, Copy, PartialEq)]
enum LinkStyle {
    MiniAppButton,
    LinkButton,
    InText,
}

/// A reply with a link to a view.
struct LinkedReply {
    reply: ChatReply,
    works_until_ms: u64,
}

impl ReplyContext {
    fn of(chat: &Conversation, turn: &str, public_origin: Option<&str>) -> Self {
        Self {
            turn: turn.into(),
            channel: chat.channel.clone(),
            is_direct: is_telegram_user(&chat.to),
            public_origin: public_origin.map(Into::into),
        }
    }

    /// `None` for the web chat, which shows the view itself.
    fn link_style(&self) -> Option<LinkStyle> {
        match self.channel.to_ascii_lowercase().as_str() {
            "webchat" => None,
            "telegram" if self.is_direct => Some(LinkStyle::MiniAppButton),
            "slack" | "discord" => Some(LinkStyle::LinkButton),
            _ => Some(LinkStyle::InText),
        }
    }
}

impl LaunchButton {
    /// The button as the `presentation` of a Gateway's message.
    fn presentation(&self) -> Value {
        let kind = if self.is_mini_app { "web-app" } else { "url" };
        let button = json!({"label": self.label, "action": {"type": kind, "url": self.url}});
        json!({"blocks": [{"type": "buttons", "buttons": [button]}]})
    }
}

/// The config's `gateway.tailscale`.
struct TailscaleSettings {
    /// Whether the mode is `serve`, which reaches the tailnet alone.
    serves_tailnet: bool,
    /// Whether a Funnel, which is public, may be open beside it.
    preserves_funnel: bool,
}

impl TailscaleSettings {
    fn of(gateway: &Value) -> Self {
        let tailscale = &gateway["tailscale"];
        Self {
            serves_tailnet: tailscale["mode"] == "serve",
            preserves_funnel: tailscale["preserveFunnel"] == true,
        }
    }

    fn is_tailnet_only(&self) -> bool {
        self.serves_tailnet && !self.preserves_funnel
    }
}

/// The URL, if the text is `https://HOST` and nothing more.
fn https_origin(text: &str) -> Result<Url> {
    if let Ok(url) = Url::parse(text)
        && url.scheme() == "https"
        && url.origin().ascii_serialization() == url.as_str().trim_end_matches('/')
    {
        return Ok(url);
    }
    let message = "A public origin must be https://HOST, with no path.";
    Err(Error::invalid_input(message))
}

/// Telegram numbers its users from 1, and its groups below 0.
fn is_telegram_user(recipient: &str) -> bool {
    let id = recipient.trim_start_matches("telegram:");
    id.starts_with(|c: char| c.is_ascii_digit())
}

impl Apps {
    /// Who can reach this origin, by `gateway.tailscale`. Fails unless it is a bare HTTPS origin.
    pub fn exposure(&self, origin: &str) -> Result<Exposure> {
        let url = https_origin(origin)?;
        let config = self.runtime.config();
        let gateway = config.snapshot.document.get("gateway");
        let tailscale = TailscaleSettings::of(gateway.unwrap_or(&Value::Null));
        let has_tailnet_name = url.domain().is_some_and(|name| name.ends_with(".ts.net"));
        if has_tailnet_name && tailscale.is_tailnet_only() {
            Ok(Exposure::Tailnet)
        } else {
            Ok(Exposure::Public)
        }
    }

    /// The final reply of a turn, with one action that opens its latest successful view.
    ///
    /// Call it as the reply is sent, because the link's two minutes start now. With no origin, no
    /// such view or no room for a ticket, the text is unchanged.
    pub fn finish_reply(&self, text: &str, context: &ReplyContext) -> ChatReply {
        match self.linked_reply(text, context) {
            Ok(linked) => linked.reply,
            Err(_) => ChatReply {
                text: text.into(),
                button: None,
            },
        }
    }

    /// The error says why the reply cannot have a link.
    fn linked_reply(&self, text: &str, context: &ReplyContext) -> Result<LinkedReply> {
        let Some(style) = context.link_style() else {
            let message = "OpenClaw's web chat takes no link to an App.";
            return Err(Error::new(ErrorKind::Unsupported, message));
        };
        let origin = https_origin(context.public_origin.as_deref().unwrap_or_default())?;
        let ticket = self.issue_ticket(&context.turn)?;
        let url = format!("{origin}app/{}", ticket.token);
        let reply = if style == LinkStyle::InText {
            ChatReply {
                text: format!("{text}\n\n{LABEL}: {url}").trim_start().into(),
                button: None,
            }
        } else {
            ChatReply {
                text: text.into(),
                button: Some(LaunchButton {
                    label: LABEL.into(),
                    url,
                    is_mini_app: style == LinkStyle::MiniAppButton,
                }),
            }
        };
        Ok(LinkedReply {
            reply,
            works_until_ms: ticket.works_until_ms,
        })
    }

    /// Sends the final reply of a turn to a conversation, and returns it as it went out.
    pub async fn send_reply(
        &self,
        bridge: &Bridge,
        session_key: &str,
        text: &str,
        turn: &str,
        public_origin: Option<&str>,
    ) -> Result<ChatReply> {
        let chat = bridge.writable(session_key).await?;
        let reply = self.finish_reply(text, &ReplyContext::of(&chat, turn, public_origin));
        deliver(bridge, session_key, &chat, &reply).await?;
        Ok(reply)
    }

    /// Like [`Self::send_reply`], but nothing is sent unless it can link to the view.
    ///
    /// Returns when the link stops working, in milliseconds since 1970.
    pub async fn send_link(
        &self,
        bridge: &Bridge,
        session_key: &str,
        text: &str,
        turn: &str,
        public_origin: &str,
    ) -> Result<u64> {
        let chat = bridge.writable(session_key).await?;
        self.runtime.follow_config().await?;
        let linked = self
            .linked_reply(text, &ReplyContext::of(&chat, turn, Some(public_origin)))
            .map_err(|error| error.map_message(|cause| format!("Nothing was sent. {cause}")))?;
        match deliver(bridge, session_key, &chat, &linked.reply).await {
            Ok(()) => Ok(linked.works_until_ms),
            Err(late) if late.kind() == ErrorKind::Timeout => Err(late.map_message(|cause| {
                format!("{cause} If it takes more than two minutes, its link will not work.")
            })),
            Err(error) => Err(error),
        }
    }
}

async fn deliver(
    bridge: &Bridge,
    session_key: &str,
    chat: &Conversation,
    reply: &ChatReply,
) -> Result<()> {
    if let Some(button) = &reply.button {
        let mut params = json!({"message": reply.text, "presentation": button.presentation()});
        if let Some(thread) = chat.thread() {
            params["threadId"] = thread.into();
        }
        bridge.act(chat, "send", params).await?;
    } else {
        let message = OutgoingMessage {
            text: reply.text.clone(),
            // The reply was made for this chat, and the route may move before it is sent.
            expect_to: Some(chat.to.clone()),
            ..OutgoingMessage::default()
        };
        bridge.send(session_key, &message).await?;
    }
    Ok(())
}
