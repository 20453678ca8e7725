//! Writes one server for one client: as references where it has them, and never a secret without leave.

use indexmap::IndexMap;
use sha2::{Digest, Sha256};

use super::portable::{Part, Text};
use super::{Client, Omission};
use crate::definition::Variables;

pub(super) const VIA_PROXY: &str = "With --via-proxy, the client gets it whole.";

/// What becomes of secrets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// None is written.
    Guarded,
    /// They are written where no reference can stand for them.
    Revealed,
    /// The output lives for one run, in a private file or in the client's environment.
    Launch,
}

pub(super) struct Writer<'a> {
    pub client: Client,
    pub mode: Mode,
    pub variables: &'a Variables,
    pub server: &'a str,
    /// What the servers before this one need in the client's environment.
    pub shared_environment: &'a IndexMap<String, String>,
    pub environment: Vec<(String, String)>,
    pub denied_tools: Vec<String>,
    pub notes: Vec<Omission>,
}

impl Writer<'_> {
    pub(super) fn omit(&self, reason: impl Into<String>) -> Omission {
        Omission::of_server(self.server, reason).with_hint(VIA_PROXY)
    }

    /// Notes a setting that the client has no place for.
    pub(super) fn lacks(&mut self, field: &str) {
        self.notes.push(
            Omission::of_field(
                self.server,
                field,
                format!("{} has no such setting.", self.client),
            )
            .with_hint(VIA_PROXY),
        );
    }

    fn reference(&self, name: &str) -> Option<String> {
        match self.client {
            Client::ClaudeCode | Client::Gemini => Some(format!("${{{name}}}")),
            Client::Cursor | Client::Vscode => Some(format!("${{env:{name}}}")),
            _ => None,
        }
    }

    /// Whether the client would take part of this text for a reference.
    fn would_expand(&self, text: &str) -> bool {
        let starts_name = |rest: &str| {
            rest.starts_with(|c: char| {
                c == '{'
                    || (self.client == Client::Gemini && (c == '_' || c.is_ascii_alphanumeric()))
            })
        };
        self.reference("").is_some() && text.split('$').skip(1).any(starts_name)
    }

    pub(super) fn value_of(&self, text: &Text) -> Result<String, Omission> {
        text.value.clone().ok_or_else(|| {
            let unset: Vec<_> = text
                .variables()
                .filter(|name| self.variables.get(name).is_none())
                .collect();
            Omission::of_server(
                self.server,
                format!("It needs {}, for which no value is set.", unset.join(", ")),
            )
        })
    }

    pub(super) fn needs_reveal(&self) -> Omission {
        Omission::of_server(self.server, "A secret would have to be written out.")
            .with_hint("Allow that with --reveal, or keep it out of the file with --via-proxy.")
    }

    pub(super) fn render(&mut self, text: &Text) -> Result<String, Omission> {
        if self.mode == Mode::Launch {
            let value = self.value_of(text)?;
            return match self.client {
                // Its config travels in its arguments, which other users can see.
                Client::Codex if text.is_secret => {
                    Err(self.omit("Codex would show one of its secrets on its command line."))
                }
                // No client can escape a reference, but none expands what a reference gave.
                _ if self.would_expand(&value) => {
                    let name = self.pass("VALUE", &format!("_{}", self.environment.len()), value);
                    Ok(self.reference(&name).unwrap_or_default())
                }
                _ => Ok(value),
            };
        }
        let has_references = self.reference("").is_some();
        if self.mode == Mode::Guarded
            && if has_references {
                text.has_literal_secret
            } else {
                text.is_secret
            }
        {
            return Err(self.needs_reveal());
        }
        if !has_references {
            return self.value_of(text);
        }
        let mut written = String::new();
        for part in &text.parts {
            match part {
                Part::Variable(name) => {
                    self.refer_to(name);
                    written += &self.reference(name).unwrap_or_default();
                }
                Part::Literal(literal) => {
                    if self.would_expand(literal) {
                        let reason = format!(
                            "{} cannot escape the $ in it, and may take that for a variable.",
                            self.client
                        );
                        self.notes.push(
                            Omission::of_field(self.server, "the exact text of a value", reason)
                                .with_hint(VIA_PROXY),
                        );
                    }
                    written += literal;
                }
            }
        }
        Ok(written)
    }

    /// Says so if the variable is one that only OpenClaw's own files set.
    pub(super) fn refer_to(&mut self, name: &str) {
        if self.variables.is_only_stored(name) {
            let reason = "It is set in OpenClaw's own files, which the client does not read.";
            self.notes.push(
                Omission::of_field(self.server, &format!("the value of {name}"), reason).with_hint(
                    "Set it in the client's environment, or use `launch` or --via-proxy.",
                ),
            );
        }
    }

    /// Puts a value in the client's environment, under a name of OpenClaw's pattern.
    pub(super) fn pass(&mut self, kind: &str, suffix: &str, value: String) -> String {
        let name = format!(
            "OPENCLAW_MCP_{kind}_{}{suffix}",
            hex::encode_upper(&Sha256::digest(self.server)[..6])
        );
        self.environment.push((name.clone(), value));
        name
    }
}
