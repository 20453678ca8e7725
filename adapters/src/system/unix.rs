//! Everything that differs between Unix and Windows.

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// This process's stdin and stdout.
pub type StandardStreams = (
    Box<dyn tokio::io::AsyncRead + Send + Unpin>,
    Box<dyn tokio::io::AsyncWrite + Send + Unpin>,
);

/// Where they are pipes or sockets, they are served without a hop to another thread for each message.
pub fn standard_streams() -> StandardStreams {
    standard_sockets().unwrap_or_else(|| {
        let (stdin, stdout) = rmcp::transport::stdio_pipes();
        (Box::new(stdin), Box::new(stdout))
    })
}

/// This system's `platform` and `deviceFamily`, as a Gateway knows them.
#[cfg(feature = "gateway")]
pub(crate) fn gateway_names() -> (&'static str, &'static str) {
    match std::env::consts::OS {
        "macos" => ("darwin", "Mac"),
        "windows" => ("win32", "Windows"),
        "linux" => ("linux", "Linux"),
        other => (other, other),
    }
}

#[cfg(unix)]
mod unix {
    use std::fs::{self, DirBuilder, File, Metadata};
    use std::io;
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};
    use std::os::unix::net::UnixStream;
    use std::path::Path;
    use std::pin::Pin;
    use std::task::{Context, Poll};

    use rustix::io::Errno;
    use rustix::process::Pid;
    use tokio::io::AsyncWrite;
    use tokio::signal::unix::{SignalKind, signal};

    pub(crate) const INHERITED_VARIABLES: &[&str] =
        &["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"];

    /// Where Linux and Android keep their root certificates.
    #[cfg(any(feature = "http", feature = "gateway"))]
    pub(crate) const CERTIFICATE_DIRECTORIES: &[&str] =
        &["/etc/ssl/certs", "/system/etc/security/cacerts"];

    /// A child and all that it starts, in one process group, which ends when this is dropped.
    ///
    /// The group's leader is a shell that waits on a pipe from us and then kills the group. So the group ends even if
    /// this process is killed outright.
    #[cfg(feature = "stdio")]
    pub(crate) struct ProcessTree {
        group: Option<Pid>,
        _guard: Option<tokio::process::Child>,
    }

    #[cfg(feature = "stdio")]
    impl ProcessTree {
        pub(crate) fn start(
            command: &mut tokio::process::Command,
        ) -> io::Result<(tokio::process::Child, Self)> {
            use std::process::Stdio;
            let mut guard = tokio::process::Command::new("/bin/sh");
            guard
                .args(["-c", "trap '' TERM HUP INT; read _; kill -s KILL 0"])
                .env_clear()
                .process_group(0);
            // A system without a shell still gets its group, and only lacks that last resort.
            let guard = guard
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .ok();
            let id_of =
                |child: &tokio::process::Child| child.id().and_then(|id| i32::try_from(id).ok());
            let leader = guard.as_ref().and_then(id_of);
            let child = command.process_group(leader.unwrap_or(0)).spawn()?;
            let group = leader.or(id_of(&child)).and_then(Pid::from_raw);
            Ok((
                child,
                Self {
                    group,
                    _guard: guard,
                },
            ))
        }

        pub(crate) fn ask_to_end(&self) {
            self.group.map(|group| {
                rustix::process::kill_process_group(group, rustix::process::Signal::TERM)
            });
        }
    }

    #[cfg(feature = "stdio")]
    impl Drop for ProcessTree {
        fn drop(&mut self) {
            self.group.map(|group| {
                rustix::process::kill_process_group(group, rustix::process::Signal::KILL)
            });
        }
    }

    /// Runs a program on our terminal, passes signals on to it, and gives its exit code as a shell would.
    #[cfg(feature = "stdio")]
    pub async fn run_in_foreground(command: &mut tokio::process::Command) -> io::Result<u8> {
        use std::io::IsTerminal;
        use std::os::unix::process::ExitStatusExt;

        use rustix::process::Signal;
        let listen = |kind: Signal| Ok((kind, signal(SignalKind::from_raw(kind.as_raw()))?));
        let mut signals = [Signal::INT, Signal::QUIT, Signal::TERM, Signal::HUP]
            .into_iter()
            .map(listen)
            .collect::<io::Result<Vec<_>>>()?;
        let mut child = command.spawn()?;
        loop {
            let arrivals = signals
                .iter_mut()
                .map(|(kind, stream)| Box::pin(async move { stream.recv().await.map(|()| *kind) }));
            tokio::select! {
                status = child.wait() => return status.map(|status| status.code().or(status.signal().map(|number| 128 + number)).unwrap_or(1) as u8),
                (Some(kind), ..) = futures::future::select_all(arrivals) => {
                    // A terminal sends these two to the child itself.
                    let has_arrived = io::stdin().is_terminal() && (kind == Signal::INT || kind == Signal::QUIT);
                    let pid = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)).filter(|_| !has_arrived);
                    pid.map(|pid| rustix::process::kill_process(pid, kind));
                }
            }
        }
    }

    /// Node gives its children sockets where others give pipes.
    pub(super) fn standard_sockets() -> Option<super::StandardStreams> {
        use std::os::fd::{AsFd, BorrowedFd};
        let socket = |stream: BorrowedFd<'_>| {
            Some(UnixStream::from(stream.try_clone_to_owned().ok()?))
                .filter(|socket| socket.local_addr().is_ok())
        };
        let (stdin, stdout) = (socket(io::stdin().as_fd())?, socket(io::stdout().as_fd())?);
        stdin
            .set_nonblocking(true)
            .and(stdout.set_nonblocking(true))
            .ok()?;
        let stdout = SocketWriter {
            socket: stdout,
            watched: None,
        };
        Some((
            Box::new(tokio::net::UnixStream::from_std(stdin).ok()?),
            Box::new(stdout),
        ))
    }

    /// Watches its socket only while that is full. One that is always watched wakes us each time that its peer reads.
    struct SocketWriter {
        socket: UnixStream,
        watched: Option<tokio::net::UnixStream>,
    }

    impl AsyncWrite for SocketWriter {
        fn poll_write(
            mut self: Pin<&mut Self>,
            context: &mut Context<'_>,
            bytes: &[u8],
        ) -> Poll<io::Result<usize>> {
            let mut watched = match (
                self.watched.take(),
                io::Write::write(&mut self.socket, bytes),
            ) {
                (Some(watched), Err(cause)) if cause.kind() == io::ErrorKind::WouldBlock => watched,
                (None, Err(cause)) if cause.kind() == io::ErrorKind::WouldBlock => {
                    self.socket.try_clone()?.try_into()?
                }
                (_, outcome) => return Poll::Ready(outcome),
            };
            let outcome = Pin::new(&mut watched).poll_write(context, bytes);
            self.watched = Some(watched);
            outcome
        }

        fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
            Poll::Ready(Ok(()))
        }

        fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
            Poll::Ready(Ok(()))
        }
    }

    /// Whether a browser could open a window.
    pub fn has_desktop() -> bool {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER", "WSL_DISTRO_NAME"]
            .into_iter()
            .any(is_set)
            || (cfg!(target_os = "macos") && !is_set("SSH_CONNECTION"))
    }

    pub(crate) fn create_private_directories(path: &Path) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(path)
    }

    pub(crate) fn link(target: &Path, at: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, at)
    }

    /// Keeps `sudo` from taking a user's file away from them. Only root may do this, and only root needs to.
    pub(crate) fn keep_owner(file: &File, replaced: &Metadata) {
        let _ = std::os::unix::fs::fchown(file, Some(replaced.uid()), Some(replaced.gid()));
    }

    /// Makes a rename durable, on file systems that can.
    pub(crate) fn sync_directory(path: &Path) {
        let _ = File::open(path).and_then(|directory| directory.sync_all());
    }

    /// Keeps other callers out until the handle is dropped or this process dies. `None` if one is in already.
    pub(crate) fn claim_directory(path: &Path) -> Option<File> {
        // A file system without such locks, as some network ones are, keeps nobody out.
        File::open(path)
            .ok()
            .filter(|directory| !matches!(directory.try_lock(), Err(fs::TryLockError::WouldBlock)))
    }

    /// Whether the process runs. `started` is its [`process_start_time`], if known, which exposes a reused id.
    pub(crate) fn is_running(pid: u32, started: Option<u64>) -> bool {
        let Some(id) = i32::try_from(pid).ok().and_then(Pid::from_raw) else {
            return false;
        };
        let is_zombie = || process_stat(pid, 3).is_some_and(|state| state == "Z");
        let is_reused = || {
            started
                .zip(process_start_time(pid))
                .is_some_and(|(then, now)| then != now)
        };
        rustix::process::test_kill_process(id) != Err(Errno::SRCH) && !is_zombie() && !is_reused()
    }

    /// When the process started, in clock ticks since boot. Only Linux tells.
    pub(crate) fn process_start_time(pid: u32) -> Option<u64> {
        process_stat(pid, 22)?.parse().ok()
    }

    pub(crate) async fn termination_signal() -> io::Result<()> {
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        let mut hangup = signal(SignalKind::hangup())?;
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {}, _ = hangup.recv() => {} }
        Ok(())
    }

    /// A field of `/proc/<pid>/stat`, numbered as in proc(5), from 3 on.
    fn process_stat(pid: u32, field: usize) -> Option<String> {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        stat.rsplit_once(')')?
            .1
            .split_whitespace()
            .nth(field - 3)
            .map(Into::into)
    }
}

