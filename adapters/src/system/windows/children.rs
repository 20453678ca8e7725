//! Child processes on Windows: job objects and the console.

use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrInvalid, HandleOrNull, OwnedHandle};

use tokio::process::{Child, Command};
use tokio::signal::windows::ctrl_c;
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, CREATE_SUSPENDED, OpenThread, ResumeThread, THREAD_SUSPEND_RESUME,
};

/// A child and all that it starts, in a job that the system ends when this handle closes, for
/// whatever reason.
pub(crate) struct ProcessTree {
    _job: win32job::Job,
}

impl ProcessTree {
    pub(crate) fn start(command: &mut Command) -> io::Result<(Child, Self)> {
        let mut limits = win32job::ExtendedLimitInfo::new();
        limits.limit_kill_on_job_close();
        let job = win32job::Job::create_with_limit_info(&limits)?;
        // What a launcher starts before it is in the job would stay outside, so it waits until then.
        let child = command
            .creation_flags(CREATE_NO_WINDOW | CREATE_SUSPENDED)
            .kill_on_drop(true)
            .spawn()?;
        let (Some(handle), Some(pid)) = (child.raw_handle(), child.id()) else {
            return Err(io::Error::other("it ended before it ran"));
        };
        job.assign_process(handle as isize)?;
        resume(pid)?;
        Ok((child, Self { _job: job }))
    }

    /// Windows has no signal for this. Closing the child's input has already asked it to end.
    pub(crate) fn ask_to_end(&self) {}
}

/// Lets a process run that was started suspended.
#[expect(unsafe_code, reason = "the standard library hides a child's thread")]
fn resume(pid: u32) -> io::Result<()> {
    const FAILED: u32 = u32::MAX;
    const NOT_INHERITED: i32 = 0;

    let threads = threads_of(pid)?;
    if threads.is_empty() {
        return Err(io::Error::other("it ended before it ran"));
    }
    for id in threads {
        // SAFETY: the call takes no pointer. It gives null, or a handle that nothing else owns.
        let opened = unsafe {
            HandleOrNull::from_raw_handle(OpenThread(THREAD_SUSPEND_RESUME, NOT_INHERITED, id))
        };
        let thread = OwnedHandle::try_from(opened).map_err(|_| io::Error::last_os_error())?;
        // SAFETY: the handle is open.
        if unsafe { ResumeThread(thread.as_raw_handle()) } == FAILED {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}

#[expect(unsafe_code, reason = "the standard library hides a child's thread")]
fn threads_of(pid: u32) -> io::Result<Vec<u32>> {
    // SAFETY: the call takes no pointer. It gives the invalid handle, or one that nothing else owns.
    let opened =
        unsafe { HandleOrInvalid::from_raw_handle(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0)) };
    let snapshot = OwnedHandle::try_from(opened).map_err(|_| io::Error::last_os_error())?;
    let mut entry = THREADENTRY32 {
        dwSize: size_of::<THREADENTRY32>() as u32,
        ..Default::default()
    };
    let mut threads = Vec::new();
    // SAFETY: the snapshot is open, and the entry states its own size.
    let mut has_entry = unsafe { Thread32First(snapshot.as_raw_handle(), &mut entry) } != 0;
    while has_entry {
        if entry.th32OwnerProcessID == pid {
            threads.push(entry.th32ThreadID);
        }
        // SAFETY: as above.
        has_entry = unsafe { Thread32Next(snapshot.as_raw_handle(), &mut entry) } != 0;
    }
    Ok(threads)
}

/// Runs a program on our console, which sends Ctrl-C to it too, and gives its exit code.
pub async fn run_in_foreground(command: &mut Command) -> io::Result<u8> {
    // While this is held, Ctrl-C does not end this process.
    let _interrupts = ctrl_c()?;
    let code = command.status().await?.code();
    Ok(code.and_then(|code| code.try_into().ok()).unwrap_or(1))
}
