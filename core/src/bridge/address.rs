//! Finds the Gateway as OpenClaw does.
//! The first URL that applies also decides where a secret may come from.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use url::Url;

use super::BridgeOptions;
use crate::base::network;
use crate::base::redact::redact_url;
use crate::base::text::non_blank;
use crate::base::tolerant::{or_default, text};
use crate::config::Config;
use crate::handle::OpenClawMcp;
use crate::ports::{BridgeAction, GatewayEndpoint};
use crate::{Error, ErrorKind, RawJson, Result, Secret};

const DEFAULT_PORT: u16 = 18789;
const MAX_CERTIFICATE_BYTES: u64 = 1 << 20;

/// A place where the Gateway's secret may be.
enum Source {
    Variable(&'static str),
    Setting(&'static [&'static str]),
}

const ENV_TOKEN: Source = Source::Variable("OPENCLAW_GATEWAY_TOKEN");
const ENV_PASSWORD: Source = Source::Variable("OPENCLAW_GATEWAY_PASSWORD");
const AUTH_TOKEN: Source = Source::Setting(&["gateway", "auth", "token"]);
const AUTH_PASSWORD: Source = Source::Setting(&["gateway", "auth", "password"]);
const REMOTE_TOKEN: Source = Source::Setting(&["gateway", "remote", "token"]);
const REMOTE_PASSWORD: Source = Source::Setting(&["gateway", "remote", "password"]);

