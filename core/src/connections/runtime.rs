//! The live servers of a registry, for a program that calls their tools.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use serde::Deserialize;
use serde_json::json;

use super::context::Purpose;
use super::missing_files::MissingFiles;
use super::routes_by_roots::OwnCatalogs;
use super::{
    Catalog, CatalogTool, Context, Diagnostic, EnabledServer, ServerSet, ToolNaming, ToolRoute,
    ToolRoutes, Upstream,
};
use crate::auth::Requester;
use crate::base::sync::Guarded;
use crate::config::Config;
use crate::mcp::method;
use crate::ports::LogLevel;
use crate::{Error, JsonObject, OpenClawMcp, RawJson, RawObject, Result};

/// Which servers a runtime holds, and for whom.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct RuntimeOptions {
    /// Only these servers. Empty means all that are enabled.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub servers: Vec<String>,
    /// Whose logins to use, for servers with a login for each requester.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub requester: Option<Requester>,
    /// How long the catalog waits for a server that is starting. If unset, each server's own timeouts apply.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub catalog_wait_ms: Option<u32>,
    /// Tells servers that they may ask the user questions.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub elicitation: bool,
    /// Records the tool calls in the activity, under this name. If unset, they are not recorded.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub client_name: Option<String>,
    /// Only the servers that are in one of these groups at the time, and those in `servers`.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub groups: Vec<String>,
    /// Asks servers for their log messages of this level and above, for the handler of events.
    /// If unset, each server sends what it likes, which may be nothing.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub log_level: Option<LogLevel>,
}

/// Connections to the enabled servers, opened on demand and shared by all calls and all clones.
///
/// Dropping a call's future cancels it at the server. A call that may have taken effect is never
/// repeated.
#[derive(Clone)]
pub struct Runtime {
    pub(super) inner: Arc<Inner>,
}

pub(super) struct Inner {
    pub mcp: OpenClawMcp,
    pub options: RuntimeOptions,
    pub loaded: Guarded<Loaded>,
    pub missing_files: MissingFiles,
    context: Arc<Context>,
    naming: ToolNaming,
    cached_routes: Guarded<Vec<CachedRoutes>>,
}

/// The configuration in use, and the servers that were made from it.
pub(super) struct Loaded {
    pub config: Arc<Config>,
    pub servers: Arc<ServerSet>,
}

/// For how many clients with different tools the routes are kept.
const MAX_CACHED_ROUTES: usize = 32;

struct CachedRoutes {
    catalog_version: u64,
    own_catalogs: OwnCatalogs,
    routes: Arc<ToolRoutes>,
}

impl Drop for Inner {
    fn drop(&mut self) {
        self.context.observer.lock().take();
        self.context.handlers.lock().take();
        for upstream in self.loaded.lock().servers.upstreams() {
            upstream.retire();
        }
    }
}

impl OpenClawMcp {
    /// A runtime for the servers that are enabled now. It starts none of them yet.
    pub async fn runtime(&self, mut options: RuntimeOptions) -> Result<Runtime> {
        let config = self.config().await?;
        for name in &mut options.servers {
            *name = config.enabled_server(name).await?.name;
        }
        config.selected_entries(&[], &options.groups)?;
        Ok(self.new_runtime(config, options, ToolNaming::default(), Purpose::Calls))
    }

    /// A selected server that is disabled or not saved is left out, until an edit brings it back.
    pub(crate) fn new_runtime(
        &self,
        config: Config,
        options: RuntimeOptions,
        naming: ToolNaming,
        purpose: Purpose,
    ) -> Runtime {
        let context = Context::new(&self.ports, options.requester.clone(), purpose);
        *context.client_name.lock() = options.client_name.as_deref().map(Arc::from);
        if options.elicitation {
            let mut capabilities = context.capabilities.lock();
            capabilities.insert("elicitation".into(), json!({"form": {}, "url": {}}));
        }
        let servers = config.enabled_servers_for(&options);
        let loaded = Loaded {
            servers: Arc::new(ServerSet::default().updated(&context, &config, servers)),
            config: Arc::new(config),
        };
        let inner = Inner {
            mcp: self.clone(),
            options,
            loaded: Guarded::new(loaded),
            context,
            naming,
            cached_routes: Guarded::default(),
            missing_files: MissingFiles::default(),
        };
        Runtime {
            inner: Arc::new(inner),
        }
    }
}

