//! Runs each server once for all the callers that may share it.
//!
//! A caller keeps its own runtime, with its config, variables, filters and guards. It sends a key,
//! and a definition only if no server with that key is running.

mod attachment;
mod clients;
mod outdated;
mod shared_server;
mod status;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use futures::future::join_all;
use indexmap::IndexMap;
use serde_json::{Value, json};
use tokio::sync::{Mutex, Notify};

use self::attachment::Attachment;
use self::clients::{AttachedClient, Clients};
use self::shared_server::SharedServer;
pub use self::status::{SharedServerState, SharedServerStatus};
use super::context::shared_capabilities;
use super::missing_files::MissingFiles;
use super::upstream::SharedDefinition;
use super::{Context, Purpose, Upstream};
use crate::base::sync::{Background, Guarded};
use crate::config::Config;
use crate::definition::{ServerSettings, Sharing};
use crate::ports::{ActivityRecord, AttachRequest, Attached, DaemonLink, Listener, McpConnection};
use crate::{Error, ErrorKind, JsonObject, OpenClawMcp, Result};

/// The experimental capability by which a proxy learns that a daemon has started it.
pub(crate) const DAEMON_CAPABILITY: &str = "openclaw-mcp/daemon";
/// How many groups of callers may each have their own process of one server.
const MAX_GROUPS_PER_SERVER: usize = 32;

/// The servers that callers share. Clones share them too.
///
/// Drive [`Self::run`]. The crate `openclaw-mcp-adapters` hosts it on a socket.
#[derive(Clone)]
pub struct Daemon {
    inner: Arc<Inner>,
}

struct Inner {
    mcp: OpenClawMcp,
    /// The last good config. It is held while outdated servers end, so that successors wait.
    config: Mutex<Arc<Config>>,
    missing_files: MissingFiles,
    /// By sharing key.
    servers: Guarded<IndexMap<String, Arc<SharedServer>>>,
    background: Background,
    signals: Arc<Signals>,
}

/// What the daemon and its servers tell each other.
#[derive(Default)]
struct Signals {
    idle_limit_ms: Guarded<Option<u64>>,
    outdated_server_left: Notify,
}

impl OpenClawMcp {
    /// A daemon that has started no server yet. Fails if the config cannot be read.
    pub async fn daemon(&self) -> Result<Daemon> {
        let config = Arc::new(self.config().await?);
        let inner = Inner {
            mcp: self.clone(),
            config: Mutex::new(config.clone()),
            missing_files: MissingFiles::default(),
            servers: Guarded::default(),
            background: Background::default(),
            signals: Arc::default(),
        };
        let daemon = Daemon {
            inner: Arc::new(inner),
        };
        daemon.take_idle_limit(&config);
        Ok(daemon)
    }
}

impl Daemon {
    /// Does the work between requests, and never returns. Call it before the first client comes.
    pub fn run(&self) -> impl Future<Output = ()> + Send + use<> {
        let background = self.inner.background.run();
        let daemon = self.clone();
        async move {
            tokio::join!(background, daemon.watch_config());
        }
    }

    /// The servers that callers have used, and then the other enabled ones.
    pub async fn status(&self) -> Vec<SharedServerStatus> {
        let servers = self.servers();
        let mut rows: Vec<_> = servers.iter().map(|server| server.status()).collect();
        let Ok(config) = self.inner.mcp.config().await else {
            return rows;
        };
        for name in config.servers().keys() {
            let is_enabled = outdated::entry_of(&config, name).is_some();
            if is_enabled && !servers.iter().any(|server| server.name() == *name) {
                rows.push(SharedServerStatus {
                    name: name.clone(),
                    ..SharedServerStatus::default()
                });
            }
        }
        rows
    }

