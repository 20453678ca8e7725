//! A server in the terms that all clients share, with its variable references still apart from its text.

use std::collections::BTreeSet;
use std::path::Path;

use super::Omission;
use crate::base::redact::{Span, is_secret_key, spans_in_arguments, spans_in_pair, spans_in_text};
use crate::definition::Variables;
use crate::definition::template::{Piece, has_placeholder, pieces};
use crate::definition::{ResolvedServer, is_literal};
use crate::ports::{Endpoint, HttpFlavor};
use crate::{ApprovalMode, ServerDefinition};

const NEVER_SECRET: [&str; 6] = ["HOME", "PATH", "USER", "TMPDIR", "USERPROFILE", "APPDATA"];

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Part {
    Literal(String),
    Variable(String),
}

/// One configured string.
#[derive(Clone, Default)]
pub(super) struct Text {
    pub parts: Vec<Part>,
    /// What it expands to, unless a variable in it is not set.
    pub value: Option<String>,
    /// Whether it holds a secret as written.
    pub has_literal_secret: bool,
    /// Whether it holds one once it is expanded.
    pub is_secret: bool,
}

impl Text {
    pub(super) fn literal(text: &str) -> Self {
        Self {
            parts: vec![Part::Literal(text.into())],
            value: Some(text.into()),
            ..Self::default()
        }
    }

    pub(super) fn secret(text: &str) -> Self {
        Self {
            has_literal_secret: true,
            is_secret: true,
            ..Self::literal(text)
        }
    }

    /// `secrets` are where its position says that secrets are. In `env` and `headers`, any variable may be one.
    pub(super) fn of(
        authored: &str,
        secrets: &[Span],
        is_pair: bool,
        variables: &Variables,
    ) -> Self {
        let part = |piece| match piece {
            Piece::Reference(name) => Part::Variable(name.into()),
            Piece::Literal(text) | Piece::Foreign(text) => Part::Literal(text.into()),
        };
        let mut text = Self {
            parts: pieces(authored).into_iter().map(part).collect(),
            ..Self::default()
        };
        let is_set = text.variables().all(|name| variables.get(name).is_some());
        text.value = is_set.then(|| variables.expand(authored));
        text.has_literal_secret = secrets
            .iter()
            .any(|span| is_literal(&authored[span.clone()]));
        text.is_secret = !secrets.is_empty()
            || text
                .variables()
                .any(|name| (is_pair && !NEVER_SECRET.contains(&name)) || is_secret_key(name))
            || text
                .value
                .as_ref()
                .is_some_and(|value| !spans_in_text(value).is_empty());
        text
    }

    pub(super) fn variables(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| {
            if let Part::Variable(name) = part {
                Some(name.as_str())
            } else {
                None
            }
        })
    }

    /// The variable, if the text is this prefix and one variable.
    pub(super) fn variable_after(&self, prefix: &str) -> Option<&str> {
        match &self.parts[..] {
            [Part::Variable(name)] if prefix.is_empty() => Some(name),
            [Part::Literal(start), Part::Variable(name)] if start == prefix => Some(name),
            _ => None,
        }
    }
}

pub(super) type Pairs = Vec<(String, Text)>;

pub(super) enum Link {
    Stdio {
        command: Text,
        args: Vec<Text>,
        env: Pairs,
        cwd: Option<Text>,
    },
    Http {
        url: Text,
        flavor: HttpFlavor,
        headers: Pairs,
    },
}

/// A tool filter without wildcards.
#[derive(Default)]
pub(super) struct ExactFilter {
    pub include: BTreeSet<String>,
    pub exclude: BTreeSet<String>,
}

pub(super) struct Portable {
    pub name: String,
    pub link: Link,
    pub request_timeout_ms: Option<u64>,
    pub connection_timeout_ms: Option<u64>,
    pub is_parallel: bool,
    pub approval: Option<ApprovalMode>,
    pub filter: Option<ExactFilter>,
}

impl Portable {
    pub(super) fn plain(name: &str, link: Link) -> Self {
        Self {
            name: name.into(),
            link,
            request_timeout_ms: None,
            connection_timeout_ms: None,
            is_parallel: false,
            approval: None,
            filter: None,
        }
    }

    /// `definition` is in canonical keys. What no client has a place for is noted.
    pub(super) fn of(
        definition: &ServerDefinition,
        server: &ResolvedServer,
        variables: &Variables,
        notes: &mut Vec<Omission>,
    ) -> Option<Self> {
        let mut note =
            |field: &str, reason: &str| notes.push(Omission::of_field(&server.name, field, reason));
        let single = |text: &str| Text::of(text, &spans_in_text(text), false, variables);
        let pairs = |field: &str, kept: &[(String, crate::Secret)]| -> Pairs {
            let authored = definition
                .pairs(field)
                .into_iter()
                .filter(|(name, _)| kept.iter().any(|(kept, _)| kept == name));
            authored
                .map(|(name, value)| {
                    (
                        name.into(),
                        Text::of(&value, &spans_in_pair(name, &value), true, variables),
                    )
                })
                .collect()
        };
        let link = match server.endpoint.as_ref()? {
            Endpoint::Stdio(process) => {
                process
                    .dropped_env
                    .iter()
                    .for_each(|name| note(&format!("env.{name}"), "The safety filter drops it."));
                let args = definition.args();
                // Another client would take `~` and a relative path differently.
                let cwd = |cwd: &str| match &process.cwd {
                    Some(absolute) if !has_placeholder(cwd) && !Path::new(cwd).has_root() => {
                        Text::literal(&absolute.to_string_lossy())
                    }
                    _ => single(cwd),
                };
                Link::Stdio {
                    command: single(definition.text("command")?),
                    args: args
                        .iter()
                        .zip(spans_in_arguments(&args))
                        .map(|(arg, secrets)| Text::of(arg, &secrets, false, variables))
                        .collect(),
                    env: pairs("env", &process.env),
                    cwd: definition.text("cwd").map(cwd),
                }
            }
            Endpoint::Http(http) => {
                if http.tls.skip_verification {
                    note(
                        "sslVerify",
                        "The client has no such setting, and will check the certificate.",
                    );
                }
                Link::Http {
                    url: single(definition.text("url")?.trim()),
                    flavor: http.flavor,
                    headers: pairs("headers", &http.headers),
                }
            }
        };
        let timeout = |key: &str, resolved: std::time::Duration| {
            definition
                .0
                .contains_key(key)
                .then_some(resolved.as_millis() as u64)
        };
        Some(Self {
            request_timeout_ms: timeout("requestTimeoutMs", server.request_timeout),
            connection_timeout_ms: timeout("connectionTimeoutMs", server.connection_timeout),
            is_parallel: server.supports_parallel_tool_calls,
            approval: server
                .codex
                .as_ref()
                .and_then(|codex| codex.default_tools_approval_mode),
            ..Self::plain(&server.name, link)
        })
    }

    pub(super) fn texts(&self) -> Vec<&Text> {
        match &self.link {
            Link::Stdio {
                command,
                args,
                env,
                cwd,
            } => [command]
                .into_iter()
                .chain(args)
                .chain(cwd)
                .chain(env.iter().map(|(_, text)| text))
                .collect(),
            Link::Http { url, headers, .. } => [url]
                .into_iter()
                .chain(headers.iter().map(|(_, text)| text))
                .collect(),
        }
    }
}
