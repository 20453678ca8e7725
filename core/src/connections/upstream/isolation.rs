//! Keeps apart the clients that share a server.
//!
//! A server keeps the roots that it was told, so each set of roots gets an instance of its own.
//! And where a question does not say which call caused it, clients take turns.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::{LiveConnection, Upstream, retired};
use crate::connections::Caller;
use crate::connections::call_router::CallRouter;
use crate::connections::roots::Roots;
use crate::connections::turns::{Group, Turn};
use crate::definition::Transport;
use crate::mcp::method;
use crate::ports::Request;
use crate::{Error, ErrorKind, Result};

/// How many instances a server may have besides its first.
const MAX_EXTRA_INSTANCES: usize = 31;
/// After this long a call that has never asked anything goes ahead out of turn.
pub(super) const TURN_TIMEOUT: Duration = Duration::from_secs(30);

/// The place where a client's request may be sent now.
pub(crate) struct Admission {
    pub instance: Arc<Upstream>,
    _turn: Option<Arc<Turn>>,
}

impl Upstream {
    /// Connects the instance that serves this client, and waits for the client's turn there.
    pub(crate) async fn admit(
        self: &Arc<Self>,
        caller: &Caller,
        request: &Request,
    ) -> Result<Admission> {
        // A subscription has been given its instance already.
        if !self.context.is_shared() || request.method == method::SUBSCRIBE {
            self.connection().await?;
            return Ok(Admission {
                instance: self.clone(),
                _turn: None,
            });
        }
        // The work is boxed, to keep the future of an unshared call small.
        Box::pin(self.admit_shared(caller, request)).await
    }

    async fn admit_shared(
        self: &Arc<Self>,
        caller: &Caller,
        request: &Request,
    ) -> Result<Admission> {
        loop {
            let used_roots = self.router.uses_roots();
            let instance = self.instance_for(caller).await?;
            let needs_turn = instance.needs_turn(&*instance.connection().await?, request.method);
            let mut turn = None;
            if needs_turn {
                turn = instance.take_turn(caller, request).await;
                instance.wait_for_late_logs(caller).await;
            }
            // The server may have asked for another client's roots meanwhile. That happens once.
            if used_roots == self.router.uses_roots() {
                return Ok(Admission {
                    instance,
                    _turn: turn,
                });
            }
        }
    }

    /// Whether a question during this request would not say which request it belongs to.
    fn needs_turn(&self, connection: &LiveConnection, method: &str) -> bool {
        let server = self.server();
        let may_ask = matches!(
            method,
            method::CALL_TOOL | method::GET_PROMPT | method::READ_RESOURCE
        );
        if !may_ask || connection.is_stateless() {
            return false;
        }
        // Streamable HTTP has a stream for each request, though not every server asks on it.
        let runs_side_by_side = server.supports_parallel_tool_calls
            || server.transport() == Some(Transport::StreamableHttp);
        !runs_side_by_side || self.router.asks_outside_calls()
    }

    async fn take_turn(&self, caller: &Caller, request: &Request) -> Option<Arc<Turn>> {
        let may_be_asked = caller.declares("elicitation")
            || caller.declares("sampling")
            || (caller.declares("roots") && self.router.roots().is_none());
        let group = if may_be_asked {
            Group::Client(caller.id)
        } else {
            Group::Unaskable
        };
        let will_ask = || may_be_asked && self.router.asking_requests.includes(&request.params);
        let clock = &self.context.ports.clock;
        loop {
            let mut waiting = std::pin::pin!(self.turns.take(group));
            let turn = match clock.timeout(TURN_TIMEOUT, &mut waiting).await {
                Some(turn) => turn,
                // Out of turn, its question could not be told from another client's.
                None if will_ask() => waiting.await,
                None => {
                    tracing::debug!(server = self.server().name, "a call goes ahead out of turn");
                    return None;
                }
            };
            // Nor could it be told from that of a cancelled call, which may still be running.
            let remaining = self.router.late_questions_end_in(caller);
            if remaining.is_zero() || !will_ask() {
                return Some(turn);
            }
            drop(turn);
            clock.sleep(remaining).await;
        }
    }

