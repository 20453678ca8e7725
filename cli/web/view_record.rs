//! The page's own transcript: the descriptors of its last views, by which they can be rebuilt after a restart.

use std::path::PathBuf;

use openclaw_mcp_adapters::system::{blocking, files};
use openclaw_mcp_core::{Error, ErrorKind, OpenClawMcp, Result, ViewDescriptor};
use serde::{Deserialize, Serialize};

const FORMAT_VERSION: u32 = 1;
const MAX_RECORDED: usize = 32;
const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    #[serde(default)]
    views: Vec<ViewDescriptor>,
}

fn path(mcp: &OpenClawMcp) -> PathBuf {
    mcp.locations()
        .state_dir
        .join("openclaw-mcp/app-views.json")
}

/// Oldest first.
pub async fn read(mcp: &OpenClawMcp) -> Result<Vec<ViewDescriptor>> {
    let path = path(mcp);
    blocking(move || {
        let Some(text) = files::read_text(&path, MAX_FILE_BYTES)? else {
            return Ok(Vec::new());
        };
        let record = serde_json::from_str::<Record>(&text)
            .ok()
            .filter(|record| record.version == FORMAT_VERSION);
        record.map(|record| record.views).ok_or_else(|| {
            Error::new(
                ErrorKind::Storage,
                format!("{} is damaged, or from a newer release.", path.display()),
            )
            .with_hint("Remove it to start a new record.")
        })
    })
    .await
}

pub async fn add(mcp: &OpenClawMcp, descriptor: ViewDescriptor) -> Result<()> {
    static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
    let _turn = TURN.lock().await;
    let (path, mut views) = (path(mcp), read(mcp).await?);
    views.push(descriptor);
    views.drain(..views.len().saturating_sub(MAX_RECORDED));
    blocking(move || {
        files::write_private(
            &path,
            serde_json::json!(Record {
                version: FORMAT_VERSION,
                views
            })
            .to_string()
            .as_bytes(),
        )
    })
    .await
}
