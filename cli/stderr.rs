//! Writes remarks to stderr. For a server a thread does that, since its client may never read them.

use std::io::Write;
use std::sync::OnceLock;
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::Duration;

/// Remarks past this number are dropped while stderr is blocked.
const MAX_QUEUED_REMARKS: usize = 1024;
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

static QUEUE: OnceLock<SyncSender<Entry>> = OnceLock::new();

enum Entry {
    Text(String),
    /// Is dropped once all earlier text is written.
    Flush(mpsc::Sender<()>),
}

/// From now on, [`write`] never waits.
pub fn stop_blocking() {
    if QUEUE.get().is_some() {
        return;
    }
    let (queue, entries) = mpsc::sync_channel(MAX_QUEUED_REMARKS);
    let writer = thread::Builder::new().name("stderr".into()).spawn(move || {
        for entry in entries {
            match entry {
                Entry::Text(text) => write_now(&text),
                Entry::Flush(done) => drop(done),
            }
        }
    });
    match writer {
        Ok(_) => {
            QUEUE.get_or_init(|| queue);
        }
        Err(cause) => tracing::warn!(%cause, "remarks will wait for stderr"),
    }
}

pub fn write(text: String) {
    let Some(queue) = QUEUE.get() else {
        return write_now(&text);
    };
    if queue.try_send(Entry::Text(text)).is_err() {
        tracing::warn!("dropped a remark, since stderr is not being read");
    }
}

/// Waits for the queued remarks to be written, but not for long.
pub fn flush() {
    let (done, written) = mpsc::channel();
    if let Some(queue) = QUEUE.get()
        && queue.try_send(Entry::Flush(done)).is_ok()
    {
        // The process ends now, whether or not they were written.
        let _ = written.recv_timeout(FLUSH_TIMEOUT);
    }
}

fn write_now(text: &str) {
    // A failure to write to stderr cannot be reported anywhere.
    let _ = anstream::stderr().write_all(text.as_bytes());
}
