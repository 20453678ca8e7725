//! Rewrites a client's variable references as OpenClaw's, and escapes text that only looks like one.

use std::path::Path;

use crate::definition::Variables;
use crate::definition::template::{escape, is_variable_name};
use crate::projection::Client;

pub(super) struct Placeholders<'a> {
    pub client: Client,
    pub variables: &'a Variables,
    pub home: &'a Path,
    pub workspace: &'a Path,
}

pub(super) fn reference(name: &str) -> Result<String, String> {
    if is_variable_name(name) {
        Ok(format!("${{{name}}}"))
    } else {
        Err(format!(
            "It refers to the variable \"{name}\", and OpenClaw expands only names in capitals."
        ))
    }
}

impl Placeholders<'_> {
    pub(super) fn translate(&self, text: &str, notes: &mut Vec<String>) -> Result<String, String> {
        let (mut translated, mut literal, mut rest) = (String::new(), String::new(), text);
        while let Some(next) = rest.chars().next() {
            let Some((length, replacement)) = self.placeholder_at(rest, notes)? else {
                literal.push(next);
                rest = &rest[next.len_utf8()..];
                continue;
            };
            if literal.ends_with('$') && replacement.starts_with("${") {
                return Err(
                    "It has a $ right before a variable, which OpenClaw would take for an escape."
                        .into(),
                );
            }
            translated += &(escape(&std::mem::take(&mut literal)) + &replacement);
            rest = &rest[length..];
        }
        Ok(translated + &escape(&literal))
    }

    /// The length of the placeholder that the text starts with, and what stands for it.
    fn placeholder_at(
        &self,
        text: &str,
        notes: &mut Vec<String>,
    ) -> Result<Option<(usize, String)>, String> {
        use Client::{ClaudeCode, Cursor, Gemini, Mcporter, Opencode, Vscode, Windsurf};
        let braced = |opening: &str| {
            let inner = text.strip_prefix(opening)?;
            let inner = &inner[..inner
                .find(['}', '{'])
                .filter(|end| inner[*end..].starts_with('}'))?];
            Some((opening.len() + inner.len() + 1, inner))
        };
        let bare = || {
            let opening = if self.client == Gemini { "$" } else { "$env:" };
            let name = text
                .strip_prefix(opening)?
                .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                .next()?;
            Some((opening.len() + name.len(), name))
        };
        let (length, replacement) = match (self.client, braced("${"), braced("{")) {
            (ClaudeCode | Gemini | Mcporter, Some((length, inner)), _) => {
                (length, self.shell_style(inner, notes)?)
            }
            (Cursor | Vscode | Windsurf, Some((length, inner)), _) => {
                (length, self.editor_style(inner, notes)?)
            }
            (Opencode, _, Some((length, inner)))
                if inner.starts_with("env:") || inner.starts_with("file:") =>
            {
                (length, self.editor_style(inner, notes)?)
            }
            (Gemini | Mcporter, ..) if let Some((length, name)) = bare() => {
                (length, self.shell_style(name, notes)?)
            }
            _ => return Ok(None),
        };
        Ok(replacement.map(|replacement| (length, replacement)))
    }

    /// `NAME` or `NAME:-default`.
    fn shell_style(&self, inner: &str, notes: &mut Vec<String>) -> Result<Option<String>, String> {
        let (name, default) = inner
            .split_once(":-")
            .map_or((inner, None), |(name, default)| (name, Some(default)));
        match default {
            _ if name.is_empty()
                || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') =>
            {
                Ok(None)
            }
            Some(default) if self.variables.get(name).is_none() => {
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
            // The client too leaves an unset one as it is, for a shell behind it.
            None if !is_variable_name(name) && self.variables.get(name).is_none() => Ok(None),
            None => reference(name).map(Some),
        }
    }

    fn editor_style(&self, inner: &str, notes: &mut Vec<String>) -> Result<Option<String>, String> {
        let path = |path: &Path| Ok(Some(escape(&path.to_string_lossy())));
        match inner.split_once(':').unwrap_or((inner, "")) {
            ("env", name) => reference(name).map(Some),
            ("input", id) => {
                let name: String = format!("MCP_{id}")
                    .chars()
                    .map(|c| {
                        if c.is_ascii_alphanumeric() {
                            c.to_ascii_uppercase()
                        } else {
                            '_'
                        }
                    })
                    .collect();
                notes.push(format!("The client prompts for \"{id}\". Set {name} instead, for example in the .env file of OpenClaw's state directory."));
                reference(&name).map(Some)
            }
            ("userHome", "") => path(self.home),
            ("workspaceFolder" | "workspaceRoot", "") => path(self.workspace),
            ("workspaceFolderBasename", "") => {
                path(Path::new(self.workspace.file_name().unwrap_or_default()))
            }
            ("pathSeparator" | "/", "") => Ok(Some(std::path::MAIN_SEPARATOR.into())),
            (kind @ ("file" | "command" | "config" | "workspaceFolder"), _) => Err(format!(
                "It uses a {kind}: placeholder, which only the client can fill in."
            )),
            _ => Ok(None),
        }
    }
}
