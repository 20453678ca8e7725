//! Reads what OpenClaw keeps as JSON beside the logins: its supervisor, and its auth profiles.

use openclaw_mcp_core::JsonObject;
use rusqlite::{Connection, OptionalExtension};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::database::has_table;

/// The table of the state database that holds one JSON value for each key.
pub(super) const MACHINE_STATE_TABLE: &str = "config_machine_state";
/// The table of an agent's database that holds its auth profiles.
pub(super) const AGENT_PROFILES_TABLE: &str = "auth_profile_store";

/// All auth profiles, by id.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ProfileStore {
    pub profiles: JsonObject,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Supervision {
    mode: SupervisionMode,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum SupervisionMode {
    External,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SharedStore {
    location: ProfileLocation,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum ProfileLocation {
    StateDb,
    #[default]
    #[serde(other)]
    Agent,
}

/// Whether an external supervisor owns the state database.
pub(super) fn is_supervised(connection: &Connection) -> rusqlite::Result<bool> {
    if !has_table(connection, MACHINE_STATE_TABLE)? {
        return Ok(false);
    }
    let supervision: Supervision = machine_state(connection, "gateway.supervision")?;
    Ok(supervision.mode == SupervisionMode::External)
}

/// The profiles in the state database, or `None` if it leaves them to the agent's database.
pub(super) fn shared_profiles(connection: &Connection) -> rusqlite::Result<Option<ProfileStore>> {
    let shared: SharedStore = machine_state(connection, "auth.sharedStore")?;
    if shared.location != ProfileLocation::StateDb {
        return Ok(None);
    }
    machine_state(connection, "authProfiles.store").map(Some)
}

/// The profiles in an agent's database.
pub(super) fn agent_profiles(connection: &Connection) -> rusqlite::Result<ProfileStore> {
    let query = "SELECT store_json FROM auth_profile_store WHERE store_key = ?1";
    read_json(connection, query, "primary")
}

fn machine_state<T>(connection: &Connection, key: &str) -> rusqlite::Result<T>
where
    T: DeserializeOwned + Default,
{
    let query = "SELECT value_json FROM config_machine_state WHERE state_key = ?1";
    read_json(connection, query, key)
}

/// A row that is absent or of another shape reads as the default.
fn read_json<T>(connection: &Connection, query: &str, key: &str) -> rusqlite::Result<T>
where
    T: DeserializeOwned + Default,
{
    let row = connection.query_row(query, [key], |row| row.get::<_, String>(0));
    let Some(text) = row.optional()? else {
        return Ok(T::default());
    };
    match serde_json::from_str(&text) {
        Ok(value) => Ok(value),
        Err(_) => {
            // The parser's own message could quote a token.
            tracing::warn!(key, "passed over a damaged row of OpenClaw's database");
            Ok(T::default())
        }
    }
}
