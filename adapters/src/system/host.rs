//! This process's environment and the real file system.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use async_trait::async_trait;
use openclaw_mcp_core::ports::{Host, Locations, PathKind};
use openclaw_mcp_core::{Error, ErrorKind, Result};

use super::{blocking, files, platform};

pub(crate) struct SystemHost {
    overrides: HashMap<String, String>,
    locations: Locations,
}

fn variable(overrides: &HashMap<String, String>, name: &str) -> Option<String> {
    overrides.get(name).cloned().or_else(|| env::var(name).ok())
}

impl SystemHost {
    pub(crate) fn new(overrides: HashMap<String, String>) -> Result<Self> {
        let working_dir = env::current_dir().map_err(|cause| {
            Error::new(
                ErrorKind::Storage,
                format!("The working directory cannot be used: {cause}."),
            )
            .with_hint("Change to a directory that exists.")
        })?;
        let named_home = variable(&overrides, "HOME")
            .filter(|home| !home.trim().is_empty())
            .map(PathBuf::from);
        let home = working_dir.join(named_home.or_else(env::home_dir).unwrap_or_default());
        let locations = Locations::find(
            home,
            working_dir,
            |name| variable(&overrides, name),
            Path::exists,
        );
        Ok(Self {
            overrides,
            locations,
        })
    }
}

#[async_trait]
impl Host for SystemHost {
    fn variable(&self, name: &str) -> Option<String> {
        variable(&self.overrides, name)
    }

    fn inherited_variables(&self) -> Vec<(String, String)> {
        platform::INHERITED_VARIABLES
            .iter()
            .filter_map(|name| Some(((*name).into(), self.variable(name)?)))
            .collect()
    }

    fn locations(&self) -> &Locations {
        &self.locations
    }

    async fn read_text(&self, path: &Path, max_bytes: u64) -> Result<Option<String>> {
        let path = path.to_owned();
        blocking(move || files::read_text(&path, max_bytes)).await
    }

    async fn write_private(&self, path: &Path, text: &str) -> Result<()> {
        let (path, text) = (path.to_owned(), text.to_owned());
        blocking(move || files::write_private(&path, text.as_bytes())).await
    }

    async fn revise(&self, path: &Path, old: Option<&str>, new: &str) -> Result<()> {
        let (path, old, new) = (path.to_owned(), old.map(str::to_owned), new.to_owned());
        blocking(move || {
            let bytes = files::read(&path, u64::MAX)?;
            let replacement = files::stage(&path, &files::encode_like(bytes.as_deref(), &new))?;
            if bytes
                .as_deref()
                .map(|bytes| files::decode(&path, bytes))
                .transpose()?
                != old
            {
                return Err(Error::new(
                    ErrorKind::Conflict,
                    format!("{} has changed since it was read.", path.display()),
                )
                .with_hint("Try again."));
            }
            bytes
                .map(|bytes| super::backup::Backup::stage(&path, &bytes, false)?.commit())
                .transpose()?;
            replacement.commit()
        })
        .await
    }

    async fn is_same_file(&self, a: &Path, b: &Path) -> bool {
        a == b || fs::canonicalize(a).is_ok_and(|a| fs::canonicalize(b).is_ok_and(|b| a == b))
    }

    async fn list_directory(&self, path: &Path) -> Vec<PathBuf> {
        let path = path.to_owned();
        blocking(move || Ok(files::list(&path)))
            .await
            .unwrap_or_default()
    }

    async fn remove_file(&self, path: &Path) -> Result<()> {
        let path = path.to_owned();
        blocking(move || {
            fs::remove_file(&path).map_err(|cause| files::failure("remove", &path, &cause))
        })
        .await
    }

    #[cfg(feature = "stdio")]
    async fn run_secret_provider(
        &self,
        program: &openclaw_mcp_core::ports::StdioEndpoint,
        input: &str,
    ) -> Result<openclaw_mcp_core::Secret> {
        super::process::secret_output(program, input).await
    }

    // One `stat` costs less than the hop to a blocking thread would.
    async fn path_kind(&self, path: &Path) -> PathKind {
        match fs::metadata(path) {
            Ok(found) if found.is_file() => PathKind::File,
            Ok(found) if found.is_dir() => PathKind::Directory,
            Ok(_) => PathKind::Other,
            Err(_) => PathKind::Missing,
        }
    }

    async fn find_executable(
        &self,
        command: &str,
        search_path: Option<&str>,
        cwd: &Path,
    ) -> Option<PathBuf> {
        let (command, search_path, cwd) = (
            command.to_owned(),
            search_path.map(str::to_owned),
            cwd.to_owned(),
        );
        blocking(move || Ok(which::which_in(command, search_path, cwd).ok()))
            .await
            .ok()?
    }
}
