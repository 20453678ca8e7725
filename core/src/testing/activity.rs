//! Recorded calls and logs in memory.

use async_trait::async_trait;

use crate::Result;
use crate::base::sync::Guarded;
use crate::ports::{ActivityQuery, ActivityRecord, ActivityStore, LogLine, LogQuery, PrintedLine};

#[derive(Default)]
pub struct MemoryActivityStore {
    records: Guarded<Vec<ActivityRecord>>,
    lines: Guarded<Vec<LogLine>>,
    /// While this is a list, new records wait in it for a flush.
    pub waiting: Guarded<Option<Vec<ActivityRecord>>>,
    pub is_failing: Guarded<bool>,
}

#[async_trait]
impl ActivityStore for MemoryActivityStore {
    fn add_record(&self, record: ActivityRecord) {
        match &mut *self.waiting.lock() {
            Some(waiting) => waiting.push(record),
            None => self.records.lock().push(record),
        }
    }

    fn add_line(&self, line: PrintedLine) {
        let mut lines = self.lines.lock();
        let id = lines.len() as u64 + 1;
        lines.push(LogLine {
            id,
            time_ms: line.time_ms,
            text: line.redacted(),
            server: line.server,
        });
    }

    async fn records(&self, query: &ActivityQuery) -> Result<Vec<ActivityRecord>> {
        let mut records = self.records.lock().clone();
        records.retain(|record| query.server.is_none() || record.server == query.server);
        records.retain(|record| record.time_ms >= query.since_ms.unwrap_or(0));
        records.sort_by_key(|record| record.time_ms);
        Ok(records)
    }

    async fn lines(&self, query: &LogQuery) -> Result<Vec<LogLine>> {
        let mut lines = self.lines.lock().clone();
        if let Some(server) = &query.server {
            lines.retain(|line| line.server == *server);
        }
        lines.retain(|line| line.id > query.after_id.unwrap_or(0));
        Ok(lines)
    }

    async fn flush(&self) {
        let waiting = self.take_waiting_records();
        self.records.lock().extend(waiting);
    }

    fn take_waiting_records(&self) -> Vec<ActivityRecord> {
        let mut waiting = self.waiting.lock();
        waiting.as_mut().map(std::mem::take).unwrap_or_default()
    }

    fn is_failing(&self) -> bool {
        *self.is_failing.lock()
    }
}

/// A line from a server whose only secret is `hunter2`.
pub fn printed_line(server: &str, time_ms: u64, text: &str) -> PrintedLine {
    PrintedLine {
        server: server.into(),
        time_ms,
        text: text.into(),
        redactor: std::sync::Arc::new(|text| text.replace("hunter2", "***")),
    }
}

#[cfg(test)]
#[tokio::test]
async fn honours_the_activity_store_contract() {
    super::contract::activity_store(&MemoryActivityStore::default()).await;
}
