//! Collects a client's entries from its files, with what those say about them elsewhere.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::Value;

use crate::ports::{Host, PathKind};
use crate::projection::Client;
use crate::projection::merge::{read_json, read_toml, toml_as_json};
use crate::{Error, Result, json5_text};

/// One entry as its client keeps it.
#[derive(Default)]
pub(super) struct Source {
    pub entry: Value,
    /// What `${workspaceFolder}` means for it.
    pub workspace: PathBuf,
    pub is_disabled: bool,
    pub hidden_tools: Vec<String>,
}

#[derive(Default)]
pub(super) struct Sources {
    pub files: Vec<String>,
    pub servers: IndexMap<String, Source>,
}

/// A field under any letter case, with or without underscores.
pub(super) fn is_same_key(a: &str, b: &str) -> bool {
    let folded = |key: &str| key.to_ascii_lowercase().replace('_', "");
    folded(a) == folded(b)
}

fn field<'a>(value: &'a Value, key: &str) -> &'a Value {
    let alike = || value.as_object()?.iter().find(|(name, _)| is_same_key(name, key)).map(|(_, field)| field);
    value.get(key).or_else(alike).unwrap_or(&Value::Null)
}

pub(super) async fn read(host: &dyn Host, client: Client, file: Option<&str>) -> Result<Sources> {
    if !Client::SOURCES.contains(&client) {
        return Err(Error::invalid_input(format!("{client} cannot be imported from.")));
    }
    let locations = host.locations();
    let paths = match file {
        Some(file) => vec![locations.absolute(file)],
        None => client.files(host).await,
    };
    let (mut sources, mut documents) = (Sources::default(), Vec::new());
    for path in paths {
        if host.path_kind(&path).await == PathKind::Missing {
            continue;
        }
        let document = if client == Client::Codex {
            toml_as_json(read_toml(host, &path).await?.1.as_item())
        } else {
            read_json(host, &path).await?.1.into()
        };
        // VS Code's settings keep the same block under `mcp`, and files are often copied between clients.
        let candidates = [
            field(&document, client.section()[0]),
            field(&document, "mcpServers"),
            field(&document, "servers"),
            &document["mcp"]["servers"],
        ];
        sources.add(
            client,
            &path,
            candidates.into_iter().find(|block| !block.is_null()).unwrap_or(&Value::Null),
            &locations.working_dir,
        )?;
        sources.files.push(path.display().to_string());
        documents.push((path, document));
    }
    for (path, document) in &documents {
        let project = &document["projects"][&*locations.working_dir.to_string_lossy()];
        if client == Client::ClaudeCode {
            sources.add(client, path, &project["mcpServers"], &locations.working_dir)?;
        }
        let toggles = if client == Client::Gemini {
            read_json(host, &path.with_file_name("mcp-server-enablement.json")).await.unwrap_or_default().1.into()
        } else {
            Value::Null
        };
        sources.apply_switches(client, document, project, &toggles);
    }
    Ok(sources)
}

impl Sources {
    fn add(&mut self, client: Client, path: &Path, block: &Value, working_dir: &Path) -> Result<()> {
        if !block.is_null() && !block.is_object() {
            return Err(json5_text::damaged(
                path,
                None,
                format!("has a {} that is not an object of servers", client.section()[0]),
            ));
        }
        let folder = path
            .parent()
            .filter(|folder| folder.ends_with(".vscode") || folder.ends_with(".cursor"))
            .and_then(Path::parent);
        // The home's own `.cursor` is no project.
        let workspace = folder
            .filter(|folder| {
                !working_dir.starts_with(folder) || path.parent().is_some_and(|folder| folder.ends_with(".vscode"))
            })
            .unwrap_or(working_dir);
        for (name, entry) in block.as_object().into_iter().flatten() {
            let source = self.servers.entry(name.clone()).or_default();
            match (&mut source.entry, entry) {
                (Value::Object(earlier), Value::Object(later)) if client == Client::Opencode => {
                    earlier.extend(later.clone())
                }
                (earlier, _) => *earlier = entry.clone(),
            }
            source.workspace = workspace.into();
        }
        Ok(())
    }

    /// What a file says about its servers outside their entries.
    fn apply_switches(&mut self, client: Client, document: &Value, project: &Value, toggles: &Value) {
        let lists = |list: &Value, name: &str| list.as_array().map(|names| names.contains(&name.into()));
        for (name, source) in &mut self.servers {
            let off = [
                &project["disabledMcpServers"],
                &project["disabledMcpjsonServers"],
                &document["disabledMcpjsonServers"],
                &document["mcp"]["excluded"],
            ];
            source.is_disabled |= off.iter().any(|list| lists(list, name) == Some(true))
                || lists(&document["mcp"]["allowed"], name) == Some(false)
                || toggles[name.to_lowercase()]["enabled"] == false;
            let switched_off = document["tools"]
                .as_object()
                .filter(|_| client == Client::Opencode)
                .into_iter()
                .flatten()
                .filter(|(_, is_on)| **is_on == false);
            let own = |pattern: &str| match pattern.strip_prefix(name.as_str())? {
                "*" => Some("*".into()),
                rest => Some(rest.strip_prefix('_')?.replace('?', "*")),
            };
            source.hidden_tools.extend(switched_off.filter_map(|(pattern, _)| own(pattern)));
        }
    }
}
