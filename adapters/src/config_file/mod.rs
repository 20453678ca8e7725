//! `openclaw.json` and the files that it includes, shared with a running OpenClaw.

mod layout;
mod merge;
mod placement;
mod rollback;
mod save;
mod tree;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use openclaw_mcp_core::internal::json5_text;
use openclaw_mcp_core::internal::sync::Guarded;
use openclaw_mcp_core::ports::{
    ConfigSnapshot, ConfigStore, Host, Position, Revision, SaveOptions, WrittenEntry,
};
use openclaw_mcp_core::{JsonObject, Result};
use tree::Tree;

use crate::system::{blocking, files};

/// With either of these set to 1, OpenClaw does not write its config.
const READ_ONLY_VARIABLES: [&str; 2] = ["OPENCLAW_CONFIG_READONLY", "OPENCLAW_NIX_MODE"];

pub(crate) struct FileConfigStore(Arc<ConfigFile>);

struct ConfigFile {
    path: PathBuf,
    state_dir: PathBuf,
    /// The directories that includes may come from.
    include_roots: Vec<PathBuf>,
    /// The includes that the latest read looked for.
    includes: Guarded<Vec<PathBuf>>,
    /// The variable that forbids writes, if one is set.
    read_only_by: Option<&'static str>,
    was_loaded: AtomicBool,
}

impl FileConfigStore {
    pub(crate) fn new(host: &dyn Host) -> Self {
        let locations = host.locations();
        let mut include_roots = vec![files::directory_of(&locations.config_path).to_owned()];
        let more_roots = host.variable("OPENCLAW_INCLUDE_ROOTS").unwrap_or_default();
        for root in std::env::split_paths(&more_roots) {
            let root = root.to_string_lossy();
            if !root.trim().is_empty() {
                include_roots.push(locations.absolute(&root));
            }
        }
        let is_on = |name: &&str| host.variable(name).is_some_and(|value| value.trim() == "1");
        Self(Arc::new(ConfigFile {
            path: locations.config_path.clone(),
            state_dir: locations.state_dir.clone(),
            include_roots,
            includes: Guarded::default(),
            read_only_by: READ_ONLY_VARIABLES.into_iter().find(is_on),
            was_loaded: AtomicBool::new(false),
        }))
    }
}

/// Whether reading and parsing it takes about a millisecond at most.
fn is_small_file(path: &Path) -> bool {
    const SMALL_BYTES: u64 = 16 << 10;
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.len() <= SMALL_BYTES)
}

#[async_trait]
impl ConfigStore for FileConfigStore {
    async fn load(&self) -> Result<ConfigSnapshot> {
        let file = self.0.clone();
        let load = move || {
            let tree = file.read()?;
            Ok(ConfigSnapshot {
                location: file.path.display().to_string(),
                revision: tree.revision(),
                document: tree.document()?,
            })
        };
        // Nothing is served before the first load, and a thread takes longer to start than that.
        let is_first = !self.0.was_loaded.swap(true, Ordering::Relaxed);
        if is_first && is_small_file(&self.0.path) {
            return load();
        }
        blocking(load).await
    }

    async fn save(&self, mcp: &JsonObject, base: &Revision) -> Result<Revision> {
        let file = self.0.clone();
        let mcp = mcp.clone();
        let base = base.clone();
        let saved = blocking(move || file.save(mcp, &base, &SaveOptions::default())).await?;
        Ok(saved.revision)
    }

    async fn save_with(
        &self,
        mcp: &JsonObject,
        base: &Revision,
        options: &SaveOptions,
    ) -> Result<Vec<WrittenEntry>> {
        let file = self.0.clone();
        let mcp = mcp.clone();
        let base = base.clone();
        let options = options.clone();
        let saved = blocking(move || file.save(mcp, &base, &options)).await?;
        Ok(saved.replaced)
    }

    fn files(&self) -> Option<Vec<PathBuf>> {
        let mut files = self.0.includes.lock().clone();
        files.push(self.0.path.clone());
        Some(files)
    }

    async fn locate(&self, paths: &[Vec<String>]) -> Vec<Option<Position>> {
        let file = self.0.clone();
        let sought = paths.to_vec();
        match blocking(move || file.locate(&sought)).await {
            Ok(positions) => positions,
            Err(error) => {
                tracing::debug!(
                    "The lines of faults in the config are unknown. {}",
                    error.message()
                );
                vec![None; paths.len()]
            }
        }
    }
}

impl ConfigFile {
    fn read(&self) -> Result<Tree> {
        self.read_with(&HashMap::new())
    }

    fn read_with(&self, edited: &HashMap<PathBuf, String>) -> Result<Tree> {
        let mut includes = Vec::new();
        let tree = Tree::read(&self.path, &self.include_roots, edited, &mut includes);
        *self.includes.lock() = includes;
        tree
    }

    fn locate(&self, paths: &[Vec<String>]) -> Result<Vec<Option<Position>>> {
        let tree = self.read()?;
        // Tracing follows includes, and only merging checks that they do not run in a circle.
        tree.document()?;
        let mut by_file: BTreeMap<usize, Vec<(usize, Vec<String>)>> = BTreeMap::new();
        for (index, path) in paths.iter().enumerate() {
            if let Some(place) = placement::place_of(&tree, path) {
                by_file
                    .entry(place.file)
                    .or_default()
                    .push((index, place.keys));
            }
        }
        let mut positions = vec![None; paths.len()];
        for (file, sought) in by_file {
            let source = &tree.files[file];
            let key_paths: Vec<&[String]> =
                sought.iter().map(|(_, keys)| keys.as_slice()).collect();
            let lines = json5_text::lines_of(&source.text, &key_paths);
            for ((index, _), line) in sought.iter().zip(lines) {
                if let Some(line) = line {
                    let file = source.path.display().to_string();
                    positions[*index] = Some(Position { file, line });
                }
            }
        }
        Ok(positions)
    }
}

#[cfg(test)]
mod tests;
