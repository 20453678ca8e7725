//! Asks this user's other processes to read the config now, through files in the state directory.
//!
//! Each listening process holds a lock on `<id>.lock`, so one that was killed is known to be gone.
//! A request is an empty file beside the lock file, which the process removes once it has acted.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use openclaw_mcp_core::{Error, OpenClawMcp, Result, Runtime};
use tokio::time::{Instant, sleep};

use crate::system::watch::{Changes, next_change};
use crate::system::{blocking, files};

/// How often a process looks for requests if it cannot watch for them.
const REQUEST_POLL_INTERVAL: Duration = Duration::from_millis(200);
const ANSWER_POLL_INTERVAL: Duration = Duration::from_millis(20);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);
const LOCK_EXTENSION: &str = "lock";

#[derive(Clone, Copy)]
enum Request {
    Reload,
    Restart,
}

impl Request {
    const ALL: [Self; 2] = [Self::Reload, Self::Restart];

    /// The file that makes this request of the process that holds `lock_path`.
    fn path(self, lock_path: &Path) -> PathBuf {
        lock_path.with_extension(match self {
            Self::Reload => "reload",
            Self::Restart => "restart",
        })
    }
}

fn directory(mcp: &OpenClawMcp) -> PathBuf {
    mcp.locations().state_dir.join("openclaw-mcp/running")
}

/// Lets [`reload_all`] find this process, until it is dropped.
#[derive(Debug)]
pub struct ReloadListener {
    lock_path: PathBuf,
    _lock: File,
}

impl ReloadListener {
    /// Creates this process's lock file. Fails if the state directory cannot be written.
    pub fn register(mcp: &OpenClawMcp) -> Result<Self> {
        let name = format!("{}.{LOCK_EXTENSION}", uuid::Uuid::new_v4());
        let lock_path = directory(mcp).join(name);
        let lock = create_locked(&lock_path)
            .map_err(|cause| files::failure("write", &lock_path, &cause))?;
        Ok(Self {
            lock_path,
            _lock: lock,
        })
    }

    /// Reloads or restarts the runtime at each request, and passes failures to `on_failure`.
    ///
    /// It never returns. Drop the future to stop it.
    pub async fn run(&self, runtime: &Runtime, on_failure: impl Fn(Error)) -> ! {
        loop {
            let paths = Request::ALL.map(|request| request.path(&self.lock_path));
            let change = next_change(paths.into(), Changes::Any).await;
            for request in Request::ALL {
                let path = request.path(&self.lock_path);
                if !path.exists() {
                    continue;
                }
                tracing::info!("another process asked for a reload");
                let outcome = match request {
                    Request::Reload => runtime.reload().await,
                    Request::Restart => runtime.restart().await,
                };
                if let Err(error) = outcome {
                    on_failure(error);
                }
                files::remove_or_log(&path);
            }
            match change {
                Some(change) => change.await,
                None => sleep(REQUEST_POLL_INTERVAL).await,
            }
        }
    }
}

impl Drop for ReloadListener {
    fn drop(&mut self) {
        remove_process_files(&self.lock_path);
    }
}

/// The file is locked before it gets its name, so it is never taken for that of a dead process.
fn create_locked(path: &Path) -> io::Result<File> {
    let file = files::temporary_beside(path, &[])?;
    file.as_file().lock()?;
    Ok(file.persist(path)?)
}

fn remove_process_files(lock_path: &Path) {
    files::remove_or_log(lock_path);
    for request in Request::ALL {
        files::remove_or_log(&request.path(lock_path));
    }
}

/// What [`reload_all`] asks for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReloadOptions {
    /// Whether every server is also reconnected at its next use.
    pub restart: bool,
}

/// How the running processes answered [`reload_all`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReloadReport {
    /// How many acted on the request.
    pub reloaded: usize,
    /// How many did not answer within five seconds.
    pub unanswered: usize,
}

/// Asks every process that holds a [`ReloadListener`] on this state directory to reload.
pub async fn reload_all(mcp: &OpenClawMcp, options: &ReloadOptions) -> Result<ReloadReport> {
    let request = if options.restart {
        Request::Restart
    } else {
        Request::Reload
    };
    let directory = directory(mcp);
    let requests = blocking(move || write_requests(&directory, request)).await?;

    let deadline = Instant::now() + ANSWER_TIMEOUT;
    loop {
        let unanswered = requests.iter().filter(|path| path.exists()).count();
        if unanswered == 0 || Instant::now() >= deadline {
            return Ok(ReloadReport {
                reloaded: requests.len() - unanswered,
                unanswered,
            });
        }
        sleep(ANSWER_POLL_INTERVAL).await;
    }
}

/// Writes the request for each live process, and cleans up after the dead ones.
fn write_requests(directory: &Path, request: Request) -> Result<Vec<PathBuf>> {
    let mut requests = Vec::new();
    for lock_path in files::list(directory) {
        if lock_path.extension() != Some(LOCK_EXTENSION.as_ref()) {
            continue;
        }
        let is_dead = File::open(&lock_path).is_ok_and(|file| file.try_lock_shared().is_ok());
        if is_dead {
            tracing::debug!(?lock_path, "removing the lock file of a dead process");
            remove_process_files(&lock_path);
            continue;
        }
        let path = request.path(&lock_path);
        fs::write(&path, []).map_err(|cause| files::failure("write", &path, &cause))?;
        requests.push(path);
    }
    Ok(requests)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Options, open};

    #[tokio::test]
    async fn a_live_process_answers_and_a_dead_one_is_cleaned_up() {
        let state = tempfile::tempdir().unwrap();
        let options = Options::default()
            .state_dir(state.path().to_string_lossy())
            .config_path(state.path().join("openclaw.json").to_string_lossy());
        let mcp = open(options).unwrap();
        let runtime = mcp.runtime(Default::default()).await.unwrap();
        let listener = ReloadListener::register(&mcp).unwrap();
        fs::write(directory(&mcp).join("dead.lock"), []).unwrap();

        let options = ReloadOptions::default();
        let report = tokio::select! {
            report = reload_all(&mcp, &options) => report.unwrap(),
            never = listener.run(&runtime, |error| panic!("{error}")) => never,
        };
        assert_eq!(report.reloaded, 1);
        assert_eq!(report.unanswered, 0);

        drop(listener);
        assert_eq!(files::list(&directory(&mcp)), Vec::<PathBuf>::new());
    }
}
