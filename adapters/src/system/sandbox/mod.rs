//! Starts a process in a sandbox. Core decides what is open, and each system's file enforces it.

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod linux;
#[cfg(any(target_os = "macos", all(test, unix)))]
#[cfg_attr(not(target_os = "macos"), expect(dead_code))]
mod macos;
#[cfg(not(any(
    all(target_os = "linux", target_pointer_width = "64"),
    target_os = "macos",
    windows
)))]
#[path = "other.rs"]
mod system;
#[cfg(windows)]
mod windows;

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use openclaw_mcp_core::ports::{Sandbox, StdioEndpoint};
use openclaw_mcp_core::{Error, ErrorKind, Result, Secret};
use tempfile::TempDir;
use tokio::process::Child;

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
use self::linux as system;
#[cfg(target_os = "macos")]
use self::macos as system;
#[cfg(windows)]
use self::windows as system;
use super::platform::{self, ProcessTree};
use super::{files, process};

/// Fails with `Unsupported` if this system cannot enforce a sandbox.
pub(crate) fn check() -> Result<()> {
    system::check()
}

/// Like [`process::start`]. It also gives the process's temporary directory, whose drop removes it.
///
/// Fails with `Unsupported`, and starts nothing, if this system cannot enforce every rule.
pub(crate) fn start(
    endpoint: &StdioEndpoint,
    sandbox: &Sandbox,
) -> Result<(Child, ProcessTree, TempDir)> {
    platform::create_private_directories(&sandbox.home)
        .map_err(|cause| files::failure("create", &sandbox.home, &cause))?;
    let (holder, temporary) = temporary_directory()
        .map_err(|cause| files::failure("create a directory in", &std::env::temp_dir(), &cause))?;

    let mut endpoint = endpoint.clone();
    let variable = Secret::new(temporary.to_string_lossy());
    endpoint.inherited_env.push(("TMPDIR".into(), variable));
    let mut sandbox = sandbox.clone();
    sandbox.writable.push(sandbox.home.clone());
    sandbox.writable.push(temporary);

    let confined = |program: &Path| system::confined_command(program, &sandbox);
    let (child, tree) = process::start_with(&endpoint, confined)?;
    Ok((child, tree, holder))
}

/// A directory to remove later, and the real path of an owner-only one in it.
fn temporary_directory() -> io::Result<(TempDir, PathBuf)> {
    let holder = tempfile::Builder::new().prefix("openclaw-mcp-").tempdir()?;
    let directory = holder.path().canonicalize()?.join("tmp");
    platform::create_private_directories(&directory)?;
    Ok((holder, directory))
}

/// The refusal to start a server whose sandbox would not hold.
fn unenforceable(reason: impl Display) -> Error {
    let message = format!("It cannot be started, as its sandbox cannot be enforced: {reason}.");
    Error::new(ErrorKind::Unsupported, message)
        .with_hint("Run it in a container, or take the sandbox out of its guards if you trust it.")
}
