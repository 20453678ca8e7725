//! Rewrites a client's placeholders as OpenClaw's, and escapes text that only looks like one.

use std::path::{MAIN_SEPARATOR, Path};

use super::Skippable;
use crate::definition::Variables;
use crate::definition::template::{escape, is_variable_name};
use crate::projection::profile::Profile;

/// What a placeholder may hold.
#[derive(Clone, Copy)]
pub(in crate::projection) enum Style {
    /// `NAME` or `NAME:-default`.
    Shell,
    /// `env:NAME`, `input:id`, `workspaceFolder` and the like.
    Editor,
}

/// A placeholder at the start of a text.
pub(in crate::projection) struct Placeholder<'t> {
    /// The length in bytes, with the opening and the closing brace.
    length: usize,
    content: &'t str,
    style: Style,
}

impl<'t> Placeholder<'t> {
    /// Finds a placeholder that runs from `opening` to `}`.
    pub(in crate::projection) fn braced(
        text: &'t str,
        opening: &str,
        style: Style,
    ) -> Option<Self> {
        let rest = text.strip_prefix(opening)?;
        let end = rest.find(['}', '{'])?;
        if !rest[end..].starts_with('}') {
            return None;
        }
        Some(Self {
            length: opening.len() + end + 1,
            content: &rest[..end],
            style,
        })
    }

    /// Whether a client of the other style would not write this.
    pub(super) fn is_typical(&self) -> bool {
        const STARTS: [&str; 5] = ["env:", "input:", "userHome", "workspace", "pathSeparator"];
        match self.style {
            Style::Shell => true,
            Style::Editor => STARTS.iter().any(|start| self.content.starts_with(start)),
        }
    }

    /// Finds a variable's name right after `opening`, as in `$NAME`.
    pub(in crate::projection) fn bare(text: &'t str, opening: &str) -> Option<Self> {
        let rest = text.strip_prefix(opening)?;
        let name = rest.split(|c: char| !is_name_character(c)).next()?;
        Some(Self {
            length: opening.len() + name.len(),
            content: name,
            style: Style::Shell,
        })
    }
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// OpenClaw's reference to a variable.
pub(super) fn reference(name: &str) -> Skippable<String> {
    if is_variable_name(name) {
        Ok(format!("${{{name}}}"))
    } else {
        Err(format!(
            "It refers to the variable \"{name}\", and OpenClaw expands only names in capitals."
        ))
    }
}

/// Translates the strings of one entry.
pub(super) struct Translator<'a> {
    pub profile: &'a dyn Profile,
    pub variables: &'a Variables,
    pub home: &'a Path,
    /// The project that the entry belongs to, if any.
    pub project: Option<&'a Path>,
}

impl Translator<'_> {
    pub(super) fn translate(&self, text: &str, notes: &mut Vec<String>) -> Skippable<String> {
        let mut translated = String::new();
        let mut literal = String::new();
        let mut rest = text;
        while let Some(character) = rest.chars().next() {
            if let Some(placeholder) = self.profile.placeholder_at(rest)
                && let Some(replacement) = self.replacement(&placeholder, notes)?
            {
                if literal.ends_with('$') && replacement.starts_with("${") {
                    return Err("It has a $ right before a variable, \
                                which OpenClaw would take for an escape."
                        .into());
                }
                translated.push_str(&escape(&literal));
                translated.push_str(&replacement);
                literal.clear();
                rest = &rest[placeholder.length..];
            } else {
                literal.push(character);
                rest = &rest[character.len_utf8()..];
            }
        }
        translated.push_str(&escape(&literal));
        Ok(translated)
    }

    /// What stands for the placeholder, or `None` if the client too would leave it as text.
    fn replacement(
        &self,
        placeholder: &Placeholder<'_>,
        notes: &mut Vec<String>,
    ) -> Skippable<Option<String>> {
        match placeholder.style {
            Style::Shell => self.shell_style(placeholder.content, notes),
            Style::Editor => self.editor_style(placeholder.content, notes),
        }
    }

    fn shell_style(&self, content: &str, notes: &mut Vec<String>) -> Skippable<Option<String>> {
        let (name, default) = match content.split_once(":-") {
            Some((name, default)) => (name, Some(default)),
            None => (content, None),
        };
        if name.is_empty() || !name.chars().all(is_name_character) {
            return Ok(None);
        }
        let is_set = self.variables.is_set(name);
        match default {
            Some(default) if !is_set => {
                notes.push(format!(
                    "{name} is not set, so its default was written in its place."
                ));
                Ok(Some(escape(default)))
            }
            Some(_) => {
                notes.push(format!(
                    "The default of {name} was dropped, as OpenClaw has no defaults."
                ));
                reference(name).map(Some)
            }
            // An unset name in lower case is usually meant for a shell that the entry starts.
            None if !is_set && !is_variable_name(name) => Ok(None),
            None => reference(name).map(Some),
        }
    }

    fn workspace(&self) -> Skippable<&Path> {
        self.project.ok_or_else(|| {
            "It uses the workspace folder, which outside a project's file means whichever \
             project is open. Add it with the folder that it should have."
                .into()
        })
    }

    fn editor_style(&self, content: &str, notes: &mut Vec<String>) -> Skippable<Option<String>> {
        let replacement = match content.split_once(':').unwrap_or((content, "")) {
            ("env", name) => reference(name)?,
            ("input", id) => {
                let name = format!("MCP_{id}")
                    .replace(|c: char| !c.is_ascii_alphanumeric(), "_")
                    .to_ascii_uppercase();
                notes.push(format!(
                    "The client prompts for \"{id}\". Set {name} instead, \
                     for example in the .env file of OpenClaw's state directory."
                ));
                reference(&name)?
            }
            ("userHome", "") => escape(&self.home.to_string_lossy()),
            ("workspaceFolder" | "workspaceRoot", "") => {
                escape(&self.workspace()?.to_string_lossy())
            }
            ("workspaceFolderBasename", "") => {
                let name = self.workspace()?.file_name().unwrap_or_default();
                escape(&name.to_string_lossy())
            }
            ("pathSeparator" | "/", "") => MAIN_SEPARATOR.to_string(),
            (kind @ ("file" | "command" | "config" | "workspaceFolder"), _) => {
                return Err(format!(
                    "It uses a {kind}: placeholder, which only the client can fill in."
                ));
            }
            _ => return Ok(None),
        };
        Ok(Some(replacement))
    }
}
