//! The edits that `doctor` makes on request: it rewrites keys, and moves secrets to a `.env` file.

use std::collections::HashMap;

use serde_json::Value;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::redact::replace_spans;
use crate::config::Config;
use crate::definition::variables::{MAX_DOTENV_BYTES, state_dotenv};
use crate::definition::{SecretSlot, ServerDefinition, dotenv};
use crate::handle::OpenClawMcp;
use crate::ports::PathKind;
use crate::registry::servers_mut;

impl OpenClawMcp {
    /// Rewrites the keys that OpenClaw rejects or misreads, in each entry that is valid afterwards.
    pub(super) async fn mend_definitions(&self, name: Option<&str>) -> Result<Vec<String>> {
        self.edit(|config, section| {
            let mut done = Vec::new();
            for (name, entry) in config.entries(name)? {
                let Some(saved) = ServerDefinition::of_entry(entry) else {
                    continue;
                };
                let mended = saved.mended();
                let keys = changed_keys(&saved, &mended);
                let mended = Value::from(mended);
                if !keys.is_empty() && config.prepared(name, &mended).is_ok() {
                    servers_mut(section)?.insert(name.into(), mended);
                    done.push(format!("{name}: rewrote {}.", keys.join(", ")));
                }
            }
            Ok(done)
        })
        .await
    }

    /// Fails unless the state directory's `.env` is a regular file, or is missing.
    ///
    /// Password managers serve it as a pipe. Reading that may block, and a write would replace it.
    pub(super) async fn check_dotenv_is_file(&self) -> Result<()> {
        let path = state_dotenv(self.locations());
        if matches!(
            self.ports.host.path_kind(&path).await,
            PathKind::File | PathKind::Missing
        ) {
            return Ok(());
        }
        let message = format!(
            "{} is not a regular file, so nothing was changed.",
            path.display()
        );
        let hint = "Add each secret to the program that provides it, \
                    and write ${NAME} in its place in the config.";
        Err(Error::new(ErrorKind::InvalidConfig, message).with_hint(hint))
    }

    /// Moves literal secrets to the state directory's `.env` file, and leaves references to them.
    pub(super) async fn move_secrets(&self, name: Option<&str>) -> Result<Vec<String>> {
        let config = self.config().await?;
        let host = &*self.ports.host;
        let path = state_dotenv(host.locations());
        let stored = host.read_text(&path, MAX_DOTENV_BYTES).await?;
        let text = stored.as_deref().unwrap_or("");
        let mut file = SecretsFile {
            config: &config,
            variables: dotenv::parse(text).into_iter().collect(),
            new_lines: String::new(),
        };
        let mut moves = Vec::new();
        for (name, entry) in config.entries(name)? {
            moves.extend(file.take_secrets(name, entry));
        }
        if moves.is_empty() {
            return Ok(Vec::new());
        }

        // The variables are stored before the references, so that an interruption loses no secret.
        host.write_private(&path, &file.appended_to(text)?).await?;
        let mut done = self
            .edit(|_, section| {
                let mut done = Vec::new();
                for moved in &moves {
                    // If someone changed the entry meanwhile, their change stays.
                    if let Some(entry) = servers_mut(section)?.get_mut(&moved.server)
                        && *entry == moved.before
                    {
                        *entry = moved.after.clone().into();
                        let server = &moved.server;
                        let variables = moved.variables.join(", ");
                        done.push(format!(
                            "{server}: moved {variables} to {}.",
                            path.display()
                        ));
                    }
                }
                Ok(done)
            })
            .await?;
        let reminder = "The config's .bak files still hold the secrets. \
                        A running Gateway reads .env when it restarts.";
        done.push(reminder.into());
        Ok(done)
    }
}

/// The keys of `saved` that `mended` lacks, or has with another value.
fn changed_keys(saved: &ServerDefinition, mended: &ServerDefinition) -> Vec<String> {
    let mut keys = Vec::new();
    for (key, value) in saved.fields() {
        if mended.fields().get(key) != Some(value) {
            keys.push(key.clone());
        }
    }
    keys
}

/// The move of one server's secrets.
struct SecretMove {
    server: String,
    before: Value,
    /// The definition with references in place of its secrets.
    after: ServerDefinition,
    /// The variables that now hold the secrets.
    variables: Vec<String>,
}

/// The state directory's `.env` file while secrets are added to it.
struct SecretsFile<'a> {
    config: &'a Config,
    /// The file's variables, including the new ones.
    variables: HashMap<String, String>,
    new_lines: String,
}

impl SecretsFile<'_> {
    /// Adds an entry's secrets to the file. Gives `None` if the entry has none, or is invalid.
    fn take_secrets(&mut self, server: &str, entry: &Value) -> Option<SecretMove> {
        if self.config.resolve_entry(server, entry).is_err() {
            return None;
        }
        let mut variables = Vec::new();
        let after = ServerDefinition::of_entry(entry)?.rewrite_secrets(|slot| {
            let SecretSlot {
                key,
                text,
                mut spans,
                ..
            } = slot;
            // Moving a secret that holds `${` or follows a `$` would change what is expanded.
            spans.retain(|span| {
                !text[span.clone()].contains("${") && !text[..span.start].ends_with('$')
            });
            replace_spans(text, &spans, |secret| {
                let Some(variable) = self.store(server, key, secret) else {
                    return secret.into();
                };
                let reference = format!("${{{variable}}}");
                variables.push(variable);
                reference
            })
        });
        if variables.is_empty() {
            return None;
        }
        Some(SecretMove {
            server: server.into(),
            before: entry.clone(),
            after,
            variables,
        })
    }

    /// Gives the variable that now holds the secret, or `None` if a `.env` line cannot hold it.
    fn store(&mut self, server: &str, key: &str, secret: &str) -> Option<String> {
        let stem = format!("MCP_{server}_{key}")
            .replace(|c: char| !c.is_ascii_alphanumeric(), "_")
            .to_ascii_uppercase();
        let mut name = stem.clone();
        let mut number = 1;
        while self.holds_another_value(&name, secret) {
            number += 1;
            name = format!("{stem}_{number}");
        }
        if !self.variables.contains_key(&name) {
            self.new_lines += &dotenv::assignment(&name, secret)?;
            self.variables.insert(name.clone(), secret.into());
        }
        Some(name)
    }

    fn holds_another_value(&self, name: &str, secret: &str) -> bool {
        let in_file = self.variables.get(name);
        let elsewhere = self.config.variables.get(name);
        in_file.is_some_and(|value| value != secret)
            || elsewhere.is_some_and(|value| value != secret)
    }

    /// The file's new text, which keeps the line endings of the old one.
    fn appended_to(&self, text: &str) -> Result<String> {
        let mut lines = self.new_lines.clone();
        if !text.is_empty() && !text.ends_with('\n') {
            lines.insert(0, '\n');
        }
        if text.contains("\r\n") {
            lines = lines.replace('\n', "\r\n");
        }
        let whole = format!("{text}{lines}");
        if whole.len() as u64 > MAX_DOTENV_BYTES {
            let message = "The secrets would take the .env file past its limit of 1 MiB.";
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        let read_back: HashMap<_, _> = dotenv::parse(&whole).into_iter().collect();
        if read_back != self.variables {
            let message = "The .env file has an unclosed quote, so nothing was moved.";
            let hint = "Close the quote in the .env file of the state directory.";
            return Err(Error::new(ErrorKind::InvalidConfig, message).with_hint(hint));
        }
        Ok(whole)
    }
}
