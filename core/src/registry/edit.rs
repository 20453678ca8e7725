//! The only way to change the `mcp` section. A change is checked, and retried after a lost race.

use serde_json::Value;

use super::history;
use crate::auth;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::JsonObject;
use crate::base::network::is_http_token;
use crate::config::{Attempts, Config};
use crate::definition::ServerDefinition;
use crate::definition::schema::{self, Fault, Placeholders};
use crate::handle::OpenClawMcp;
use crate::ports::{Rename, SaveOptions, WrittenEntry};

/// `mcp.servers` of a section that [`OpenClawMcp::edit`] passed in, created if need be.
pub(crate) fn servers_mut(section: &mut JsonObject) -> Result<&mut JsonObject> {
    let servers = section
        .entry("servers")
        .or_insert_with(|| JsonObject::new().into());
    servers
        .as_object_mut()
        .ok_or_else(|| Error::new(ErrorKind::InvalidConfig, "mcp.servers must be an object."))
}

/// The outcome of an edit.
pub(super) struct Edited<T> {
    pub outcome: T,
    /// Why the change cannot be taken back, if history failed to record it.
    pub warning: Option<String>,
}

impl OpenClawMcp {
    /// Saves what `change` makes of the `mcp` section as authored.
    ///
    /// If another writer was faster, `change` runs again on a fresh copy. Each changed entry gets
    /// its masked secrets back, loses its retired keys and must meet the schema. Nothing is written
    /// if nothing changes. History records the change.
    pub(crate) async fn edit<T>(
        &self,
        change: impl FnMut(&Config, &mut JsonObject) -> Result<T>,
    ) -> Result<T> {
        let edited = self.edit_with(&SaveOptions::default(), change).await?;
        if let Some(warning) = edited.warning {
            tracing::warn!("{warning}");
        }
        Ok(edited.outcome)
    }

    /// Like [`Self::edit`], for a change that may also be a rename or an undo.
    pub(super) async fn edit_with<T>(
        &self,
        options: &SaveOptions,
        mut change: impl FnMut(&Config, &mut JsonObject) -> Result<T>,
    ) -> Result<Edited<T>> {
        let mut attempts = Attempts::default();
        loop {
            let config = self.unchecked_config().await?;
            let mut section = config.section().clone();
            let changed = change(&config, &mut section);
            let faults = schema::section_faults(&section.clone().into(), &config.variables);
            // A fault of the stored section is reported first, unless the change has mended it.
            if changed.is_err() || !faults.is_empty() || !can_replace_section(&config) {
                config.check_section().await?;
            }
            let outcome = changed?;
            refuse(faults, "The settings are invalid")?;
            prepare_servers(&config, &mut section, &options.renames)?;
            // Two equal entries that swap their names still swap their comments and logins.
            if section == *config.section() && options.renames.is_empty() {
                return Ok(Edited {
                    outcome,
                    warning: None,
                });
            }
            remove_empty_servers(&mut section);

            let revision = &config.snapshot.revision;
            match self
                .ports
                .config
                .save_with(&section, revision, options)
                .await
            {
                Ok(replaced) => {
                    let warning = after_saving(&config, &section, options, replaced).await?;
                    return Ok(Edited { outcome, warning });
                }
                Err(error) => attempts.pause_after(error, &*self.ports.clock).await?,
            }
        }
    }
}

/// Records the change, and brings the stored logins in line with it. Gives [`Edited::warning`].
async fn after_saving(
    before: &Config,
    section: &JsonObject,
    options: &SaveOptions,
    replaced: Vec<WrittenEntry>,
) -> Result<Option<String>> {
    let mut warning = None;
    if options.restore.is_none()
        && let Err(error) = history::record(before, section, &options.renames, replaced).await
    {
        let cause = error.with_advice();
        warning = Some(format!(
            "The change was saved, but cannot be undone. {cause}"
        ));
    }
    auth::forget_orphaned(&before.ports, before, section, &options.renames).await?;
    let moved = auth::move_logins(before, &options.renames).await;
    moved.map_err(|error| {
        error.map_message(|cause| {
            format!("The server was renamed, but its login stayed with the old name. {cause}")
        })
    })?;
    Ok(warning)
}

