//! Our own database, for what we learn or record. Each store keeps its own tables in it.

use std::path::Path;
use std::time::Duration;

use openclaw_mcp_core::Result;
use rusqlite::{Connection, Transaction};

use super::database::{Database, Fault};
use crate::system::blocking;

/// Kept in SQLite's `user_version`. A new table needs no new version, but a changed one does.
const FORMAT_VERSION: i64 = 1;

/// The file `openclaw-mcp/state.sqlite` in the state directory, which only its owner can read.
#[derive(Clone)]
pub(super) struct OwnDatabase {
    database: Database,
}

impl OwnDatabase {
    pub(super) fn new(state_dir: &Path) -> Self {
        Self {
            database: Database::new(state_dir.join("openclaw-mcp").join("state.sqlite")),
        }
    }

    pub(super) fn path(&self) -> &Path {
        self.database.path()
    }

    /// The same file, for data that may be lost: with this wait for a lock, and quicker commits.
    pub(super) fn for_optional_data(&self, timeout: Duration) -> Self {
        Self {
            database: self.database.for_optional_data(timeout),
        }
    }

    /// Runs a query on a table. Without the file or the table the result is `None`.
    pub(super) async fn read<T: Send + 'static>(
        &self,
        table: &'static str,
        query: impl FnOnce(&Connection) -> Result<Option<T>, Fault> + Send + 'static,
    ) -> Result<Option<T>> {
        let database = self.clone();
        blocking(move || database.read_now(table, query)).await
    }

    /// Like [`Self::read`], and blocks meanwhile.
    pub(super) fn read_now<T>(
        &self,
        table: &str,
        query: impl FnOnce(&Connection) -> Result<Option<T>, Fault>,
    ) -> Result<Option<T>> {
        self.database.read_now(table, |connection| {
            stored_version(&self.database, connection)?;
            query(connection)
        })
    }

    /// Runs a change in one transaction. `schema` creates the store's tables if they are missing.
    pub(super) async fn write<T: Send + 'static>(
        &self,
        schema: &'static str,
        change: impl FnOnce(&Transaction<'_>) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T> {
        let database = self.clone();
        blocking(move || database.write_now(schema, change)).await
    }

    /// Like [`Self::write`], and blocks meanwhile.
    pub(super) fn write_now<T>(
        &self,
        schema: &str,
        change: impl FnOnce(&Transaction<'_>) -> Result<T, Fault>,
    ) -> Result<T> {
        self.database.write_now(|transaction| {
            if stored_version(&self.database, transaction)? < FORMAT_VERSION {
                transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
            }
            transaction.execute_batch(schema)?;
            change(transaction)
        })
    }
}

/// The version of the file, which is 0 for a new one. A version from a newer release is refused.
fn stored_version(database: &Database, connection: &Connection) -> Result<i64, Fault> {
    let version = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if version > FORMAT_VERSION {
        return Err(database.too_new(version));
    }
    Ok(version)
}
