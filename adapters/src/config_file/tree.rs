//! The config file with the files that it includes, and the one document that they make.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use openclaw_mcp_core::ports::Revision;
use openclaw_mcp_core::{Error, JsonObject, Result};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::system::files;
use openclaw_mcp_core::json5_text::{self, MAX_DEPTH, damaged};

pub(super) const INCLUDE: &str = "$include";
pub(super) const MAX_CONFIG_BYTES: u64 = 16 << 20;
/// OpenClaw's own limits.
pub(super) const MAX_INCLUDED_BYTES: u64 = 2 << 20;
const MAX_INCLUDE_DEPTH: usize = 10;
/// Counts a file each time that it is included, so that a few small files cannot multiply into a huge document.
const MAX_MERGED_BYTES: usize = 32 << 20;

pub(super) struct SourceFile {
    pub path: PathBuf,
    /// `None` for a config file that does not exist yet.
    pub bytes: Option<Vec<u8>>,
    pub text: String,
    /// As written, with its `$include` keys.
    pub value: Value,
}

impl SourceFile {
    fn read(path: &Path, max_bytes: u64) -> Result<Self> {
        let bytes = files::read(path, max_bytes)?;
        let text = bytes
            .as_ref()
            .map_or(Ok("{}\n".into()), |bytes| files::decode(path, bytes))?;
        Ok(Self {
            path: path.into(),
            value: json5_text::parse(path, &text)?,
            bytes,
            text,
        })
    }
}

/// The config file comes first among `files`.
pub(super) struct Tree {
    pub files: Vec<SourceFile>,
    /// Which file each `$include` target of each file is.
    targets: HashMap<(usize, String), usize>,
}

impl Tree {
    /// Reads the config file and whatever it includes from within `roots`.
    pub(super) fn read(config: &Path, roots: &[PathBuf]) -> Result<Self> {
        let mut tree = Self {
            files: vec![SourceFile::read(config, MAX_CONFIG_BYTES)?],
            targets: HashMap::new(),
        };
        let mut known = HashMap::new();
        let mut including = 0;
        while let Some(file) = tree.files.get(including) {
            let (path, mut targets) = (file.path.clone(), Vec::new());
            collect_targets(&file.value, &mut targets)
                .ok_or_else(|| fault(&path, "must be a path or a list of paths"))?;
            for target in targets {
                let real = confine(&path, &target, roots)?;
                if !known.contains_key(&real) {
                    known.insert(real.clone(), tree.files.len());
                    tree.files
                        .push(SourceFile::read(&real, MAX_INCLUDED_BYTES)?);
                }
                tree.targets.insert((including, target), known[&real]);
            }
            including += 1;
        }
        Ok(tree)
    }

    /// Changes whenever a byte of any file does.
    pub(super) fn revision(&self) -> Revision {
        let hash = |all: Sha256, file: &SourceFile| {
            all.chain_update(Sha256::digest(file.bytes.as_deref().unwrap_or_default()))
        };
        Revision(hex::encode(
            self.files.iter().fold(Sha256::new(), hash).finalize(),
        ))
    }

    /// The files that an object in `file` includes, in order.
    pub(super) fn included_by(&self, file: usize, object: &JsonObject) -> Vec<usize> {
        let targets = object.get(INCLUDE).and_then(targets_of).unwrap_or_default();
        targets
            .into_iter()
            .filter_map(|target| self.targets.get(&(file, target)).copied())
            .collect()
    }

    /// The document with every include merged in.
    pub(super) fn document(&self) -> Result<JsonObject> {
        match (Merger {
            tree: self,
            chain: Vec::new(),
            merged_bytes: 0,
        })
        .file(0, 0)?
        {
            Value::Object(document) => Ok(document),
            _ => Err(damaged(
                &self.files[0].path,
                None,
                "must hold one object, in braces".into(),
            )),
        }
    }
}

fn fault(file: &Path, problem: &str) -> Error {
    damaged(file, None, format!("{INCLUDE} {problem}"))
}

fn targets_of(include: &Value) -> Option<Vec<String>> {
    let targets = include
        .as_array()
        .map_or(std::slice::from_ref(include), Vec::as_slice);
    targets
        .iter()
        .map(|target| target.as_str().map(Into::into))
        .collect()
}

