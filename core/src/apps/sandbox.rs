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

fn origin_of(url: &str) -> Option<String> {
    Some(Url::parse(url).ok()?.origin().ascii_serialization())
}

fn shared_origin() -> Error {
    let message = "The sandbox of MCP Apps would share an origin with its host.";
    Error::new(ErrorKind::InvalidConfig, message)
        .with_hint("Change mcp.apps.sandboxPort or mcp.apps.sandboxOrigin.")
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
            // While Apps are off, locking the views frees them all.
            drop(self.views());
            return Ok(None);
        }

        // JSON has one type of number, so a port may be written as 8080.0.
        let configured_port = config.setting("/apps/sandboxPort").as_f64();
        let port = chosen_port
            .or(configured_port.map(|port| port as u16))
            .or(host_port.checked_add(1));
        let port = match port {
            Some(port) if port != host_port => port,
            _ => return Err(shared_origin()),
        };

        let origin = match config.setting("/apps/sandboxOrigin").as_str() {
            Some(text) => origin_of(&config.variables.expand(text)),
            None => None,
        };
        if origin.is_some() && host_origins.iter().any(|host| origin_of(host) == origin) {
            return Err(shared_origin());
        }
        Ok(Some(SandboxSettings { port, origin }))
    }
}
