//! The machine that core runs on.

use std::path::{Path, PathBuf};

use async_trait::async_trait;

use super::{Locations, NextChange, StdioEndpoint};
use crate::{Error, ErrorKind, Result, Secret};

/// What a path leads to, after symbolic links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PathKind {
    /// Nothing, or nothing that this user may look at.
    Missing,
    /// A regular file.
    File,
    /// A directory.
    Directory,
    /// A device, a pipe or a socket.
    Other,
}

/// Environment variables and files. Core passes absolute paths only.
#[async_trait]
pub trait Host: Send + Sync {
    /// A variable of this process.
    fn variable(&self, name: &str) -> Option<String>;

    /// The few variables that every stdio server inherits on this platform.
    fn inherited_variables(&self) -> Vec<(String, String)>;

    /// Where OpenClaw keeps its files.
    fn locations(&self) -> &Locations;

    /// A text file without its byte-order mark, or `None` if there is none. Fails past `max_bytes`.
    async fn read_text(&self, path: &Path, max_bytes: u64) -> Result<Option<String>>;

    /// Replaces a file in one durable step, for its owner alone to read.
    /// Creates missing directories.
    async fn write_private(&self, path: &Path, text: &str) -> Result<()>;

    /// Replaces another program's file, keeping its byte-order mark, and its old content as `.bak`.
    /// Fails with `Conflict` unless it still holds `old`, or with `None` does not exist.
    async fn revise(&self, path: &Path, old: Option<&str>, new: &str) -> Result<()>;

    /// Like [`Self::revise`], for a file of secrets: no `.bak` keeps a secret that was removed.
    ///
    /// A host that shares its files with other writers must compare and replace under one lock.
    async fn revise_private(&self, path: &Path, old: Option<&str>, new: &str) -> Result<()> {
        if self.read_text(path, u64::MAX).await?.as_deref() != old {
            let message = format!("{} has changed since it was read.", path.display());
            return Err(Error::new(ErrorKind::Conflict, message));
        }
        self.write_private(path, new).await
    }

    /// Whether both paths lead to one file.
    async fn is_same_file(&self, a: &Path, b: &Path) -> bool {
        a == b
    }

    /// Tells a directory from one that takes its path while a process is still in the first.
    async fn directory_id(&self, _path: &Path) -> Option<String> {
        None
    }

    /// The paths of what a directory holds. Empty if it cannot be read.
    async fn list_directory(&self, path: &Path) -> Vec<PathBuf>;

    /// Removes a file.
    async fn remove_file(&self, path: &Path) -> Result<()>;

    /// What the path leads to.
    async fn path_kind(&self, path: &Path) -> PathKind;

    /// The path without symbolic links, or `None` if it leads to nothing.
    async fn real_path(&self, _path: &Path) -> Result<Option<PathBuf>> {
        Err(Error::unsupported("sandboxes"))
    }

    /// Up to `max_bytes` from the start of a regular file. Empty if it cannot be read.
    async fn read_start(&self, _path: &Path, _max_bytes: u64) -> Vec<u8> {
        Vec::new()
    }

    /// The executable file that `command` names, looked up in `search_path` if it is a bare name.
    async fn find_executable(
        &self,
        command: &str,
        search_path: Option<&str>,
        cwd: &Path,
    ) -> Option<PathBuf>;

    /// Watches files, which need not exist yet. With `None`, core reads them twice a second.
    async fn watch_files(&self, _paths: &[PathBuf]) -> Option<NextChange> {
        None
    }

    /// Runs a command that prints a secret, and returns its stdout. Fails past `max_bytes`.
    ///
    /// It runs in the user's home, with this process's variables and no input. Dropping the future
    /// ends it. An error holds nothing that it printed.
    async fn run_secret_command(
        &self,
        _program: &Secret,
        _args: &[Secret],
        _max_bytes: usize,
    ) -> Result<Secret> {
        Err(Error::unsupported("secrets that come from a command"))
    }

    /// Runs the program of a secret provider with `input` on its stdin, and returns its stdout.
    /// Dropping the future ends the program.
    async fn run_secret_provider(&self, _program: &StdioEndpoint, _input: &str) -> Result<Secret> {
        Err(Error::unsupported("secret providers that run a program"))
    }
}
