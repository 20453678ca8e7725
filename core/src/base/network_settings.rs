//! The user's web proxies and certificate authorities, and which proxy a URL takes.

use std::hash::{Hash, Hasher};
use std::net::IpAddr;
use std::path::PathBuf;

use ipnet::IpNet;
use url::Url;

use super::network::{domain_of, ip_address_of};
use crate::Secret;

/// How this program's own HTTP requests leave the machine.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct NetworkSettings {
    /// PEM files, and directories of them, whose certificates are trusted beside the system's.
    pub extra_roots: Vec<PathBuf>,
    pub(crate) http_proxy: Option<Secret>,
    pub(crate) https_proxy: Option<Secret>,
    /// The value of `NO_PROXY`.
    pub(crate) no_proxy: String,
}

impl NetworkSettings {
    /// The URL of the proxy that a request must go through, or `None` if it goes directly.
    ///
    /// The URL always has a scheme. It may hold a password.
    pub fn proxy_for(&self, url: &Url) -> Option<Secret> {
        let proxy = match url.scheme() {
            "https" => self.https_proxy.as_ref()?,
            _ => self.http_proxy.as_ref()?,
        };
        let mut exceptions = self.no_proxy.split(|c: char| c == ',' || c.is_whitespace());
        if exceptions.any(|exception| matches_exception(exception, url)) {
            return None;
        }
        let address = proxy.expose().trim();
        if address.contains("://") {
            Some(Secret::new(address))
        } else {
            Some(Secret::new(format!("http://{address}")))
        }
    }
}

/// The proxies are left out, because a secret cannot be hashed. Equal settings still hash alike.
impl Hash for NetworkSettings {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.extra_roots.hash(hasher);
        self.no_proxy.hash(hasher);
    }
}

/// Whether one item of `NO_PROXY` covers the URL.
fn matches_exception(exception: &str, url: &Url) -> bool {
    if let Ok(range) = exception.parse::<IpNet>() {
        return ip_address_of(url).is_some_and(|address| range.contains(&address));
    }
    let (host, port) = split_port(exception);
    if port.is_some() && port != url.port_or_known_default() {
        return false;
    }
    if host == "*" {
        return true;
    }
    if let Ok(address) = host.trim_matches(['[', ']']).parse::<IpAddr>() {
        return ip_address_of(url) == Some(address.to_canonical());
    }
    let name = host.trim_start_matches('*').trim_matches('.');
    if name.is_empty() {
        return false;
    }
    match domain_of(url).strip_suffix(&name.to_ascii_lowercase()) {
        Some(subdomain) => subdomain.is_empty() || subdomain.ends_with('.'),
        None => false,
    }
}

fn split_port(exception: &str) -> (&str, Option<u16>) {
    // The end of a bare IPv6 address, as in `::1`, is no port.
    if exception.parse::<IpAddr>().is_err()
        && let Some((host, port)) = exception.rsplit_once(':')
        && let Ok(port) = port.parse()
    {
        return (host, Some(port));
    }
    (exception, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn goes_directly(no_proxy: &str, url: &str) -> bool {
        let settings = NetworkSettings {
            http_proxy: Some(Secret::new("proxy.example:3128")),
            https_proxy: Some(Secret::new("proxy.example:3128")),
            no_proxy: no_proxy.into(),
            ..NetworkSettings::default()
        };
        settings.proxy_for(&url.parse().unwrap()).is_none()
    }

    #[test]
    fn no_proxy_covers_names_addresses_ranges_and_ports() {
        for (no_proxy, url) in [
            ("*", "http://a.example"),
            ("other, A.example", "http://a.example:81"),
            ("other a.example", "http://sub.a.example."),
            (".a.example", "http://a.example"),
            ("*.a.example", "http://sub.a.example"),
            ("a.example:443", "https://a.example"),
            ("127.0.0.1:81", "http://127.0.0.1:81"),
            ("::1", "http://[::1]:81"),
            ("[::1]:81", "http://[::1]:81"),
            ("10.0.0.0/8", "http://10.1.2.3"),
        ] {
            assert!(goes_directly(no_proxy, url), "{no_proxy} for {url}");
        }
    }

    #[test]
    fn no_proxy_covers_nothing_else() {
        for (no_proxy, url) in [
            ("", "http://a.example"),
            (",.", "http://127.0.0.1"),
            ("a.example", "http://nota.example"),
            ("a.example:443", "http://a.example"),
            ("127.0.0.1:81", "http://127.0.0.1:82"),
            ("0.0.1", "http://127.0.0.1"),
            ("10.0.0.0/8", "http://11.1.2.3"),
        ] {
            assert!(!goes_directly(no_proxy, url), "{no_proxy} for {url}");
        }
    }
}
