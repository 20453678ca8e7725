//! The live servers of a registry, as an embedding Gateway needs them.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::future::join_all;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::watch;

use super::{
    CallListener, Caller, Catalog, Context, Diagnostic, EnabledServer, ServerSet, Table, Target,
    Upstream,
};
use crate::base::sync::Guarded;
use crate::base::text::suggestion;
use crate::config::Config;
use crate::ports::{Ports, ServerAction};
use crate::{Error, ErrorKind, JsonObject, OpenClawMcp, RawJson, RawObject, Requester, Result};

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
}

/// Connections to the enabled servers, opened on demand and shared by all calls. Clones share them too.
///
/// Dropping a call's future cancels it at the server. A call that may have taken effect is never repeated.
#[derive(Clone)]
pub struct Runtime(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub mcp: OpenClawMcp,
    pub context: Arc<Context>,
    pub options: RuntimeOptions,
    pub is_prefixed: bool,
    pub state: Guarded<(Arc<Config>, Arc<ServerSet>)>,
    /// With the generation that it was made in.
    table: Guarded<Option<(u64, Arc<Table>)>>,
    pub closed: watch::Sender<bool>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.context.observer.lock().take();
        self.state
            .lock()
            .1
            .upstreams()
            .for_each(|upstream| drop(upstream.retire()));
    }
}

impl OpenClawMcp {
    /// A runtime for the servers that are enabled now. It starts none of them yet.
    pub async fn runtime(&self, options: RuntimeOptions) -> Result<Runtime> {
        self.runtime_named(options, true).await
    }

    /// Without the prefix, tools keep their servers' own names.
    pub(crate) async fn runtime_named(
        &self,
        mut options: RuntimeOptions,
        is_prefixed: bool,
    ) -> Result<Runtime> {
        let config = self.config().await?;
        for name in &mut options.servers {
            *name = config.enabled_server(name).await?.name;
        }
        let context = Context::new(&self.ports, options.requester.clone(), true);
        if options.elicitation {
            context
                .capabilities
                .lock()
                .insert("elicitation".into(), json!({"form": {}, "url": {}}));
        }
        let server_set = ServerSet::default().succeeded_by(
            &context,
            config.enabled_servers(&options.servers),
            config.has_apps(),
        );
        let (state, closed) = (
            Guarded::new((config.into(), server_set.into())),
            watch::Sender::new(false),
        );
        Ok(Runtime(Arc::new(Shared {
            mcp: self.clone(),
            context,
            options,
            is_prefixed,
            state,
            table: Guarded::default(),
            closed,
        })))
    }
}

impl Runtime {
    /// The tools of all servers, which are started side by side if need be. One that fails is a diagnostic.
    pub async fn catalog(&self) -> Catalog {
        let diagnostics = self.load_offers(self.server_set().0.values()).await;
        Catalog {
            tools: self.table().tools(),
            diagnostics,
        }
    }

    /// Calls a tool by its name in the catalog. The result is the server's own, and may have `isError` set.
    pub async fn call(
        &self,
        name: &str,
        arguments: JsonObject,
        listener: Option<Arc<dyn CallListener>>,
    ) -> Result<RawJson> {
        self.target(name)
            .await?
            .call_attended(arguments, listener)
            .await
    }

    /// Like [`Self::call`], by the server's key and its own name for the tool.
    pub async fn call_tool(
        &self,
        server: &str,
        tool: &str,
        arguments: JsonObject,
        listener: Option<Arc<dyn CallListener>>,
    ) -> Result<RawJson> {
        Target::named(self.upstream(server)?, tool)
            .await?
            .call_attended(arguments, listener)
            .await
    }

    /// The result of `resources/read`.
    pub async fn read_resource(&self, server: &str, uri: &str) -> Result<RawJson> {
        self.upstream(server)?
            .result_of(
                "resources/read",
                RawObject::default().with("uri", &uri),
                &Caller::default(),
            )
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
        self.upstream(server)?
            .result_of("prompts/get", params, &Caller::default())
            .await
    }

    /// Ends every connection and process, and makes [`Self::run`] return.
    pub async fn close(&self) {
        self.0.closed.send_replace(true);
        join_all(
            self.server_set()
                .upstreams()
                .map(|upstream| upstream.close()),
        )
        .await;
    }

