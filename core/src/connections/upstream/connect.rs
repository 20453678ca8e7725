//! One attempt to connect: the login, the handshake, and the first list of tools.

use std::sync::Arc;

use serde_json::json;

use super::{AppSupport, Connection, Upstream};
use crate::auth::Tokens;
use crate::connections::context::Purpose;
use crate::connections::{APP_MIME_TYPE, ServerCatalog};
use crate::definition::ResolvedServer;
use crate::ports::{Bearer, Introduction, TimeoutKind};
use crate::{Error, JsonObject, Result};

/// A new connection, with what the server listed on it.
#[derive(Clone)]
pub(super) struct Opened {
    pub connection: Connection,
    pub catalog: Arc<ServerCatalog>,
}

impl Upstream {
    pub(super) async fn open(self: Arc<Self>) -> Result<Opened> {
        let server = self.server();
        tracing::info!(server = server.name, "connecting");
        let outcome = self.connect(&server).await;
        match &outcome {
            Ok(opened) => {
                let tools = opened.catalog.tools.len();
                tracing::info!(server = server.name, tools, "connected");
            }
            Err(error) => {
                tracing::info!(server = server.name, kind = ?error.kind(), "could not connect");
            }
        }
        outcome
    }

    async fn connect(&self, server: &ResolvedServer) -> Result<Opened> {
        let ports = &self.context.ports;
        let endpoint = server.connectable()?;
        let Some(transport) = &ports.transport else {
            return Err(Error::unsupported("connections to servers"));
        };
        let introduction = Introduction {
            bearer: self.bearer(server).await?,
            capabilities: Arc::new(self.client_capabilities()),
            wants_updates: self.context.purpose == Purpose::Calls,
            listener: self.router.clone(),
            connection_timeout: server.connection_timeout,
            request_timeout: server.request_timeout,
        };

        let _permit = self.context.connecting.acquire().await;
        self.router.printed.clear();
        let timeout = server.connection_timeout;
        let handshake = transport.connect(endpoint, introduction);
        let connection: Connection = match ports.clock.timeout(timeout, handshake).await {
            Some(Ok(connection)) => connection.into(),
            Some(Err(error)) => return Err(self.explain(error)),
            None => {
                let error = self.too_slow("the handshake", timeout, TimeoutKind::Connection);
                return Err(self.explain(error));
            }
        };

        match self.read_catalog(&*connection).await {
            Ok(catalog) => {
                self.resubscribe(&*connection).await;
                Ok(Opened {
                    connection,
                    catalog,
                })
            }
            Err(error) => {
                connection.close().await;
                Err(self.explain(error))
            }
        }
    }

    /// The source of access tokens, if the server uses OAuth. Fails if a login is needed.
    async fn bearer(&self, server: &ResolvedServer) -> Result<Option<Arc<dyn Bearer>>> {
        let requester = self.context.requester.as_ref();
        let tokens = Tokens::of(&self.context.ports, server, requester)?.map(Arc::new);
        self.tokens.lock().clone_from(&tokens);
        let Some(tokens) = tokens else {
            return Ok(None);
        };
        tokens.check().await?;
        Ok(Some(tokens))
    }

    fn client_capabilities(&self) -> JsonObject {
        let mut capabilities = self.context.capabilities.lock().clone();
        if self.app_support == AppSupport::Announced {
            let extensions = capabilities.entry("extensions").or_insert(json!({}));
            if let Some(extensions) = extensions.as_object_mut() {
                let settings = json!({"mimeTypes": [APP_MIME_TYPE]});
                extensions.insert("io.modelcontextprotocol/ui".into(), settings);
            }
        }
        capabilities
    }
}
