//! A directory that stands in for another during one run of a program: links to all in it, and one
//! file of its own.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{files, platform};

/// A directory of links to a real one.
/// When it is dropped, whatever the program has added moves to the real one.
pub struct Overlay {
    real: PathBuf,
    own_file: PathBuf,
}

impl Overlay {
    /// Links each entry of `real` beside `own_file`, which has to exist on the same file system.
    pub fn new(real: &Path, own_file: &Path) -> io::Result<Self> {
        platform::create_private_directories(real)?;
        for entry in files::list(real) {
            if let Some(name) = entry.file_name()
                && Some(name) != own_file.file_name()
            {
                platform::link(&entry, &own_file.with_file_name(name))?;
            }
        }
        Ok(Self {
            real: real.into(),
            own_file: own_file.into(),
        })
    }
}

impl Drop for Overlay {
    fn drop(&mut self) {
        let own_name = self
            .own_file
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        for entry in files::list(files::directory_of(&self.own_file)) {
            let Some(name) = entry.file_name() else {
                continue;
            };
            // Copies of the own file, such as its backups, hold its secrets too.
            let is_own = name.to_string_lossy().contains(&*own_name);
            if is_own || entry.is_symlink() {
                continue;
            }
            if let Err(cause) = fs::rename(&entry, self.real.join(name)) {
                tracing::warn!("{}", files::failure("keep", &entry, &cause));
            }
        }
    }
}
