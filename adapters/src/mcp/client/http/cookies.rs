//! The cookies of one connection, by which load balancers keep a session on one machine.

use std::collections::{HashMap, HashSet};

use http::header::{COOKIE, SET_COOKIE};
use http::{HeaderMap, HeaderValue};
use openclaw_mcp_core::internal::sync::Guarded;
use reqwest::Response;
use reqwest::cookie::{CookieStore, Jar};
use url::{Origin, Url};

/// Past this many different cookies, the older ones are forgotten.
const MAX_COOKIES: usize = 128;
/// A longer `Set-Cookie` header is ignored, as in a browser.
const MAX_COOKIE_BYTES: usize = 4096;

/// Unlike in a browser, a cookie never goes to another port or subdomain than it came from.
#[derive(Default)]
pub(super) struct Cookies(Guarded<Store>);

#[derive(Default)]
struct Store {
    jars: HashMap<Origin, Jar>,
    /// The jars cannot be counted, so this lists what went into them.
    seen: HashSet<CookieKey>,
}

#[derive(PartialEq, Eq, Hash)]
struct CookieKey {
    origin: Origin,
    name: String,
    domain: Option<String>,
    path: String,
}

impl Cookies {
    /// Keeps the cookies that the response sets.
    pub(super) fn store(&self, response: &Response) {
        if !response.headers().contains_key(SET_COOKIE) {
            return;
        }
        let url = response.url();
        let mut store = self.0.lock();
        if store.seen.len() >= MAX_COOKIES {
            tracing::warn!("a server sets too many cookies, so the older ones are forgotten");
            *store = Store::default();
        }
        store
            .seen
            .extend(response.cookies().map(|cookie| CookieKey {
                origin: url.origin(),
                name: cookie.name().into(),
                domain: cookie.domain().map(Into::into),
                path: cookie.path().unwrap_or(url.path()).into(),
            }));
        let headers = response.headers().get_all(SET_COOKIE);
        let mut headers = headers
            .iter()
            .filter(|header| header.len() <= MAX_COOKIE_BYTES);
        let jar = store.jars.entry(url.origin()).or_default();
        jar.set_cookies(&mut headers, url);
    }

    /// Adds the cookies for the URL. They replace those of the same name in the entry's header.
    pub(super) fn add_to(&self, headers: &mut HeaderMap, url: &Url) {
        let Some(stored) = self.header_for(url) else {
            return;
        };
        let stored_names: Vec<&[u8]> = pairs_in(&stored).map(name_of).collect();
        let mut pairs = Vec::new();
        for configured in headers.get_all(COOKIE) {
            pairs
                .extend(pairs_in(configured).filter(|pair| !stored_names.contains(&name_of(pair))));
        }
        pairs.extend(pairs_in(&stored));
        if let Ok(mut merged) = HeaderValue::from_bytes(&pairs.join(&b"; "[..])) {
            merged.set_sensitive(true);
            headers.insert(COOKIE, merged);
        }
    }

    fn header_for(&self, url: &Url) -> Option<HeaderValue> {
        let store = self.0.lock();
        if store.jars.is_empty() {
            return None;
        }
        store.jars.get(&url.origin())?.cookies(url)
    }
}

fn pairs_in(header: &HeaderValue) -> impl Iterator<Item = &[u8]> {
    let pairs = header.as_bytes().split(|byte| *byte == b';');
    pairs
        .map(<[u8]>::trim_ascii)
        .filter(|pair| !pair.is_empty())
}

fn name_of(pair: &[u8]) -> &[u8] {
    pair.split(|byte| *byte == b'=').next().unwrap_or(pair)
}
