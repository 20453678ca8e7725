//! One database file, opened only for the moment that it is used.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use openclaw_mcp_core::{Error, ErrorKind, Result};
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};

use crate::system::{blocking, files};

const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
/// A checkpoint holds up other writers while it waits for readers.
const CHECKPOINT_TIMEOUT: Duration = Duration::from_millis(500);

/// A database file. It holds no connection, so clones are cheap and nothing stays locked.
#[derive(Clone)]
pub(crate) struct Database {
    path: Arc<Path>,
    busy_timeout: Duration,
    durability: Durability,
}

/// What a power cut may cost. Neither choice lets it damage the file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Durability {
    EveryCommit,
    /// A commit does not wait for the disk, so the last ones may be lost.
    AllButLastCommits,
}

/// OpenClaw's own database.
pub(crate) fn state_database(state_dir: &Path) -> Database {
    Database::new(state_dir.join("state/openclaw.sqlite"))
}

/// A fault of SQLite, or a refusal of our own.
pub(crate) enum Fault {
    Sqlite(rusqlite::Error),
    Refused(Error),
}

impl From<rusqlite::Error> for Fault {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Sqlite(cause)
    }
}

pub(super) fn has_table(connection: &Connection, name: &str) -> rusqlite::Result<bool> {
    connection.table_exists(None, name)
}

/// Whether the database has no table yet.
pub(super) fn is_blank(connection: &Connection) -> rusqlite::Result<bool> {
    let query = "SELECT count(*) = 0 FROM sqlite_schema";
    connection.query_row(query, [], |row| row.get(0))
}

/// Gives a blank database the settings that OpenClaw's has. They must precede its first page.
fn set_file_format(connection: &Connection) {
    let settings = "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;";
    if let Err(cause) = connection.execute_batch(settings) {
        // This fails while another process creates the same file, and that one sets the same.
        tracing::debug!(%cause, "the settings of a new database were left to another process");
    }
}

impl Database {
    pub(super) fn new(path: PathBuf) -> Self {
        Self {
            path: path.into(),
            busy_timeout: BUSY_TIMEOUT,
            durability: Durability::EveryCommit,
        }
    }

    /// The same file, for data that may be lost: with this wait for a lock, and quicker commits.
    pub(super) fn for_optional_data(&self, busy_timeout: Duration) -> Self {
        Self {
            path: self.path.clone(),
            busy_timeout,
            durability: Durability::AllButLastCommits,
        }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Runs a query on a table, and blocks meanwhile.
    ///
    /// Without the file or the table the result is `None`, and nothing is created.
    pub(crate) fn read_now<T>(
        &self,
        table: &str,
        query: impl FnOnce(&Connection) -> Result<Option<T>, Fault>,
    ) -> Result<Option<T>> {
        if !self.path.exists() {
            return Ok(None);
        }
        let attempt = || {
            let connection = self.open()?;
            if has_table(&connection, table)? {
                query(&connection)
            } else {
                Ok(None)
            }
        };
        attempt().map_err(|fault| self.explain("read", fault))
    }

    /// Like [`Self::read_now`], off the async thread.
    pub(super) async fn read<T: Send + 'static>(
        &self,
        table: &'static str,
        query: impl FnOnce(&Connection) -> Result<Option<T>, Fault> + Send + 'static,
    ) -> Result<Option<T>> {
        let database = self.clone();
        blocking(move || database.read_now(table, query)).await
    }

    /// Runs a change in one immediate transaction, and blocks meanwhile.
    ///
    /// A fault rolls the change back. A missing file is created.
    pub(super) fn write_now<T>(
        &self,
        change: impl FnOnce(&Transaction<'_>) -> Result<T, Fault>,
    ) -> Result<T> {
        self.create()
            .map_err(|cause| files::failure("write", self.path(), &cause))?;
        let attempt = || {
            let mut connection = self.open()?;
            if is_blank(&connection)? {
                set_file_format(&connection);
            }
            if self.durability == Durability::AllButLastCommits {
                connection.pragma_update(None, "synchronous", "NORMAL")?;
            } else {
                // Without this, a replaced token or secret stays in the file's free space.
                connection.pragma_update(None, "secure_delete", "ON")?;
            }
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let outcome = change(&transaction)?;
            transaction.commit()?;
            Ok(outcome)
        };
        attempt().map_err(|fault| self.explain("write", fault))
    }

    /// Like [`Self::write_now`], off the async thread.
    pub(super) async fn write<T: Send + 'static>(
        &self,
        change: impl FnOnce(&Transaction<'_>) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T> {
        let database = self.clone();
        blocking(move || database.write_now(change)).await
    }

    /// Moves the write-ahead log into the file and empties it, and blocks meanwhile.
    ///
    /// While another program has the file open, old pages stay in both until this is done.
    pub(super) fn erase_old_pages(&self) {
        let attempt = || {
            let connection = self.open()?;
            connection.busy_timeout(CHECKPOINT_TIMEOUT)?;
            connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))
        };
        let was_busy: rusqlite::Result<bool> = attempt();
        if !matches!(was_busy, Ok(false)) {
            tracing::debug!(
                ?was_busy,
                "old pages stay until another program's checkpoint"
            );
        }
    }

    /// Creates the file, for its owner alone.
    ///
    /// An existing file is never opened here. Closing it would drop the locks that SQLite holds
    /// on it in this process.
    fn create(&self) -> io::Result<()> {
        match fs::metadata(self.path()) {
            Ok(file) if file.permissions().readonly() => Err(io::Error::new(
                io::ErrorKind::PermissionDenied,
                "it is marked read-only",
            )),
            _ => files::create_once(self.path(), &[]),
        }
    }

    fn open(&self) -> rusqlite::Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(self.path(), flags)?;
        connection.busy_timeout(self.busy_timeout)?;
        Ok(connection)
    }

    /// The error for a fault, with its way out. `verb` says what could not be done to the file.
    fn explain(&self, verb: &str, fault: Fault) -> Error {
        let cause = match fault {
            Fault::Refused(error) => return error,
            Fault::Sqlite(cause) => cause,
        };
        let hint = match cause.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                "Another program holds it locked. Try again when that has finished."
            }
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
                "Check the permissions of the file and its directory."
            }
            Some(ErrorCode::DiskFull) => "Free some disk space and try again.",
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
                "It is damaged, and was left as it is. Restore it from a backup."
            }
            _ => "It may come from a newer release, and was left as it is. Update openclaw-mcp.",
        };
        let reason = match &cause {
            rusqlite::Error::SqlInputError { msg, .. } => msg.clone(),
            other => other.to_string(),
        };
        let message = format!("Cannot {verb} {}: {reason}.", self.path.display());
        Error::new(ErrorKind::Storage, message).with_hint(hint)
    }

    /// The refusal of data in a format that this release does not know.
    pub(super) fn too_new(&self, version: i64) -> Fault {
        let message = format!(
            "{} holds data in format {version}, from a newer release.",
            self.path.display()
        );
        let hint = "It was left as it is. Update openclaw-mcp.";
        Fault::Refused(Error::new(ErrorKind::Unsupported, message).with_hint(hint))
    }
}
