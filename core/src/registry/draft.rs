//! Applies what a person has edited to a config that others may have changed meanwhile.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

use super::editor::masked_entry;
use super::rename::{check_name, warnings_about_rename};
use super::versions::Versions;
use super::write::warnings_about_change;
use super::{losses, origins};
use crate::config::Config;
use crate::definition::ServerDefinition;
use crate::ports::Rename;
use crate::{Error, ErrorKind, JsonObject, Result};

const MAX_NAMED_CONFLICTS: usize = 8;

/// What happens if an edit and someone else have changed the same setting in different ways.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum OnConflict {
    /// Nothing is saved. The error is a `Conflict`, and names the settings.
    #[default]
    Refuse,
    /// The edit's value is saved.
    Overwrite,
}

/// A part of the `mcp` section, with its secrets masked.
#[derive(Default)]
struct Part {
    servers: JsonObject,
    /// The other keys of the section.
    settings: JsonObject,
}

impl Part {
    fn of_section(mut settings: JsonObject) -> Self {
        let servers = match settings.shift_remove("servers") {
            Some(Value::Object(servers)) => servers,
            _ => JsonObject::new(),
        };
        Self { servers, settings }
    }

    fn of_server(name: &str, entry: Value) -> Self {
        let mut part = Self::default();
        part.servers.insert(name.into(), entry);
        part
    }
}

/// What a person loaded, and what they made of it.
pub(super) struct Draft {
    loaded: Part,
    edited: Part,
    /// The edited name of each loaded server that was not removed.
    new_names: HashMap<String, String>,
}

/// A config's section with a draft applied. Where they conflict, it has the draft's value.
#[derive(Default)]
pub(super) struct Merged {
    pub section: JsonObject,
    /// The edited servers that cannot be saved, by name.
    pub invalid_servers: Vec<(String, Error)>,
    pub warnings: Vec<String>,
    servers: JsonObject,
    /// The paths of the settings that both have changed.
    conflicts: Vec<String>,
}

impl Draft {
    pub(super) fn of_sections(loaded: JsonObject, edited: JsonObject) -> Self {
        let mut loaded = Part::of_section(loaded);
        let mut edited = Part::of_section(edited);
        origins::take_marks(&mut loaded.servers);
        let marks = origins::take_marks(&mut edited.servers);
        let new_names = origins::new_names(&loaded.servers, &edited.servers, &marks);
        Self {
            loaded,
            edited,
            new_names,
        }
    }

    pub(super) fn of_server(name: &str, loaded: Value, new_name: &str, edited: Value) -> Self {
        Self {
            loaded: Part::of_server(name, loaded),
            edited: Part::of_server(new_name, edited),
            new_names: HashMap::from([(name.into(), new_name.into())]),
        }
    }

    pub(super) fn renames(&self) -> Vec<Rename> {
        let mut renames = Vec::new();
        for name in self.loaded.servers.keys() {
            if let Some(new_name) = self.new_names.get(name)
                && new_name != name
            {
                renames.push(Rename::new(name, new_name));
            }
        }
        renames
    }

    pub(super) fn merged_with(&self, config: &Config) -> Merged {
        let mut merged = Merged::default();
        for (name, saved) in config.servers() {
            self.merge_saved_server(config, name, saved, &mut merged);
        }
        self.add_unsaved_servers(config, &mut merged);
        for rename in self.renames() {
            if let Err(error) = check_name(&rename.to) {
                merged.invalid_servers.push((rename.to.clone(), error));
            }
            merged
                .warnings
                .extend(warnings_about_rename(config, &rename));
        }

        // The draft's settings lack `servers`, so the merge leaves that key as it is saved.
        let settings = Versions {
            loaded: &self.loaded.settings,
            edited: &self.edited.settings,
            current: config.section(),
        };
        merged.section = settings.merge("mcp", &mut merged.conflicts);
        if !merged.servers.is_empty() || merged.section.contains_key("servers") {
            let servers = std::mem::take(&mut merged.servers);
            merged.section.insert("servers".into(), servers.into());
        }
        merged
    }

    fn merge_saved_server(&self, config: &Config, name: &str, saved: &Value, merged: &mut Merged) {
        let path = format!("mcp.servers.{name}");
        let Some(loaded) = self.loaded.servers.get(name) else {
            if self.edited.servers.contains_key(name) {
                merged.conflicts.push(path);
            } else {
                merged.servers.insert(name.into(), saved.clone());
            }
            return;
        };
        let current = masked_entry(saved);
        let Some(new_name) = self.new_names.get(name) else {
            if *loaded != current {
                merged.conflicts.push(path);
            }
            return;
        };
        let entries = Versions {
            loaded: Some(loaded),
            edited: self.edited.servers.get(new_name),
            current: Some(&current),
        };
        let entry = entries.merge_entry(&path, &mut merged.conflicts);
        if entry == current {
            // An entry that was not edited is saved as it was stored, even if it is invalid.
            merged.servers.insert(new_name.clone(), saved.clone());
        } else {
            merged.add_changed_server(config, Some(saved), new_name, &entry);
        }
    }

    /// Adds the new servers, and those that were edited here and removed elsewhere.
    fn add_unsaved_servers(&self, config: &Config, merged: &mut Merged) {
        let mut settled = HashSet::new();
        for (name, loaded) in &self.loaded.servers {
            let Some(new_name) = self.new_names.get(name) else {
                continue;
            };
            let is_untouched = new_name == name && self.edited.servers.get(name) == Some(loaded);
            if is_untouched || config.servers().contains_key(name) {
                settled.insert(new_name);
            } else {
                merged.conflicts.push(format!("mcp.servers.{name}"));
            }
        }
        for (name, entry) in &self.edited.servers {
            if !settled.contains(name) {
                merged.add_changed_server(config, None, name, entry);
            }
        }
    }
}

impl Merged {
    pub(super) fn check_conflicts(&self) -> Result<()> {
        if self.conflicts.is_empty() {
            return Ok(());
        }
        let named = &self.conflicts[..self.conflicts.len().min(MAX_NAMED_CONFLICTS)];
        let message = format!(
            "Nothing was saved, as this was changed elsewhere too: {}.",
            named.join(", ")
        );
        let hint = "Save your version over that change, or discard yours.";
        Err(Error::new(ErrorKind::Conflict, message).with_hint(hint))
    }

    fn add_changed_server(
        &mut self,
        config: &Config,
        saved: Option<&Value>,
        name: &str,
        entry: &Value,
    ) {
        let definition = match config.prepared_from(saved, name, entry) {
            Ok(definition) => definition,
            Err(error) => return self.invalid_servers.push((name.into(), error)),
        };
        if let Some(old) = saved.and_then(ServerDefinition::of_entry) {
            self.warnings
                .extend(losses::of_filter(name, &old, &definition));
            if old.text("command").is_some() != definition.text("command").is_some() {
                self.warnings
                    .extend(losses::of_keys(name, &old, &definition));
            }
        }
        self.warnings
            .extend(warnings_about_change(config, saved, name, &definition));
        self.servers.insert(name.into(), definition.into());
    }
}
