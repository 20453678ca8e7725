//! The registry in a database of its own, for apps that have no config file.

use std::path::PathBuf;

use async_trait::async_trait;
use openclaw_mcp_core::ports::{ConfigSnapshot, ConfigStore, Revision};
use openclaw_mcp_core::{Error, ErrorKind, JsonObject, Result};
use rusqlite::{Connection, OptionalExtension, Row, Transaction, params};
use serde_json::Value;

use super::Database;
use super::database::Fault;

const FORMAT_VERSION: i64 = 1;
const TABLE: &str = "openclaw_mcp_config";
const CREATE_TABLE: &str = "
    CREATE TABLE IF NOT EXISTS openclaw_mcp_config (
        id INTEGER PRIMARY KEY CHECK (id = 1),
        format_version INTEGER NOT NULL,
        revision INTEGER NOT NULL,
        mcp_json TEXT NOT NULL
    ) STRICT";

/// Keeps the `mcp` section in one row of the table `openclaw_mcp_config`.
///
/// The first save creates the file.
pub struct SqliteConfigStore {
    database: Database,
}

impl SqliteConfigStore {
    /// A store in the database at this path.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            database: Database::new(path.into()),
        }
    }
}

/// The table's one row.
struct StoredSection {
    format_version: i64,
    revision: i64,
    mcp_json: String,
}

impl StoredSection {
    /// What stands for the row before the first save.
    fn empty() -> Self {
        Self {
            format_version: FORMAT_VERSION,
            revision: 0,
            mcp_json: "{}".into(),
        }
    }

    fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            format_version: row.get("format_version")?,
            revision: row.get("revision")?,
            mcp_json: row.get("mcp_json")?,
        })
    }

    fn read(database: &Database, connection: &Connection) -> Result<Option<Self>, Fault> {
        let query = "SELECT format_version, revision, mcp_json FROM openclaw_mcp_config";
        match connection.query_row(query, [], Self::from_row).optional()? {
            Some(stored) if stored.format_version != FORMAT_VERSION => {
                Err(database.too_new(stored.format_version))
            }
            stored => Ok(stored),
        }
    }
}

/// Replaces the row if it still has the revision `base`, and returns the new revision.
fn replace(
    database: &Database,
    transaction: &Transaction<'_>,
    mcp_json: &str,
    base: &Revision,
) -> Result<Revision, Fault> {
    transaction.execute_batch(CREATE_TABLE)?;
    let stored = StoredSection::read(database, transaction)?.unwrap_or_else(StoredSection::empty);
    if Revision(stored.revision.to_string()) != *base {
        let message = "The config has changed since it was read.";
        return Err(Fault::Refused(Error::new(ErrorKind::Conflict, message)));
    }
    let revision = stored.revision + 1;
    transaction.execute(
        "INSERT OR REPLACE INTO openclaw_mcp_config VALUES (1, ?1, ?2, ?3)",
        params![FORMAT_VERSION, revision, mcp_json],
    )?;
    Ok(Revision(revision.to_string()))
}

#[async_trait]
impl ConfigStore for SqliteConfigStore {
    async fn load(&self) -> Result<ConfigSnapshot> {
        let database = self.database.clone();
        let query = move |connection: &Connection| StoredSection::read(&database, connection);
        let stored = self.database.read(TABLE, query).await?;
        let stored = stored.unwrap_or_else(StoredSection::empty);

        let location = self.database.path().display().to_string();
        let Ok(section) = serde_json::from_str::<JsonObject>(&stored.mcp_json) else {
            let message = format!("The config in {location} is damaged.");
            return Err(Error::new(ErrorKind::InvalidConfig, message));
        };
        let mut document = JsonObject::new();
        if !section.is_empty() {
            document.insert("mcp".into(), section.into());
        }
        Ok(ConfigSnapshot {
            location,
            revision: Revision(stored.revision.to_string()),
            document,
        })
    }

    async fn save(&self, mcp: &JsonObject, base: &Revision) -> Result<Revision> {
        let database = self.database.clone();
        let base = base.clone();
        let mcp_json = Value::from(mcp.clone()).to_string();
        self.database
            .write(move |transaction| replace(&database, transaction, &mcp_json, &base))
            .await
    }
}
