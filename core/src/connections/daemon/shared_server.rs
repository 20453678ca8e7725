//! One server in the daemon, for the callers that have the same key.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures::future::join_all;
use serde_json::Value;
use tokio::sync::{Mutex, Notify};

use super::clients::{AttachedClient, Clients, announce_change};
use super::{SharedServerState, SharedServerStatus, Signals};
use crate::base::sync::Guarded;
use crate::connections::upstream::{Connection, LiveConnection};
use crate::connections::{ServerCatalog, Upstream};
use crate::definition::ServerSettings;
use crate::mcp::method;
use crate::ports::{Reply, Request, RpcError};
use crate::{Error, ErrorKind, RawJson, RawObject, Result};

/// A process that ignores the end of its input and a signal is killed before this has passed.
const PROCESS_END_TIMEOUT: Duration = Duration::from_secs(3);

pub(super) struct SharedServer {
    pub upstream: Arc<Upstream>,
    pub clients: Arc<Clients>,
    pub process_lock: Arc<Mutex<()>>,
    /// The parts of its entry that it was started from, as they are written.
    pub entry: Option<Value>,
    /// Whether its entry has changed since.
    pub is_outdated: AtomicBool,
    pub last_error: Guarded<Option<String>>,
    pub has_unseen_secrets: bool,
    pub signals: Arc<Signals>,
    pub known_tools: Guarded<Option<KnownTools>>,
    pub closed: Notify,
}

/// A reply to `tools/list` that holds until the server says otherwise.
pub(super) struct KnownTools {
    connection: Weak<LiveConnection>,
    list_changes: u64,
    page: RawJson,
}

impl SharedServer {
    /// Restarts a hung process and stops an idle one, until [`Self::close`].
    pub(super) fn run(self: Arc<Self>) -> impl Future<Output = ()> + Send + use<> {
        let context = self.upstream.context.clone();
        let background = context.background.run();
        async move {
            let servers = || {
                (
                    self.instances_to_check(),
                    *self.signals.idle_limit_ms.lock(),
                )
            };
            tokio::select! {
                biased;
                () = self.closed.notified() => {}
                () = background => {}
                () = context.check_forever(servers) => {}
            }
        }
    }

    /// A failed server is not tried again for nobody.
    fn instances_to_check(&self) -> Vec<Arc<Upstream>> {
        if self.is_running() || self.is_used() {
            self.upstream.instances()
        } else {
            Vec::new()
        }
    }

    pub(super) fn name(&self) -> String {
        self.upstream.server().name.clone()
    }

    /// Whether a process runs or is starting.
    pub(super) fn is_running(&self) -> bool {
        let runs = |instance: &Arc<Upstream>| {
            use SharedServerState::{Running, Starting};
            matches!(instance.process_state(), Running | Starting)
        };
        runs(&self.upstream) || self.upstream.instances().iter().any(runs)
    }

    /// Whether a client is attached, if only for the calls that it has in flight.
    pub(super) fn is_used(&self) -> bool {
        !self.clients.is_empty()
    }

    pub(super) fn last_used_ms(&self) -> u64 {
        let instances = self.upstream.instances();
        let times = instances.iter().map(|one| one.router.last_used_ms());
        times.max().unwrap_or_default()
    }

    /// All callers read one config, so the latest one has the current settings.
    pub(super) fn apply(&self, settings: ServerSettings) {
        let current = self.upstream.server();
        if current.settings() != settings {
            let server = Arc::unwrap_or_clone(current).with_settings(settings);
            self.upstream.redefine(server);
        }
    }

    /// Waits for the server to start, if it has to.
    pub(super) async fn connect(&self) -> Result<(Connection, Arc<ServerCatalog>)> {
        let connected = self.upstream.connection().await;
        let connection = connected.map_err(|error| self.record_failure(error))?;
        self.upstream.router.mark_used();
        match self.upstream.known_catalog() {
            Some(catalog) => Ok((connection, catalog)),
            None => Err(has_ended()),
        }
    }

    pub(super) fn detach(&self, client: &Arc<AttachedClient>) {
        self.clients.remove(client);
        let subscriptions = std::mem::take(&mut *client.subscriptions.lock());
        for (uri, roots) in subscriptions {
            self.upstream.unsubscribe(&uri, &roots);
        }
        if self.is_outdated.load(Ordering::Relaxed) {
            self.signals.outdated_server_left.notify_one();
        }
    }

