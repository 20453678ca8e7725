//! Collects a client's entries from its files, and what those files say about them elsewhere.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::Value;

use super::fields::{field, one_or_many};
use crate::base::error::{Error, Result};
use crate::ports::{Host, Locations, PathKind};
use crate::projection::Client;
use crate::projection::clients::CLIENTS;
use crate::projection::document::{Format, not_servers, read_json, read_toml, toml_as_json};
use crate::projection::profile::Profile;

/// One of a client's config files. A TOML file is converted to JSON.
pub(in crate::projection) struct ConfigFile {
    pub path: PathBuf,
    pub document: Value,
}

/// Where an entry applies.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::projection) enum Scope {
    #[default]
    User,
    /// The entry belongs to one project, and the client starts it there.
    Project,
}

/// One entry as its client keeps it.
#[derive(Default)]
pub(in crate::projection) struct Source {
    pub entry: Value,
    /// What `${workspaceFolder}` means for the entry.
    pub workspace: PathBuf,
    scope: Scope,
    /// Whether the entry names a file of its project by a relative path.
    pub needs_workspace: bool,
    /// Whether an earlier file has a different entry of the same name.
    pub hides_another: bool,
    /// Whether something outside the entry disables it.
    pub is_disabled: bool,
    /// The patterns of the tools that something outside the entry hides.
    pub hidden_tools: Vec<String>,
}

/// All the entries of one client.
pub(in crate::projection) struct Sources {
    profile: &'static dyn Profile,
    /// The files that were read.
    pub files: Vec<String>,
    pub servers: IndexMap<String, Source>,
}

/// Whether the value is a list that holds this name.
pub(in crate::projection) fn is_listed(list: &Value, name: &str) -> bool {
    list.as_array()
        .is_some_and(|names| names.iter().any(|listed| listed == name))
}

/// Reads `file`, or else the client's usual files.
pub(super) async fn read(host: &dyn Host, client: Client, file: Option<&str>) -> Result<Sources> {
    let profile = client.profile();
    if !profile.can_be_imported() {
        return Err(Error::invalid_input(format!(
            "{client} cannot be imported from."
        )));
    }
    let locations = host.locations();
    let working_dir = &locations.working_dir;
    let paths = match file {
        Some(file) => vec![locations.absolute(file)],
        None => client.files(host).await,
    };

    let mut sources = Sources {
        profile,
        files: Vec::new(),
        servers: IndexMap::new(),
    };
    let mut config_files = Vec::new();
    for path in paths {
        if host.path_kind(&path).await == PathKind::Missing {
            continue;
        }
        let document = match profile.format() {
            Format::Json => read_json(host, &path).await?.document.into(),
            Format::Toml => toml_as_json(read_toml(host, &path).await?.document.as_item()),
        };
        let servers = servers_in(&document, profile);
        sources.add(&path, servers, working_dir, scope_of(&path, locations))?;
        sources.files.push(path.display().to_string());
        config_files.push(ConfigFile { path, document });
    }

    // One file may disable the servers of another, so this waits until all are read.
    for config_file in &config_files {
        profile.read_extras(host, config_file, &mut sources).await?;
        sources.mark_disabled(&config_file.document, working_dir);
    }
    if file.is_none() {
        for path in profile.settings_files(locations) {
            let settings = read_json(host, &path).await?.document;
            sources.mark_disabled(&settings.into(), working_dir);
        }
    }
    for source in sources.servers.values_mut() {
        if source.scope == Scope::Project {
            source.needs_workspace = names_project_file(host, source).await;
        }
    }
    Ok(sources)
}

/// The block of servers, or null. Files are often copied between clients, so other keys count too.
fn servers_in<'a>(document: &'a Value, profile: &dyn Profile) -> &'a Value {
    let own = profile
        .section()
        .iter()
        .fold(document, |value, key| field(value, key));
    let candidates = [
        own,
        field(document, "mcpServers"),
        field(document, "servers"),
        &document["mcp"]["servers"],
    ];
    candidates
        .into_iter()
        .find(|block| !block.is_null())
        .unwrap_or(own)
}

/// The home directory, or one above it, is not a project.
fn scope_of(path: &Path, locations: &Locations) -> Scope {
    let working_dir = &locations.working_dir;
    if path.starts_with(working_dir) && !locations.user_home.starts_with(working_dir) {
        Scope::Project
    } else {
        Scope::User
    }
}

/// Whether a word of the entry is a relative path to something in its project.
async fn names_project_file(host: &dyn Host, source: &Source) -> bool {
    for key in ["command", "args", "cwd"] {
        for word in one_or_many(field(&source.entry, key)) {
            if let Some(word) = word.as_str()
                && !word.is_empty()
                && !Path::new(word).has_root()
                && host.path_kind(&source.workspace.join(word)).await != PathKind::Missing
            {
                return true;
            }
        }
    }
    false
}

impl Sources {
    /// Adds a block of servers from the file at `path`. It wins over the blocks before it.
    pub(in crate::projection) fn add(
        &mut self,
        path: &Path,
        block: &Value,
        working_dir: &Path,
        scope: Scope,
    ) -> Result<()> {
        let entries = match block {
            Value::Null => return Ok(()),
            Value::Object(entries) => entries,
            _ => return Err(not_servers(path, self.profile.section())),
        };
        let workspace = CLIENTS
            .iter()
            .find_map(|client| client.profile().project_of(path, working_dir))
            .unwrap_or(working_dir);
        for (name, entry) in entries {
            let source = self.servers.entry(name.trim().into()).or_default();
            if self.profile.merges_repeated_entries()
                && let Some(earlier) = source.entry.as_object_mut()
                && let Some(later) = entry.as_object()
            {
                earlier.extend(later.clone());
            } else {
                if !source.entry.is_null() && source.entry != *entry {
                    source.hides_another = true;
                }
                source.entry = entry.clone();
            }
            source.workspace = workspace.into();
            source.scope = scope;
        }
        Ok(())
    }

    fn mark_disabled(&mut self, document: &Value, working_dir: &Path) {
        for (name, source) in &mut self.servers {
            let disables = |client: &Client| client.profile().disables(document, name, working_dir);
            if CLIENTS.iter().any(disables) {
                source.is_disabled = true;
            }
        }
    }
}
