//! The `mcp` section as text to edit. It is shown with secrets masked, and checked when saved.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::config::{Config, json5_text};
use crate::definition::{REDACTED, ServerDefinition, is_literal, schema};
use crate::{ConfigIssue, Error, ErrorKind, JsonObject, OpenClawMcp, Result};

const REVISION_BYTES: usize = 12;

/// The text of the `mcp` section, for an editor.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SectionText {
    /// The section as JSON5.
    pub text: String,
    /// The [`Overview::revision`](crate::Overview::revision) that the text was made from.
    pub revision: String,
}

/// An issue in the edited text, before its line is known.
struct Mistake {
    /// The keys that lead to the value, from the top of the section.
    keys: Vec<String>,
    issue: ConfigIssue,
}

impl Config {
    /// Unlike the store's revision, this one does not change with other settings.
    pub(crate) fn section_revision(&self) -> String {
        let digest = Sha256::digest(Value::from(self.section().clone()).to_string());
        hex::encode(&digest[..REVISION_BYTES])
    }

    /// The section to save for an edited text. An error lists each mistake with its line.
    fn section_from(&self, text: &str) -> Result<JsonObject> {
        let text = text.trim_start_matches('\u{feff}');
        let mut section = parse(text)?;

        let mut mistakes = Vec::new();
        for fault in schema::section_faults(&section, &self.variables) {
            mistakes.push(Mistake {
                // The first key is `mcp`, which is not in the text.
                keys: fault.written_at[1..].to_vec(),
                issue: fault.into(),
            });
        }
        if let Some(Value::Object(servers)) = section.get_mut("servers") {
            for (name, entry) in servers {
                mistakes.extend(self.check_server(name, entry));
            }
        }
        match section {
            Value::Object(section) if mistakes.is_empty() => Ok(section),
            _ => Err(not_saved(with_lines(text, mistakes))),
        }
    }

    /// What is wrong with one server's entry.
    fn check_server(&self, name: &str, entry: &mut Value) -> Vec<Mistake> {
        // An entry that was not edited is saved as it was stored, even if it is invalid.
        if let Some(saved) = self.servers().get(name)
            && masked_entry(saved) == *entry
        {
            *entry = saved.clone();
            return Vec::new();
        }
        match self.prepared(name, entry) {
            Ok(_) => Vec::new(),
            Err(error) => mistakes_in_server(name, &error),
        }
    }
}

fn not_saved(issues: Vec<ConfigIssue>) -> Error {
    Error::invalid_input("The text has errors, so nothing was saved.").with_issues(issues)
}

fn parse(text: &str) -> Result<Value> {
    // The text is in no file, so its issues name none.
    let without_file = |issue: &ConfigIssue| ConfigIssue {
        file: None,
        ..issue.clone()
    };
    let section = json5_text::parse(Path::new(""), text)
        .map_err(|error| not_saved(error.issues().iter().map(without_file).collect()))?;
    if let Some((key, line)) = json5_text::repeated_key(text) {
        let message = format!("has \"{key}\" twice, and the first would be lost");
        let issue = ConfigIssue::in_file("", line.try_into().ok(), message);
        return Err(not_saved(vec![without_file(&issue)]));
    }
    Ok(section)
}

fn mistakes_in_server(name: &str, error: &Error) -> Vec<Mistake> {
    let server_path = format!("mcp.servers.{name}");
    let mut issues = error.issues().to_vec();
    if issues.is_empty() {
        issues.push(ConfigIssue {
            path: server_path.clone(),
            message: error.with_advice(),
            file: None,
            line: None,
        });
    }
    let mut mistakes = Vec::new();
    for issue in issues {
        // The name may hold dots, so only the rest of the path is split.
        let mut keys = vec!["servers".to_owned(), name.to_owned()];
        if let Some(inner_path) = issue.path.strip_prefix(&server_path) {
            keys.extend(inner_path.split('.').skip(1).map(String::from));
        }
        mistakes.push(Mistake { keys, issue });
    }
    mistakes
}

