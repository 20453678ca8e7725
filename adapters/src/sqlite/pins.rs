//! The records of pinned servers, in our own database.

use std::path::Path;

use async_trait::async_trait;
use openclaw_mcp_core::Result;
use openclaw_mcp_core::ports::PinStore;
use rusqlite::{OptionalExtension, params};

use super::own_database::OwnDatabase;

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS pins (digest TEXT PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS pin_notes (
        digest TEXT NOT NULL,
        note TEXT NOT NULL,
        UNIQUE (digest, note)
    );";
/// Records that no entry names are kept too, since an undone edit or another config may name them.
const MAX_UNUSED_RECORDS: i64 = 256;
const MAX_NOTES: i64 = 512;

pub(crate) struct SqlitePinStore {
    database: OwnDatabase,
}

impl SqlitePinStore {
    pub(crate) fn new(state_dir: &Path) -> Self {
        Self {
            database: OwnDatabase::new(state_dir),
        }
    }
}

#[async_trait]
impl PinStore for SqlitePinStore {
    async fn load(&self, digest: &str) -> Result<Option<String>> {
        let digest = digest.to_owned();
        self.database
            .read("pins", move |connection| {
                let query = "SELECT record FROM pins WHERE digest = ?1";
                let record = connection.query_row(query, [digest], |row| row.get(0));
                Ok(record.optional()?)
            })
            .await
    }

    async fn save(&self, digest: &str, record: &str, in_use: &[String]) -> Result<()> {
        let digest = digest.to_owned();
        let record = record.to_owned();
        let in_use = serde_json::json!(in_use).to_string();
        self.database
            .write(SCHEMA, move |transaction| {
                transaction.execute("REPLACE INTO pins VALUES (?1, ?2)", [digest, record])?;
                transaction.execute(
                    "DELETE FROM pins WHERE rowid IN (
                        SELECT rowid FROM pins
                        WHERE digest NOT IN (SELECT value FROM json_each(?1))
                        ORDER BY rowid DESC LIMIT -1 OFFSET ?2
                    )",
                    params![in_use, MAX_UNUSED_RECORDS],
                )?;
                Ok(())
            })
            .await
    }

    async fn add_notes(&self, digest: &str, notes: &[String]) -> Result<()> {
        let digest = digest.to_owned();
        let notes = notes.to_vec();
        self.database
            .write(SCHEMA, move |transaction| {
                for note in &notes {
                    let insert = "INSERT OR IGNORE INTO pin_notes VALUES (?1, ?2)";
                    transaction.execute(insert, [&digest, note])?;
                }
                transaction.execute(
                    "DELETE FROM pin_notes WHERE rowid IN (
                        SELECT rowid FROM pin_notes ORDER BY rowid DESC LIMIT -1 OFFSET ?1
                    )",
                    [MAX_NOTES],
                )?;
                Ok(())
            })
            .await
    }

    async fn notes(&self, digest: &str) -> Result<Vec<String>> {
        let digest = digest.to_owned();
        let notes = self.database.read("pin_notes", move |connection| {
            let mut query = connection.prepare("SELECT note FROM pin_notes WHERE digest = ?1")?;
            let rows = query.query_map([digest], |row| row.get(0))?;
            Ok(Some(rows.collect::<rusqlite::Result<Vec<String>>>()?))
        });
        Ok(notes.await?.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use openclaw_mcp_core::testing::contract;

    use super::*;

    #[tokio::test]
    async fn honours_the_pin_store_contract() {
        let state = tempfile::tempdir().unwrap();
        contract::pin_store(&SqlitePinStore::new(state.path())).await;
    }

    #[tokio::test]
    async fn only_the_oldest_records_that_no_entry_names_are_dropped() {
        let state = tempfile::tempdir().unwrap();
        let store = SqlitePinStore::new(state.path());
        let filled = store.database.write(SCHEMA, |transaction| {
            for number in 0..=MAX_UNUSED_RECORDS {
                transaction.execute("INSERT INTO pins VALUES (?1, '')", [number.to_string()])?;
            }
            Ok(())
        });
        filled.await.unwrap();
        store.save("new", "", &["0".into()]).await.unwrap();
        for (digest, is_kept) in [("0", true), ("1", false), ("2", true), ("new", true)] {
            let record = store.load(digest).await.unwrap();
            assert_eq!(record.is_some(), is_kept, "{digest}");
        }
    }
}
