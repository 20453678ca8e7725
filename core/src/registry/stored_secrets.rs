//! The secrets in the state directory's `.env`: values, and commands that print one.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use crate::base::redact::{self, HIDDEN};
use crate::base::text::shell_word;
use crate::config::{MAX_SECRET_BYTES, check_dotenv_is_file, edit_dotenv};
use crate::definition::template::{is_variable_name, references_in};
use crate::definition::variables::{MAX_DOTENV_BYTES, state_dotenv};
use crate::definition::{SecretCommand, Variables, dotenv};
use crate::ports::ServerAction;
use crate::{Error, ErrorKind, JsonObject, OpenClawMcp, Result, Secret};

const MAX_NAME_BYTES: usize = 128;

/// The secrets of the `.env` file, without their values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SecretListing {
    /// The file.
    pub path: String,
    /// Its secrets, by name.
    pub secrets: Vec<StoredSecret>,
}

/// One secret, without its value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct StoredSecret {
    /// The name in `${NAME}`.
    pub name: String,
    /// How it is stored.
    pub kind: SecretKind,
    /// Its command line, with what looks like a secret hidden. `None` for a value.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub command: Option<String>,
    /// The servers whose entries refer to it.
    pub servers: Vec<String>,
}

/// How a secret is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum SecretKind {
    /// As a value, which OpenClaw finds too.
    Value,
    /// As a command that prints the value. OpenClaw itself cannot resolve this kind.
    Command,
}

/// The outcome of setting or removing a secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SavedSecret {
    /// The name in `${NAME}`.
    pub name: String,
    /// The file that was changed.
    pub path: String,
    /// What the user should know.
    pub warnings: Vec<String>,
}

impl OpenClawMcp {
    /// Fails unless a secret can have this name, so that nobody is asked for a value in vain.
    ///
    /// The error does not quote the name, which may be a secret that was typed in its place.
    pub fn check_secret_name(&self, name: &str) -> Result<()> {
        if !is_variable_name(name) || name.len() > MAX_NAME_BYTES {
            let message = format!(
                "A secret's name has up to {MAX_NAME_BYTES} capitals, digits and _, \
                 and starts with no digit."
            );
            return Err(Error::invalid_input(message)
                .with_hint("Give the name alone, such as GITHUB_TOKEN."));
        }
        if SecretCommand::of_assignment(name, "").is_some() {
            let message = "A name of that form holds the command of another secret.";
            return Err(Error::invalid_input(message).with_hint("Choose another name."));
        }
        Ok(())
    }

    /// Stores the value of `${NAME}` in the state directory's `.env`, in place of a value or command.
    pub async fn set_secret(&self, name: &str, value: &Secret) -> Result<SavedSecret> {
        self.check_secret_name(name)?;
        let value = value.expose();
        check_text("value", value)?;
        edit_dotenv(&self.ports, |file| {
            file.remove(&SecretCommand::key_for(name));
            file.set(name, value)
        })
        .await?;

        let mut saved = self.saved_secret(name);
        if self.value_without_config(name).await?.as_deref() != Some(value) {
            saved.warnings.push(overridden_remark(name));
        }
        if !redact::is_secret_key(name) {
            saved.warnings.push(format!(
                "The name {name} does not say that it is a secret, so in a url or in exported \
                 arguments its value is not hidden. A name that ends in _TOKEN or _KEY does."
            ));
        }
        Ok(saved)
    }

    /// Stores a program and its arguments, whose output is `${NAME}` whenever a server connects.
    ///
    /// The command is not run now. It replaces a stored value.
    pub async fn set_secret_command(&self, name: &str, words: &[String]) -> Result<SavedSecret> {
        self.check_secret_name(name)?;
        let mut words = words.to_vec();
        let Some(program) = words.first_mut() else {
            return Err(Error::invalid_input("The command is empty."));
        };
        check_text("command", program)?;
        // The command runs in the home directory, wherever it was typed.
        if Path::new(program).components().count() > 1 {
            let absolute = self.locations().absolute(program);
            *program = absolute.to_string_lossy().into_owned();
        }
        let program = program.clone();
        check_text("command", &words.concat())?;
        let encoded = SecretCommand::encode(&words);
        edit_dotenv(&self.ports, |file| {
            file.remove(name);
            file.set(&SecretCommand::key_for(name), &encoded)
        })
        .await?;

        let mut saved = self.saved_secret(name);
        saved.warnings.push(format!(
            "OpenClaw itself cannot resolve ${{{name}}}, as it comes from a command. \
             Its agent can use a server that needs it only through the proxy."
        ));
        let host = &self.ports.host;
        let search_path = host.variable("PATH");
        let home = &host.locations().user_home;
        let found = host.find_executable(&program, search_path.as_deref(), home);
        if found.await.is_none() {
            let remark = "The command's program was not found. No shell runs it, \
                          so give the program and each argument as a word of its own.";
            saved.warnings.push(remark.into());
        }
        if self.value_without_config(name).await?.is_some() {
            saved.warnings.push(overridden_remark(name));
        }
        Ok(saved)
    }

