//! Brings other clients' servers into the registry. It starts no server and changes no source.

mod detect;
mod entry;
pub(super) mod fields;
pub(super) mod patterns;
pub(super) mod placeholders;
mod remote;
mod report;
pub(super) mod snippet;
pub(super) mod sources;

use serde_json::Value;

pub use report::{FoundConfig, ImportOptions, ImportOutcome, ImportReport, ImportedServer};
use sources::Sources;

use super::{Client, proxy_entry};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::suggestion;
use crate::config::Config;
use crate::definition::ServerDefinition;
use crate::definition::own_settings::OWN_SETTINGS_KEY;
use crate::handle::OpenClawMcp;
use crate::ports::ClientAction;
use crate::registry::servers_mut;

/// A result whose error is the reason why one entry is skipped. The other entries go on.
type Skippable<T> = Result<T, String>;

impl OpenClawMcp {
    /// The clients whose files are on this machine.
    pub async fn find_clients(&self) -> Vec<FoundConfig> {
        let is_not_our_proxy = |name: &String| name != proxy_entry::ENTRY_NAME;
        let mut found = Vec::new();
        for client in Client::sources() {
            match sources::read(&*self.ports.host, client, None).await {
                Ok(sources) if sources.files.is_empty() => {}
                Ok(sources) => found.push(FoundConfig {
                    client,
                    files: sources.files,
                    servers: sources
                        .servers
                        .into_keys()
                        .filter(is_not_our_proxy)
                        .collect(),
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

    /// Translates a client's servers and saves them in one write.
    ///
    /// A bad entry is skipped, with its reason.
    pub async fn import(&self, client: Client, options: &ImportOptions) -> Result<ImportReport> {
        let sources = self.selected_sources(client, options).await?;
        self.edit(|config, section| {
            let mut servers = Vec::new();
            for (name, source) in &sources.servers {
                let translation = match entry::translate(client, name, source, config) {
                    Ok(translation) => translation,
                    Err(reason) => {
                        servers.push(skipped(name, reason));
                        continue;
                    }
                };
                let mut definition = translation.definition;
                let mut notes = translation.notes;
                let saved = config.servers().get(name);
                if let Some(saved) = saved.and_then(ServerDefinition::of_entry) {
                    keep_own_settings(&mut definition, &saved);
                    if options.overwrite {
                        notes.extend(note_on_replaced(&saved.normalized(), &definition));
                    }
                }
                let outcome = match outcome_of(config, name, &definition, options) {
                    Ok(outcome) => outcome,
                    Err(reason) => {
                        servers.push(skipped(name, reason));
                        continue;
                    }
                };
                if outcome != ImportOutcome::Unchanged && !options.dry_run {
                    servers_mut(section)?.insert(name.into(), definition.clone().into());
                }
                servers.push(ImportedServer {
                    name: name.into(),
                    outcome,
                    definition: Some(definition.masked()),
                    notes,
                });
            }
            Ok(ImportReport {
                path: config.snapshot.location.clone(),
                files: sources.files.clone(),
                servers,
            })
        })
        .await
    }

    /// The client's entries that the options ask for.
    async fn selected_sources(&self, client: Client, options: &ImportOptions) -> Result<Sources> {
        let mut sources = sources::read(&*self.ports.host, client, options.file.as_deref()).await?;
        if sources.files.is_empty() {
            let message = match &options.file {
                Some(file) => format!("There is no config of {client} at {file}."),
                None => format!("There is no config of {client} on this machine."),
            };
            let hint = self.ports.hint(ClientAction::NameSourceFile);
            return Err(Error::new(ErrorKind::NotFound, message).with_hint(hint));
        }
        for name in &options.only {
            if !sources.servers.contains_key(name) {
                let message = format!("{client} has no server named \"{name}\".");
                let names = sources.servers.keys().map(String::as_str);
                let hint = suggestion(name, names, &self.ports.hint(ClientAction::PreviewImport));
                return Err(Error::new(ErrorKind::NotFound, message).with_hint(hint));
            }
        }
        if !options.only.is_empty() {
            sources
                .servers
                .retain(|name, _| options.only.contains(name));
        }
        Ok(sources)
    }
}

/// No client knows our own settings, such as guards and groups, so those of the saved entry stay.
fn keep_own_settings(definition: &mut ServerDefinition, saved: &ServerDefinition) {
    for (key, value) in saved.fields() {
        if key.eq_ignore_ascii_case(OWN_SETTINGS_KEY) {
            definition.0.insert(key.clone(), value.clone());
        }
    }
}

/// Names the saved settings that an import takes away or changes.
fn note_on_replaced(saved: &ServerDefinition, imported: &ServerDefinition) -> Option<String> {
    let mut keys = Vec::new();
    for (key, value) in saved.fields() {
        if imported.fields().get(key) != Some(value) {
            keys.push(key.as_str());
        }
    }
    let note = format!(
        "These saved settings are replaced or removed: {}.",
        keys.join(", ")
    );
    (!keys.is_empty()).then_some(note)
}

fn skipped(name: &str, reason: String) -> ImportedServer {
    ImportedServer {
        name: name.into(),
        outcome: ImportOutcome::Skipped,
        definition: None,
        notes: vec![reason],
    }
}

/// What saving this definition would do to the registry.
fn outcome_of(
    config: &Config,
    name: &str,
    definition: &ServerDefinition,
    options: &ImportOptions,
) -> Skippable<ImportOutcome> {
    if let Err(invalid) = config.prepared(name, &Value::from(definition.clone())) {
        return Err(describe(&invalid));
    }
    if name.is_empty() {
        return Err("It has no name.".into());
    }
    let Some(saved) = config.servers().get(name) else {
        return Ok(ImportOutcome::Added);
    };
    if ServerDefinition::of_entry(saved).is_some_and(|saved| saved.normalized() == *definition) {
        Ok(ImportOutcome::Unchanged)
    } else if options.overwrite {
        Ok(ImportOutcome::Replaced)
    } else {
        let hint = config.ports.hint(ClientAction::Overwrite);
        Err(format!("A different server has this name. {hint}"))
    }
}

/// The issues of an invalid definition, or else the error's message.
fn describe(invalid: &Error) -> String {
    if invalid.issues().is_empty() {
        return invalid.message().to_owned();
    }
    let sentences: Vec<String> = invalid
        .issues()
        .iter()
        .map(|issue| format!("{issue}."))
        .collect();
    sentences.join(" ")
}
