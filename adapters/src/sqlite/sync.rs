//! The records of `sync`, in our own database.

use std::path::Path;

use async_trait::async_trait;
use openclaw_mcp_core::ports::SyncStore;
use openclaw_mcp_core::{Error, ErrorKind, Result};
use rusqlite::{Connection, OptionalExtension};

use super::database::Fault;
use super::own_database::OwnDatabase;

const TABLE: &str = "synced_files";
const SCHEMA: &str =
    "CREATE TABLE IF NOT EXISTS synced_files (key TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT";

pub(crate) struct SqliteSyncStore {
    database: OwnDatabase,
}

impl SqliteSyncStore {
    pub(crate) fn new(state_dir: &Path) -> Self {
        Self {
            database: OwnDatabase::new(state_dir),
        }
    }
}

fn record_in(connection: &Connection, key: &str) -> Result<Option<String>, Fault> {
    let query = "SELECT record FROM synced_files WHERE key = ?1";
    Ok(connection
        .query_row(query, [key], |row| row.get(0))
        .optional()?)
}

#[async_trait]
impl SyncStore for SqliteSyncStore {
    async fn list(&self) -> Result<Vec<String>> {
        let records = self.database.read(TABLE, |connection| {
            let mut query = connection.prepare("SELECT record FROM synced_files ORDER BY key")?;
            let rows = query.query_map([], |row| row.get(0))?;
            Ok(Some(rows.collect::<rusqlite::Result<Vec<String>>>()?))
        });
        Ok(records.await?.unwrap_or_default())
    }

    async fn get(&self, key: &str) -> Result<Option<String>> {
        let key = key.to_owned();
        let record = self
            .database
            .read(TABLE, move |connection| record_in(connection, &key));
        record.await
    }

    async fn replace(&self, key: &str, old: Option<&str>, new: Option<&str>) -> Result<()> {
        let key = key.to_owned();
        let old = old.map(str::to_owned);
        let new = new.map(str::to_owned);
        let change = self.database.write(SCHEMA, move |transaction| {
            if record_in(transaction, &key)? != old {
                let error = Error::new(ErrorKind::Conflict, "Another sync was faster.");
                return Err(Fault::Refused(error.with_hint("Try again.")));
            }
            match new {
                Some(new) => {
                    transaction.execute("REPLACE INTO synced_files VALUES (?1, ?2)", [key, new])?
                }
                None => transaction.execute("DELETE FROM synced_files WHERE key = ?1", [key])?,
            };
            Ok(())
        });
        change.await
    }
}

#[cfg(test)]
#[tokio::test]
async fn honours_the_sync_store_contract() {
    let state = tempfile::tempdir().unwrap();
    openclaw_mcp_core::testing::contract::sync_store(&SqliteSyncStore::new(state.path())).await;
}
