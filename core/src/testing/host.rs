//! A machine in memory.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use tokio::sync::watch;

use crate::base::sync::Guarded;
use crate::ports::{Host, Locations, NextChange, PathKind};
use crate::{Error, ErrorKind, Result};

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
        self.files.lock().get(path.as_ref()).cloned()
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
        for file in self.files.lock().keys() {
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