fn with_lines(text: &str, mistakes: Vec<Mistake>) -> Vec<ConfigIssue> {
    let paths: Vec<&[String]> = mistakes.iter().map(|mistake| &mistake.keys[..]).collect();
    let lines = json5_text::lines_of(text, &paths);
    mistakes
        .into_iter()
        .zip(lines)
        .map(|(mistake, line)| ConfigIssue {
            line,
            ..mistake.issue
        })
        .collect()
}

/// Masks every literal value of `env` and `headers`, because others may see the screen.
pub(super) fn masked_entry(entry: &Value) -> Value {
    let Some(definition) = ServerDefinition::of_entry(entry) else {
        return REDACTED.into();
    };
    let mut masked = Value::from(definition.masked());
    for (field, value) in masked.as_object_mut().into_iter().flatten() {
        let may_hold_secrets =
            field.eq_ignore_ascii_case("env") || field.eq_ignore_ascii_case("headers");
        if may_hold_secrets && let Value::Object(pairs) = value {
            mask_literals(pairs);
        }
    }
    masked
}

fn mask_literals(pairs: &mut JsonObject) {
    for value in pairs.values_mut() {
        if value.as_str().is_some_and(is_literal) {
            *value = REDACTED.into();
        }
    }
}

impl OpenClawMcp {
    /// The `mcp` section with its secrets masked, even if it is invalid.
    pub async fn section_text(&self) -> Result<SectionText> {
        let config = self.unchecked_config().await?;
        let masked_servers: Value = config
            .servers()
            .iter()
            .map(|(name, entry)| (name, masked_entry(entry)))
            .collect();
        let mut section = config.section().clone();
        section.insert("servers".into(), masked_servers);
        Ok(SectionText {
            text: format!("{:#}\n", Value::from(section)),
            revision: config.section_revision(),
        })
    }

    /// Fails as [`Self::save_section_text`] would for a mistake in this text, and saves nothing.
    pub async fn check_section_text(&self, text: &str) -> Result<()> {
        self.unchecked_config().await?.section_from(text)?;
        Ok(())
    }

    /// Saves an edited [`Self::section_text`]. A value that is still masked keeps the stored one.
    ///
    /// Fails with `Conflict` if the section has changed since the text was made.
    pub async fn save_section_text(&self, edited: &SectionText) -> Result<()> {
        self.edit(|config, section| {
            if config.section_revision() != edited.revision {
                return Err(changed_elsewhere());
            }
            *section = config.section_from(&edited.text)?;
            Ok(())
        })
        .await
    }
}

fn changed_elsewhere() -> Error {
    let message =
        "The servers were changed elsewhere since this text was loaded, so nothing was saved.";
    Error::new(ErrorKind::Conflict, message)
        .with_hint("Your text is still here. Copy what you need, and load the current one.")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::testing::{World, assert_fails};

    #[tokio::test]
    async fn the_text_holds_no_secret_and_saving_it_keeps_them() {
        let saved = json!({
            "command": "x",
            "args": ["--token", "s3cret"],
            "env": {"PLAIN": "s3cret", "REF": "${R}"},
        });
        let world = World::with_servers(json!({"s": saved}));
        let shown = world.mcp().section_text().await.unwrap();
        assert!(!shown.text.contains("s3cret"));
        assert!(shown.text.contains("${R}"));
        let save_with = async |command: &str| {
            let mut edited = shown.clone();
            edited.text = shown.text.replace("\"command\": \"x\"", command);
            world.mcp().save_section_text(&edited).await
        };

        let error = save_with("command: 1").await.unwrap_err();
        assert_eq!(error.issues()[0].path, "mcp.servers.s.command");
        assert_eq!(error.issues()[0].line, Some(4));
        assert_fails(save_with("command: 'y', env: {}").await, "\"env\" twice");

        save_with("command: 'y'").await.unwrap();
        assert_eq!(world.saved()["s"]["args"], saved["args"]);
        assert_eq!(world.saved()["s"]["env"], saved["env"]);

        assert_fails(save_with("command: 'z'").await, "changed elsewhere");
    }
}
