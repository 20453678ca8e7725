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

struct State {
    _directory: TempDir,
    path: PathBuf,
    store: SqliteCredentialStore,
}

impl State {
    fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let host = SystemHost::new(
            [(
                "OPENCLAW_STATE_DIR".into(),
                directory.path().display().to_string(),
            )]
            .into(),
        );
        let (path, store) = (
            directory.path().join("state/openclaw.sqlite"),
            SqliteCredentialStore::new(&host.unwrap()),
        );
        Self {
            _directory: directory,
            path,
            store,
        }
    }

    async fn write(&self, key: &str) -> Result<()> {
        self.store
            .lease(key)
            .await?
            .write(&Credentials(object(json!({"n": 1}))))
            .await
    }

    fn execute(&self, statements: &str) -> Connection {
        let connection = Connection::open(&self.path).unwrap();
        connection.execute_batch(statements).unwrap();
        connection
    }
}

#[tokio::test]
async fn both_stores_honour_their_contracts() {
    let state = State::new();
    contract::credential_store(&state.store).await;
    contract::config_store(&SqliteConfigStore::new(
        state.path.with_file_name("registry.sqlite"),
    ))
    .await;
}

#[tokio::test]
async fn reading_creates_nothing_and_writing_a_private_file() {
    let state = State::new();
    assert!(
        state.store.read("a").await.unwrap().is_none() && !state.path.parent().unwrap().exists()
    );
    state.write("a").await.unwrap();
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&fs::metadata(&state.path).unwrap()) & 0o777,
        0o600
    );
}

#[tokio::test]
async fn a_corrupt_row_fails_for_its_own_key_alone() {
    let state = State::new();
    state.write("good").await.unwrap();
    state.execute("INSERT INTO mcp_oauth_stores VALUES ('bad', 1, '{', 0)");
    assert_fails(state.store.read("bad").await, "not a JSON object");
    assert!(state.store.read("good").await.unwrap().is_some());
    state.write("bad").await.unwrap();
}

#[tokio::test]
async fn a_damaged_read_only_or_newer_database_is_left_as_it_is() {
    type Spoil = fn(&State);
    let cases: [(Spoil, &str); 4] = [
        (
            |state| {
                fs::write(
                    &state.path,
                    "not a database, but long enough to have a header".repeat(9),
                )
                .unwrap()
            },
            "It is damaged",
        ),
        (
            |state| {
                drop(
                    state
                        .execute("PRAGMA ignore_check_constraints = 1; UPDATE mcp_oauth_stores SET format_version = 2"),
                )
            },
            "newer release",
        ),
        (
            |state| drop(state.execute("ALTER TABLE state_leases RENAME TO leases_v2")),
            "update openclaw-mcp",
        ),
        (
            |state| {
                let mut permissions = fs::metadata(&state.path).unwrap().permissions();
                permissions.set_readonly(true);
                fs::set_permissions(&state.path, permissions).unwrap();
            },
            "read-only",
        ),
    ];
    for (spoil, advice) in cases {
        let state = State::new();
        state.write("a").await.unwrap();
        spoil(&state);
        let before = fs::read(&state.path).unwrap();
        assert_fails(state.write("a").await, advice);
        assert!(fs::read(&state.path).unwrap() == before, "{advice}");
    }
}

#[tokio::test]
async fn a_locked_database_is_named() {
    let state = State::new();
    state.write("a").await.unwrap();
    let _holder = state.execute("BEGIN IMMEDIATE");
    assert_fails(state.write("a").await, "holds it locked");
}

#[tokio::test]
async fn an_expired_lease_is_taken_over_and_its_holder_cannot_write() {
    let state = State::new();
    let stale = state.store.lease("a").await.unwrap();
    state.execute("UPDATE state_leases SET expires_at = 1");
    state.write("a").await.unwrap();
    assert_eq!(
        stale
            .write(&Credentials::default())
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::Conflict
    );
    assert_eq!(state.store.read("a").await.unwrap().unwrap().0["n"], 1);
}

#[tokio::test]
async fn a_config_from_a_newer_release_is_not_read() {
    let state = State::new();
    let store = SqliteConfigStore::new(&state.path);
    store
        .save(
            &object(json!({"servers": {}})),
            &store.load().await.unwrap().revision,
        )
        .await
        .unwrap();
    state.execute("UPDATE openclaw_mcp_config SET format_version = 2");
    assert_fails(store.load().await, "format 2, from a newer release");
}
