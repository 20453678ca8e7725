//! Which Gateway a bridge reaches, and how much of it.

use serde::Deserialize;

use super::Conversation;
use super::session::{ADMIN, APPROVALS, READ, WRITE};
use crate::base::text::non_blank;
use crate::definition::glob_matches;
use crate::{Error, ErrorKind, Result};

/// The default reaches OpenClaw's own Gateway with the scopes of OpenClaw's bridge.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct BridgeOptions {
    /// The Gateway's URL. With it, no secret is taken from the environment or the config.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub url: Option<String>,
    /// Its token.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub token: Option<String>,
    /// Its password.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub password: Option<String>,
    /// Asks for the read scope alone, and refuses every change.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub read_only: bool,
    /// Asks for the admin scope, without which the approvals that an agent's turn raises are hidden.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub all_approvals: bool,
    /// Confines everything to the channels that match one of these `*` patterns, in any letter case.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub channels: Vec<String>,
    /// Confines everything to the session keys that match one of these.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub conversations: Vec<String>,
    /// Allows writing to any recipient, also one that has never written.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub allow_new_chats: bool,
    /// Allows asking the Gateway's agent, which keeps its tools and runs text that starts with `/`
    /// as a command.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub allow_agent: bool,
    /// The chat that gets Claude Code's permission prompts, as `CHANNEL:TO`.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub permission_chat: Option<String>,
}

impl BridgeOptions {
    /// The scopes to ask the Gateway for.
    pub(crate) fn scopes(&self) -> Result<Vec<&'static str>> {
        if self.read_only && self.all_approvals {
            return Err(Error::invalid_input(
                "A bridge that is read-only cannot have all approvals, which need the admin scope.",
            ));
        }
        if self.read_only {
            Ok(vec![READ])
        } else if self.all_approvals {
            Ok(vec![READ, WRITE, APPROVALS, ADMIN])
        } else {
            Ok(vec![READ, WRITE, APPROVALS])
        }
    }

    pub(super) fn is_confined(&self) -> bool {
        !self.channels.is_empty() || !self.conversations.is_empty()
    }

    /// Whether the confinement allows this session on this channel.
    pub(super) fn admits(&self, session_key: Option<&str>, channel: Option<&str>) -> bool {
        self.admits_key(session_key) && self.admits_channel(channel)
    }

    pub(super) fn admits_key(&self, session_key: Option<&str>) -> bool {
        allows(&self.conversations, session_key)
    }

    pub(super) fn admits_channel(&self, channel: Option<&str>) -> bool {
        allows(&self.channels, channel)
    }

    pub(super) fn check_writable(&self) -> Result<()> {
        if self.read_only {
            return Err(forbidden("This bridge is read-only."));
        }
        Ok(())
    }

    /// Fails unless the bridge may write to a new recipient.
    pub(crate) fn check_new_chats(&self) -> Result<()> {
        if !self.allow_new_chats {
            return Err(forbidden("This bridge is not allowed to start chats."));
        }
        if !self.conversations.is_empty() {
            return Err(forbidden(
                "A bridge that is confined to some conversations cannot start a chat, \
                 since the new chat's session is not known beforehand.",
            ));
        }
        self.check_writable()
    }

    /// Fails unless the bridge may ask the Gateway's agent.
    pub(crate) fn check_agent(&self) -> Result<()> {
        if !self.allow_agent {
            return Err(forbidden("This bridge is not allowed to ask the agent."));
        }
        if self.is_confined() {
            return Err(forbidden(
                "A confined bridge cannot ask the agent, whose tools reach every conversation.",
            ));
        }
        self.check_writable()
    }

    /// The chat that gets permission prompts. It belongs to no session.
    pub(super) fn checked_permission_chat(&self) -> Result<Option<Conversation>> {
        let Some(address) = &self.permission_chat else {
            return Ok(None);
        };
        let (channel, to) = address.split_once(':').unzip();
        let (Some(channel), Some(to)) = (non_blank(channel), non_blank(to)) else {
            return Err(Error::invalid_input(
                "The permission chat must be CHANNEL:TO, such as telegram:1001.",
            ));
        };
        if self.read_only {
            return Err(Error::invalid_input(
                "A bridge that is read-only cannot send permission prompts to a chat.",
            ));
        }
        Ok(Some(Conversation {
            channel: channel.to_lowercase(),
            to: to.into(),
            ..Conversation::default()
        }))
    }
}

fn forbidden(message: &str) -> Error {
    Error::new(ErrorKind::Forbidden, message)
}

/// Without patterns, everything is allowed. A name that is not known matches no pattern.
fn allows(patterns: &[String], name: Option<&str>) -> bool {
    if patterns.is_empty() {
        return true;
    }
    let Some(name) = name else {
        return false;
    };
    let name = name.to_lowercase();
    patterns
        .iter()
        .any(|pattern| glob_matches(&pattern.trim().to_lowercase(), &name))
}
