//! Expands the variables of one definition, and notes the secrets and the unset variables that it
//! meets.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::known_secrets::KnownSecrets;
use super::template::{Piece, pieces};
use super::unsafe_variables::is_unsafe_for_servers;
use super::{SecretCommand, ServerDefinition, Transport, Variables};
use crate::Secret;
use crate::base::redact::{self, HIDDEN, Span};
use crate::ports::{Endpoint, Host, HttpEndpoint, HttpFlavor, StdioEndpoint, TlsSettings};

/// Node's timers, and so OpenClaw's, go no higher.
const LONGEST_TIMEOUT_MS: f64 = 2_147_000_000.0;

/// An endpoint, with its command line or URL in a form that is safe to show.
pub(super) struct ResolvedEndpoint {
    pub endpoint: Endpoint,
    pub launch: String,
}

pub(super) struct Resolver<'a> {
    definition: &'a ServerDefinition,
    variables: &'a Variables,
    host: &'a dyn Host,
    /// The placeholders that have no value, as written.
    pub unresolved: BTreeSet<String>,
    /// The commands whose outputs are needed. Their placeholders stay as written.
    pub commands: Vec<SecretCommand>,
    pub secrets: KnownSecrets,
}

impl<'a> Resolver<'a> {
    pub(super) fn new(
        definition: &'a ServerDefinition,
        variables: &'a Variables,
        host: &'a dyn Host,
    ) -> Self {
        Self {
            definition,
            variables,
            host,
            unresolved: BTreeSet::new(),
            commands: Vec::new(),
            secrets: KnownSecrets::default(),
        }
    }

    /// `None` with neither a command nor a URL. A command wins over a URL.
    pub(super) fn endpoint(&mut self) -> Option<ResolvedEndpoint> {
        let resolved = self.stdio().or_else(|| self.http());
        for secret in self.variables.network.proxy_secrets() {
            self.secrets.add_secret(&secret);
        }
        resolved
    }

    pub(super) fn uses_oauth(&self) -> bool {
        self.definition.fields().contains_key("auth")
    }

    pub(super) fn timeout(&self, key: &str, default: Duration) -> Duration {
        match self.definition.fields().get(key).and_then(Value::as_f64) {
            Some(milliseconds) => {
                Duration::from_millis(milliseconds.clamp(1.0, LONGEST_TIMEOUT_MS) as u64)
            }
            None => default,
        }
    }

