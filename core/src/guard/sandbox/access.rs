//! The paths that a sandbox opens, and those that it never does.
//!
//! A system can open a directory only with all that is in it. So a path stays closed if something
//! in it has to.

use std::path::{Path, PathBuf};

use crate::definition::variables::gateway_dotenv;
use crate::ports::Host;
use crate::{Error, ErrorKind, Result, SandboxGuard};

const MAX_ALLOWED_PATHS: usize = 256;
pub(super) const OWN_DIRECTORY: &str = "openclaw-mcp";

/// The parts of the state directory that hold secrets, or that decide what runs.
const PRIVATE_STATE: &[&str] = &[
    ".env",
    "agents",
    "credentials",
    "devices",
    "identity",
    OWN_DIRECTORY,
    "state",
];

/// The rules of one sandbox, while they are gathered. Every path in it is real.
pub(super) struct Access<'a> {
    pub host: &'a dyn Host,
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// Opened as a whole only if the user asks for that.
    homes: Vec<PathBuf>,
    /// Never opened as a whole. It holds the agent's workspace too, and often a Node.
    state_dir: PathBuf,
    own_directory: PathBuf,
    config: PathBuf,
    /// Never opened, not even in part.
    private: Vec<PathBuf>,
}

impl<'a> Access<'a> {
    /// Nothing is open yet.
    pub(super) async fn new(host: &'a dyn Host) -> Result<Self> {
        let locations = host.locations();
        let mut private = vec![locations.config_path.clone(), gateway_dotenv(locations)];
        for name in PRIVATE_STATE {
            private.push(locations.state_dir.join(name));
        }
        for path in &mut private {
            *path = real_once_created(host, path).await?;
        }
        let own_directory = locations.state_dir.join(OWN_DIRECTORY);
        Ok(Self {
            host,
            readable: Vec::new(),
            writable: Vec::new(),
            homes: vec![
                real_once_created(host, &locations.user_home).await?,
                real_once_created(host, &locations.home).await?,
            ],
            state_dir: real_once_created(host, &locations.state_dir).await?,
            own_directory: real_once_created(host, &own_directory).await?,
            config: real_once_created(host, &locations.config_path).await?,
            private,
        })
    }

    /// Our directory in the state directory.
    pub(super) fn own_directory(&self) -> &Path {
        &self.own_directory
    }

    pub(super) fn may_read(&self, real: &Path) -> bool {
        self.may_write(real) || self.readable.iter().any(|open| real.starts_with(open))
    }

    pub(super) fn may_write(&self, real: &Path) -> bool {
        self.writable.iter().any(|open| real.starts_with(open))
    }

    /// Whether it is a home, the state directory, or a private part of that.
    pub(super) fn is_closed(&self, real: &Path) -> bool {
        self.closed().any(|closed| closed == real)
    }

    /// Whether it is, or holds, something that [`Self::is_closed`].
    pub(super) fn holds_closed(&self, real: &Path) -> bool {
        self.closed().any(|closed| closed.starts_with(real))
    }

    /// Whether it may be a backup of the config, or a file that the config includes.
    ///
    /// In a top directory such as `/etc`, only the names that start like the config's count.
    pub(super) fn is_beside_config(&self, real: &Path) -> bool {
        let is_in_top_directory = self.config.components().count() <= 3;
        if is_in_top_directory {
            let config = self.config.to_string_lossy();
            return real.to_string_lossy().starts_with(&*config);
        }
        real.parent() == self.config.parent()
    }

    fn closed(&self) -> impl Iterator<Item = &PathBuf> {
        self.homes
            .iter()
            .chain([&self.state_dir])
            .chain(&self.private)
    }

    /// What of ours would be opened with this path.
    fn private_part_of(&self, real: &Path) -> Option<&PathBuf> {
        if self.state_dir.starts_with(real) {
            return Some(&self.state_dir);
        }
        let overlaps = |private: &&PathBuf| private.starts_with(real) || real.starts_with(private);
        self.private.iter().find(overlaps)
    }

