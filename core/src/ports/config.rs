//! Where the registry is kept.

use std::path::PathBuf;

use async_trait::async_trait;

use crate::{JsonObject, Result};

/// Names one state of a store. Only the store that issued it can interpret it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision(pub String);

/// The whole configuration at one moment.
#[derive(Clone)]
pub struct ConfigSnapshot {
    /// Where it is kept, for people to read: usually a path.
    pub location: String,
    /// Its state, for a later [`ConfigStore::save`].
    pub revision: Revision,
    /// The top-level object as authored: includes are merged in, and `${VAR}` is not expanded.
    pub document: JsonObject,
}

/// Where a value is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    /// The file.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
}

/// Keeps the configuration, of which core changes only the `mcp` section.
#[async_trait]
pub trait ConfigStore: Send + Sync {
    /// Reads the configuration and creates nothing. A store that was never written gives an empty
    /// document; a damaged one fails with `InvalidConfig`.
    async fn load(&self) -> Result<ConfigSnapshot>;

    /// Replaces the `mcp` section, or removes it if `mcp` is empty, and leaves every other setting
    /// as it was.
    ///
    /// Fails with `Conflict`, writing nothing, if the store has changed since `base`.
    async fn save(&self, mcp: &JsonObject, base: &Revision) -> Result<Revision>;

    /// The files that the latest load read or tried to read, for core to watch.
    /// With `None`, a running runtime loads the store twice a second.
    fn files(&self) -> Option<Vec<PathBuf>> {
        None
    }

    /// Where each of the given key paths is written, for stores that have lines.
    async fn locate(&self, paths: &[Vec<String>]) -> Vec<Option<Position>> {
        vec![None; paths.len()]
    }
}
