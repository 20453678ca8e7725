//! Facts about addresses and header names.

use std::net::{IpAddr, Ipv4Addr};

use url::{Host, Url};

/// The URL's host, if it is an IP address.
pub(crate) fn ip_address_of(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(IpAddr::from(address).to_canonical()),
        Host::Domain(_) => None,
    }
}

/// The URL's host name without a final dot. It is empty for an IP address.
pub(crate) fn domain_of(url: &Url) -> &str {
    url.domain().unwrap_or_default().trim_end_matches('.')
}

/// Whether the text can name a header.
pub(crate) fn is_http_token(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c);
    !text.is_empty() && text.chars().all(is_allowed)
}

/// Whether the URL names this machine.
pub fn is_loopback(url: &Url) -> bool {
    match ip_address_of(url) {
        Some(address) => address.is_loopback(),
        None => domain_of(url) == "localhost",
    }
}

/// Whether the URL names this machine, a private or link-local network, or a Tailscale network.
pub fn is_private(url: &Url) -> bool {
    if is_loopback(url) {
        return true;
    }
    match ip_address_of(url) {
        Some(IpAddr::V4(address)) => {
            address.is_private() || address.is_link_local() || is_carrier_grade(address)
        }
        Some(IpAddr::V6(address)) => address.is_unique_local() || address.is_unicast_link_local(),
        None => domain_of(url).ends_with(".local") || domain_of(url).ends_with(".ts.net"),
    }
}

/// Tailscale takes its addresses from this range.
fn is_carrier_grade(address: Ipv4Addr) -> bool {
    matches!(address.octets(), [100, 64..=127, ..])
}

#[cfg(test)]
#[test]
fn tells_private_addresses_from_public_ones() {
    let is_private = |host: &str| is_private(&Url::parse(&format!("ws://{host}/")).unwrap());
    for host in [
        "localhost",
        "127.9.9.9",
        "[::1]",
        "10.0.0.1",
        "100.64.0.1",
        "[fd00::1]",
        "[::ffff:192.168.0.1]",
        "box.local",
        "a.b.ts.net.",
    ] {
        assert!(is_private(host), "{host}");
    }
    for host in [
        "192.0.2.1",
        "100.128.0.1",
        "[2001:db8::1]",
        "localhost.example",
        "ts.net.example",
    ] {
        assert!(!is_private(host), "{host}");
    }
}
