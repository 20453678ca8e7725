//! Writes a new `mcp` section: under OpenClaw's lock, only where it differs, and all or nothing for
//! each file.

use openclaw_mcp_core::internal::json5_text;
use openclaw_mcp_core::ports::{Revision, SaveOptions, WrittenEntry};
use openclaw_mcp_core::{Error, ErrorKind, JsonObject, Result};
use serde_json::Value;

use super::tree::{ROOT_FILE, SourceFile};
use super::{ConfigFile, layout, placement, rollback};
use crate::system::backup::{Backup, NewestBackup};
use crate::system::files::{self, StagedFile};
use crate::system::lock::FileLock;

/// A file's new content and its backup, both written out and not yet in place.
struct StagedChange {
    /// `None` for a new file.
    backup: Option<Backup>,
    replacement: StagedFile,
}

pub(super) struct SavedFiles {
    pub revision: Revision,
    /// How the changed and the removed entries were written.
    pub replaced: Vec<WrittenEntry>,
}

impl ConfigFile {
    pub(super) fn save(
        &self,
        mcp: JsonObject,
        base: &Revision,
        options: &SaveOptions,
    ) -> Result<SavedFiles> {
        let path = self.path.display();
        if let Some(variable) = self.read_only_by {
            let message = format!("{path} may not be changed while {variable} is set.");
            return Err(Error::new(ErrorKind::Forbidden, message)
                .with_hint("Make the change where this config is managed."));
        }
        let _lock = FileLock::acquire(&self.path)?;
        let mut tree = self.read()?;
        if tree.revision() != *base {
            let message = format!("{path} has changed since it was read.");
            return Err(Error::new(ErrorKind::Conflict, message)
                .with_hint("Read it again and repeat the change."));
        }
        let mut before = tree.document()?;
        let mut after = before.clone();
        if mcp.is_empty() {
            after.shift_remove("mcp");
        } else {
            after.insert("mcp".into(), mcp.into());
        }
        let has_gateway = before
            .get("gateway")
            .is_some_and(|gateway| gateway.get("mode").is_some());

        let replaced = layout::written_entries(&tree, &before, &after, &options.renames);
        if let Some(restored) = &options.restore {
            layout::check_no_comment_is_lost(&replaced, restored)?;
        }
        let edited = layout::edited_texts(&tree, options);
        if !edited.is_empty() {
            tree = self.read_with(&edited)?;
            before = tree.document()?;
        }
        let mut changed = placement::changed_files(&tree, &before, &after);
        for (index, file) in tree.files.iter().enumerate() {
            if edited.contains_key(&file.path) {
                changed.entry(index).or_insert_with(|| file.value.clone());
            }
        }

        // Everything is written out before anything is renamed, so a full disk changes nothing.
        let mut staged = Vec::new();
        for (index, value) in changed {
            let file = &mut tree.files[index];
            let bytes = edited_bytes(file, &value)?;
            let newest = if index == ROOT_FILE && has_gateway && self.risks_rollback(file, &bytes) {
                NewestBackup::Bak1
            } else {
                NewestBackup::Bak
            };
            staged.push(stage_change(file, &bytes, newest)?);
            file.bytes = Some(bytes);
            file.value = value;
        }
        if without_empty_containers(tree.document()?) != without_empty_containers(after) {
            let message = "The change would reach other settings through a shared $include.";
            return Err(Error::new(ErrorKind::Unsupported, message)
                .with_hint("Nothing was changed. Make this change in an editor."));
        }
        for change in staged {
            if let Some(backup) = change.backup {
                backup.commit()?;
            }
            change.replacement.commit()?;
        }
        tracing::info!("The config at {path} was saved.");
        Ok(SavedFiles {
            revision: tree.revision(),
            replaced,
        })
    }

    fn risks_rollback(&self, file: &SourceFile, new_bytes: &[u8]) -> bool {
        let old_size = file.bytes.as_ref().map_or(0, Vec::len);
        rollback::risks_rollback(&self.path, &self.state_dir, old_size, new_bytes.len())
    }
}

fn stage_change(file: &SourceFile, new_bytes: &[u8], newest: NewestBackup) -> Result<StagedChange> {
    files::remove_abandoned(&files::link_target(&file.path));
    let replacement = files::stage(&file.path, new_bytes)?;
    let backup = match &file.bytes {
        Some(old_bytes) => Some(Backup::stage(&file.path, old_bytes, newest)?),
        None => None,
    };
    Ok(StagedChange {
        backup,
        replacement,
    })
}

fn edited_bytes(file: &SourceFile, value: &Value) -> Result<Vec<u8>> {
    let nothing = JsonObject::new();
    let before = file.value.as_object().unwrap_or(&nothing);
    let after = value.as_object().unwrap_or(&nothing);
    let mut text = json5_text::edit(&file.path, &file.text, before, after)?;

    // An emptied `mcp` or `servers` stays if removing it would lose a comment.
    let with_containers = with_emptied_containers(before, after);
    if with_containers != *after {
        let other_text = json5_text::edit(&file.path, &file.text, before, &with_containers)?;
        if json5_text::comment_length(&other_text) > json5_text::comment_length(&text) {
            text = other_text;
        }
    }
    let bytes = files::encode_like(file.bytes.as_deref(), &text);
    if bytes.len() as u64 > file.max_bytes {
        return Err(files::too_large(&file.path, file.max_bytes));
    }
    Ok(bytes)
}

/// `after`, with an empty object for an `mcp` or `servers` that only `before` has.
fn with_emptied_containers(before: &JsonObject, after: &JsonObject) -> JsonObject {
    let mut kept = after.clone();
    if let Some(Value::Object(old)) = before.get("mcp")
        && let Value::Object(new) = kept.entry("mcp").or_insert(JsonObject::new().into())
    {
        *new = with_emptied_containers(old, new);
    }
    if before.get("servers").is_some_and(Value::is_object) {
        kept.entry("servers").or_insert(JsonObject::new().into());
    }
    kept
}

/// An emptied `mcp` or `mcp.servers` stays behind where it is included, and means the same as none.
fn without_empty_containers(mut document: JsonObject) -> JsonObject {
    if let Some(Value::Object(mcp)) = document.get_mut("mcp") {
        remove_if_empty(mcp, "servers");
    }
    remove_if_empty(&mut document, "mcp");
    document
}

fn remove_if_empty(object: &mut JsonObject, key: &str) {
    if object
        .get(key)
        .and_then(Value::as_object)
        .is_some_and(JsonObject::is_empty)
    {
        object.shift_remove(key);
    }
}
