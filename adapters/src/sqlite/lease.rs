//! OpenClaw's lease on one login, and the writes that it allows.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use async_trait::async_trait;
use openclaw_mcp_core::ports::{CredentialLease, Credentials};
use openclaw_mcp_core::{Error, ErrorKind, Result};
use rusqlite::Transaction;
use serde_json::Value;
use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::Database;
use super::credentials::{LOGINS_TABLE, stored_text};
use super::database::{Fault, has_table, is_blank};
use super::machine_state::is_supervised;
use crate::system::{LOGIN_CHANGES, blocking};

const SCOPE: &str = "core:mcp-oauth";
const LIFETIME_MS: i64 = 60_000;
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(20);
/// Longer than a lease lives, so that one whose holder was killed is waited out.
const TAKE_TIMEOUT: Duration = Duration::from_secs(65);
const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);
/// The time in SQL, in milliseconds since 1970.
const NOW: &str = "CAST(unixepoch('subsec') * 1000 AS INTEGER)";

/// The only tables that may be created, and only in a blank database.
///
/// OpenClaw adopts such a file and adds the rest.
const CREATE_TABLES: &str = "
    CREATE TABLE mcp_oauth_stores (store_key TEXT NOT NULL PRIMARY KEY,
      format_version INTEGER NOT NULL CHECK (format_version = 1),
      store_json TEXT NOT NULL,
      updated_at INTEGER NOT NULL) STRICT;
    CREATE TABLE state_leases (scope TEXT NOT NULL,
      lease_key TEXT NOT NULL,
      owner TEXT NOT NULL,
      expires_at INTEGER,
      heartbeat_at INTEGER,
      payload_json TEXT,
      created_at INTEGER NOT NULL,
      updated_at INTEGER NOT NULL,
      PRIMARY KEY (scope, lease_key)) STRICT;";

/// Who this process is to a database that an external supervisor owns.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It may not write there.
    Ordinary,
    /// It runs with `OPENCLAW_SUPERVISOR_MODE=external`, and may write there.
    Supervisor,
}

/// Our row in `state_leases`.
///
/// The row is deleted with the last reference to this, even if the caller was cancelled.
struct LeaseRow {
    database: Database,
    key: String,
    owner: String,
    is_held: AtomicBool,
}

pub(super) struct SqliteLease {
    row: Arc<LeaseRow>,
    _heartbeat: AbortOnDropHandle<()>,
    /// Makes a process that is told to stop wait for this lease.
    _login_change: TaskTrackerToken,
}

