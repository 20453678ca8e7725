//! The daemon as a service of the user's, which the system starts at each login.

mod launchd;
mod logon_task;
mod systemd;
#[cfg(test)]
#[cfg(unix)]
mod tests;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::time::Duration;
use std::{env, io};

use openclaw_mcp_core::display::excerpt;
use openclaw_mcp_core::ports::Locations;
use openclaw_mcp_core::{Error, ErrorKind, Result};
use tokio::process::Command;
use tokio::time::{sleep, timeout};

use super::address::Address;
use crate::mcp::wire::unavailable;
use crate::system::files;

const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REPEATS: usize = 40;
const REPEAT_INTERVAL: Duration = Duration::from_millis(250);
const LONGEST_QUOTE: usize = 500;

/// What differs between service managers.
trait Manager: Send + Sync {
    /// The program that controls services.
    fn program(&self) -> &'static str;
    /// The file that describes the service.
    fn file(&self) -> PathBuf;
    /// That file's content, for a command whose words have no control characters.
    fn describe(&self, command: &[&str]) -> Vec<u8>;
    /// What makes the manager take the file.
    fn registering(&self) -> Vec<Step>;
    fn starting(&self) -> Vec<Step>;
    /// What stops the service, and makes the manager forget it.
    fn removing(&self) -> Vec<Step>;
    /// Where a user learns why the service fails.
    fn where_to_look(&self) -> String;
}

/// One run of the manager's program.
struct Step {
    arguments: Vec<String>,
    /// Whether it fails when there is nothing to do.
    may_fail: bool,
    /// The exit codes with which the manager says that it is not ready yet.
    busy_codes: &'static [i32],
}

impl Step {
    fn required(arguments: &[&str]) -> Self {
        Self {
            arguments: arguments.iter().map(ToString::to_string).collect(),
            may_fail: false,
            busy_codes: &[],
        }
    }

    fn optional(arguments: &[&str]) -> Self {
        Self {
            may_fail: true,
            ..Self::required(arguments)
        }
    }

    fn repeated_on(self, busy_codes: &'static [i32]) -> Self {
        Self { busy_codes, ..self }
    }
}

/// The service of one config, whether or not it is installed.
pub(super) struct Service {
    manager: Box<dyn Manager>,
    search_path: Option<OsString>,
}

impl Service {
    pub(super) fn of_this_system(locations: &Locations, address: &Address) -> Self {
        let name = format!("openclaw-mcp-{}", address.id);
        let manager: Box<dyn Manager> = if cfg!(windows) {
            Box::new(logon_task::LogonTask::new(name, address))
        } else if cfg!(target_os = "macos") {
            Box::new(launchd::Launchd::new(name, &locations.user_home))
        } else {
            let named = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
            let config_home = match named {
                Some(path) if path.is_absolute() => path,
                _ => locations.user_home.join(".config"),
            };
            Box::new(systemd::Systemd::new(&name, &config_home))
        };
        Self {
            manager,
            search_path: env::var_os("PATH"),
        }
    }

    pub(super) fn file(&self) -> PathBuf {
        self.manager.file()
    }

    pub(super) fn is_installed(&self) -> bool {
        self.file().exists()
    }

    pub(super) fn where_to_look(&self) -> String {
        self.manager.where_to_look()
    }

    /// Leaves no new file behind if the manager refuses it.
    pub(super) async fn register(&self, command: &[OsString]) -> Result<()> {
        let words = plain_words(command)?;
        let program = self.program()?;
        let was_installed = self.is_installed();
        files::write_private(&self.file(), &self.manager.describe(&words))?;
        let outcome = run_all(&program, self.manager.registering()).await;
        if outcome.is_err() && !was_installed {
            files::remove_or_log(&self.file());
        }
        outcome
    }

    pub(super) async fn start(&self) -> Result<()> {
        run_all(&self.program()?, self.manager.starting()).await
    }

    pub(super) async fn remove(&self) -> Result<()> {
        run_all(&self.program()?, self.manager.removing()).await?;
        let file = self.file();
        files::remove(&file).map_err(|cause| files::failure("remove", &file, &cause))
    }

    fn program(&self) -> Result<PathBuf> {
        let name = self.manager.program();
        which::which_in(name, self.search_path.as_ref(), "/").map_err(|_| {
            let message = format!("This system has no {name}, which manages a user's services.");
            Error::new(ErrorKind::Unsupported, message)
                .with_hint("Start the daemon from your login script instead.")
        })
    }
}

/// No manager's file can hold every character that a path may have.
fn plain_words(command: &[OsString]) -> Result<Vec<&str>> {
    let mut words = Vec::new();
    for word in command {
        match word.to_str() {
            Some(text) if !text.contains(char::is_control) => words.push(text),
            _ => {
                let message = format!("A service cannot be given the path {word:?}.");
                return Err(Error::new(ErrorKind::InvalidInput, message)
                    .with_hint("Use a path that is plain text."));
            }
        }
    }
    Ok(words)
}

async fn run_all(program: &Path, steps: Vec<Step>) -> Result<()> {
    for step in steps {
        match run(program, &step).await {
            Err(error) if !step.may_fail => return Err(error),
            Err(error) => tracing::debug!(%error, "a step had nothing to do"),
            Ok(()) => {}
        }
    }
    Ok(())
}

async fn run(program: &Path, step: &Step) -> Result<()> {
    let running = output_once_ready(program, step);
    let reason = match timeout(COMMAND_TIMEOUT, running).await {
        Ok(Ok(output)) if output.status.success() => return Ok(()),
        Ok(Ok(output)) => {
            let words = String::from_utf8_lossy(&output.stderr);
            let words = excerpt(words.trim(), LONGEST_QUOTE);
            format!("ended with {}. {words}", output.status)
        }
        Ok(Err(cause)) => format!("cannot be run: {cause}."),
        Err(_) => format!("did not end within {} s.", COMMAND_TIMEOUT.as_secs()),
    };
    let command_line = format!("{} {}", program.display(), step.arguments.join(" "));
    Err(unavailable(format!("`{command_line}` {reason}")))
}

async fn output_once_ready(program: &Path, step: &Step) -> io::Result<Output> {
    let mut command = Command::new(program);
    command
        .args(&step.arguments)
        .stdin(Stdio::null())
        .kill_on_drop(true);
    for _ in 0..MAX_REPEATS {
        let output = command.output().await?;
        let is_busy = output
            .status
            .code()
            .is_some_and(|code| step.busy_codes.contains(&code));
        if !is_busy {
            return Ok(output);
        }
        sleep(REPEAT_INTERVAL).await;
    }
    command.output().await
}

fn escape_xml(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