/// The config's `gateway` section, without its secrets.
#[derive(Default, Deserialize)]
#[serde(default)]
struct GatewaySettings {
    #[serde(deserialize_with = "or_default")]
    mode: GatewayMode,
    #[serde(deserialize_with = "or_default")]
    port: u16,
    #[serde(deserialize_with = "or_default")]
    remote: RemoteSettings,
    #[serde(deserialize_with = "or_default")]
    tls: TlsSettings,
    #[serde(deserialize_with = "or_default")]
    auth: AuthSettings,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum GatewayMode {
    #[default]
    Local,
    Remote,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct RemoteSettings {
    #[serde(deserialize_with = "text")]
    url: Option<String>,
    #[serde(deserialize_with = "text")]
    tls_fingerprint: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct TlsSettings {
    #[serde(deserialize_with = "or_default")]
    enabled: bool,
    #[serde(deserialize_with = "text")]
    cert_path: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AuthSettings {
    #[serde(deserialize_with = "or_default")]
    mode: Option<AuthMode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum AuthMode {
    None,
    Token,
    Password,
}

impl GatewaySettings {
    fn of(config: &Config) -> Self {
        let section = config.snapshot.document.get("gateway");
        RawJson::of(&section).parse().unwrap_or_default()
    }
}

/// The Gateway that the config or the environment names, and where its secrets may be, in order.
struct Located {
    url: String,
    pinned_certificate: Option<[u8; 32]>,
    tokens: &'static [Source],
    passwords: &'static [Source],
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidConfig, message)
}

impl OpenClawMcp {
    pub(crate) async fn gateway_endpoint(
        &self,
        options: &BridgeOptions,
        scopes: Vec<&'static str>,
    ) -> Result<GatewayEndpoint> {
        let mut token = non_blank(options.token.as_deref()).map(Secret::new);
        let mut password = non_blank(options.password.as_deref()).map(Secret::new);
        let mut pinned_certificate = None;
        let url = match non_blank(options.url.as_deref()) {
            Some(url) => url.to_owned(),
            None => {
                let config = self.unchecked_config().await?;
                let located = locate(&config).await?;
                if token.is_none() && password.is_none() {
                    (token, password) = token_and_password(&config, &located).await?;
                }
                pinned_certificate = located.pinned_certificate;
                located.url
            }
        };
        let url = websocket_url(&url)?;
        self.check_secure(&url)?;
        Ok(GatewayEndpoint {
            url: Secret::new(url),
            token,
            password,
            pinned_certificate,
            scopes,
            headers: Vec::new(),
        })
    }

    /// Without TLS, a secret may travel only within a private network.
    fn check_secure(&self, url: &Url) -> Result<()> {
        let host = &self.ports.host;
        let trusts_host_names = host
            .variable("OPENCLAW_ALLOW_INSECURE_PRIVATE_WS")
            .is_some_and(|value| value.trim() == "1");
        let is_trusted_name = trusts_host_names && url.domain().is_some();
        if url.scheme() == "wss" || network::is_private(url) || is_trusted_name {
            return Ok(());
        }
        let url = redact_url(url.as_str());
        let message = format!("{url} would carry the secret and the chats in the clear.");
        Err(Error::new(ErrorKind::Forbidden, message).with_hint(
            "Use wss:// or an SSH tunnel. \
             For a host name on a trusted network, set OPENCLAW_ALLOW_INSECURE_PRIVATE_WS=1.",
        ))
    }
}

async fn locate(config: &Config) -> Result<Located> {
    let settings = GatewaySettings::of(config);
    let remote = match settings.mode {
        GatewayMode::Remote => &settings.remote,
        GatewayMode::Local => &RemoteSettings::default(),
    };
    let pinned_certificate = match &remote.tls_fingerprint {
        Some(text) => Some(fingerprint(&config.variables.expand(text))?),
        None => None,
    };
    let variable = config.variables.get("OPENCLAW_GATEWAY_URL");
    if let Some(url) = non_blank(variable.as_deref()) {
        return Ok(Located {
            url: url.into(),
            pinned_certificate,
            tokens: &[ENV_TOKEN],
            passwords: &[ENV_PASSWORD],
        });
    }
    if let Some(url) = &remote.url {
        return Ok(Located {
            url: config.variables.expand(url),
            pinned_certificate,
            tokens: &[REMOTE_TOKEN, ENV_TOKEN, AUTH_TOKEN],
            passwords: &[ENV_PASSWORD, REMOTE_PASSWORD, AUTH_PASSWORD],
        });
    }
    locate_on_this_machine(config, &settings).await
}

async fn locate_on_this_machine(config: &Config, settings: &GatewaySettings) -> Result<Located> {
    let port = local_port(config, settings);
    let mut located = Located {
        url: format!("ws://127.0.0.1:{port}"),
        pinned_certificate: None,
        tokens: &[AUTH_TOKEN, ENV_TOKEN, REMOTE_TOKEN],
        passwords: &[AUTH_PASSWORD, ENV_PASSWORD, REMOTE_PASSWORD],
    };
    if settings.tls.enabled {
        located.url = format!("wss://127.0.0.1:{port}");
        located.pinned_certificate = Some(local_certificate(config, &settings.tls).await?);
    }
    // A secret of the kind that is not in use may be a reference that no longer resolves.
    if let Some(AuthMode::Password | AuthMode::None) = settings.auth.mode {
        located.tokens = &[];
    }
    if let Some(AuthMode::Token | AuthMode::None) = settings.auth.mode {
        located.passwords = &[];
    }
    Ok(located)
}

/// One kind of secret that does not resolve is no error while the other kind is at hand.
async fn token_and_password(
    config: &Config,
    located: &Located,
) -> Result<(Option<Secret>, Option<Secret>)> {
    let token = first_secret(config, located.tokens).await;
    let password = first_secret(config, located.passwords).await;
    match (token, password) {
        (Ok(Some(token)), Err(_)) => {
            tracing::debug!("the Gateway's password does not resolve, so its token is used");
            Ok((Some(token), None))
        }
        (Err(_), Ok(Some(password))) => {
            tracing::debug!("the Gateway's token does not resolve, so its password is used");
            Ok((None, Some(password)))
        }
        (token, password) => Ok((token?, password?)),
    }
}

/// The first secret that is set.
/// A reference that does not resolve is an error, not a reason to try the next.
async fn first_secret(config: &Config, sources: &[Source]) -> Result<Option<Secret>> {
    for source in sources {
        let secret = match source {
            Source::Variable(name) => config.secret_in_variable(name),
            Source::Setting(path) => config
                .secret_at(path)
                .await
                .map_err(|error| error.with_hint(config.ports.hint(BridgeAction::GiveSecret)))?,
        };
        if secret.is_some() {
            return Ok(secret);
        }
    }
    Ok(None)
}

/// The hash of the certificate in a local Gateway's own file, to which the connection is pinned.
async fn local_certificate(config: &Config, tls: &TlsSettings) -> Result<[u8; 32]> {
    let host = &config.ports.host;
    let locations = host.locations();
    let path = match &tls.cert_path {
        Some(path) => locations.absolute(&config.variables.expand(path)),
        None => locations.state_dir.join("gateway/tls/gateway-cert.pem"),
    };
    let pem = host.read_text(&path, MAX_CERTIFICATE_BYTES).await?;
    let Some(certificate) = pem.as_deref().and_then(first_certificate) else {
        let path = path.display();
        let message = format!("The Gateway uses TLS, and {path} holds no certificate.");
        return Err(invalid(message).with_hint("Start the Gateway once, so that it makes one."));
    };
    Ok(Sha256::digest(certificate).into())
}

fn first_certificate(pem: &str) -> Option<Vec<u8>> {
    let (_, rest) = pem.split_once("-----BEGIN CERTIFICATE-----")?;
    let body = rest.split('-').next()?;
    let encoded: String = body.split_whitespace().collect();
    BASE64_STANDARD.decode(encoded).ok()
}

fn local_port(config: &Config, settings: &GatewaySettings) -> u16 {
    // The variable may hold `host:port`.
    if let Some(text) = config.variables.get("OPENCLAW_GATEWAY_PORT")
        && let Some(last_part) = text.trim().rsplit(':').next()
        && let Ok(port @ 1..) = last_part.parse::<u16>()
    {
        return port;
    }
    if settings.port > 0 {
        return settings.port;
    }
    let profile = config.variables.get("OPENCLAW_PROFILE");
    match non_blank(profile.as_deref()) {
        Some(name) if !name.eq_ignore_ascii_case("default") => port_of_profile(name),
        _ => DEFAULT_PORT,
    }
}

/// Each profile has a port of its own, by the FNV-1a hash of its name.
fn port_of_profile(name: &str) -> u16 {
    let mut hash = 0x811c_9dc5_u32;
    for byte in name.bytes() {
        hash = (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    }
    20_000 + (hash % 40_000) as u16
}

fn fingerprint(text: &str) -> Result<[u8; 32]> {
    let digits = text
        .to_ascii_lowercase()
        .replace("sha256:", "")
        .replace([':', ' '], "");
    let mut hash = [0; 32];
    match hex::decode_to_slice(digits, &mut hash) {
        Ok(()) => Ok(hash),
        Err(_) => Err(invalid(
            "gateway.remote.tlsFingerprint must be a SHA-256 hash, in 64 hex digits.",
        )),
    }
}

/// `http://` and `https://` stand for `ws://` and `wss://`.
pub(super) fn websocket_url(text: &str) -> Result<Url> {
    let text = text.trim();
    let parsed = match text.strip_prefix("http") {
        Some(rest) => Url::parse(&format!("ws{rest}")),
        None => Url::parse(text),
    };
    match parsed {
        Ok(url) if matches!(url.scheme(), "ws" | "wss") => Ok(url),
        _ => Err(
            invalid("The Gateway's URL must start with ws:// or wss://.")
                .with_hint("A local one is usually ws://127.0.0.1:18789."),
        ),
    }
}
