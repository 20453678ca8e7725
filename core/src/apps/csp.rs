//! The content security policy of a view, from its resource's metadata.

use serde_json::Value;

const MAX_SOURCES: usize = 32;
const LONGEST_SOURCE: usize = 200;

/// Whether the text is one origin, perhaps with a wildcard for subdomains, and nothing that a policy would read more into.
fn is_origin(text: &str) -> bool {
    let Some((scheme, authority)) = text.split_once("://") else {
        return false;
    };
    let (host, port) = authority.split_once(':').unwrap_or((authority, "443"));
    let is_label = |label: &str| {
        !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    let is_host = host
        .strip_prefix("*.")
        .filter(|rest| rest.contains('.'))
        .unwrap_or(host)
        .split('.')
        .all(is_label);
    matches!(scheme, "https" | "http" | "wss" | "ws")
        && is_host
        && port.parse::<u16>().is_ok()
        && !port.starts_with('+')
        && text.len() <= LONGEST_SOURCE
}

fn origins<'a>(declared: &'a Value, key: &str) -> Vec<&'a str> {
    let listed = declared[key]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    listed
        .map(|origin| origin.trim_end_matches('/'))
        .filter(|origin| is_origin(origin))
        .take(MAX_SOURCES)
        .collect()
}

/// The `_meta.ui.csp` of a resource with only what [`content_security_policy`] would use.
pub(super) fn tidy(declared: &Value) -> Value {
    [
        "connectDomains",
        "resourceDomains",
        "frameDomains",
        "baseUriDomains",
    ]
    .into_iter()
    .map(|key| (key, origins(declared, key)))
    .filter(|(_, list)| !list.is_empty())
    .collect()
}

/// The policy for a resource's `_meta.ui.csp`. What it does not declare is closed, and whatever is not an origin is ignored.
pub fn content_security_policy(declared: &Value) -> String {
    let directive = |name: &str, own: &[&str], key: &str| match [own, &origins(declared, key)]
        .concat()
        .join(" ")
    {
        nothing if nothing.is_empty() => format!("{name} 'none'"),
        sources => format!("{name} {sources}"),
    };
    let inline = ["script-src", "style-src"]
        .map(|name| directive(name, &["'unsafe-inline'"], "resourceDomains"));
    let media = ["img-src", "font-src", "media-src"]
        .map(|name| directive(name, &["data:", "blob:"], "resourceDomains"));
    let others = [
        ("default-src", ""),
        ("connect-src", "connectDomains"),
        ("frame-src", "frameDomains"),
        ("base-uri", "baseUriDomains"),
        ("object-src", ""),
        ("form-action", ""),
    ];
    let closed = |(name, key): (&str, &str)| {
        if key.is_empty() {
            format!("{name} 'none'")
        } else {
            directive(name, &[], key)
        }
    };
    others
        .map(closed)
        .into_iter()
        .chain(inline)
        .chain(media)
        .collect::<Vec<_>>()
        .join("; ")
}
