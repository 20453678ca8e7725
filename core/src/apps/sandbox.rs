//! Where the sandbox listens. It must never share an origin with its host.

use serde::Serialize;
use url::Url;

use super::Apps;
use crate::{Error, ErrorKind, Result};

/// The listener that serves the outer frame of every view, and nothing else.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct SandboxSettings {
    /// Its port.
    pub port: u16,
    /// Its origin behind a reverse proxy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
}

impl Apps {
    /// The sandbox for a host on `host_port` under `host_origins`, or `None` while Apps are off.
    ///
    /// Its port is `chosen_port`, else `mcp.apps.sandboxPort`, else the host's plus one.
    pub fn sandbox(
        &self,
        host_port: u16,
        host_origins: &[String],
        chosen_port: Option<u16>,
    ) -> Result<Option<SandboxSettings>> {
        let config = self.runtime.config();
        if !config.has_apps() {
            // Switching them off ends every view.
            drop(self.views());
            return Ok(None);
        }
        let origin_of = |text: &str| {
            Url::parse(text)
                .ok()
                .map(|url| url.origin().ascii_serialization())
        };
        let configured = config
            .setting("/apps/sandboxPort")
            .as_f64()
            .map(|port| port as u16);
        let port = chosen_port
            .or(configured)
            .or(host_port.checked_add(1))
            .filter(|port| *port != host_port);
        let origin = config
            .setting("/apps/sandboxOrigin")
            .as_str()
            .and_then(|text| origin_of(&config.variables.expand(text)));
        match port.filter(|_| {
            origin.is_none() || host_origins.iter().all(|host| origin_of(host) != origin)
        }) {
            Some(port) => Ok(Some(SandboxSettings { port, origin })),
            None => Err(Error::new(
                ErrorKind::InvalidConfig,
                "The sandbox of MCP Apps would share an origin with its host.",
            )
            .with_hint("Change mcp.apps.sandboxPort or mcp.apps.sandboxOrigin.")),
        }
    }
}
