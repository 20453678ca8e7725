//! Starts a configured program, never through a shell.

use std::path::Path;
use std::process::Stdio;

use openclaw_mcp_core::ports::StdioEndpoint;
use openclaw_mcp_core::{Error, ErrorKind, Result, Secret};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use super::platform::ProcessTree;

const MAX_SECRET_OUTPUT_BYTES: u64 = 1 << 20;

/// The child with its three streams piped, and the handle whose drop ends it and all that it starts.
pub(crate) fn start(endpoint: &StdioEndpoint) -> Result<(Child, ProcessTree)> {
    let cannot = |message: String| Error::new(ErrorKind::Unavailable, message);
    let (name, here) = (
        endpoint.command.expose(),
        std::env::current_dir().unwrap_or_default(),
    );
    let cwd: &Path = endpoint.cwd.as_deref().unwrap_or(&here);
    if endpoint.cwd.is_some() && !cwd.is_dir() {
        return Err(
            cannot(format!("Its cwd {} is not a directory.", cwd.display()))
                .with_hint("Create it, or correct the path."),
        );
    }
    // This also finds `npx.cmd` for `npx` on Windows.
    let program = which::which_in(name, endpoint.search_path(), cwd).map_err(|_| {
        Error::new(
            ErrorKind::NotFound,
            format!("The command \"{name}\" was not found, or is not executable."),
        )
    })?;
    let mut command = Command::new(program);
    command
        .args(endpoint.args.iter().map(Secret::expose))
        .env_clear()
        .kill_on_drop(true);
    command.envs(
        endpoint
            .inherited_env
            .iter()
            .chain(&endpoint.env)
            .map(|(name, value)| (name, value.expose())),
    );
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    if endpoint.cwd.is_some() {
        command.current_dir(cwd);
    }
    ProcessTree::start(&mut command).map_err(|cause| {
        cannot(format!(
            "The command \"{name}\" cannot be started: {cause}."
        ))
    })
}

/// What the program prints for this input, if it succeeds. Nothing that it prints reaches an error.
pub(crate) async fn secret_output(program: &StdioEndpoint, input: &str) -> Result<Secret> {
    let (mut child, _tree) =
        start(program).map_err(|error| Error::new(ErrorKind::Unavailable, error.with_advice()))?;
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let exchange = async {
        let _ = stdin?.write_all(input.as_bytes()).await;
        let (mut output, mut stderr, mut sink) = (String::new(), stderr?, tokio::io::sink());
        let mut stdout = stdout?.take(MAX_SECRET_OUTPUT_BYTES);
        let (read, _) = tokio::join!(
            stdout.read_to_string(&mut output),
            tokio::io::copy(&mut stderr, &mut sink)
        );
        (read.is_ok() && child.wait().await.ok()?.success()).then(|| Secret::new(output))
    };
    exchange.await.ok_or_else(|| {
        Error::new(
            ErrorKind::Unavailable,
            "The secret provider's program failed.",
        )
    })
}
