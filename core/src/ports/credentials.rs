//! Where OAuth logins are kept.

use std::fmt;

use async_trait::async_trait;

use super::NextChange;
use crate::{JsonObject, Result, Secret};

/// One stored record, in OpenClaw's format. Stores need not look inside it.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Credentials(pub JsonObject);

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Credentials(***)")
    }
}

/// Keeps one record for each key.
#[async_trait]
pub trait CredentialStore: Send + Sync {
    /// The key's record, if there is one.
    ///
    /// Reading creates nothing. A damaged record fails for its own key alone.
    async fn read(&self, key: &str) -> Result<Option<Credentials>>;

    /// The keys that start with the prefix, in order.
    async fn keys(&self, prefix: &str) -> Result<Vec<String>>;

    /// Waits for the sole right to write the key, among all processes that share the store.
    async fn lease(&self, key: &str) -> Result<Box<dyn CredentialLease>>;

    /// Watches for a write by any process. With `None`, a missing login is read twice a second.
    async fn watch(&self) -> Option<NextChange> {
        None
    }

    /// One of OpenClaw's auth profiles, for stores that can read them.
    async fn auth_profile(&self, _id: &str) -> Result<Option<Credentials>> {
        Ok(None)
    }

    /// An entry of OpenClaw's secret store, for stores that can read it.
    async fn stored_secret(&self, _name: &str) -> Result<Option<Secret>> {
        Ok(None)
    }
}

/// The right to write one record. It is released when dropped, and expires if its holder dies.
#[async_trait]
pub trait CredentialLease: Send + Sync {
    /// Replaces the record durably. Fails with `Conflict`, writing nothing, if the lease was lost.
    async fn write(&self, credentials: &Credentials) -> Result<()>;

    /// Gives the lease up, so that the next caller can take it.
    async fn release(self: Box<Self>);
}

/// An embedding host's way to refresh auth profiles, which only their providers' plugins can do.
#[async_trait]
pub trait TokenSource: Send + Sync {
    /// A current access token of the profile.
    async fn access_token(&self, profile_id: &str) -> Result<Secret>;
}
