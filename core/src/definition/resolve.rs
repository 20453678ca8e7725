//! Turns an authored definition into a server that is ready to use.

use std::cmp::Reverse;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::schema::{self, Fault, Placeholders};
use super::{CodexSettings, OAuthSettings, ServerDefinition, ToolFilter, Transport};
use crate::base::redact::{self, HIDDEN};
use crate::base::text::command_for;
use crate::definition::Variables;
use crate::definition::template::{Piece, pieces};
use crate::definition::unsafe_variables::is_unsafe_for_servers;
use crate::ports::{Endpoint, Host, HttpEndpoint, HttpFlavor, StdioEndpoint, TlsSettings};
use crate::{Error, ErrorKind, Result, Secret};

const DEFAULT_REQUEST_TIMEOUT_MS: f64 = 60_000.0;
const DEFAULT_CONNECTION_TIMEOUT_MS: f64 = 30_000.0;
const LONGEST_TIMEOUT_MS: f64 = 2_147_000_000.0;
/// Hiding every `1` or `true` that a definition holds would leave no readable text.
const SHORTEST_SCRUBBED_SECRET: usize = 4;
const SHORTEST_SCRUBBED_VALUE: usize = 8;

/// A valid server with its variables expanded. It cannot be serialized, so an expanded secret cannot be saved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ResolvedServer {
    pub name: String,
    pub enabled: bool,
    /// `None` with neither a command nor a URL. To connect, use [`Self::connectable`].
    pub endpoint: Option<Endpoint>,
    /// The command line or URL, redacted. Empty with no endpoint.
    pub launch: String,
    pub request_timeout: Duration,
    pub connection_timeout: Duration,
    pub supports_parallel_tool_calls: bool,
    pub tool_filter: Option<ToolFilter>,
    pub codex: Option<CodexSettings>,
    /// Present when `auth` is `oauth` and the endpoint is HTTP.
    pub oauth: Option<OAuthSettings>,
    /// The placeholders that the endpoint needs and that have no value, as written.
    pub unresolved: Vec<String>,
    /// Advice on a key that would have given it an endpoint but for its letter case.
    miscased_endpoint: Option<String>,
    /// Longest first, so that no secret is left half hidden.
    secrets: Vec<Secret>,
}

impl ResolvedServer {
    pub(crate) fn new(
        name: &str,
        authored: &ServerDefinition,
        variables: &Variables,
        host: &dyn Host,
    ) -> Result<Self, Vec<Fault>> {
        let definition = authored.normalized();
        let faults = schema::server_faults(name, &definition, variables, Placeholders::Tolerate);
        if !faults.is_empty() {
            return Err(faults);
        }
        let mut resolver = Resolver {
            definition: &definition,
            variables,
            host,
            unresolved: vec![],
            secrets: vec![],
        };
        let (endpoint, launch) = resolver.stdio().or_else(|| resolver.http()).unzip();
        let uses_oauth = resolver.uses_oauth() && matches!(endpoint, Some(Endpoint::Http(_)));
        let mut server = Self {
            name: name.into(),
            enabled: definition.is_enabled(),
            endpoint,
            launch: String::new(),
            request_timeout: resolver.timeout("requestTimeoutMs", DEFAULT_REQUEST_TIMEOUT_MS),
            connection_timeout: resolver
                .timeout("connectionTimeoutMs", DEFAULT_CONNECTION_TIMEOUT_MS),
            supports_parallel_tool_calls: definition.flag("supportsParallelToolCalls")
                == Some(true),
            tool_filter: resolver.setting("toolFilter"),
            codex: resolver.setting("codex"),
            oauth: uses_oauth.then(|| resolver.setting("oauth").unwrap_or_default()),
            unresolved: resolver.unresolved,
            miscased_endpoint: (definition.miscased_keys().into_iter())
                .find(|(_, field)| matches!(*field, "command" | "url"))
                .map(|(key, field)| {
                    format!("Write \"{key}\" as \"{field}\", or run `openclaw-mcp doctor --fix`.")
                }),
            secrets: resolver.secrets,
        };
        server.unresolved.sort();
        server.unresolved.dedup();
        server.launch = launch.unwrap_or_default();
        server
            .secrets
            .sort_by_key(|secret| Reverse(secret.expose().len()));
        Ok(server)
    }

    pub(crate) fn transport(&self) -> Option<Transport> {
        self.endpoint.as_ref().map(|endpoint| match endpoint {
            Endpoint::Stdio(_) => Transport::Stdio,
            Endpoint::Http(HttpEndpoint {
                flavor: HttpFlavor::Streamable,
                ..
            }) => Transport::StreamableHttp,
            Endpoint::Http(_) => Transport::Sse,
        })
    }

