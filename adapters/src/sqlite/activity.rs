//! Recorded calls and the logs of servers, in our own database.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use openclaw_mcp_core::Result;
use openclaw_mcp_core::ports::{
    ActivityQuery, ActivityRecord, ActivityStore, LogLine, LogQuery, PrintedLine,
};
use rusqlite::{Row, Transaction, params};

use super::batch_queue::BatchQueue;
use super::optional_database::{OptionalDatabase, signed, unsigned};
use super::own_database::OwnDatabase;

const MAX_RECORDS: u32 = 20_000;
const MAX_LINES_PER_SERVER: u32 = 2000;
const MAX_LINES: u32 = 20_000;
/// However many calls there are, they cost at most four transactions a second.
const BATCH_DELAY: Duration = Duration::from_millis(250);

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS activity (
        id INTEGER PRIMARY KEY,
        time_ms INTEGER NOT NULL,
        client TEXT NOT NULL,
        server TEXT,
        tool TEXT NOT NULL,
        duration_ms INTEGER NOT NULL,
        outcome TEXT NOT NULL,
        approval TEXT,
        decided_by TEXT
    ) STRICT;
    CREATE TABLE IF NOT EXISTS server_logs (
        id INTEGER PRIMARY KEY,
        time_ms INTEGER NOT NULL,
        server TEXT NOT NULL,
        text TEXT NOT NULL
    ) STRICT;
    CREATE INDEX IF NOT EXISTS server_logs_by_server ON server_logs (server);";

/// It holds no more than the database would keep of it.
#[derive(Default)]
struct Batch {
    records: VecDeque<ActivityRecord>,
    lines_by_server: HashMap<String, VecDeque<PrintedLine>>,
}

pub(crate) struct SqliteActivityStore {
    optional_database: Arc<OptionalDatabase>,
    queue: BatchQueue<Batch>,
}

impl SqliteActivityStore {
    pub(crate) fn new(database: Arc<OptionalDatabase>) -> Self {
        Self {
            optional_database: database.clone(),
            queue: BatchQueue::new(BATCH_DELAY, move |batch| write(&database, &batch)),
        }
    }

    fn database(&self) -> &OwnDatabase {
        &self.optional_database.database
    }
}

#[async_trait]
impl ActivityStore for SqliteActivityStore {
    fn add_record(&self, record: ActivityRecord) {
        self.queue
            .add(|batch| push_within(&mut batch.records, record, MAX_RECORDS));
    }

    fn add_line(&self, line: PrintedLine) {
        self.queue.add(|batch| {
            let lines = batch.lines_by_server.entry(line.server.clone());
            push_within(lines.or_default(), line, MAX_LINES_PER_SERVER);
        });
    }

    async fn records(&self, query: &ActivityQuery) -> Result<Vec<ActivityRecord>> {
        let server = query.server.clone();
        let since_ms = signed(query.since_ms.unwrap_or(0));
        let records = self.database().read("activity", move |connection| {
            let mut statement = connection.prepare(
                "SELECT * FROM activity WHERE (?1 IS NULL OR server = ?1) AND time_ms >= ?2
                 ORDER BY time_ms, id",
            )?;
            let rows = statement.query_map(params![server, since_ms], record_of)?;
            Ok(Some(rows.collect::<rusqlite::Result<Vec<_>>>()?))
        });
        Ok(records.await?.unwrap_or_default())
    }

    async fn lines(&self, query: &LogQuery) -> Result<Vec<LogLine>> {
        let server = query.server.clone();
        let after_id = signed(query.after_id.unwrap_or(0));
        let lines = self.database().read("server_logs", move |connection| {
            // An id above all others is from a file that was deleted, so every line is new.
            let mut statement = connection.prepare(
                "SELECT * FROM server_logs WHERE (?1 IS NULL OR server = ?1)
                    AND id > iif(?2 > (SELECT max(id) FROM server_logs), 0, ?2)
                 ORDER BY id",
            )?;
            let rows = statement.query_map(params![server, after_id], line_of)?;
            Ok(Some(rows.collect::<rusqlite::Result<Vec<_>>>()?))
        });
        Ok(lines.await?.unwrap_or_default())
    }

    async fn flush(&self) {
        self.queue.flush().await;
    }

    fn take_waiting_records(&self) -> Vec<ActivityRecord> {
        let batch = self.queue.take().unwrap_or_default();
        for line in batch.lines_by_server.into_values().flatten() {
            self.add_line(line);
        }
        batch.records.into()
    }

    fn is_failing(&self) -> bool {
        let is_failing = self.optional_database.is_failing();
        if is_failing {
            // The write of an empty batch shows whether the failure has passed.
            self.queue.add(|_| {});
        }
        is_failing
    }
}

/// Adds an item, and drops the oldest if there would be too many.
fn push_within<T>(items: &mut VecDeque<T>, item: T, limit: u32) {
    if items.len() >= limit as usize {
        items.pop_front();
    }
    items.push_back(item);
}

