//! The headers for an identity-aware proxy in front of a remote Gateway, from
//! `gateway.remote.edgeAuth`.

use std::sync::Arc;

use serde_json::Value;
use url::Url;

use super::address::websocket_url;
use crate::base::network::is_http_token;
use crate::base::text::excerpt;
use crate::config::Config;
use crate::ports::Ports;
use crate::{Error, ErrorKind, Result, Secret};

/// The WebSocket upgrade sets these headers itself, and all that start with `sec-websocket-`.
const UPGRADE_HEADERS: [&str; 4] = ["host", "connection", "upgrade", "content-length"];

fn invalid(problem: &str) -> Error {
    let message = format!("gateway.remote.edgeAuth {problem}.");
    Error::new(ErrorKind::InvalidConfig, message)
}

/// The headers to send to this URL.
/// They are resolved for each connection, since a proxy's tokens expire.
pub(super) async fn headers_for(ports: &Arc<Ports>, url: &Secret) -> Result<Vec<(String, Secret)>> {
    // A URL that the caller gave needs no config, so a damaged one must not stand in its way.
    let Ok(config) = Config::load(ports).await else {
        tracing::warn!("cannot read the config, so gateway.remote.edgeAuth is not sent");
        return Ok(Vec::new());
    };
    let url = websocket_url(url.expose())?;
    let names = match config.value_at(&["gateway", "remote", "edgeAuth"]) {
        None | Some(Value::Null) => return Ok(Vec::new()),
        Some(_) if !is_remote_gateway(&config, &url) => return Ok(Vec::new()),
        Some(Value::Object(headers)) => headers.keys(),
        Some(_) => return Err(invalid("must be an object of headers")),
    };
    if url.scheme() != "wss" {
        let error = invalid("is sent only over TLS");
        return Err(error.with_hint("Use wss:// in gateway.remote.url."));
    }
    let mut headers = Vec::new();
    for name in names {
        check_name(name)?;
        let path = ["gateway", "remote", "edgeAuth", name];
        match config.secret_at(&path).await? {
            Some(value) => headers.push((name.clone(), value)),
            None => return Err(invalid(&format!("has no value for {name}"))),
        }
    }
    Ok(headers)
}

/// Whether the URL is `gateway.remote.url`, apart from its query and a slash at the end.
fn is_remote_gateway(config: &Config, url: &Url) -> bool {
    let Some(Value::String(remote)) = config.value_at(&["gateway", "remote", "url"]) else {
        return false;
    };
    let Ok(remote) = websocket_url(&config.variables.expand(remote)) else {
        return false;
    };
    remote.origin() == url.origin()
        && remote.path().trim_end_matches('/') == url.path().trim_end_matches('/')
}

fn check_name(name: &str) -> Result<()> {
    let lower_case = name.to_ascii_lowercase();
    let is_reserved =
        UPGRADE_HEADERS.contains(&lower_case.as_str()) || lower_case.starts_with("sec-websocket-");
    if is_reserved || !is_http_token(name) {
        let name = excerpt(name, 80);
        return Err(invalid(&format!("cannot set a header named \"{name}\"")));
    }
    Ok(())
}
