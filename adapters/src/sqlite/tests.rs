//! Tests of both SQLite stores, against real files.

use std::fs;
use std::path::PathBuf;

use openclaw_mcp_core::ports::{ConfigStore, CredentialStore, Credentials};
use openclaw_mcp_core::testing::{assert_fails, contract, object};
use openclaw_mcp_core::{ErrorKind, Result};
use rusqlite::Connection;
use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::system::SystemHost;

const MACHINE_STATE: &str = "CREATE TABLE config_machine_state (state_key TEXT, value_json TEXT);";

/// A scratch state directory, with its credential store.
struct State {
    directory: TempDir,
    path: PathBuf,
    store: SqliteCredentialStore,
}

fn store_in(directory: &TempDir, supervisor_mode: &str) -> SqliteCredentialStore {
    let state_dir = directory.path().display().to_string();
    let variables = [
        ("OPENCLAW_STATE_DIR".into(), state_dir),
        ("OPENCLAW_SUPERVISOR_MODE".into(), supervisor_mode.into()),
    ];
    SqliteCredentialStore::new(&SystemHost::new(variables.into()).unwrap())
}

fn record() -> Credentials {
    Credentials(object(json!({"n": 1})))
}

impl State {
    fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        Self {
            path: directory.path().join("state/openclaw.sqlite"),
            store: store_in(&directory, ""),
            directory,
        }
    }

    /// A state whose database exists, with a record under the key `a`.
    async fn with_record() -> Self {
        let state = Self::new();
        state.write("a").await.unwrap();
        state
    }

    async fn write(&self, key: &str) -> Result<()> {
        let lease = self.store.lease(key).await?;
        lease.write(&record()).await
    }

    /// Returns the connection, so that a test can keep a transaction open.
    fn execute(&self, statements: &str) -> Connection {
        let connection = Connection::open(&self.path).unwrap();
        connection.execute_batch(statements).unwrap();
        connection
    }

    async fn assert_refuses_write_and_stays_as_it_is(&self, advice: &str) {
        let before = fs::read(&self.path).unwrap();
        assert_fails(self.write("a").await, advice);
        assert!(fs::read(&self.path).unwrap() == before, "the file changed");
    }
}

#[tokio::test]
async fn honours_the_credential_store_contract() {
    let state = State::new();
    contract::credential_store(&state.store).await;
}

#[tokio::test]
async fn honours_the_config_store_contract() {
    let directory = tempfile::tempdir().unwrap();
    let store = SqliteConfigStore::new(directory.path().join("registry.sqlite"));
    contract::config_store(&store).await;
}

#[tokio::test]
async fn reading_creates_nothing() {
    let state = State::new();
    assert_eq!(state.store.read("a").await.unwrap(), None);
    assert!(!state.path.parent().unwrap().exists());
}

#[cfg(unix)]
#[tokio::test]
async fn writing_creates_a_private_file() {
    use std::os::unix::fs::MetadataExt;

    let state = State::with_record().await;
    let mode = fs::metadata(&state.path).unwrap().mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[tokio::test]
async fn a_corrupt_row_fails_for_its_own_key_alone() {
    let state = State::with_record().await;
    state.execute("INSERT INTO mcp_oauth_stores VALUES ('bad', 1, '{', 0)");
    assert_fails(state.store.read("bad").await, "not a JSON object");
    assert_eq!(state.store.read("a").await.unwrap(), Some(record()));
    state.write("bad").await.unwrap();
}

#[tokio::test]
async fn a_damaged_database_is_left_as_it_is() {
    let state = State::with_record().await;
    let text = "not a database, but long enough to have a header".repeat(9);
    fs::write(&state.path, text).unwrap();
    state
        .assert_refuses_write_and_stays_as_it_is("It is damaged")
        .await;
}

#[tokio::test]
async fn a_row_from_a_newer_release_is_left_as_it_is() {
    let state = State::with_record().await;
    state.execute(
        "PRAGMA ignore_check_constraints = 1;
         UPDATE mcp_oauth_stores SET format_version = 2",
    );
    state
        .assert_refuses_write_and_stays_as_it_is("newer release")
        .await;
}

#[tokio::test]
async fn a_database_with_other_tables_is_left_as_it_is() {
    let state = State::with_record().await;
    state.execute("ALTER TABLE state_leases RENAME TO leases_v2");
    state
        .assert_refuses_write_and_stays_as_it_is("update openclaw-mcp")
        .await;
}

#[tokio::test]
async fn a_read_only_database_is_left_as_it_is() {
    let state = State::with_record().await;
    let mut permissions = fs::metadata(&state.path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&state.path, permissions).unwrap();
    state
        .assert_refuses_write_and_stays_as_it_is("read-only")
        .await;
}

#[tokio::test]
async fn a_locked_database_is_named() {
    let state = State::with_record().await;
    let _holder = state.execute("BEGIN IMMEDIATE");
    assert_fails(state.write("a").await, "holds it locked");
}

#[tokio::test]
async fn only_its_supervisor_writes_to_a_supervised_database() {
    let state = State::with_record().await;
    state.execute(MACHINE_STATE);
    state.execute(
        r#"INSERT INTO config_machine_state VALUES
           ('gateway.supervision', '{"mode": "external"}')"#,
    );
    assert_fails(state.write("a").await, "external supervisor");

    let supervisor = store_in(&state.directory, "external");
    let lease = supervisor.lease("b").await.unwrap();
    lease.write(&record()).await.unwrap();
    assert_eq!(state.store.read("b").await.unwrap(), Some(record()));
}

#[tokio::test]
async fn auth_profiles_come_from_where_the_state_database_says() {
    let state = State::with_record().await;
    let agent_dir = state.directory.path().join("agents/main/agent");
    fs::create_dir_all(&agent_dir).unwrap();
    let agent = Connection::open(agent_dir.join("openclaw-agent.sqlite")).unwrap();
    let statements = r#"
        CREATE TABLE auth_profile_store (store_key TEXT, store_json TEXT);
        INSERT INTO auth_profile_store VALUES ('primary', '{"profiles": {"p": {"n": 1}}}')"#;
    agent.execute_batch(statements).unwrap();
    assert_eq!(state.store.auth_profile("p").await.unwrap(), Some(record()));

    state.execute(MACHINE_STATE);
    state.execute(
        r#"INSERT INTO config_machine_state VALUES
           ('auth.sharedStore', '{"location": "state-db"}'),
           ('authProfiles.store', '{"profiles": {"q": {"n": 1}}}')"#,
    );
    assert_eq!(state.store.auth_profile("p").await.unwrap(), None);
    assert_eq!(state.store.auth_profile("q").await.unwrap(), Some(record()));
}

#[tokio::test]
async fn an_expired_lease_is_taken_over_and_its_holder_cannot_write() {
    let state = State::new();
    let expired = state.store.lease("a").await.unwrap();
    state.execute("UPDATE state_leases SET expires_at = 1");
    state.write("a").await.unwrap();

    let error = expired.write(&Credentials::default()).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Conflict);
    assert_eq!(state.store.read("a").await.unwrap(), Some(record()));
}

#[tokio::test]
async fn a_config_from_a_newer_release_is_not_read() {
    let state = State::new();
    let store = SqliteConfigStore::new(&state.path);
    let revision = store.load().await.unwrap().revision;
    let section = object(json!({"servers": {}}));
    store.save(&section, &revision).await.unwrap();
    state.execute("UPDATE openclaw_mcp_config SET format_version = 2");
    assert_fails(store.load().await, "format 2, from a newer release");
}
