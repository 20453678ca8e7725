//! Where the files of one config's daemon are.

use std::path::{Path, PathBuf};
use std::{fs, io};

use openclaw_mcp_core::ports::Locations;
use sha2::{Digest, Sha256};

use crate::system::files;

const MAX_PID_BYTES: u64 = 16;

/// It depends on no variable but OpenClaw's own, since clients pass on few others.
#[derive(Clone)]
pub(super) struct Address {
    pub directory: PathBuf,
    /// The same for each path that leads to this state directory and config file.
    pub id: String,
}

impl Address {
    pub(super) fn of(locations: &Locations) -> Self {
        let mut hash = Sha256::new();
        for path in [&locations.state_dir, &locations.config_path] {
            hash.update(real_path(path).as_os_str().as_encoded_bytes());
            hash.update([0]);
        }
        Self {
            directory: locations.state_dir.join("openclaw-mcp").join("daemon"),
            id: hex::encode(&hash.finalize()[..6]),
        }
    }

    pub(super) fn file(&self, extension: &str) -> PathBuf {
        self.directory.join(&self.id).with_extension(extension)
    }

    /// Notes that this process is the daemon, so that it can be named when it does not answer.
    pub(super) fn save_own_pid(&self) -> io::Result<()> {
        fs::write(self.file("pid"), std::process::id().to_string())
    }

    /// The process that was the last to start here.
    pub(super) fn saved_pid(&self) -> Option<u32> {
        let bytes = files::read(&self.file("pid"), MAX_PID_BYTES).ok()??;
        str::from_utf8(&bytes).ok()?.parse().ok()
    }
}

/// The path without symbolic links, as far as it exists.
fn real_path(path: &Path) -> PathBuf {
    if let Ok(real) = fs::canonicalize(path) {
        return real;
    }
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real_path(parent).join(name),
        _ => path.to_owned(),
    }
}