/// Waits until no other process holds the key's lease, and takes it.
pub(super) async fn take(database: &Database, key: &str, role: Role) -> Result<SqliteLease> {
    let row = Arc::new(LeaseRow {
        database: database.clone(),
        key: key.into(),
        owner: uuid::Uuid::new_v4().to_string(),
        is_held: AtomicBool::new(false),
    });
    let started = Instant::now();
    let mut pause = FIRST_PAUSE;
    loop {
        let attempt = row.clone();
        let attempt = database.write(move |transaction| attempt.try_take(transaction, role));
        if attempt.await? {
            let heartbeat = tokio::spawn(keep_alive(Arc::downgrade(&row)));
            return Ok(SqliteLease {
                row,
                _heartbeat: AbortOnDropHandle::new(heartbeat),
                _login_change: LOGIN_CHANGES.token(),
            });
        }
        if started.elapsed() > TAKE_TIMEOUT {
            let message = "Another program keeps this login locked.";
            let hint = "Try again when it has finished.";
            return Err(Error::new(ErrorKind::Timeout, message).with_hint(hint));
        }
        if pause == FIRST_PAUSE {
            tracing::debug!(key, "waiting for another holder of a login's lease");
        }
        sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

async fn keep_alive(row: Weak<LeaseRow>) {
    loop {
        sleep(HEARTBEAT_INTERVAL).await;
        let Some(row) = row.upgrade() else {
            return;
        };
        let database = row.database.clone();
        let renewal = database.write(move |transaction| row.renew(transaction));
        if let Err(error) = renewal.await {
            tracing::warn!(%error, "cannot renew a login's lease");
        }
    }
}

impl LeaseRow {
    /// Returns whether the lease is now ours.
    fn try_take(&self, transaction: &Transaction<'_>, role: Role) -> Result<bool, Fault> {
        if is_blank(transaction)? {
            transaction.execute_batch(CREATE_TABLES)?;
        }
        self.check_writable(transaction, role)?;
        let delete_expired = format!(
            "DELETE FROM state_leases WHERE scope = ?1 AND lease_key = ?2 AND expires_at <= {NOW}"
        );
        transaction.execute(&delete_expired, [SCOPE, &self.key])?;
        let insert = format!(
            "INSERT INTO state_leases
               (scope, lease_key, owner, expires_at, heartbeat_at, created_at, updated_at)
             VALUES (?1, ?2, ?3, {NOW} + {LIFETIME_MS}, {NOW}, {NOW}, {NOW})
             ON CONFLICT (scope, lease_key) DO NOTHING"
        );
        let is_ours = transaction.execute(&insert, [SCOPE, &self.key, &self.owner])? == 1;
        self.is_held.store(is_ours, Ordering::Relaxed);
        Ok(is_ours)
    }

    /// Fails if the database is of an unknown release, or belongs to a supervisor.
    fn check_writable(&self, transaction: &Transaction<'_>, role: Role) -> Result<(), Fault> {
        let refuse = |kind, reason: &str, hint| {
            let message = format!("{} {reason}.", self.database.path().display());
            Err(Fault::Refused(Error::new(kind, message).with_hint(hint)))
        };
        if !has_table(transaction, LOGINS_TABLE)? || !has_table(transaction, "state_leases")? {
            return refuse(
                ErrorKind::Unsupported,
                "has no table for logins that this release knows",
                "Run `openclaw doctor --fix`, or update openclaw-mcp.",
            );
        }
        if role == Role::Ordinary && is_supervised(transaction)? {
            return refuse(
                ErrorKind::Forbidden,
                "belongs to an external supervisor",
                "Run this through it, with OPENCLAW_SUPERVISOR_MODE=external.",
            );
        }
        // Reading the login fails if a newer release has written it.
        stored_text(&self.database, transaction, &self.key)?;
        Ok(())
    }

    /// Fails if the lease has expired, or is someone else's by now.
    fn renew(&self, transaction: &Transaction<'_>) -> Result<(), Fault> {
        let update = format!(
            "UPDATE state_leases
             SET expires_at = {NOW} + {LIFETIME_MS}, heartbeat_at = {NOW}, updated_at = {NOW}
             WHERE scope = ?1 AND lease_key = ?2 AND owner = ?3 AND expires_at > {NOW}"
        );
        if transaction.execute(&update, [SCOPE, &self.key, &self.owner])? == 0 {
            let message = "The lease on the login ran out, so nothing was saved.";
            return Err(Fault::Refused(Error::new(ErrorKind::Conflict, message)));
        }
        Ok(())
    }

    fn save(&self, transaction: &Transaction<'_>, record: &Value) -> Result<(), Fault> {
        self.renew(transaction)?;
        // OpenClaw's row lets a Gateway finish a pending login, and must not outlive that login.
        if !self.keeps_pending_login(transaction, record)?
            && has_table(transaction, "mcp_oauth_pending_authorizations")?
        {
            let delete = "DELETE FROM mcp_oauth_pending_authorizations WHERE store_key = ?1";
            transaction.execute(delete, [&self.key])?;
        }
        let upsert = format!(
            "INSERT INTO mcp_oauth_stores (store_key, format_version, store_json, updated_at)
             VALUES (?1, 1, ?2, {NOW})
             ON CONFLICT (store_key) DO UPDATE
             SET store_json = excluded.store_json, updated_at = excluded.updated_at"
        );
        transaction.execute(&upsert, [&self.key, &record.to_string()])?;
        Ok(())
    }

    /// Whether the new record waits for the same code as the stored one.
    fn keeps_pending_login(
        &self,
        transaction: &Transaction<'_>,
        record: &Value,
    ) -> Result<bool, Fault> {
        let Some(Value::String(verifier)) = record.get("codeVerifier") else {
            return Ok(false);
        };
        // A verifier is random, so it is found in the text only where it was stored.
        let stored = stored_text(&self.database, transaction, &self.key)?;
        Ok(stored.is_some_and(|text| text.contains(verifier.as_str())))
    }

    /// Deletes the row, and blocks meanwhile.
    fn release(&self) {
        if !self.is_held.swap(false, Ordering::Relaxed) {
            return;
        }
        let delete = "DELETE FROM state_leases WHERE scope = ?1 AND lease_key = ?2 AND owner = ?3";
        let outcome = self.database.write_now(|transaction| {
            Ok(transaction.execute(delete, [SCOPE, &self.key, &self.owner])?)
        });
        if let Err(error) = outcome {
            tracing::warn!(%error, "cannot release a login's lease, which now has to expire");
        }
    }
}

impl Drop for LeaseRow {
    /// Only an interrupted holder still has the lease here.
    ///
    /// The release blocks, since the process may be about to end.
    fn drop(&mut self) {
        self.release();
    }
}

#[async_trait]
impl CredentialLease for SqliteLease {
    async fn write(&self, credentials: &Credentials) -> Result<()> {
        let Credentials(fields) = credentials;
        let row = self.row.clone();
        let record = Value::from(fields.clone());
        blocking(move || {
            row.database
                .write_now(|transaction| row.save(transaction, &record))?;
            row.database.erase_old_pages();
            Ok(())
        })
        .await
    }

    async fn release(self: Box<Self>) {
        let row = self.row.clone();
        if let Err(cause) = tokio::task::spawn_blocking(move || row.release()).await {
            tracing::warn!(%cause, "the release of a login's lease was interrupted");
        }
    }
}
