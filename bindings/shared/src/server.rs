//! A proxy or a bridge server, with the task that does its background work.

use std::sync::Arc;

use openclaw_mcp_adapters::{HttpListener, HttpOptions};
use openclaw_mcp_core::internal::transport::StreamableHttp;
use openclaw_mcp_core::{
    BridgeServerOptions, CallRecord, Error, ErrorKind, EventHandler, Handlers, HostEvent,
    McpServer, OpenClawMcp, ProxyOptions, Result, Runtime, ServerObserver,
};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::streams::{self, HostStreams};

/// An MCP server that a host offers to clients. Clones share it.
#[derive(Clone)]
pub struct HostedServer {
    server: McpServer,
    closed: CancellationToken,
    _background_work: Arc<AbortOnDropHandle<()>>,
}

impl HostedServer {
    /// The saved servers as one. It uses the handlers for approvals and events, and leaves servers'
    /// questions to its clients.
    pub async fn proxy(
        mcp: &OpenClawMcp,
        options: ProxyOptions,
        handlers: Handlers,
    ) -> Result<Self> {
        let mcp = match handlers.approval {
            Some(approver) => mcp.with_approver(approver),
            None => mcp.clone(),
        };
        let observer = Arc::new(Observer(handlers.events));
        Ok(Self::start(mcp.proxy_server(options, observer).await?))
    }

    /// A Gateway's conversations as an MCP server.
    pub async fn bridge(
        mcp: &OpenClawMcp,
        options: BridgeServerOptions,
        events: Option<Arc<dyn EventHandler>>,
    ) -> Result<Self> {
        let observer = Arc::new(Observer(events));
        Ok(Self::start(mcp.bridge_server(options, observer).await?))
    }

    fn start(server: McpServer) -> Self {
        let task = tokio::spawn(server.run());
        Self {
            server,
            closed: CancellationToken::new(),
            _background_work: Arc::new(AbortOnDropHandle::new(task)),
        }
    }

    /// Serves one client, until its input ends or this server is closed.
    pub async fn serve(&self, streams: &dyn HostStreams) -> Result<()> {
        self.check_open()?;
        let serving = streams::serve(&self.server, streams);
        let outcome = self.closed.run_until_cancelled(serving).await;
        outcome.unwrap_or(Ok(()))
    }

    /// Takes a port for [`Self::serve_http`]. Fails first if this server could not be offered there.
    pub async fn bind(&self, options: HttpOptions) -> Result<HttpListener> {
        self.check_open()?;
        StreamableHttp::new(&self.server)?;
        HttpListener::bind(options).await
    }

    /// Serves clients on HTTP, until this server is closed.
    pub async fn serve_http(&self, listener: HttpListener) -> Result<()> {
        let serving = listener.serve(&self.server);
        let outcome = self.closed.run_until_cancelled(serving).await;
        outcome.unwrap_or(Ok(()))
    }

    /// The runtime behind a proxy.
    pub fn runtime(&self) -> Result<&Runtime> {
        let server = &self.server;
        server.runtime().ok_or_else(|| {
            let message = "Only a proxy has servers to reload.";
            Error::new(ErrorKind::Unsupported, message)
        })
    }

    /// Ends every session, and then the servers or the link behind them.
    pub async fn close(&self) {
        self.closed.cancel();
        let server = &self.server;
        server.close().await;
    }

    fn check_open(&self) -> Result<()> {
        if self.closed.is_cancelled() {
            return Err(Error::new(ErrorKind::Unavailable, "The server is closed."));
        }
        Ok(())
    }
}

struct Observer(Option<Arc<dyn EventHandler>>);

impl Observer {
    fn emit(&self, event: HostEvent) {
        if let Some(events) = &self.0 {
            events.on_event(event);
        }
    }
}

impl ServerObserver for Observer {
    fn warning(&self, text: &str) {
        match &self.0 {
            Some(events) => events.on_event(HostEvent::Warning { text: text.into() }),
            None => crate::log_warning(text),
        }
    }

    fn gateway_connected(&self, text: &str) {
        self.emit(HostEvent::GatewayConnected { text: text.into() });
    }

    fn tool_called(&self, record: CallRecord) {
        self.emit(HostEvent::ToolCalled {
            client: record.client,
            server: record.server,
            tool: record.tool,
            outcome: record.outcome.into(),
        });
    }
}
