//! Which callers of a daemon share a server's process.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::ServerDefinition;
use crate::{Error, ErrorKind, Result};

const SHARE_KEY: &str = "share";

/// Which callers of a daemon share a server's process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum Sharing {
    /// Those with the same expanded entry, directory and roots.
    #[default]
    Auto,
    /// Those with the same expanded entry, whatever their directory and roots.
    Always,
    /// None: each client starts the server itself.
    Never,
}

impl fmt::Display for Sharing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Takes any letter case.
impl FromStr for Sharing {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        serde_json::from_value(text.trim().to_ascii_lowercase().into())
            .map_err(|_| Error::invalid_input("Sharing must be always, never or auto."))
    }
}

impl ServerDefinition {
    pub(crate) fn sharing(&self) -> Result<Sharing> {
        let Some(text) = self.own_setting::<String>(SHARE_KEY)? else {
            return Ok(Sharing::default());
        };
        text.parse().map_err(|_| {
            let message = "openclawMcp.share must be always, never or auto.";
            Error::new(ErrorKind::InvalidConfig, message)
        })
    }

    pub(crate) fn set_sharing(&mut self, sharing: Sharing) {
        let value = match sharing {
            Sharing::Auto => None,
            other => Some(other.to_string().into()),
        };
        self.set_own_setting(SHARE_KEY, value);
    }
}
