//! The content security policy of a view, from its resource's metadata.

use serde::Serialize;
use serde_json::Value;

const MAX_ORIGINS: usize = 32;
const MAX_ORIGIN_BYTES: usize = 200;

/// The origins in a resource's `_meta.ui.csp`. Whatever is not an origin is left out.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DeclaredOrigins<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    connect_domains: Vec<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resource_domains: Vec<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    frame_domains: Vec<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    base_uri_domains: Vec<&'a str>,
}

impl<'a> DeclaredOrigins<'a> {
    pub(super) fn of(declared: &'a Value) -> Self {
        Self {
            connect_domains: origins_in(&declared["connectDomains"]),
            resource_domains: origins_in(&declared["resourceDomains"]),
            frame_domains: origins_in(&declared["frameDomains"]),
            base_uri_domains: origins_in(&declared["baseUriDomains"]),
        }
    }
}

fn origins_in(list: &Value) -> Vec<&str> {
    let Some(items) = list.as_array() else {
        return Vec::new();
    };
    items
        .iter()
        .filter_map(Value::as_str)
        .map(|text| text.trim_end_matches('/'))
        .filter(|text| is_origin(text))
        .take(MAX_ORIGINS)
        .collect()
}

/// Whether the text is exactly one origin, with nothing that a policy would read as more.
fn is_origin(text: &str) -> bool {
    let Some((scheme, authority)) = text.split_once("://") else {
        return false;
    };
    let has_valid_authority = match authority.split_once(':') {
        Some((host, port)) => is_host(host) && is_port(port),
        None => is_host(authority),
    };
    matches!(scheme, "https" | "http" | "wss" | "ws")
        && has_valid_authority
        && text.len() <= MAX_ORIGIN_BYTES
}

/// A wildcard may stand for subdomains, as in `*.example.com`, but not for all of `*.com`.
fn is_host(host: &str) -> bool {
    let name = match host.strip_prefix("*.") {
        Some(parent) if parent.contains('.') => parent,
        _ => host,
    };
    name.split('.').all(|label| {
        !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    })
}

fn is_port(port: &str) -> bool {
    // Rust's parser takes a leading plus, and browsers do not.
    port.parse::<u16>().is_ok() && !port.starts_with('+')
}

/// The policy for a resource's `_meta.ui.csp`.
///
/// What the resource does not declare is closed, and whatever is not an origin is ignored.
pub fn content_security_policy(declared: &Value) -> String {
    let origins = DeclaredOrigins::of(declared);
    let code = [&["'unsafe-inline'"][..], &origins.resource_domains].concat();
    let media = [&["data:", "blob:"][..], &origins.resource_domains].concat();
    let directives = [
        directive("default-src", &[]),
        directive("connect-src", &origins.connect_domains),
        directive("frame-src", &origins.frame_domains),
        directive("base-uri", &origins.base_uri_domains),
        directive("object-src", &[]),
        directive("form-action", &[]),
        directive("script-src", &code),
        directive("style-src", &code),
        directive("img-src", &media),
        directive("font-src", &media),
        directive("media-src", &media),
    ];
    directives.join("; ")
}

fn directive(name: &str, sources: &[&str]) -> String {
    if sources.is_empty() {
        format!("{name} 'none'")
    } else {
        format!("{name} {}", sources.join(" "))
    }
}
