//! OAuth logins in OpenClaw's `state/openclaw.sqlite`.

use async_trait::async_trait;
use openclaw_mcp_core::ports::{CredentialLease, CredentialStore, Credentials, Host, NextChange};
use openclaw_mcp_core::{Error, ErrorKind, Result, Secret};
use rusqlite::{Connection, OptionalExtension, Row};
use serde_json::Value;

use super::database::Fault;
use super::lease::{self, Role};
use super::machine_state::{self, AGENT_PROFILES_TABLE, MACHINE_STATE_TABLE, ProfileStore};
use super::{Database, state_database};
use crate::system::watch::{Changes, next_change};

const FORMAT_VERSION: i64 = 1;
pub(super) const LOGINS_TABLE: &str = "mcp_oauth_stores";

pub(crate) struct SqliteCredentialStore {
    database: Database,
    /// Holds the auth profiles, unless the state database says that it does.
    agent_database: Database,
    role: Role,
}

impl SqliteCredentialStore {
    pub(crate) fn new(host: &dyn Host) -> Self {
        let locations = host.locations();
        let agent_dir = match host.variable("OPENCLAW_AGENT_DIR") {
            Some(path) if !path.trim().is_empty() => locations.absolute(&path),
            _ => locations.state_dir.join("agents/main/agent"),
        };
        let role = match host.variable("OPENCLAW_SUPERVISOR_MODE") {
            Some(mode) if mode.trim().eq_ignore_ascii_case("external") => Role::Supervisor,
            _ => Role::Ordinary,
        };
        Self {
            database: state_database(&locations.state_dir),
            agent_database: Database::new(agent_dir.join("openclaw-agent.sqlite")),
            role,
        }
    }

    async fn profile_store(&self) -> Result<Option<ProfileStore>> {
        let shared = self.database.read(MACHINE_STATE_TABLE, |connection| {
            Ok(machine_state::shared_profiles(connection)?)
        });
        if let Some(store) = shared.await? {
            return Ok(Some(store));
        }
        let own = self
            .agent_database
            .read(AGENT_PROFILES_TABLE, |connection| {
                Ok(Some(machine_state::agent_profiles(connection)?))
            });
        own.await
    }
}

/// A row of the table of logins.
struct StoredLogin {
    format_version: i64,
    store_json: String,
}

impl StoredLogin {
    fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            format_version: row.get("format_version")?,
            store_json: row.get("store_json")?,
        })
    }
}

/// The JSON text of a key's row. Fails if the row is in a format that this release does not know.
pub(super) fn stored_text(
    database: &Database,
    connection: &Connection,
    key: &str,
) -> Result<Option<String>, Fault> {
    let query = "SELECT format_version, store_json FROM mcp_oauth_stores WHERE store_key = ?1";
    let row = connection.query_row(query, [key], StoredLogin::from_row);
    match row.optional()? {
        Some(row) if row.format_version != FORMAT_VERSION => {
            Err(database.too_new(row.format_version))
        }
        Some(row) => Ok(Some(row.store_json)),
        None => Ok(None),
    }
}

fn keys_with_prefix(connection: &Connection, prefix: &str) -> rusqlite::Result<Vec<String>> {
    // LIKE would read an underscore in the prefix as a wildcard. 1114111 is the last character.
    let mut query = connection.prepare(
        "SELECT store_key FROM mcp_oauth_stores
         WHERE store_key >= ?1 AND store_key < ?1 || char(1114111)
         ORDER BY store_key",
    )?;
    query.query_map([prefix], |row| row.get(0))?.collect()
}

fn team_secret(connection: &Connection, name: &str) -> rusqlite::Result<Option<String>> {
    let query = "SELECT value FROM secret_store_entries
                 WHERE scope_kind = 'team' AND name = ?1 AND deleted_at_ms IS NULL";
    let row = connection.query_row(query, [name], |row| row.get(0));
    row.optional()
}

#[async_trait]
impl CredentialStore for SqliteCredentialStore {
    async fn read(&self, key: &str) -> Result<Option<Credentials>> {
        let database = self.database.clone();
        let key = key.to_owned();
        let query = move |connection: &Connection| stored_text(&database, connection, &key);
        let Some(text) = self.database.read(LOGINS_TABLE, query).await? else {
            return Ok(None);
        };
        match serde_json::from_str(&text) {
            Ok(fields) => Ok(Some(Credentials(fields))),
            Err(_) => Err(Error::new(
                ErrorKind::InvalidConfig,
                "The stored login is not a JSON object.",
            )),
        }
    }

    async fn watch(&self) -> Option<NextChange> {
        let mut files = Vec::new();
        for database in [&self.database, &self.agent_database] {
            // While another process has the database open, a write reaches only its log.
            let mut log = database.path().as_os_str().to_owned();
            log.push("-wal");
            files.push(log.into());
            files.push(database.path().into());
        }
        next_change(files, Changes::OfContent).await
    }

    async fn keys(&self, prefix: &str) -> Result<Vec<String>> {
        let prefix = prefix.to_owned();
        let keys = self.database.read(LOGINS_TABLE, move |connection| {
            Ok(Some(keys_with_prefix(connection, &prefix)?))
        });
        // Without the table there are no keys.
        Ok(keys.await?.unwrap_or_default())
    }

    async fn lease(&self, key: &str) -> Result<Box<dyn CredentialLease>> {
        let lease = lease::take(&self.database, key, self.role).await?;
        Ok(Box::new(lease))
    }

    async fn auth_profile(&self, id: &str) -> Result<Option<Credentials>> {
        let Some(mut store) = self.profile_store().await? else {
            return Ok(None);
        };
        match store.profiles.remove(id) {
            Some(Value::Object(profile)) => Ok(Some(Credentials(profile))),
            _ => Ok(None),
        }
    }

    async fn stored_secret(&self, name: &str) -> Result<Option<Secret>> {
        let name = name.to_owned();
        let value = self
            .database
            .read("secret_store_entries", move |connection| {
                Ok(team_secret(connection, &name)?)
            });
        Ok(value.await?.map(Secret::new))
    }
}