    /// Opens the paths that the user has allowed. Fails for one that cannot be opened as it is.
    pub(super) async fn open_allowed(&mut self, guard: &SandboxGuard) -> Result<()> {
        if guard.allow_read.len() + guard.allow_write.len() > MAX_ALLOWED_PATHS {
            let message = format!("Its sandbox allows more than {MAX_ALLOWED_PATHS} paths.");
            return Err(Error::new(ErrorKind::LimitExceeded, message)
                .with_hint("Allow the folders that hold them."));
        }
        for written in &guard.allow_write {
            let real = self.allowed_path(written).await?;
            // The server could replace an inner path with a link before the system looks at it.
            if !self.may_write(&real) {
                self.writable.retain(|open| !open.starts_with(&real));
                self.writable.push(real);
            }
        }
        for written in &guard.allow_read {
            let real = self.allowed_path(written).await?;
            self.open_for_reading(real);
        }
        for written in guard.allow_write.iter().chain(&guard.allow_read) {
            let path = self.host.locations().absolute(written);
            if self.trusted_real_path(&path).await?.is_none() {
                let reason = "is a link out of a folder in which the server can make links";
                return Err(refusal(written, reason)
                    .with_hint("If the link is yours, allow the path that it leads to."));
            }
        }
        Ok(())
    }

    async fn allowed_path(&self, written: &str) -> Result<PathBuf> {
        let path = Path::new(written.trim());
        if !path.has_root() && !path.starts_with("~") {
            return Err(refusal(written, "is not an absolute path")
                .with_hint("Start it with /, with ~, or with a variable that is set."));
        }
        let path = self.host.locations().absolute(written);
        let Some(real) = self.host.real_path(&path).await? else {
            return Err(
                refusal(written, "does not exist").with_hint("Create it, or correct the path.")
            );
        };
        if let Some(private) = self.private_part_of(&real) {
            let reason = format!(
                "would show it OpenClaw's own files in {}",
                private.display()
            );
            return Err(refusal(written, &reason)
                .with_hint("Allow only the folders that the server needs."));
        }
        Ok(real)
    }

    /// Opens a path that a runtime needs for reading, unless it is missing or has to stay closed.
    pub(super) async fn open_needed(&mut self, path: &Path) -> Result<()> {
        if let Some(real) = self.trusted_real_path(path).await?
            && !self.holds_closed(&real)
            && self.private_part_of(&real).is_none()
        {
            self.open_for_reading(real);
        }
        Ok(())
    }

    pub(super) fn open_for_reading(&mut self, real: PathBuf) {
        if !self.may_read(&real) {
            self.readable.push(real);
        }
    }

    /// Where the path leads. `None` if it is missing, or leaves a writable directory by a link.
    ///
    /// The server may have made that link, to be given what it leads to at its next start.
    pub(super) async fn trusted_real_path(&self, path: &Path) -> Result<Option<PathBuf>> {
        let Some(real) = self.host.real_path(path).await? else {
            return Ok(None);
        };
        for ancestor in path.ancestors().skip(1) {
            let Some(ancestor) = self.host.real_path(ancestor).await? else {
                return Ok(None);
            };
            let is_left = |open: &PathBuf| ancestor.starts_with(open) && !real.starts_with(open);
            // Our own directory holds the private homes, which are writable too.
            if self.writable.iter().any(is_left) || is_left(&self.own_directory) {
                return Ok(None);
            }
        }
        Ok(Some(real))
    }
}

/// The real path of something that need not exist yet.
async fn real_once_created(host: &dyn Host, path: &Path) -> Result<PathBuf> {
    for ancestor in path.ancestors() {
        if let Some(mut real) = host.real_path(ancestor).await? {
            real.extend(path.components().skip(ancestor.components().count()));
            return Ok(real);
        }
    }
    Ok(path.into())
}

fn refusal(written: &str, reason: &str) -> Error {
    let message = format!("Its sandbox allows \"{written}\", which {reason}.");
    Error::new(ErrorKind::InvalidConfig, message)
}
