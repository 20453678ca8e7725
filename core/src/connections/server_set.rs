//! The enabled servers of one state of the configuration.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;

use super::upstream::AppSupport;
use super::{Context, Names, RuntimeOptions, ServerCatalog, Upstream};
use crate::config::Config;
use crate::definition::{ResolvedServer, ServerDefinition};
use crate::ports::ServerAction;
use crate::{Error, ErrorKind, Result};

/// One enabled server.
#[derive(Clone)]
pub(crate) struct EnabledServer {
    /// Its key in `mcp.servers`.
    pub name: String,
    /// The first part of its tools' names.
    pub safe_name: String,
    /// An error if its definition is invalid.
    pub upstream: Result<Arc<Upstream>>,
}

impl EnabledServer {
    /// The catalog as it was last listed, if it ever was.
    pub(crate) fn known_catalog(&self) -> Option<Arc<ServerCatalog>> {
        self.upstream.as_ref().ok()?.known_catalog()
    }
}

/// The enabled servers, in file order.
#[derive(Default)]
pub(crate) struct ServerSet {
    by_name: IndexMap<String, EnabledServer>,
}

impl Config {
    /// The enabled servers by name, valid or not. `only` selects some, unless it is empty.
    pub(crate) fn enabled_servers(&self, only: &[String]) -> Vec<(String, Result<ResolvedServer>)> {
        let only: HashSet<&String> = only.iter().collect();
        let mut servers = Vec::new();
        for (name, entry) in self.servers() {
            if !only.is_empty() && !only.contains(name) {
                continue;
            }
            let definition = ServerDefinition::of_entry(entry);
            if definition.is_none_or(|definition| definition.is_enabled()) {
                servers.push((name.clone(), self.resolve_saved(name, entry)));
            }
        }
        servers
    }

    /// The enabled servers that a runtime's options select now.
    pub(crate) fn enabled_servers_for(
        &self,
        options: &RuntimeOptions,
    ) -> Vec<(String, Result<ResolvedServer>)> {
        let mut only = options.servers.clone();
        for group in &options.groups {
            only.extend(self.group_members(group).into_iter().map(String::from));
        }
        // A group that has lost its last server must not come to mean all servers.
        if only.is_empty() && !options.groups.is_empty() {
            return Vec::new();
        }
        self.enabled_servers(&only)
    }

    /// A server that the user named in order to use it. Fails if it is disabled.
    pub(crate) async fn enabled_server(&self, name: &str) -> Result<ResolvedServer> {
        let server = self.server(name).await?;
        if !server.enabled {
            return Err(self.disabled_error(name));
        }
        Ok(server)
    }

    pub(crate) fn disabled_error(&self, name: &str) -> Error {
        let message = format!("\"{name}\" is disabled, or was not selected.");
        let hint = self.ports.hint(ServerAction::Enable {
            server: name.into(),
        });
        Error::new(ErrorKind::Forbidden, message).with_hint(hint)
    }
}

impl ServerSet {
    /// The set for new definitions. It takes over each connection that they still describe.
    pub(super) fn updated(
        &self,
        context: &Arc<Context>,
        config: &Config,
        servers: Vec<(String, Result<ResolvedServer>)>,
    ) -> Self {
        let app_support = if config.has_apps() {
            AppSupport::Announced
        } else {
            AppSupport::Off
        };
        // A server keeps its prefix, or a client's call could reach another after an edit.
        let mut names = Names::default();
        for (name, _) in &servers {
            if let Some(existing) = self.get(name) {
                names.reserve(&existing.safe_name);
            }
        }

        let mut by_name = IndexMap::new();
        for (name, server) in servers {
            let upstream = match (server, self.upstream(&name)) {
                (Ok(server), Some(existing))
                    if existing.app_support == app_support
                        && existing.server().connects_like(&server) =>
                {
                    existing.redefine(server);
                    Ok(existing.clone())
                }
                (Ok(server), _) => Ok(Upstream::new(context, server, app_support)),
                // An entry that is broken in the middle of an edit keeps its last good definition.
                (Err(_), Some(existing)) => Ok(existing.clone()),
                (Err(error), None) => Err(error),
            };
            let safe_name = match self.get(&name) {
                Some(existing) => existing.safe_name.clone(),
                None => names.claim_server(&name),
            };
            let server = EnabledServer {
                name: name.clone(),
                safe_name,
                upstream,
            };
            by_name.insert(name, server);
        }
        Self { by_name }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&EnabledServer> {
        self.by_name.get(name)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &EnabledServer> {
        self.by_name.values()
    }

    /// The named server, if it is enabled and valid.
    pub(crate) fn upstream(&self, name: &str) -> Option<&Arc<Upstream>> {
        self.get(name)?.upstream.as_ref().ok()
    }

    /// Every instance of every valid server.
    pub(super) fn instances(&self) -> Vec<Arc<Upstream>> {
        self.upstreams().flat_map(Upstream::instances).collect()
    }

    /// The servers whose definitions are valid.
    pub(crate) fn upstreams(&self) -> impl Iterator<Item = &Arc<Upstream>> {
        self.iter()
            .filter_map(|server| server.upstream.as_ref().ok())
    }
}
