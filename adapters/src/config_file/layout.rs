//! Keeps the comments and the place of an entry through a rename, and gives them back in an undo.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use openclaw_mcp_core::internal::json5_text::{self, FieldText};
use openclaw_mcp_core::ports::{Rename, SaveOptions, WrittenEntry};
use openclaw_mcp_core::{Error, ErrorKind, JsonObject, Result, random_token};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::placement;
use super::tree::{SourceFile, Tree};

/// The part of an entry that one file holds. History stores it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Layout {
    /// A field of the object at the end of the keys.
    Field {
        file: String,
        keys: Vec<String>,
        text: FieldText,
    },
    /// A whole file that the entry includes.
    File { file: String, text: String },
}

impl Layout {
    fn of(entry: &WrittenEntry) -> Option<Self> {
        Self::deserialize(&entry.layout).ok()
    }

    fn file(&self) -> &str {
        match self {
            Self::Field { file, .. } | Self::File { file, .. } => file,
        }
    }

    fn comments(&self) -> Vec<&str> {
        match self {
            Self::Field { text, .. } => text.comments(),
            Self::File { text, .. } => json5_text::comments(text),
        }
    }
}

fn servers_in(section: Option<&Value>) -> Option<&JsonObject> {
    section?.get("servers")?.as_object()
}

/// How the entries are written that the new document changes or removes, in file order.
pub(super) fn written_entries(
    tree: &Tree,
    before: &JsonObject,
    after: &JsonObject,
    renames: &[Rename],
) -> Vec<WrittenEntry> {
    let new_servers = servers_in(after.get("mcp"));
    // Each object is scanned once, however many of its entries change.
    let mut scanned = HashMap::new();
    let mut entries = Vec::new();
    for (name, old) in servers_in(before.get("mcp")).into_iter().flatten() {
        let new_name = Rename::name_after(renames, name);
        let new = new_name.and_then(|new_name| new_servers?.get(new_name));
        if new == Some(old) || new_name.is_some_and(|new_name| new_name != name) {
            continue;
        }
        for place in placement::places_of_server(tree, name) {
            let source = &tree.files[place.file];
            let file = source.path.display().to_string();
            let layout = match place.keys.split_last() {
                Some((_, keys)) => {
                    let fields = scanned
                        .entry((place.file, keys.to_vec()))
                        .or_insert_with(|| json5_text::field_texts(&source.text, keys));
                    let Some(text) = fields.remove(name) else {
                        continue;
                    };
                    let keys = keys.to_vec();
                    Layout::Field { file, keys, text }
                }
                // The removal of an entry leaves the files that it included alone.
                None if new.is_none() => continue,
                None => {
                    let text = source.text.clone();
                    Layout::File { file, text }
                }
            };
            entries.push(WrittenEntry::new(name, serde_json::json!(layout)));
        }
    }
    entries
}

/// Fails if an entry has a comment that it did not have when `restored` was taken.
///
/// We never write comments, so somebody else has written it since.
pub(super) fn check_no_comment_is_lost(
    current: &[WrittenEntry],
    restored: &[WrittenEntry],
) -> Result<()> {
    let comments_of = |entry: &WrittenEntry| {
        let layout = Layout::of(entry);
        let comments = layout.iter().flat_map(Layout::comments);
        let with_server = comments.map(|comment| (entry.server.clone(), comment.to_owned()));
        with_server.collect::<Vec<_>>()
    };
    let known: HashSet<_> = restored.iter().flat_map(comments_of).collect();
    let mut comments = current.iter().flat_map(comments_of);
    let Some((server, _)) = comments.find(|comment| !known.contains(comment)) else {
        return Ok(());
    };
    let message =
        format!("\"{server}\" has had a comment changed since, so nothing was taken back.");
    Err(Error::new(ErrorKind::Forbidden, message).with_hint("Make the change in an editor."))
}

/// One change of an entry's key.
struct RenamingStep {
    /// The name that the entry had before any step.
    server: String,
    from: String,
    to: String,
}

/// An entry whose name another one takes moves to a spare name first, so that two can swap.
///
/// If it is not renamed itself, it stays there until the edit by value removes it.
fn renaming_steps(renames: &[Rename]) -> Vec<RenamingStep> {
    let mut steps = Vec::new();
    let mut spare_names = HashMap::new();
    for Rename { to: taken, .. } in renames {
        let spare_name = format!("spare_{}", random_token());
        spare_names.insert(taken, spare_name.clone());
        steps.push(RenamingStep {
            server: taken.clone(),
            from: taken.clone(),
            to: spare_name,
        });
    }
    for Rename { from, to, .. } in renames {
        steps.push(RenamingStep {
            server: from.clone(),
            from: spare_names.get(from).unwrap_or(from).clone(),
            to: to.clone(),
        });
    }
    steps
}

/// The new text of each file in which an entry is renamed or restored.
///
/// What cannot be done here is left to the edit by value, which follows.
pub(super) fn edited_texts(tree: &Tree, options: &SaveOptions) -> HashMap<PathBuf, String> {
    let mut texts: HashMap<PathBuf, String> = HashMap::new();
    let mut edit = |file: &SourceFile, change: &dyn Fn(&str) -> Option<String>| {
        if let Some(text) = change(texts.get(&file.path).unwrap_or(&file.text)) {
            texts.insert(file.path.clone(), text);
        }
    };
    for step in renaming_steps(&options.renames) {
        for place in placement::places_of_server(tree, &step.server) {
            if let Some((_, keys)) = place.keys.split_last() {
                edit(&tree.files[place.file], &|text| {
                    json5_text::rename_field(text, keys, &step.from, &step.to)
                });
            }
        }
    }
    for entry in options.restore.iter().flatten() {
        let Some(layout) = Layout::of(entry) else {
            continue;
        };
        let is_its_file = |file: &&SourceFile| file.path.display().to_string() == layout.file();
        if let Some(file) = tree.files.iter().find(is_its_file) {
            edit(file, &|text| restored(file, text, &entry.server, &layout));
        }
    }
    texts.retain(|path, text| json5_text::parse(path, text).is_ok());
    texts
}

fn restored(file: &SourceFile, current: &str, server: &str, layout: &Layout) -> Option<String> {
    match layout {
        Layout::File { text, .. } => Some(text.clone()),
        Layout::Field { keys, text, .. } => json5_text::restore_field(current, keys, server, text)
            .or_else(|| {
                let with_object = with_object_at(file, current, keys)?;
                json5_text::restore_field(&with_object, keys, server, text)
            }),
    }
}

/// The last server takes `mcp.servers` with it, so that may have to come back first.
fn with_object_at(file: &SourceFile, text: &str, keys: &[String]) -> Option<String> {
    let before = json5_text::parse(&file.path, text)
        .ok()?
        .as_object()?
        .clone();
    let mut after = before.clone();
    let mut object = &mut after;
    for key in keys {
        let child = object.entry(key).or_insert(JsonObject::new().into());
        object = child.as_object_mut()?;
    }
    json5_text::edit(&file.path, text, &before, &after).ok()
}
