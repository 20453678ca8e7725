//! A machine in memory.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use tokio::sync::watch;

use crate::base::sync::Guarded;
use crate::ports::{Host, Locations, NextChange, PathKind};
use crate::{Error, ErrorKind, Result, Secret};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// A machine with the home `/home/user`, the working directory `/project`, and `/bin` as its
/// `PATH`.
///
/// A file that starts with `#!` is executable. A directory exists if it holds a file.
pub struct FakeHost {
    locations: Locations,
    variables: Guarded<BTreeMap<String, String>>,
    files: Guarded<BTreeMap<PathBuf, String>>,
    file_changed: watch::Sender<()>,
    /// Each link with its absolute target.
    links: Guarded<BTreeMap<PathBuf, PathBuf>>,
    commands: Guarded<BTreeMap<String, FakeCommand>>,
    command_runs: Guarded<usize>,
}

/// A command that prints a secret.
#[derive(Clone)]
pub struct FakeCommand {
    /// How long it takes.
    pub ms: u64,
    /// `None` if it fails.
    pub output: Option<String>,
}

impl Default for FakeHost {
    fn default() -> Self {
        let no_variable = |_: &str| None;
        let nothing_exists = |_: &Path| false;
        Self {
            locations: Locations::find(
                "/home/user".into(),
                "/project".into(),
                no_variable,
                nothing_exists,
            ),
            variables: Guarded::new([("PATH".into(), "/bin".into())].into()),
            files: Guarded::default(),
            file_changed: watch::Sender::new(()),
            links: Guarded::default(),
            commands: Guarded::default(),
            command_runs: Guarded::default(),
        }
    }
}

impl FakeHost {
    pub fn set_variable(&self, name: &str, value: &str) {
        self.variables.lock().insert(name.into(), value.into());
    }

    pub fn set_file(&self, path: impl Into<PathBuf>, text: &str) {
        self.files.lock().insert(path.into(), text.into());
        self.file_changed.send_replace(());
    }

    pub fn file(&self, path: impl AsRef<Path>) -> Option<String> {
        let path = self.behind_links(path.as_ref());
        self.files.lock().get(&path).cloned()
    }

    /// Makes a symbolic link, which is followed only for reading.
    pub fn set_link(&self, path: impl Into<PathBuf>, target: impl Into<PathBuf>) {
        self.links.lock().insert(path.into(), target.into());
    }

    pub fn set_command(&self, program: &str, command: FakeCommand) {
        self.commands.lock().insert(program.into(), command);
    }

    /// How often the command of a secret was run.
    pub fn command_runs(&self) -> usize {
        *self.command_runs.lock()
    }

    fn behind_links(&self, path: &Path) -> PathBuf {
        let links = self.links.lock();
        let mut real = PathBuf::new();
        for component in path.components() {
            real.push(component);
            if let Some(target) = links.get(&real) {
                real.clone_from(target);
            }
        }
        real
    }

    async fn refuse_directory(&self, path: &Path) -> Result<()> {
        if self.path_kind(path).await == PathKind::Directory {
            return Err(Error::new(
                ErrorKind::Storage,
                format!("{} is a directory.", path.display()),
            ));
        }
        Ok(())
    }
}

#[async_trait]
impl Host for FakeHost {
    fn variable(&self, name: &str) -> Option<String> {
        self.variables.lock().get(name).cloned()
    }

    fn inherited_variables(&self) -> Vec<(String, String)> {
        match self.variable("PATH") {
            Some(path) => vec![("PATH".into(), path)],
            None => Vec::new(),
        }
    }

    fn locations(&self) -> &Locations {
        &self.locations
    }

