//! Keeps apart the clients that share a server.
//!
//! A server keeps the roots that it was told, so each set of roots gets an instance of its own.
//! And where a question does not say which call caused it, clients take turns.

use std::sync::Arc;
use std::time::Duration;

use super::{LiveConnection, Upstream, retired};
use crate::connections::Caller;
use crate::connections::call_router::CallRouter;
use crate::connections::roots::Roots;
use crate::connections::turns::{Group, Turn};
use crate::definition::Transport;
use crate::mcp::method;
use crate::{Error, ErrorKind, Result};

/// How many instances a server may have besides its first.
const MAX_EXTRA_INSTANCES: usize = 31;
/// After this long a call goes ahead out of turn, so that no client can block another for good.
const TURN_TIMEOUT: Duration = Duration::from_secs(30);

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
        method: &str,
    ) -> Result<Admission> {
        // A subscription is one for all clients, so it stays with the first instance.
        if !self.context.is_shared() || method == method::SUBSCRIBE {
            self.connection().await?;
            return Ok(Admission {
                instance: self.clone(),
                _turn: None,
            });
        }
        // The work is boxed, to keep the future of an unshared call small.
        Box::pin(self.admit_shared(caller, method)).await
    }

    async fn admit_shared(self: &Arc<Self>, caller: &Caller, method: &str) -> Result<Admission> {
        loop {
            let used_roots = self.router.uses_roots();
            let instance = self.instance_for(caller).await?;
            let needs_turn = instance.needs_turn(&*instance.connection().await?, method);
            let mut turn = None;
            if needs_turn {
                turn = instance.take_turn(caller).await;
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
        if !may_ask || connection.is_stateless() || server.supports_parallel_tool_calls {
            return false;
        }
        // Streamable HTTP has a stream for each request, though not every server asks on it.
        server.transport() != Some(Transport::StreamableHttp) || self.router.asks_outside_calls()
    }

    async fn take_turn(&self, caller: &Caller) -> Option<Arc<Turn>> {
        let may_be_asked = caller.declares("elicitation")
            || caller.declares("sampling")
            || (caller.declares("roots") && self.router.roots().is_none());
        let group = if may_be_asked {
            Group::Client(caller.id)
        } else {
            Group::Unaskable
        };
        let clock = &self.context.ports.clock;
        let turn = clock.timeout(TURN_TIMEOUT, self.turns.take(group)).await;
        if turn.is_none() {
            tracing::debug!(server = self.server().name, "a call goes ahead out of turn");
        }
        turn
    }

    /// The instance that has this client's roots. For most servers that is the only one.
    pub(crate) async fn instance_for(self: &Arc<Self>, caller: &Caller) -> Result<Arc<Self>> {
        if !self.router.uses_roots() {
            return Ok(self.clone());
        }
        let roots = Roots::of(caller, &*self.context.ports.clock).await;
        let mut extra = self.extra_instances.lock();
        for instance in extra.iter().chain([self]) {
            if instance.router.roots() == Some(&roots) {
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
        let router = CallRouter::with_roots(self.context.clone(), server.name.clone(), Some(roots));
        let instance = Self::with_router(router, server, self.app_support, Arc::default());
        extra.push(instance.clone());
        Ok(instance)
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
        instance.router.is_idle_for(0) && !instance.is_opening()
    });
    idle.min_by_key(|position| instances[*position].router.last_used_ms())
}

fn too_many_roots() -> Error {
    let limit = MAX_EXTRA_INSTANCES + 1;
    let message = format!("It is busy with {limit} different sets of roots, which is the limit.");
    Error::new(ErrorKind::LimitExceeded, message).with_hint("Try again when a call has ended.")
}
