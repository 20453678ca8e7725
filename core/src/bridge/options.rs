//! Which Gateway a bridge reaches, and how much of it.

use serde::Deserialize;

use super::session::{ADMIN, APPROVALS, READ, WRITE};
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
        allows(&self.conversations, session_key) && allows(&self.channels, channel)
    }

    pub(super) fn check_writable(&self) -> Result<()> {
        if self.read_only {
            return Err(Error::new(
                ErrorKind::Forbidden,
                "This bridge is read-only.",
            ));
        }
        Ok(())
    }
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
