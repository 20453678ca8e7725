//! The lists that servers gave, in our own database.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use openclaw_mcp_core::ports::{CatalogKey, CatalogStore, StoredList};
use rusqlite::{Connection, Transaction, params};
use tokio::sync::oneshot;

use super::batch_queue::BatchQueue;
use super::optional_database::{OptionalDatabase, signed, unsigned};

/// Past either limit, the lists that were checked longest ago are removed.
const MAX_LISTS: i64 = 10_000;
const MAX_BYTES: i64 = 64 << 20;
const MAX_WAITING_CHANGES: usize = 10_000;

const TABLE: &str = "catalog_lists";
/// The text comes last, so that the other columns can be read without it.
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS catalog_lists (
        server TEXT NOT NULL,
        variant TEXT NOT NULL,
        method TEXT NOT NULL,
        checked_ms INTEGER NOT NULL,
        bytes INTEGER NOT NULL,
        json TEXT NOT NULL,
        PRIMARY KEY (server, variant, method)
    ) STRICT;
    CREATE INDEX IF NOT EXISTS catalog_lists_by_age ON catalog_lists (checked_ms, bytes);";

type Read = (CatalogKey, oneshot::Sender<Vec<StoredList>>);

enum Change {
    Save(CatalogKey, StoredList),
    Remove(CatalogKey, String),
    RemoveDiffering(CatalogKey),
    RemoveServer(String),
}

/// Reads are queued too, so that all servers of a proxy share one connection and one wait.
pub(crate) struct SqliteCatalogStore {
    reads: BatchQueue<Vec<Read>>,
    changes: BatchQueue<Vec<Change>>,
}

impl SqliteCatalogStore {
    pub(crate) fn new(database: Arc<OptionalDatabase>) -> Self {
        let reader = database.clone();
        Self {
            reads: BatchQueue::new(Duration::ZERO, move |reads| answer(&reader, reads)),
            changes: BatchQueue::new(Duration::ZERO, move |changes: Vec<Change>| {
                write(&database, &changes);
            }),
        }
    }

    fn queue(&self, change: Change) {
        self.changes.add(|changes| {
            if changes.len() < MAX_WAITING_CHANGES {
                changes.push(change);
            }
        });
    }
}

#[async_trait]
impl CatalogStore for SqliteCatalogStore {
    async fn load(&self, key: &CatalogKey) -> Vec<StoredList> {
        let (sender, lists) = oneshot::channel();
        self.reads.add(|reads| reads.push((key.clone(), sender)));
        lists.await.unwrap_or_default()
    }

    fn save(&self, key: &CatalogKey, list: StoredList) {
        self.queue(Change::Save(key.clone(), list));
    }

    fn remove(&self, key: &CatalogKey, method: &str) {
        self.queue(Change::Remove(key.clone(), method.into()));
    }

    fn remove_differing(&self, key: &CatalogKey) {
        self.queue(Change::RemoveDiffering(key.clone()));
    }

    fn remove_server(&self, server: &str) {
        self.queue(Change::RemoveServer(server.into()));
    }

    async fn flush(&self) {
        self.changes.flush().await;
    }
}

/// A read that gets no answer counts as an empty one.
fn answer(database: &OptionalDatabase, reads: Vec<Read>) {
    let catalogs = database.read(TABLE, |connection| {
        let mut catalogs = Vec::new();
        for (key, _) in &reads {
            catalogs.push(lists_of(connection, key)?);
        }
        Ok(Some(catalogs))
    });
    for ((_, sender), lists) in reads.into_iter().zip(catalogs.unwrap_or_default()) {
        if sender.send(lists).is_err() {
            tracing::debug!("a stored catalog came too late");
        }
    }
}

fn lists_of(connection: &Connection, key: &CatalogKey) -> rusqlite::Result<Vec<StoredList>> {
    let mut statement = connection.prepare(
        "SELECT method, checked_ms, json FROM catalog_lists WHERE server = ?1 AND variant = ?2",
    )?;
    let lists = statement.query_map([&key.server, &key.variant], |row| {
        let method: String = row.get("method")?;
        let json: String = row.get("json")?;
        Ok(StoredList::new(method, unsigned(row, "checked_ms")?, json))
    })?;
    lists.collect()
}

