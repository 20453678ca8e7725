//! The ports that an app can implement.

use std::sync::Arc;

use async_trait::async_trait;
use openclaw_mcp_core::ports::{self, ConfigSnapshot, CredentialLease, Credentials, Revision};
use openclaw_mcp_core::{CallListener, JsonObject, Progress, Secret};
use serde_json::Value;
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::{McpError, object};

/// The `mcp` section at one moment.
#[derive(uniffi::Record)]
pub struct StoredConfig {
    /// The section as JSON: `{}` if nothing was ever saved.
    pub mcp: String,
    /// Changes whenever the section does.
    pub revision: String,
}

/// Keeps the registry.
#[uniffi::export(with_foreign)]
#[async_trait]
pub trait ConfigStore: Send + Sync {
    /// What is stored now.
    async fn load(&self) -> Result<StoredConfig, McpError>;
    /// Replaces the section and gives the new revision. If it has changed since `base`, fail with the kind `conflict`.
    async fn save(&self, mcp: String, base: String) -> Result<String, McpError>;
}

/// Keeps OAuth logins, as in a Keychain or Keystore. The library lets one of its calls write at a time.
#[uniffi::export(with_foreign)]
#[async_trait]
pub trait CredentialStore: Send + Sync {
    /// The record that was written under the key.
    async fn read(&self, key: String) -> Result<Option<String>, McpError>;
    /// Stores a record, which holds secrets.
    async fn write(&self, key: String, record: String) -> Result<(), McpError>;
    /// Every key that has a record.
    async fn keys(&self) -> Result<Vec<String>, McpError>;
}

/// Refreshes auth profiles.
#[uniffi::export(with_foreign)]
#[async_trait]
pub trait TokenSource: Send + Sync {
    /// A current access token of the profile.
    async fn access_token(&self, profile_id: String) -> Result<String, McpError>;
}

/// Hears of a tool's progress, on one of the library's threads.
#[uniffi::export(with_foreign)]
pub trait ProgressListener: Send + Sync {
    /// It must not block. A failure is ignored.
    fn progressed(&self, progress: Progress) -> Result<(), McpError>;
}

/// An app's implementation as core's port.
pub struct Foreign<T: ?Sized>(pub Arc<T>);

type Outcome<T> = openclaw_mcp_core::Result<T>;

#[async_trait]
impl ports::ConfigStore for Foreign<dyn ConfigStore> {
    async fn load(&self) -> Outcome<ConfigSnapshot> {
        let StoredConfig { mcp, revision } = self.0.load().await?;
        let document = [("mcp".to_owned(), object("The stored config", &mcp)?.into())]
            .into_iter()
            .collect();
        Ok(ConfigSnapshot {
            location: "the host's store".into(),
            revision: Revision(revision),
            document,
        })
    }

    async fn save(&self, mcp: &JsonObject, base: &Revision) -> Outcome<Revision> {
        Ok(Revision(
            self.0
                .save(Value::from(mcp.clone()).to_string(), base.0.clone())
                .await?,
        ))
    }
}

/// One for the whole process, as several handles may share a Keychain.
static WRITING: std::sync::LazyLock<Arc<Mutex<()>>> = std::sync::LazyLock::new(Arc::default);

struct Lease {
    store: Arc<dyn CredentialStore>,
    key: String,
    _turn: OwnedMutexGuard<()>,
}

#[async_trait]
impl ports::CredentialStore for Foreign<dyn CredentialStore> {
    async fn read(&self, key: &str) -> Outcome<Option<Credentials>> {
        self.0
            .read(key.into())
            .await?
            .map(|record| object("A stored login", &record).map(Credentials))
            .transpose()
    }

    async fn keys(&self, prefix: &str) -> Outcome<Vec<String>> {
        Ok(self
            .0
            .keys()
            .await?
            .into_iter()
            .filter(|key| key.starts_with(prefix))
            .collect())
    }

    async fn lease(&self, key: &str) -> Outcome<Box<dyn CredentialLease>> {
        Ok(Box::new(Lease {
            store: self.0.clone(),
            key: key.into(),
            _turn: WRITING.clone().lock_owned().await,
        }))
    }
}

#[async_trait]
impl CredentialLease for Lease {
    async fn write(&self, credentials: &Credentials) -> Outcome<()> {
        Ok(self
            .store
            .write(
                self.key.clone(),
                Value::from(credentials.0.clone()).to_string(),
            )
            .await?)
    }

    async fn release(self: Box<Self>) {}
}

#[async_trait]
impl ports::TokenSource for Foreign<dyn TokenSource> {
    async fn access_token(&self, profile_id: &str) -> Outcome<Secret> {
        Ok(Secret::new(self.0.access_token(profile_id.into()).await?))
    }
}

impl CallListener for Foreign<dyn ProgressListener> {
    fn progressed(&self, progress: Progress) {
        let _ = self.0.progressed(progress);
    }
}
