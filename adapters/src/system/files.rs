//! Bounded reads and atomic, durable writes. Everything here blocks.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use openclaw_mcp_core::{Error, ErrorKind, Result};
use tempfile::NamedTempFile;

use super::platform;

const MAX_LINK_HOPS: usize = 40;

/// The error for a file operation, as in "Cannot `verb` `path`".
pub fn failure(verb: &str, path: &Path, cause: &io::Error) -> Error {
    let error = Error::new(
        ErrorKind::Storage,
        format!("Cannot {verb} {}: {cause}.", path.display()),
    );
    match cause.kind() {
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
            error.with_hint("Check the permissions of the file and its directory.")
        }
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
            error.with_hint("Free some disk space and try again.")
        }
        _ => error,
    }
}

/// The error for a file past its limit.
pub fn too_large(path: &Path, max_bytes: u64) -> Error {
    let message = format!(
        "{} is past its limit of {} KiB.",
        path.display(),
        max_bytes.div_ceil(1024)
    );
    Error::new(ErrorKind::LimitExceeded, message)
        .with_hint("Check that it is the right file, or make it smaller.")
}

/// The bytes of a file, or `None` if there is none.
pub(crate) fn read(path: &Path, max_bytes: u64) -> Result<Option<Vec<u8>>> {
    let file = match platform::retry_while_in_use(|| File::open(path)) {
        Ok(file) => file,
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(cause) => return Err(failure("read", path, &cause)),
    };
    // With room for a usual file, it takes one read.
    let mut bytes = Vec::with_capacity(8 << 10);
    file.take(max_bytes.saturating_add(1))
        .read_to_end(&mut bytes)
        .map_err(|cause| failure("read", path, &cause))?;
    if bytes.len() as u64 > max_bytes {
        return Err(too_large(path, max_bytes));
    }
    Ok(Some(bytes))
}

/// The text of a file without its byte-order mark, or `None` if there is none.
pub fn read_text(path: &Path, max_bytes: u64) -> Result<Option<String>> {
    read(path, max_bytes)?
        .map(|bytes| decode(path, &bytes))
        .transpose()
}

/// UTF-8, or what a byte-order mark names.
/// Other bytes are refused, since writing them back would lose them.
pub fn decode(path: &Path, bytes: &[u8]) -> Result<String> {
    let (text, _encoding, had_errors) = encoding_rs::UTF_8.decode(bytes);
    if had_errors {
        let message = format!("{} is not UTF-8 text.", path.display());
        return Err(Error::new(ErrorKind::InvalidConfig, message).with_hint("Save it as UTF-8."));
    }
    Ok(text.into_owned())
}

/// The text as UTF-8, with a byte-order mark if the old content had that one.
pub(crate) fn encode_like(old: Option<&[u8]>, text: &str) -> Vec<u8> {
    const MARK: &[u8] = "\u{feff}".as_bytes();
    if old.is_some_and(|old| old.starts_with(MARK)) {
        return [MARK, text.as_bytes()].concat();
    }
    text.into()
}

/// Replaces a file in one durable step, for its owner alone to read. Creates missing directories.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    stage(path, bytes)?.commit()
}

/// Creates an owner-only file with its whole content, unless it exists or someone else is faster.
pub fn create_once(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path.exists() {
        return Ok(());
    }
    let file = temporary_beside(path, bytes)?;
    platform::sync_file(file.as_file())?;
    match file.into_temp_path().persist_noclobber(path) {
        Err(refused) if !path.exists() => Err(refused.error),
        _ => Ok(()),
    }
}

/// New content, synced to disk beside its target. Dropping it leaves the target as it was.
pub(crate) struct StagedFile {
    temporary: NamedTempFile,
    target: PathBuf,
}