    /// A client that has asked for logs would get none right after another client's call.
    async fn wait_for_late_logs(&self, caller: &Caller) {
        // Beside a call in flight it gets none anyway.
        if caller.log_level.is_none() || !self.router.is_idle_for(0) {
            return;
        }
        let remaining = self.router.late_logs_end_in(caller);
        if !remaining.is_zero() {
            self.context.ports.clock.sleep(remaining).await;
        }
    }

    /// Whether clients with different roots get different instances.
    pub(crate) fn is_split_by_roots(&self) -> bool {
        self.router.uses_roots() && !self.context.disregards_roots.load(Ordering::Relaxed)
    }

    /// The instance that has this client's roots. For most servers that is the only one.
    pub(crate) async fn instance_for(self: &Arc<Self>, caller: &Caller) -> Result<Arc<Self>> {
        if !self.is_split_by_roots() {
            return Ok(self.clone());
        }
        // The first instance may be getting these very roots just now.
        self.router.settled_roots().await;
        let roots = Roots::of(caller, &*self.context.ports.clock).await;
        self.instance_with_roots(&roots)
    }

    /// The roots of the first instance must be settled.
    pub(in crate::connections) fn instance_with_roots(
        self: &Arc<Self>,
        roots: &Roots,
    ) -> Result<Arc<Self>> {
        let mut extra = self.extra_instances.lock();
        for instance in extra.iter().chain([self]) {
            if instance.router.roots() == Some(roots) {
                return Ok(instance.clone());
            }
        }
        if self.is_retired() {
            return Err(retired());
        }
        if extra.len() >= MAX_EXTRA_INSTANCES {
            let position = least_recently_used(&extra).ok_or_else(too_many_roots)?;
            extra.remove(position).retire();
        }
        let server = self.server();
        tracing::info!(server = server.name, "adding an instance for other roots");
        let instance = self.new_instance(Some(roots.clone()));
        extra.push(instance.clone());
        Ok(instance)
    }

    fn new_instance(&self, roots: Option<Roots>) -> Arc<Self> {
        let server = self.server();
        let router = CallRouter::with_roots(self.context.clone(), server.name.clone(), roots);
        Self::with_router(router, server, self.app_support, Arc::default())
    }

    /// Takes over the subscriptions of a server that this one replaces, each under the same roots.
    pub(crate) fn keep_subscriptions_of(&self, replaced: &Arc<Self>) {
        let mut instances = replaced.instances();
        instances.retain(|instance| !instance.subscriptions.is_empty());
        if instances.is_empty() {
            return;
        }
        self.router.keep_roots_of(&replaced.router);
        for old in instances {
            if Arc::ptr_eq(&old, replaced) {
                self.subscriptions.copy_from(&old.subscriptions);
                continue;
            }
            let new = self.new_instance(old.router.roots().cloned());
            new.subscriptions.copy_from(&old.subscriptions);
            self.extra_instances.lock().push(new);
        }
    }

    /// This instance, and those for other roots.
    pub(crate) fn instances(self: &Arc<Self>) -> Vec<Arc<Self>> {
        let mut instances = vec![self.clone()];
        instances.extend_from_slice(&self.extra_instances.lock());
        instances
    }
}

/// The position of the instance that has been idle longest. `None` if all are in use.
fn least_recently_used(instances: &[Arc<Upstream>]) -> Option<usize> {
    let idle = (0..instances.len()).filter(|position| {
        let instance = &instances[*position];
        instance.router.is_idle_for(0)
            && !instance.is_opening()
            && instance.subscriptions.is_empty()
    });
    idle.min_by_key(|position| instances[*position].router.last_used_ms())
}

fn too_many_roots() -> Error {
    let limit = MAX_EXTRA_INSTANCES + 1;
    let message = format!("It is busy with {limit} different sets of roots, which is the limit.");
    Error::new(ErrorKind::LimitExceeded, message).with_hint("Try again when a call has ended.")
}
