//! The policy of a host for MCP Apps: what is rendered, for how long, and what it may ask for.

mod csp;
mod record;
mod reply;
mod requests;
mod resource;
mod run;
mod sandbox;
mod tickets;
mod views;

use std::sync::Arc;

pub use csp::content_security_policy;
pub use reply::{ChatReply, Exposure, LaunchButton, MINI_APP_FRAME_ORIGIN, ReplyContext};
pub use run::{AppRun, AppRunRequest};
pub use sandbox::SandboxSettings;
use serde_json::json;
pub use tickets::OpenedTicket;
pub use views::{AppView, ViewDescriptor};

use crate::base::sync::Guarded;
use crate::ports::{Action, Ports};
use crate::{Error, ErrorKind, OpenClawMcp, Result, Runtime};

/// The live views of one runtime. Clones share them.
#[derive(Clone)]
pub struct Apps {
    runtime: Runtime,
    views: Arc<Guarded<views::Views>>,
    /// Held while the record of views is read and rewritten.
    record_lock: Arc<tokio::sync::Mutex<()>>,
}

impl OpenClawMcp {
    /// Sets `mcp.apps.enabled`.
    pub async fn enable_apps(&self, is_enabled: bool) -> Result<()> {
        self.edit(|config, section| {
            if config.has_apps() == is_enabled {
                return Ok(());
            }
            let apps = section.entry("apps").or_insert(json!({}));
            if let Some(apps) = apps.as_object_mut() {
                apps.insert("enabled".into(), is_enabled.into());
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
            record_lock: Arc::default(),
        }
    }

    fn ports(&self) -> &Ports {
        &self.runtime.context().ports
    }

    fn now(&self) -> u64 {
        self.runtime.context().now()
    }

    fn check_enabled(&self) -> Result<()> {
        if self.runtime.config().has_apps() {
            return Ok(());
        }
        let hint = self.ports().hint(Action::EnableApps);
        Err(Error::new(ErrorKind::Forbidden, "MCP Apps are off.").with_hint(hint))
    }
}

#[cfg(test)]
mod tests;
