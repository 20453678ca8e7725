//! Finds a server's authorization server (RFC 9728 and RFC 8414).

use openclaw_mcp_core::ports::{Discovery, HttpEndpoint};
use openclaw_mcp_core::text::without_secrets;
use openclaw_mcp_core::{Error, ErrorKind, Result, network};
use rmcp::transport::auth::{AuthError, AuthorizationManager, AuthorizationMetadata};
use serde_json::{Value, json};
use url::Url;

use super::MAX_RESPONSE_BYTES;
use crate::http as web;

fn failure(cause: AuthError) -> Error {
    let (kind, detail) = match &cause {
        AuthError::DiscoveryRequestFailed { source, .. } => (
            ErrorKind::Unavailable,
            format!(": {}", crate::tls::root_cause(&**source)),
        ),
        _ => (ErrorKind::Protocol, String::new()),
    };
    Error::new(
        kind,
        without_secrets(&format!(
            "Its OAuth provider cannot be found. {cause}{detail}."
        )),
    )
}

pub(super) async fn discover(
    client: reqwest::Client,
    server: &HttpEndpoint,
    resource_metadata_url: Option<&str>,
) -> Result<Discovery> {
    let mut url = web::url_of(server)?;
    let challenge = provoke_challenge(&client, server, url.clone()).await?;
    let challenge = challenge.or_else(|| {
        resource_metadata_url
            .map(|known| format!("Bearer resource_metadata={}", Value::from(known)))
    });
    let _ = (url.set_username(""), url.set_password(None));
    url.set_query(None);
    // A public server may not send us to an address of the local network. One on that network may.
    let manager = if network::is_private(&url) {
        AuthorizationManager::new_allowing_private_addresses(url.clone()).await
    } else {
        AuthorizationManager::new(url.clone()).await
    };
    let mut manager = manager.map_err(failure)?;
    manager.with_client(client.clone()).map_err(failure)?;
    manager.set_allow_missing_issuer(true);
    let metadata = match manager
        .resolve_metadata_from_challenge(challenge.as_deref())
        .await
    {
        Ok(resolution) => resolution.metadata,
        Err(mismatch) => despite_slash(&client, &mismatch)
            .await
            .ok_or_else(|| failure(mismatch))?,
    };
    let issuer = metadata
        .issuer
        .clone()
        .unwrap_or_else(|| format!("{}/", url.origin().ascii_serialization()));
    let mut stored = json!(metadata);
    if let Some(fields) = stored.as_object_mut() {
        // OpenClaw reads this back with a schema that wants these two, and no nulls.
        fields.retain(|_, value| !value.is_null());
        fields
            .entry("response_types_supported")
            .or_insert(json!(["code"]));
        fields.entry("issuer").or_insert(issuer.clone().into());
    }
    manager.set_metadata(metadata);
    Ok(Discovery {
        resource_metadata: json!({"resource": resource(&mut manager).await?, "authorization_servers": [issuer]}),
        authorization_server_url: issuer,
        authorization_server_metadata: stored,
        suggested_scopes: manager.select_initial_scopes(&[]).await,
    })
}

/// Many servers challenge only a POST, and some only one that is more than a handshake.
async fn provoke_challenge(
    client: &reqwest::Client,
    server: &HttpEndpoint,
    url: Url,
) -> Result<Option<String>> {
    let request = client
        .post(url)
        .header("accept", "application/json, text/event-stream")
        .json(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}));
    let request = server
        .headers
        .iter()
        .fold(request, |request, (name, value)| {
            request.header(name, value.expose())
        });
    let response = request.send().await.map_err(web::failure)?;
    Ok(Some(web::www_authenticate(&response)).filter(|challenge| !challenge.is_empty()))
}

/// The resource identifier that discovery found, which rmcp gives away only within an authorization URL.
async fn resource(manager: &mut AuthorizationManager) -> Result<Option<String>> {
    manager.configure_client_id("discovery").map_err(failure)?;
    let url = Url::parse(&manager.get_authorization_url(&[]).await.map_err(failure)?).ok();
    Ok(url.and_then(|url| {
        url.query_pairs()
            .find(|(name, _)| name == "resource")
            .map(|(_, value)| value.into_owned())
    }))
}

/// The metadata of an issuer with a path, whose name differs from the advertised one by a trailing slash alone.
async fn despite_slash(
    client: &reqwest::Client,
    mismatch: &AuthError,
) -> Option<AuthorizationMetadata> {
    let AuthError::AuthorizationServerMismatch {
        expected_issuer,
        received_issuer,
    } = mismatch
    else {
        return None;
    };
    let issuer = Url::parse(received_issuer).ok().filter(|_| {
        received_issuer.trim_end_matches('/') == expected_issuer.trim_end_matches('/')
    })?;
    let path = issuer.path().trim_end_matches('/');
    for candidate in [
        format!("/.well-known/oauth-authorization-server{path}"),
        format!("/.well-known/openid-configuration{path}"),
        format!("{path}/.well-known/openid-configuration"),
        "/.well-known/oauth-authorization-server".into(),
    ] {
        let body = web::body(
            client
                .get(issuer.join(&candidate).ok()?)
                .send()
                .await
                .ok()?,
            MAX_RESPONSE_BYTES,
        )
        .await
        .ok()??;
        let metadata = serde_json::from_slice::<AuthorizationMetadata>(&body).ok();
        if metadata
            .as_ref()
            .is_some_and(|metadata| metadata.issuer.as_ref() == Some(received_issuer))
        {
            return metadata;
        }
    }
    None
}
