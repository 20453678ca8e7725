//! The ports that an app can implement.

use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use openclaw_mcp_core::ports::{self, ConfigSnapshot, CredentialLease, Credentials, Revision};
use openclaw_mcp_core::{CallListener, JsonObject, Progress, Secret};
use serde_json::Value;
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::{McpError, parse_object};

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
    /// Replaces the section and gives the new revision.
    ///
    /// If the section has changed since `base`, fail with the kind `conflict`.
    async fn save(&self, mcp: String, base: String) -> Result<String, McpError>;
}

/// Keeps OAuth logins, as in a Keychain or Keystore. The library makes one write at a time.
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
    /// Takes one report of progress. It must not block, and a failure is ignored.
    fn progressed(&self, progress: Progress) -> Result<(), McpError>;
}

/// An app's implementation as core's port.
pub struct Foreign<T: ?Sized> {
    pub(crate) app: Arc<T>,
}

impl<T: ?Sized> Foreign<T> {
    pub fn port(app: Arc<T>) -> Arc<Self> {
        Arc::new(Self { app })
    }
}

pub(crate) type CoreResult<T> = openclaw_mcp_core::Result<T>;

#[async_trait]
impl ports::ConfigStore for Foreign<dyn ConfigStore> {
    async fn load(&self) -> CoreResult<ConfigSnapshot> {
        let stored = self.app.load().await?;
        let section = parse_object("The stored config", &stored.mcp)?;
        let mut document = JsonObject::new();
        document.insert("mcp".into(), section.into());
        Ok(ConfigSnapshot {
            location: "the host's store".into(),
            revision: Revision(stored.revision),
            document,
        })
    }

    async fn save(&self, mcp: &JsonObject, base: &Revision) -> CoreResult<Revision> {
        let Revision(base) = base;
        let section = Value::from(mcp.clone()).to_string();
        Ok(Revision(self.app.save(section, base.clone()).await?))
    }
}

/// One lock for the whole process, because several handles may share a Keychain.
static WRITE_LOCK: LazyLock<Arc<Mutex<()>>> = LazyLock::new(Arc::default);

struct Lease {
    store: Arc<dyn CredentialStore>,
    key: String,
    _lock: OwnedMutexGuard<()>,
}

#[async_trait]
impl ports::CredentialStore for Foreign<dyn CredentialStore> {
    async fn read(&self, key: &str) -> CoreResult<Option<Credentials>> {
        match self.app.read(key.into()).await? {
            Some(record) => Ok(Some(Credentials(parse_object("A stored login", &record)?))),
            None => Ok(None),
        }
    }

    async fn keys(&self, prefix: &str) -> CoreResult<Vec<String>> {
        let mut keys = self.app.keys().await?;
        keys.retain(|key| key.starts_with(prefix));
        Ok(keys)
    }

    async fn lease(&self, key: &str) -> CoreResult<Box<dyn CredentialLease>> {
        Ok(Box::new(Lease {
            store: self.app.clone(),
            key: key.into(),
            _lock: WRITE_LOCK.clone().lock_owned().await,
        }))
    }
}

#[async_trait]
impl CredentialLease for Lease {
    async fn write(&self, credentials: &Credentials) -> CoreResult<()> {
        let Credentials(record) = credentials;
        let record = Value::from(record.clone()).to_string();
        Ok(self.store.write(self.key.clone(), record).await?)
    }

    /// Dropping the lease releases the lock.
    async fn release(self: Box<Self>) {}
}

#[async_trait]
impl ports::TokenSource for Foreign<dyn TokenSource> {
    async fn access_token(&self, profile_id: &str) -> CoreResult<Secret> {
        Ok(Secret::new(self.app.access_token(profile_id.into()).await?))
    }
}

impl CallListener for Foreign<dyn ProgressListener> {
    fn progressed(&self, progress: Progress) {
        // A listener that fails must not fail the call.
        let _ = self.app.progressed(progress);
    }

    fn is_attended(&self) -> bool {
        false
    }
}
