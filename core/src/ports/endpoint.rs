//! How to reach one server, with every variable expanded.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::NetworkSettings;
use crate::Secret;

/// A process to start or a URL to call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Endpoint {
    /// A child process that speaks on its standard streams.
    Stdio(StdioEndpoint),
    /// A server behind a URL.
    Http(HttpEndpoint),
}

/// A process to start. It gets `inherited_env`, then `env`, and no other variable.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StdioEndpoint {
    /// The program, never a shell command line.
    pub command: Secret,
    /// Its arguments.
    pub args: Vec<Secret>,
    /// The variables that it takes from this process.
    pub inherited_env: Vec<(String, Secret)>,
    /// The variables of its definition that passed the safety filter.
    pub env: Vec<(String, Secret)>,
    /// The names of those that did not.
    pub dropped_env: Vec<String>,
    /// Its absolute working directory, if the definition sets one.
    pub cwd: Option<PathBuf>,
}

impl StdioEndpoint {
    /// The `PATH` in which the command is looked up: the server's own, else the inherited one.
    pub fn search_path(&self) -> Option<&str> {
        let mut variables = self.env.iter().chain(&self.inherited_env);
        variables
            .find(|(name, _)| name.eq_ignore_ascii_case("PATH"))
            .map(|(_, value)| value.expose())
    }
}

/// Which HTTP transport a server speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum HttpFlavor {
    /// Streamable HTTP.
    Streamable,
    /// The legacy HTTP+SSE transport.
    Sse,
    /// The definition does not say: try SSE, then streamable HTTP.
    Unstated,
}

/// A URL to call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HttpEndpoint {
    /// The URL as configured, trimmed and not normalized.
    pub url: Secret,
    /// Its transport.
    pub flavor: HttpFlavor,
    /// Headers for every request. Under OAuth there is no `Authorization` among them.
    pub headers: Vec<(String, Secret)>,
    /// How to secure the connection.
    pub tls: TlsSettings,
}

/// The TLS settings of one server.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct TlsSettings {
    /// Accept any certificate: `sslVerify` is `false`.
    pub skip_verification: bool,
    /// The absolute path of the PEM client certificate.
    pub client_cert: Option<PathBuf>,
    /// The absolute path of its PEM key.
    pub client_key: Option<PathBuf>,
    /// The user's proxies and certificate authorities, which apply to every origin.
    pub network: NetworkSettings,
}

impl TlsSettings {
    /// The settings for any origin but the server's own: certificates are checked, and ours is not
    /// shown.
    #[must_use]
    pub fn for_other_origin(&self) -> Self {
        Self {
            network: self.network.clone(),
            ..Self::default()
        }
    }
}
