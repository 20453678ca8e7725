//! The settings of a proxy.

/// What a proxy offers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProxyOptions {
    /// Only these servers. Empty means all that are enabled.
    pub servers: Vec<String>,
    /// Offers a single server's tools under their own names.
    pub no_prefix: bool,
    /// Offers three tools that search, describe and call the others.
    pub on_demand: bool,
    /// How long a list waits for a server that is starting.
    pub wait_ms: u32,
    /// Whether several clients share the servers, as they do over HTTP.
    pub is_shared: bool,
    /// Reports each tool call to [`crate::ServerObserver::tool_called`].
    pub record_calls: bool,
}

impl Default for ProxyOptions {
    fn default() -> Self {
        Self {
            servers: Vec::new(),
            no_prefix: false,
            on_demand: false,
            wait_ms: 5000,
            is_shared: false,
            record_calls: false,
        }
    }
}
