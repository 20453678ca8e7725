//! Reaches a server through the daemon, and decides with whom its process is shared.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::connect::Failed;
use super::isolation::TURN_TIMEOUT;
use super::{AppSupport, Connection, LiveConnection, Upstream};
use crate::auth::Tokens;
use crate::base::digest::PartsDigest;
use crate::connections::context::{Purpose, shared_capabilities};
use crate::definition::{ResolvedServer, ServerLaunch, Sharing};
use crate::guard::sandbox::ConfinedProcess;
use crate::mcp::{ProtocolVersion, method};
use crate::ports::{AttachRequest, Attached, DaemonLink, PathKind, Request};
use crate::{Error, ErrorKind, JsonObject, RawJson, RawObject, Requester, Result};

/// The `definition` of an [`AttachRequest`].
#[derive(Serialize, Deserialize)]
pub(in crate::connections) struct SharedDefinition {
    pub launch: ServerLaunch,
    pub requester: Option<Requester>,
    pub app_support: AppSupport,
    /// Whether the server gets tokens or outputs of commands that other callers never see.
    pub has_unseen_secrets: bool,
}

impl Upstream {
    /// The link, if this server goes through a daemon whenever one runs.
    fn daemon_link(&self, server: &ResolvedServer) -> Option<&dyn DaemonLink> {
        let context = &self.context;
        // The caller's variables choose the file that holds an auth profile.
        let oauth = server.oauth.as_ref();
        let uses_profile = oauth.is_some_and(|oauth| oauth.auth_profile_id.is_some());
        if context.purpose != Purpose::Calls
            || context.runs_within_daemon.load(Ordering::Relaxed)
            || server.sharing == Sharing::Never
            || uses_profile
        {
            return None;
        }
        context.ports.daemon.as_deref()
    }

    /// Whether the latest attempt to connect went through the daemon.
    pub(in crate::connections) fn is_attached(&self) -> bool {
        self.is_attached.load(Ordering::Relaxed)
    }

    /// How long to wait for a reply.
    ///
    /// The daemon applies the server's timeout itself, from the moment when it is the client's
    /// turn. So with a daemon, this limit is only for one that hangs.
    pub(in crate::connections) fn reply_timeout(&self, server: &ResolvedServer) -> Duration {
        if self.is_attached() {
            server.request_timeout + server.connection_timeout + TURN_TIMEOUT
        } else {
            server.request_timeout
        }
    }

    /// The client capabilities that the server would be told if it were started now.
    pub(super) async fn expected_capabilities(&self) -> JsonObject {
        match self.daemon_link(&self.server()) {
            Some(daemon) if daemon.is_running().await => self.capabilities_in_daemon(),
            _ => self.client_capabilities(),
        }
    }

    fn capabilities_in_daemon(&self) -> JsonObject {
        self.with_app_support(shared_capabilities())
    }

    /// `None` if the server has to be started in this process.
    pub(super) async fn attach(
        &self,
        server: &ResolvedServer,
    ) -> Result<Option<Connection>, Failed> {
        self.is_attached.store(false, Ordering::Relaxed);
        let Some(daemon) = self.daemon_link(server) else {
            return Ok(None);
        };
        // After a logout, no caller may join the session that the login has opened.
        self.bearer(server).await?;
        let mut request = AttachRequest {
            key: self.sharing_key(server).await?,
            settings: RawJson::of(&server.settings()),
            capabilities: Arc::new(self.client_capabilities()),
            definition: None,
        };
        let mut attached = self.ask_daemon(daemon, request.clone(), server).await?;
        let starts_server = matches!(attached, Attached::NeedsDefinition);
        if starts_server {
            let complete = self.with_command_outputs(server).await?;
            let definition = RawJson::of(&self.shared_definition(&complete).await?);
            if definition == RawJson::default() {
                tracing::info!(
                    server = server.name,
                    "a path is not text, so it is not shared"
                );
                return Ok(None);
            }
            request.definition = Some(definition);
            attached = self.ask_daemon(daemon, request, server).await?;
        }
        let Attached::Connection(connection) = attached else {
            return Ok(None);
        };
        tracing::info!(server = server.name, "attached to the daemon");
        self.is_attached.store(true, Ordering::Relaxed);
        if starts_server || server.secret_commands().is_empty() {
            self.prepare_saving(&self.capabilities_in_daemon()).await;
        } else {
            // This caller would not recognize a command's output in a list.
            self.stop_saving();
        }
        Ok(Some(LiveConnection::new(connection, None, &self.context)))
    }

