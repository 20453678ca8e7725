//! The edits that `doctor` makes on request: it rewrites keys, and moves secrets to a `.env` file.

use serde_json::Value;

use crate::base::error::Result;
use crate::base::redact::replace_spans;
use crate::config::{Config, DotenvFile, edit_dotenv};
use crate::definition::variables::state_dotenv;
use crate::definition::{SecretSlot, ServerDefinition};
use crate::handle::OpenClawMcp;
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

    /// Moves literal secrets to the state directory's `.env` file, and leaves references to them.
    pub(super) async fn move_secrets(&self, name: Option<&str>) -> Result<Vec<String>> {
        let config = self.config().await?;
        let path = state_dotenv(self.locations());
        // The variables are stored before the references, so that an interruption loses no secret.
        let moves = edit_dotenv(&self.ports, |file| {
            let mut moves = Vec::new();
            for (name, entry) in config.entries(name)? {
                moves.extend(take_secrets(&config, file, name, entry));
            }
            Ok(moves)
        })
        .await?;
        if moves.is_empty() {
            return Ok(Vec::new());
        }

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
        let reminder = "The config's .bak files, and for 30 days the history, still hold the secrets. \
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

/// Adds an entry's secrets to the file. Gives `None` if the entry has none, or is invalid.
fn take_secrets(
    config: &Config,
    file: &mut DotenvFile,
    server: &str,
    entry: &Value,
) -> Option<SecretMove> {
    if config.resolve_entry(server, entry).is_err() {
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
            // A secret that no `.env` line can hold stays where it is.
            let Ok(variable) = file.store_secret(&config.variables, server, key, secret) else {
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
