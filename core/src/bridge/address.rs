//! Finds the Gateway as OpenClaw does. The first URL that applies also decides where a secret may come from.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

use super::BridgeOptions;
use super::secrets::{Secrets, Source};
use crate::base::json::text_of;
use crate::base::network;
use crate::base::redact::redact_url;
use crate::config::Config;
use crate::ports::GatewayEndpoint;
use crate::{Error, ErrorKind, OpenClawMcp, Result, Secret};

const DEFAULT_PORT: u16 = 18789;
const MAX_CERTIFICATE_BYTES: u64 = 1 << 20;
const ENV_TOKEN: Source = Source::Variable("OPENCLAW_GATEWAY_TOKEN");
const ENV_PASSWORD: Source = Source::Variable("OPENCLAW_GATEWAY_PASSWORD");
const AUTH_TOKEN: Source = Source::Setting("auth", "token");
const AUTH_PASSWORD: Source = Source::Setting("auth", "password");
const REMOTE_TOKEN: Source = Source::Setting("remote", "token");
const REMOTE_PASSWORD: Source = Source::Setting("remote", "password");

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidConfig, message)
}

impl OpenClawMcp {
    pub(crate) async fn gateway_endpoint(
        &self,
        options: &BridgeOptions,
        scopes: Vec<&'static str>,
    ) -> Result<GatewayEndpoint> {
        let given = |text: &Option<String>| {
            text.as_deref()
                .map(str::trim)
                .filter(|text| !text.is_empty())
                .map(Secret::new)
        };
        let (url, token, password) = (
            given(&options.url),
            given(&options.token),
            given(&options.password),
        );
        let mut endpoint = GatewayEndpoint {
            url: url.clone().unwrap_or(Secret::new("")),
            token,
            password,
            pinned_certificate: None,
            scopes,
        };
        if url.is_none() {
            self.complete_from_config(&self.unchecked_config().await?, &mut endpoint)
                .await?;
        }
        let allows_any_name = self
            .ports
            .host
            .variable("OPENCLAW_ALLOW_INSECURE_PRIVATE_WS")
            .is_some_and(|value| value.trim() == "1");
        endpoint.url = Secret::new(checked_url(endpoint.url.expose(), allows_any_name)?);
        Ok(endpoint)
    }

    async fn complete_from_config(
        &self,
        config: &Config,
        endpoint: &mut GatewayEndpoint,
    ) -> Result<()> {
        let gateway = config
            .snapshot
            .document
            .get("gateway")
            .unwrap_or(&Value::Null);
        let expanded = |value: &Value| text_of(value).map(|text| config.variables.expand(text));
        let is_remote = gateway["mode"] == "remote";
        let remote_url = expanded(&gateway["remote"]["url"]).filter(|_| is_remote);
        let named_url = config
            .variables
            .get("OPENCLAW_GATEWAY_URL")
            .filter(|url| !url.trim().is_empty());
        if let Some(pin) = expanded(&gateway["remote"]["tlsFingerprint"]).filter(|_| is_remote) {
            endpoint.pinned_certificate = Some(fingerprint(&pin)?);
        }
        let (url, tokens, passwords): (String, &[Source], &[Source]) = match (named_url, remote_url)
        {
            (Some(url), _) => (url, &[ENV_TOKEN], &[ENV_PASSWORD]),
            (None, Some(url)) => (
                url,
                &[REMOTE_TOKEN, ENV_TOKEN, AUTH_TOKEN],
                &[ENV_PASSWORD, REMOTE_PASSWORD, AUTH_PASSWORD],
            ),
            (None, None) => {
                let has_tls = gateway["tls"]["enabled"] == true;
                endpoint.pinned_certificate = if has_tls {
                    Some(
                        self.own_certificate(expanded(&gateway["tls"]["certPath"]))
                            .await?,
                    )
                } else {
                    None
                };
                let url = format!(
                    "{}://127.0.0.1:{}",
                    if has_tls { "wss" } else { "ws" },
                    local_port(config, gateway)
                );
                // A secret of the kind that is not in use may be a reference that no longer resolves.
                let unless = |mode: &str, sources: &'static [Source]| {
                    if [mode, "none"]
                        .iter()
                        .any(|mode| gateway["auth"]["mode"] == *mode)
                    {
                        &[]
                    } else {
                        sources
                    }
                };
                (
                    url,
                    unless("password", &[AUTH_TOKEN, ENV_TOKEN, REMOTE_TOKEN]),
                    unless("token", &[AUTH_PASSWORD, ENV_PASSWORD, REMOTE_PASSWORD]),
                )
            }
        };
        endpoint.url = Secret::new(url);
        if endpoint.token.is_none() && endpoint.password.is_none() {
            let secrets = Secrets {
                config,
                ports: &self.ports,
            };
            (endpoint.token, endpoint.password) = match (
                secrets.first_of(tokens).await,
                secrets.first_of(passwords).await,
            ) {
                (Ok(Some(token)), Err(_)) => (Some(token), None),
                (Err(_), Ok(Some(password))) => (None, Some(password)),
                (token, password) => (token?, password?),
            };
        }
        Ok(())
    }

    /// A local Gateway is pinned to the certificate in its own file.
    async fn own_certificate(&self, configured: Option<String>) -> Result<[u8; 32]> {
        let locations = self.locations();
        let path = configured.map_or_else(
            || locations.state_dir.join("gateway/tls/gateway-cert.pem"),
            |path| locations.absolute(&path),
        );
        let pem = self
            .ports
            .host
            .read_text(&path, MAX_CERTIFICATE_BYTES)
            .await?
            .unwrap_or_default();
        let body = pem
            .split("-----BEGIN CERTIFICATE-----")
            .nth(1)
            .and_then(|rest| rest.split('-').next());
        let der = body.and_then(|body| {
            BASE64_STANDARD
                .decode(body.split_whitespace().collect::<String>())
                .ok()
        });
        der.map(|der| Sha256::digest(der).into()).ok_or_else(|| {
            invalid(format!(
                "The Gateway uses TLS, and {} holds no certificate.",
                path.display()
            ))
            .with_hint("Start the Gateway once, so that it makes one.")
        })
    }
}