    async fn ask_daemon(
        &self,
        daemon: &dyn DaemonLink,
        request: AttachRequest,
        server: &ResolvedServer,
    ) -> Result<Attached> {
        // The daemon waits for an old process, for the handshake and for the list of tools.
        let limit = 2 * server.connection_timeout + server.request_timeout + TURN_TIMEOUT;
        let attaching = daemon.attach(request, self.router.clone());
        match self.context.ports.clock.timeout(limit, attaching).await {
            Some(outcome) => outcome,
            None => {
                let message = format!("The daemon did not answer within {} s.", limit.as_secs());
                Err(Error::new(ErrorKind::Timeout, message).with_hint("Restart the daemon."))
            }
        }
    }

    /// Callers share a process if this is the same. The daemon then tells their roots apart.
    async fn sharing_key(&self, server: &ResolvedServer) -> Result<String> {
        let ports = &self.context.ports;
        let requester = self.context.requester.as_ref();
        let mut key = PartsDigest::default();
        key.add(server.identity(&*ports.host).await.as_str());
        key.add_named("sharing", server.sharing.to_string());
        key.add_named("apps", format!("{:?}", self.app_support));
        // A server may tie a session to the account that opened it.
        if let Some(tokens) = Tokens::of(ports, server, requester)? {
            key.add_named("requester", format!("{requester:?}"));
            key.add_named("login", tokens.login_digest().await?);
        }
        if server.sharing != Sharing::Always
            && let Some(directory) = self.directory_of(server).await
        {
            key.add_path("directory", Some(&directory));
            // A process stays in a directory that was moved or deleted, though another has its path.
            let id = ports.host.directory_id(&directory).await;
            key.add_named("directoryId", id.unwrap_or_default());
        }
        Ok(key.finish())
    }

    /// Where this caller would start the server. `None` for one that is no process.
    async fn directory_of(&self, server: &ResolvedServer) -> Option<PathBuf> {
        if let Some(cwd) = &server.stdio()?.cwd {
            return Some(cwd.clone());
        }
        let host = &self.context.ports.host;
        let locations = host.locations();
        match host.path_kind(&locations.working_dir).await {
            PathKind::Directory => Some(locations.working_dir.clone()),
            _ => Some(locations.user_home.clone()),
        }
    }

    async fn shared_definition(&self, server: &ResolvedServer) -> Result<SharedDefinition> {
        let ports = &self.context.ports;
        // A path that the sandbox refuses is named here, as it is written.
        let confined = ConfinedProcess::of(ports, server).await;
        confined.map_err(|error| self.explain(error))?;
        let directory = self.directory_of(server).await;
        Ok(SharedDefinition {
            launch: server.launch_in(directory, ports.host.locations())?,
            requester: self.context.requester.clone(),
            app_support: self.app_support,
            has_unseen_secrets: server.oauth.is_some() || !server.secret_commands().is_empty(),
        })
    }

    /// What a caller with nobody to ask says of itself, if that differs from its runtime's.
    ///
    /// In the daemon, such calls then run side by side. A stateless server needs no turns.
    pub(in crate::connections) fn unattended_capabilities(&self) -> Option<Arc<JsonObject>> {
        let version = ProtocolVersion::named(&self.known_catalog()?.greeting.protocol_version)?;
        (self.is_attached() && version.has_sessions()).then(Arc::default)
    }

    /// Lets the daemon stop a server that was started only for its lists.
    pub(super) async fn release(&self) {
        if self.is_attached()
            && let Some(connection) = self.current_connection()
        {
            let clock = &self.context.ports.clock;
            let releasing = connection.request(Request::new(method::RELEASE, RawObject::default()));
            clock
                .timeout(self.server().connection_timeout, releasing)
                .await;
        }
    }

    /// Detaches if the daemon has to hear of the new definition. The process goes on running.
    pub(super) fn detach_if_changed(&self, new: &ResolvedServer) {
        let old = self.server();
        let is_same = old.sharing == new.sharing && old.settings() == new.settings();
        if self.is_attached() && !is_same {
            self.disconnect();
        }
    }
}
