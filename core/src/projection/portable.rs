//! A server in the terms that all clients share.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use super::Omission;
use super::text::Text;
use crate::base::redact::spans_in_arguments;
use crate::base::secret::Secret;
use crate::definition::template::has_placeholder;
use crate::definition::{
    ApprovalMode, DEFAULT_CONNECTION_TIMEOUT, DEFAULT_REQUEST_TIMEOUT, ResolvedServer,
    ServerDefinition, Variables,
};
use crate::ports::{Endpoint, HttpFlavor, StdioEndpoint};

/// The names and values of `env` or `headers`.
pub(super) type Pairs = Vec<(String, Text)>;

/// How a server is reached.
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

/// A setting that some clients have no place for.
#[derive(Clone, Copy)]
pub(super) enum Setting {
    RequestTimeout,
    ConnectionTimeout,
    ParallelCalls,
    ToolFilter,
}

impl Setting {
    pub(super) const ALL: [Self; 4] = [
        Self::RequestTimeout,
        Self::ConnectionTimeout,
        Self::ParallelCalls,
        Self::ToolFilter,
    ];

    /// The setting's key in a definition.
    pub(super) fn key(self) -> &'static str {
        match self {
            Self::RequestTimeout => "requestTimeoutMs",
            Self::ConnectionTimeout => "connectionTimeoutMs",
            Self::ParallelCalls => "supportsParallelToolCalls",
            Self::ToolFilter => "toolFilter",
        }
    }
}

/// A server that is to be projected, both as it is saved and as it resolves.
pub(super) struct Chosen {
    /// The saved definition, in canonical keys.
    pub definition: ServerDefinition,
    pub server: ResolvedServer,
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
    /// A server with default settings.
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

    /// The server without its filter, or `None` if it has neither a command nor a URL.
    ///
    /// The settings that no client has a place for are added to `notes`.
    pub(super) fn of(
        chosen: &Chosen,
        variables: &Variables,
        notes: &mut Vec<Omission>,
    ) -> Option<Self> {
        let Chosen { definition, server } = chosen;
        let link = match server.endpoint.as_ref()? {
            Endpoint::Stdio(process) => {
                for name in &process.dropped_env {
                    let field = format!("env.{name}");
                    let reason = "The safety filter drops it.";
                    notes.push(Omission::of_field(&server.name, &field, reason));
                }
                stdio_link(definition, process, variables)?
            }
            Endpoint::Http(http) => {
                if http.tls.skip_verification {
                    let reason = "The client has no such setting, and will check the certificate.";
                    notes.push(Omission::of_field(&server.name, "sslVerify", reason));
                }
                Link::Http {
                    url: Text::single(definition.text("url")?.trim(), variables),
                    flavor: http.flavor,
                    headers: pairs(definition, "headers", &http.headers, variables),
                }
            }
        };
        // A timeout that the user did not set is left to the client's own default.
        let if_set = |setting: Setting, timeout: Duration| {
            let is_set = definition.fields().contains_key(setting.key());
            is_set.then_some(timeout.as_millis() as u64)
        };
        let codex = server.codex.as_ref();
        Some(Self {
            request_timeout_ms: if_set(Setting::RequestTimeout, server.request_timeout),
            connection_timeout_ms: if_set(Setting::ConnectionTimeout, server.connection_timeout),
            is_parallel: server.supports_parallel_tool_calls,
            approval: codex.and_then(|codex| codex.default_tools_approval_mode),
            ..Self::plain(&server.name, link)
        })
    }

    /// The one timeout for a client that limits both the start and a call with it, if either is set.
    pub(super) fn longer_timeout_ms(&self) -> Option<u64> {
        self.request_timeout_ms.or(self.connection_timeout_ms)?;
        let or_default =
            |set: Option<u64>, default: Duration| set.unwrap_or(default.as_millis() as u64);
        let request = or_default(self.request_timeout_ms, DEFAULT_REQUEST_TIMEOUT);
        let connection = or_default(self.connection_timeout_ms, DEFAULT_CONNECTION_TIMEOUT);
        Some(request.max(connection))
    }

    pub(super) fn uses(&self, setting: Setting) -> bool {
        match setting {
            Setting::RequestTimeout => self.request_timeout_ms.is_some(),
            Setting::ConnectionTimeout => self.connection_timeout_ms.is_some(),
            Setting::ParallelCalls => self.is_parallel,
            Setting::ToolFilter => self.filter.is_some(),
        }
    }

    /// Every string of the server that may refer to a variable.
    pub(super) fn texts(&self) -> Vec<&Text> {
        let mut texts = Vec::new();
        match &self.link {
            Link::Stdio {
                command,
                args,
                env,
                cwd,
            } => {
                texts.push(command);
                texts.extend(args);
                texts.extend(cwd);
                texts.extend(env.iter().map(|(_, text)| text));
            }
            Link::Http { url, headers, .. } => {
                texts.push(url);
                texts.extend(headers.iter().map(|(_, text)| text));
            }
        }
        texts
    }
}

fn stdio_link(
    definition: &ServerDefinition,
    process: &StdioEndpoint,
    variables: &Variables,
) -> Option<Link> {
    let authored_args = definition.args();
    let args = authored_args
        .iter()
        .zip(spans_in_arguments(&authored_args))
        .map(|(arg, secrets)| Text::with_secrets(arg, &secrets, variables))
        .collect();
    let cwd = definition.text("cwd").map(|cwd| match &process.cwd {
        // Another client would resolve `~` and a relative path differently.
        Some(absolute) if !has_placeholder(cwd) && !Path::new(cwd).has_root() => {
            Text::literal(&absolute.to_string_lossy())
        }
        _ => Text::single(cwd, variables),
    });
    Some(Link::Stdio {
        command: Text::single(definition.text("command")?, variables),
        args,
        env: pairs(definition, "env", &process.env, variables),
        cwd,
    })
}

/// The authored values of `env` or `headers`, for the names that the resolved server `kept`.
fn pairs(
    definition: &ServerDefinition,
    field: &str,
    kept: &[(String, Secret)],
    variables: &Variables,
) -> Pairs {
    let mut pairs = Pairs::new();
    for (name, value) in definition.pairs(field) {
        if kept.iter().any(|(kept_name, _)| kept_name == name) {
            pairs.push((name.into(), Text::of_pair(name, &value, variables)));
        }
    }
    pairs
}
