//! Child processes on Unix: process groups and signals.

use std::io::{self, IsTerminal};
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};

use rustix::process::{Pid, Signal};
use tokio::process::{Child, Command};
use tokio::signal::unix::SignalKind;

use super::signals::SignalListener;

use super::to_pid;

/// Waits until its input closes, and then kills its whole process group.
const WATCHDOG_SCRIPT: &str = "trap '' TERM HUP INT; read _; kill -s KILL 0";

/// A child and all that it starts, in one process group, which ends when this is dropped.
///
/// The group's leader is a shell that waits on a pipe from us and then kills the group.
/// So the group ends even if this process is killed outright.
pub(crate) struct ProcessTree {
    group: Option<Pid>,
    _watchdog: Option<Child>,
}

impl ProcessTree {
    pub(crate) fn start(command: &mut Command) -> io::Result<(Child, Self)> {
        let watchdog = match start_watchdog() {
            Ok(watchdog) => Some(watchdog),
            // A system without a shell still gets its group, and only lacks that last resort.
            Err(cause) => {
                tracing::warn!(
                    "A server starts without a watchdog for its process group: {cause}."
                );
                None
            }
        };
        let leader = watchdog.as_ref().and_then(pid_of);
        // With 0, the child leads a new group itself.
        let child = command.process_group(Pid::as_raw(leader)).spawn()?;
        let tree = Self {
            group: leader.or(pid_of(&child)),
            _watchdog: watchdog,
        };
        Ok((child, tree))
    }

    pub(crate) fn ask_to_end(&self) {
        self.signal_group(Signal::TERM);
    }

    fn signal_group(&self, signal: Signal) {
        if let Some(group) = self.group
            && let Err(cause) = rustix::process::kill_process_group(group, signal)
        {
            tracing::debug!("A server's process group could not be signalled: {cause}.");
        }
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        self.signal_group(Signal::KILL);
    }
}

fn start_watchdog() -> io::Result<Child> {
    Command::new("/bin/sh")
        .args(["-c", WATCHDOG_SCRIPT])
        .env_clear()
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}

fn pid_of(child: &Child) -> Option<Pid> {
    to_pid(child.id()?)
}

/// Runs a program on our terminal, passes signals on to it, and gives its exit code as a shell
/// would.
pub async fn run_in_foreground(command: &mut Command) -> io::Result<u8> {
    let mut interrupt = SignalListener::new(SignalKind::interrupt())?;
    let mut quit = SignalListener::new(SignalKind::quit())?;
    let mut terminate = SignalListener::new(SignalKind::terminate())?;
    let mut hangup = SignalListener::new(SignalKind::hangup())?;
    let mut child = command.spawn()?;
    loop {
        let received = tokio::select! {
            status = child.wait() => return status.map(shell_exit_code),
            _ = interrupt.recv() => Signal::INT,
            _ = quit.recv() => Signal::QUIT,
            _ = terminate.recv() => Signal::TERM,
            _ = hangup.recv() => Signal::HUP,
        };
        // A terminal sends these two to the child itself.
        let is_from_keyboard = received == Signal::INT || received == Signal::QUIT;
        if is_from_keyboard && io::stdin().is_terminal() {
            continue;
        }
        if let Some(pid) = pid_of(&child)
            && let Err(cause) = rustix::process::kill_process(pid, received)
        {
            tracing::debug!("A signal could not be passed on: {cause}.");
        }
    }
}

fn shell_exit_code(status: ExitStatus) -> u8 {
    let code = match (status.code(), status.signal()) {
        (Some(code), _) => code,
        (None, Some(signal)) => 128 + signal,
        (None, None) => 1,
    };
    code as u8
}
