//! This process's environment and the real file system.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{env, fs};

use async_trait::async_trait;
use openclaw_mcp_core::ports::{Host, Locations, NextChange, PathKind};
use openclaw_mcp_core::{Error, ErrorKind, Result};
use tokio::sync::Semaphore;

use super::backup::{Backup, NewestBackup};
use super::lock::FileLock;
use super::watch::{Changes, next_change};
use super::{blocking, files, platform};

/// A proxy looks for all its servers' programs at once, and each search takes a thread.
const MAX_SEARCHES_AT_ONCE: usize = 2;

pub(crate) struct SystemHost {
    overrides: HashMap<String, String>,
    locations: Locations,
    program_searches: Semaphore,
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
            program_searches: Semaphore::new(MAX_SEARCHES_AT_ONCE),
        })
    }
}

#[async_trait]
impl Host for SystemHost {
    fn variable(&self, name: &str) -> Option<String> {
        variable(&self.overrides, name)
    }

    fn inherited_variables(&self) -> Vec<(String, String)> {
        let mut inherited = Vec::new();
        for name in platform::INHERITED_VARIABLES {
            if let Some(value) = self.variable(name) {
                inherited.push((name.to_string(), value));
            }
        }
        inherited
    }

    fn locations(&self) -> &Locations {
        &self.locations
    }

    async fn read_text(&self, path: &Path, max_bytes: u64) -> Result<Option<String>> {
        let path = path.to_owned();
        blocking(move || files::read_text(&path, max_bytes)).await
    }

    async fn write_private(&self, path: &Path, text: &str) -> Result<()> {
        let path = path.to_owned();
        let text = text.to_owned();
        blocking(move || files::write_private(&path, text.as_bytes())).await
    }

    async fn revise(&self, path: &Path, old: Option<&str>, new: &str) -> Result<()> {
        let path = path.to_owned();
        let old = old.map(str::to_owned);
        let new = new.to_owned();
        blocking(move || revise(&path, old, &new, OldContent::BackUp)).await
    }

    async fn revise_private(&self, path: &Path, old: Option<&str>, new: &str) -> Result<()> {
        let path = path.to_owned();
        let old = old.map(str::to_owned);
        let new = new.to_owned();
        blocking(move || revise(&path, old, &new, OldContent::Discard)).await
    }

    async fn is_same_file(&self, a: &Path, b: &Path) -> bool {
        match (fs::canonicalize(a), fs::canonicalize(b)) {
            (Ok(real_a), Ok(real_b)) => real_a == real_b,
            _ => a == b,
        }
    }

    async fn directory_id(&self, path: &Path) -> Option<String> {
        platform::directory_id(path)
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
            files::remove(&path).map_err(|cause| files::failure("remove", &path, &cause))
        })
        .await
    }

    async fn watch_files(&self, paths: &[PathBuf]) -> Option<NextChange> {
        next_change(paths.to_vec(), Changes::Any).await
    }

    #[cfg(feature = "stdio")]
    async fn run_secret_provider(
        &self,
        program: &openclaw_mcp_core::ports::StdioEndpoint,
        input: &str,
    ) -> Result<openclaw_mcp_core::Secret> {
        super::process::secret_output(program, input).await
    }

    #[cfg(feature = "stdio")]
    async fn run_secret_command(
        &self,
        program: &openclaw_mcp_core::Secret,
        args: &[openclaw_mcp_core::Secret],
        max_bytes: usize,
    ) -> Result<openclaw_mcp_core::Secret> {
        use super::secret_command::{failure, output};

        let home = &self.locations.user_home;
        let search_path = self.variable("PATH");
        let found = self.find_executable(program.expose(), search_path.as_deref(), home);
        match found.await {
            Some(program) => output(&program, args, &self.overrides, home, max_bytes).await,
            None => Err(failure("Its program was not found on PATH.".into())),
        }
    }

    async fn real_path(&self, path: &Path) -> Result<Option<PathBuf>> {
        Ok(fs::canonicalize(path).ok())
    }

    async fn read_start(&self, path: &Path, max_bytes: u64) -> Vec<u8> {
        let mut bytes = Vec::new();
        if path.is_file()
            && let Ok(file) = fs::File::open(path)
            && let Err(cause) = file.take(max_bytes).read_to_end(&mut bytes)
        {
            tracing::debug!("{}", files::failure("read", path, &cause));
        }
        bytes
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
        let _turn = self.program_searches.acquire().await.ok()?;
        let command = command.to_owned();
        let search_path = search_path.map(str::to_owned);
        let cwd = cwd.to_owned();
        blocking(move || {
            Ok(platform::find_program(
                &command,
                search_path.as_deref(),
                &cwd,
            ))
        })
        .await
        .ok()?
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum OldContent {
    BackUp,
    Discard,
}

fn revise(path: &Path, expected: Option<String>, new: &str, old: OldContent) -> Result<()> {
    // Writers that come through different links must meet at one lock.
    let target = files::link_target(path);
    let _lock = FileLock::acquire(&target)?;
    files::remove_abandoned(&target);
    let old_bytes = files::read(path, u64::MAX)?;
    let old_text = match &old_bytes {
        Some(bytes) => Some(files::decode(path, bytes)?),
        None => None,
    };
    if old_text != expected {
        let message = format!("{} has changed since it was read.", path.display());
        return Err(Error::new(ErrorKind::Conflict, message).with_hint("Try again."));
    }
    let replacement = files::stage(path, &files::encode_like(old_bytes.as_deref(), new))?;
    if let Some(bytes) = &old_bytes
        && old == OldContent::BackUp
    {
        Backup::stage(path, bytes, NewestBackup::Bak)?.commit()?;
    }
    replacement.commit()
}

#[cfg(test)]
#[tokio::test]
async fn honours_the_host_contract() {
    use openclaw_mcp_core::testing::contract;

    let scratch = tempfile::tempdir().unwrap();
    let program = scratch
        .path()
        .join("bin/program")
        .with_extension(env::consts::EXE_EXTENSION);
    fs::create_dir(scratch.path().join("bin")).unwrap();
    // A copy of this test is an executable on every system.
    fs::copy(env::current_exe().unwrap(), program).unwrap();
    let host = SystemHost::new([(contract::HOST_VARIABLE.into(), "set".into())].into()).unwrap();
    contract::host(&host, scratch.path()).await;
}
