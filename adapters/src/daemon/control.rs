//! Starts, stops, installs and questions the daemon of one config.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use openclaw_mcp_core::ports::Locations;
use openclaw_mcp_core::{Error, ErrorKind, OpenClawMcp, Result, SharedServerStatus};
use serde::Serialize;
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};

use super::address::Address;
use super::client::{Client, no_answer, unexpected_outcome};
use super::frames::{Outcome, ToDaemon};
use super::memory::Processes;
use super::platform;
use super::server::CERTIFICATE_VARIABLES;
use super::service::Service;
use crate::mcp::wire::unavailable;
use crate::system::blocking;

const START_TIMEOUT: Duration = Duration::from_secs(20);
/// How long `install` waits to see the daemon that the service manager starts.
const SERVICE_START_TIMEOUT: Duration = Duration::from_secs(3);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(20);
const READY_CHECK_INTERVAL: Duration = Duration::from_millis(10);

/// A daemon that answers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct DaemonProcess {
    /// Its process id.
    pub pid: u32,
    /// Its version.
    pub version: String,
}

/// A daemon and its servers.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct DaemonStatus {
    /// The daemon itself.
    #[serde(flatten)]
    pub process: DaemonProcess,
    /// Its socket, or on Windows the file that names its pipe.
    pub socket: String,
    /// Its resident memory, without that of its servers.
    pub memory_bytes: u64,
    /// Its servers.
    pub servers: Vec<SharedServerStatus>,
}

/// Controls the daemon of one config.
///
/// Each method fails with `Conflict` if a daemon of another version runs, and leaves that alone.
pub struct DaemonControl {
    mcp: OpenClawMcp,
    address: Address,
}

impl DaemonControl {
    /// It connects to nothing yet.
    pub fn new(mcp: &OpenClawMcp) -> Self {
        Self {
            mcp: mcp.clone(),
            address: Address::of(mcp.locations()),
        }
    }

    /// The daemon, if one runs.
    pub async fn process(&self) -> Result<Option<DaemonProcess>> {
        Ok(self.connect().await?.as_ref().map(process_of))
    }

    /// `None` if no daemon runs.
    pub async fn status(&self) -> Result<Option<DaemonStatus>> {
        let Some(client) = self.connect().await? else {
            return Ok(None);
        };
        let asking = client.ask(|id| ToDaemon::Status { id }, None);
        let Outcome::Servers(mut servers) = self.in_time(asking).await?? else {
            return Err(unexpected_outcome());
        };
        let processes = blocking(|| Ok(Processes::read())).await?;
        for server in &mut servers {
            if !server.pids.is_empty() {
                server.memory_bytes = Some(processes.bytes_of_trees(&server.pids));
            }
        }
        let socket = self.address.file(platform::EXTENSION);
        Ok(Some(DaemonStatus {
            process: process_of(&client),
            socket: socket.display().to_string(),
            memory_bytes: processes.bytes_of(client.hello.pid),
            servers,
        }))
    }

    /// Returns once a daemon is ready. An installed one is started by its service manager.
    ///
    /// `command` is a program that calls [`super::serve`], with its arguments.
    pub async fn start(&self, command: &[OsString]) -> Result<DaemonProcess> {
        if let Some(process) = self.process().await? {
            return Ok(process);
        }
        let service = self.service();
        if !service.is_installed() {
            return self.start_detached(command).await;
        }
        // A service manager does not pass on why its service fails, so the usual cause comes first.
        self.mcp.daemon().await?;
        service.start().await?;
        match timeout(START_TIMEOUT, self.until_ready()).await {
            Ok(outcome) => outcome,
            Err(_) => Err(not_ready().with_hint(service.where_to_look())),
        }
    }

    /// Returns once the daemon and its servers have ended. `None` if none was running.
    pub async fn stop(&self) -> Result<Option<DaemonProcess>> {
        let Some(client) = self.connect().await? else {
            return Ok(None);
        };
        self.in_time(client.stop_daemon()).await?;
        Ok(Some(process_of(&client)))
    }

