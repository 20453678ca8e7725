//! What the network allows: which addresses stay near this machine, and which names a header can have.

use std::net::{IpAddr, Ipv4Addr};

use url::{Host, Url};

fn address(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(IpAddr::from(address).to_canonical()),
        Host::Domain(_) => None,
    }
}

fn domain(url: &Url) -> &str {
    url.domain().unwrap_or_default().trim_end_matches('.')
}

/// Whether the text can name a header.
pub(crate) fn is_http_token(text: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c))
}

/// Whether the URL names this machine.
pub fn is_loopback(url: &Url) -> bool {
    address(url).map_or(domain(url) == "localhost", |address| address.is_loopback())
}

/// Whether it names this machine, a private or link-local network, or a tailnet.
pub fn is_private(url: &Url) -> bool {
    let is_carrier_grade = |address: Ipv4Addr| matches!(address.octets(), [100, 64..=127, ..]);
    is_loopback(url)
        || match address(url) {
            Some(IpAddr::V4(address)) => {
                address.is_private() || address.is_link_local() || is_carrier_grade(address)
            }
            Some(IpAddr::V6(address)) => {
                address.is_unique_local() || address.is_unicast_link_local()
            }
            None => [".local", ".ts.net"]
                .iter()
                .any(|ending| domain(url).ends_with(ending)),
        }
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
