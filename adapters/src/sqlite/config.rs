//! The registry in a database of its own, for apps that have no config file.

use std::path::PathBuf;

use async_trait::async_trait;
use openclaw_mcp_core::ports::{ConfigSnapshot, ConfigStore, Revision};
use openclaw_mcp_core::{Error, ErrorKind, JsonObject, Result};
use rusqlite::{Connection, OptionalExtension, params};
use serde_json::Value;

use super::Database;
use super::database::Fault;

const FORMAT_VERSION: i64 = 1;
const TABLE: &str =
    "CREATE TABLE IF NOT EXISTS openclaw_mcp_config (id INTEGER PRIMARY KEY CHECK (id = 1),
    format_version INTEGER NOT NULL, revision INTEGER NOT NULL, mcp_json TEXT NOT NULL) STRICT";

/// Keeps the `mcp` section in one row of the table `openclaw_mcp_config`. The file is created by the first save.
pub struct SqliteConfigStore(Database);

impl SqliteConfigStore {
    /// A store in the database at this path.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(Database(path.into().into()))
    }
}

/// The revision and the section's text.
fn stored(database: &Database, connection: &Connection) -> Result<Option<(i64, String)>, Fault> {
    let query = "SELECT format_version, revision, mcp_json FROM openclaw_mcp_config";
    match connection
        .query_row(query, [], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))
        .optional()?
    {
        Some((version, ..)) if version != FORMAT_VERSION => Err(database.too_new(version)),
        row => Ok(row.map(|(_, revision, text)| (revision, text))),
    }
}

#[async_trait]
impl ConfigStore for SqliteConfigStore {
    async fn load(&self) -> Result<ConfigSnapshot> {
        let (database, location) = (self.0.clone(), self.0.0.display().to_string());
        let row = self
            .0
            .read("openclaw_mcp_config", move |connection| {
                stored(&database, connection)
            })
            .await?;
        let (revision, text) = row.unwrap_or((0, "{}".into()));
        let section: JsonObject = serde_json::from_str(&text).map_err(|_| {
            Error::new(
                ErrorKind::InvalidConfig,
                format!("The config in {location} is damaged."),
            )
        })?;
        let document = (!section.is_empty())
            .then(|| ("mcp".into(), section.into()))
            .into_iter()
            .collect();
        Ok(ConfigSnapshot {
            location,
            revision: Revision(revision.to_string()),
            document,
        })
    }

    async fn save(&self, mcp: &JsonObject, base: &Revision) -> Result<Revision> {
        let (database, base, text) = (
            self.0.clone(),
            base.clone(),
            Value::from(mcp.clone()).to_string(),
        );
        let change = move |transaction: &rusqlite::Transaction<'_>| {
            transaction.execute_batch(TABLE)?;
            let revision = stored(&database, transaction)?.map_or(0, |(revision, _)| revision);
            if revision.to_string() != base.0 {
                return Err(Fault::Refused(Error::new(
                    ErrorKind::Conflict,
                    "The config has changed since it was read.",
                )));
            }
            transaction.execute(
                "INSERT OR REPLACE INTO openclaw_mcp_config VALUES (1, ?1, ?2, ?3)",
                params![FORMAT_VERSION, revision + 1, text],
            )?;
            Ok(Revision((revision + 1).to_string()))
        };
        self.0.write(change).await
    }
}
