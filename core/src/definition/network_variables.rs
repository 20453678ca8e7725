//! The variables that name the user's web proxy and certificate authorities.
//!
//! A server needs them to download or reach anything on a company network.
//! Variables that turn certificate checks off, or that hold a client's own key, are not among them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;

use crate::Secret;
use crate::ports::{Locations, NetworkSettings, StdioEndpoint};

/// Each holds the address of a proxy, which may have a password.
const PROXY_ADDRESSES: &[&str] = &[
    "ALL_PROXY",
    "FTP_PROXY",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NPM_CONFIG_HTTPS_PROXY",
    "NPM_CONFIG_PROXY",
    "PIP_PROXY",
];

/// Each holds the path of a file or directory with certificates.
const CERTIFICATE_PATHS: &[&str] = &[
    "AWS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "DENO_CERT",
    "GIT_PROXY_SSL_CAINFO",
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
    "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
    "HTTPLIB2_CA_CERTS",
    "NIX_SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "NPM_CONFIG_CAFILE",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
];

/// Each says when a proxy or the system's certificates are used.
const SWITCHES: &[&str] = &[
    "DENO_TLS_CA_STORE",
    "NO_PROXY",
    "NODE_USE_ENV_PROXY",
    "NODE_USE_SYSTEM_CA",
    "NPM_CONFIG_NOPROXY",
    "UV_NATIVE_TLS",
    "UV_SYSTEM_CERTS",
];

/// The network variables that are set, in upper or lower case.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct NetworkVariables {
    values: BTreeMap<String, Secret>,
}

impl NetworkVariables {
    /// Adds the variables of one source, unless an earlier source has set them in either letter
    /// case.
    pub(crate) fn add_source(
        &mut self,
        source: impl Fn(&str) -> Option<String>,
        locations: &Locations,
    ) {
        for name in [PROXY_ADDRESSES, CERTIFICATE_PATHS, SWITCHES].concat() {
            let spellings = [name.to_owned(), name.to_ascii_lowercase()];
            if spellings
                .iter()
                .any(|spelling| self.values.contains_key(spelling))
            {
                continue;
            }
            for spelling in spellings {
                let Some(mut value) = source(&spelling) else {
                    continue;
                };
                // The server may run in another directory, and does not expand `~`.
                let is_path = CERTIFICATE_PATHS.contains(&name) && !value.trim().is_empty();
                if is_path && !Path::new(&value).has_root() {
                    value = locations.absolute(&value).to_string_lossy().into_owned();
                }
                self.values.insert(spelling, Secret::new(value));
            }
        }
    }

    /// The variables for a process to inherit.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&String, &Secret)> {
        self.values.iter()
    }

    /// The password in each proxy's address, and the form in which a request sends it.
    pub(crate) fn proxy_secrets(&self) -> Vec<String> {
        let mut secrets = Vec::new();
        for (name, address) in &self.values {
            if PROXY_ADDRESSES.contains(&name.to_ascii_uppercase().as_str()) {
                secrets.extend(secrets_in(address.expose()));
            }
        }
        secrets
    }

    /// The settings for this program's own requests.
    pub(crate) fn settings(&self) -> NetworkSettings {
        let mut extra_roots = Vec::new();
        for name in ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"] {
            if let Some(file) = self.get(name) {
                extra_roots.push(file.expose().into());
            }
        }
        if let Some(directories) = self.get("SSL_CERT_DIR") {
            extra_roots.extend(std::env::split_paths(directories.expose()));
        }
        let all = self.get("ALL_PROXY");
        let http = self.get("HTTP_PROXY");
        // OpenClaw sends HTTPS requests to HTTP_PROXY too, if nothing else is set.
        let https = self.get("HTTPS_PROXY").or(all).or(http);
        NetworkSettings {
            extra_roots,
            http_proxy: http.or(all).cloned(),
            https_proxy: https.cloned(),
            no_proxy: self.get("NO_PROXY").map_or("", Secret::expose).into(),
        }
    }

    /// The value, unless it is blank. Lower case wins, as it does in curl and Node.
    fn get(&self, name: &str) -> Option<&Secret> {
        [name.to_ascii_lowercase(), name.to_owned()]
            .iter()
            .filter_map(|spelling| self.values.get(spelling))
            .find(|value| !value.expose().trim().is_empty())
    }
}

/// The files and directories of certificates that a process's variables name.
pub(crate) fn certificate_paths(process: &StdioEndpoint) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for (name, value) in process.inherited_env.iter().chain(&process.env) {
        if CERTIFICATE_PATHS.contains(&name.to_ascii_uppercase().as_str()) {
            paths.extend(std::env::split_paths(value.expose()));
        }
    }
    // A blank variable names nothing, and must not stand for the working directory.
    paths.retain(|path| !path.as_os_str().is_empty());
    paths
}

/// A URL parser would miss the password where the scheme is left out, or where it has a `/` that is not
/// escaped.
fn secrets_in(address: &str) -> Vec<String> {
    let after_scheme = address.split_once("://").map_or(address, |(_, rest)| rest);
    let Some((credentials, _host)) = after_scheme.rsplit_once('@') else {
        return Vec::new();
    };
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let decoded: Vec<u8> = percent_decode_str(&format!("{user}:{password}")).collect();
    // A user without a password is a token.
    let secret = if password.is_empty() { user } else { password };
    vec![secret.into(), BASE64_STANDARD.encode(decoded)]
}