impl Runtime {
    /// The tools of all servers, which are started side by side if need be. A server that fails
    /// becomes a diagnostic.
    pub async fn catalog(&self) -> Catalog {
        let diagnostics = self.load_catalogs().await;
        let routes = self.tool_routes();
        let tools = routes
            .by_name
            .iter()
            .map(|(name, route)| CatalogTool::new(name, route))
            .collect();
        Catalog { tools, diagnostics }
    }

    /// Like [`Self::catalog`], with only the tools whose names or descriptions match some of the
    /// words, best first. It is the search that a model gets from a proxy on demand.
    pub async fn search_tools(&self, words: &str) -> Catalog {
        self.replace_old_stored_catalogs().await;
        let diagnostics = self.load_catalogs().await;
        let routes = self.tool_routes();
        let tools = routes
            .search(words)
            .into_iter()
            .map(|(name, route)| CatalogTool::new(name, route))
            .collect();
        Catalog { tools, diagnostics }
    }

    /// The result of `resources/read`.
    pub async fn read_resource(&self, server: &str, uri: &str) -> Result<RawJson> {
        let params = RawObject::default().with("uri", &uri);
        let upstream = self.upstream(server)?;
        let caller = upstream.program_caller(None);
        upstream
            .result_of(method::READ_RESOURCE, params, &caller)
            .await
    }

    /// The result of `prompts/get`.
    pub async fn get_prompt(
        &self,
        server: &str,
        name: &str,
        arguments: JsonObject,
    ) -> Result<RawJson> {
        let params = RawObject::default()
            .with("name", &name)
            .with("arguments", &arguments);
        let upstream = self.upstream(server)?;
        let caller = upstream.program_caller(None);
        upstream
            .result_of(method::GET_PROMPT, params, &caller)
            .await
    }

    /// Ends every connection, process and held call, and makes [`Self::run`] return.
    pub async fn close(&self) {
        self.context().is_closed.send_replace(true);
        let instances = self.server_set().instances();
        let closing = join_all(instances.iter().map(|instance| instance.close()));
        // Most is written while the servers end. Their last words come after that.
        let ports = &self.context().ports;
        tokio::join!(closing, ports.flush_records());
        ports.flush_records().await;
    }

    pub(crate) fn context(&self) -> &Arc<Context> {
        &self.inner.context
    }

    pub(crate) fn config(&self) -> Arc<Config> {
        self.inner.loaded.lock().config.clone()
    }

    pub(crate) fn server_set(&self) -> Arc<ServerSet> {
        self.inner.loaded.lock().servers.clone()
    }

    /// The server that the user means by this name. Fails unless it is enabled and valid.
    pub(crate) fn upstream(&self, server: &str) -> Result<Arc<Upstream>> {
        let config = self.config();
        let (name, _) = config.entry(server)?;
        match self.server_set().get(name) {
            Some(server) => server.upstream.clone(),
            None => Err(config.disabled_error(name)),
        }
    }

    /// Brings every server's catalog up to date, and says which servers have none.
    pub(crate) async fn load_catalogs(&self) -> Vec<Diagnostic> {
        self.load_catalogs_within(self.catalog_wait()).await
    }

    /// How long a list waits for a server that is starting.
    pub(super) fn catalog_wait(&self) -> Option<Duration> {
        let wait_ms = self.inner.options.catalog_wait_ms?;
        Some(Duration::from_millis(wait_ms.into()))
    }

