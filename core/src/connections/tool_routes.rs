//! Which server and which tool each offered name stands for.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use sha2::{Digest, Sha256};

use super::routes_by_roots::OwnCatalogs;
use super::search::SearchIndex;
use super::utility::Utility;
use super::{Caller, EnabledServer, Names, ServerCatalog, ServerSet, Tool, Upstream};
use crate::base::text::{excerpt, suggestion};
use crate::ports::{Reply, ServerAction};
use crate::{Error, ErrorKind, RawObject, Result};

/// How many hex digits end a shortened name.
const HASH_LENGTH: usize = 6;

/// Whether a tool's name starts with its server's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Prefix {
    /// Tools are named `server__tool`.
    #[default]
    Server,
    /// Tools are named as the runtime's only server names them.
    None,
}

/// How the tools of a runtime are named.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ToolNaming {
    pub prefix: Prefix,
    /// Longer names are shortened to this many characters. The long ones can still be called.
    pub max_length: Option<usize>,
}

impl ToolNaming {
    /// Whether a name could be that of a tool of this server.
    pub(super) fn could_name(self, server: &EnabledServer, name: &str) -> bool {
        if self.prefix == Prefix::None {
            return true;
        }
        let prefix = format!("{}__", server.safe_name);
        // A shortened name may have lost a part of its prefix.
        let kept_length = self.kept_length().unwrap_or(usize::MAX);
        name.starts_with(&prefix[..prefix.len().min(kept_length)])
    }

    /// How many characters of a long name stay, before the dash and the hash.
    fn kept_length(self) -> Option<usize> {
        Some(self.max_length?.saturating_sub(HASH_LENGTH + 1))
    }

    /// The name's start, and a hash that depends on no other tool. `None` if it is short enough.
    fn shorten(self, name: &str, route: &ToolRoute, attempt: u32) -> Option<String> {
        if name.chars().count() <= self.max_length? {
            return None;
        }
        let start: String = name.chars().take(self.kept_length()?).collect();
        let server = &route.upstream.server().name;
        let digest = Sha256::digest(format!("{server}\0{}\0{attempt}", route.tool.name));
        Some(format!(
            "{start}-{}",
            hex::encode(&digest[..HASH_LENGTH / 2])
        ))
    }
}

/// A tool, and the server that runs it.
#[derive(Clone)]
pub(crate) struct ToolRoute {
    pub upstream: Arc<Upstream>,
    pub tool: Arc<Tool>,
    /// Set if the tool is a built-in one, and not the server's own.
    utility: Option<Utility>,
}

impl ToolRoute {
    fn to_server(upstream: Arc<Upstream>, tool: Arc<Tool>) -> Self {
        Self {
            upstream,
            tool,
            utility: None,
        }
    }

    fn to_utility(upstream: Arc<Upstream>, utility: Utility) -> Self {
        Self {
            tool: Arc::new(utility.tool(&upstream.server().name)),
            upstream,
            utility: Some(utility),
        }
    }

    /// One of the server's own tools, whether it is for models or for Apps.
    pub(crate) async fn for_anyone(upstream: Arc<Upstream>, name: &str) -> Result<Self> {
        let tool = upstream.tool(name).await?;
        Ok(Self::to_server(upstream, tool))
    }

    /// A tool that a model may call on this server, by its name without the prefix.
    pub(crate) async fn for_model(upstream: Arc<Upstream>, name: &str) -> Result<Self> {
        match upstream.tool(name).await {
            Ok(tool) if tool.is_for_models => Ok(Self::to_server(upstream, tool)),
            Ok(_) => Err(Error::new(
                ErrorKind::Forbidden,
                format!("\"{name}\" may be called only by the server's own Apps."),
            )),
            Err(error) => match upstream.utility(name) {
                Some(utility) => Ok(Self::to_utility(upstream, utility)),
                None => Err(error),
            },
        }
    }

    /// Calls the tool with the `params` of a `tools/call`, once its guards allow that.
    pub(crate) async fn call(&self, params: RawObject, caller: &Caller) -> Result<Reply> {
        if self.is_held()? {
            // The work is boxed, to keep the future of any other call small.
            return Box::pin(self.call_when_allowed(params, caller)).await;
        }
        self.run(params, caller).await
    }

    async fn call_when_allowed(&self, params: RawObject, caller: &Caller) -> Result<Reply> {
        self.hold(&params, caller).await?;
        // The server's questions are answered within this call, as a client's retry would be held.
        let caller = Caller {
            takes_input_required: false,
            ..caller.clone()
        };
        self.run(params, &caller).await
    }

    async fn run(&self, params: RawObject, caller: &Caller) -> Result<Reply> {
        match self.utility {
            Some(utility) => utility.run(&self.upstream, &params, caller).await.map(Ok),
            None => self.upstream.call(&self.tool, params, caller).await,
        }
    }
}

impl Upstream {
    /// One of the tools that the filter allows, by the server's own name for it.
    pub(crate) async fn tool(self: &Arc<Self>, name: &str) -> Result<Arc<Tool>> {
        let catalog = self.catalog().await?;
        let server = self.server();
        let ports = &self.context.ports;
        let Some(tool) = catalog.tools.iter().find(|tool| tool.name == name) else {
            if let Some(error) = self.blocked_by_pin(&catalog, name) {
                return Err(error);
            }
            let names = catalog.tools.iter().map(|tool| tool.name.as_str());
            let allowed = names.filter(|name| server.allows_tool(name));
            let fallback = ports.hint(ServerAction::ListTools {
                server: server.name.clone(),
            });
            let message = format!("\"{}\" has no tool named \"{name}\".", server.name);
            let hint = suggestion(name, allowed, &fallback);
            return Err(Error::new(ErrorKind::NotFound, message).with_hint(hint));
        };
        if !server.allows_tool(name) {
            let message = format!("The tool filter of \"{}\" hides \"{name}\".", server.name);
            let hint = ports.hint(ServerAction::ChangeToolFilter {
                server: server.name.clone(),
            });
            return Err(Error::new(ErrorKind::Forbidden, message).with_hint(hint));
        }
        Ok(tool.clone())
    }

