//! What is particular to Windows.

#[cfg(feature = "stdio")]
mod children;

use std::fs::{self, File, Metadata};
use std::os::windows::fs::{OpenOptionsExt, symlink_dir, symlink_file};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};
use std::{env, io};

#[cfg(feature = "stdio")]
pub(crate) use children::ProcessTree;
#[cfg(feature = "stdio")]
pub use children::run_in_foreground;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};
use tokio::signal::windows::{ctrl_c, ctrl_close};
use windows_sys::Win32::Foundation::{
    ERROR_PIPE_NOT_CONNECTED, ERROR_SHARING_VIOLATION, WIN32_ERROR,
};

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

/// What Windows runs if `PATHEXT` is not set.
const PROGRAM_EXTENSIONS: [&str; 4] = [".com", ".exe", ".bat", ".cmd"];

/// How long a file may stay in use by another process.
const IN_USE_TIMEOUT: Duration = Duration::from_secs(3);
const IN_USE_RETRY_INTERVAL: Duration = Duration::from_millis(10);

/// Whether a browser could open a window.
pub fn has_desktop() -> bool {
    true
}

/// Standard streams are never sockets here.
pub(crate) fn standard_sockets() -> Option<StandardStreams> {
    None
}

/// The program of this name, such as `npx.cmd` for `npx`.
pub(crate) fn find_program(name: &str, search_path: Option<&str>, cwd: &Path) -> Option<PathBuf> {
    if env::var_os("PATHEXT").is_some_and(|extensions| !extensions.is_empty()) {
        return which::which_in(name, search_path, cwd).ok();
    }
    // Most MCP clients start us without that variable, and `which` then tries no extension.
    let mut names = vec![name.to_owned()];
    names.extend(PROGRAM_EXTENSIONS.map(|extension| format!("{name}{extension}")));
    let find_in = |directory: Option<&Path>| {
        names
            .iter()
            .find_map(|name| which::which_in(name, directory, cwd).ok())
    };
    let mut directories = search_path.into_iter().flat_map(env::split_paths);
    // A name with a folder in it is found without a search path.
    find_in(None).or_else(|| directories.find_map(|directory| find_in(Some(&directory))))
}

/// Whether a write failed because the reader of the pipe has gone.
pub fn is_closed_pipe(cause: &io::Error) -> bool {
    cause.kind() == io::ErrorKind::BrokenPipe || has_code(cause, ERROR_PIPE_NOT_CONNECTED)
}

pub(crate) fn has_code(cause: &io::Error, code: WIN32_ERROR) -> bool {
    cause.raw_os_error() == Some(code.cast_signed())
}

/// Repeats an operation on a file while another process may be in its way.
///
/// A reader or a virus scanner can keep a file from being opened, replaced or removed for a moment.
/// Windows often reports that as a lack of permission.
pub(crate) fn retry_while_in_use<T>(mut operation: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let may_be_in_use = |cause: &io::Error| {
        has_code(cause, ERROR_SHARING_VIOLATION) || cause.kind() == io::ErrorKind::PermissionDenied
    };
    let deadline = Instant::now() + IN_USE_TIMEOUT;
    loop {
        match operation() {
            Err(cause) if may_be_in_use(&cause) && Instant::now() < deadline => {
                thread::sleep(IN_USE_RETRY_INTERVAL);
            }
            outcome => return outcome,
        }
    }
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

pub(crate) fn sync_file(file: &File) -> io::Result<()> {
    file.sync_all()
}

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
