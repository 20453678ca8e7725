//! What is particular to Linux, macOS and the other Unix systems.

#[cfg(feature = "stdio")]
mod children;
mod signals;
mod streams;

use std::fs::{self, DirBuilder, File, Metadata};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

#[cfg(feature = "stdio")]
pub(crate) use children::ProcessTree;
#[cfg(feature = "stdio")]
pub use children::run_in_foreground;
use rustix::io::Errno;
use rustix::process::Pid;
#[cfg(feature = "daemon")]
pub(crate) use streams::split_socket;
pub(crate) use streams::standard_sockets;
use tokio::signal::unix::SignalKind;

use self::signals::SignalListener;

pub(crate) const INHERITED_VARIABLES: &[&str] =
    &["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"];

/// Where Linux and Android keep their root certificates.
#[cfg(any(feature = "http", feature = "gateway"))]
pub(crate) const CERTIFICATE_DIRECTORIES: &[&str] =
    &["/etc/ssl/certs", "/system/etc/security/cacerts"];

/// The fields of `/proc/<pid>/stat` are numbered as in proc(5).
const STAT_STATE: usize = 3;
const STAT_START_TIME: usize = 22;

/// Whether a browser could open a window.
pub fn has_desktop() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(target_os = "macos") && !is_set("SSH_CONNECTION") {
        return true;
    }
    ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER", "WSL_DISTRO_NAME"]
        .into_iter()
        .any(is_set)
}

pub(crate) fn find_program(name: &str, search_path: Option<&str>, cwd: &Path) -> Option<PathBuf> {
    which::which_in(name, search_path, cwd).ok()
}

/// Whether a write failed because the reader of the pipe has gone.
pub fn is_closed_pipe(cause: &io::Error) -> bool {
    cause.kind() == io::ErrorKind::BrokenPipe
}

/// Here, a process that has a file open is in nobody's way, so the operation runs once.
pub(crate) fn retry_while_in_use<T>(mut operation: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    operation()
}

pub(crate) fn create_private_directories(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub(crate) fn directory_id(path: &Path) -> Option<String> {
    let metadata = path.metadata().ok()?;
    Some(format!("{}:{}", metadata.dev(), metadata.ino()))
}

pub(crate) fn link(target: &Path, at: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

/// Keeps `sudo` from taking a user's file away from them.
/// Only root may do this, and only root needs to.
pub(crate) fn keep_owner(file: &File, replaced: &Metadata) {
    if let Err(cause) = std::os::unix::fs::fchown(file, Some(replaced.uid()), Some(replaced.gid()))
    {
        tracing::debug!("A replaced file could not keep its owner: {cause}.");
    }
}

/// Makes the file's content durable.
pub(crate) fn sync_file(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // There it is `F_FULLFSYNC`, which network shares and some disks refuse, each with its own code.
        Err(_) if cfg!(target_vendor = "apple") => Ok(rustix::fs::fsync(file)?),
        outcome => outcome,
    }
}

/// Makes a rename durable, on file systems that can.
pub(crate) fn sync_directory(path: &Path) {
    if let Err(cause) = File::open(path).and_then(|directory| sync_file(&directory)) {
        tracing::debug!("{} could not be synced: {cause}.", path.display());
    }
}

/// Keeps other callers out until the handle is dropped or this process dies.
/// `None` if another holds it.
pub(crate) fn claim_directory(path: &Path) -> Option<File> {
    let directory = File::open(path).ok()?;
    match directory.try_lock() {
        Err(fs::TryLockError::WouldBlock) => None,
        // A file system without such locks, as some network ones are, keeps nobody out.
        Ok(()) | Err(fs::TryLockError::Error(_)) => Some(directory),
    }
}

/// Whether the process runs.
/// `started` is its [`process_start_time`], if known, which exposes a reused id.
pub(crate) fn is_running(pid: u32, started: Option<u64>) -> bool {
    let Some(id) = to_pid(pid) else { return false };
    if rustix::process::test_kill_process(id) == Err(Errno::SRCH) {
        return false;
    }
    let is_zombie = process_stat(pid, STAT_STATE).is_some_and(|state| state == "Z");
    let is_reused = match (started, process_start_time(pid)) {
        (Some(expected), Some(actual)) => expected != actual,
        _ => false,
    };
    !is_zombie && !is_reused
}

/// When the process started, in clock ticks since boot. Only Linux says.
pub(crate) fn process_start_time(pid: u32) -> Option<u64> {
    process_stat(pid, STAT_START_TIME)?.parse().ok()
}

pub(crate) async fn termination_signal() -> io::Result<()> {
    let mut interrupt = SignalListener::new(SignalKind::interrupt())?;
    let mut terminate = SignalListener::new(SignalKind::terminate())?;
    let mut hangup = SignalListener::new(SignalKind::hangup())?;
    tokio::select! {
        _ = interrupt.recv() => {}
        _ = terminate.recv() => {}
        _ = hangup.recv() => {}
    }
    Ok(())
}

/// Lets this process open as many files as many servers and clients need, if the system allows it.
#[cfg(feature = "server")]
pub(crate) fn raise_open_file_limit() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    let limit = getrlimit(Resource::Nofile);
    // macOS refuses more than 10,240 in some versions, whatever its hard limit says.
    for wanted in [65_536, 10_240] {
        let wanted = limit.maximum.unwrap_or(u64::MAX).min(wanted);
        if limit.current.is_none_or(|current| current >= wanted) {
            return;
        }
        let raised = Rlimit {
            current: Some(wanted),
            maximum: limit.maximum,
        };
        match setrlimit(Resource::Nofile, raised) {
            Ok(()) => return,
            Err(cause) => tracing::debug!(%cause, wanted, "could not raise the open file limit"),
        }
    }
}

/// Lets other threads go first. Only Linux has a priority of this kind for each thread.
pub(crate) fn lower_thread_priority() {
    #[cfg(target_os = "linux")]
    if let Err(cause) = rustix::process::nice(10) {
        tracing::debug!(%cause, "could not lower the priority of a thread");
    }
}

/// Has this process give large buffers back to the system when they are freed.
///
/// Call it before any thread starts.
pub fn return_large_buffers() {
    // Left alone, glibc raises both limits with each large buffer, up to 32 and 64 MiB.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "no crate wraps mallopt")]
    // SAFETY: `mallopt` takes two numbers, and sets them under the allocator's lock.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
    }
}

fn to_pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok()?)
}

fn process_stat(pid: u32, field: usize) -> Option<String> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    // The second field is the program's name in parentheses, and may hold anything.
    let (_, from_state_on) = stat.rsplit_once(')')?;
    from_state_on
        .split_whitespace()
        .nth(field - STAT_STATE)
        .map(Into::into)
}