/// A stored `mcp` that is not an object was never shown to the change, and must not be lost.
fn can_replace_section(config: &Config) -> bool {
    let stored = config.snapshot.document.get("mcp");
    stored.is_none_or(Value::is_object)
}

fn remove_empty_servers(section: &mut JsonObject) {
    if let Some(Value::Object(servers)) = section.get("servers")
        && servers.is_empty()
    {
        section.shift_remove("servers");
    }
}

fn prepare_servers(config: &Config, section: &mut JsonObject, renames: &[Rename]) -> Result<()> {
    let Some(Value::Object(servers)) = section.get_mut("servers") else {
        return Ok(());
    };
    for (name, entry) in servers {
        let rename = renames.iter().find(|rename| rename.to == *name);
        let saved = config
            .servers()
            .get(rename.map_or(name, |rename| &rename.from));
        if saved != Some(entry) {
            *entry = config.prepared_from(saved, name, entry)?.into();
        }
    }
    Ok(())
}

impl Config {
    /// The entry as it would be saved under this name, or why OpenClaw would reject it.
    pub(crate) fn prepared(&self, name: &str, entry: &Value) -> Result<ServerDefinition> {
        self.prepared_from(self.servers().get(name), name, entry)
    }

    /// Like [`Self::prepared`], for an entry that was made from `saved`, whose secrets it gets.
    pub(super) fn prepared_from(
        &self,
        saved: Option<&Value>,
        name: &str,
        entry: &Value,
    ) -> Result<ServerDefinition> {
        let subject = format!("The definition of \"{name}\" is invalid");
        let saved = saved.and_then(ServerDefinition::of_entry);
        let saved = saved.as_ref();
        let Some(definition) = ServerDefinition::of_entry(entry) else {
            return Err(refusal(vec![schema::not_an_object(name)], &subject));
        };
        let definition = definition.unmasked(saved, &self.ports)?;
        if saved == Some(&definition) {
            return Ok(definition);
        }
        refuse(self.faults_of_change(name, &definition, saved), &subject)?;
        if adds_invalid_header(&definition, saved) {
            // The name is not quoted, since it often holds the secret that was meant as its value.
            let message = format!("{subject}: a header has a name that HTTP does not allow.");
            let hint = "Give it as NAME=VALUE, such as Authorization=Bearer ${TOKEN}.";
            return Err(Error::invalid_input(message).with_hint(hint));
        }
        if definition.retired_keys().is_empty() {
            Ok(definition)
        } else {
            Ok(definition.normalized())
        }
    }

    /// The faults of a new definition, without the unset variables that the saved one has too.
    ///
    /// Such a variable may well be set where OpenClaw runs.
    fn faults_of_change(
        &self,
        name: &str,
        definition: &ServerDefinition,
        saved: Option<&ServerDefinition>,
    ) -> Vec<Fault> {
        let faults_of = |definition: &ServerDefinition, placeholders| {
            schema::server_faults(
                name,
                &definition.normalized(),
                &self.variables,
                placeholders,
            )
        };
        let of_saved = match saved {
            Some(saved) => faults_of(saved, Placeholders::Refuse),
            None => Vec::new(),
        };
        let in_any_environment = faults_of(definition, Placeholders::Tolerate);
        let mut faults = faults_of(definition, Placeholders::Refuse);
        faults.retain(|fault| in_any_environment.contains(fault) || !of_saved.contains(fault));
        faults
    }
}

fn adds_invalid_header(definition: &ServerDefinition, saved: Option<&ServerDefinition>) -> bool {
    let saved_headers = saved.and_then(|saved| saved.fields().get("headers"));
    definition.pairs("headers").into_iter().any(|(name, _)| {
        let is_new = saved_headers.is_none_or(|headers| headers.get(name).is_none());
        is_new && !is_http_token(name.trim())
    })
}

fn refuse(faults: Vec<Fault>, subject: &str) -> Result<()> {
    if faults.is_empty() {
        Ok(())
    } else {
        Err(refusal(faults, subject))
    }
}

fn refusal(faults: Vec<Fault>, subject: &str) -> Error {
    Error::invalid_input(format!("{subject}, so nothing was saved."))
        .with_issues(faults.into_iter().map(Into::into).collect())
}
