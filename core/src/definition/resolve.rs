//! A server that is ready to use: valid, and with its variables expanded.

mod command_outputs;
mod for_daemon;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use self::command_outputs::{needs_output_in_url, output_in_login_url};
pub(crate) use self::for_daemon::{ServerLaunch, ServerSettings};
use super::known_secrets::KnownSecrets;
use super::resolver::Resolver;
use super::schema::{self, Fault, Placeholders};
use super::secret_command::NeededCommands;
use super::template::{Piece, pieces};
use super::{
    CodexSettings, Guards, OAuthSettings, SandboxGuard, ServerDefinition, Sharing, ToolFilter,
    Transport, Variables,
};
use crate::base::redact;
use crate::ports::{
    Endpoint, GuardAction, HttpEndpoint, HttpFlavor, Ports, ServerAction, StdioEndpoint,
};
use crate::{Error, ErrorKind, Result};

pub(crate) const DEFAULT_REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
pub(crate) const DEFAULT_CONNECTION_TIMEOUT: Duration = Duration::from_secs(30);

/// A valid server with its variables expanded.
/// It cannot be serialized, so an expanded secret cannot be saved.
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
    /// With the sandbox's paths expanded. Damaged guards are an error here, and an obstacle to connecting.
    pub guards: Result<Guards>,
    /// A damaged setting is an obstacle to connecting.
    pub sharing: Sharing,
    /// In a daemon, the working directory of the caller that has started a sandboxed server.
    pub callers_directory: Option<PathBuf>,
    /// Present when `auth` is `oauth` and the endpoint is HTTP.
    pub oauth: Option<OAuthSettings>,
    /// The placeholders that the endpoint needs and that have no value, as written.
    pub unresolved: Vec<String>,
    /// Why no connection can be tried. It is `None` only if there is an endpoint.
    obstacle: Option<Error>,
    secrets: KnownSecrets,
    needed_commands: Option<NeededCommands>,
}

impl ResolvedServer {
    pub(crate) fn new(
        name: &str,
        authored: &ServerDefinition,
        variables: &Variables,
        ports: &Ports,
    ) -> Result<Self, Vec<Fault>> {
        let definition = authored.normalized();
        let faults = schema::server_faults(name, &definition, variables, Placeholders::Tolerate);
        if !faults.is_empty() {
            return Err(faults);
        }
        let mut resolver = Resolver::new(&definition, variables, &*ports.host);
        let (endpoint, launch) = match resolver.endpoint() {
            Some(resolved) => (Some(resolved.endpoint), resolved.launch),
            None => (None, String::new()),
        };
        let oauth = match &endpoint {
            Some(Endpoint::Http(_)) if resolver.uses_oauth() => {
                Some(resolver.setting("oauth").unwrap_or_default())
            }
            _ => None,
        };
        let unresolved: Vec<String> = resolver.unresolved.iter().cloned().collect();
        let guards = definition
            .guards()
            .map(|guards| with_expanded_paths(guards, variables))
            .map_err(|cause| damaged_guards(name, &cause, ports));
        let sharing = definition.sharing();
        let obstacle = if endpoint.is_none() {
            Some(no_endpoint(name, &definition, ports))
        } else if let Err(damage) = &guards {
            Some(damage.clone())
        } else if let Err(damage) = &sharing {
            Some(damage.clone())
        } else if !unresolved.is_empty() {
            Some(unset_variables(name, &unresolved, variables))
        } else if oauth.is_some() && needs_output_in_url(&definition, variables) {
            Some(output_in_login_url(name))
        } else {
            None
        };
        let needed_commands = (!resolver.commands.is_empty()).then(|| NeededCommands {
            commands: resolver.commands.clone(),
            definition: authored.clone(),
            variables: Arc::new(variables.clone()),
            outputs: Arc::default(),
        });
        Ok(Self {
            name: name.into(),
            enabled: definition.is_enabled(),
            endpoint,
            launch,
            request_timeout: resolver.timeout("requestTimeoutMs", DEFAULT_REQUEST_TIMEOUT),
            connection_timeout: resolver.timeout("connectionTimeoutMs", DEFAULT_CONNECTION_TIMEOUT),
            supports_parallel_tool_calls: definition.flag("supportsParallelToolCalls")
                == Some(true),
            tool_filter: resolver.setting("toolFilter"),
            codex: resolver.setting("codex"),
            guards,
            sharing: sharing.unwrap_or(Sharing::Never),
            callers_directory: None,
            oauth,
            unresolved,
            obstacle,
            secrets: resolver.secrets,
            needed_commands,
        })
    }

    pub(crate) fn transport(&self) -> Option<Transport> {
        let transport = match self.endpoint.as_ref()? {
            Endpoint::Stdio(_) => Transport::Stdio,
            Endpoint::Http(http) if http.flavor == HttpFlavor::Streamable => {
                Transport::StreamableHttp
            }
            Endpoint::Http(_) => Transport::Sse,
        };
        Some(transport)
    }

