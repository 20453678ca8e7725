//! Writes a new `mcp` section: under OpenClaw's lock, only where it differs, and all or nothing for each file.

use openclaw_mcp_core::ports::Revision;
use openclaw_mcp_core::{Error, ErrorKind, JsonObject, Result};
use serde_json::Value;

use super::lock::ConfigLock;
use super::tree::{MAX_CONFIG_BYTES, MAX_INCLUDED_BYTES, SourceFile};
use super::{ConfigFile, placement, rollback};
use crate::system::backup::Backup;
use crate::system::files;
use openclaw_mcp_core::json5_text;

impl ConfigFile {
    pub(super) fn save(&self, mcp: JsonObject, base: &Revision) -> Result<Revision> {
        let path = self.path.display();
        if let Some(variable) = self.read_only_by {
            return Err(Error::new(
                ErrorKind::Forbidden,
                format!("{path} may not be changed while {variable} is set."),
            )
            .with_hint("Make the change where this config is managed."));
        }
        let _lock = ConfigLock::acquire(&self.path)?;
        let mut tree = self.read()?;
        if tree.revision() != *base {
            return Err(Error::new(
                ErrorKind::Conflict,
                format!("{path} has changed since it was read."),
            )
            .with_hint("Read it again and repeat the change."));
        }
        let before = tree.document()?;
        let mut after = before.clone();
        if mcp.is_empty() {
            after.shift_remove("mcp")
        } else {
            after.insert("mcp".into(), mcp.into())
        };

        // Everything is written out before anything is renamed, so a full disk changes nothing.
        let mut staged = Vec::new();
        for (index, value) in placement::changed_files(&tree, &before, &after) {
            let (file, is_root) = (&mut tree.files[index], index == 0);
            let bytes = edited_bytes(
                file,
                &value,
                if is_root {
                    MAX_CONFIG_BYTES
                } else {
                    MAX_INCLUDED_BYTES
                },
            )?;
            files::remove_abandoned(&files::link_target(&file.path));
            let replacement = files::stage(&file.path, &bytes)?;
            let back_up = |old: &[u8]| {
                let is_watched = is_root
                    && before
                        .get("gateway")
                        .is_some_and(|gateway| gateway.get("mode").is_some());
                let at_risk = is_watched
                    && rollback::risks_rollback(
                        &self.path,
                        &self.state_dir,
                        old.len(),
                        bytes.len(),
                    );
                Backup::stage(&file.path, old, at_risk)
            };
            staged.push((file.bytes.as_deref().map(back_up).transpose()?, replacement));
            (file.bytes, file.value) = (Some(bytes), value);
        }
        if without_empty_containers(tree.document()?) != without_empty_containers(after) {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "The change would reach other settings through a shared $include.",
            )
            .with_hint("Nothing was changed. Make this change in an editor."));
        }
        for (backup, replacement) in staged {
            backup.map(Backup::commit).transpose()?;
            replacement.commit()?;
        }
        Ok(tree.revision())
    }
}

fn edited_bytes(file: &SourceFile, value: &Value, max_bytes: u64) -> Result<Vec<u8>> {
    let nothing = JsonObject::new();
    let (before, after) = (
        file.value.as_object().unwrap_or(&nothing),
        value.as_object().unwrap_or(&nothing),
    );
    let edit = |after: &JsonObject| json5_text::edit(&file.path, &file.text, before, after);
    let (mut text, emptied) = (edit(after)?, with_emptied_containers(before, after));
    // An emptied container stays for the sake of its comments.
    if emptied != *after {
        text = std::cmp::max_by_key(edit(&emptied)?, text, |text| {
            json5_text::comment_length(text)
        });
    }
    let bytes = files::encode_like(file.bytes.as_deref(), &text);
    if bytes.len() as u64 > max_bytes {
        Err(files::too_large(&file.path, max_bytes))
    } else {
        Ok(bytes)
    }
}

fn with_emptied_containers(before: &JsonObject, after: &JsonObject) -> JsonObject {
    let mut kept = after.clone();
    for (key, old) in ["mcp", "servers"]
        .into_iter()
        .filter_map(|key| Some((key, before.get(key)?.as_object()?)))
    {
        if let Value::Object(new) = kept.entry(key).or_insert(JsonObject::new().into())
            && key == "mcp"
        {
            *new = with_emptied_containers(old, new);
        }
    }
    kept
}

/// An emptied `mcp` or `mcp.servers` stays behind where it is included, and means the same as none.
fn without_empty_containers(mut document: JsonObject) -> JsonObject {
    let drop_if_empty = |object: &mut JsonObject, key: &str| {
        object.retain(|name, value| {
            name != key || value.as_object().is_none_or(|fields| !fields.is_empty())
        });
    };
    if let Some(Value::Object(mcp)) = document.get_mut("mcp") {
        drop_if_empty(mcp, "servers");
    }
    drop_if_empty(&mut document, "mcp");
    document
}
