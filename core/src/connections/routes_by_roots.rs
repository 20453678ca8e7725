//! The tools that one client sees, where servers run once for each list of roots.
//!
//! A server may name or describe its tools by the roots that it was told.

use std::collections::HashMap;
use std::sync::Arc;

use futures::future::join_all;

use super::{Caller, Runtime, ServerCatalog, ToolRoute, ToolRoutes, Upstream};
use crate::Result;

/// The catalogs of a client's instances whose tools are not those of the first instance, by server.
///
/// An instance that cannot be used has none.
pub(super) type OwnCatalogs = HashMap<String, Option<Arc<ServerCatalog>>>;

impl Runtime {
    /// Like [`Self::tool_routes`], with the tools of this client's own instances.
    pub(crate) async fn tool_routes_for(&self, caller: &Caller) -> Arc<ToolRoutes> {
        let servers = self.server_set();
        let split: Vec<_> = servers
            .upstreams()
            .filter(|upstream| upstream.is_split_by_roots())
            .collect();
        let listings = split.iter().map(|first| self.own_catalog(first, caller));
        let mut own_catalogs = OwnCatalogs::new();
        for (first, own) in split.iter().zip(join_all(listings).await) {
            let own = own.ok();
            let usual = first.known_catalog();
            if own.as_ref().map(|own| &own.tools) != usual.as_ref().map(|usual| &usual.tools) {
                own_catalogs.insert(first.server().name.clone(), own);
            }
        }
        self.tool_routes_with(own_catalogs)
    }

    async fn own_catalog(
        &self,
        first: &Arc<Upstream>,
        caller: &Caller,
    ) -> Result<Arc<ServerCatalog>> {
        let instance = first.instance_for(caller).await?;
        match self.catalog_wait() {
            Some(wait) => instance.catalog_within(wait).await,
            None => instance.listed_catalog().await,
        }
    }

    /// Like [`Self::route`], among this client's tools. `None` if every client has the same route.
    pub(crate) async fn own_route(&self, name: &str, caller: &Caller) -> Result<Option<ToolRoute>> {
        let mut is_split = false;
        for owner in self.possible_owners(name) {
            if let Ok(first) = &owner.upstream
                && first.is_split_by_roots()
            {
                first.instance_for(caller).await?.catalog().await?;
                is_split = true;
            }
        }
        if !is_split {
            return Ok(None);
        }
        let routes = self.tool_routes_for(caller).await;
        match routes.get(name) {
            Some(route) => Ok(Some(route.clone())),
            None => Err(routes.no_such_tool(name)),
        }
    }
}