fn collect_targets(value: &Value, targets: &mut Vec<String>) -> Option<()> {
    match value {
        Value::Array(items) => items
            .iter()
            .try_for_each(|item| collect_targets(item, targets)),
        Value::Object(fields) => fields
            .iter()
            .try_for_each(|(key, field)| match key.as_str() {
                INCLUDE => targets_of(field).map(|found| targets.extend(found)),
                _ => collect_targets(field, targets),
            }),
        _ => Some(()),
    }
}

/// The real path of an included file, which has to lie within one of the roots.
fn confine(including: &Path, target: &str, roots: &[PathBuf]) -> Result<PathBuf> {
    let real = fs::canonicalize(files::directory_of(including).join(target)).map_err(|cause| {
        fault(
            including,
            &format!("names {target}, which cannot be read: {cause}"),
        )
    })?;
    if !real.is_file() {
        return Err(fault(
            including,
            &format!("names {target}, which is not a file"),
        ));
    }
    if !roots
        .iter()
        .any(|root| fs::canonicalize(root).is_ok_and(|root| real.starts_with(root)))
    {
        return Err(fault(
            including,
            &format!("names {target}, which lies outside the config's directory"),
        )
        .with_hint("Move the file, or add its directory to OPENCLAW_INCLUDE_ROOTS."));
    }
    Ok(real)
}

struct Merger<'a> {
    tree: &'a Tree,
    chain: Vec<usize>,
    merged_bytes: usize,
}

impl Merger<'_> {
    fn file(&mut self, index: usize, depth: usize) -> Result<Value> {
        let file = &self.tree.files[index];
        self.merged_bytes += file.text.len().max(1024);
        if self.chain.contains(&index) {
            return Err(fault(&file.path, "leads back to this file"));
        } else if self.chain.len() > MAX_INCLUDE_DEPTH {
            return Err(fault(
                &file.path,
                &format!("goes past the limit of {MAX_INCLUDE_DEPTH} levels"),
            ));
        } else if self.merged_bytes > MAX_MERGED_BYTES {
            return Err(fault(
                &file.path,
                &format!(
                    "goes past the limit of {} MiB in all",
                    MAX_MERGED_BYTES >> 20
                ),
            ));
        }
        self.chain.push(index);
        let value = self.value(index, &file.value, depth);
        self.chain.pop();
        value
    }

    fn value(&mut self, file: usize, value: &Value, depth: usize) -> Result<Value> {
        let path = &self.tree.files[file].path;
        match value {
            _ if depth > MAX_DEPTH => Err(fault(
                path,
                &format!("nests values past the limit of {MAX_DEPTH} levels"),
            )),
            Value::Array(items) => items
                .iter()
                .map(|item| self.value(file, item, depth + 1))
                .collect(),
            Value::Object(fields) => {
                let mut merged = Value::Object(JsonObject::new());
                for included in self.tree.included_by(file, fields) {
                    merge(&mut merged, self.file(included, depth)?);
                }
                let own = fields.iter().filter(|(key, _)| *key != INCLUDE);
                let own: JsonObject = own
                    .map(|(key, field)| Ok((key.clone(), self.value(file, field, depth + 1)?)))
                    .collect::<Result<_>>()?;
                match &merged {
                    _ if own.is_empty() => {}
                    Value::Object(included) if included.is_empty() => merged = own.into(),
                    Value::Object(_) => merge(&mut merged, own.into()),
                    _ => {
                        return Err(fault(
                            path,
                            "has keys beside it, so what it names must be an object",
                        ));
                    }
                }
                Ok(merged)
            }
            scalar => Ok(scalar.clone()),
        }
    }
}

/// Objects merge deeply, arrays are joined, and otherwise the later value wins.
fn merge(earlier: &mut Value, later: Value) {
    match (earlier, later) {
        (Value::Object(earlier), Value::Object(later)) => {
            later
                .into_iter()
                .for_each(|(key, field)| merge(earlier.entry(key).or_insert(Value::Null), field));
        }
        (Value::Array(earlier), Value::Array(later)) => earlier.extend(later),
        (earlier, later) => *earlier = later,
    }
}
