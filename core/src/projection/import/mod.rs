//! Brings other clients' servers into the registry. It starts no server and changes none of their files.

mod entry;
mod placeholders;
mod sources;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Client;
use crate::base::text::suggestion;
use crate::config::Config;
use crate::registry::servers_mut;
use crate::{Error, ErrorKind, OpenClawMcp, Result, ServerDefinition};

/// What to import, and how.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct ImportOptions {
    /// Reads this file in place of the client's usual ones.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub file: Option<String>,
    /// Only these servers. Empty means all.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub only: Vec<String>,
    /// Replaces a different server of the same name.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub overwrite: bool,
    /// Saves nothing.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub dry_run: bool,
}

/// What became of one server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum ImportOutcome {
    /// It is new.
    Added,
    /// It took the place of another.
    Replaced,
    /// The registry has it already.
    Unchanged,
    /// It was left out, for the reason in its notes.
    Skipped,
}

/// One server of the other client.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct ImportedServer {
    /// Its name.
    pub name: String,
    /// What became of it.
    pub outcome: ImportOutcome,
    /// Its translation, with secrets masked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub definition: Option<ServerDefinition>,
    /// Why it was skipped, or what did not carry over.
    pub notes: Vec<String>,
}

/// The outcome of an import.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ImportReport {
    /// Where the registry is kept.
    pub path: String,
    /// The files that were read.
    pub files: Vec<String>,
    /// The servers in them.
    pub servers: Vec<ImportedServer>,
}

/// The files of a client that is set up on this machine.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct FoundConfig {
    /// The client.
    pub client: Client,
    /// Its files.
    pub files: Vec<String>,
    /// The names of its servers.
    pub servers: Vec<String>,
    /// Why they cannot be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

impl OpenClawMcp {
    /// The clients whose files are on this machine.
    pub async fn find_clients(&self) -> Vec<FoundConfig> {
        let mut found = Vec::new();
        for client in Client::SOURCES {
            match sources::read(&*self.ports.host, client, None).await {
                Ok(read) if read.files.is_empty() => {}
                Ok(read) => found.push(FoundConfig {
                    client,
                    files: read.files,
                    servers: read.servers.into_keys().collect(),
                    problem: None,
                }),
                Err(error) => found.push(FoundConfig {
                    client,
                    files: Vec::new(),
                    servers: Vec::new(),
                    problem: Some(error.to_string()),
                }),
            }
        }
        found
    }

    /// Translates a client's servers and saves them in one write. A bad entry is skipped, with its reason.
    pub async fn import(&self, client: Client, options: &ImportOptions) -> Result<ImportReport> {
        let mut read = sources::read(&*self.ports.host, client, options.file.as_deref()).await?;
        if read.files.is_empty() {
            let place = options
                .file
                .as_ref()
                .map_or_else(|| "on this machine".into(), |file| format!("at {file}"));
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("There is no config of {client} {place}."),
            )
            .with_hint("Name its file with --file."));
        }
        if let Some(missing) = options
            .only
            .iter()
            .find(|name| !read.servers.contains_key(*name))
        {
            let hint = suggestion(
                missing,
                read.servers.keys().map(String::as_str),
                "See its servers with --dry-run.",
            );
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("{client} has no server named \"{missing}\"."),
            )
            .with_hint(hint));
        }
        read.servers
            .retain(|name, _| options.only.is_empty() || options.only.contains(name));
        self.edit(|config, section| {
            let mut servers = Vec::new();
            for (name, source) in &read.servers {
                let mut notes = Vec::new();
                let translated = entry::translate(
                    client,
                    name,
                    source,
                    &config.variables,
                    self.locations(),
                    &mut notes,
                );
                let judged = translated.and_then(|definition| {
                    Ok((
                        judge(config, name, &definition, options.overwrite)?,
                        definition,
                    ))
                });
                if let (Ok((ImportOutcome::Added | ImportOutcome::Replaced, definition)), false) =
                    (&judged, options.dry_run)
                {
                    servers_mut(section)?.insert(name.into(), definition.clone().into());
                }
                servers.push(match judged {
                    Ok((outcome, definition)) => ImportedServer {
                        name: name.into(),
                        outcome,
                        definition: Some(definition.masked()),
                        notes,
                    },
                    Err(reason) => ImportedServer {
                        name: name.into(),
                        outcome: ImportOutcome::Skipped,
                        definition: None,
                        notes: vec![reason],
                    },
                });
            }
            Ok(ImportReport {
                path: config.snapshot.location.clone(),
                files: read.files.clone(),
                servers,
            })
        })
        .await
    }
}

fn judge(
    config: &Config,
    name: &str,
    definition: &ServerDefinition,
    overwrite: bool,
) -> Result<ImportOutcome, String> {
    let entry = Value::from(definition.clone());
    config
        .prepared(name, &entry)
        .map_err(|invalid| match invalid.issues() {
            [] => invalid.message().to_owned(),
            issues => issues
                .iter()
                .map(|issue| format!("{issue}."))
                .collect::<Vec<_>>()
                .join(" "),
        })?;
    match config.servers().get(name) {
        _ if name.is_empty() => Err("It has no name.".into()),
        None => Ok(ImportOutcome::Added),
        Some(saved)
            if ServerDefinition::of_entry(saved)
                .is_some_and(|saved| saved.normalized() == *definition) =>
        {
            Ok(ImportOutcome::Unchanged)
        }
        Some(_) if overwrite => Ok(ImportOutcome::Replaced),
        Some(_) => Err("A different server has this name. Replace it with --overwrite.".into()),
    }
}
