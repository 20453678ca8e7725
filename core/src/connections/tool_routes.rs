//! Which server and which tool each offered name stands for.

use std::sync::Arc;

use indexmap::IndexMap;

use super::utility::Utility;
use super::{Caller, Names, ServerCatalog, ServerSet, Tool, Upstream};
use crate::base::text::suggestion;
use crate::ports::{Reply, ServerAction};
use crate::{Error, ErrorKind, RawObject, Result};

/// How the tools of a runtime are named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ToolNaming {
    /// `server__tool`.
    Prefixed,
    /// As the runtime's only server names them.
    Unchanged,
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

    /// Calls the tool with the `params` of a `tools/call`.
    pub(crate) async fn call(&self, params: RawObject, caller: &Caller) -> Result<Reply> {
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
    pub by_name: IndexMap<String, ToolRoute>,
}

/// A server whose tools are known.
struct ListedServer<'a> {
    safe_name: &'a str,
    upstream: &'a Arc<Upstream>,
    catalog: Arc<ServerCatalog>,
}

impl ToolRoutes {
    /// Names the known tools. The order in which the servers connected makes no difference.
    pub(super) fn new(servers: &ServerSet, naming: ToolNaming) -> Self {
        let mut listed = Vec::new();
        for server in servers.iter() {
            if let Ok(upstream) = &server.upstream
                && let Some(catalog) = upstream.known_catalog()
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
            let name = match naming {
                ToolNaming::Prefixed => names.claim_tool(server.safe_name, &tool.name),
                ToolNaming::Unchanged => tool.name.clone(),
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
        if naming == ToolNaming::Prefixed {
            for server in &listed {
                for utility in Utility::all_for(&server.catalog) {
                    let route = ToolRoute::to_utility(server.upstream.clone(), utility);
                    add(server, route);
                }
            }
        }
        routes
    }
}
