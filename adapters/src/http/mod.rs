//! What all of our HTTP requests share: the clients, and how to read a response.

mod clients;
mod headers;
mod route;

use http::header::{LOCATION, WWW_AUTHENTICATE};
use openclaw_mcp_core::ports::{Challenge, HttpEndpoint};
use openclaw_mcp_core::{Error, ErrorKind, Result};
use reqwest::Response;
use rmcp::transport::auth::WWWAuthenticateParams;
use url::Url;

pub(crate) use self::clients::HttpClients;
pub(crate) use self::headers::{headers_of, set_header};
use self::route::failure;
pub(crate) use self::route::proxy_remark;

pub(crate) fn url_of(endpoint: &HttpEndpoint) -> Result<Url> {
    Url::parse(endpoint.url.expose()).map_err(|cause| {
        let message = format!("Its url is invalid: {cause}.");
        Error::new(ErrorKind::InvalidConfig, message)
    })
}

/// The body, or `None` if it is larger than `max_bytes` after decompression.
pub(crate) async fn body(mut response: Response, max_bytes: usize) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(failure)? {
        if bytes.len() + chunk.len() > max_bytes {
            return Ok(None);
        }
        bytes.extend_from_slice(&chunk);
        crate::system::workers::pause_after(chunk.len()).await;
    }
    Ok(Some(bytes))
}

/// The absolute URL in the response's `Location` header.
pub(crate) fn location(response: &Response) -> Option<Url> {
    let location = response.headers().get(LOCATION)?.to_str().ok()?;
    response.url().join(location).ok()
}

/// All of the response's `WWW-Authenticate` headers as one.
pub(crate) fn www_authenticate(response: &Response) -> String {
    let headers = response.headers().get_all(WWW_AUTHENTICATE);
    let values: Vec<&str> = headers
        .iter()
        .filter_map(|value| value.to_str().ok())
        .collect();
    values.join(", ")
}

/// What a refusal says about the token. `is_retry` becomes the challenge's field of that name.
pub(crate) fn challenge(response: &Response, is_retry: bool) -> Challenge {
    let params = WWWAuthenticateParams::parse(&www_authenticate(response), response.url());
    Challenge {
        lacks_scope: params.is_insufficient_scope(),
        scope: params.scope,
        resource_metadata_url: params.resource_metadata_url.map(Into::into),
        is_retry,
    }
}
