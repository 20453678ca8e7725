//! The history of changes, in our own database.

use async_trait::async_trait;
use openclaw_mcp_core::ports::{HistoryStore, Host, StoredChange};
use openclaw_mcp_core::{Result, Secret};
use rusqlite::{Connection, Transaction, params};

use super::database::Fault;
use super::own_database::OwnDatabase;

const TABLE: &str = "history";
/// A record may hold secrets, so a deleted one is overwritten.
const SCHEMA: &str = "
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS history (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        config TEXT NOT NULL,
        at_ms INTEGER NOT NULL,
        bytes INTEGER NOT NULL,
        record TEXT NOT NULL
    )";
const MAX_CHANGES: i64 = 200;
const MAX_BYTES: i64 = 32 << 20;

/// Several configs may share one state directory, so each row names its own.
pub(crate) struct SqliteHistoryStore {
    database: OwnDatabase,
    config: String,
}

impl SqliteHistoryStore {
    pub(crate) fn new(host: &dyn Host) -> Self {
        let locations = host.locations();
        Self {
            database: OwnDatabase::new(&locations.state_dir),
            config: locations.config_path.display().to_string(),
        }
    }
}

#[async_trait]
impl HistoryStore for SqliteHistoryStore {
    fn location(&self) -> &str {
        &self.config
    }

    async fn add(&self, at_ms: u64, record: &Secret, keep_from_ms: u64) -> Result<()> {
        let config = self.config.clone();
        let record = record.clone();
        let add = move |transaction: &Transaction<'_>| {
            let text = record.expose();
            transaction.execute(
                "INSERT INTO history (config, at_ms, bytes, record) VALUES (?1, ?2, ?3, ?4)",
                params![config, at_ms.cast_signed(), text.len() as i64, text],
            )?;
            erase_past_limits(transaction, &config)?;
            erase_expired(transaction, keep_from_ms)
        };
        self.database.write(SCHEMA, add).await
    }

    async fn list(&self, keep_from_ms: u64) -> Result<Vec<StoredChange>> {
        let config = self.config.clone();
        let read = move |connection: &Connection| changes_of(connection, &config).map(Some);
        let mut changes = self.database.read(TABLE, read).await?.unwrap_or_default();
        if changes.iter().any(|change| change.at_ms < keep_from_ms) {
            let erase =
                move |transaction: &Transaction<'_>| erase_expired(transaction, keep_from_ms);
            self.database.write(SCHEMA, erase).await?;
            changes.retain(|change| change.at_ms >= keep_from_ms);
        }
        Ok(changes)
    }

    async fn remove(&self, id: u64) -> Result<()> {
        let remove = move |transaction: &Transaction<'_>| {
            transaction.execute("DELETE FROM history WHERE id = ?1", [id.cast_signed()])?;
            Ok(())
        };
        self.database.write(SCHEMA, remove).await
    }
}

fn changes_of(connection: &Connection, config: &str) -> Result<Vec<StoredChange>, Fault> {
    let query = "SELECT id, at_ms, record FROM history WHERE config = ?1 ORDER BY id DESC";
    let mut statement = connection.prepare(query)?;
    let rows = statement.query_map([config], |row| {
        let id: i64 = row.get("id")?;
        let at_ms: i64 = row.get("at_ms")?;
        let record: String = row.get("record")?;
        Ok(StoredChange::new(
            id.cast_unsigned(),
            at_ms.cast_unsigned(),
            Secret::new(record),
        ))
    })?;
    Ok(rows.collect::<rusqlite::Result<_>>()?)
}

fn erase_expired(connection: &Connection, keep_from_ms: u64) -> Result<(), Fault> {
    connection.execute(
        "DELETE FROM history WHERE at_ms < ?1",
        [keep_from_ms.cast_signed()],
    )?;
    Ok(())
}

fn erase_past_limits(connection: &Connection, config: &str) -> Result<(), Fault> {
    let statement = "
        DELETE FROM history WHERE id IN (
            SELECT id FROM (
                SELECT id, count(*) OVER newer AS changes, sum(bytes) OVER newer AS total
                FROM history WHERE config = ?1 WINDOW newer AS (ORDER BY id DESC)
            ) WHERE changes > ?2 OR (changes > 1 AND total > ?3)
        )";
    connection.execute(statement, params![config, MAX_CHANGES, MAX_BYTES])?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use openclaw_mcp_core::testing::contract;

    use super::*;

    fn store(state_dir: &Path, config: &str) -> SqliteHistoryStore {
        SqliteHistoryStore {
            database: OwnDatabase::new(state_dir),
            config: config.into(),
        }
    }

    #[tokio::test]
    async fn honours_the_history_contract() {
        let state = tempfile::tempdir().unwrap();
        contract::history_store(&store(state.path(), "a")).await;
    }

    #[tokio::test]
    async fn each_config_keeps_its_own_newest_changes_and_an_erased_one_leaves_no_trace() {
        let state = tempfile::tempdir().unwrap();
        let busy = store(state.path(), "busy");
        let quiet = store(state.path(), "quiet");
        quiet.add(1, &Secret::new("quiet"), 0).await.unwrap();
        busy.add(1, &Secret::new("s3cret".repeat(9)), 0)
            .await
            .unwrap();
        for _ in 0..MAX_CHANGES {
            busy.add(2, &Secret::new("x"), 0).await.unwrap();
        }
        assert_eq!(busy.list(0).await.unwrap().len() as i64, MAX_CHANGES);
        assert_eq!(quiet.list(0).await.unwrap().len(), 1);
        let file = std::fs::read(state.path().join("openclaw-mcp/state.sqlite")).unwrap();
        assert!(!String::from_utf8_lossy(&file).contains("s3cret"));
    }
}
