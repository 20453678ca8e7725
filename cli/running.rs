//! How `reload` reaches this user's running `proxy` and `ui` processes, through files in the state directory.
//!
//! Each process holds a lock on `<id>.lock`, so one that was killed is known to be gone. A request is a file beside
//! that, which the process removes once it has acted.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use openclaw_mcp_adapters::system::files;
use openclaw_mcp_core::{OpenClawMcp, Result, Runtime};
use tokio::time::{sleep, timeout};

use crate::output;

const LOOK_EVERY: Duration = Duration::from_millis(200);
const PATIENCE: Duration = Duration::from_secs(5);
const RELOAD: &str = "reload";
const RESTART: &str = "restart";

fn directory(mcp: &OpenClawMcp) -> PathBuf {
    mcp.locations().state_dir.join("openclaw-mcp/running")
}

/// This process's entry, until it is dropped.
pub struct Presence {
    path: PathBuf,
    _lock: File,
}

impl Presence {
    /// `None`, with a warning, if the state directory cannot be written.
    pub fn announce(mcp: &OpenClawMcp) -> Option<Self> {
        let path = directory(mcp).join(format!("{}.lock", uuid::Uuid::new_v4()));
        // The file is locked before it gets its name, so it is never taken for a dead one.
        let locked = files::temporary_beside(&path, &[]).and_then(|file| {
            file.as_file().lock()?;
            Ok(file.persist(&path)?)
        });
        let warn = |cause: &std::io::Error| {
            output::warn(&format!(
                "`reload` will not reach this process. {}",
                files::failure("write", &path, cause)
            ))
        };
        Some(Self {
            _lock: locked.inspect_err(warn).ok()?,
            path,
        })
    }

    /// Serves requests for as long as it is polled.
    pub async fn serve(presence: Option<Self>, runtime: &Runtime) -> ! {
        loop {
            sleep(LOOK_EVERY).await;
            for (kind, request) in presence.iter().flat_map(|presence| {
                [RELOAD, RESTART].map(|kind| (kind, presence.path.with_extension(kind)))
            }) {
                if request.exists() {
                    let outcome = if kind == RESTART {
                        runtime.restart().await
                    } else {
                        runtime.reload().await
                    };
                    outcome.unwrap_or_else(|error| output::warn(&error.with_advice()));
                    let _ = fs::remove_file(request);
                }
            }
        }
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        forget(&self.path);
    }
}

fn forget(entry: &Path) {
    for extension in ["lock", RELOAD, RESTART] {
        let _ = fs::remove_file(entry.with_extension(extension));
    }
}

/// Asks every running process to reload. Returns how many did, and how many there are.
pub async fn reload_all(mcp: &OpenClawMcp, restart: bool) -> Result<(usize, usize)> {
    let mut requests = Vec::new();
    for entry in files::list(&directory(mcp)).into_iter().filter(|path| {
        path.extension()
            .is_some_and(|extension| extension == "lock")
    }) {
        if File::open(&entry).is_ok_and(|file| file.try_lock_shared().is_ok()) {
            forget(&entry);
            continue;
        }
        let request = entry.with_extension(if restart { RESTART } else { RELOAD });
        fs::write(&request, []).map_err(|cause| files::failure("write", &request, &cause))?;
        requests.push(request);
    }
    let unanswered = || requests.iter().filter(|request| request.exists()).count();
    let all_answered = async {
        while unanswered() > 0 {
            sleep(LOOK_EVERY / 10).await;
        }
    };
    let _ = timeout(PATIENCE, all_answered).await;
    Ok((requests.len() - unanswered(), requests.len()))
}