    /// The built-in tool of that name, if the server has it and the filter allows it.
    fn utility(&self, name: &str) -> Option<Utility> {
        if !self.server().allows_tool(name) {
            return None;
        }
        let catalog = self.known_catalog()?;
        let utilities = Utility::all_for(&catalog);
        utilities.into_iter().find(|utility| utility.name() == name)
    }
}

/// The tools that models are offered. A call is routed by these, never by taking its name apart.
#[derive(Default)]
pub(crate) struct ToolRoutes {
    /// By the name that is offered.
    pub by_name: IndexMap<String, ToolRoute>,
    /// The offered names of the tools that were shortened, by their long names.
    short_names: HashMap<String, String>,
    /// Built at the first search.
    search_index: OnceLock<SearchIndex>,
}

/// A server whose tools are known.
struct ListedServer<'a> {
    safe_name: &'a str,
    upstream: &'a Arc<Upstream>,
    catalog: Arc<ServerCatalog>,
}

impl ToolRoutes {
    /// Names the known tools. The order in which the servers connected makes no difference.
    pub(super) fn new(servers: &ServerSet, own_catalogs: &OwnCatalogs, naming: ToolNaming) -> Self {
        let mut listed = Vec::new();
        for server in servers.iter() {
            let catalog = match own_catalogs.get(&server.name) {
                Some(own) => own.clone(),
                None => server.known_catalog(),
            };
            if let Ok(upstream) = &server.upstream
                && let Some(catalog) = catalog
            {
                listed.push(ListedServer {
                    safe_name: &server.safe_name,
                    upstream,
                    catalog,
                });
            }
        }

        let mut names = Names::default();
        let mut routes = Self::default();
        let mut add = |server: &ListedServer<'_>, route: ToolRoute| {
            let tool = &route.tool;
            if !tool.is_for_models || !server.upstream.server().allows_tool(&tool.name) {
                return;
            }
            let name = match naming.prefix {
                Prefix::Server => names.claim_tool(server.safe_name, &tool.name),
                Prefix::None => tool.name.clone(),
            };
            routes.by_name.insert(name, route);
        };
        for server in &listed {
            for tool in &server.catalog.tools {
                let route = ToolRoute::to_server(server.upstream.clone(), tool.clone());
                add(server, route);
            }
        }
        // The built-in tools come last, so that a server's own tool keeps a name that both want.
        if naming.prefix == Prefix::Server {
            for server in &listed {
                for utility in Utility::all_for(&server.catalog) {
                    let route = ToolRoute::to_utility(server.upstream.clone(), utility);
                    add(server, route);
                }
            }
        }
        if naming.max_length.is_some() {
            routes.shorten_names(naming);
        }
        routes
    }

    fn shorten_names(&mut self, naming: ToolNaming) {
        let long_routes = std::mem::take(&mut self.by_name);
        for (name, route) in &long_routes {
            let mut attempt = 0;
            let mut short_name = naming.shorten(name, route, attempt);
            while let Some(taken) = &short_name
                && (long_routes.contains_key(taken) || self.by_name.contains_key(taken))
            {
                attempt += 1;
                short_name = naming.shorten(name, route, attempt);
            }
            if let Some(short_name) = &short_name {
                self.short_names.insert(name.clone(), short_name.clone());
            }
            let offered_name = short_name.unwrap_or_else(|| name.clone());
            self.by_name.insert(offered_name, route.clone());
        }
    }

    /// The route of an offered name, or of the long name that it stands for.
    pub(super) fn get(&self, name: &str) -> Option<&ToolRoute> {
        match self.short_names.get(name) {
            Some(short_name) => self.by_name.get(short_name),
            None => self.by_name.get(name),
        }
    }

    /// The error for a name that has no route.
    pub(super) fn no_such_tool(&self, name: &str) -> Error {
        let message = format!("There is no tool named \"{}\".", excerpt(name, 128));
        let names = self.by_name.keys().map(String::as_str);
        let hint = suggestion(name, names, "List the tools again.");
        Error::new(ErrorKind::NotFound, message).with_hint(hint)
    }

    /// The tools that match some of the words, best first.
    pub(crate) fn search(&self, words: &str) -> Vec<(&String, &ToolRoute)> {
        let index = self.search_index.get_or_init(|| self.build_search_index());
        let positions = index.rank(words).into_iter();
        positions
            .filter_map(|position| self.by_name.get_index(position))
            .collect()
    }

    /// A tool is found by its long name, since shortening may have cut its most telling words.
    fn build_search_index(&self) -> SearchIndex {
        let mut long_names = HashMap::new();
        for (long_name, short_name) in &self.short_names {
            long_names.insert(short_name, long_name);
        }
        SearchIndex::new(self.by_name.iter().map(|(name, route)| {
            let name = long_names.get(name).copied().unwrap_or(name);
            (name.as_str(), route.tool.description.as_str())
        }))
    }
}