fn write(database: &OptionalDatabase, changes: &[Change]) {
    let adds_lists = changes
        .iter()
        .any(|change| matches!(change, Change::Save(..)));
    if !adds_lists && !database.exists() {
        return;
    }
    database.write(SCHEMA, |transaction| {
        for change in changes {
            apply(transaction, change)?;
        }
        if adds_lists {
            remove_oldest(transaction)?;
        }
        Ok(())
    });
}

fn apply(transaction: &Transaction<'_>, change: &Change) -> rusqlite::Result<usize> {
    match change {
        Change::Save(key, list) => transaction.execute(
            "REPLACE INTO catalog_lists (server, variant, method, checked_ms, bytes, json)
             VALUES (?1, ?2, ?3, ?4, octet_length(?5), ?5)",
            params![
                key.server,
                key.variant,
                list.method,
                signed(list.checked_ms),
                list.json
            ],
        ),
        Change::Remove(key, method) => transaction.execute(
            "DELETE FROM catalog_lists WHERE server = ?1 AND variant = ?2 AND method = ?3",
            [&key.server, &key.variant, method],
        ),
        Change::RemoveDiffering(key) => transaction.execute(
            "DELETE FROM catalog_lists WHERE server = ?1 AND variant <> ?2 AND NOT EXISTS (
                SELECT 1 FROM catalog_lists AS own
                WHERE own.server = ?1 AND own.variant = ?2
                    AND own.method = catalog_lists.method AND own.json = catalog_lists.json
            )",
            [&key.server, &key.variant],
        ),
        Change::RemoveServer(server) => {
            transaction.execute("DELETE FROM catalog_lists WHERE server = ?1", [server])
        }
    }
}

fn remove_oldest(transaction: &Transaction<'_>) -> rusqlite::Result<usize> {
    transaction.execute(
        "DELETE FROM catalog_lists WHERE rowid IN (
            SELECT id FROM (
                SELECT rowid AS id, count(*) OVER newer AS lists, sum(bytes) OVER newer AS total
                FROM catalog_lists
                WINDOW newer AS (ORDER BY checked_ms DESC ROWS UNBOUNDED PRECEDING)
            )
            WHERE lists > ?1 OR total > ?2
        )",
        [MAX_LISTS, MAX_BYTES],
    )
}

#[cfg(test)]
mod tests {
    use openclaw_mcp_core::testing::contract;

    use super::*;

    fn store_in(directory: &tempfile::TempDir) -> SqliteCatalogStore {
        SqliteCatalogStore::new(Arc::new(OptionalDatabase::new(directory.path(), None)))
    }

    #[tokio::test]
    async fn honours_the_catalog_store_contract() {
        contract::catalog_store(&store_in(&tempfile::tempdir().unwrap())).await;
    }

    #[tokio::test]
    async fn reading_and_removing_create_nothing() {
        let directory = tempfile::tempdir().unwrap();
        let store = store_in(&directory);
        store.load(&CatalogKey::new("s", "v")).await;
        store.remove_server("s");
        store.flush().await;
        assert_eq!(directory.path().read_dir().unwrap().count(), 0);
    }

    #[test]
    fn past_the_size_limit_the_oldest_lists_go() {
        let mut connection = Connection::open_in_memory().unwrap();
        connection.execute_batch(SCHEMA).unwrap();
        let transaction = connection.transaction().unwrap();
        let insert = "INSERT INTO catalog_lists VALUES ('s', 'v', ?1, ?2, ?3, '')";
        for (method, checked_ms) in [("new", 3), ("old", 1), ("recent", 2)] {
            let values = params![method, checked_ms, MAX_BYTES / 2];
            transaction.execute(insert, values).unwrap();
        }
        remove_oldest(&transaction).unwrap();
        let kept = lists_of(&transaction, &CatalogKey::new("s", "v")).unwrap();
        let methods: Vec<&str> = kept.iter().map(|list| list.method.as_str()).collect();
        assert_eq!(methods, ["new", "recent"]);
    }
}
