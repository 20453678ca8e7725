//! The edits of `doctor --fix`.

use std::collections::HashMap;

use serde_json::Value;

use crate::base::redact::replace_spans;
use crate::config::Config;
use crate::definition::variables::{MAX_DOTENV_BYTES, state_dotenv};
use crate::definition::{SecretSlot, dotenv};
use crate::registry::servers_mut;
use crate::{Error, ErrorKind, OpenClawMcp, Result, ServerDefinition};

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
                let keys = saved
                    .0
                    .iter()
                    .filter(|(key, value)| mended.0.get(*key) != Some(value));
                let keys = keys
                    .map(|(key, _)| key.as_str())
                    .collect::<Vec<_>>()
                    .join(", ");
                let mended = Value::from(mended);
                if !keys.is_empty() && config.prepared(name, &mended).is_ok() {
                    servers_mut(section)?.insert(name.into(), mended);
                    done.push(format!("{name}: rewrote {keys}."));
                }
            }
            Ok(done)
        })
        .await
    }

    /// The variables are stored before any reference to them is, so that an interruption loses no secret.
    pub(super) async fn move_secrets(&self, name: Option<&str>) -> Result<Vec<String>> {
        let config = self.config().await?;
        let host = &*self.ports.host;
        let path = state_dotenv(host.locations());
        let text = host
            .read_text(&path, MAX_DOTENV_BYTES)
            .await?
            .unwrap_or_default();
        let mut file = SecretsFile {
            config: &config,
            stored: dotenv::parse(&text).into_iter().collect(),
            added: String::new(),
        };
        let entries = config.entries(name)?.into_iter();
        let moves: Vec<_> = entries
            .filter_map(|(name, entry)| Some((name, entry, file.take_from(name, entry)?)))
            .collect();
        if moves.is_empty() {
            return Ok(Vec::new());
        }
        host.write_private(&path, &file.appended_to(&text)?).await?;
        let mut done = self
            .edit(|_, section| {
                let mut done = Vec::new();
                for (name, before, (after, variables)) in &moves {
                    // An entry that someone changed meanwhile keeps their change, and is still reported.
                    if let Some(entry) = servers_mut(section)?
                        .get_mut(*name)
                        .filter(|entry| entry == before)
                    {
                        *entry = after.clone().into();
                        done.push(format!(
                            "{name}: moved {} to {}.",
                            variables.join(", "),
                            path.display()
                        ));
                    }
                }
                Ok(done)
            })
            .await?;
        done.push(
            "The config's .bak files still hold the secrets. A running Gateway reads .env when it restarts.".into(),
        );
        Ok(done)
    }
}

/// `<state>/.env` while secrets are added to it.
struct SecretsFile<'a> {
    config: &'a Config,
    stored: HashMap<String, String>,
    added: String,
}

impl SecretsFile<'_> {
    /// The entry with references in place of its secrets, and their variables. `None` if it has none or is invalid.
    fn take_from(
        &mut self,
        server: &str,
        entry: &Value,
    ) -> Option<(ServerDefinition, Vec<String>)> {
        self.config.resolve_entry(server, entry).ok()?;
        let mut variables = Vec::new();
        let definition = ServerDefinition::of_entry(entry)?.rewrite_secrets(
            |SecretSlot {
                 key,
                 text,
                 mut spans,
                 ..
             }| {
                // Moving these would change what expands.
                spans.retain(|span| {
                    !text[span.clone()].contains("${") && !text[..span.start].ends_with('$')
                });
                replace_spans(text, &spans, |secret| {
                    match self.store(server, key, secret) {
                        Some(variable) => format!("${{{}}}", variables.push_mut(variable)),
                        None => secret.into(),
                    }
                })
            },
        );
        (!variables.is_empty()).then_some((definition, variables))
    }

    /// The variable that holds the secret now, unless no line of the file can.
    fn store(&mut self, server: &str, key: &str, secret: &str) -> Option<String> {
        let capital = |c: char| {
            if c.is_ascii_alphanumeric() {
                c.to_ascii_uppercase()
            } else {
                '_'
            }
        };
        let stem: String = format!("MCP_{server}_{key}").chars().map(capital).collect();
        let mut names = (1_u32..).map(|nth| {
            if nth == 1 {
                stem.clone()
            } else {
                format!("{stem}_{nth}")
            }
        });
        let name = names.find(|name| {
            let values = [
                self.stored.get(name).cloned(),
                self.config.variables.get(name),
            ];
            values.iter().flatten().all(|value| value == secret)
        })?;
        if !self.stored.contains_key(&name) {
            self.added += &dotenv::assignment(&name, secret)?;
            self.stored.insert(name.clone(), secret.into());
        }
        Some(name)
    }

    fn appended_to(&self, text: &str) -> Result<String> {
        let lines = [
            if text.is_empty() || text.ends_with('\n') {
                ""
            } else {
                "\n"
            },
            &self.added,
        ]
        .concat();
        let whole = text.to_owned()
            + &if text.contains("\r\n") {
                lines.replace('\n', "\r\n")
            } else {
                lines
            };
        if whole.len() as u64 > MAX_DOTENV_BYTES {
            return Err(Error::new(
                ErrorKind::LimitExceeded,
                "The secrets would take the .env file past its limit of 1 MiB.",
            ));
        }
        if dotenv::parse(&whole).into_iter().collect::<HashMap<_, _>>() != self.stored {
            return Err(Error::new(
                ErrorKind::InvalidConfig,
                "The .env file has an unclosed quote, so nothing was moved.",
            )
            .with_hint("Close the quote in the .env file of the state directory."));
        }
        Ok(whole)
    }
}
