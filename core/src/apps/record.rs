//! The record of recent views in the state directory, from which they are rebuilt after a restart.
//!
//! It is for a host that has no transcript of its own, such as the settings page.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Apps, ViewDescriptor};
use crate::config::Attempts;
use crate::{Error, ErrorKind, Result};

const FORMAT_VERSION: u32 = 1;
const MAX_RECORDED_VIEWS: usize = 32;
const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    #[serde(default)]
    views: Vec<ViewDescriptor>,
}

impl Apps {
    fn record_path(&self) -> PathBuf {
        let state_dir = &self.ports().host.locations().state_dir;
        state_dir.join("openclaw-mcp/app-views.json")
    }

    /// What [`Self::record_view`] has recorded, oldest first. Pass it to [`Self::rebuild`].
    pub async fn recorded_views(&self) -> Result<Vec<ViewDescriptor>> {
        let path = self.record_path();
        let text = self.ports().host.read_text(&path, MAX_FILE_BYTES).await?;
        self.views_in(text.as_deref())
    }

    fn views_in(&self, text: Option<&str>) -> Result<Vec<ViewDescriptor>> {
        let Some(text) = text else {
            return Ok(Vec::new());
        };
        let path = self.record_path();
        match serde_json::from_str::<Record>(text) {
            Ok(record) if record.version == FORMAT_VERSION => Ok(record.views),
            _ => {
                let message = format!("{} is damaged, or from a newer release.", path.display());
                Err(Error::new(ErrorKind::Storage, message)
                    .with_hint("Remove it to start a new record."))
            }
        }
    }

    /// Adds a view to the record in the state directory, which keeps the last 32.
    pub async fn record_view(&self, descriptor: &ViewDescriptor) -> Result<()> {
        let _lock = self.record_lock.lock().await;
        let mut attempts = Attempts::default();
        while let Err(error) = self.append_view(descriptor).await {
            attempts.pause_after(error, &*self.ports().clock).await?;
        }
        Ok(())
    }

    /// Fails with `Conflict` if another process was faster.
    async fn append_view(&self, descriptor: &ViewDescriptor) -> Result<()> {
        let host = &self.ports().host;
        let path = self.record_path();
        let stored = host.read_text(&path, MAX_FILE_BYTES).await?;
        let mut views = self.views_in(stored.as_deref())?;
        views.push(descriptor.clone());
        let excess = views.len().saturating_sub(MAX_RECORDED_VIEWS);
        views.drain(..excess);

        let record = Record {
            version: FORMAT_VERSION,
            views,
        };
        let text = json!(record).to_string();
        host.revise_private(&path, stored.as_deref(), &text).await
    }
}
