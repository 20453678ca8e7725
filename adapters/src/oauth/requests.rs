//! Builds the authorization URL and the token request.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use oauth2::PkceCodeChallenge;
use openclaw_mcp_core::ports::{Grant, OAuthClient};
use openclaw_mcp_core::{Error, ErrorKind, Result, Secret};
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::metadata::web_url;
use super::session::Body;

/// How a client's id and secret are written in a Basic header, before Base64.
#[derive(Clone, Copy)]
pub(super) enum BasicEncoding {
    /// Encoded as in a form, which RFC 6749 (2.3.1) requires.
    Form,
    /// As they are. OpenClaw sends them so, and some providers take nothing else.
    Plain,
}

/// A URL that the provider named. It may be opened in a browser, so it has to be a web address.
pub(super) fn endpoint(url: Option<&str>, name: &str) -> Result<Url> {
    url.and_then(web_url).ok_or_else(|| {
        let message = format!("Its OAuth provider names no usable {name}.");
        Error::new(ErrorKind::Protocol, message)
    })
}

pub(super) fn discovered_endpoint(client: &OAuthClient<'_>, name: &str) -> Result<Url> {
    let metadata = &client.discovery.authorization_server_metadata;
    endpoint(metadata.get(name).and_then(Value::as_str), name)
}

/// The URL for the browser, and its PKCE verifier.
pub(super) fn authorization_url(
    client: &OAuthClient<'_>,
    redirect_url: &str,
    scopes: &[String],
) -> Result<(String, Secret)> {
    let metadata = &client.discovery.authorization_server_metadata;
    if let Some(Value::Array(methods)) = metadata.get("code_challenge_methods_supported")
        && !methods.contains(&"S256".into())
    {
        let message = "Its OAuth provider does not offer PKCE with S256.";
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    if let Err(cause) = Url::parse(redirect_url) {
        let message = format!("The redirect URL is invalid: {cause}.");
        return Err(Error::new(ErrorKind::InvalidInput, message));
    }

    let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
    let mut url = discovered_endpoint(client, "authorization_endpoint")?;
    let mut query = url.query_pairs_mut();
    query.append_pair("response_type", "code");
    query.append_pair("client_id", &client.id);
    query.append_pair("state", &uuid::Uuid::new_v4().to_string());
    query.append_pair("code_challenge", challenge.as_str());
    query.append_pair("code_challenge_method", "S256");
    query.append_pair("redirect_uri", redirect_url);
    if !scopes.is_empty() {
        query.append_pair("scope", &scopes.join(" "));
    }
    if !client.omits_resource {
        query.append_pair("resource", client.resource.expose());
    }
    // OpenID Connect grants a refresh token only after a fresh consent.
    if scopes.iter().any(|scope| scope == "offline_access") {
        query.append_pair("prompt", "consent");
    }
    drop(query);
    Ok((url.into(), Secret::new(verifier.into_secret())))
}

/// A refresh names no scope, and so asks for all that the login was granted (RFC 6749, 6).
pub(super) fn token_request(
    client: &OAuthClient<'_>,
    grant: &Grant,
    encoding: BasicEncoding,
) -> Body {
    let mut form = form_urlencoded::Serializer::new(String::new());
    match grant {
        Grant::Code {
            code,
            verifier,
            redirect_url,
        } => {
            form.append_pair("grant_type", "authorization_code");
            form.append_pair("code", code.expose());
            form.append_pair("code_verifier", verifier.expose());
            form.append_pair("redirect_uri", redirect_url);
        }
        Grant::Refresh(token) => {
            form.append_pair("grant_type", "refresh_token");
            form.append_pair("refresh_token", token.expose());
        }
    }
    if !client.omits_resource {
        form.append_pair("resource", client.resource.expose());
    }
    let basic_credentials = basic_credentials(client, encoding);
    if basic_credentials.is_none() {
        form.append_pair("client_id", &client.id);
        if let Some(secret) = &client.secret {
            form.append_pair("client_secret", secret.expose());
        }
    }
    Body {
        content_type: "application/x-www-form-urlencoded",
        text: Secret::new(form.finish()),
        basic_credentials,
    }
}

/// Whether the client sends a Basic header that differs between the two encodings.
pub(super) fn basic_encoding_matters(client: &OAuthClient<'_>) -> bool {
    let encoded = basic_credentials(client, BasicEncoding::Form);
    encoded != basic_credentials(client, BasicEncoding::Plain)
}

/// `None` for a client that does not use a Basic header.
fn basic_credentials(client: &OAuthClient<'_>, encoding: BasicEncoding) -> Option<Secret> {
    if client.posts_secret {
        return None;
    }
    let secret = client.secret.as_ref()?;
    let encode = |text: &str| -> String {
        match encoding {
            BasicEncoding::Form => form_urlencoded::byte_serialize(text.as_bytes()).collect(),
            BasicEncoding::Plain => text.into(),
        }
    };
    let pair = format!("{}:{}", encode(&client.id), encode(secret.expose()));
    Some(Secret::new(BASE64_STANDARD.encode(pair)))
}
