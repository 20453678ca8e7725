//! Runs a command that prints a secret, such as a password manager's.

use std::collections::HashMap;
use std::path::Path;
use std::process::Stdio;

use openclaw_mcp_core::{Error, ErrorKind, Result, Secret};
use tokio::process::Command;

use super::platform::ProcessTree;
use super::process::read_at_most;

/// What the command prints, if it succeeds. Nothing that it prints reaches an error.
///
/// It gets all of our environment, in which password managers find their session or their agent.
pub(super) async fn output(
    program: &Path,
    args: &[Secret],
    variables: &HashMap<String, String>,
    cwd: &Path,
    max_bytes: usize,
) -> Result<Secret> {
    let mut command = Command::new(program);
    command
        .args(args.iter().map(Secret::expose))
        .envs(variables)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true);
    if cwd.is_dir() {
        command.current_dir(cwd);
    }
    let (mut child, tree) = ProcessTree::start(&mut command)
        .map_err(|cause| failure(format!("It cannot be started: {cause}.")))?;
    let stdout = child.stdout.take();
    let success = async {
        let status = child.wait().await;
        // What it has left behind could keep its output open.
        drop(tree);
        match status {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => Err(failure(format!("It ended with {status}."))),
            Err(cause) => Err(failure(format!("Its end was not seen: {cause}."))),
        }
    };
    let (bytes, ()) = tokio::try_join!(read_at_most(stdout, max_bytes), success)?;
    match String::from_utf8(bytes) {
        Ok(text) => Ok(Secret::new(text)),
        Err(_) => Err(failure("It did not print UTF-8 text.".into())),
    }
}

pub(super) fn failure(message: String) -> Error {
    Error::new(ErrorKind::Unavailable, message)
}
