//! Takes one of our changes back, and leaves what others have written since.

use serde::Serialize;
use serde_json::Value;

use super::history::{Difference, Record, keep_from_ms, store_of};
use super::rename::warnings_about_rename;
use super::{HistoryEntry, losses, servers_mut};
use crate::auth::Logins;
use crate::config::Config;
use crate::definition::ServerDefinition;
use crate::ports::{LoginAction, RegistryAction, Rename, SaveOptions};
use crate::{Error, ErrorKind, JsonObject, OpenClawMcp, Result};

/// The outcome of an undo.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Undone {
    /// Where the configuration is kept.
    pub path: String,
    /// The change that was taken back. It is no longer in the history.
    pub change: HistoryEntry,
    /// What did not come back, and which restrictions went with the change.
    pub warnings: Vec<String>,
}

impl OpenClawMcp {
    /// Takes back the change with this id, or else the last one.
    ///
    /// Fails with `Conflict` if an entry that the change touched has been changed since.
    pub async fn undo(&self, id: Option<u64>) -> Result<Undone> {
        let config = self.unchecked_config().await?;
        let store = store_of(&config)?;
        let changes = store.list(keep_from_ms(&self.ports)).await?;
        let Some(stored) = changes
            .iter()
            .find(|change| id.is_none_or(|id| id == change.id))
        else {
            return Err(self.no_such_change(id));
        };
        let record = Record::read(stored)?;
        let change = record.shown(stored);
        let options = SaveOptions {
            renames: record
                .renames
                .iter()
                .map(|done| Rename::new(&done.to, &done.from))
                .collect(),
            restore: Some(record.written.clone()),
        };
        let logins_before = logins_among(&config, &record).await;

        let take_back = |config: &Config, section: &mut JsonObject| {
            check_untouched(config, &record, &change)?;
            restore(section, &record.settings);
            if !record.servers.is_empty() {
                restore(servers_mut(section)?, &record.servers);
            }
            let mut warnings = warnings_about_restored(config, &record);
            for rename in &options.renames {
                warnings.extend(warnings_about_rename(config, rename));
            }
            Ok(warnings)
        };
        let mut warnings = self.edit_with(&options, take_back).await?.outcome;
        if let Err(error) = store.remove(stored.id).await {
            warnings.push(format!(
                "The change is still listed in the history. {error}"
            ));
        }
        let restored = self.unchecked_config().await?;
        warnings.extend(missing_logins(&restored, &record, &logins_before).await);
        Ok(Undone {
            path: config.snapshot.location.clone(),
            change,
            warnings,
        })
    }

    fn no_such_change(&self, id: Option<u64>) -> Error {
        let Some(id) = id else {
            let message = "There is no change of the last 30 days to take back.";
            return Error::new(ErrorKind::NotFound, message);
        };
        Error::new(
            ErrorKind::NotFound,
            format!("The history has no change {id}."),
        )
        .with_hint(self.ports.hint(RegistryAction::ChooseChange))
    }
}

/// Fails unless everything that the change touched is still as the change left it.
fn check_untouched(config: &Config, record: &Record, change: &HistoryEntry) -> Result<()> {
    let is_touched =
        |object: &JsonObject, done: &Difference| object.get(&done.key) != done.after.as_ref();
    let server = record
        .servers
        .iter()
        .find(|done| is_touched(config.servers(), done));
    let setting = record
        .settings
        .iter()
        .find(|done| is_touched(config.section(), done));
    let Some(touched) = server.or(setting) else {
        return Ok(());
    };
    let message = format!(
        "\"{}\" has been changed since change {} ({}), so nothing was taken back.",
        touched.key, change.id, change.summary
    );
    let hint = config.ports.hint(RegistryAction::ChooseChange);
    Err(Error::new(ErrorKind::Conflict, message).with_hint(hint))
}

fn restore(object: &mut JsonObject, differences: &[Difference]) {
    for done in differences {
        match &done.before {
            None => object.shift_remove(&done.key),
            Some(old) if done.after.is_some() => object.insert(done.key.clone(), old.clone()),
            Some(old) => {
                let position = done.position.min(object.len());
                object.shift_insert(position, done.key.clone(), old.clone())
            }
        };
    }
}

fn warnings_about_restored(config: &Config, record: &Record) -> Vec<String> {
    let definition_of = |entry: &Option<Value>| ServerDefinition::of_entry(entry.as_ref()?);
    let mut beside_renames = Vec::new();
    for Rename { from, to } in &record.renames {
        beside_renames.extend(record.change_beside_rename(from, to));
    }
    let keeps_name =
        |done: &&Difference| Rename::name_after(&record.renames, &done.key) == Some(&done.key);
    let mut warnings = Vec::new();
    for done in record
        .servers
        .iter()
        .filter(keeps_name)
        .chain(&beside_renames)
    {
        let name = &done.key;
        let Some(restored) = definition_of(&done.before) else {
            continue;
        };
        if let Some(current) = definition_of(&done.after) {
            warnings.extend(losses::of_filter(name, &current, &restored));
            warnings.extend(losses::of_keys(name, &current, &restored));
            if current.is_guarded() && current.guards() != restored.guards() {
                warnings.push(format!(
                    "{name}: Its guards are again what they were before the change."
                ));
            }
        }
        let saved = config.prepared(name, &restored.clone().into());
        if saved.is_ok_and(|saved| saved != restored) {
            warnings.push(format!(
                "{name}: The keys that OpenClaw rejects did not come back."
            ));
        }
    }
    warnings
}

/// The touched servers that somebody is logged in to.
async fn logins_among(config: &Config, record: &Record) -> Vec<String> {
    let mut names = Vec::new();
    for done in &record.servers {
        if has_login(config, &done.key).await == Some(true) {
            names.push(done.key.clone());
        }
    }
    names
}

/// `None` if no saved server of this name uses OAuth.
async fn has_login(config: &Config, name: &str) -> Option<bool> {
    let server = config
        .resolve_entry(name, config.servers().get(name)?)
        .ok()?;
    server.oauth.as_ref()?;
    let summary = Logins::new(&config.ports).summary(&server).await;
    let has_shared = summary.auth_status.is_some_and(|status| status.has_tokens);
    Some(has_shared || summary.connected_principals > Some(0))
}

/// History holds no tokens, so a login that a change has cleared does not come back.
async fn missing_logins(config: &Config, record: &Record, logins_before: &[String]) -> Vec<String> {
    let mut warnings = Vec::new();
    for done in &record.servers {
        let name = &done.key;
        // A login has followed its server to the new name, and now back.
        let is_renamed = Rename::name_after(&record.renames, name) != Some(name);
        if is_renamed && !record.is_replaced(name) {
            continue;
        }
        let login_of = |entry: &Option<Value>| {
            let entry = entry.as_ref().unwrap_or(&Value::Null);
            [&entry["url"], &entry["auth"], &entry["oauth"]["identity"]].map(Value::clone)
        };
        match has_login(config, name).await {
            Some(false) if login_of(&done.before) != login_of(&done.after) => {
                let hint = config.ports.hint(LoginAction::LogIn {
                    server: name.clone(),
                });
                warnings.push(format!(
                    "{name}: Its login is gone, and undo cannot bring it back. {hint}"
                ));
            }
            None if logins_before.contains(name) => {
                warnings.push(format!("{name}: Its login is gone too."));
            }
            _ => {}
        }
    }
    warnings
}