fn record_of(row: &Row<'_>) -> rusqlite::Result<ActivityRecord> {
    let mut record = ActivityRecord::default();
    record.time_ms = unsigned(row, "time_ms")?;
    record.client = row.get("client")?;
    record.server = row.get("server")?;
    record.tool = row.get("tool")?;
    record.duration_ms = unsigned(row, "duration_ms")?;
    record.outcome = row.get("outcome")?;
    record.approval = row.get("approval")?;
    record.decided_by = row.get("decided_by")?;
    Ok(record)
}

fn line_of(row: &Row<'_>) -> rusqlite::Result<LogLine> {
    let mut line = LogLine::default();
    line.id = unsigned(row, "id")?;
    line.time_ms = unsigned(row, "time_ms")?;
    line.server = row.get("server")?;
    line.text = row.get("text")?;
    Ok(line)
}

fn write(database: &OptionalDatabase, batch: &Batch) {
    // Lines are redacted first, so that the database is not locked meanwhile.
    let mut lines = Vec::new();
    for line in batch.lines_by_server.values().flatten() {
        lines.push((line, line.redacted()));
    }
    lines.sort_by_key(|(line, _)| line.time_ms);
    database.write(SCHEMA, |transaction| {
        insert_records(transaction, &batch.records)?;
        if !lines.is_empty() {
            insert_lines(transaction, &lines)?;
            remove_old_lines(transaction, batch.lines_by_server.keys())?;
        }
        Ok(())
    });
}

fn insert_records(
    transaction: &Transaction<'_>,
    records: &VecDeque<ActivityRecord>,
) -> rusqlite::Result<()> {
    let mut insert = transaction.prepare(
        "INSERT INTO activity
            (time_ms, client, server, tool, duration_ms, outcome, approval, decided_by)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
    )?;
    for record in records {
        insert.execute(params![
            signed(record.time_ms),
            record.client,
            record.server,
            record.tool,
            signed(record.duration_ms),
            record.outcome,
            record.approval,
            record.decided_by,
        ])?;
    }
    let remove_old = "DELETE FROM activity WHERE id <= (SELECT max(id) FROM activity) - ?1";
    transaction.execute(remove_old, [MAX_RECORDS])?;
    Ok(())
}

fn insert_lines(
    transaction: &Transaction<'_>,
    lines: &[(&PrintedLine, String)],
) -> rusqlite::Result<()> {
    let mut insert = transaction
        .prepare("INSERT INTO server_logs (time_ms, server, text) VALUES (?1, ?2, ?3)")?;
    for (line, text) in lines {
        insert.execute(params![signed(line.time_ms), line.server, text])?;
    }
    Ok(())
}

/// Each server is cut to its own limit first, so that a talkative one does not push out the others.
fn remove_old_lines<'a>(
    transaction: &Transaction<'_>,
    servers: impl Iterator<Item = &'a String>,
) -> rusqlite::Result<()> {
    let mut remove_of_server = transaction.prepare(
        "DELETE FROM server_logs WHERE server = ?1 AND id <= (
            SELECT id FROM server_logs WHERE server = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2
        )",
    )?;
    for server in servers {
        remove_of_server.execute(params![server, MAX_LINES_PER_SERVER])?;
    }
    transaction.execute(
        "DELETE FROM server_logs WHERE id IN (
            SELECT id FROM server_logs ORDER BY id
            LIMIT max(0, (SELECT count(*) FROM server_logs) - ?1)
        )",
        [MAX_LINES],
    )?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use openclaw_mcp_core::testing::{contract, printed_line};

    use super::*;

    #[tokio::test]
    async fn honours_the_activity_store_contract() {
        let directory = tempfile::tempdir().unwrap();
        let database = OptionalDatabase::new(directory.path(), None);
        contract::activity_store(&SqliteActivityStore::new(Arc::new(database))).await;
    }

    #[tokio::test]
    async fn only_the_latest_are_kept_and_a_flood_spares_other_servers() {
        let directory = tempfile::tempdir().unwrap();
        let database = Arc::new(OptionalDatabase::new(directory.path(), None));
        let write_lines = |server: &str, count: u32| {
            let lines = (0..count).map(|number| printed_line(server, 1, &number.to_string()));
            let mut batch = Batch::default();
            batch.lines_by_server.insert(server.into(), lines.collect());
            batch
                .records
                .resize(count as usize, ActivityRecord::default());
            write(&database, &batch);
        };
        let store = SqliteActivityStore::new(database.clone());

        write_lines("quiet", 1);
        write_lines("loud", MAX_LINES + 5);
        let lines = store.lines(&LogQuery::default()).await.unwrap();
        assert_eq!(lines.len(), MAX_LINES_PER_SERVER as usize + 1);
        assert_eq!(lines[0].server, "quiet");
        assert_eq!(lines.last().unwrap().text, (MAX_LINES + 4).to_string());

        for number in 0..MAX_LINES / MAX_LINES_PER_SERVER {
            write_lines(&format!("server{number}"), MAX_LINES_PER_SERVER);
        }
        let lines = store.lines(&LogQuery::default()).await.unwrap();
        assert_eq!(lines.len(), MAX_LINES as usize);
        assert_eq!(lines[0].server, "server0");
        let records = store.records(&ActivityQuery::default()).await.unwrap();
        assert_eq!(records.len(), MAX_RECORDS as usize);
    }
}
