//! The Rust object behind a JavaScript handle.

use std::sync::Arc;

use openclaw_mcp_bindings_shared::HostedServer;
use openclaw_mcp_core::{
    Apps, Bridge, CallListener, Handlers, NewServer, OpenClawMcp, Result, Runtime,
};
use tokio_util::task::AbortOnDropHandle;

use crate::draft::{Draft, IndexOptions};
use crate::methods;
use crate::serving::{Listener, Streams};
use crate::table::{Arguments, unknown};

/// What runs ends when it is closed, or when JavaScript has collected its handle.
pub enum Object {
    Registry(OpenClawMcp),
    Runtime {
        runtime: Runtime,
        apps: Apps,
        _background_work: AbortOnDropHandle<()>,
    },
    Bridge {
        bridge: Bridge,
        _link: AbortOnDropHandle<()>,
    },
    Server(HostedServer),
    Listener(Listener),
    Draft(Draft),
}

impl Object {
    /// Calls a method. `class` tells a runtime's own methods from those of its `apps`.
    pub async fn invoke(
        &self,
        class: &str,
        method: &str,
        arguments: &str,
        listener: Option<Arc<dyn CallListener>>,
    ) -> Result<String> {
        let arguments = Arguments::parse(arguments)?;
        match self {
            Self::Registry(mcp) => {
                methods::registry::invoke(mcp, method, arguments, listener).await
            }
            Self::Runtime { apps, .. } if class == "Apps" => {
                methods::apps::invoke(apps, method, arguments, listener).await
            }
            Self::Runtime { runtime, .. } => {
                methods::runtime::invoke(runtime, method, arguments, listener).await
            }
            Self::Bridge { bridge, .. } => {
                methods::bridge::invoke(bridge, method, arguments, listener).await
            }
            Self::Server(server) => {
                methods::server::invoke(server, method, arguments, listener).await
            }
            Self::Listener(port) => methods::port::invoke(port, method, arguments, listener).await,
            Self::Draft(draft) => methods::draft::invoke(draft, method, arguments, listener).await,
        }
    }

    /// Calls one of the methods that give another object.
    pub async fn start(&self, method: &str, arguments: &str, handlers: Handlers) -> Result<Self> {
        let mut arguments = Arguments::parse(arguments)?;
        match (self, method) {
            (Self::Registry(mcp), "runtime") => {
                let options = arguments.next("options")?;
                let runtime = mcp.runtime_with(options, handlers).await?;
                Ok(Self::of_runtime(runtime))
            }
            (Self::Registry(mcp), "bridge") => {
                let bridge = mcp.bridge(arguments.next("options")?).await?;
                Ok(Self::of_bridge(bridge))
            }
            (Self::Registry(mcp), "proxyServer") => {
                let options = arguments.next("options")?;
                let server = HostedServer::proxy(mcp, options, handlers).await?;
                Ok(Self::Server(server))
            }
            (Self::Registry(mcp), "bridgeServer") => {
                let options = arguments.next("options")?;
                let server = HostedServer::bridge(mcp, options, handlers.events).await?;
                Ok(Self::Server(server))
            }
            (Self::Registry(mcp), "draft") => {
                let name: String = arguments.next("name")?;
                let server = NewServer::new(name, arguments.next("definition")?);
                Ok(Self::of_draft(mcp, vec![server]))
            }
            (Self::Registry(mcp), "draftFromSnippet") => {
                let text: String = arguments.next("text")?;
                let options = arguments.next("options")?;
                let servers = mcp.servers_in_snippet(&text, &options).await?;
                Ok(Self::of_draft(mcp, servers))
            }
            (Self::Registry(mcp), "draftFromIndex") => {
                let name: String = arguments.next("name")?;
                let id: String = arguments.next("id")?;
                let IndexOptions { source, values } = arguments.next("options")?;
                let record = mcp.index_record(&id, source).await?;
                let server = mcp.server_from_index(&name, &record, &values).await?;
                Ok(Self::of_draft(mcp, vec![server]))
            }
            (Self::Server(server), "listen") => {
                let listener = Listener::bind(server, arguments.next("options")?).await?;
                Ok(Self::Listener(listener))
            }
            _ => Err(unknown(method)),
        }
    }

    /// Serves one client of a hosted server.
    pub async fn serve(&self, streams: Streams) -> Result<()> {
        match self {
            Self::Server(server) => server.serve(&streams).await,
            _ => Err(unknown("serve")),
        }
    }

    fn of_runtime(runtime: Runtime) -> Self {
        let apps = Apps::new(&runtime);
        let kept = runtime.clone();
        let task = tokio::spawn(async move { runtime.run().await });
        Self::Runtime {
            runtime: kept,
            apps,
            _background_work: AbortOnDropHandle::new(task),
        }
    }

    fn of_bridge(bridge: Bridge) -> Self {
        let kept = bridge.clone();
        // The host follows the link's status, which says all that these reports do.
        let task = tokio::spawn(async move { bridge.run(drop).await });
        Self::Bridge {
            bridge: kept,
            _link: AbortOnDropHandle::new(task),
        }
    }

    fn of_draft(mcp: &OpenClawMcp, servers: Vec<NewServer>) -> Self {
        let mcp = mcp.clone();
        Self::Draft(Draft { mcp, servers })
    }
}
