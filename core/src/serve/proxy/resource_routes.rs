//! Which server each resource URI belongs to.
//!
//! A resource keeps its URI, since results link to it. Where two servers have the same one, the
//! later to list it offers it under an alias: `openclaw-mcp://<server>/<uri>`.

use std::collections::{HashMap, HashSet};

use super::lists::{JoinedList, ListedItem, key_of};
use crate::RawObject;
use crate::connections::{EnabledServer, ServerSet};
use crate::definition::glob_matches;
use crate::mcp::ListKind;

const ALIAS_SCHEME: &str = "openclaw-mcp://";
const MAX_CLAIMS: usize = 100_000;
const MAX_CLAIMED_BYTES: usize = 16 << 20;

/// The URI that reaches this server's resource, whoever else has the same one.
pub(super) fn alias(server: &EnabledServer, own_uri: &str) -> String {
    format!("{ALIAS_SCHEME}{}/{own_uri}", server.safe_name)
}

/// The server's prefix and its own URI, if the URI is an alias.
pub(super) fn parse_alias(uri: &str) -> Option<(&str, &str)> {
    uri.strip_prefix(ALIAS_SCHEME)?.split_once('/')
}

/// The names of servers, by URI or URI template.
#[derive(Default)]
pub(super) struct ResourceRoutes {
    listed: HashMap<String, String>,
    templates: HashMap<String, String>,
    /// The URIs that results have linked to, or clients subscribed to. They need not be listed.
    claimed: HashMap<String, String>,
    claimed_bytes: usize,
    /// The lists that were asked for, each by its method and its server.
    asked: HashSet<(&'static str, String)>,
}

impl ResourceRoutes {
    /// Makes a URI lead to this server from now on. Returns false if it belongs to another, or if
    /// there is no room to remember it.
    pub(super) fn claim(&mut self, uri: &str, server: &str) -> bool {
        if self.owner(uri).is_some_and(|owner| owner != server) {
            return false;
        }
        if self.claimed.contains_key(uri) {
            return true;
        }
        let bytes = self.claimed_bytes + uri.len();
        if self.claimed.len() >= MAX_CLAIMS || bytes > MAX_CLAIMED_BYTES {
            return false;
        }
        self.claimed.insert(uri.into(), server.into());
        self.claimed_bytes = bytes;
        true
    }

    /// Returns whether the server is asked for this list for the first time.
    pub(super) fn mark_asked(&mut self, kind: ListKind, server: &str) -> bool {
        self.asked.insert((kind.method, server.into()))
    }

    fn forget_removed(&mut self, servers: &ServerSet) {
        self.asked
            .retain(|(_, server)| servers.get(server).is_some());
        self.claimed.retain(|_, owner| servers.get(owner).is_some());
        self.claimed_bytes = self.claimed.keys().map(String::len).sum();
    }

    /// The name of the server that a URI or a URI template belongs to, if that is known.
    pub(super) fn owner(&self, uri: &str) -> Option<&String> {
        self.listed
            .get(uri)
            .or_else(|| self.templates.get(uri))
            .or_else(|| self.claimed.get(uri))
            .or_else(|| self.owner_by_template(uri))
    }

    /// Of several templates that match, the longest wins.
    fn owner_by_template(&self, uri: &str) -> Option<&String> {
        let mut matches = Vec::new();
        for (template, server) in &self.templates {
            let pattern = as_pattern(template);
            if glob_matches(&pattern, uri) {
                matches.push((pattern.len(), server));
            }
        }
        let (_, server) = matches.into_iter().max()?;
        Some(server)
    }

    /// Takes a new list of resources or templates, and gives it as clients are to see it.
    pub(super) fn update(
        &mut self,
        kind: ListKind,
        list: JoinedList,
        servers: &ServerSet,
    ) -> Vec<RawObject> {
        self.forget_removed(servers);
        for server in &list.servers {
            self.mark_asked(kind, server);
        }
        let key = key_of(kind);
        let owners = match kind {
            ListKind::RESOURCES => &mut self.listed,
            _ => &mut self.templates,
        };
        let items: Vec<(String, ListedItem)> = list
            .items
            .into_iter()
            .filter_map(|item| Some((item.fields.get(key)?, item)))
            .collect();

        // A URI stays with its server until that gives a list without it, or is removed.
        let still_listed: HashSet<(&str, &str)> = items
            .iter()
            .map(|(uri, item)| (uri.as_str(), item.server.name.as_str()))
            .collect();
        owners.retain(|uri, owner| {
            let is_silent = servers.get(owner).is_some() && !list.servers.contains(owner.as_str());
            is_silent || still_listed.contains(&(uri.as_str(), owner.as_str()))
        });

        let mut offered = Vec::new();
        for (uri, ListedItem { server, mut fields }) in items {
            let first_owner = self.claimed.get(&uri).unwrap_or(&server.name);
            let owner = owners
                .entry(uri.clone())
                .or_insert_with(|| first_owner.clone());
            if *owner != server.name {
                fields.set(key, &alias(&server, &uri));
            }
            offered.push(fields);
        }
        offered
    }
}

/// A URI template with a `*` for each `{expression}`.
fn as_pattern(template: &str) -> String {
    let literals: Vec<&str> = template
        .split('{')
        .map(|part| part.rsplit_once('}').map_or(part, |(_, literal)| literal))
        .collect();
    literals.join("*")
}