    /// Ends the processes of one server or of all, which start again at their next use.
    ///
    /// Gives their number, or `None` if no daemon runs.
    pub async fn restart_servers(&self, server: Option<&str>) -> Result<Option<usize>> {
        let Some(client) = self.connect().await? else {
            return Ok(None);
        };
        let server = server.map(Into::into);
        let asking = client.ask(|id| ToDaemon::Restart { id, server }, None);
        match self.in_time(asking).await?? {
            Outcome::Stopped { processes } => Ok(Some(processes)),
            _ => Err(unexpected_outcome()),
        }
    }

    /// Has the system run `command` now and at each login, in place of a daemon that runs.
    ///
    /// Gives the file that describes the service.
    pub async fn install(&self, command: &[OsString]) -> Result<PathBuf> {
        self.mcp.daemon().await?;
        self.process().await?;
        let service = self.service();
        service.register(command).await?;
        self.stop().await?;
        service.start().await?;
        Ok(service.file())
    }

    /// The daemon, if it answers within a moment of [`Self::install`].
    pub async fn installed_process(&self) -> Result<Option<DaemonProcess>> {
        let outcome = timeout(SERVICE_START_TIMEOUT, self.until_ready()).await;
        outcome.ok().transpose()
    }

    /// Stops and removes the service. Gives its file, or `None` if there was none.
    pub async fn uninstall(&self) -> Result<Option<PathBuf>> {
        let service = self.service();
        if !service.is_installed() {
            return Ok(None);
        }
        service.remove().await?;
        Ok(Some(service.file()))
    }

    fn locations(&self) -> &Locations {
        self.mcp.locations()
    }

    fn service(&self) -> Service {
        Service::of_this_system(self.locations(), &self.address)
    }

    async fn connect(&self) -> Result<Option<Client>> {
        Client::connect(&self.address, None).await
    }

    async fn until_ready(&self) -> Result<DaemonProcess> {
        loop {
            if let Some(process) = self.process().await? {
                return Ok(process);
            }
            sleep(READY_CHECK_INTERVAL).await;
        }
    }

    async fn in_time<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let outcome = timeout(ANSWER_TIMEOUT, work).await;
        outcome.map_err(|_| no_answer(&self.address, ANSWER_TIMEOUT))
    }

    async fn start_detached(&self, command: &[OsString]) -> Result<DaemonProcess> {
        let mut child = spawn_detached(command)?;
        let outcome = tokio::select! {
            outcome = self.until_ready() => outcome,
            () = sleep(START_TIMEOUT) => Err(not_ready()),
            _ = child.wait() => return match self.process().await? {
                // Another start was faster.
                Some(process) => Ok(process),
                None => Err(why_it_ended(child).await),
            },
        };
        let is_ours = outcome
            .as_ref()
            .is_ok_and(|process| Some(process.pid) == child.id());
        // Ours would wait for the lock, and take over if the other daemon is stopped soon.
        if !is_ours && let Err(cause) = child.kill().await {
            tracing::debug!(%cause, "could not end a daemon that is not needed");
        }
        outcome
    }
}

fn process_of(client: &Client) -> DaemonProcess {
    DaemonProcess {
        pid: client.hello.pid,
        version: client.hello.version.clone(),
    }
}

fn not_ready() -> Error {
    let seconds = START_TIMEOUT.as_secs();
    let message = format!("The daemon was not ready within {seconds} s.");
    Error::new(ErrorKind::Timeout, message)
}

fn spawn_detached(words: &[OsString]) -> Result<Child> {
    let Some((program, arguments)) = words.split_first() else {
        let message = "The daemon's command is empty.";
        return Err(Error::new(ErrorKind::InvalidInput, message));
    };
    let mut command = Command::new(program);
    command
        .args(arguments)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    for name in CERTIFICATE_VARIABLES {
        command.env_remove(name);
    }
    platform::prepare_detached(&mut command);
    command
        .spawn()
        .map_err(|cause| unavailable(format!("The daemon cannot be started: {cause}.")))
}

async fn why_it_ended(child: Child) -> Error {
    let reason = match child.wait_with_output().await {
        Ok(output) if output.stderr.is_empty() => format!("It ended with {}.", output.status),
        Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        Err(cause) => format!("It cannot be watched: {cause}."),
    };
    unavailable(format!("The daemon did not start.\n{reason}"))
}
