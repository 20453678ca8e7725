//! A server on its way from a caller to the daemon, which starts it with the caller's values.
//!
//! This is the one form in which an expanded entry is serialized. It is never stored.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ResolvedServer;
use crate::Secret;
use crate::definition::known_secrets::KnownSecrets;
use crate::definition::{Guards, OAuthSettings, SandboxGuard, Sharing};
use crate::ports::{
    Endpoint, HttpEndpoint, HttpFlavor, Locations, NetworkSettings, StdioEndpoint, TlsSettings,
};

/// What can change without a new process.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ServerSettings {
    request_timeout: Duration,
    connection_timeout: Duration,
    supports_parallel_tool_calls: bool,
    /// Only the daemon can check the very process that takes a call.
    pin: Option<String>,
}

/// All else that it takes to start a server.
#[derive(Serialize, Deserialize)]
pub(crate) struct ServerLaunch {
    name: String,
    endpoint: PlainEndpoint,
    oauth: Option<OAuthSettings>,
    sandbox: Option<SandboxGuard>,
    callers_directory: Option<PathBuf>,
    sharing: Sharing,
    secrets: Vec<String>,
}

#[derive(Serialize, Deserialize)]
enum PlainEndpoint {
    Stdio {
        command: String,
        args: Vec<String>,
        inherited_env: Vec<(String, String)>,
        env: Vec<(String, String)>,
        dropped_env: Vec<String>,
        cwd: Option<PathBuf>,
    },
    Http {
        url: String,
        flavor: HttpFlavor,
        headers: Vec<(String, String)>,
        tls: PlainTls,
    },
}

#[derive(Serialize, Deserialize)]
struct PlainTls {
    skip_verification: bool,
    client_cert: Option<PathBuf>,
    client_key: Option<PathBuf>,
    extra_roots: Vec<PathBuf>,
    http_proxy: Option<String>,
    https_proxy: Option<String>,
    no_proxy: String,
}

impl ResolvedServer {
    pub(crate) fn settings(&self) -> ServerSettings {
        ServerSettings {
            request_timeout: self.request_timeout,
            connection_timeout: self.connection_timeout,
            supports_parallel_tool_calls: self.supports_parallel_tool_calls,
            pin: self.pin().map(Into::into),
        }
    }

    pub(crate) fn with_settings(mut self, settings: ServerSettings) -> Self {
        self.request_timeout = settings.request_timeout;
        self.connection_timeout = settings.connection_timeout;
        self.supports_parallel_tool_calls = settings.supports_parallel_tool_calls;
        if let Ok(guards) = &mut self.guards {
            guards.pin = settings.pin;
        }
        self
    }

    /// How to start this server's process in `directory`, or how to dial it.
    pub(crate) fn launch_in(
        &self,
        directory: Option<PathBuf>,
        locations: &Locations,
    ) -> crate::Result<ServerLaunch> {
        let mut endpoint = self.connectable()?.clone();
        let mut sandbox = self.sandbox().cloned();
        let mut callers_directory = None;
        if let Some(sandbox) = &mut sandbox {
            // A sandbox chooses the `cwd` itself, and opens paths by the caller's directory and home.
            callers_directory = directory;
            for path in sandbox
                .allow_read
                .iter_mut()
                .chain(&mut sandbox.allow_write)
            {
                *path = locations.absolute(path).to_string_lossy().into_owned();
            }
        } else if let Endpoint::Stdio(process) = &mut endpoint {
            process.cwd = directory;
        }
        let mut secrets = self.secrets.forms();
        if let Some(needed) = &self.needed_commands {
            secrets.extend(needed.outputs.forms());
        }
        Ok(ServerLaunch {
            name: self.name.clone(),
            endpoint: endpoint.into(),
            oauth: self.oauth.clone(),
            sandbox,
            callers_directory,
            sharing: self.sharing,
            secrets,
        })
    }
}

