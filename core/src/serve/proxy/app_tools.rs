//! Offers a client that hosts MCP Apps the tools that those Apps call.
//!
//! An App calls a tool by its server's own name for it, and the client forwards that name. So such
//! a client also gets each of those tools under that name, marked as hidden from its model.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{Proxy, ServedClient};
use crate::base::text::excerpt;
use crate::connections::{APPS_EXTENSION, Tool, ToolRoute, Upstream};
use crate::{Error, ErrorKind, RawObject, Result};

/// A tool that an App may call, and its server.
struct AppTool {
    upstream: Arc<Upstream>,
    tool: Arc<Tool>,
}

impl Proxy {
    /// On demand no tool with an App is listed, and a model chooses the name that is called.
    pub(super) fn serves_apps_to(&self, client: &ServedClient) -> bool {
        let extensions = client.capabilities.get("extensions");
        let hosts_apps = extensions.is_some_and(|declared| declared.get(APPS_EXTENSION).is_some());
        hosts_apps && !self.options.on_demand
    }

    /// The known tools that Apps may call, by their own names. Several servers may share a name.
    fn app_tools(&self) -> IndexMap<String, Vec<AppTool>> {
        let mut by_name: IndexMap<String, Vec<AppTool>> = IndexMap::new();
        for upstream in self.runtime.server_set().upstreams() {
            let Some(catalog) = upstream.known_catalog() else {
                continue;
            };
            let server = upstream.server();
            let tools = catalog.tools.iter();
            let allowed = tools.filter(|tool| server.allows_tool(&tool.name));
            if !allowed.clone().any(|tool| tool.app_uri.is_some()) {
                continue;
            }
            for tool in allowed.filter(|tool| tool.is_for_apps) {
                by_name.entry(tool.name.clone()).or_default().push(AppTool {
                    upstream: upstream.clone(),
                    tool: tool.clone(),
                });
            }
        }
        by_name
    }

    /// The tools to list for Apps, besides those that models are offered.
    pub(super) fn tools_for_apps_alone(&self) -> Vec<Arc<Tool>> {
        let offered = self.runtime.tool_routes();
        let mut tools = Vec::new();
        for (name, owners) in self.app_tools() {
            if let [owner] = owners.as_slice()
                && !offered.by_name.contains_key(&name)
            {
                tools.push(owner.tool.clone());
            }
        }
        tools
    }

    /// The route of a name that an App calls. `None` if no server with an App has that tool.
    pub(super) async fn route_for_app(&self, name: &str) -> Result<Option<ToolRoute>> {
        self.runtime.load_catalogs().await;
        let owners = self.app_tools().swap_remove(name).unwrap_or_default();
        let owner = match owners.as_slice() {
            [] => return Ok(None),
            [owner] => owner,
            _ => return Err(several_owners(name, &owners)),
        };
        // The catalog may have been a stored one, and only the running server's decides.
        let route = ToolRoute::for_anyone(owner.upstream.clone(), name).await?;
        Ok(route.tool.is_for_apps.then_some(route))
    }
}

/// A client does not say which App a call is from, so it could reach the wrong server.
fn several_owners(name: &str, owners: &[AppTool]) -> Error {
    let servers: Vec<String> = owners
        .iter()
        .map(|owner| format!("\"{}\"", owner.upstream.server().name))
        .collect();
    let message = format!(
        "Several servers with Apps have a tool named \"{}\", so it did not run: {}.",
        excerpt(name, 128),
        servers.join(", ")
    );
    Error::new(ErrorKind::Conflict, message).with_hint("Give each of them a proxy of its own.")
}

/// The definition with a visibility that makes the client hide it from its model.
pub(super) fn hidden_from_models(mut definition: RawObject) -> RawObject {
    definition.edit_meta(|meta| {
        let ui: RawObject = meta.get("ui").unwrap_or_default();
        meta.set("ui", &ui.with("visibility", &["app"]));
    });
    definition
}