#[cfg(windows)]
mod windows {
    use std::fs::{self, File, Metadata};
    use std::io;
    use std::os::windows::fs::OpenOptionsExt;
    use std::path::Path;

    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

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

    /// A child and all that it starts, in a job that the system ends when this handle closes, for whatever reason.
    #[cfg(feature = "stdio")]
    pub(crate) struct ProcessTree {
        _job: win32job::Job,
    }

    #[cfg(feature = "stdio")]
    impl ProcessTree {
        pub(crate) fn start(
            command: &mut tokio::process::Command,
        ) -> io::Result<(tokio::process::Child, Self)> {
            const CREATE_NO_WINDOW: u32 = 0x0800_0000;
            let job = win32job::Job::create_with_limit_info(
                win32job::ExtendedLimitInfo::new().limit_kill_on_job_close(),
            )?;
            let child = command.creation_flags(CREATE_NO_WINDOW).spawn()?;
            if let Some(handle) = child.raw_handle() {
                job.assign_process(handle as isize)?;
            }
            Ok((child, Self { _job: job }))
        }

        /// Windows has no such request. Closing the child's input was the polite way.
        pub(crate) fn ask_to_end(&self) {}
    }

    /// Whether a browser could open a window.
    pub fn has_desktop() -> bool {
        true
    }