    /// Like [`Self::load_catalogs`]. With no `wait`, each server's own timeouts apply.
    pub(crate) async fn load_catalogs_within(&self, wait: Option<Duration>) -> Vec<Diagnostic> {
        let servers = self.server_set();
        let outcomes = join_all(servers.iter().map(|server| load_catalog(server, wait))).await;
        let mut diagnostics = Vec::new();
        for (server, outcome) in servers.iter().zip(outcomes) {
            if let Err(error) = outcome {
                diagnostics.push(Diagnostic::new(server, &error));
            }
        }
        diagnostics
    }

    /// The routes of the tools that are known now. It starts no server.
    pub(crate) fn tool_routes(&self) -> Arc<ToolRoutes> {
        self.tool_routes_with(OwnCatalogs::new())
    }

    pub(super) fn tool_routes_with(&self, own_catalogs: OwnCatalogs) -> Arc<ToolRoutes> {
        let mut cached = self.inner.cached_routes.lock();
        let catalog_version = self.context().catalog_version();
        cached.retain(|one| one.catalog_version == catalog_version);
        if let Some(one) = cached.iter().find(|one| one.own_catalogs == own_catalogs) {
            return one.routes.clone();
        }
        let routes = ToolRoutes::new(&self.server_set(), &own_catalogs, self.inner.naming);
        let routes = Arc::new(routes);
        cached.truncate(MAX_CACHED_ROUTES - 1);
        cached.push(CachedRoutes {
            catalog_version,
            own_catalogs,
            routes: routes.clone(),
        });
        routes
    }

    /// The servers that could have a tool or a prompt of this name, judging by its prefix.
    pub(crate) fn possible_owners(&self, name: &str) -> Vec<EnabledServer> {
        let could_own = |server: &&EnabledServer| self.inner.naming.could_name(server, name);
        let servers = self.server_set();
        servers.iter().filter(could_own).cloned().collect()
    }

    /// Like [`Self::route`], for a look at the tool. A stored definition will do.
    pub(crate) async fn listed_route(&self, name: &str) -> Result<ToolRoute> {
        let owners = self.possible_owners(name);
        let loads = owners.iter().map(|owner| load_catalog(owner, None));
        if join_all(loads).await.iter().all(Result::is_ok)
            && let Some(route) = self.tool_routes().get(name)
        {
            return Ok(route.clone());
        }
        self.route(name).await
    }

    /// The route of a name in the catalog. Only the servers that could own it are started.
    ///
    /// The tool is as the server itself has listed it, and never a stored one.
    pub(crate) async fn route(&self, name: &str) -> Result<ToolRoute> {
        if let Some(route) = self.tool_routes().get(name)
            && route.upstream.has_current_tools()
        {
            return Ok(route.clone());
        }
        let owners = self.possible_owners(name);
        let outcomes = join_all(owners.iter().map(require_catalog)).await;
        let routes = self.tool_routes();
        if let Some(route) = routes.get(name) {
            return Ok(route.clone());
        }
        // A server that failed may well have the tool, so its error is the better one.
        for outcome in outcomes {
            outcome?;
        }
        if let Some(error) = owners.iter().find_map(|owner| owner.blocked_by_pin(name)) {
            return Err(error);
        }
        Err(routes.no_such_tool(name))
    }
}

async fn load_catalog(server: &EnabledServer, wait: Option<Duration>) -> Result<()> {
    let upstream = server.upstream.clone()?;
    match wait {
        Some(wait) => upstream.catalog_within(wait).await?,
        None => upstream.listed_catalog().await?,
    };
    Ok(())
}

/// Waits for a server's catalog as long as the server's own timeouts allow.
async fn require_catalog(server: &EnabledServer) -> Result<()> {
    let name_server = |error: Error| {
        error.map_message(|cause| format!("The server \"{}\" cannot be used. {cause}", server.name))
    };
    let upstream = server.upstream.clone().map_err(name_server)?;
    upstream.catalog().await.map_err(name_server)?;
    Ok(())
}