    pub(crate) fn context(&self) -> &Arc<Context> {
        &self.0.context
    }

    pub(crate) fn config(&self) -> Arc<Config> {
        self.0.state.lock().0.clone()
    }

    pub(crate) fn server_set(&self) -> Arc<ServerSet> {
        self.0.state.lock().1.clone()
    }

    pub(crate) fn wait(&self) -> Option<Duration> {
        self.0
            .options
            .catalog_wait_ms
            .map(|wait| Duration::from_millis(wait.into()))
    }

    pub(crate) fn upstream(&self, server: &str) -> Result<Arc<Upstream>> {
        let config = self.config();
        let (name, _) = config.entry(server)?;
        self.server_set()
            .0
            .get(name)
            .ok_or_else(|| disabled(name, &config.ports))?
            .upstream
            .clone()
    }

    /// Learns what these servers offer, and says which of them cannot tell.
    pub(crate) async fn load_offers(
        &self,
        members: impl Iterator<Item = &EnabledServer>,
    ) -> Vec<Diagnostic> {
        let meet = async |member: &EnabledServer| {
            let outcome = async { member.upstream.clone()?.offer_within(self.wait()).await }.await;
            outcome.err().map(|error| Diagnostic::of(member, &error))
        };
        let meetings: Vec<_> = members.map(meet).collect();
        join_all(meetings).await.into_iter().flatten().collect()
    }

    /// The names of the tools that are known now.
    pub(crate) fn table(&self) -> Arc<Table> {
        let (mut cached, generation) = (
            self.0.table.lock(),
            self.0.context.generation.load(Ordering::Relaxed),
        );
        match &*cached {
            Some((made_in, table)) if *made_in == generation => table.clone(),
            _ => cached
                .insert((
                    generation,
                    Table::of(&self.server_set(), self.0.is_prefixed).into(),
                ))
                .1
                .clone(),
        }
    }

    /// The servers whose prefix the name has.
    pub(crate) fn members_behind(&self, name: &str) -> Vec<EnabledServer> {
        let could_own = |member: &&EnabledServer| {
            !self.0.is_prefixed
                || name
                    .strip_prefix(&member.safe_name)
                    .is_some_and(|rest| rest.starts_with("__"))
        };
        self.server_set()
            .0
            .values()
            .filter(could_own)
            .cloned()
            .collect()
    }

    /// Where a name leads. Only the servers that could own it are started to find out.
    pub(crate) async fn target(&self, name: &str) -> Result<Target> {
        if let Some(target) = self.table().0.get(name).filter(|target| {
            !target
                .upstream
                .router
                .has_stale_tools
                .load(Ordering::Relaxed)
        }) {
            return Ok(target.clone());
        }
        let offers = self
            .members_behind(name)
            .into_iter()
            .map(|member| async move {
                let outcome = async { member.upstream?.offer().await }.await;
                outcome.map_err(|error| {
                    error.map_message(|cause| {
                        format!("The server \"{}\" cannot be used. {cause}", member.name)
                    })
                })
            });
        let failure = join_all(offers).await.into_iter().find_map(Result::err);
        let table = self.table();
        table.0.get(name).cloned().ok_or_else(|| {
            failure.unwrap_or_else(|| {
                let hint = suggestion(
                    name,
                    table.0.keys().map(String::as_str),
                    "List the tools again.",
                );
                Error::new(
                    ErrorKind::NotFound,
                    format!(
                        "There is no tool named \"{}\".",
                        crate::base::text::excerpt(name, 128)
                    ),
                )
                .with_hint(hint)
            })
        })
    }
}

impl Config {
    /// A server that the user named in order to use it.
    pub(crate) async fn enabled_server(
        &self,
        name: &str,
    ) -> Result<crate::definition::ResolvedServer> {
        Some(self.server(name).await?)
            .filter(|server| server.enabled)
            .ok_or_else(|| disabled(name, &self.ports))
    }
}

fn disabled(name: &str, ports: &Ports) -> Error {
    Error::new(
        ErrorKind::Forbidden,
        format!("\"{name}\" is disabled, or was not selected."),
    )
    .with_hint(ports.hint(ServerAction::Enable {
        server: name.into(),
    }))
}
