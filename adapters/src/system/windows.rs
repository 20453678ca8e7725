//! What is particular to Windows.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::windows::fs::{OpenOptionsExt, symlink_dir, symlink_file};
use std::path::Path;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};
#[cfg(feature = "stdio")]
use tokio::process::{Child, Command};
use tokio::signal::windows::{ctrl_c, ctrl_close};

use super::platform::StandardStreams;

pub(crate) const INHERITED_VARIABLES: &[&str] = &[
    "APPDATA",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATH",
    "PROCESSOR_ARCHITECTURE",
    "PROGRAMFILES",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "USERNAME",
    "USERPROFILE",
];

#[cfg(any(feature = "http", feature = "gateway"))]
pub(crate) const CERTIFICATE_DIRECTORIES: &[&str] = &[];

/// A child and all that it starts, in a job that the system ends when this handle closes, for
/// whatever reason.
#[cfg(feature = "stdio")]
pub(crate) struct ProcessTree {
    _job: win32job::Job,
}

#[cfg(feature = "stdio")]
impl ProcessTree {
    pub(crate) fn start(command: &mut Command) -> io::Result<(Child, Self)> {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        let mut limits = win32job::ExtendedLimitInfo::new();
        limits.limit_kill_on_job_close();
        let job = win32job::Job::create_with_limit_info(&limits)?;
        let child = command.creation_flags(CREATE_NO_WINDOW).spawn()?;
        if let Some(handle) = child.raw_handle() {
            job.assign_process(handle as isize)?;
        }
        Ok((child, Self { _job: job }))
    }

    /// Windows has no signal for this. Closing the child's input has already asked it to end.
    pub(crate) fn ask_to_end(&self) {}
}

/// Whether a browser could open a window.
pub fn has_desktop() -> bool {
    true
}

/// Runs a program on our console, which sends Ctrl-C to it too, and gives its exit code.
#[cfg(feature = "stdio")]
pub async fn run_in_foreground(command: &mut Command) -> io::Result<u8> {
    // While this is held, Ctrl-C does not end this process.
    let _interrupts = ctrl_c()?;
    let code = command.status().await?.code();
    Ok(code.and_then(|code| code.try_into().ok()).unwrap_or(1))
}

/// Standard streams are never sockets here.
pub(crate) fn standard_sockets() -> Option<StandardStreams> {
    None
}

/// Directories under the user's profile inherit its owner-only access list.
pub(crate) fn create_private_directories(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

/// Windows lets nobody move or delete the directory that a process is in.
pub(crate) fn directory_id(_path: &Path) -> Option<String> {
    None
}

/// Windows allows symbolic links in Developer Mode.
pub(crate) fn link(target: &Path, at: &Path) -> io::Result<()> {
    if target.is_dir() {
        symlink_dir(target, at)
    } else {
        symlink_file(target, at)
    }
}

/// A new file takes its access list from its directory.
pub(crate) fn keep_owner(_file: &File, _replaced: &Metadata) {}

/// NTFS journals a rename, and a directory cannot be opened to sync it.
pub(crate) fn sync_directory(_path: &Path) {}

/// Keeps other callers out until the handle is dropped or this process dies.
/// `None` if another holds it.
pub(crate) fn claim_directory(path: &Path) -> Option<File> {
    const NO_SHARING: u32 = 0;
    const DELETE_ON_CLOSE: u32 = 0x0400_0000;
    File::options()
        .write(true)
        .create(true)
        .truncate(true)
        .share_mode(NO_SHARING)
        .custom_flags(DELETE_ON_CLOSE)
        .open(path.join(".openclaw-mcp.claim"))
        .ok()
}

pub(crate) fn is_running(pid: u32, _started: Option<u64>) -> bool {
    let only = ProcessesToUpdate::Some(&[Pid::from_u32(pid)]);
    let found =
        System::new().refresh_processes_specifics(only, true, ProcessRefreshKind::nothing());
    found > 0
}

/// OpenClaw's lock records a start time on Linux alone.
pub(crate) fn process_start_time(_pid: u32) -> Option<u64> {
    None
}

pub(crate) async fn termination_signal() -> io::Result<()> {
    let mut interrupt = ctrl_c()?;
    let mut close = ctrl_close()?;
    tokio::select! {
        _ = interrupt.recv() => {}
        _ = close.recv() => {}
    }
    Ok(())
}

/// Windows has no limit of open files that a process would have to raise.
#[cfg(feature = "server")]
pub(crate) fn raise_open_file_limit() {}

/// Windows already favours a thread that has just stopped waiting.
pub(crate) fn lower_thread_priority() {}

/// Windows gives large buffers back to the system by itself.
pub fn return_large_buffers() {}
