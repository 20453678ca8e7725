//! Reads from a Gateway's answer whether a message, or a change of one, has reached its chat.

use serde::Deserialize;

use crate::base::text::{excerpt, without_secrets};
use crate::base::tolerant::{or_default, text};
use crate::ports::Refusal;
use crate::{Error, ErrorKind, Result};

/// The result of `send` or `message.action`.
/// Each channel has its own field for the reason of a failure.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Delivery {
    #[serde(deserialize_with = "or_default")]
    ok: Option<bool>,
    /// The channel's id for the message.
    #[serde(deserialize_with = "text")]
    pub message_id: Option<String>,
    /// What a channel's own action says of the delivery.
    #[serde(deserialize_with = "text")]
    status: Option<String>,
    /// What the Gateway says of it, for a channel without such an action.
    #[serde(deserialize_with = "text")]
    delivery_status: Option<String>,
    #[serde(deserialize_with = "text")]
    suppression_reason: Option<String>,
    #[serde(deserialize_with = "text")]
    error: Option<String>,
    #[serde(deserialize_with = "text")]
    reason: Option<String>,
    #[serde(deserialize_with = "text")]
    hint: Option<String>,
    #[serde(deserialize_with = "text")]
    warning: Option<String>,
    #[serde(deserialize_with = "text")]
    message: Option<String>,
}

impl Delivery {
    /// Fails unless it has reached the chat. The Gateway reports many failures as a success.
    pub(super) fn check(&self) -> Result<()> {
        match self.delivery_status.as_deref().or(self.status.as_deref()) {
            Some("suppressed") => Err(suppressed(&self.reason())),
            Some("delivery_queued") => Err(queued(&self.reason())),
            Some("partial_failed") => Err(partly_delivered(&self.reason())),
            Some("failed") => Err(refused(&self.reason())),
            _ if self.ok == Some(false) => Err(refused(&self.reason())),
            _ => Ok(()),
        }
    }

    fn reason(&self) -> String {
        let reasons = [
            &self.suppression_reason,
            &self.error,
            &self.reason,
            &self.hint,
            &self.warning,
            &self.message,
        ];
        let first = reasons.into_iter().find_map(Option::as_deref);
        excerpt(&without_secrets(first.unwrap_or("it gave no reason")), 500)
    }
}

/// The error for a refusal after which the message, or a part of it, still reaches the chat.
pub(super) fn unfinished_delivery(refusal: &Refusal, words: &str) -> Option<Error> {
    if refusal.details["code"] == "OUTBOUND_DELIVERY_QUEUED" {
        return Some(queued(words));
    }
    if refusal.details.get("partialDelivery").is_some() {
        return Some(partly_delivered(words));
    }
    None
}

fn refused(reason: &str) -> Error {
    let message = format!("The channel refused: {reason}");
    Error::new(ErrorKind::Protocol, message)
}

fn suppressed(reason: &str) -> Error {
    // In this one case, the channel was called and did not name a message.
    if reason == "adapter_returned_no_identity" {
        let message = "The channel did not confirm the message, which may or may not have arrived.";
        return Error::new(ErrorKind::Protocol, message)
            .with_hint("Read the conversation before you try again.");
    }
    let message = format!("The message was not sent. The Gateway suppressed it: {reason}");
    Error::new(ErrorKind::Forbidden, message)
}

fn queued(reason: &str) -> Error {
    let message = format!(
        "The message is not delivered yet ({reason}). The Gateway has queued it, and may still \
         deliver it."
    );
    Error::new(ErrorKind::Timeout, message).with_hint("Do not send it again.")
}

fn partly_delivered(reason: &str) -> Error {
    let message = format!("Only a part of the message has reached the chat: {reason}");
    Error::new(ErrorKind::Protocol, message)
        .with_hint("Read the conversation before you try again.")
}
