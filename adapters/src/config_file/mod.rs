//! `openclaw.json` and the files that it includes, shared with a running OpenClaw.

mod lock;
mod placement;
mod rollback;
mod save;
mod tree;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use openclaw_mcp_core::ports::{ConfigSnapshot, ConfigStore, Host, Position, Revision};
use openclaw_mcp_core::{JsonObject, Result};
use tree::Tree;

use crate::system::{blocking, files};
use openclaw_mcp_core::json5_text;

pub(crate) struct FileConfigStore(Arc<ConfigFile>);

struct ConfigFile {
    path: PathBuf,
    state_dir: PathBuf,
    /// The directories that includes may come from.
    include_roots: Vec<PathBuf>,
    /// The variable that forbids writes, if one is set.
    read_only_by: Option<&'static str>,
}

impl FileConfigStore {
    pub(crate) fn new(host: &dyn Host) -> Self {
        let locations = host.locations();
        let more_roots = host.variable("OPENCLAW_INCLUDE_ROOTS").unwrap_or_default();
        let more_roots =
            std::env::split_paths(&more_roots).map(|root| root.to_string_lossy().trim().to_owned());
        let more_roots = more_roots
            .filter(|root| !root.is_empty())
            .map(|root| locations.absolute(&root));
        let is_on = |name: &&str| host.variable(name).is_some_and(|value| value.trim() == "1");
        Self(Arc::new(ConfigFile {
            path: locations.config_path.clone(),
            state_dir: locations.state_dir.clone(),
            include_roots: [files::directory_of(&locations.config_path).into()]
                .into_iter()
                .chain(more_roots)
                .collect(),
            read_only_by: ["OPENCLAW_CONFIG_READONLY", "OPENCLAW_NIX_MODE"]
                .into_iter()
                .find(is_on),
        }))
    }
}

#[async_trait]
impl ConfigStore for FileConfigStore {
    async fn load(&self) -> Result<ConfigSnapshot> {
        let file = self.0.clone();
        blocking(move || {
            let tree = file.read()?;
            Ok(ConfigSnapshot {
                location: file.path.display().to_string(),
                revision: tree.revision(),
                document: tree.document()?,
            })
        })
        .await
    }

    async fn save(&self, mcp: &JsonObject, base: &Revision) -> Result<Revision> {
        let (file, mcp, base) = (self.0.clone(), mcp.clone(), base.clone());
        blocking(move || file.save(mcp, &base)).await
    }

    async fn locate(&self, paths: &[Vec<String>]) -> Vec<Option<Position>> {
        let (file, sought) = (self.0.clone(), paths.to_vec());
        blocking(move || file.locate(&sought))
            .await
            .unwrap_or_else(|_| vec![None; paths.len()])
    }
}

impl ConfigFile {
    fn read(&self) -> Result<Tree> {
        Tree::read(&self.path, &self.include_roots)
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
            let lines = json5_text::lines_of(
                &source.text,
                &sought.iter().map(|(_, keys)| &keys[..]).collect::<Vec<_>>(),
            );
            for ((index, _), line) in sought.iter().zip(lines) {
                positions[*index] = line.map(|line| Position {
                    file: source.path.display().to_string(),
                    line,
                });
            }
        }
        Ok(positions)
    }
}

#[cfg(test)]
mod tests;
