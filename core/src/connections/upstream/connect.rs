//! One attempt to connect: the login, the handshake, and the first list of tools.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::json;
use tokio::sync::OwnedMutexGuard;

use super::{AppSupport, Connection, LiveConnection, Upstream, retired};
use crate::auth::Tokens;
use crate::connections::context::Purpose;
use crate::connections::{APP_MIME_TYPE, APPS_EXTENSION, ServerCatalog};
use crate::definition::ResolvedServer;
use crate::guard::sandbox;
use crate::ports::{Bearer, Challenge, Introduction, TimeoutKind};
use crate::{Error, ErrorKind, JsonObject, Result, Secret};

/// A new connection, with what the server listed on it.
#[derive(Clone)]
pub(super) struct Opened {
    pub connection: Connection,
    pub catalog: Arc<ServerCatalog>,
}

/// Why an attempt has failed.
#[derive(Clone)]
pub(super) struct Failed {
    pub error: Error,
    /// Whether no usable login is stored, so that no server was asked.
    pub lacks_login: bool,
    /// Whether the command of a secret has failed, so that no server was asked.
    pub lacks_secret: bool,
}

impl From<Error> for Failed {
    fn from(error: Error) -> Self {
        Self {
            error,
            lacks_login: false,
            lacks_secret: false,
        }
    }
}

impl Upstream {
    /// Connects after the pause, unless the server is retired first.
    pub(super) async fn open(self: Arc<Self>, pause: Duration) -> Result<Opened, Failed> {
        let server = self.server();
        self.router.log_to(server.clone());
        let mut is_retired = self.is_retired.subscribe();
        let outcome = tokio::select! {
            biased;
            _ = is_retired.wait_for(|is_retired| *is_retired) => Err(retired().into()),
            outcome = self.connect(&server, pause) => outcome,
        };
        match &outcome {
            Ok(opened) => {
                let tools = opened.catalog.tools.len();
                tracing::info!(server = server.name, tools, "connected");
            }
            Err(failed) => {
                let kind = failed.error.kind();
                tracing::info!(server = server.name, ?kind, "could not connect");
                // A locked password manager says nothing about the server's lists.
                if !failed.lacks_secret {
                    self.forget_stored_lists().await;
                }
            }
        }
        outcome
    }

    async fn connect(&self, server: &ResolvedServer, pause: Duration) -> Result<Opened, Failed> {
        if !pause.is_zero() {
            tracing::warn!(
                server = server.name,
                ?pause,
                "the server keeps ending, so it waits"
            );
            self.context.ports.clock.sleep(pause).await;
        }
        tracing::info!(server = server.name, "connecting");
        server.connectable()?;
        let connection = match self.attach(server).await? {
            Some(connection) => connection,
            None => self.connect_directly(server).await?,
        };
        match self.read_catalog(&connection).await {
            Ok(catalog) => {
                self.resubscribe(&connection).await;
                Ok(Opened {
                    connection,
                    catalog,
                })
            }
            Err(error) => {
                connection.close().await;
                Err(self.explain(error).into())
            }
        }
    }

    async fn connect_directly(&self, server: &ResolvedServer) -> Result<Connection, Failed> {
        let ports = &self.context.ports;
        let Some(transport) = &ports.transport else {
            return Err(Error::unsupported("connections to servers").into());
        };
        let capabilities = Arc::new(self.client_capabilities());
        let server = &*self.with_command_outputs(server).await?;
        let introduction = Introduction {
            bearer: self.bearer(server).await?,
            capabilities: capabilities.clone(),
            wants_updates: self.context.purpose != Purpose::Probe,
            listener: self.router.clone(),
            connection_timeout: server.connection_timeout,
            request_timeout: server.request_timeout,
        };

        let process_lock = self.wait_for_old_process(server).await;
        let _permit = self.context.connecting.acquire().await;
        self.router.printed.clear();
        let timeout = server.connection_timeout;
        let handshake = sandbox::connect(ports, &**transport, server, introduction);
        // The database is read while the server starts.
        let (outcome, ()) = tokio::join!(
            biased;
            ports.clock.timeout(timeout, handshake),
            self.prepare_saving(&capabilities),
        );
        match outcome {
            Some(Ok(connection)) => {
                Ok(LiveConnection::new(connection, process_lock, &self.context))
            }
            Some(Err(error)) => Err(self.explain(error).into()),
            None => {
                let error = self.too_slow("the handshake", timeout, TimeoutKind::Connection);
                Err(self.explain(error).into())
            }
        }
    }