fn local_port(config: &Config, gateway: &Value) -> u16 {
    let named = config
        .variables
        .get("OPENCLAW_GATEWAY_PORT")
        .and_then(|text| text.trim().rsplit(':').next()?.parse().ok());
    let configured = gateway["port"]
        .as_u64()
        .and_then(|port| port.try_into().ok());
    let profile = config
        .variables
        .get("OPENCLAW_PROFILE")
        .filter(|name| !["", "default"].contains(&name.trim().to_lowercase().as_str()));
    // Each profile has a port of its own, by the FNV-1a hash of its name.
    let hashed = profile.map(|name| {
        name.trim().bytes().fold(0x811c_9dc5_u32, |hash, byte| {
            (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
        })
    });
    [
        named,
        configured,
        hashed.map(|hash| 20_000 + (hash % 40_000) as u16),
    ]
    .into_iter()
    .flatten()
    .find(|port| *port > 0)
    .unwrap_or(DEFAULT_PORT)
}

fn fingerprint(text: &str) -> Result<[u8; 32]> {
    let digits = text
        .to_ascii_lowercase()
        .replace("sha256:", "")
        .replace([':', ' '], "");
    let bytes = hex::decode(digits)
        .ok()
        .and_then(|bytes| bytes.try_into().ok());
    bytes.ok_or_else(|| {
        invalid("gateway.remote.tlsFingerprint must be a SHA-256 hash, in 64 hex digits.")
    })
}

/// Without TLS a secret may travel only within a private network.
fn checked_url(text: &str, allows_any_name: bool) -> Result<String> {
    let text = text.trim();
    let url = Url::parse(
        &text
            .strip_prefix("http")
            .map_or_else(|| text.into(), |rest| format!("ws{rest}")),
    )
    .ok();
    let url = url.filter(|url| matches!(url.scheme(), "ws" | "wss"));
    let url = url.ok_or_else(|| {
        invalid("The Gateway's URL must start with ws:// or wss://.")
            .with_hint("A local one is usually ws://127.0.0.1:18789.")
    })?;
    if url.scheme() == "wss"
        || network::is_private(&url)
        || (allows_any_name && url.domain().is_some())
    {
        return Ok(url.into());
    }
    Err(Error::new(
        ErrorKind::Forbidden,
        format!("{} would carry the secret and the chats in the clear.", redact_url(url.as_str())),
    )
    .with_hint(
        "Use wss:// or an SSH tunnel. For a host name on a trusted network, set OPENCLAW_ALLOW_INSECURE_PRIVATE_WS=1.",
    ))
}
