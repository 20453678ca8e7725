//! The settings of a proxy.

use serde::Deserialize;

use crate::connections::{Prefix, ToolNaming};
use crate::{Error, Result};

const MIN_NAME_LENGTH: u32 = 16;

/// What a proxy offers.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct ProxyOptions {
    /// Only these servers. Empty means all that are enabled.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub servers: Vec<String>,
    /// Only the servers that are in one of these groups at the time, and those in `servers`.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub groups: Vec<String>,
    /// Offers a single server's tools under their own names.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub no_prefix: bool,
    /// Offers three tools that search, describe and call the others.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub on_demand: bool,
    /// How long a list waits for a server that is starting.
    #[cfg_attr(feature = "uniffi", uniffi(default = 5000))]
    pub wait_ms: u32,
    /// Whether several clients share the servers, as they do over HTTP.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub is_shared: bool,
    /// Reports each tool call to [`crate::ServerObserver::tool_called`].
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub record_calls: bool,
    /// The largest message that a client is sent. A call with a larger result fails alone.
    /// Without it, results are relayed up to the 16 MiB that we read.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub max_message_bytes: Option<usize>,
    /// Shortens tool names to this many characters, at least 16, to leave room for a prefix that
    /// the client adds. The long names can still be called.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub max_name_length: Option<u32>,
}

impl Default for ProxyOptions {
    fn default() -> Self {
        Self {
            servers: Vec::new(),
            groups: Vec::new(),
            no_prefix: false,
            on_demand: false,
            wait_ms: 5000,
            is_shared: false,
            record_calls: false,
            max_message_bytes: None,
            max_name_length: None,
        }
    }
}

impl ProxyOptions {
    pub(super) fn naming(&self) -> Result<ToolNaming> {
        if self
            .max_name_length
            .is_some_and(|length| length < MIN_NAME_LENGTH)
        {
            let message = format!("Tool names need at least {MIN_NAME_LENGTH} characters.");
            return Err(Error::invalid_input(message));
        }
        let prefix = if self.no_prefix {
            Prefix::None
        } else {
            Prefix::Server
        };
        Ok(ToolNaming {
            prefix,
            max_length: self.max_name_length.map(|length| length as usize),
        })
    }
}
