//! `daemon` runs each server once for all clients.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Args, Subcommand};
use openclaw_mcp_adapters::daemon::{self, DaemonControl, DaemonProcess, DaemonStatus};
use openclaw_mcp_adapters::process::termination_requested;
use openclaw_mcp_core::ports::Ports;
use openclaw_mcp_core::{
    Error, ErrorKind, OpenClawMcp, Result, SharedServerState, SharedServerStatus,
};
use serde::Serialize;
use serde_json::json;

use crate::hints::CommandLineHints;
use crate::output::{self, BAD, CAUTION, FAINT, GOOD, PLAIN, STRONG};
use crate::own_path::own_path;

const INCLUDE_ROOTS: &str = "OPENCLAW_INCLUDE_ROOTS";

/// Run each server once for all clients, and keep its session between calls
#[derive(Args)]
#[command(after_help = "Examples:
  openclaw-mcp daemon start
  openclaw-mcp daemon status
  openclaw-mcp daemon restart memory
  openclaw-mcp daemon install")]
pub struct Daemon {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Start the daemon in the background, and wait until it is ready
    Start,
    /// Stop the daemon and its servers. Clients go on without it
    Stop,
    /// Show the daemon's servers. The exit code is 1 if no daemon runs
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Restart one server, or the whole daemon
    Restart {
        /// The server
        #[arg(value_name = "SERVER")]
        name: Option<String>,
    },
    /// Run the daemon in the foreground
    Run(Run),
    /// Start the daemon now and at each login, as a user service or a logon task
    Install,
    /// Stop and remove that service
    Uninstall,
}

// `start` and services pass these flags, since a logon task cannot be given variables.
#[derive(Args)]
struct Run {
    /// The state directory
    #[arg(long, value_name = "DIR", hide = true, requires = "config_file")]
    state_dir: Option<PathBuf>,
    /// The config file
    #[arg(long, value_name = "FILE", hide = true, requires = "state_dir")]
    config_file: Option<PathBuf>,
    /// A directory from which the config may include files
    #[arg(long, value_name = "DIR", hide = true)]
    include_root: Vec<PathBuf>,
    /// Leave the terminal's session
    #[arg(long, hide = true)]
    detached: bool,
}

// The flag of each command that uses the daemon.
#[derive(Args, Clone, Copy, Default)]
pub struct DaemonUse {
    /// Start servers in this process, even if a daemon is running
    #[arg(long)]
    no_daemon: bool,
}

impl DaemonUse {
    /// Lets the ports reach the daemon, unless the user has opted out.
    pub fn apply_to(self, ports: &mut Ports) {
        if !self.no_daemon {
            ports.daemon = Some(daemon::link(ports.host.locations(), output::warn));
        }
    }
}

