//! Which server each resource URI belongs to.
//!
//! A resource keeps its URI, since results link to it. Where two servers have the same one, the
//! later to list it offers it under an alias: `openclaw-mcp://<server>/<uri>`.

use std::collections::HashMap;

use super::lists::ListedItem;
use crate::RawObject;
use crate::connections::EnabledServer;
use crate::definition::glob_matches;
use crate::mcp::ListKind;

const ALIAS_SCHEME: &str = "openclaw-mcp://";
const MAX_CLAIMS: usize = 100_000;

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
    /// The URIs that clients have subscribed to. They need not be in any list.
    claimed: HashMap<String, String>,
}

impl ResourceRoutes {
    pub(super) fn claim(&mut self, uri: &str, server: &str) {
        if self.claimed.len() < MAX_CLAIMS {
            self.claimed.insert(uri.into(), server.into());
        }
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
    pub(super) fn update(&mut self, kind: ListKind, items: Vec<ListedItem>) -> Vec<RawObject> {
        let (key, owners) = match kind {
            ListKind::RESOURCES => ("uri", &mut self.listed),
            _ => ("uriTemplate", &mut self.templates),
        };
        let items: Vec<(String, ListedItem)> = items
            .into_iter()
            .filter_map(|item| Some((item.fields.get(key)?, item)))
            .collect();

        // A URI stays with its server for as long as that lists it.
        let previous_owners = std::mem::take(owners);
        for (uri, item) in &items {
            if previous_owners.get(uri) == Some(&item.server.name) {
                owners.insert(uri.clone(), item.server.name.clone());
            }
        }

        let mut offered = Vec::new();
        for (uri, ListedItem { server, mut fields }) in items {
            let owner = owners
                .entry(uri.clone())
                .or_insert_with(|| server.name.clone());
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
