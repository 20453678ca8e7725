//! OpenClaw's lease on one login, and the writes that it allows.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use openclaw_mcp_core::ports::{CredentialLease, Credentials};
use openclaw_mcp_core::{Error, ErrorKind, Result};
use rusqlite::{Transaction, params};
use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::Database;
use super::credentials::{machine_state, stored_text};
use super::database::{Fault, has_table, is_blank};
use crate::system::{LOGIN_CHANGES, blocking};

const SCOPE: &str = "core:mcp-oauth";
const LIFETIME_MS: i64 = 60_000;
const HEARTBEAT: Duration = Duration::from_secs(20);
/// Longer than a lease lives, so that one whose holder was killed is waited out.
const PATIENCE: Duration = Duration::from_secs(65);
const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);
const NOW: &str = "CAST(unixepoch('subsec') * 1000 AS INTEGER)";

/// All that may be created, and only in a blank database. OpenClaw adopts such a file and adds the rest.
const TABLES: &str = "
    CREATE TABLE mcp_oauth_stores (store_key TEXT NOT NULL PRIMARY KEY,
      format_version INTEGER NOT NULL CHECK (format_version = 1), store_json TEXT NOT NULL, updated_at INTEGER NOT NULL) STRICT;
    CREATE TABLE state_leases (scope TEXT NOT NULL, lease_key TEXT NOT NULL, owner TEXT NOT NULL, expires_at INTEGER,
      heartbeat_at INTEGER, payload_json TEXT, created_at INTEGER NOT NULL, updated_at INTEGER NOT NULL,
      PRIMARY KEY (scope, lease_key)) STRICT;";

/// The row in `state_leases`. It goes with the last reference to this, even one that a cancelled caller left behind.
struct Claim {
    database: Database,
    key: String,
    owner: String,
    is_held: AtomicBool,
}

pub(super) struct SqliteLease {
    claim: Arc<Claim>,
    _heartbeat: AbortOnDropHandle<()>,
    _counted: TaskTrackerToken,
}

