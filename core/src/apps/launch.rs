//! "Open App" in a chat: one action on a turn's final reply, behind a short-lived ticket.

use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use super::views::expired;
use super::{AppView, Apps};
use crate::{Bridge, Error, OutgoingMessage, RawJson, Result, random_token};

const TICKET_MS: u64 = 2 * 60 * 1000;
const MAX_TICKETS: usize = 256;
const LABEL: &str = "Open App";

pub(super) struct Ticket {
    pub view_id: String,
    pub expires_at_ms: u64,
    pub was_opened: bool,
    pass: String,
}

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

/// A view that a ticket has opened.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct OpenedTicket {
    /// The view, without its id.
    pub view: AppView,
    /// Lets the open window make that view's requests until its lease ends.
    pub pass: String,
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

fn https_origin(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| {
        url.scheme() == "https"
            && url.origin().ascii_serialization() == url.as_str().trim_end_matches('/')
    })
}

impl Apps {
    /// Who can reach this origin, by `gateway.tailscale`. Fails unless it is a bare HTTPS origin.
    pub fn exposure(&self, origin: &str) -> Result<Exposure> {
        let url = https_origin(origin).ok_or_else(|| {
            Error::invalid_input("A public origin must be https://HOST, with no path.")
        })?;
        let config = self.runtime.config();
        let tailscale = config
            .snapshot
            .document
            .get("gateway")
            .map_or(&serde_json::Value::Null, |gateway| &gateway["tailscale"]);
        let is_served = tailscale["mode"] == "serve"
            && tailscale["preserveFunnel"] != true
            && url.domain().is_some_and(|name| name.ends_with(".ts.net"));
        Ok(if is_served {
            Exposure::Tailnet
        } else {
            Exposure::Public
        })
    }

    /// The final reply of a turn, with one action for its latest successful view. Call it as the reply is sent, since
    /// that mints the ticket. With no origin, no such view or no room for a ticket, the text is unchanged.
    pub fn finish_reply(&self, text: &str, context: &ReplyContext) -> ChatReply {
        let channel = context.channel.to_ascii_lowercase();
        let origin = context
            .public_origin
            .as_deref()
            .and_then(https_origin)
            .filter(|_| channel != "webchat");
        let Some(url) =
            origin.and_then(|origin| Some(format!("{origin}app/{}", self.mint(&context.turn)?)))
        else {
            return ChatReply {
                text: text.into(),
                button: None,
            };
        };
        let is_mini_app = channel == "telegram" && context.is_direct;
        if is_mini_app || channel == "slack" || channel == "discord" {
            ChatReply {
                text: text.into(),
                button: Some(LaunchButton {
                    label: LABEL.into(),
                    url,
                    is_mini_app,
                }),
            }
        } else {
            ChatReply {
                text: format!("{text}\n\n{LABEL}: {url}").trim_start().into(),
                button: None,
            }
        }
    }

    fn mint(&self, turn: &str) -> Option<String> {
        let mut views = self.views();
        let of_turn = |lease: &&super::views::Lease| {
            lease
                .authority
                .as_ref()
                .is_some_and(|authority| authority.turn.as_deref() == Some(turn))
        };
        let view_id = views
            .leases
            .values()
            .rfind(of_turn)
            .filter(|_| views.tickets.len() < MAX_TICKETS)?
            .view
            .id
            .clone();
        let ticket = random_token();
        views.tickets.insert(
            ticket.clone(),
            Ticket {
                view_id,
                expires_at_ms: self.now() + TICKET_MS,
                was_opened: false,
                pass: random_token(),
            },
        );
        Some(ticket)
    }

    /// Whether a ticket would open a view now.
    pub fn has_ticket(&self, ticket: &str) -> bool {
        self.views()
            .tickets
            .get(ticket)
            .is_some_and(|ticket| ticket.expires_at_ms > self.now())
    }

    /// The one view that a ticket opens, for two minutes.
    pub fn open_ticket(&self, ticket: &str) -> Result<OpenedTicket> {
        let (view_id, pass) = {
            let mut views = self.views();
            let ticket = views
                .tickets
                .get_mut(ticket)
                .filter(|ticket| ticket.expires_at_ms > self.now())
                .ok_or_else(|| expired().with_hint("Ask for a new link."))?;
            ticket.was_opened = true;
            (ticket.view_id.clone(), ticket.pass.clone())
        };
        Ok(OpenedTicket {
            view: AppView {
                id: String::new(),
                ..self.view(&view_id)?
            },
            pass,
        })
    }

    /// Like [`Self::request`], for a window that a ticket opened.
    pub async fn request_with_pass(
        &self,
        pass: &str,
        method: &str,
        params: &RawJson,
    ) -> Result<RawJson> {
        let view_id = self
            .views()
            .tickets
            .values()
            .find(|ticket| ticket.pass == pass)
            .map(|ticket| ticket.view_id.clone());
        self.request(&view_id.ok_or_else(expired)?, method, params)
            .await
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
        let route = bridge.writable(session_key).await?;
        // Telegram numbers its users from 1, and its groups below 0.
        let is_direct = route
            .to
            .trim_start_matches("telegram:")
            .starts_with(|c: char| c.is_ascii_digit());
        let reply = self.finish_reply(
            text,
            &ReplyContext {
                turn: turn.into(),
                channel: route.channel.clone(),
                is_direct,
                public_origin: public_origin.map(Into::into),
            },
        );
        match &reply.button {
            None => {
                bridge
                    .send(
                        session_key,
                        &OutgoingMessage {
                            text: reply.text.clone(),
                            ..OutgoingMessage::default()
                        },
                    )
                    .await?
            }
            Some(LaunchButton {
                label,
                url,
                is_mini_app,
            }) => {
                let button = json!({"label": label, "action": {"type": if *is_mini_app { "web-app" } else { "url" }, "url": url}});
                let mut params = json!({"message": reply.text, "presentation": {"blocks": [{"type": "buttons", "buttons": [button]}]}});
                route
                    .thread()
                    .into_iter()
                    .for_each(|thread| params["threadId"] = thread.into());
                bridge.act(&route, "send", params).await?
            }
        };
        Ok(reply)
    }
}