    /// Runs a program on our console, which sends Ctrl-C to it too, and gives its exit code.
    #[cfg(feature = "stdio")]
    pub async fn run_in_foreground(command: &mut tokio::process::Command) -> io::Result<u8> {
        let _outlast_interrupts = tokio::signal::windows::ctrl_c()?;
        Ok(command
            .status()
            .await?
            .code()
            .and_then(|code| code.try_into().ok())
            .unwrap_or(1))
    }

    pub(super) fn standard_sockets() -> Option<super::StandardStreams> {
        None
    }

    /// Directories under the user's profile inherit its owner-only access list.
    pub(crate) fn create_private_directories(path: &Path) -> io::Result<()> {
        fs::create_dir_all(path)
    }

    /// Windows allows this in Developer Mode.
    pub(crate) fn link(target: &Path, at: &Path) -> io::Result<()> {
        use std::os::windows::fs::{symlink_dir, symlink_file};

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

    pub(crate) fn claim_directory(path: &Path) -> Option<File> {
        const DELETE_ON_CLOSE: u32 = 0x0400_0000;
        let mut options = File::options();
        options
            .write(true)
            .create(true)
            .truncate(true)
            .share_mode(0)
            .custom_flags(DELETE_ON_CLOSE);
        options.open(path.join(".openclaw-mcp.claim")).ok()
    }

    pub(crate) fn is_running(pid: u32, _started: Option<u64>) -> bool {
        let only = ProcessesToUpdate::Some(&[Pid::from_u32(pid)]);
        System::new().refresh_processes_specifics(only, true, ProcessRefreshKind::nothing()) > 0
    }

    pub(crate) async fn termination_signal() -> io::Result<()> {
        let (mut interrupt, mut close) = (
            tokio::signal::windows::ctrl_c()?,
            tokio::signal::windows::ctrl_close()?,
        );
        tokio::select! { _ = interrupt.recv() => {}, _ = close.recv() => {} }
        Ok(())
    }

    pub(crate) fn process_start_time(_pid: u32) -> Option<u64> {
        None
    }
}