    pub(crate) fn http(&self) -> Option<&HttpEndpoint> {
        match &self.endpoint {
            Some(Endpoint::Http(http)) => Some(http),
            _ => None,
        }
    }

    /// Whether the filter lets this tool, named as its server names it, be listed and called.
    pub(crate) fn allows_tool(&self, tool: &str) -> bool {
        self.tool_filter
            .as_ref()
            .is_none_or(|filter| filter.allows(tool))
    }

    /// The endpoint, unless there is none or it would send a placeholder in place of a value.
    pub(crate) fn connectable(&self) -> Result<&Endpoint> {
        let name = &self.name;
        let Some(endpoint) = &self.endpoint else {
            let set = || format!("Give it one with `{} JSON`.", command_for("set", name, ""));
            let hint = self.miscased_endpoint.clone().unwrap_or_else(set);
            return Err(Error::new(
                ErrorKind::InvalidConfig,
                format!("\"{name}\" has neither a command nor a url."),
            )
            .with_hint(hint));
        };
        if self.unresolved.is_empty() {
            return Ok(endpoint);
        }
        let is_misspelt =
            |placeholder: &String| matches!(pieces(placeholder)[..], [Piece::Foreign(_)]);
        let hint = if self.unresolved.iter().any(is_misspelt) {
            "Write a reference as ${NAME}, in capitals and with no prefix."
        } else {
            "Set it in the environment, or in the .env file of OpenClaw's state directory."
        };
        let message = format!(
            "\"{name}\" needs {}, for which no value is set.",
            self.unresolved.join(", ")
        );
        Err(Error::new(ErrorKind::InvalidConfig, message).with_hint(hint))
    }

    /// Whether a connection that was made for the other serves this one.
    pub(crate) fn connects_like(&self, other: &Self) -> bool {
        (&self.endpoint, &self.oauth, &self.unresolved)
            == (&other.endpoint, &other.oauth, &other.unresolved)
    }

    /// Remarks on its tools, scrubbed, after one on the variables that it did not get.
    pub(crate) fn remarks_on(&self, tools: &[String]) -> Vec<String> {
        let dropped = match &self.endpoint {
            Some(Endpoint::Stdio(process)) if !process.dropped_env.is_empty() => {
                Some(super::oversights::dropped(&process.dropped_env))
            }
            _ => None,
        };
        dropped
            .into_iter()
            .chain(tools.iter().map(|remark| self.scrub(remark)))
            .collect()
    }

    /// Text from or about this server, without its own secrets or anything else that looks like one.
    pub(crate) fn scrub(&self, text: &str) -> String {
        redact::redact_text(&hide(text, &self.secrets))
    }
}

fn hide(text: &str, secrets: &[Secret]) -> String {
    secrets.iter().fold(text.into(), |text, secret| {
        text.replace(secret.expose(), HIDDEN)
    })
}

/// Expands one definition, noting the placeholders that stay and the secrets that appear.
struct Resolver<'a> {
    definition: &'a ServerDefinition,
    variables: &'a Variables,
    host: &'a dyn Host,
    unresolved: Vec<String>,
    secrets: Vec<Secret>,
}