    async fn read_text(&self, path: &Path, max_bytes: u64) -> Result<Option<String>> {
        self.refuse_directory(path).await?;
        let Some(text) = self.file(path) else {
            return Ok(None);
        };
        if text.len() as u64 > max_bytes {
            return Err(Error::new(
                ErrorKind::LimitExceeded,
                "The file is too large.",
            ));
        }
        Ok(Some(
            text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text).into(),
        ))
    }

    async fn write_private(&self, path: &Path, text: &str) -> Result<()> {
        self.refuse_directory(path).await?;
        self.set_file(path, text);
        Ok(())
    }

    async fn revise(&self, path: &Path, old: Option<&str>, new: &str) -> Result<()> {
        let stored = self.file(path);
        self.revise_private(path, old, new).await?;
        if let Some(stored) = stored {
            self.set_file(path.with_added_extension("bak"), &stored);
        }
        Ok(())
    }

    async fn revise_private(&self, path: &Path, old: Option<&str>, new: &str) -> Result<()> {
        if self.read_text(path, u64::MAX).await?.as_deref() != old {
            let message = format!("{} has changed since it was read.", path.display());
            return Err(Error::new(ErrorKind::Conflict, message));
        }
        let mut text = new.to_owned();
        if let Some(stored) = self.file(path)
            && stored.starts_with(BYTE_ORDER_MARK)
        {
            text.insert(0, BYTE_ORDER_MARK);
        }
        self.set_file(path, &text);
        Ok(())
    }

    async fn list_directory(&self, path: &Path) -> Vec<PathBuf> {
        let mut entries = Vec::new();
        let links: Vec<PathBuf> = self.links.lock().keys().cloned().collect();
        for file in self.files.lock().keys().chain(&links) {
            if let Ok(below) = file.strip_prefix(path)
                && let Some(name) = below.iter().next()
            {
                entries.push(path.join(name));
            }
        }
        entries.dedup();
        entries
    }

    async fn remove_file(&self, path: &Path) -> Result<()> {
        self.file_changed.send_replace(());
        match self.files.lock().remove(path) {
            Some(_) => Ok(()),
            None => Err(Error::new(
                ErrorKind::Storage,
                format!("{} is not a file.", path.display()),
            )),
        }
    }

    /// A change of any file ends the watch.
    async fn watch_files(&self, _paths: &[PathBuf]) -> Option<NextChange> {
        let mut changes = self.file_changed.subscribe();
        Some(Box::pin(async move {
            changes.changed().await.ok();
        }))
    }

    async fn path_kind(&self, path: &Path) -> PathKind {
        match self.files.lock().keys().find(|file| file.starts_with(path)) {
            Some(file) if file == path => PathKind::File,
            Some(_) => PathKind::Directory,
            None => PathKind::Missing,
        }
    }

    async fn real_path(&self, path: &Path) -> Result<Option<PathBuf>> {
        let real = self.behind_links(path);
        let exists = self.path_kind(&real).await != PathKind::Missing;
        Ok(exists.then_some(real))
    }

    async fn read_start(&self, path: &Path, max_bytes: u64) -> Vec<u8> {
        let mut bytes = self.file(path).unwrap_or_default().into_bytes();
        bytes.truncate(max_bytes as usize);
        bytes
    }

    async fn run_secret_command(&self, program: &Secret, _: &[Secret], _: usize) -> Result<Secret> {
        *self.command_runs.lock() += 1;
        let failure = || Error::new(ErrorKind::Unavailable, "It is locked.");
        let command = self.commands.lock().get(program.expose()).cloned();
        let command = command.ok_or_else(failure)?;
        super::pass(command.ms).await;
        command.output.map(Secret::new).ok_or_else(failure)
    }

    async fn find_executable(
        &self,
        command: &str,
        search_path: Option<&str>,
        cwd: &Path,
    ) -> Option<PathBuf> {
        let is_executable =
            |path: &PathBuf| self.file(path).is_some_and(|text| text.starts_with("#!"));
        if command.contains('/') {
            return Some(cwd.join(command)).filter(is_executable);
        }
        let directories = search_path?.split(':');
        directories
            .map(|directory| cwd.join(directory).join(command))
            .find(is_executable)
    }
}

#[cfg(test)]
#[tokio::test]
async fn honours_the_host_contract() {
    let host = FakeHost::default();
    host.set_variable(super::contract::HOST_VARIABLE, "set");
    host.set_file("/scratch/bin/program", "#!");
    super::contract::host(&host, Path::new("/scratch")).await;
}