impl ServerLaunch {
    /// The server as the daemon has it. Filters and questions stay with each caller.
    pub(crate) fn into_server(self, settings: ServerSettings) -> ResolvedServer {
        let guards = Guards {
            sandbox: self.sandbox,
            pin: settings.pin,
            ..Guards::default()
        };
        ResolvedServer {
            name: self.name,
            enabled: true,
            endpoint: Some(self.endpoint.into()),
            launch: String::new(),
            request_timeout: settings.request_timeout,
            connection_timeout: settings.connection_timeout,
            supports_parallel_tool_calls: settings.supports_parallel_tool_calls,
            tool_filter: None,
            codex: None,
            guards: Ok(guards),
            sharing: self.sharing,
            callers_directory: self.callers_directory,
            oauth: self.oauth,
            unresolved: Vec::new(),
            obstacle: None,
            secrets: KnownSecrets::of_forms(&self.secrets),
            needed_commands: None,
        }
    }
}

// The way back names every field, so that a new one cannot be forgotten.
impl From<Endpoint> for PlainEndpoint {
    fn from(endpoint: Endpoint) -> Self {
        match endpoint {
            Endpoint::Stdio(process) => Self::Stdio {
                command: exposed(&process.command),
                args: process.args.iter().map(exposed).collect(),
                inherited_env: exposed_pairs(process.inherited_env),
                env: exposed_pairs(process.env),
                dropped_env: process.dropped_env,
                cwd: process.cwd,
            },
            Endpoint::Http(http) => Self::Http {
                url: exposed(&http.url),
                flavor: http.flavor,
                headers: exposed_pairs(http.headers),
                tls: http.tls.into(),
            },
        }
    }
}

impl From<PlainEndpoint> for Endpoint {
    fn from(plain: PlainEndpoint) -> Self {
        match plain {
            PlainEndpoint::Stdio {
                command,
                args,
                inherited_env,
                env,
                dropped_env,
                cwd,
            } => Self::Stdio(StdioEndpoint {
                command: Secret::new(command),
                args: args.into_iter().map(Secret::new).collect(),
                inherited_env: secret_pairs(inherited_env),
                env: secret_pairs(env),
                dropped_env,
                cwd,
            }),
            PlainEndpoint::Http {
                url,
                flavor,
                headers,
                tls,
            } => Self::Http(HttpEndpoint {
                url: Secret::new(url),
                flavor,
                headers: secret_pairs(headers),
                tls: tls.into(),
            }),
        }
    }
}

impl From<TlsSettings> for PlainTls {
    fn from(tls: TlsSettings) -> Self {
        Self {
            skip_verification: tls.skip_verification,
            client_cert: tls.client_cert,
            client_key: tls.client_key,
            extra_roots: tls.network.extra_roots,
            http_proxy: tls.network.http_proxy.as_ref().map(exposed),
            https_proxy: tls.network.https_proxy.as_ref().map(exposed),
            no_proxy: tls.network.no_proxy,
        }
    }
}

impl From<PlainTls> for TlsSettings {
    fn from(plain: PlainTls) -> Self {
        Self {
            skip_verification: plain.skip_verification,
            client_cert: plain.client_cert,
            client_key: plain.client_key,
            network: NetworkSettings {
                extra_roots: plain.extra_roots,
                http_proxy: plain.http_proxy.map(Secret::new),
                https_proxy: plain.https_proxy.map(Secret::new),
                no_proxy: plain.no_proxy,
            },
        }
    }
}

fn exposed(secret: &Secret) -> String {
    secret.expose().to_owned()
}

fn exposed_pairs(pairs: Vec<(String, Secret)>) -> Vec<(String, String)> {
    let expose = |(name, value)| (name, exposed(&value));
    pairs.into_iter().map(expose).collect()
}

fn secret_pairs(pairs: Vec<(String, String)>) -> Vec<(String, Secret)> {
    let wrap = |(name, value): (String, String)| (name, Secret::new(value));
    pairs.into_iter().map(wrap).collect()
}
