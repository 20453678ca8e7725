//! Appends the record of each proxied tool call to a file, off the async thread.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use openclaw_mcp_core::{CallRecord, Result};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use crate::system::{blocking, files};

/// How many records may wait for a slow disk.
const MAX_WAITING: usize = 16_384;
const FLUSH_TIMEOUT: Duration = Duration::from_secs(5);

type Warn = dyn Fn(&str) + Send + Sync;

/// A file with one JSON line for each tool call. Several processes may share it.
pub struct CallLog {
    entries: mpsc::Sender<Entry>,
    warn: Arc<Warn>,
}

enum Entry {
    Record(CallRecord),
    /// Is answered once all earlier records are written.
    Flush(oneshot::Sender<()>),
}

impl CallLog {
    /// Opens the file, or creates it for its owner alone. `warn` hears of each lost record.
    pub async fn open(path: &Path, warn: impl Fn(&str) + Send + Sync + 'static) -> Result<Self> {
        let warn: Arc<Warn> = Arc::new(warn);
        let (entries, waiting) = mpsc::channel(MAX_WAITING);
        let path = path.to_owned();
        let writer_warn = warn.clone();
        blocking(move || {
            let failure = |cause| files::failure("write", &path, &cause);
            files::create_once(&path, &[]).map_err(failure)?;
            let file = File::options().append(true).open(&path).map_err(failure)?;
            std::thread::Builder::new()
                .spawn(move || write_entries(waiting, file, &*writer_warn))
                .map_err(failure)
        })
        .await?;
        Ok(Self { entries, warn })
    }

    /// Queues a record, and returns at once.
    pub fn append(&self, record: CallRecord) {
        if self.entries.try_send(Entry::Record(record)).is_err() {
            (self.warn)("A call could not be logged: the file takes no more writes.");
        }
    }

    /// Waits until all queued records are in the file, for at most five seconds.
    pub async fn flush(&self) {
        let (done, written) = oneshot::channel();
        let flushed = async {
            self.entries.send(Entry::Flush(done)).await.ok()?;
            written.await.ok()
        };
        if !matches!(timeout(FLUSH_TIMEOUT, flushed).await, Ok(Some(()))) {
            (self.warn)("The last calls could not be logged: the file takes no more writes.");
        }
    }
}

fn write_entries(mut waiting: mpsc::Receiver<Entry>, mut file: File, warn: &Warn) {
    while let Some(entry) = waiting.blocking_recv() {
        match entry {
            Entry::Record(record) => {
                // A line is one write, so that lines of several processes do not mix.
                let line = format!("{}\n", serde_json::json!(record));
                if let Err(cause) = file.write_all(line.as_bytes()) {
                    warn(&format!("A call could not be logged: {cause}."));
                }
            }
            Entry::Flush(done) => {
                if done.send(()).is_err() {
                    tracing::debug!("the call log was flushed after its deadline");
                }
            }
        }
    }
}