    /// Ends the processes of one server or of all, with their calls. The next use starts them again.
    ///
    /// Gives the number of groups of callers that had a process.
    pub async fn restart(&self, name: Option<&str>) -> Result<usize> {
        let mut servers = self.servers();
        if let Some(name) = name {
            let name = self.saved_name(name).await?;
            servers.retain(|server| server.name() == name);
        }
        servers.retain(|server| server.is_running());
        for server in &servers {
            server.announce_restart();
        }
        // Each stays in the table, so that its successor waits for its process to end.
        join_all(servers.iter().map(|server| server.close())).await;
        Ok(servers.len())
    }

    /// Ends every server, and writes what they have printed.
    pub async fn close(&self) {
        self.remove_where(|_| true).await;
        self.inner.mcp.ports.flush_records().await;
    }

    fn servers(&self) -> Vec<Arc<SharedServer>> {
        self.inner.servers.lock().values().cloned().collect()
    }

    /// The name of the server that the user means, which may have left the config.
    async fn saved_name(&self, name: &str) -> Result<String> {
        if self.servers().iter().any(|server| server.name() == name) {
            return Ok(name.into());
        }
        let config = self.inner.mcp.config().await?;
        Ok(config.entry(name)?.0.into())
    }

    async fn remove_where(&self, is_removed: impl Fn(&SharedServer) -> bool) {
        let mut removed = Vec::new();
        self.inner.servers.lock().retain(|_, server| {
            let is_kept = !is_removed(server);
            if !is_kept {
                removed.push(server.clone());
            }
            is_kept
        });
        join_all(removed.iter().map(|server| server.close())).await;
    }

    fn running_server(&self, key: &str) -> Option<Arc<SharedServer>> {
        let server = self.inner.servers.lock().get(key).cloned()?;
        server.is_running().then_some(server)
    }

    /// Starts a server for the key, unless another caller has just done so.
    ///
    /// Nothing is kept of an earlier start, so it is the callers that pause after a failure.
    fn start_server(&self, start: Start<'_>, config: &Config) -> Result<Arc<SharedServer>> {
        let mut servers = self.inner.servers.lock();
        let previous = servers.get(start.key).cloned();
        if let Some(previous) = &previous
            && previous.is_running()
        {
            return Ok(previous.clone());
        }
        let key = start.key.to_owned();
        let server = Arc::new(self.new_server(start, previous.as_deref(), config));
        let replaced = match previous {
            Some(previous) => Some(previous),
            None => make_room(&mut servers, &server.name())?,
        };
        servers.insert(key, server.clone());
        let background = &self.inner.background;
        if let Some(replaced) = replaced {
            replaced.clients.end_all();
            background.start(async move { replaced.close().await });
        }
        background.start(server.clone().run());
        server.upstream.start();
        Ok(server)
    }

    fn new_server(
        &self,
        start: Start<'_>,
        previous: Option<&SharedServer>,
        config: &Config,
    ) -> SharedServer {
        let definition = start.definition;
        let server = definition.launch.into_server(start.settings);
        let ports = &self.inner.mcp.ports;
        let context = Context::new(ports, definition.requester, Purpose::SharedCalls);
        let clients = Arc::new(Clients::default());
        *context.observer.lock() = Some(clients.clone());
        *context.capabilities.lock() = declared_capabilities(start.capabilities);
        if server.sharing == Sharing::Always {
            context.disregards_roots.store(true, Ordering::Relaxed);
        }
        let mut process_lock = Arc::default();
        let mut last_error = None;
        if let Some(previous) = previous {
            process_lock = previous.process_lock.clone();
            last_error = previous.status().last_error;
        }
        let entry = outdated::entry_of(config, &server.name);
        let app_support = definition.app_support;
        let upstream =
            Upstream::with_process_lock(&context, server, app_support, Arc::clone(&process_lock));
        SharedServer {
            upstream,
            clients,
            process_lock,
            entry,
            is_outdated: AtomicBool::new(false),
            last_error: Guarded::new(last_error),
            has_unseen_secrets: definition.has_unseen_secrets,
            signals: self.inner.signals.clone(),
            known_tools: Guarded::default(),
            closed: Notify::new(),
        }
    }
}