    /// Removes a secret's value or command.
    pub async fn unset_secret(&self, name: &str) -> Result<SavedSecret> {
        self.check_secret_name(name)?;
        let was_stored = edit_dotenv(&self.ports, |file| {
            let had_value = file.remove(name);
            let had_command = file.remove(&SecretCommand::key_for(name));
            Ok(had_value || had_command)
        })
        .await?;
        let mut saved = self.saved_secret(name);
        if !was_stored {
            let message = format!("There is no secret named {name} in {}.", saved.path);
            return Err(Error::new(ErrorKind::NotFound, message)
                .with_hint(self.ports.hint(ServerAction::ListSecrets)));
        }
        match self.unchecked_config().await {
            Ok(config) if config.variables.get(name).is_some() => {
                let remark = format!("{name} is still set elsewhere, such as in the environment.");
                saved.warnings.push(remark);
            }
            Ok(config) => {
                let users = servers_by_variable(config.servers()).remove(name);
                for server in users.unwrap_or_default() {
                    let remark = format!("\"{server}\" still needs ${{{name}}}.");
                    saved.warnings.push(remark);
                }
            }
            Err(error) => saved.warnings.push(error.to_string()),
        }
        Ok(saved)
    }

    /// The names in the state directory's `.env`. It gives no value, and runs no command.
    pub async fn list_secrets(&self) -> Result<SecretListing> {
        let host = &*self.ports.host;
        check_dotenv_is_file(host).await?;
        let path = state_dotenv(host.locations());
        let text = host.read_text(&path, MAX_DOTENV_BYTES).await?;
        let values: BTreeMap<_, _> = dotenv::parse(&text.unwrap_or_default())
            .into_iter()
            .collect();
        let mut commands = BTreeMap::new();
        for (key, value) in &values {
            let Some(command) = SecretCommand::of_assignment(key, value) else {
                commands.entry(key.clone()).or_insert(None);
                continue;
            };
            // A value that was added by hand wins over the command.
            if values.get(&command.name).is_none_or(String::is_empty) {
                commands.insert(command.name.clone(), Some(shown_command(&command)));
            }
        }

        let config = self.unchecked_config().await?;
        let mut users = servers_by_variable(config.servers());
        let mut secrets = Vec::new();
        for (name, command) in commands {
            secrets.push(StoredSecret {
                servers: users.remove(name.as_str()).unwrap_or_default(),
                kind: match command {
                    Some(_) => SecretKind::Command,
                    None => SecretKind::Value,
                },
                command,
                name,
            });
        }
        let path = path.display().to_string();
        Ok(SecretListing { path, secrets })
    }

    fn saved_secret(&self, name: &str) -> SavedSecret {
        SavedSecret {
            name: name.into(),
            path: state_dotenv(self.locations()).display().to_string(),
            warnings: Vec::new(),
        }
    }

    /// The config's own `env` comes after `.env`, so a damaged config does not matter here.
    async fn value_without_config(&self, name: &str) -> Result<Option<String>> {
        let variables = Variables::load(self.ports.host.clone(), &JsonObject::new()).await?;
        Ok(variables.get(name))
    }
}

fn check_text(what: &str, text: &str) -> Result<()> {
    if text.len() > MAX_SECRET_BYTES {
        let message = format!("The {what} is past the limit of 64 KiB.");
        return Err(Error::new(ErrorKind::LimitExceeded, message));
    }
    if text.trim().is_empty() {
        let message = format!("The {what} is empty, so nothing was saved.");
        return Err(Error::invalid_input(message));
    }
    if text.contains('\0') {
        return Err(Error::invalid_input(format!("The {what} is not text.")));
    }
    Ok(())
}

fn overridden_remark(name: &str) -> String {
    format!("{name} is also set in the environment or the working directory's .env, and that wins.")
}

fn shown_command(command: &SecretCommand) -> String {
    if command.words.is_empty() {
        return "(damaged)".into();
    }
    let words: Vec<&str> = command.words.iter().map(Secret::expose).collect();
    let mut shown = Vec::new();
    for (word, spans) in words.iter().zip(redact::spans_in_arguments(&words)) {
        let word = redact::replace_spans(word, &spans, |_| HIDDEN.into());
        shown.push(shell_word(&word));
    }
    shown.join(" ")
}

/// For each variable, the servers whose entries refer to it.
fn servers_by_variable(servers: &JsonObject) -> BTreeMap<&str, Vec<String>> {
    let mut users: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (server, entry) in servers {
        for name in references_in(entry) {
            let users = users.entry(name).or_default();
            if users.last() != Some(server) {
                users.push(server.clone());
            }
        }
    }
    users
}

#[cfg(test)]
mod tests;
