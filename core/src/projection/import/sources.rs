//! Collects a client's entries from its files, with what those say about them elsewhere.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::Value;

use crate::config::json5_text;
use crate::ports::{Host, PathKind};
use crate::projection::Client;
use crate::projection::merge::{read_json, read_toml, toml_as_json};
use crate::{Error, Result};

/// One entry as its client keeps it.
#[derive(Default)]
pub(super) struct Source {
    pub entry: Value,
    /// What `${workspaceFolder}` means for it.
    pub workspace: PathBuf,
    /// Whether it belongs to one project, and so starts in `workspace`.
    is_of_project: bool,
    /// Whether it names a file of that project by a relative path.
    pub needs_workspace: bool,
    pub hides_another: bool,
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
    let alike = || {
        value
            .as_object()?
            .iter()
            .find(|(name, _)| is_same_key(name, key))
            .map(|(_, field)| field)
    };
    value.get(key).or_else(alike).unwrap_or(&Value::Null)
}

pub(super) async fn read(host: &dyn Host, client: Client, file: Option<&str>) -> Result<Sources> {
    if !Client::SOURCES.contains(&client) {
        return Err(Error::invalid_input(format!(
            "{client} cannot be imported from."
        )));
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
            candidates
                .into_iter()
                .find(|block| !block.is_null())
                .unwrap_or(&Value::Null),
            &locations.working_dir,
            path.starts_with(&locations.working_dir)
                && !locations.user_home.starts_with(&locations.working_dir),
        )?;
        sources.files.push(path.display().to_string());
        documents.push((path, document));
    }
    for (path, document) in &documents {
        let project = &document["projects"][&*locations.working_dir.to_string_lossy()];
        if client == Client::ClaudeCode {
            sources.add(
                client,
                path,
                &project["mcpServers"],
                &locations.working_dir,
                true,
            )?;
        }
        let toggles = if client == Client::Gemini {
            read_json(host, &path.with_file_name("mcp-server-enablement.json"))
                .await
                .unwrap_or_default()
                .1
                .into()
        } else {
            Value::Null
        };
        sources.apply_switches(client, document, project, &toggles);
    }
    if client == Client::ClaudeCode && file.is_none() {
        let (home, project) = (
            locations.user_home.join(".claude"),
            locations.working_dir.join(".claude"),
        );
        for path in [
            home.join("settings.json"),
            project.join("settings.json"),
            project.join("settings.local.json"),
        ] {
            sources.apply_switches(
                client,
                &read_json(host, &path).await?.1.into(),
                &Value::Null,
                &Value::Null,
            );
        }
    }
    for source in sources
        .servers
        .values_mut()
        .filter(|source| source.is_of_project)
    {
        source.needs_workspace = names_own_file(host, source).await;
    }
    Ok(sources)
}

async fn names_own_file(
    host: &dyn Host,
    Source {
        entry, workspace, ..
    }: &Source,
) -> bool {
    let words = ["command", "args", "cwd"]
        .into_iter()
        .map(|key| field(entry, key));
    let words = words.flat_map(|value| {
        value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
    });
    let paths: Vec<_> = words
        .filter_map(Value::as_str)
        .filter(|word| !word.is_empty())
        .map(Path::new)
        .collect();
    for path in paths.into_iter().filter(|path| !path.has_root()) {
        if host.path_kind(&workspace.join(path)).await != PathKind::Missing {
            return true;
        }
    }
    false
}

/// The patterns for what may follow `start` in a text that `pattern` matches. `?` is widened to `*`.
fn patterns_after(pattern: &str, start: &str) -> Vec<String> {
    let mut rests = BTreeSet::from([pattern]);
    for next in start.chars() {
        let staying = rests.iter().copied().filter(|rest| rest.starts_with('*'));
        let advancing = rests
            .iter()
            .filter_map(|rest| rest.trim_start_matches('*').strip_prefix([next, '?']));
        rests = staying.chain(advancing).collect();
    }
    rests
        .into_iter()
        .filter(|rest| !rest.is_empty())
        .map(|rest| rest.replace('?', "*"))
        .collect()
}

impl Sources {
    fn add(
        &mut self,
        client: Client,
        path: &Path,
        block: &Value,
        working_dir: &Path,
        is_of_project: bool,
    ) -> Result<()> {
        if !block.is_null() && !block.is_object() {
            return Err(json5_text::damaged(
                path,
                None,
                format!(
                    "has a {} that is not an object of servers",
                    client.section()[0]
                ),
            ));
        }
        let folder = path
            .parent()
            .filter(|folder| folder.ends_with(".vscode") || folder.ends_with(".cursor"))
            .and_then(Path::parent);
        // The home's own `.cursor` is no project.
        let workspace = folder
            .filter(|folder| {
                !working_dir.starts_with(folder)
                    || path
                        .parent()
                        .is_some_and(|folder| folder.ends_with(".vscode"))
            })
            .unwrap_or(working_dir);
        for (name, entry) in block.as_object().into_iter().flatten() {
            let source = self.servers.entry(name.trim().into()).or_default();
            match (&mut source.entry, entry) {
                (Value::Object(earlier), Value::Object(later)) if client == Client::Opencode => {
                    earlier.extend(later.clone())
                }
                (earlier, _) => {
                    source.hides_another |= !earlier.is_null() && earlier != entry;
                    *earlier = entry.clone();
                }
            }
            (source.workspace, source.is_of_project) = (workspace.into(), is_of_project);
        }
        Ok(())
    }

    /// What a file says about its servers outside their entries.
    fn apply_switches(
        &mut self,
        client: Client,
        document: &Value,
        project: &Value,
        toggles: &Value,
    ) {
        let lists =
            |list: &Value, name: &str| list.as_array().map(|names| names.contains(&name.into()));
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
            source.hidden_tools.extend(
                switched_off.flat_map(|(pattern, _)| patterns_after(pattern, &format!("{name}_"))),
            );
        }
    }
}