/// A caller's request for a server that is not running.
struct Start<'a> {
    key: &'a str,
    definition: SharedDefinition,
    settings: ServerSettings,
    capabilities: &'a JsonObject,
}

/// A caller in the daemon's own process needs no socket.
#[async_trait]
impl DaemonLink for Daemon {
    async fn is_running(&self) -> bool {
        true
    }

    async fn attach(
        &self,
        request: AttachRequest,
        listener: Arc<dyn Listener>,
    ) -> Result<Attached> {
        let settings: ServerSettings = request.settings.parse().ok_or_else(not_understood)?;
        let server = match (self.running_server(&request.key), &request.definition) {
            (Some(server), _) => server,
            (None, None) => return Ok(Attached::NeedsDefinition),
            (None, Some(definition)) => {
                let start = Start {
                    key: &request.key,
                    definition: definition.parse().ok_or_else(not_understood)?,
                    settings: settings.clone(),
                    capabilities: &request.capabilities,
                };
                // The process of an entry's earlier state may have locked its data or a port.
                let config = self.follow_config().await;
                self.start_server(start, &config)?
            }
        };
        server.apply(settings);
        let client = AttachedClient::new(listener, request.capabilities.clone());
        let attachment = Attachment::open(server.clone(), client).await?;
        // A proxy looks for a circle at its handshake, so it has looked only for such a caller.
        if attachment.greeting().is_from_this_program() {
            let was_told = server.upstream.context.capabilities.lock();
            if *was_told != declared_capabilities(&request.capabilities) {
                return Ok(Attached::NoDaemon);
            }
        }
        Ok(Attached::Connection(Box::new(attachment)))
    }

    async fn offer_records(&self, records: Vec<ActivityRecord>) -> bool {
        let ports = &self.inner.mcp.ports;
        // Nobody sees a daemon's warnings, so a caller has to meet a failure itself.
        if ports
            .activity
            .as_ref()
            .is_none_or(|store| store.is_failing())
        {
            return false;
        }
        for record in records {
            ports.record_activity(record);
        }
        true
    }

    async fn flush_records(&self) {
        self.inner.mcp.flush_records().await;
    }
}

/// Takes out the server of this name that has been unused longest, if there are too many.
fn make_room(
    servers: &mut IndexMap<String, Arc<SharedServer>>,
    name: &str,
) -> Result<Option<Arc<SharedServer>>> {
    let mut groups: Vec<_> = servers.values().enumerate().collect();
    groups.retain(|(_, server)| server.name() == name);
    if groups.len() < MAX_GROUPS_PER_SERVER {
        return Ok(None);
    }
    groups.retain(|(_, server)| !server.is_used());
    groups.sort_by_key(|(_, server)| (server.is_running(), server.last_used_ms()));
    let Some(&(position, _)) = groups.first() else {
        let message = format!(
            "It runs for {MAX_GROUPS_PER_SERVER} groups of callers in the daemon, which is the limit."
        );
        return Err(Error::new(ErrorKind::LimitExceeded, message)
            .with_hint("Close a client that uses it, or do without the daemon."));
    };
    Ok(servers
        .shift_remove_index(position)
        .map(|(_, server)| server))
}

/// A proxy that is its own server tells so by the experimental capabilities of its caller.
fn declared_capabilities(of_caller: &JsonObject) -> JsonObject {
    let mut experimental = match of_caller.get("experimental") {
        Some(Value::Object(experimental)) => experimental.clone(),
        _ => JsonObject::new(),
    };
    experimental.insert(DAEMON_CAPABILITY.into(), json!({}));
    let mut capabilities = shared_capabilities();
    capabilities.insert("experimental".into(), experimental.into());
    capabilities
}

fn not_understood() -> Error {
    let message = "The daemon comes from another build, and does not understand the request.";
    Error::new(ErrorKind::Protocol, message).with_hint("Restart the daemon.")
}

#[cfg(test)]
mod tests;
