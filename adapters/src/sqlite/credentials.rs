//! OAuth logins in OpenClaw's `state/openclaw.sqlite`.

use async_trait::async_trait;
use openclaw_mcp_core::ports::{CredentialLease, CredentialStore, Credentials, Host};
use openclaw_mcp_core::{Error, ErrorKind, Result, Secret};
use rusqlite::{Connection, OptionalExtension};
use serde_json::Value;

use super::database::Fault;
use super::{Database, lease, state_database};

const FORMAT_VERSION: i64 = 1;

pub(crate) struct SqliteCredentialStore {
    database: Database,
    /// Where auth profiles are, unless the state database says that it holds them.
    agent_database: Database,
    is_supervisor: bool,
}

impl SqliteCredentialStore {
    pub(crate) fn new(host: &dyn Host) -> Self {
        let locations = host.locations();
        let agent_dir = host
            .variable("OPENCLAW_AGENT_DIR")
            .filter(|path| !path.trim().is_empty());
        let agent_dir = agent_dir.map_or_else(
            || locations.state_dir.join("agents/main/agent"),
            |path| locations.absolute(&path),
        );
        Self {
            database: state_database(&locations.state_dir),
            agent_database: Database(agent_dir.join("openclaw-agent.sqlite").into()),
            is_supervisor: host
                .variable("OPENCLAW_SUPERVISOR_MODE")
                .is_some_and(|mode| mode.trim().eq_ignore_ascii_case("external")),
        }
    }
}

/// The row's text. Fails if its format is one that we do not know.
pub(super) fn stored_text(
    database: &Database,
    connection: &Connection,
    key: &str,
) -> Result<Option<String>, Fault> {
    let query = "SELECT format_version, store_json FROM mcp_oauth_stores WHERE store_key = ?1";
    match connection
        .query_row(query, [key], |row| Ok((row.get(0)?, row.get(1)?)))
        .optional()?
    {
        Some((version, _)) if version != FORMAT_VERSION => Err(database.too_new(version)),
        row => Ok(row.map(|(_, text)| text)),
    }
}

fn json_of(connection: &Connection, query: &str, key: &str) -> rusqlite::Result<Value> {
    let text: Option<String> = connection
        .query_row(query, [key], |row| row.get(0))
        .optional()?;
    Ok(text
        .and_then(|text| serde_json::from_str(&text).ok())
        .unwrap_or_default())
}

pub(super) fn machine_state(connection: &Connection, key: &str) -> rusqlite::Result<Value> {
    json_of(
        connection,
        "SELECT value_json FROM config_machine_state WHERE state_key = ?1",
        key,
    )
}

#[async_trait]
impl CredentialStore for SqliteCredentialStore {
    async fn read(&self, key: &str) -> Result<Option<Credentials>> {
        let (database, key) = (self.database.clone(), key.to_owned());
        let text = self
            .database
            .read("mcp_oauth_stores", move |connection| {
                stored_text(&database, connection, &key)
            })
            .await?;
        let damaged = |_| {
            Error::new(
                ErrorKind::InvalidConfig,
                "The stored login is not a JSON object.",
            )
        };
        text.map(|text| {
            serde_json::from_str(&text)
                .map(Credentials)
                .map_err(damaged)
        })
        .transpose()
    }

    async fn keys(&self, prefix: &str) -> Result<Vec<String>> {
        let prefix = prefix.to_owned();
        let keys = self.database.read("mcp_oauth_stores", move |connection| {
            let mut query = connection.prepare("SELECT store_key FROM mcp_oauth_stores WHERE store_key >= ?1 AND store_key < ?1 || char(1114111) ORDER BY 1")?;
            Ok(Some(query.query_map([prefix], |row| row.get(0))?.collect::<Result<_, _>>()?))
        });
        Ok(keys.await?.unwrap_or_default())
    }

    async fn lease(&self, key: &str) -> Result<Box<dyn CredentialLease>> {
        Ok(Box::new(
            lease::take(&self.database, key, self.is_supervisor).await?,
        ))
    }

    async fn auth_profile(&self, id: &str) -> Result<Option<Credentials>> {
        let shared = self.database.read("config_machine_state", |connection| {
            let is_here = machine_state(connection, "auth.sharedStore")?["location"] == "state-db";
            Ok(is_here
                .then(|| machine_state(connection, "authProfiles.store"))
                .transpose()?)
        });
        let query = "SELECT store_json FROM auth_profile_store WHERE store_key = ?1";
        let store = match shared.await? {
            Some(store) => Some(store),
            None => {
                self.agent_database
                    .read("auth_profile_store", |connection| {
                        Ok(Some(json_of(connection, query, "primary")?))
                    })
                    .await?
            }
        };
        Ok(store
            .and_then(|store| store["profiles"][id].as_object().cloned())
            .map(Credentials))
    }

    async fn stored_secret(&self, name: &str) -> Result<Option<Secret>> {
        let query = "SELECT value FROM secret_store_entries WHERE scope_kind = 'team' AND name = ?1 AND deleted_at_ms IS NULL";
        let name = name.to_owned();
        let value = self
            .database
            .read("secret_store_entries", move |connection| {
                Ok(connection
                    .query_row(query, [name], |row| row.get::<_, String>(0))
                    .optional()?)
            });
        Ok(value.await?.map(Secret::new))
    }
}
