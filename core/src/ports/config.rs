//! Where the registry is kept.

use std::path::PathBuf;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;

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

/// A server's old name and its new one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rename {
    /// The old key in `mcp.servers`.
    pub from: String,
    /// The new one.
    pub to: String,
}

impl Rename {
    /// The change from one name to the other.
    pub fn new(from: impl Into<String>, to: impl Into<String>) -> Self {
        Self {
            from: from.into(),
            to: to.into(),
        }
    }

    /// The name of a server after the renames. `None` if another server takes its place.
    pub fn name_after<'a>(renames: &'a [Self], name: &'a str) -> Option<&'a str> {
        if let Some(rename) = renames.iter().find(|rename| rename.from == name) {
            return Some(&rename.to);
        }
        let is_replaced = renames.iter().any(|rename| rename.to == name);
        (!is_replaced).then_some(name)
    }
}

/// How a server's entry was written, with its comments. It may hold secrets.
#[derive(Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WrittenEntry {
    /// The entry's key in `mcp.servers`.
    pub server: String,
    /// Its text and its place. Only the store that gave it can interpret it.
    pub layout: Value,
}

impl WrittenEntry {
    /// An entry's layout, in the store's own terms.
    pub fn new(server: impl Into<String>, layout: Value) -> Self {
        Self {
            server: server.into(),
            layout,
        }
    }
}

/// What a store that keeps comments needs to know beyond the new section.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct SaveOptions {
    /// The entries that get a new name, all at once. Each keeps its comments and its place, and
    /// replaces any entry that had that name and is not renamed itself.
    pub renames: Vec<Rename>,
    /// Present if the save takes an earlier one back: what that save returned.
    pub restore: Option<Vec<WrittenEntry>>,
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

    /// Like [`Self::save`]. Returns how the entries that it changed or removed were written before.
    ///
    /// A restore fails with `Forbidden`, writing nothing, if it would lose a newer comment.
    async fn save_with(
        &self,
        mcp: &JsonObject,
        base: &Revision,
        _options: &SaveOptions,
    ) -> Result<Vec<WrittenEntry>> {
        self.save(mcp, base).await?;
        Ok(Vec::new())
    }

    /// Where each of the given key paths is written, for stores that have lines.
    async fn locate(&self, paths: &[Vec<String>]) -> Vec<Option<Position>> {
        vec![None; paths.len()]
    }
}