    /// A typed field, which the schema has checked.
    pub(super) fn setting<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let mut value = self.definition.fields().get(key)?.clone();
        self.variables.expand_within(&mut value);
        serde_json::from_value(value).ok()
    }

    fn stdio(&mut self) -> Option<ResolvedEndpoint> {
        let command = self.text_field("command")?;
        let mut args = Vec::new();
        for arg in self.definition.args() {
            args.push(self.expand(arg));
            self.note_stored_values(arg);
        }
        let cwd = self.text_field("cwd");
        let launch = self.shown_command_line(&command, &args, cwd.as_deref());

        let mut env = Vec::new();
        let mut dropped_env = Vec::new();
        for (name, value) in self.definition.pairs("env") {
            if is_unsafe_for_servers(name) {
                dropped_env.push(name.to_owned());
            } else {
                env.push(self.expand_pair(name, &value));
            }
        }
        let endpoint = Endpoint::Stdio(StdioEndpoint {
            command: Secret::new(command),
            args: args.into_iter().map(Secret::new).collect(),
            inherited_env: self.inherited_env(&env),
            env,
            dropped_env,
            cwd: cwd.map(|cwd| self.host.locations().absolute(&cwd)),
        });
        Some(ResolvedEndpoint { endpoint, launch })
    }

    fn shown_command_line(&mut self, command: &str, args: &[String], cwd: Option<&str>) -> String {
        let mut words = vec![command];
        words.extend(args.iter().map(String::as_str));
        let mut shown = Vec::new();
        for (word, spans) in words.iter().zip(redact::spans_in_arguments(&words)) {
            self.note_secrets(word, &spans);
            shown.push(redact::replace_spans(word, &spans, |_| HIDDEN.into()));
        }
        if let Some(cwd) = cwd {
            shown.push(format!("(cwd={cwd})"));
        }
        self.secrets.hide_in(&shown.join(" "))
    }

    fn inherited_env(&self, own_env: &[(String, Secret)]) -> Vec<(String, Secret)> {
        let mut inherited = Vec::new();
        for (name, value) in self.host.inherited_variables() {
            inherited.push((name, Secret::new(value)));
        }
        for (name, value) in self.variables.network.iter() {
            // An inherited `https_proxy` would win over the entry's own `HTTPS_PROXY` in most
            // programs.
            let is_overridden = own_env
                .iter()
                .any(|(own, _)| own.eq_ignore_ascii_case(name));
            if !is_overridden {
                inherited.push((name.clone(), value.clone()));
            }
        }
        inherited
    }

    fn http(&mut self) -> Option<ResolvedEndpoint> {
        let url = self.text_field("url")?.trim().to_owned();
        let launch = self.secrets.hide_in(&redact::redact_url(&url));
        self.note_secrets(&url, &redact::spans_in_text(&url));

        let mut headers = Vec::new();
        for (name, value) in self.definition.pairs("headers") {
            let is_replaced_by_oauth =
                self.uses_oauth() && name.eq_ignore_ascii_case("authorization");
            if !is_replaced_by_oauth {
                headers.push(self.expand_pair(name, &value));
            }
        }
        let flavor = match self.setting("transport") {
            Some(Transport::StreamableHttp) => HttpFlavor::Streamable,
            Some(_) => HttpFlavor::Sse,
            None => HttpFlavor::Unstated,
        };
        let tls = TlsSettings {
            skip_verification: self.definition.flag("sslVerify") == Some(false),
            client_cert: self.path_field("clientCert"),
            client_key: self.path_field("clientKey"),
            network: self.variables.network.settings(),
        };
        let endpoint = Endpoint::Http(HttpEndpoint {
            url: Secret::new(url),
            flavor,
            headers,
            tls,
        });
        Some(ResolvedEndpoint { endpoint, launch })
    }

    fn text_field(&mut self, key: &str) -> Option<String> {
        let text = self.definition.text(key)?;
        Some(self.expand(text))
    }

    fn path_field(&mut self, key: &str) -> Option<PathBuf> {
        let path = self.text_field(key)?;
        Some(self.host.locations().absolute(&path))
    }

    /// One entry of `env` or `headers`.
    fn expand_pair(&mut self, name: &str, value: &str) -> (String, Secret) {
        let value = self.expand(value);
        self.note_secrets(&value, &redact::spans_in_pair(name, &value));
        self.secrets.add_possible_secret(&value);
        if name.trim().eq_ignore_ascii_case("cookie") {
            self.secrets.add_cookie_values(&value);
        }
        (name.to_owned(), Secret::new(value))
    }

    fn expand(&mut self, text: &str) -> String {
        for piece in pieces(text) {
            match piece {
                Piece::Reference(name) => match self.variables.get(name) {
                    Some(value) if redact::is_secret_key(name) => self.secrets.add_secret(&value),
                    Some(_) => {}
                    None => self.note_missing(name),
                },
                Piece::Foreign(placeholder) if self.is_mistaken(placeholder) => {
                    self.unresolved.insert(placeholder.into());
                }
                Piece::Foreign(_) | Piece::Literal(_) => {}
            }
        }
        self.variables.expand(text)
    }

    /// A stored secret can have any name, and servers often print their arguments.
    fn note_stored_values(&mut self, argument: &str) {
        for piece in pieces(argument) {
            if let Piece::Reference(name) = piece
                && self.variables.is_only_stored(name)
                && let Some(value) = self.variables.get(name)
                && !Path::new(&value).has_root()
            {
                self.secrets.add_possible_secret(&value);
            }
        }
    }

    fn note_missing(&mut self, name: &str) {
        match self.variables.command_for(name) {
            Some(command) if self.commands.contains(command) => {}
            Some(command) => self.commands.push(command.clone()),
            None => {
                self.unresolved.insert(format!("${{{name}}}"));
            }
        }
    }

    /// A command may be a shell with placeholders of its own.
    /// Nothing expands one in a URL or a header.
    fn is_mistaken(&self, placeholder: &str) -> bool {
        self.definition.text("command").is_none()
            || placeholder.starts_with("${env:")
            || placeholder.starts_with("${input:")
    }

    fn note_secrets(&mut self, text: &str, spans: &[Span]) {
        for span in spans {
            self.secrets.add_secret(&text[span.clone()]);
        }
    }
}