impl Daemon {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let control = DaemonControl::new(mcp);
        match self.action {
            Action::Start => start(mcp, &control).await?,
            Action::Stop => stop(&control).await?,
            Action::Status { json: true } => return status_as_json(&control).await,
            Action::Status { json: false } => return status(&control).await,
            Action::Restart { name: Some(name) } => restart_server(&control, &name).await?,
            Action::Restart { name: None } => {
                // A broken config would keep the new daemon from starting.
                mcp.daemon().await?;
                control.stop().await?;
                start(mcp, &control).await?;
            }
            Action::Run(run) => run.run(mcp).await?,
            Action::Install => install(mcp, &control).await?,
            Action::Uninstall => match control.uninstall().await? {
                Some(file) => report("Removed", &format!("the service in {}", file.display())),
                None => output::line("No service is installed."),
            },
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Run {
    async fn run(self, mcp: &OpenClawMcp) -> Result<()> {
        if self.detached {
            daemon::detach_from_terminal();
        }
        let locations = mcp.locations();
        let mut options = daemon::options_for(
            self.state_dir.as_ref().unwrap_or(&locations.state_dir),
            self.config_file.as_ref().unwrap_or(&locations.config_path),
        );
        if !self.include_root.is_empty()
            && let Ok(roots) = env::join_paths(&self.include_root)
        {
            options = options.variable(INCLUDE_ROOTS, roots.to_string_lossy());
        }
        let mut ports = openclaw_mcp_adapters::ports(options.warn_with(output::warn))?;
        ports.hints = Arc::new(CommandLineHints);
        let mcp = OpenClawMcp::new(ports);
        let on_ready = || {
            crate::stderr::stop_blocking();
            let config = mcp.locations().config_path.display().to_string();
            let config = output::plain(&config);
            output::remark(format_args!("The daemon for {config} is ready."));
        };
        daemon::serve(&mcp, on_ready, termination_requested()).await
    }
}

/// Ends the daemon's sessions with a server, since they were opened with another login.
pub async fn end_sessions(mcp: &OpenClawMcp, server: &str) {
    match DaemonControl::new(mcp).restart_servers(Some(server)).await {
        Err(error) if error.kind() != ErrorKind::NotFound => output::warn(&error.with_advice()),
        _ => {}
    }
}

/// The command line that runs the daemon of this config, whatever its environment is.
fn run_command(mcp: &OpenClawMcp) -> Result<Vec<OsString>> {
    let locations = mcp.locations();
    let mut command: Vec<OsString> = vec![
        own_path()?.into(),
        "daemon".into(),
        "run".into(),
        "--state-dir".into(),
        locations.state_dir.clone().into(),
        "--config-file".into(),
        locations.config_path.clone().into(),
    ];
    let roots = env::var_os(INCLUDE_ROOTS).unwrap_or_default();
    for root in env::split_paths(&roots) {
        let root = root.to_string_lossy();
        if !root.trim().is_empty() {
            command.push("--include-root".into());
            command.push(locations.absolute(&root).into());
        }
    }
    Ok(command)
}

/// The command line that runs that daemon in the background.
pub fn detached_daemon_command(mcp: &OpenClawMcp) -> Result<Vec<OsString>> {
    let mut command = run_command(mcp)?;
    command.push("--detached".into());
    Ok(command)
}

fn report(verb: &str, object: &str) {
    let verb = output::styled(GOOD, verb);
    output::line(format_args!("{verb} {}.", output::plain(object)));
}

fn the_daemon(process: &DaemonProcess) -> String {
    format!("the daemon (process {})", process.pid)
}

fn not_running() -> Error {
    Error::new(ErrorKind::Unavailable, "No daemon is running.")
        .with_hint("Start it with `openclaw-mcp daemon start`.")
}

async fn start(mcp: &OpenClawMcp, control: &DaemonControl) -> Result<()> {
    if let Some(process) = control.process().await? {
        let pid = process.pid;
        output::line(format_args!(
            "The daemon is running already (process {pid})."
        ));
        return Ok(());
    }
    let command = detached_daemon_command(mcp)?;
    report("Started", &the_daemon(&control.start(&command).await?));
    Ok(())
}

async fn stop(control: &DaemonControl) -> Result<()> {
    match control.stop().await? {
        Some(process) => report("Stopped", &the_daemon(&process)),
        None => output::line(not_running().message()),
    }
    Ok(())
}

async fn restart_server(control: &DaemonControl, name: &str) -> Result<()> {
    let stopped = control.restart_servers(Some(name)).await?;
    let state = match stopped.ok_or_else(not_running)? {
        0 => "was not running",
        _ => "has been stopped",
    };
    let name = output::plain(name);
    output::line(format_args!(
        "\"{name}\" {state}, and starts at its next use."
    ));
    Ok(())
}

async fn install(mcp: &OpenClawMcp, control: &DaemonControl) -> Result<()> {
    let file = control.install(&run_command(mcp)?).await?;
    report("Installed", &format!("the service in {}", file.display()));
    match control.installed_process().await? {
        Some(process) => report("Started", &the_daemon(&process)),
        None => output::warn("The daemon does not answer yet. See `openclaw-mcp daemon status`."),
    }
    Ok(())
}

#[derive(Serialize)]
struct RunningDaemon {
    running: bool,
    #[serde(flatten)]
    status: DaemonStatus,
}

async fn status_as_json(control: &DaemonControl) -> Result<ExitCode> {
    let Some(status) = control.status().await? else {
        output::json(&json!({"running": false, "servers": []}));
        return Ok(ExitCode::FAILURE);
    };
    output::json(&RunningDaemon {
        running: true,
        status,
    });
    Ok(ExitCode::SUCCESS)
}

async fn status(control: &DaemonControl) -> Result<ExitCode> {
    let Some(status) = control.status().await? else {
        output::line(not_running().with_advice());
        return Ok(ExitCode::FAILURE);
    };
    output::line(format_args!(
        "The daemon is running: process {}, version {}, {}.",
        status.process.pid,
        status.process.version,
        megabytes(status.memory_bytes)
    ));
    if !status.servers.is_empty() {
        let heading = ["SERVER", "STATE", "CLIENTS", "MEMORY", "DIRECTORY"];
        let table = output::table(heading, status.servers.iter().map(row));
        output::line(format_args!("\n{table}"));
    }
    for server in &status.servers {
        if let Some(error) = &server.last_error {
            let name = output::plain(&server.name);
            let error = output::indented(error, PLAIN, 2);
            output::line(format_args!("\nThe last error of \"{name}\":\n{error}"));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn row(server: &SharedServerStatus) -> [(anstyle::Style, String); 5] {
    let (style, state) = match server.state {
        SharedServerState::Running => (GOOD, "running"),
        SharedServerState::Starting => (CAUTION, "starting"),
        SharedServerState::Failed => (BAD, "failed"),
        _ => (FAINT, "stopped"),
    };
    [
        (STRONG, server.name.clone()),
        (style, state.into()),
        (PLAIN, server.clients.to_string()),
        (PLAIN, server.memory_bytes.map_or("-".into(), megabytes)),
        (FAINT, server.directory.clone().unwrap_or_default()),
    ]
}

fn megabytes(bytes: u64) -> String {
    format!("{} MB", bytes.div_ceil(1 << 20))
}
