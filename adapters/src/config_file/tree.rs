//! Reads the config file and the files that it includes.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use openclaw_mcp_core::internal::json5_text::{self, damaged};
use openclaw_mcp_core::ports::Revision;
use openclaw_mcp_core::{Error, JsonObject, Result};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::system::files;

pub(super) const INCLUDE: &str = "$include";
/// The index of the config file itself in [`Tree::files`].
pub(super) const ROOT_FILE: usize = 0;
const MAX_CONFIG_BYTES: u64 = 16 << 20;
/// OpenClaw's own limit.
const MAX_INCLUDED_BYTES: u64 = 2 << 20;

pub(super) struct SourceFile {
    pub path: PathBuf,
    pub max_bytes: u64,
    /// `None` for a config file that does not exist yet.
    pub bytes: Option<Vec<u8>>,
    pub text: String,
    /// The value as written, with its `$include` keys.
    pub value: Value,
}

impl SourceFile {
    fn read(path: &Path, max_bytes: u64, edited: &HashMap<PathBuf, String>) -> Result<Self> {
        let bytes = files::read(path, max_bytes)?;
        let text = match (edited.get(path), &bytes) {
            (Some(text), _) => text.clone(),
            (None, Some(bytes)) => files::decode(path, bytes)?,
            (None, None) => "{}\n".into(),
        };
        let value = json5_text::parse(path, &text)?;
        Ok(Self {
            path: path.into(),
            max_bytes,
            bytes,
            text,
            value,
        })
    }
}

/// The config file, and each file that it includes directly or through another.
pub(super) struct Tree {
    pub files: Vec<SourceFile>,
    /// The index of each included file, by the index of the file that includes it and the path
    /// written there.
    targets: HashMap<(usize, String), usize>,
}

impl Tree {
    /// Reads the config file and whatever it includes from within `roots`.
    ///
    /// Each include that it looks for is added to `sought`, also if reading fails. A text in
    /// `edited` stands in for that of its file, whose `bytes` stay the stored ones.
    pub(super) fn read(
        config: &Path,
        roots: &[PathBuf],
        edited: &HashMap<PathBuf, String>,
        sought: &mut Vec<PathBuf>,
    ) -> Result<Self> {
        let mut tree = Self {
            files: vec![SourceFile::read(config, MAX_CONFIG_BYTES, edited)?],
            targets: HashMap::new(),
        };
        let mut index_by_path = HashMap::new();
        let mut including = ROOT_FILE;
        while let Some(file) = tree.files.get(including) {
            let path = file.path.clone();
            let mut targets = Vec::new();
            collect_targets(&path, &file.value, &mut targets)?;
            for target in targets {
                sought.push(files::directory_of(&path).join(&target));
                let real_path = real_path_within(roots, &path, &target)?;
                if !index_by_path.contains_key(&real_path) {
                    index_by_path.insert(real_path.clone(), tree.files.len());
                    tree.files
                        .push(SourceFile::read(&real_path, MAX_INCLUDED_BYTES, edited)?);
                }
                tree.targets
                    .insert((including, target), index_by_path[&real_path]);
            }
            including += 1;
        }
        Ok(tree)
    }

    /// The revision changes whenever a byte of any file does.
    pub(super) fn revision(&self) -> Revision {
        let mut hash = Sha256::new();
        for file in &self.files {
            hash.update(Sha256::digest(file.bytes.as_deref().unwrap_or_default()));
        }
        Revision(hex::encode(hash.finalize()))
    }

    /// The files that an object in `file` includes, in order.
    pub(super) fn included_by(&self, file: usize, object: &JsonObject) -> Vec<usize> {
        let Some(targets) = object.get(INCLUDE).and_then(targets_of) else {
            return Vec::new();
        };
        let index_of = |target| self.targets.get(&(file, target)).copied();
        targets.into_iter().filter_map(index_of).collect()
    }
}

/// The error for an `$include` in this file.
pub(super) fn include_fault(file: &Path, problem: &str) -> Error {
    damaged(file, None, format!("{INCLUDE} {problem}"))
}

/// The paths that an `$include` names. `None` if it is neither a path nor a list of paths.
fn targets_of(include: &Value) -> Option<Vec<String>> {
    let path_of = |target: &Value| target.as_str().map(str::to_owned);
    match include {
        Value::Array(targets) => targets.iter().map(path_of).collect(),
        target => Some(vec![path_of(target)?]),
    }
}

fn collect_targets(file: &Path, value: &Value, targets: &mut Vec<String>) -> Result<()> {
    match value {
        Value::Array(items) => {
            for item in items {
                collect_targets(file, item, targets)?;
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                if key != INCLUDE {
                    collect_targets(file, field, targets)?;
                    continue;
                }
                let Some(named) = targets_of(field) else {
                    return Err(include_fault(file, "must be a path or a list of paths"));
                };
                targets.extend(named);
            }
        }
        _ => {}
    }
    Ok(())
}

/// The real path of an included file, which has to lie within one of the roots.
fn real_path_within(roots: &[PathBuf], including: &Path, target: &str) -> Result<PathBuf> {
    let fault =
        |problem: &str| include_fault(including, &format!("names {target}, which {problem}"));
    let real_path = fs::canonicalize(files::directory_of(including).join(target))
        .map_err(|cause| fault(&format!("cannot be read: {cause}")))?;
    if !real_path.is_file() {
        return Err(fault("is not a file"));
    }
    let holds_it =
        |root: &PathBuf| fs::canonicalize(root).is_ok_and(|root| real_path.starts_with(root));
    if !roots.iter().any(holds_it) {
        return Err(fault("lies outside the config's directory")
            .with_hint("Move the file, or add its directory to OPENCLAW_INCLUDE_ROOTS."));
    }
    // On Windows, a real path starts with `\\?\`, which means nothing to someone who reads it.
    Ok(dunce::simplified(&real_path).into())
}
