//! Our own database, for what we learn or record. Each store keeps its own tables in it.

use std::path::Path;

use openclaw_mcp_core::Result;
use rusqlite::{Connection, Transaction};

use super::database::{Database, Fault};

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

    /// Runs a query on a table. Without the file or the table the result is `None`.
    pub(super) async fn read<T: Send + 'static>(
        &self,
        table: &'static str,
        query: impl FnOnce(&Connection) -> Result<Option<T>, Fault> + Send + 'static,
    ) -> Result<Option<T>> {
        let database = self.database.clone();
        let checked_query = move |connection: &Connection| {
            stored_version(&database, connection)?;
            query(connection)
        };
        self.database.read(table, checked_query).await
    }

    /// Runs a change in one transaction. `schema` creates the store's tables if they are missing.
    pub(super) async fn write<T: Send + 'static>(
        &self,
        schema: &'static str,
        change: impl FnOnce(&Transaction<'_>) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T> {
        let database = self.database.clone();
        let checked_change = move |transaction: &Transaction<'_>| {
            if stored_version(&database, transaction)? < FORMAT_VERSION {
                transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
            }
            transaction.execute_batch(schema)?;
            change(transaction)
        };
        self.database.write(checked_change).await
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
