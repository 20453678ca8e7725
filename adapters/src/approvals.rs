//! Held calls as files in the state directory, so that any process of this user can answer them.
//!
//! The process that holds a call keeps `<id>.waiting` locked, so the call of a killed process is
//! known to be gone. An answer renames that file, which only the first answer can do. The arguments
//! leave the disk with the call.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use async_trait::async_trait;
use openclaw_mcp_core::ports::{ApprovalAnswer, ApprovalStore, HeldCall, WaitingCall};
use openclaw_mcp_core::{Error, ErrorKind, RawJson, Result};
use serde::{Deserialize, Serialize};

use crate::system::{blocking, files};

const FORMAT_VERSION: u32 = 1;
const POLL_INTERVAL: Duration = Duration::from_millis(100);
const MAX_FILE_BYTES: u64 = 64 << 20;
const WAITING: &str = "waiting";
const ALLOWED: &str = "allowed";
const DENIED: &str = "denied";
const CLOSED: &str = "closed";

#[derive(Serialize, Deserialize)]
struct StoredCall {
    version: u32,
    call: HeldCall,
}

pub(crate) struct FileApprovalStore {
    directory: PathBuf,
}

impl FileApprovalStore {
    pub(crate) fn new(state_dir: &Path) -> Self {
        Self {
            directory: state_dir.join("openclaw-mcp").join("approvals"),
        }
    }

    fn path_of(&self, id: &str) -> PathBuf {
        self.directory.join(format!("{id}.{WAITING}"))
    }
}

#[async_trait]
impl ApprovalStore for FileApprovalStore {
    async fn add(&self, call: &HeldCall) -> Result<Box<dyn WaitingCall>> {
        let directory = self.directory.clone();
        let path = self.path_of(&call.id);
        let content = RawJson::of(&StoredCall {
            version: FORMAT_VERSION,
            call: call.clone(),
        });
        let file = blocking(move || {
            remove_abandoned(&directory);
            match create_locked(&path, content.as_str()) {
                Ok(lock) => Ok(WaitingFile { path, _lock: lock }),
                Err(cause) => Err(files::failure("write", &path, &cause)),
            }
        });
        Ok(Box::new(file.await?))
    }

    async fn waiting(&self) -> Result<Vec<HeldCall>> {
        let directory = self.directory.clone();
        blocking(move || {
            remove_abandoned(&directory);
            let mut calls = Vec::new();
            for path in files::list(&directory) {
                if path.extension().is_some_and(|state| state == WAITING) {
                    calls.extend(read_call(&path)?);
                }
            }
            Ok(calls)
        })
        .await
    }

    async fn answer(&self, id: &str, answer: ApprovalAnswer) -> Result<bool> {
        if !id.chars().all(|c| c.is_ascii_alphanumeric()) {
            return Ok(false);
        }
        let path = self.path_of(id);
        let state = match answer {
            ApprovalAnswer::Allow => ALLOWED,
            _ => DENIED,
        };
        blocking(move || {
            if is_abandoned(&path) {
                return Ok(false);
            }
            match files::rename(&path, &path.with_extension(state)) {
                Ok(()) => Ok(true),
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(false),
                Err(cause) => Err(files::failure("write", &path, &cause)),
            }
        })
        .await
    }
}

/// The file is locked before it gets its name. The lock is shared, or Windows would let nobody read.
fn create_locked(path: &Path, content: &str) -> io::Result<File> {
    let file = files::temporary_beside(path, content.as_bytes())?;
    file.as_file().lock_shared()?;
    Ok(file.persist(path)?)
}

/// Whether the file is there, and no process holds it.
fn is_abandoned(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| !matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
}

fn remove_abandoned(directory: &Path) {
    for path in files::list(directory) {
        let state = path.extension().and_then(|state| state.to_str());
        if matches!(state, Some(WAITING | ALLOWED | DENIED | CLOSED)) && is_abandoned(&path) {
            files::remove_or_log(&path);
        }
    }
}

/// `None` if the call has ended meanwhile.
fn read_call(path: &Path) -> Result<Option<HeldCall>> {
    let Some(bytes) = files::read(path, MAX_FILE_BYTES)? else {
        return Ok(None);
    };
    match serde_json::from_slice::<StoredCall>(&bytes) {
        Ok(stored) if stored.version == FORMAT_VERSION => Ok(Some(stored.call)),
        _ => {
            let message = format!("{} is damaged, or from a newer release.", path.display());
            Err(Error::new(ErrorKind::Storage, message)
                .with_hint("Update openclaw-mcp, or wait two minutes for that call to expire."))
        }
    }
}

/// The file of a call that this process holds.
struct WaitingFile {
    /// Its path while the call waits.
    path: PathBuf,
    _lock: File,
}

fn answer_beside(path: &Path) -> Option<ApprovalAnswer> {
    if path.with_extension(DENIED).exists() {
        Some(ApprovalAnswer::Deny)
    } else if path.with_extension(ALLOWED).exists() {
        Some(ApprovalAnswer::Allow)
    } else {
        None
    }
}

#[async_trait]
impl WaitingCall for WaitingFile {
    async fn answered(&self) -> Result<ApprovalAnswer> {
        while self.path.exists() {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        answer_beside(&self.path).ok_or_else(|| {
            let message = format!("{} was removed.", self.path.display());
            Error::new(ErrorKind::Storage, message)
        })
    }

    async fn close(&self) -> Option<ApprovalAnswer> {
        let path = self.path.clone();
        let closing = blocking(move || {
            // On Windows, a removed file may keep its name for as long as we have it open.
            let closed = path.with_extension(CLOSED);
            match files::rename(&path, &closed) {
                Ok(()) => files::remove_or_log(&closed),
                Err(_) => files::remove_or_log(&path),
            }
            Ok(answer_beside(&path))
        });
        closing.await.ok()?
    }
}

impl Drop for WaitingFile {
    fn drop(&mut self) {
        for state in [WAITING, ALLOWED, DENIED] {
            files::remove_or_log(&self.path.with_extension(state));
        }
    }
}

#[cfg(test)]
mod tests {
    use openclaw_mcp_core::testing::contract;

    use super::*;

    #[tokio::test]
    async fn honours_the_approval_store_contract_and_leaves_no_file() {
        let state = tempfile::tempdir().unwrap();
        let store = FileApprovalStore::new(state.path());
        contract::approval_store(&store).await;
        assert!(files::list(&store.directory).is_empty());
    }
}
