//! Turns text into headers. Each counts as a secret, and no error quotes its value.

use http::{HeaderMap, HeaderName, HeaderValue};
use openclaw_mcp_core::ports::HttpEndpoint;
use openclaw_mcp_core::{Error, ErrorKind, Result};

/// The headers of a server's entry.
pub(crate) fn headers_of(endpoint: &HttpEndpoint) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (name, value) in &endpoint.headers {
        headers.append(header_name(name)?, header_value(name, value.expose())?);
    }
    Ok(headers)
}

/// Sets a header, in place of any other of that name.
pub(crate) fn set_header(headers: &mut HeaderMap, name: &str, value: &str) -> Result<()> {
    headers.insert(header_name(name)?, header_value(name, value)?);
    Ok(())
}

fn header_name(name: &str) -> Result<HeaderName> {
    name.trim()
        .parse()
        .map_err(|_| invalid_header(name, "name"))
}

fn header_value(name: &str, value: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::from_bytes(value.trim().as_bytes())
        .map_err(|_| invalid_header(name, "value"))?;
    value.set_sensitive(true);
    Ok(value)
}

fn invalid_header(name: &str, part: &str) -> Error {
    let message = format!("The header \"{name}\" has a {part} that HTTP does not allow.");
    Error::new(ErrorKind::InvalidConfig, message)
}