    /// Each `call` asks for the tools, and many servers take longer for that than for the call.
    pub(super) async fn list_tools(
        &self,
        instance: &Arc<Upstream>,
        params: RawObject,
    ) -> Result<Reply> {
        let connection = instance.connection().await?;
        let may_keep = params == RawObject::default() && self.may_keep_tools(&connection);
        let list_changes = self.clients.list_changes();
        if may_keep
            && let Some(known) = &*self.known_tools.lock()
            && known.list_changes == list_changes
            && known.connection.ptr_eq(&Arc::downgrade(&connection))
        {
            return Ok(Ok(known.page.clone()));
        }
        let request = Request::new(method::LIST_TOOLS, params);
        let outcome = connection.request(request).await;
        let reply = outcome.map_err(|error| instance.explain(error))?;
        if may_keep
            && let Ok(page) = &reply
            && !page.as_str().contains("\"ttlMs\"")
        {
            *self.known_tools.lock() = Some(KnownTools {
                connection: Arc::downgrade(&connection),
                list_changes,
                page: page.clone(),
            });
        }
        Ok(reply)
    }

    /// Only a process that announces changes is sure to be heard. A pin does not rely on that.
    fn may_keep_tools(&self, connection: &LiveConnection) -> bool {
        let server = self.upstream.server();
        let capabilities = &connection.greeting().capabilities;
        capabilities["tools"]["listChanged"] == true
            && server.stdio().is_some()
            && server.pin().is_none()
    }

    /// A caller could not hide the secrets that it has never seen.
    pub(super) fn without_secrets(&self, refusal: RpcError) -> RpcError {
        if !self.has_unseen_secrets {
            return refusal;
        }
        let hide = |text: &str| self.upstream.hide_own_secrets(text);
        let hide_in_data = |data: RawJson| serde_json::from_str(&hide(data.as_str())).ok();
        RpcError {
            code: refusal.code,
            message: hide(&refusal.message),
            data: refusal.data.and_then(hide_in_data),
        }
    }

    pub(super) fn record_failure(&self, error: Error) -> Error {
        if error.kind() != ErrorKind::Conflict {
            *self.last_error.lock() = Some(error.message().to_owned());
        }
        if !self.is_running() {
            self.clients.end_all();
        }
        error
    }

    pub(super) fn status(&self) -> SharedServerStatus {
        let mut state = self.upstream.process_state();
        let mut pids = Vec::new();
        for instance in self.upstream.instances() {
            if instance.process_state() == SharedServerState::Running {
                state = SharedServerState::Running;
                let connection = instance.current_connection();
                pids.extend(connection.and_then(|connection| connection.process_id()));
            }
        }
        let mut last_error = self.last_error.lock().clone();
        if state == SharedServerState::Failed && last_error.is_none() {
            last_error = Some(self.upstream.last_failure().message().to_owned());
        }
        let server = self.upstream.server();
        let cwd = server.stdio().and_then(|process| process.cwd.as_ref());
        let directory = cwd.or(server.callers_directory.as_ref());
        SharedServerStatus {
            name: server.name.clone(),
            state,
            clients: self.clients.current().len(),
            pids,
            memory_bytes: None,
            directory: directory.map(|directory| directory.display().to_string()),
            last_error,
        }
    }

    /// Has its clients attach again, and list everything anew.
    pub(super) fn announce_restart(&self) {
        let clients = self.clients.end_all();
        for list in ["tools", "prompts", "resources"] {
            announce_change(&clients, list);
        }
    }

    /// Ends its processes, with their calls.
    pub(super) async fn close(&self) {
        self.clients.end_all();
        let instances = self.upstream.instances();
        join_all(instances.iter().map(|instance| instance.close())).await;
        // A process that was stopped as idle may still be ending, in the background.
        let clock = &self.upstream.context.ports.clock;
        let ended = clock.timeout(PROCESS_END_TIMEOUT, self.process_lock.lock());
        drop(ended.await);
        self.closed.notify_one();
    }
}

fn has_ended() -> Error {
    Error::new(ErrorKind::Unavailable, "It has ended.")
}
