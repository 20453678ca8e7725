//! Merges a config file and the files that it includes into one document, within limits.

use std::path::Path;

use openclaw_mcp_core::internal::json5_text::{MAX_DEPTH, damaged};
use openclaw_mcp_core::{JsonObject, Result};
use serde_json::Value;

use super::tree::{INCLUDE, ROOT_FILE, Tree, include_fault};

/// OpenClaw's own limit.
const MAX_INCLUDE_DEPTH: usize = 10;
/// A file counts each time that it is included, so that a few small files cannot multiply into a
/// huge document.
const MAX_MERGED_BYTES: usize = 32 << 20;
/// Even an empty file takes work to merge.
const LEAST_BYTES_COUNTED: usize = 1024;

impl Tree {
    /// The document with every include merged in.
    pub(super) fn document(&self) -> Result<JsonObject> {
        let mut merger = Merger {
            tree: self,
            open_files: Vec::new(),
            merged_bytes: 0,
        };
        match merger.file(ROOT_FILE, 0)? {
            Value::Object(document) => Ok(document),
            _ => {
                let path = &self.files[ROOT_FILE].path;
                Err(damaged(
                    path,
                    None,
                    "must hold one object, in braces".into(),
                ))
            }
        }
    }
}

struct Merger<'a> {
    tree: &'a Tree,
    /// The files whose includes led to the current one.
    open_files: Vec<usize>,
    merged_bytes: usize,
}

impl<'a> Merger<'a> {
    fn path(&self, file: usize) -> &'a Path {
        &self.tree.files[file].path
    }

    fn file(&mut self, index: usize, depth: usize) -> Result<Value> {
        let file = &self.tree.files[index];
        self.merged_bytes += file.text.len().max(LEAST_BYTES_COUNTED);
        if self.open_files.contains(&index) {
            return Err(include_fault(&file.path, "leads back to this file"));
        }
        if self.open_files.len() > MAX_INCLUDE_DEPTH {
            let problem = format!("goes past the limit of {MAX_INCLUDE_DEPTH} levels");
            return Err(include_fault(&file.path, &problem));
        }
        if self.merged_bytes > MAX_MERGED_BYTES {
            let problem = format!(
                "goes past the limit of {} MiB in all",
                MAX_MERGED_BYTES >> 20
            );
            return Err(include_fault(&file.path, &problem));
        }
        self.open_files.push(index);
        let value = self.value(index, &file.value, depth);
        self.open_files.pop();
        value
    }

    fn value(&mut self, file: usize, value: &Value, depth: usize) -> Result<Value> {
        if depth > MAX_DEPTH {
            let problem = format!("nests values past the limit of {MAX_DEPTH} levels");
            return Err(include_fault(self.path(file), &problem));
        }
        match value {
            Value::Array(items) => items
                .iter()
                .map(|item| self.value(file, item, depth + 1))
                .collect(),
            Value::Object(fields) => self.object(file, fields, depth),
            scalar => Ok(scalar.clone()),
        }
    }

    /// What the object includes, with its own fields on top.
    fn object(&mut self, file: usize, fields: &JsonObject, depth: usize) -> Result<Value> {
        let mut merged = Value::Object(JsonObject::new());
        for included in self.tree.included_by(file, fields) {
            merge(&mut merged, self.file(included, depth)?);
        }
        let mut own = JsonObject::new();
        for (key, field) in fields {
            if key != INCLUDE {
                own.insert(key.clone(), self.value(file, field, depth + 1)?);
            }
        }
        if own.is_empty() {
            return Ok(merged);
        }
        let Some(included) = merged.as_object() else {
            let problem = "has keys beside it, so what it names must be an object";
            return Err(include_fault(self.path(file), problem));
        };
        if included.is_empty() {
            return Ok(own.into());
        }
        merge(&mut merged, own.into());
        Ok(merged)
    }
}

/// Objects merge deeply, arrays are joined, and otherwise the later value wins.
fn merge(earlier: &mut Value, later: Value) {
    match (earlier, later) {
        (Value::Object(earlier), Value::Object(later)) => {
            for (key, field) in later {
                merge(earlier.entry(key).or_insert(Value::Null), field);
            }
        }
        (Value::Array(earlier), Value::Array(later)) => earlier.extend(later),
        (earlier, later) => *earlier = later,
    }
}
