//! Starts a configured program, never through a shell.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use openclaw_mcp_core::ports::StdioEndpoint;
use openclaw_mcp_core::{Error, ErrorKind, Result, Secret};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStdout, Command};

use super::platform::{ProcessTree, find_program};

const MAX_SECRET_OUTPUT_BYTES: usize = 1 << 20;

/// The child with its three streams piped, and the handle whose drop ends it and all that it
/// starts.
///
/// Fails with `NotFound` if there is no such command.
pub(crate) fn start(endpoint: &StdioEndpoint) -> Result<(Child, ProcessTree)> {
    start_with(endpoint, |program| Ok(Command::new(program)))
}

/// Like [`start`], with the command that `command_for` makes for the program.
pub(super) fn start_with(
    endpoint: &StdioEndpoint,
    command_for: impl FnOnce(&Path) -> Result<Command>,
) -> Result<(Child, ProcessTree)> {
    let name = endpoint.command.expose();
    let cwd = match &endpoint.cwd {
        Some(cwd) if cwd.is_dir() => cwd.clone(),
        Some(cwd) => {
            let message = format!("Its cwd {} is not a directory.", cwd.display());
            return Err(Error::new(ErrorKind::Unavailable, message)
                .with_hint("Create it, or correct the path."));
        }
        None => default_cwd(),
    };
    let Some(program) = find_program(name, endpoint.search_path(), &cwd) else {
        let message = format!("The command \"{name}\" was not found, or is not executable.");
        return Err(Error::new(ErrorKind::NotFound, message));
    };
    let mut command = command_for(&program)?;
    command
        .args(endpoint.args.iter().map(Secret::expose))
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    for (name, value) in endpoint.inherited_env.iter().chain(&endpoint.env) {
        command.env(name, value.expose());
    }
    if cwd.is_dir() {
        command.current_dir(cwd);
    }
    ProcessTree::start(&mut command).map_err(|cause| {
        let message = format!("The command \"{name}\" cannot be started: {cause}.");
        Error::new(ErrorKind::Unavailable, message)
    })
}

/// The directory that this process started in, or the home if that is gone.
fn default_cwd() -> PathBuf {
    match std::env::current_dir() {
        Ok(directory) if directory.is_dir() => directory,
        _ => std::env::home_dir().unwrap_or_default(),
    }
}

/// What the program prints for this input, if it succeeds. Nothing that it prints reaches an error.
pub(crate) async fn secret_output(program: &StdioEndpoint, input: &str) -> Result<Secret> {
    let (mut child, _tree) =
        start(program).map_err(|error| Error::new(ErrorKind::Unavailable, error.with_advice()))?;
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let writing = async {
        if let Some(mut stdin) = stdin
            && let Err(cause) = stdin.write_all(input.as_bytes()).await
        {
            tracing::debug!("A secret provider did not read its input: {cause}.");
        }
        Ok(())
    };
    // Stderr is drained so that a talkative program does not block on it.
    let draining = async {
        if let Some(mut stderr) = stderr
            && let Err(cause) = tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await
        {
            tracing::debug!("A secret provider's stderr cannot be read: {cause}.");
        }
        Ok(())
    };
    let reading = read_at_most(stdout, MAX_SECRET_OUTPUT_BYTES);
    let (bytes, (), ()) = tokio::try_join!(reading, writing, draining)?;
    match (child.wait().await, String::from_utf8(bytes)) {
        (Ok(status), Ok(text)) if status.success() => Ok(Secret::new(text)),
        _ => Err(Error::new(
            ErrorKind::Unavailable,
            "The secret provider's program failed.",
        )),
    }
}

/// All that a child prints. Fails as soon as that is past the limit.
pub(super) async fn read_at_most(stdout: Option<ChildStdout>, max_bytes: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(stdout) = stdout {
        let mut stdout = stdout.take(max_bytes as u64 + 1);
        if let Err(cause) = stdout.read_to_end(&mut bytes).await {
            let message = format!("Its output cannot be read: {cause}.");
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
    }
    if bytes.len() > max_bytes {
        let message = format!("It printed more than {} KiB.", max_bytes >> 10);
        return Err(Error::new(ErrorKind::LimitExceeded, message));
    }
    Ok(bytes)
}