/// Prepares to replace the file, or what it links to, with one that only its owner can read.
pub(crate) fn stage(path: &Path, bytes: &[u8]) -> Result<StagedFile> {
    // A rename needs no permission on the file itself, and would pass over the user's wish.
    if fs::metadata(path).is_ok_and(|file| file.permissions().readonly()) {
        return Err(failure(
            "write",
            path,
            &io::Error::new(io::ErrorKind::PermissionDenied, "it is marked read-only"),
        ));
    }
    stage_at(link_target(path), bytes)
}

/// Like [`stage`], but replaces whatever has that name, even a link or a read-only file.
pub(crate) fn stage_at(target: PathBuf, bytes: &[u8]) -> Result<StagedFile> {
    let cannot_write = |cause| failure("write", &target, &cause);
    let temporary = temporary_beside(&target, bytes).map_err(cannot_write)?;
    platform::sync_file(temporary.as_file()).map_err(cannot_write)?;
    Ok(StagedFile { temporary, target })
}

/// An owner-only file that holds the bytes, in the directory of `target`, which is created if need
/// be.
pub fn temporary_beside(target: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let directory = directory_of(target);
    platform::create_private_directories(directory)?;
    let mut temporary = tempfile::Builder::new()
        .prefix(&temporary_prefix(target))
        .tempfile_in(directory)?;
    if let Ok(replaced) = fs::metadata(target) {
        platform::keep_owner(temporary.as_file(), &replaced);
    }
    temporary.as_file_mut().write_all(bytes)?;
    Ok(temporary)
}

impl StagedFile {
    /// Puts the new content in place in one durable step.
    pub(crate) fn commit(self) -> Result<()> {
        let target = self.rename()?;
        platform::sync_directory(directory_of(&target));
        Ok(())
    }

    /// Puts the new content in place, leaving a later [`Self::commit`] in the same directory to
    /// make that durable.
    pub(crate) fn rename(self) -> Result<PathBuf> {
        let Self { temporary, target } = self;
        let cannot_replace = |cause: &io::Error| failure("replace", &target, cause);
        // Unlike `persist`, a plain rename can replace a file that is being read on Windows.
        let staged = temporary
            .into_temp_path()
            .keep()
            .map_err(|refused| cannot_replace(&refused.error))?;
        if let Err(cause) = rename(&staged, &target) {
            remove_or_log(&staged);
            return Err(cannot_replace(&cause));
        }
        Ok(target)
    }
}

/// Removes what killed writers staged for this file.
/// The caller must hold the lock that its writers take.
pub(crate) fn remove_abandoned(target: &Path) {
    let prefix = temporary_prefix(target);
    for path in list(directory_of(target)) {
        let is_staged = path
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with(&prefix));
        if is_staged {
            remove_or_log(&path);
        }
    }
}

/// Gives a file another name, in place of any file that has it.
pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    platform::retry_while_in_use(|| fs::rename(from, to))
}

pub(crate) fn remove(path: &Path) -> io::Result<()> {
    platform::retry_while_in_use(|| fs::remove_file(path))
}

/// Removes a file where no caller could act on a failure.
pub(crate) fn remove_or_log(path: &Path) {
    if let Err(cause) = remove(path)
        && cause.kind() != io::ErrorKind::NotFound
    {
        tracing::warn!("{}", failure("remove", path, &cause));
    }
}

/// What a directory holds. Empty if it cannot be read.
pub fn list(directory: &Path) -> Vec<PathBuf> {
    match fs::read_dir(directory) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(cause) => {
            tracing::trace!("{}", failure("list", directory, &cause));
            Vec::new()
        }
    }
}

/// The path with text added to its file name.
pub(crate) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

pub(crate) fn directory_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Where symbolic links lead, even to a file that does not exist yet.
pub(crate) fn link_target(path: &Path) -> PathBuf {
    let mut current = path.to_owned();
    for _ in 0..MAX_LINK_HOPS {
        let Ok(target) = fs::read_link(&current) else {
            break;
        };
        current = directory_of(&current).join(target);
    }
    current
}

fn temporary_prefix(target: &Path) -> String {
    format!(
        ".{}.staged-",
        target.file_name().unwrap_or_default().display()
    )
}
