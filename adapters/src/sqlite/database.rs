//! One database file, opened only for the moment that it is used.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use openclaw_mcp_core::{Error, ErrorKind, Result};
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};

use crate::system::{blocking, files};

const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(crate) struct Database(pub Arc<PathBuf>);

pub(crate) fn state_database(state_dir: &Path) -> Database {
    Database(state_dir.join("state/openclaw.sqlite").into())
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

pub(super) fn is_blank(connection: &Connection) -> rusqlite::Result<bool> {
    connection.query_row("SELECT count(*) = 0 FROM sqlite_schema", [], |row| {
        row.get(0)
    })
}

impl Database {
    /// Runs a query on a table. With no file or no such table there is nothing, and nothing is created. Blocks.
    pub(crate) fn read_now<T>(
        &self,
        table: &str,
        query: impl FnOnce(&Connection) -> Result<Option<T>, Fault>,
    ) -> Result<Option<T>> {
        if !self.0.exists() {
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

    pub(super) async fn read<T: Send + 'static>(
        &self,
        table: &'static str,
        query: impl FnOnce(&Connection) -> Result<Option<T>, Fault> + Send + 'static,
    ) -> Result<Option<T>> {
        let database = self.clone();
        blocking(move || database.read_now(table, query)).await
    }

    /// Runs a change in one immediate transaction, which a fault rolls back. Creates the file if need be. Blocks.
    pub(super) fn write_now<T>(
        &self,
        change: impl FnOnce(&Transaction<'_>) -> Result<T, Fault>,
    ) -> Result<T> {
        self.create()
            .map_err(|cause| files::failure("write", &self.0, &cause))?;
        let attempt = || {
            let mut connection = self.open()?;
            if is_blank(&connection)? {
                // Both have to precede the first page. A rival that is creating the file too sets the same.
                let _ = connection
                    .execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;");
            }
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let outcome = change(&transaction)?;
            transaction.commit()?;
            Ok(outcome)
        };
        attempt().map_err(|fault| self.explain("write", fault))
    }

    pub(super) async fn write<T: Send + 'static>(
        &self,
        change: impl FnOnce(&Transaction<'_>) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T> {
        let database = self.clone();
        blocking(move || database.write_now(change)).await
    }

    /// An existing file is never opened here: closing it would drop the locks that SQLite holds on it in this process.
    fn create(&self) -> io::Result<()> {
        match fs::metadata(&*self.0) {
            Ok(file) if file.permissions().readonly() => Err(io::Error::new(
                io::ErrorKind::PermissionDenied,
                "it is marked read-only",
            )),
            _ => files::create_once(&self.0, &[]),
        }
    }

    fn open(&self) -> rusqlite::Result<Connection> {
        let connection = Connection::open_with_flags(
            &*self.0,
            OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
        )?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        Ok(connection)
    }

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
        Error::new(
            ErrorKind::Storage,
            format!("Cannot {verb} {}: {reason}.", self.0.display()),
        )
        .with_hint(hint)
    }

    pub(super) fn too_new(&self, version: i64) -> Fault {
        let message = format!(
            "{} holds data in format {version}, from a newer release.",
            self.0.display()
        );
        Fault::Refused(
            Error::new(ErrorKind::Unsupported, message)
                .with_hint("It was left as it is. Update openclaw-mcp."),
        )
    }
}