    pub(crate) fn http(&self) -> Option<&HttpEndpoint> {
        match &self.endpoint {
            Some(Endpoint::Http(http)) => Some(http),
            _ => None,
        }
    }

    pub(crate) fn stdio(&self) -> Option<&StdioEndpoint> {
        match &self.endpoint {
            Some(Endpoint::Stdio(process)) => Some(process),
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
        if let Some(obstacle) = &self.obstacle {
            return Err(obstacle.clone());
        }
        self.endpoint
            .as_ref()
            .ok_or_else(|| no_command_or_url(&self.name))
    }

    /// Whether a connection that was made for the other server serves this one.
    pub(crate) fn connects_like(&self, other: &Self) -> bool {
        self.endpoint == other.endpoint
            && self.oauth == other.oauth
            && self.unresolved == other.unresolved
            && self.needed_commands == other.needed_commands
            && self.guards.is_ok() == other.guards.is_ok()
            && self.sandbox() == other.sandbox()
            && self.pin().is_some() == other.pin().is_some()
    }

    /// The digest of its pin, if it is pinned.
    pub(crate) fn pin(&self) -> Option<&str> {
        self.guards.as_ref().ok()?.pin.as_deref()
    }

    /// The sandbox that its process must run in.
    pub(crate) fn sandbox(&self) -> Option<&SandboxGuard> {
        self.guards.as_ref().ok()?.sandbox.as_ref()
    }

    /// A remark on the variables that it did not get, if any, and then these remarks without its
    /// secrets.
    pub(crate) fn remarks_on(&self, tool_remarks: &[String]) -> Vec<String> {
        let mut remarks = Vec::new();
        if let Some(process) = self.stdio()
            && !process.dropped_env.is_empty()
        {
            remarks.push(super::ignored::dropped_variables_remark(
                &process.dropped_env,
            ));
        }
        remarks.extend(tool_remarks.iter().map(|remark| self.scrub(remark)));
        remarks
    }

    /// Text from or about this server, without its own secrets or anything else that looks like
    /// one.
    pub(crate) fn scrub(&self, text: &str) -> String {
        redact::redact_text(&self.hide_own_secrets(text))
    }

    /// Whether the text holds a secret of this server's definition.
    pub(crate) fn has_secret_in(&self, text: &str) -> bool {
        let needed = self.needed_commands.as_ref();
        self.secrets.has_certain_in(text) || needed.is_some_and(|needed| needed.outputs.is_in(text))
    }

    /// The text without the secrets of this server's definition.
    /// What only looks like a secret stays.
    pub(crate) fn hide_own_secrets(&self, text: &str) -> String {
        match &self.needed_commands {
            Some(needed) => self.secrets.hide_in(&needed.outputs.hide_in(text)),
            None => self.secrets.hide_in(text),
        }
    }
}

fn with_expanded_paths(mut guards: Guards, variables: &Variables) -> Guards {
    if let Some(sandbox) = &mut guards.sandbox {
        for path in sandbox
            .allow_read
            .iter_mut()
            .chain(&mut sandbox.allow_write)
        {
            *path = variables.expand(path);
        }
    }
    guards
}

fn no_command_or_url(name: &str) -> Error {
    Error::new(
        ErrorKind::InvalidConfig,
        format!("\"{name}\" has neither a command nor a url."),
    )
}

fn damaged_guards(name: &str, cause: &Error, ports: &Ports) -> Error {
    let message = format!("\"{name}\" is blocked, as its guards cannot be read. {cause}");
    let action = GuardAction::MendGuards {
        server: name.into(),
    };
    Error::new(ErrorKind::InvalidConfig, message).with_hint(ports.hint(action))
}

fn no_endpoint(name: &str, definition: &ServerDefinition, ports: &Ports) -> Error {
    let miscased = definition
        .miscased_keys()
        .into_iter()
        .find(|(_, field)| matches!(*field, "command" | "url"));
    let action = match miscased {
        Some((written, meant)) => ServerAction::RespellKey {
            written: written.into(),
            meant: meant.into(),
        },
        None => ServerAction::GiveEndpoint {
            server: name.into(),
        },
    };
    no_command_or_url(name).with_hint(ports.hint(action))
}

fn unset_variables(name: &str, placeholders: &[String], variables: &Variables) -> Error {
    let mut sentences = vec![format!(
        "\"{name}\" needs {}, for which no value is set.",
        placeholders.join(", ")
    )];
    let skipped_files = variables.remarks_on_skipped_files();
    let is_misspelt = |placeholder: &String| matches!(pieces(placeholder)[..], [Piece::Foreign(_)]);
    let hint = if placeholders.iter().any(is_misspelt) {
        "Write a reference as ${NAME}, in capitals and with no prefix."
    } else if skipped_files.is_empty() {
        "Set it in the environment, or in the .env file of OpenClaw's state directory."
    } else {
        "Have your password manager set it in the environment, or put it in a regular .env file."
    };
    sentences.extend(skipped_files);
    Error::new(ErrorKind::InvalidConfig, sentences.join(" ")).with_hint(hint)
}

#[cfg(test)]
mod tests;
