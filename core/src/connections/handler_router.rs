//! Passes what servers ask and say to a program's [`Handlers`].

use std::sync::{Arc, Weak};

use async_trait::async_trait;
use serde_json::{Value, json};

use super::runtime::Inner;
use super::{
    Caller, Elicitation, Handlers, HostEvent, Observer, Runtime, RuntimeEvent, RuntimeOptions,
    SamplingRequest, default_reply,
};
use crate::mcp::method;
use crate::ports::{Approver, LogLevel, Ports, Reply, RpcError};
use crate::{Error, OpenClawMcp, RawJson, RawObject, Result};

/// The code that MCP suggests for a sampling request that the user has refused.
const REFUSED: i32 = -1;

pub(super) struct HandlerRouter {
    /// Calls without an attended listener of their own are all one client's, since the same
    /// handlers answer for them.
    pub caller_id: u64,
    pub log_level: Option<LogLevel>,
    handlers: Handlers,
    runtime: Weak<Inner>,
}

impl OpenClawMcp {
    /// The same registry, whose runtimes and proxies put held calls to this approver.
    /// A client that can ask its own user is asked first.
    #[must_use]
    pub fn with_approver(&self, approver: Arc<dyn Approver>) -> Self {
        let mut ports = Ports::clone(&self.ports);
        ports.approver = Some(approver);
        Self::new(ports)
    }

    /// Like [`Self::runtime`], for a program that answers its servers.
    pub async fn runtime_with(
        &self,
        mut options: RuntimeOptions,
        handlers: Handlers,
    ) -> Result<Runtime> {
        options.elicitation |= handlers.elicitation.is_some();
        let log_level = options.log_level;
        let runtime = match &handlers.approval {
            Some(approver) => {
                self.with_approver(approver.clone())
                    .runtime(options)
                    .await?
            }
            None => self.runtime(options).await?,
        };

        let context = runtime.context();
        let mut capabilities = context.capabilities.lock();
        if handlers.sampling.is_some() {
            capabilities.insert("sampling".into(), json!({}));
        }
        if handlers.roots.is_some() {
            capabilities.insert("roots".into(), json!({"listChanged": true}));
        }
        drop(capabilities);

        let router = Arc::new(HandlerRouter {
            caller_id: Caller::default().id,
            log_level,
            handlers,
            runtime: Arc::downgrade(&runtime.inner),
        });
        *context.observer.lock() = Some(router.clone());
        *context.handlers.lock() = Some(router);
        Ok(runtime)
    }
}

impl Runtime {
    /// Tells the connected servers to ask for their roots again. Without a handler for roots, it
    /// does nothing.
    pub fn roots_changed(&self) {
        let router = self.context().handlers.lock().clone();
        if router.is_some_and(|router| router.handlers.roots.is_some()) {
            for upstream in self.server_set().upstreams() {
                upstream.notify(method::ROOTS_CHANGED);
            }
        }
    }
}

impl HandlerRouter {
    pub(super) fn answers_elicitation(&self) -> bool {
        self.handlers.elicitation.is_some()
    }

    /// `None` if the server is gone, and its secrets are no longer known.
    fn log_event(&self, server: &str, params: &RawObject) -> Option<HostEvent> {
        let inner = self.runtime.upgrade()?;
        let entry = Runtime { inner }.upstream(server).ok()?.server();
        let text = match params.get::<Value>("data").unwrap_or_default() {
            Value::String(text) => text,
            data => data.to_string(),
        };
        let logger = params.get::<String>("logger");
        Some(HostEvent::Log {
            server: server.into(),
            level: params.get("level").unwrap_or(LogLevel::Info),
            logger: logger.map(|logger| entry.scrub(&logger)),
            text: entry.scrub(&text),
        })
    }

    pub(super) fn notified(&self, server: &str, method: &str, params: &RawObject) {
        // A server in the daemon may send more than this program has asked for.
        if method == method::LOG_MESSAGE
            && self.log_level.is_none_or(|least| least.admits(params))
            && let Some(events) = &self.handlers.events
            && let Some(event) = self.log_event(server, params)
        {
            events.on_event(event);
        }
    }

    fn emit(&self, event: HostEvent) {
        if let Some(events) = &self.handlers.events {
            events.on_event(event);
        }
    }

    /// The handler's own words may be private, so only the program hears them.
    fn refusal(&self, server: &str, method: &str, code: i32, cause: &Error) -> RpcError {
        let text = format!("{server}: {method} was refused. {cause}");
        self.emit(HostEvent::Warning { text });
        RpcError::new(code, "The client has refused this request.")
    }
}

#[async_trait]
impl Observer for HandlerRouter {
    fn on_event(&self, event: RuntimeEvent<'_>) {
        match event {
            RuntimeEvent::ListChanged(list) => {
                self.emit(HostEvent::ListChanged { list: list.into() });
            }
            RuntimeEvent::Notification {
                server,
                method,
                params,
                ..
            } => self.notified(server, method, &params),
            RuntimeEvent::Warning(text) => self.emit(HostEvent::Warning { text }),
        }
    }

    async fn asked(&self, server: &str, method: &str, params: RawObject) -> Reply {
        if method == method::ELICIT
            && let Some(handler) = &self.handlers.elicitation
        {
            let question = Elicitation::read(server, &params);
            let answer = handler.elicit(question.clone()).await;
            return Ok(question.result_for(answer));
        }
        if method == method::SAMPLE
            && let Some(handler) = &self.handlers.sampling
        {
            let request = SamplingRequest {
                server: server.into(),
                params: RawJson::of(&params),
            };
            return match handler.sample(request).await {
                Ok(result) => Ok(RawJson::of(&result)),
                Err(cause) => Err(self.refusal(server, method, REFUSED, &cause)),
            };
        }
        if method == method::LIST_ROOTS
            && let Some(handler) = &self.handlers.roots
        {
            return match handler.roots(server).await {
                Ok(roots) => Ok(json!({"roots": roots}).into()),
                Err(cause) => Err(self.refusal(server, method, RpcError::INTERNAL, &cause)),
            };
        }
        default_reply(method)
    }
}
