//! The `mcp` section as text to edit: masked on the way out, and checked line by line on the way in.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::config::Config;
use crate::config::json5_text;
use crate::definition::{is_literal, schema};
use crate::{
    ConfigIssue, Error, ErrorKind, JsonObject, OpenClawMcp, REDACTED, Result, ServerDefinition,
};

/// The section's text, and the state of the section that it was made from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SectionText {
    /// JSON5.
    pub text: String,
    /// See [`Overview::revision`](super::Overview::revision).
    pub revision: String,
}

impl Config {
    /// Unlike the store's revision, it does not change with other settings.
    pub(crate) fn section_revision(&self) -> String {
        hex::encode(&Sha256::digest(Value::from(self.section().clone()).to_string())[..12])
    }

    /// The edited section, or its faults at their lines of the text.
    fn section_from(&self, text: &str) -> Result<JsonObject> {
        let refusal = |issues| {
            Error::invalid_input("The text has errors, so nothing was saved.").with_issues(issues)
        };
        let unplaced = |issue: &ConfigIssue| ConfigIssue {
            file: None,
            ..issue.clone()
        };
        let text = text.trim_start_matches('\u{feff}');
        let mut section = json5_text::parse(Path::new(""), text)
            .map_err(|error| refusal(error.issues().iter().map(unplaced).collect()))?;
        if let Some((key, line)) = json5_text::repeated_key(text) {
            let message = format!("has \"{key}\" twice, and the first would be lost");
            return Err(refusal(vec![unplaced(&ConfigIssue::in_file(
                "",
                line.try_into().ok(),
                message,
            ))]));
        }
        let mut faults: Vec<(Vec<String>, ConfigIssue)> =
            schema::section_faults(&section, &self.variables)
                .into_iter()
                .map(|fault| (fault.written_at[1..].to_vec(), fault.into()))
                .collect();
        for (name, entry) in section
            .get_mut("servers")
            .and_then(Value::as_object_mut)
            .into_iter()
            .flatten()
        {
            if let Some(saved) = self
                .servers()
                .get(name)
                .filter(|saved| shown(saved) == *entry)
            {
                *entry = saved.clone();
            } else if let Err(invalid) = self.prepared(name, entry) {
                let own_path = format!("mcp.servers.{name}");
                let whole = ConfigIssue {
                    path: own_path.clone(),
                    message: invalid.with_advice(),
                    file: None,
                    line: None,
                };
                for issue in if invalid.issues().is_empty() {
                    vec![whole]
                } else {
                    invalid.issues().to_vec()
                } {
                    let inner = issue
                        .path
                        .strip_prefix(&own_path)
                        .unwrap_or_default()
                        .split('.')
                        .skip(1);
                    faults.push((
                        ["servers", name]
                            .into_iter()
                            .chain(inner)
                            .map(Into::into)
                            .collect(),
                        issue,
                    ));
                }
            }
        }
        let lines = json5_text::lines_of(
            text,
            &faults.iter().map(|(keys, _)| &keys[..]).collect::<Vec<_>>(),
        );
        match (
            section,
            faults
                .into_iter()
                .zip(lines)
                .map(|((_, issue), line)| ConfigIssue { line, ..issue })
                .collect::<Vec<_>>(),
        ) {
            (Value::Object(section), issues) if issues.is_empty() => Ok(section),
            (_, issues) => Err(refusal(issues)),
        }
    }
}

/// A page is seen by more eyes than a terminal, so every literal value of `env` and `headers` is masked.
fn shown(entry: &Value) -> Value {
    let Some(definition) = ServerDefinition::of_entry(entry) else {
        return REDACTED.into();
    };
    let mut masked = definition.masked().0;
    let pairs = masked.iter_mut().filter(|(field, _)| {
        ["env", "headers"]
            .iter()
            .any(|name| field.eq_ignore_ascii_case(name))
    });
    for value in pairs
        .filter_map(|(_, pairs)| pairs.as_object_mut())
        .flat_map(JsonObject::values_mut)
    {
        if value.as_str().is_some_and(is_literal) {
            *value = REDACTED.into();
        }
    }
    masked.into()
}

#[doc(hidden)]
impl OpenClawMcp {
    /// The section with its secrets masked.
    pub async fn section_text(&self) -> Result<SectionText> {
        let config = self.unchecked_config().await?;
        let mut section = config.section().clone();
        section.insert(
            "servers".into(),
            config
                .servers()
                .iter()
                .map(|(name, entry)| (name, shown(entry)))
                .collect(),
        );
        Ok(SectionText {
            text: format!("{:#}\n", Value::from(section)),
            revision: config.section_revision(),
        })
    }

    /// Fails as a save of this text would, and saves nothing.
    pub async fn check_section_text(&self, text: &str) -> Result<()> {
        self.unchecked_config().await?.section_from(text).map(drop)
    }

    /// Saves the section. A masked value keeps the stored one. Fails with `Conflict` over someone else's change.
    pub async fn save_section_text(&self, edited: &SectionText) -> Result<()> {
        self.edit(|config, section| {
            if config.section_revision() != edited.revision {
                return Err(Error::new(
                    ErrorKind::Conflict,
                    "The servers were changed elsewhere since this text was loaded, so nothing was saved.",
                )
                .with_hint("Your text is still here. Copy what you need, and load the current one."));
            }
            *section = config.section_from(&edited.text)?;
            Ok(())
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::SectionText;
    use crate::testing::{World, assert_fails};

    #[tokio::test]
    async fn the_text_holds_no_secret_and_saving_it_keeps_them() {
        let saved = json!({"command": "x", "args": ["--token", "s3cret"], "env": {"PLAIN": "s3cret", "REF": "${R}"}});
        let world = World::with_servers(json!({"s": saved}));
        let shown = world.mcp().section_text().await.unwrap();
        assert!(!shown.text.contains("s3cret") && shown.text.contains("${R}"));
        let edited = |new: &str| SectionText {
            text: shown.text.replace("\"command\": \"x\"", new),
            ..shown.clone()
        };

        let issues = world
            .mcp()
            .save_section_text(&edited("command: 1"))
            .await
            .unwrap_err()
            .issues()
            .to_vec();
        assert_eq!(
            (issues[0].path.as_str(), issues[0].line),
            ("mcp.servers.s.command", Some(4))
        );
        assert_fails(
            world
                .mcp()
                .save_section_text(&edited("command: 'y', env: {}"))
                .await,
            "\"env\" twice",
        );
        world
            .mcp()
            .save_section_text(&edited("command: 'y'"))
            .await
            .unwrap();
        assert_eq!(
            (&world.saved()["s"]["args"], &world.saved()["s"]["env"]),
            (&saved["args"], &saved["env"])
        );
        assert_fails(
            world.mcp().save_section_text(&edited("command: 'z'")).await,
            "changed elsewhere",
        );
    }
}
