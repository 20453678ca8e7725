//! Our own database, for what a call can do without. It waits only briefly, and warns only once.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use openclaw_mcp_core::Result;
use rusqlite::{Connection, Transaction};

use super::database::Fault;
use super::own_database::OwnDatabase;

/// How long a lock may stay with one holder.
const LOCK_TIMEOUT: Duration = Duration::from_millis(600);
/// The same once the database has failed, so that one lock does not cost that time again and again.
const LOCK_TIMEOUT_AFTER_FAILURE: Duration = Duration::from_millis(50);
const MAX_ATTEMPTS: usize = 6;

/// Its methods block, and belong on the thread of a queue.
pub(crate) struct OptionalDatabase {
    pub(super) database: OwnDatabase,
    warn: Option<fn(&str)>,
    is_failing: AtomicBool,
    has_warned: AtomicBool,
}

impl OptionalDatabase {
    pub(crate) fn new(state_dir: &Path, warn: Option<fn(&str)>) -> Self {
        Self {
            database: OwnDatabase::new(state_dir),
            warn,
            is_failing: AtomicBool::new(false),
            has_warned: AtomicBool::new(false),
        }
    }

    pub(super) fn exists(&self) -> bool {
        self.database.path().exists()
    }

    /// Whether the latest read or write has failed.
    pub(super) fn is_failing(&self) -> bool {
        self.is_failing.load(Ordering::Relaxed)
    }

    /// `None` without the table, or after a failure.
    pub(super) fn read<T>(
        &self,
        table: &str,
        query: impl Fn(&Connection) -> Result<Option<T>, Fault>,
    ) -> Option<T> {
        self.attempt(|database| database.read_now(table, &query))?
    }

    /// A change that fails is lost.
    pub(super) fn write(
        &self,
        schema: &str,
        change: impl Fn(&Transaction<'_>) -> Result<(), Fault>,
    ) {
        self.attempt(|database| database.write_now(schema, &change));
    }

    /// Tries again while the file keeps changing: then many processes take turns, and none is stuck.
    fn attempt<T>(&self, work: impl Fn(&OwnDatabase) -> Result<T>) -> Option<T> {
        let timeout = if self.is_failing() {
            LOCK_TIMEOUT_AFTER_FAILURE
        } else {
            LOCK_TIMEOUT
        };
        let database = self.database.for_optional_data(timeout);
        let mut attempts = 0;
        let outcome = loop {
            let changed_before = self.last_changes();
            let outcome = work(&database);
            attempts += 1;
            if outcome.is_ok() || attempts == MAX_ATTEMPTS || self.last_changes() == changed_before
            {
                break outcome;
            }
        };
        self.is_failing.store(outcome.is_err(), Ordering::Relaxed);
        if let Err(error) = &outcome {
            tracing::warn!(kind = ?error.kind(), "our database cannot be used");
            self.warn_once(&error.with_advice());
        }
        outcome.ok()
    }

    /// When the file and its write-ahead log were last written.
    fn last_changes(&self) -> [Option<SystemTime>; 2] {
        let file = self.database.path().to_owned();
        let mut log = file.clone();
        log.as_mut_os_string().push("-wal");
        [file, log].map(|path| path.metadata().and_then(|file| file.modified()).ok())
    }

    fn warn_once(&self, cause: &str) {
        if let Some(warn) = self.warn
            && !self.has_warned.swap(true, Ordering::Relaxed)
        {
            warn(&format!(
                "Activity, logs and catalogs are not being kept. Calls work as usual. {cause}"
            ));
        }
    }
}

/// SQLite's integers have a sign.
pub(super) fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

/// A column that holds a time, a duration or an id.
pub(super) fn unsigned(row: &rusqlite::Row<'_>, column: &str) -> rusqlite::Result<u64> {
    let number: i64 = row.get(column)?;
    Ok(number.try_into().unwrap_or(0))
}