    pub(super) async fn with_command_outputs<'a>(
        &self,
        server: &'a ResolvedServer,
    ) -> Result<Cow<'a, ResolvedServer>, Failed> {
        let context = &self.context;
        let completed = context.secret_commands.complete(&context.ports, server);
        completed.await.map_err(|error| Failed {
            lacks_secret: true,
            ..error.into()
        })
    }

    /// The source of access tokens, if the server uses OAuth. Fails if a login is needed.
    pub(super) async fn bearer(
        &self,
        server: &ResolvedServer,
    ) -> Result<Option<Arc<dyn Bearer>>, Failed> {
        let requester = self.context.requester.as_ref();
        let tokens = Tokens::of(&self.context.ports, server, requester)?.map(Arc::new);
        self.tokens.lock().clone_from(&tokens);
        let Some(tokens) = tokens else {
            return Ok(None);
        };
        if let Err(error) = tokens.check().await {
            let lacks_login = error.kind() == ErrorKind::Unauthorized;
            return Err(Failed {
                lacks_login,
                ..error.into()
            });
        }
        Ok(Some(Arc::new(ConflictFreeBearer { tokens })))
    }

    /// The server's process lock. `None` if it is no process, or the old one takes too long.
    pub(super) async fn wait_for_old_process(
        &self,
        server: &ResolvedServer,
    ) -> Option<OwnedMutexGuard<()>> {
        server.stdio()?;
        let clock = &self.context.ports.clock;
        let locking = self.process_lock.clone().lock_owned();
        let lock = clock.timeout(server.connection_timeout, locking).await;
        if lock.is_none() {
            tracing::warn!(
                server = server.name,
                "starting while the old process still has calls"
            );
        }
        lock
    }

    pub(super) fn client_capabilities(&self) -> JsonObject {
        self.with_app_support(self.context.capabilities.lock().clone())
    }

    pub(super) fn with_app_support(&self, mut capabilities: JsonObject) -> JsonObject {
        if self.app_support == AppSupport::Announced {
            let extensions = capabilities.entry("extensions").or_insert(json!({}));
            if let Some(extensions) = extensions.as_object_mut() {
                let settings = json!({"mimeTypes": [APP_MIME_TYPE]});
                extensions.insert(APPS_EXTENSION.into(), settings);
            }
        }
        capabilities
    }
}

/// Keeps a `Conflict` of the credential store from reaching the transport.
///
/// From a connection, that kind means that the request may be sent again. But a token is also
/// fetched to resume the stream of a call that the server has already run.
struct ConflictFreeBearer {
    tokens: Arc<Tokens>,
}

#[async_trait]
impl Bearer for ConflictFreeBearer {
    async fn token(&self) -> Result<Secret> {
        self.tokens.token().await.map_err(without_conflict)
    }

    async fn rejected(&self, token: &Secret, challenge: &Challenge) -> Result<()> {
        let outcome = self.tokens.rejected(token, challenge).await;
        outcome.map_err(without_conflict)
    }

    async fn can_replace(&self, token: &Secret) -> Result<bool> {
        let outcome = self.tokens.can_replace(token).await;
        outcome.map_err(without_conflict)
    }
}

fn without_conflict(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Conflict => Error::new(ErrorKind::Unavailable, error.with_advice()),
        _ => error,
    }
}