pub(super) async fn take(
    database: &Database,
    key: &str,
    is_supervisor: bool,
) -> Result<SqliteLease> {
    let claim = Arc::new(Claim {
        database: database.clone(),
        key: key.into(),
        owner: uuid::Uuid::new_v4().to_string(),
        is_held: false.into(),
    });
    let (started, mut pause) = (Instant::now(), FIRST_PAUSE);
    loop {
        let attempt = claim.clone();
        if database
            .write(move |transaction| attempt.try_take(transaction, is_supervisor))
            .await?
        {
            let heartbeat = tokio::spawn(keep_alive(Arc::downgrade(&claim)));
            return Ok(SqliteLease {
                claim,
                _heartbeat: AbortOnDropHandle::new(heartbeat),
                _counted: LOGIN_CHANGES.token(),
            });
        }
        if started.elapsed() > PATIENCE {
            return Err(Error::new(
                ErrorKind::Timeout,
                "Another program keeps this login locked.",
            )
            .with_hint("Try again when it has finished."));
        }
        sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

async fn keep_alive(claim: std::sync::Weak<Claim>) {
    loop {
        sleep(HEARTBEAT).await;
        let Some(claim) = claim.upgrade() else { return };
        let _ = claim
            .database
            .clone()
            .write(move |transaction| claim.renew(transaction))
            .await;
    }
}

impl Claim {
    fn try_take(&self, transaction: &Transaction<'_>, is_supervisor: bool) -> Result<bool, Fault> {
        let refuse = |kind, reason: &str, hint| {
            Fault::Refused(
                Error::new(kind, format!("{} {reason}.", self.database.0.display()))
                    .with_hint(hint),
            )
        };
        if is_blank(transaction)? {
            transaction.execute_batch(TABLES)?;
        } else if !has_table(transaction, "mcp_oauth_stores")?
            || !has_table(transaction, "state_leases")?
        {
            return Err(refuse(
                ErrorKind::Unsupported,
                "has no table for logins that this release knows",
                "Run `openclaw doctor --fix`, or update openclaw-mcp.",
            ));
        }
        if !is_supervisor
            && has_table(transaction, "config_machine_state")?
            && machine_state(transaction, "gateway.supervision")?["mode"] == "external"
        {
            return Err(refuse(
                ErrorKind::Forbidden,
                "belongs to an external supervisor",
                "Run this through it, with OPENCLAW_SUPERVISOR_MODE=external.",
            ));
        }
        stored_text(&self.database, transaction, &self.key)?;
        transaction.execute(
            &format!("DELETE FROM state_leases WHERE scope = ?1 AND lease_key = ?2 AND expires_at <= {NOW}"),
            [SCOPE, &self.key],
        )?;
        let insert = format!(
            "INSERT INTO state_leases (scope, lease_key, owner, expires_at, heartbeat_at, created_at, updated_at)
             VALUES (?1, ?2, ?3, {NOW} + {LIFETIME_MS}, {NOW}, {NOW}, {NOW}) ON CONFLICT (scope, lease_key) DO NOTHING"
        );
        let is_ours = transaction.execute(&insert, [SCOPE, &self.key, &self.owner])? == 1;
        self.is_held.store(is_ours, Ordering::Relaxed);
        Ok(is_ours)
    }

    /// Fails if the lease has expired, or is someone else's by now.
    fn renew(&self, transaction: &Transaction<'_>) -> Result<(), Fault> {
        let update = format!(
            "UPDATE state_leases SET expires_at = {NOW} + {LIFETIME_MS}, heartbeat_at = {NOW}, updated_at = {NOW}
             WHERE scope = ?1 AND lease_key = ?2 AND owner = ?3 AND expires_at > {NOW}"
        );
        match transaction.execute(&update, [SCOPE, &self.key, &self.owner])? {
            0 => Err(Fault::Refused(Error::new(
                ErrorKind::Conflict,
                "The lease on the login ran out, so nothing was saved.",
            ))),
            _ => Ok(()),
        }
    }

    fn save(
        &self,
        transaction: &Transaction<'_>,
        text: &str,
        is_same_login: bool,
    ) -> Result<(), Fault> {
        self.renew(transaction)?;
        let upsert = format!(
            "INSERT INTO mcp_oauth_stores (store_key, format_version, store_json, updated_at) VALUES (?1, 1, ?2, {NOW})
             ON CONFLICT (store_key) DO UPDATE SET store_json = excluded.store_json, updated_at = excluded.updated_at"
        );
        transaction.execute(&upsert, params![self.key, text])?;
        // That row lets a Gateway finish a login, and must not outlive it.
        if !is_same_login && has_table(transaction, "mcp_oauth_pending_authorizations")? {
            transaction.execute(
                "DELETE FROM mcp_oauth_pending_authorizations WHERE store_key = ?1",
                [&self.key],
            )?;
        }
        Ok(())
    }

    /// Blocks.
    fn release(&self) {
        if self.is_held.swap(false, Ordering::Relaxed) {
            let delete =
                "DELETE FROM state_leases WHERE scope = ?1 AND lease_key = ?2 AND owner = ?3";
            let _ = self.database.write_now(|transaction| {
                Ok(transaction.execute(delete, [SCOPE, &self.key, &self.owner])?)
            });
        }
    }
}

/// Only a holder that was interrupted gets here still holding. It blocks, since the process may be about to end.
impl Drop for Claim {
    fn drop(&mut self) {
        self.release();
    }
}

#[async_trait]
impl CredentialLease for SqliteLease {
    async fn write(&self, credentials: &Credentials) -> Result<()> {
        let (claim, text) = (
            self.claim.clone(),
            serde_json::Value::from(credentials.0.clone()).to_string(),
        );
        let verifier = credentials
            .0
            .get("codeVerifier")
            .and_then(|verifier| verifier.as_str())
            .map(str::to_owned);
        blocking(move || {
            claim.database.write_now(|transaction| {
                let stored =
                    stored_text(&claim.database, transaction, &claim.key)?.unwrap_or_default();
                claim.save(
                    transaction,
                    &text,
                    verifier.is_some_and(|verifier| stored.contains(&verifier)),
                )
            })
        })
        .await
    }

    async fn release(self: Box<Self>) {
        let claim = self.claim.clone();
        let _ = tokio::task::spawn_blocking(move || claim.release()).await;
    }
}
