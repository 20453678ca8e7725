//! The policy of a host for MCP Apps: what is rendered, for how long, and what it may ask for.

mod csp;
mod launch;
mod requests;
mod run;
mod sandbox;
mod views;

use std::sync::Arc;

pub use csp::content_security_policy;
pub use launch::{ChatReply, Exposure, LaunchButton, OpenedTicket, ReplyContext};
pub use run::{AppRun, AppRunRequest};
pub use sandbox::SandboxSettings;
pub use views::{AppView, ViewDescriptor};

use crate::base::sync::Guarded;
use crate::{Error, ErrorKind, OpenClawMcp, Result, Runtime};

/// The live views of one runtime. Clones share them.
#[derive(Clone)]
pub struct Apps {
    runtime: Runtime,
    views: Arc<Guarded<views::Views>>,
}

impl OpenClawMcp {
    /// Sets `mcp.apps.enabled`.
    pub async fn enable_apps(&self, is_enabled: bool) -> Result<()> {
        self.edit(|config, section| {
            if config.has_apps() != is_enabled {
                let apps = section.entry("apps").or_insert(serde_json::json!({}));
                apps.as_object_mut()
                    .map(|apps| apps.insert("enabled".into(), is_enabled.into()));
            }
            Ok(())
        })
        .await
    }
}

impl Apps {
    /// A host without views. It renders nothing unless `mcp.apps.enabled` is set.
    pub fn new(runtime: &Runtime) -> Self {
        Self {
            runtime: runtime.clone(),
            views: Arc::default(),
        }
    }

    fn now(&self) -> u64 {
        self.runtime.context().now()
    }

    fn check_enabled(&self) -> Result<()> {
        let off = || {
            Error::new(ErrorKind::Forbidden, "MCP Apps are off.").with_hint(
                self.runtime
                    .context()
                    .ports
                    .hint(crate::ports::Action::EnableApps),
            )
        };
        self.runtime
            .config()
            .has_apps()
            .then_some(())
            .ok_or_else(off)
    }
}

#[cfg(test)]
mod tests;
