//! Collects a client's entries from its files, and what those files say about them elsewhere.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::Value;

use super::fields::field;
use crate::base::error::{Error, Result};
use crate::base::json::{JsonObject, one_or_many};
use crate::ports::{Host, Locations, PathKind};
use crate::projection::Client;
use crate::projection::clients::CLIENTS;
use crate::projection::document::{
    Format, not_servers, overlay, read_json, read_toml, toml_as_json,
};
use crate::projection::folders::Folders;
use crate::projection::profile::Profile;
use crate::projection::project_file::words_of;

/// One of a client's config files. A TOML file is converted to JSON.
pub(in crate::projection) struct ConfigFile {
    pub path: PathBuf,
    pub document: Value,
}

/// One entry as its client keeps it.
#[derive(Default)]
pub(in crate::projection) struct Source {
    pub entry: Value,
    /// The last file that has the entry.
    pub file: PathBuf,
    /// The project that the entry belongs to, and in which the client starts it.
    pub project: Option<PathBuf>,
    /// What the entry gets from elsewhere in the file, unless it has the key itself.
    pub defaults: JsonObject,
    /// What applies to the entry there, and does not carry over.
    pub notes: Vec<String>,
    /// Whether the entry names a file of its project by a relative path.
    pub needs_project: bool,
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
    let mut folders = Folders::find(host).await;
    let user_files = profile.user_files(&folders).await;
    let paths = match file {
        Some(file) => vec![host.locations().absolute(file)],
        None => profile.files(&folders).await,
    };
    let mut sources = Sources::new(profile);
    let mut config_files = Vec::new();
    for path in &paths {
        if host.path_kind(path).await == PathKind::Missing {
            continue;
        }
        let document = match profile.format() {
            Format::Json => read_json(host, path).await?.document.into(),
            Format::Toml => toml_as_json(read_toml(host, path).await?.document.as_item()),
        };
        let project = if user_files.contains(path) {
            None
        } else {
            project_of(path, host.locations())
        };
        sources.add(path, servers_in(&document, profile), project)?;
        sources.files.push(path.display().to_string());
        let path = path.clone();
        config_files.push(ConfigFile { path, document });
    }

    // One file may disable the servers of another, so this waits until all are read.
    for config_file in &config_files {
        profile.read_extras(host, config_file, &mut sources).await?;
        sources.mark_disabled(&config_file.document, folders.project);
    }
    // The client's settings say nothing about a file that it does not read.
    let mut is_clients_file = file.is_none() || user_files.contains(&paths[0]);
    if !is_clients_file && let Some(project) = project_around(&paths[0], profile) {
        folders.project = project;
        is_clients_file = true;
    }
    if is_clients_file && !sources.servers.is_empty() {
        profile.read_settings(&folders, &mut sources).await?;
    }
    for source in sources.servers.values_mut() {
        if let Some(project) = &source.project {
            source.needs_project = needs_project(host, &source.entry, project).await;
        }
    }
    Ok(sources)
}

/// The block of servers, or null. Files are often copied between clients, so other keys count too.
pub(super) fn servers_in<'a>(document: &'a Value, profile: &dyn Profile) -> &'a Value {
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

/// The project that has this path as one of the client's files.
pub(super) fn project_around<'p>(path: &'p Path, profile: &dyn Profile) -> Option<&'p Path> {
    let mut names = profile.project_files().iter();
    let name = names.find(|name| path.ends_with(name))?;
    path.ancestors().nth(Path::new(name).components().count())
}

/// The project of a file: by its place in one, or else the working directory if that holds it.
///
/// Every client's place counts, since a user may import one client's file as another's.
fn project_of<'p>(path: &'p Path, locations: &'p Locations) -> Option<&'p Path> {
    let mut clients = CLIENTS.iter();
    let project = clients
        .find_map(|client| project_around(path, client.profile()))
        .unwrap_or(&locations.working_dir);
    // The home directory, or one above it, is not a project.
    (path.starts_with(project) && !locations.user_home.starts_with(project)).then_some(project)
}

/// Whether the entry names something in its project by a relative path, or runs the project's code.
async fn needs_project(host: &dyn Host, entry: &Value, project: &Path) -> bool {
    let mut texts = Vec::new();
    for key in ["command", "args", "cwd"] {
        texts.extend(
            one_or_many(field(entry, key))
                .iter()
                .filter_map(Value::as_str),
        );
    }
    if runs_project_code(&texts) {
        return true;
    }
    for key in ["env", "environment"] {
        let values = field(entry, key).as_object().into_iter().flatten();
        texts.extend(values.filter_map(|(_, value)| value.as_str()));
    }
    for text in texts {
        // The whole text is tried too, since a path may have spaces.
        let mut words = words_of(text);
        words.push(text);
        for word in words {
            if word.is_empty() || Path::new(word).has_root() {
                continue;
            }
            // A file that the server will create does not exist yet. `-c./x` has a flag before it.
            let is_relative =
                !word.starts_with('$') && (word.contains("./") || word.contains(".\\"));
            if is_relative || host.path_kind(&project.join(word)).await != PathKind::Missing {
                return true;
            }
        }
    }
    false
}

/// Whether a command line such as `npm run serve` or `python -m server` looks in its directory.
fn runs_project_code(words: &[&str]) -> bool {
    match words {
        [
            "npm" | "pnpm" | "yarn" | "bun" | "uv" | "poetry" | "cargo" | "go" | "dotnet",
            rest @ ..,
        ] => rest.contains(&"run") || rest.contains(&"start"),
        ["python" | "python3" | "py", rest @ ..] => rest.contains(&"-m"),
        _ => false,
    }
}

impl Sources {
    pub(super) fn new(profile: &'static dyn Profile) -> Self {
        Self {
            profile,
            files: Vec::new(),
            servers: IndexMap::new(),
        }
    }

    /// Adds a block of servers from the file at `path`. It wins over the blocks before it.
    pub(in crate::projection) fn add(
        &mut self,
        path: &Path,
        block: &Value,
        project: Option<&Path>,
    ) -> Result<()> {
        let entries = match block {
            Value::Null => return Ok(()),
            Value::Object(entries) => entries,
            _ => return Err(not_servers(path, self.profile.section())),
        };
        for (name, entry) in entries {
            let source = self.servers.entry(name.trim().into()).or_default();
            if self.profile.merges_repeated_entries() {
                overlay(&mut source.entry, entry);
            } else {
                if !source.entry.is_null() && source.entry != *entry {
                    source.hides_another = true;
                }
                source.entry = entry.clone();
            }
            source.file = path.into();
            source.project = project.map(Into::into);
        }
        Ok(())
    }

    pub(in crate::projection) fn mark_disabled(&mut self, document: &Value, working_dir: &Path) {
        for (name, source) in &mut self.servers {
            let disables = |client: &Client| client.profile().disables(document, name, working_dir);
            if CLIENTS.iter().any(disables) {
                source.is_disabled = true;
            }
        }
    }
}