impl Resolver<'_> {
    fn stdio(&mut self) -> Option<(Endpoint, String)> {
        let command = self.field("command")?;
        let args: Vec<String> = self
            .definition
            .args()
            .into_iter()
            .map(|arg| self.expand(arg))
            .collect();
        let cwd = self.field("cwd");
        let words: Vec<&str> = [&command]
            .into_iter()
            .chain(&args)
            .map(String::as_str)
            .collect();
        let shown = words
            .iter()
            .zip(redact::spans_in_arguments(&words))
            .map(|(word, spans)| self.redact(word, &spans));
        let line = shown
            .chain(cwd.as_ref().map(|cwd| format!("(cwd={cwd})")))
            .collect::<Vec<_>>()
            .join(" ");
        let launch = hide(&line, &self.secrets);

        let (dropped, env): (Vec<_>, Vec<_>) = self
            .definition
            .pairs("env")
            .into_iter()
            .partition(|(name, _)| is_unsafe_for_servers(name));
        let inherited = self.host.inherited_variables().into_iter();
        let endpoint = StdioEndpoint {
            command: Secret::new(command),
            args: args.into_iter().map(Secret::new).collect(),
            inherited_env: inherited
                .map(|(name, value)| (name, Secret::new(value)))
                .collect(),
            env: self.pairs(env),
            dropped_env: dropped.into_iter().map(|(name, _)| name.into()).collect(),
            cwd: cwd.map(|cwd| self.host.locations().absolute(&cwd)),
        };
        Some((Endpoint::Stdio(endpoint), launch))
    }

    fn http(&mut self) -> Option<(Endpoint, String)> {
        let url = self.field("url")?.trim().to_owned();
        let launch = hide(&redact::redact_url(&url), &self.secrets);
        self.redact(&url, &redact::spans_in_text(&url));
        let mut headers = self.definition.pairs("headers");
        headers
            .retain(|(name, _)| !(self.uses_oauth() && name.eq_ignore_ascii_case("authorization")));
        let mut path = |key| {
            self.field(key)
                .map(|path| self.host.locations().absolute(&path))
        };
        let (client_cert, client_key) = (path("clientCert"), path("clientKey"));
        let endpoint = HttpEndpoint {
            url: Secret::new(url),
            flavor: match self.setting("transport") {
                Some(Transport::StreamableHttp) => HttpFlavor::Streamable,
                Some(_) => HttpFlavor::Sse,
                None => HttpFlavor::Unstated,
            },
            headers: self.pairs(headers),
            tls: TlsSettings {
                skip_verification: self.definition.flag("sslVerify") == Some(false),
                client_cert,
                client_key,
            },
        };
        Some((Endpoint::Http(endpoint), launch))
    }

    fn uses_oauth(&self) -> bool {
        self.definition.0.contains_key("auth")
    }

    fn timeout(&self, key: &str, default_ms: f64) -> Duration {
        let milliseconds = self
            .definition
            .0
            .get(key)
            .and_then(Value::as_f64)
            .unwrap_or(default_ms);
        Duration::from_millis(milliseconds.clamp(1.0, LONGEST_TIMEOUT_MS) as u64)
    }

    /// A typed field, which the schema has checked.
    fn setting<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let mut value = self.definition.0.get(key)?.clone();
        self.variables.expand_within(&mut value);
        serde_json::from_value(value).ok()
    }

    fn field(&mut self, key: &str) -> Option<String> {
        self.definition.text(key).map(|text| self.expand(text))
    }

    fn pairs(&mut self, pairs: Vec<(&str, String)>) -> Vec<(String, Secret)> {
        let expand = |(name, value): (&str, String)| {
            let value = self.expand(&value);
            self.redact(&value, &redact::spans_in_pair(name, &value));
            self.note_secret(&value, SHORTEST_SCRUBBED_VALUE);
            (name.to_owned(), Secret::new(value))
        };
        pairs.into_iter().map(expand).collect()
    }

    fn expand(&mut self, text: &str) -> String {
        for piece in pieces(text) {
            match piece {
                Piece::Reference(name) => match self.variables.get(name) {
                    Some(value) if redact::is_secret_key(name) => {
                        self.note_secret(&value, SHORTEST_SCRUBBED_SECRET)
                    }
                    Some(_) => {}
                    None => self.unresolved.push(format!("${{{name}}}")),
                },
                Piece::Foreign(placeholder) if self.is_mistaken(placeholder) => {
                    self.unresolved.push(placeholder.into())
                }
                Piece::Foreign(_) | Piece::Literal(_) => {}
            }
        }
        self.variables.expand(text)
    }

    /// A command may be a shell with placeholders of its own; nothing expands one in a URL or a header.
    fn is_mistaken(&self, placeholder: &str) -> bool {
        self.definition.text("command").is_none()
            || placeholder.starts_with("${env:")
            || placeholder.starts_with("${input:")
    }

    fn redact(&mut self, text: &str, spans: &[redact::Span]) -> String {
        redact::replace_spans(text, spans, |secret| {
            self.note_secret(secret, SHORTEST_SCRUBBED_SECRET);
            HIDDEN.into()
        })
    }

    fn note_secret(&mut self, text: &str, shortest: usize) {
        if text.len() >= shortest && super::is_literal(text) {
            // A server may quote it within JSON or a URL.
            let (quoted, encoded) = (
                Value::from(text).to_string(),
                url::form_urlencoded::byte_serialize(text.as_bytes()),
            );
            let other_forms = [quoted[1..quoted.len() - 1].to_owned(), encoded.collect()];
            self.secrets.extend(
                other_forms
                    .into_iter()
                    .filter(|form| form != text)
                    .chain([text.into()])
                    .map(Secret::new),
            );
        }
    }
}

#[cfg(test)]
mod tests;
