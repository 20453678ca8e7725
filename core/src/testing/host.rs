use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use async_trait::async_trait;

use crate::ports::{Host, Locations, PathKind};
use crate::{Error, ErrorKind, Result};

/// A machine with the home `/home/user`, the working directory `/project`, and `/bin` as its `PATH`.
/// A file that starts with `#!` is executable.
pub struct FakeHost {
    locations: Locations,
    variables: Mutex<BTreeMap<String, String>>,
    files: Mutex<BTreeMap<PathBuf, String>>,
}

impl Default for FakeHost {
    fn default() -> Self {
        Self {
            locations: Locations::find("/home/user".into(), "/project".into(), |_| None, |_| false),
            variables: Mutex::new([("PATH".into(), "/bin".into())].into()),
            files: Mutex::default(),
        }
    }
}

impl FakeHost {
    pub fn set_variable(&self, name: &str, value: &str) {
        self.variables
            .lock()
            .unwrap()
            .insert(name.into(), value.into());
    }

    pub fn set_file(&self, path: impl Into<PathBuf>, text: &str) {
        self.files.lock().unwrap().insert(path.into(), text.into());
    }

    pub fn file(&self, path: impl AsRef<Path>) -> Option<String> {
        self.files.lock().unwrap().get(path.as_ref()).cloned()
    }
}

#[async_trait]
impl Host for FakeHost {
    fn variable(&self, name: &str) -> Option<String> {
        self.variables.lock().unwrap().get(name).cloned()
    }

    fn inherited_variables(&self) -> Vec<(String, String)> {
        self.variable("PATH")
            .map(|path| ("PATH".into(), path))
            .into_iter()
            .collect()
    }

    fn locations(&self) -> &Locations {
        &self.locations
    }

    async fn read_text(&self, path: &Path, max_bytes: u64) -> Result<Option<String>> {
        match self.file(path) {
            Some(text) if text.len() as u64 > max_bytes => Err(Error::new(
                ErrorKind::LimitExceeded,
                "The file is too large.",
            )),
            text => Ok(text.map(|text| text.trim_start_matches('\u{feff}').into())),
        }
    }

    async fn write_private(&self, path: &Path, text: &str) -> Result<()> {
        self.set_file(path, text);
        Ok(())
    }

    async fn revise(&self, path: &Path, old: Option<&str>, new: &str) -> Result<()> {
        old.inspect(|old| self.set_file(path.with_added_extension("bak"), old));
        self.write_private(path, new).await
    }

    async fn list_directory(&self, path: &Path) -> Vec<PathBuf> {
        self.files
            .lock()
            .unwrap()
            .keys()
            .filter(|file| file.parent() == Some(path))
            .cloned()
            .collect()
    }

    async fn remove_file(&self, path: &Path) -> Result<()> {
        self.files.lock().unwrap().remove(path);
        Ok(())
    }

    async fn path_kind(&self, path: &Path) -> PathKind {
        match self
            .files
            .lock()
            .unwrap()
            .keys()
            .find(|file| file.starts_with(path))
        {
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
        let directories = if command.contains('/') {
            ""
        } else {
            search_path?
        };
        let mut candidates = directories
            .split(':')
            .map(|directory| cwd.join(directory).join(command));
        candidates.find(|path| self.file(path).is_some_and(|text| text.starts_with("#!")))
    }
}
