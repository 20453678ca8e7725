//! The lock on a file that we edit: a file beside it that names the process which holds it.
//!
//! OpenClaw locks its config in the same way.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, io, process, thread};

use openclaw_mcp_core::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

use super::{files, platform};

const LOCK_TIMEOUT: Duration = Duration::from_secs(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(40);
/// OpenClaw creates the file before it writes its pid there.
const NAMELESS_LOCK_LIFETIME: Duration = Duration::from_secs(30);
const MAX_LOCK_BYTES: u64 = 64 << 10;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Holder {
    pid: Option<u32>,
    created_at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    starttime: Option<u64>,
}

/// The lock, which is held until this is dropped.
pub(crate) struct FileLock(PathBuf);

impl FileLock {
    /// Waits for a live holder and takes over from a dead one.
    pub(crate) fn acquire(file: &Path) -> Result<Self> {
        let path = files::with_suffix(file, ".lock");
        let started = Instant::now();
        let mut pause = Duration::from_millis(1);
        loop {
            remove_if_abandoned(&path);
            let created = platform::retry_while_in_use(|| try_create(&path));
            if created.map_err(|cause| files::failure("lock", file, &cause))? {
                files::remove_abandoned(&path);
                return Ok(Self(path));
            }
            if started.elapsed() > LOCK_TIMEOUT {
                return Err(still_locked(file, &path));
            }
            thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        files::remove_or_log(&self.0);
    }
}

/// The file appears with its content in one step, so a kill never leaves a lock that names nobody.
fn try_create(path: &Path) -> io::Result<bool> {
    if path.exists() {
        return Ok(false);
    }
    let holder = Holder {
        pid: Some(process::id()),
        created_at: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
        starttime: platform::process_start_time(process::id()),
    };
    match files::temporary_beside(path, &serde_json::to_vec(&holder)?)?.persist_noclobber(path) {
        Ok(_) => Ok(true),
        // Someone was faster, and may have swept our temporary file away with the abandoned ones.
        Err(lost)
            if matches!(
                lost.error.kind(),
                io::ErrorKind::AlreadyExists | io::ErrorKind::NotFound
            ) =>
        {
            Ok(false)
        }
        Err(refused) => Err(refused.error),
    }
}

fn remove_if_abandoned(path: &Path) {
    let Some(abandoned) = abandoned_content(path) else {
        return;
    };
    // Otherwise two of us could both find it abandoned, and the slower would remove the faster
    // one's new lock. It is read again because its holder may have released it and exited since,
    // and another taken it.
    if let Some(_claim) = platform::claim_directory(files::directory_of(path))
        && abandoned_content(path) == Some(abandoned)
    {
        tracing::info!("The abandoned lock {} is taken over.", path.display());
        files::remove_or_log(path);
    }
}

fn abandoned_content(path: &Path) -> Option<Vec<u8>> {
    let content = files::read(path, MAX_LOCK_BYTES).ok()??;
    let holder: Holder = serde_json::from_slice(&content).unwrap_or_default();
    let is_abandoned = match holder.pid {
        Some(pid) => !platform::is_running(pid, holder.starttime),
        None => {
            let modified = fs::metadata(path).ok()?.modified().ok()?;
            modified.elapsed().ok()? > NAMELESS_LOCK_LIFETIME
        }
    };
    is_abandoned.then_some(content)
}

fn still_locked(file: &Path, lock: &Path) -> Error {
    let holder = match pid_in(lock) {
        Some(pid) => format!("process {pid}"),
        None => "another program".into(),
    };
    let message = format!("{} is locked by {holder}.", file.display());
    let hint = format!(
        "Try again when it has finished, or remove {} if it hangs.",
        lock.display()
    );
    Error::new(ErrorKind::Timeout, message).with_hint(hint)
}

fn pid_in(lock: &Path) -> Option<u32> {
    let content = files::read(lock, MAX_LOCK_BYTES).ok()??;
    serde_json::from_slice::<Holder>(&content).ok()?.pid
}
