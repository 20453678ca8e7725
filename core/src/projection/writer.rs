//! Writes the strings of one server for one client, and collects what is lost on the way.

use indexmap::IndexMap;
use sha2::{Digest, Sha256};

use super::portable::{Portable, Setting};
use super::text::{Part, Text};
use super::{Client, Omission, proxy_entry};
use crate::config::Config;
use crate::ports::ClientAction;

/// What becomes of secrets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// No secret is written. A server that needs one written is left out.
    Guarded,
    /// Like `Guarded`, for a file that others get too. It holds no value of this machine.
    Project,
    /// A secret is written where no reference can stand for it.
    Revealed,
    /// Every value is written, since the output is private and lasts for one run.
    Launch,
}

pub(super) struct Writer<'a> {
    pub client: Client,
    pub mode: Mode,
    pub config: &'a Config,
    /// The server's name.
    pub server: &'a str,
    /// What the servers before this one need in the client's environment.
    pub shared_environment: &'a IndexMap<String, String>,
    /// What this server needs in the client's environment.
    pub environment: Vec<(String, String)>,
    /// The tools that the client must be told to hide outside its config.
    pub denied_tools: Vec<String>,
    /// The parts of this server that the client does not get.
    pub notes: Vec<Omission>,
}

impl Writer<'_> {
    pub(super) fn hint(&self, action: ClientAction) -> String {
        self.config.ports.hint(action)
    }

    /// Leaves the whole server out, for a reason that the proxy would cure.
    pub(super) fn omit(&self, reason: impl Into<String>) -> Omission {
        Omission::of_server(self.server, reason).with_hint(self.hint(ClientAction::ExportViaProxy))
    }

    /// Notes that the client gets the server without one of its parts.
    pub(super) fn note(&mut self, field: &str, reason: impl Into<String>, action: ClientAction) {
        let mut note = Omission::of_field(self.server, field, reason);
        // The hints recommend the proxy, which is no way out for the proxy's own entry.
        if self.server != proxy_entry::ENTRY_NAME {
            note = note.with_hint(self.hint(action));
        }
        self.notes.push(note);
    }

    /// Notes a key of the definition that the client has no place for.
    pub(super) fn note_unsupported_key(&mut self, key: &str) {
        let reason = format!("{} has no such setting.", self.client);
        self.note(key, reason, ClientAction::ExportViaProxy);
    }

    /// Notes those of the settings that the server uses.
    pub(super) fn note_unsupported(&mut self, server: &Portable, settings: &[Setting]) {
        for setting in settings {
            if server.uses(*setting) {
                self.note_unsupported_key(setting.key());
            }
        }
    }

    /// Notes a limit on calls that is lengthened, since the client has one timeout for all.
    pub(super) fn note_shared_timeout(&mut self, server: &Portable, timeout_ms: u64) {
        if server
            .request_timeout_ms
            .is_some_and(|own| own < timeout_ms)
        {
            let reason = format!(
                "{} has one timeout for the start and for calls, so it gets {timeout_ms} ms.",
                self.client
            );
            let key = Setting::RequestTimeout.key();
            self.note(key, reason, ClientAction::ExportViaProxy);
        }
    }

    /// Notes a variable that only OpenClaw's own files set, since the client will not find it.
    pub(super) fn note_if_only_stored(&mut self, variable: &str) {
        if self.config.variables.is_only_stored(variable) {
            self.note(
                &format!("the value of {variable}"),
                "It is set in OpenClaw's own files, which the client does not read.",
                ClientAction::SetVariableForClient,
            );
        }
    }

    /// The text with its variables expanded.
    pub(super) fn value_of(&self, text: &Text) -> Result<String, Omission> {
        if let Some(value) = &text.value {
            return Ok(value.clone());
        }
        let unset: Vec<_> = text
            .variables()
            .filter(|name| self.config.variables.get(name).is_none())
            .collect();
        let reason = format!("It needs {}, for which no value is set.", unset.join(", "));
        Err(Omission::of_server(self.server, reason))
    }

    /// The text as it goes into the client's config.
    pub(super) fn render(&mut self, text: &Text) -> Result<String, Omission> {
        if self.mode == Mode::Launch {
            return self.render_for_launch(text);
        }
        let has_references = self.client.profile().reference("NAME").is_some();
        let would_write_secret = if has_references {
            text.has_literal_secret
        } else {
            text.is_secret
        };
        if would_write_secret && self.mode == Mode::Guarded {
            return Err(Omission::of_secret(self.server, &self.config.ports));
        }
        if self.mode == Mode::Project {
            if would_write_secret {
                return Err(self.omit("A project's file gets no secret."));
            }
            if !has_references && let Some(name) = text.variables().next() {
                return Err(self.omit(format!(
                    "A project's file does not get this machine's value of {name}."
                )));
            }
        }
        if has_references {
            Ok(self.render_with_references(text))
        } else {
            self.value_of(text)
        }
    }

    /// Like [`Self::render`], for the value of a name in `env` or `headers`.
    pub(super) fn render_pair(&mut self, name: &str, text: &Text) -> Result<String, Omission> {
        let profile = self.client.profile();
        let value = text.value.as_deref();
        let Some(escaped) = value.and_then(|value| profile.escaped_in_pair(value)) else {
            return self.render(text);
        };
        if self.mode == Mode::Launch {
            let mut text = text.clone();
            text.value = Some(escaped);
            return self.render(&text);
        }
        let reason = format!(
            "Its value has a $, which {} takes for the start of a variable.",
            self.client
        );
        let field = format!("the exact value of {name}");
        self.note(&field, reason, ClientAction::LaunchOrUseProxy);
        self.render(text)
    }

    pub(super) fn render_all(&mut self, texts: &[Text]) -> Result<Vec<String>, Omission> {
        texts.iter().map(|text| self.render(text)).collect()
    }

    fn render_for_launch(&mut self, text: &Text) -> Result<String, Omission> {
        let profile = self.client.profile();
        let value = self.value_of(text)?;
        if text.is_secret
            && let Some(reason) = profile.cannot_launch_with_secret()
        {
            return Err(self.omit(reason));
        }
        if !profile.would_expand(&value) {
            return Ok(value);
        }
        // No client can escape a reference in its file, but a variable's value is taken as text.
        let number = self.environment.len().to_string();
        let variable = self.new_variable("VALUE", &number, value.clone());
        Ok(profile.reference(&variable).unwrap_or(value))
    }

    fn render_with_references(&mut self, text: &Text) -> String {
        let profile = self.client.profile();
        let mut written = String::new();
        for part in &text.parts {
            match part {
                Part::Variable(name) => {
                    self.note_if_only_stored(name);
                    written.extend(profile.reference(name));
                }
                Part::Literal(literal) => {
                    if profile.would_expand(literal) {
                        let reason = format!(
                            "{} cannot escape the $ in it, and may take that for a variable.",
                            self.client
                        );
                        let field = "the exact text of a value";
                        self.note(field, reason, ClientAction::ExportViaProxy);
                    }
                    written.push_str(literal);
                }
            }
        }
        written
    }

    /// The value that a launched client would have for this variable without this server.
    pub(super) fn client_variable(&self, name: &str) -> Option<String> {
        match self.shared_environment.get(name) {
            Some(value) => Some(value.clone()),
            None => self.config.variables.of_process(name),
        }
    }

    /// Sets a variable in the environment of a launched client.
    pub(super) fn set_variable(&mut self, name: &str, value: String) {
        self.environment.push((name.into(), value));
    }

    /// Sets a variable whose name is unique to this server, and returns that name.
    pub(super) fn new_variable(&mut self, kind: &str, suffix: &str, value: String) -> String {
        let server_hash = hex::encode_upper(&Sha256::digest(self.server)[..6]);
        let name = format!("OPENCLAW_MCP_{kind}_{server_hash}_{suffix}");
        self.set_variable(&name, value);
        name
    }
}
