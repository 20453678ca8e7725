//! The proxy and the bridge as MCP servers on the app's own streams.

use std::sync::Arc;

use async_trait::async_trait;
use openclaw_mcp_bindings_shared::{self as shared, HostStreams};
use openclaw_mcp_core::{self as mcp, BridgeServerOptions, ProxyOptions};

use crate::handlers::{ApprovalHandler, EventHandler};
use crate::host::{CoreResult, Foreign};
use crate::{Cancellation, McpError, OpenClawMcp, Result, forward};

/// The app's connection to one MCP client. Chunks need not end where messages do.
#[uniffi::export(with_foreign)]
#[async_trait]
pub trait ClientStreams: Send + Sync {
    /// Waits for the client's next bytes. There are none at the end of its input.
    async fn read(&self) -> std::result::Result<Option<Vec<u8>>, McpError>;
    /// Sends bytes to the client. It may be called while `read` waits.
    async fn write(&self, bytes: Vec<u8>) -> std::result::Result<(), McpError>;
}

#[async_trait]
impl HostStreams for Foreign<dyn ClientStreams> {
    async fn read(&self) -> CoreResult<Option<Vec<u8>>> {
        Ok(self.app.read().await?)
    }

    async fn write(&self, bytes: Vec<u8>) -> CoreResult<()> {
        Ok(self.app.write(bytes).await?)
    }
}

/// An MCP server. More than one client needs the option `isShared`.
#[derive(uniffi::Object)]
pub struct HostedServer {
    server: shared::HostedServer,
}

#[uniffi::export]
impl HostedServer {
    /// Serves one client with one message a line, until its input ends or this server is shut down.
    #[uniffi::method(default(cancellation = None))]
    pub async fn serve(
        &self,
        streams: Arc<dyn ClientStreams>,
        cancellation: Option<Arc<Cancellation>>,
    ) -> Result<()> {
        let streams = Foreign::port(streams);
        forward!(cancellation, server = self.server => server.serve(&*streams).await)
    }

    /// Makes a proxy read the config now, and retry failed servers at their next use.
    pub async fn reload(&self) -> Result<()> {
        forward!(server = self.server => server.runtime()?.reload().await)
    }

    /// Ends every session, and then the servers or the link behind them.
    pub async fn shutdown(&self) -> Result<()> {
        forward!(server = self.server => {
            server.close().await;
            Ok(())
        })
    }
}

#[uniffi::export]
impl OpenClawMcp {
    /// The saved servers as one MCP server, as the command `proxy` offers them.
    #[uniffi::method(default(options = None, approval = None, events = None))]
    pub async fn proxy_server(
        &self,
        options: Option<ProxyOptions>,
        approval: Option<Arc<dyn ApprovalHandler>>,
        events: Option<Arc<dyn EventHandler>>,
    ) -> Result<HostedServer> {
        let mut handlers = mcp::Handlers::default();
        handlers.approval = approval.map(|app| Foreign::port(app) as _);
        handlers.events = events.map(|app| Foreign::port(app) as _);
        let server = forward!(mcp = self.inner => {
            shared::HostedServer::proxy(&mcp, options.unwrap_or_default(), handlers).await
        })?;
        Ok(HostedServer { server })
    }

    /// A Gateway's conversations as an MCP server, as the command `serve` offers them.
    #[uniffi::method(default(options = None, events = None))]
    pub async fn bridge_server(
        &self,
        options: Option<BridgeServerOptions>,
        events: Option<Arc<dyn EventHandler>>,
    ) -> Result<HostedServer> {
        let events = events.map(|app| Foreign::port(app) as Arc<dyn mcp::EventHandler>);
        let server = forward!(mcp = self.inner => {
            shared::HostedServer::bridge(&mcp, options.unwrap_or_default(), events).await
        })?;
        Ok(HostedServer { server })
    }
}
