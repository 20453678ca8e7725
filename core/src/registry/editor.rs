//! The `mcp` section as text to edit. It is shown with secrets masked, and checked when saved.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::draft::{Draft, Merged, OnConflict};
use super::origins;
use crate::config::{Config, json5_text};
use crate::definition::{REDACTED, ServerDefinition, is_literal, schema};
use crate::ports::SaveOptions;
use crate::{ConfigIssue, Error, ErrorKind, JsonObject, OpenClawMcp, Result};

const REVISION_BYTES: usize = 12;

/// The text of the `mcp` section, for an editor.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SectionText {
    /// The section as JSON5.
    pub text: String,
    /// The [`Overview::revision`](crate::Overview::revision) that the text was made from.
    pub revision: String,
}

/// An edit of the text of the `mcp` section.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SectionEdit {
    /// The text as [`OpenClawMcp::editable_section`] gave it.
    pub loaded: String,
    /// The text now.
    pub text: String,
    /// What happens to a setting that someone else has changed too.
    #[serde(default)]
    pub on_conflict: OnConflict,
}

impl SectionEdit {
    /// The edit that made `text` of `loaded`.
    pub fn new(loaded: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            loaded: loaded.into(),
            text: text.into(),
            on_conflict: OnConflict::default(),
        }
    }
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
        revision_of(&self.section().clone().into())
    }

    fn masked_section(&self) -> JsonObject {
        let masked_servers: Value = self
            .servers()
            .iter()
            .map(|(name, entry)| (name, masked_entry(entry)))
            .collect();
        let mut section = self.section().clone();
        section.insert("servers".into(), masked_servers);
        section
    }

    fn text_of(&self, section: JsonObject) -> SectionText {
        SectionText {
            text: format!("{:#}\n", Value::from(section)),
            revision: self.section_revision(),
        }
    }

    /// What the edited text makes of this config. An error lists each mistake with its line.
    fn merged_with_text(&self, edited: &EditedText<'_>) -> Result<Merged> {
        let mut mistakes = Vec::new();
        for fault in schema::section_faults(&edited.section, &self.variables) {
            mistakes.push(Mistake {
                // The first key is `mcp`, which is not in the text.
                keys: fault.written_at[1..].to_vec(),
                issue: fault.into(),
            });
        }
        let merged = edited.draft.merged_with(self);
        for (name, error) in &merged.invalid_servers {
            mistakes.extend(mistakes_in_server(name, error));
        }
        if mistakes.is_empty() && edited.section.is_object() {
            Ok(merged)
        } else {
            Err(not_saved(with_lines(edited.text, mistakes)))
        }
    }
}

/// A short digest, from which no secret can be read back.
pub(crate) fn revision_of(value: &Value) -> String {
    hex::encode(&Sha256::digest(value.to_string())[..REVISION_BYTES])
}

/// An edited text that is JSON5, and may still have other mistakes.
struct EditedText<'a> {
    text: &'a str,
    section: Value,
    draft: Draft,
}

impl<'a> EditedText<'a> {
    fn new(loaded: JsonObject, text: &'a str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let section = parse(text)?;
        let edited = section.as_object().cloned().unwrap_or_default();
        Ok(Self {
            text,
            section,
            draft: Draft::of_sections(loaded, edited),
        })
    }

    fn of(edit: &'a SectionEdit) -> Result<Self> {
        match serde_json::from_str(&edit.loaded) {
            Ok(loaded) => Self::new(loaded, &edit.text),
            Err(_) => {
                let message = "The text was not made from a loaded section, so nothing was saved.";
                Err(Error::invalid_input(message).with_hint("Load the section first."))
            }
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
        Ok(config.text_of(config.masked_section()))
    }

    /// Like [`Self::section_text`], for [`Self::save_section_edit`].
    ///
    /// Each server has its name in a key `$savedAs`, by which it is known under a new name.
    pub async fn editable_section(&self) -> Result<SectionText> {
        let config = self.unchecked_config().await?;
        let mut section = config.masked_section();
        origins::mark(&mut section);
        Ok(config.text_of(section))
    }

    /// Fails as [`Self::save_section_text`] would for a mistake in this text, and saves nothing.
    pub async fn check_section_text(&self, text: &str) -> Result<()> {
        let config = self.unchecked_config().await?;
        config.merged_with_text(&EditedText::new(config.masked_section(), text)?)?;
        Ok(())
    }

    /// Fails as [`Self::save_section_edit`] would for a mistake in the text, and saves nothing.
    pub async fn check_section_edit(&self, edit: &SectionEdit) -> Result<()> {
        let config = self.unchecked_config().await?;
        config.merged_with_text(&EditedText::of(edit)?)?;
        Ok(())
    }

    /// Saves an edited [`Self::section_text`]. A value that is still masked keeps the stored one.
    ///
    /// Fails with `Conflict` if the section has changed since the text was made.
    pub async fn save_section_text(&self, edited: &SectionText) -> Result<()> {
        let check_revision = |config: &Config| {
            if config.section_revision() == edited.revision {
                Ok(())
            } else {
                Err(changed_elsewhere())
            }
        };
        let config = self.unchecked_config().await?;
        check_revision(&config)?;
        let text = EditedText::new(config.masked_section(), &edited.text)?;
        let merge = |config: &Config| {
            check_revision(config)?;
            config.merged_with_text(&text)
        };
        self.save_draft(&text.draft, OnConflict::Refuse, merge)
            .await?;
        Ok(())
    }

    /// Saves what was edited in a text, and keeps what others have changed since it was loaded.
    ///
    /// A renamed server keeps its secrets, comments and logins. Gives the warnings.
    pub async fn save_section_edit(&self, edit: &SectionEdit) -> Result<Vec<String>> {
        let text = EditedText::of(edit)?;
        let merge = |config: &Config| config.merged_with_text(&text);
        self.save_draft(&text.draft, edit.on_conflict, merge).await
    }

    /// `merge` runs once for each attempt to save. Gives the warnings.
    pub(super) async fn save_draft(
        &self,
        draft: &Draft,
        on_conflict: OnConflict,
        merge: impl Fn(&Config) -> Result<Merged>,
    ) -> Result<Vec<String>> {
        let options = SaveOptions {
            renames: draft.renames(),
            restore: None,
        };
        let change = |config: &Config, section: &mut JsonObject| {
            let merged = merge(config)?;
            if on_conflict == OnConflict::Refuse {
                merged.check_conflicts()?;
            }
            *section = merged.section;
            Ok(merged.warnings)
        };
        let mut edited = self.edit_with(&options, change).await?;
        edited.outcome.extend(edited.warning);
        Ok(edited.outcome)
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
