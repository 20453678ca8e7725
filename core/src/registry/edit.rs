//! The one way in which the `mcp` section changes: checked, and repeated when another writer was faster.

use std::time::Duration;

use serde_json::Value;

use crate::auth;
use crate::base::network::is_http_token;
use crate::config::Config;
use crate::definition::schema::{self, Fault, Placeholders};
use crate::{Error, ErrorKind, JsonObject, OpenClawMcp, Result, ServerDefinition};

/// Each lost attempt means that another writer landed, so this is how many may overtake one edit.
const MAX_ATTEMPTS: u32 = 200;
const LONGEST_PAUSE_MS: u32 = 100;

/// `mcp.servers` of a section that [`OpenClawMcp::edit`] passed in, created if need be.
pub(crate) fn servers_mut(section: &mut JsonObject) -> Result<&mut JsonObject> {
    let servers = section
        .entry("servers")
        .or_insert_with(|| JsonObject::new().into());
    servers
        .as_object_mut()
        .ok_or_else(|| Error::new(ErrorKind::InvalidConfig, "mcp.servers must be an object."))
}

impl OpenClawMcp {
    /// Saves what `change` makes of the `mcp` section as authored. It runs again on a fresh copy after a lost race.
    ///
    /// Each entry that it changes gets its masked secrets back, loses its retired keys and must meet the schema.
    /// Nothing is written if nothing changes.
    pub(crate) async fn edit<T>(
        &self,
        mut change: impl FnMut(&Config, &mut JsonObject) -> Result<T>,
    ) -> Result<T> {
        let mut attempt = 1;
        loop {
            let config = self.unchecked_config().await?;
            let mut section = config.section().clone();
            let changed = change(&config, &mut section);
            // A change may mend the section, but a section that is no object was not shown to it.
            let is_replaceable = config
                .snapshot
                .document
                .get("mcp")
                .is_none_or(Value::is_object);
            let faults = schema::section_faults(&section.clone().into(), &config.variables);
            if changed.is_err() || !is_replaceable || !faults.is_empty() {
                config.check_section().await?;
            }
            let outcome = changed?;
            refuse(faults, "The settings are invalid")?;
            prepare_servers(&config, &mut section)?;
            if section == *config.section() {
                return Ok(outcome);
            }
            if section
                .get("servers")
                .and_then(Value::as_object)
                .is_some_and(JsonObject::is_empty)
            {
                section.shift_remove("servers");
            }
            match self
                .ports
                .config
                .save(&section, &config.snapshot.revision)
                .await
            {
                Ok(_) => {
                    return auth::forget_orphaned(&self.ports, &config, &section)
                        .await
                        .map(|()| outcome);
                }
                Err(lost) if lost.kind() == ErrorKind::Conflict && attempt < MAX_ATTEMPTS => {}
                Err(failure) => return Err(failure),
            }
            let pause = getrandom::u32().unwrap_or(0) % LONGEST_PAUSE_MS.min(attempt * 4);
            self.ports
                .clock
                .sleep(Duration::from_millis(pause.into()))
                .await;
            attempt += 1;
        }
    }
}

fn prepare_servers(config: &Config, section: &mut JsonObject) -> Result<()> {
    let servers = section.get_mut("servers").and_then(Value::as_object_mut);
    for (name, entry) in servers.into_iter().flatten() {
        if config.servers().get(name) != Some(entry) {
            *entry = config.prepared(name, entry)?.into();
        }
    }
    Ok(())
}

impl Config {
    /// The entry as it would be saved under this name, or why OpenClaw would reject it.
    pub(crate) fn prepared(&self, name: &str, entry: &Value) -> Result<ServerDefinition> {
        let subject = format!("The definition of \"{name}\" is invalid");
        let saved = self
            .servers()
            .get(name)
            .and_then(ServerDefinition::of_entry);
        let Some(definition) = ServerDefinition::of_entry(entry) else {
            return Err(refusal(vec![schema::not_an_object(name)], &subject));
        };
        let definition = definition.unmasked(saved.as_ref(), &self.ports)?;
        if saved.as_ref() == Some(&definition) {
            return Ok(definition);
        }
        let faults_of = |definition: &ServerDefinition, placeholders| {
            schema::server_faults(
                name,
                &definition.normalized(),
                &self.variables,
                placeholders,
            )
        };
        // A variable that the saved entry needs already may well be set where OpenClaw runs.
        let known = saved
            .as_ref()
            .map(|saved| faults_of(saved, Placeholders::Refuse))
            .unwrap_or_default();
        let always = faults_of(&definition, Placeholders::Tolerate);
        let mut faults = faults_of(&definition, Placeholders::Refuse);
        faults.retain(|fault| always.contains(fault) || !known.contains(fault));
        refuse(faults, &subject)?;
        let was_saved = |header: &str| {
            saved.as_ref().is_some_and(|saved| {
                saved
                    .0
                    .get("headers")
                    .is_some_and(|all| all.get(header).is_some())
            })
        };
        if definition
            .pairs("headers")
            .iter()
            .any(|(header, _)| !is_http_token(header.trim()) && !was_saved(header))
        {
            // Such a name often holds the secret that was meant as its value.
            return Err(Error::invalid_input(format!(
                "{subject}: a header has a name that HTTP does not allow."
            ))
            .with_hint("Give it as NAME=VALUE, such as Authorization=Bearer ${TOKEN}."));
        }
        Ok(if definition.retired_keys().is_empty() {
            definition
        } else {
            definition.normalized()
        })
    }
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
