//! Requests for a client: under a deadline, and never repeated once the server may have acted.

use std::sync::Arc;

use futures::future::try_join_all;
use indexmap::IndexMap;

use super::call::{Call, SHARED_LOG_LEVEL};
use super::server_catalog::WholeList;
use super::upstream::LiveConnection;
use super::{Caller, Tool, Upstream};
use crate::base::long_work;
use crate::base::text::excerpt;
use crate::mcp::{ListKind, method};
use crate::ports::{Reply, Request, TimeoutKind};
use crate::{Error, ErrorKind, RawJson, RawObject, Result};

const MAX_INPUT_ROUNDS: usize = 16;

impl Upstream {
    /// Calls a tool. `params` are those of `tools/call`, and their `name` is replaced.
    pub(super) async fn call(
        self: &Arc<Self>,
        tool: &Tool,
        params: RawObject,
        caller: &Caller,
    ) -> Result<Reply> {
        let request = Request {
            method: method::CALL_TOOL,
            mirrored_arguments: tool.mirrored_arguments.headers(&params),
            params: params.with("name", &tool.name),
            ..Request::default()
        };
        self.run_request(request, caller).await
    }

    /// Makes any other request, and gives the server's reply as it is.
    pub(crate) async fn request(
        self: &Arc<Self>,
        method: &'static str,
        params: RawObject,
        caller: &Caller,
    ) -> Result<Reply> {
        self.run_request(Request::new(method, params), caller).await
    }

    /// Like [`Self::request`], but a JSON-RPC error becomes an [`Error`].
    pub(crate) async fn result_of(
        self: &Arc<Self>,
        method: &'static str,
        params: RawObject,
        caller: &Caller,
    ) -> Result<RawJson> {
        let reply = self.request(method, params, caller).await?;
        reply.map_err(|refusal| self.refusal(method, &refusal))
    }

    /// All items of one of the server's lists.
    pub(crate) async fn list(self: &Arc<Self>, kind: ListKind) -> Result<Vec<RawJson>> {
        Ok(self.whole_list(kind).await?.items)
    }

    pub(super) async fn whole_list(self: &Arc<Self>, kind: ListKind) -> Result<WholeList> {
        let mut connection = self.connection().await?;
        let mut listed = self.list_on(&connection, kind).await;
        // Listing changes nothing, so it may be repeated after a lost session.
        if listed.is_err() && !connection.is_open() {
            let server = &self.server().name;
            tracing::debug!(
                server,
                method = kind.method,
                "repeating on a new connection"
            );
            // A new process waits for the old one to be let go of.
            drop(connection);
            connection = self.connection().await?;
            listed = self.list_on(&connection, kind).await;
        }
        listed.map_err(|error| self.explain(error))
    }

    /// Sends a notification, if the server is connected.
    pub(crate) fn notify(&self, method: &'static str) {
        if let Some(connection) = self.current_connection() {
            connection.notify(method, RawObject::default());
        }
    }

    async fn run_request(self: &Arc<Self>, request: Request, caller: &Caller) -> Result<Reply> {
        // This connects first, so that what a server asks in its handshake is not taken for a part
        // of this call.
        let admission = self.admit(caller, &request).await?;
        admission.instance.exchange(request, caller).await
    }

    /// Sends a request, and sends it again with the client's answers while the server needs input.
    pub(super) async fn exchange(
        self: &Arc<Self>,
        mut request: Request,
        caller: &Caller,
    ) -> Result<Reply> {
        if self.router.roots_delivery.is_pending() {
            Box::pin(self.router.roots_delivery.wait(&self.context)).await;
        }
        let guard = self.router.register(caller, &mut request.params);
        request.capabilities = caller.capabilities.clone();
        request.log_level = caller.log_level;
        request.listener = Some(guard.call.clone());

        let server = self.server();
        let method = request.method;
        tracing::trace!(
            server = server.name,
            method,
            call = guard.call.id,
            "request"
        );
        let timeout = self.reply_timeout(&server);
        for _ in 0..MAX_INPUT_ROUNDS {
            let reply = tokio::select! {
                biased;
                reply = self.send(&request) => Some(reply?),
                () = guard.call.timed_out(timeout) => None,
            };
            let Some(reply) = reply else {
                guard.time_out();
                return Err(self.explain(self.too_slow(method, timeout, TimeoutKind::Request)));
            };
            if let Ok(result) = &reply {
                long_work::before_bytes(result.as_str().len()).await;
            }
            if !caller.takes_input_required
                && let Ok(result) = &reply
                && let Some(needed) = InputRequired::parse(result)
            {
                needed.answer(&guard.call, &mut request.params).await?;
                continue;
            }
            if let Err(error) = &reply {
                guard.call.record_error(error);
            }
            if method == method::CALL_TOOL {
                self.forget_crashes();
            }
            guard.finish();
            return Ok(reply);
        }
        Err(Error::new(
            ErrorKind::LimitExceeded,
            format!("It asks for input past the limit of {MAX_INPUT_ROUNDS} rounds."),
        ))
    }

    async fn send(self: &Arc<Self>, request: &Request) -> Result<Reply> {
        let mut outcome = self.send_on(&*self.connection().await?, request).await;
        // `Conflict` means that the server did not act, and wants a new connection.
        if let Err(error) = &outcome
            && error.kind() == ErrorKind::Conflict
        {
            let server = &self.server().name;
            tracing::debug!(
                server,
                method = request.method,
                "repeating on a new connection"
            );
            outcome = self.send_on(&*self.connection().await?, request).await;
        }
        outcome.map_err(|error| self.explain(error))
    }

    async fn send_on(&self, connection: &LiveConnection, request: &Request) -> Result<Reply> {
        if request.method == method::CALL_TOOL && self.server().pin().is_some() {
            Box::pin(self.check_pin(connection, &request.params)).await?;
        }
        let mut request = request.clone();
        // A session has one level, so a higher one would silence the server for other clients.
        if self.context.is_shared() && !connection.is_stateless() {
            request.log_level = request.log_level.map(|level| level.min(SHARED_LOG_LEVEL));
        }
        connection.request(request).await
    }
}

/// A result with which a stateless server asks for the request again, with some answers.
struct InputRequired {
    /// The server's questions, by the keys that their answers must have.
    questions: IndexMap<String, RawObject>,
    /// A value that the server wants back as it is.
    request_state: Option<RawJson>,
}

impl InputRequired {
    fn parse(result: &RawJson) -> Option<Self> {
        // Most results do not hold the word, and are then not parsed at all.
        if !result.as_str().contains("\"input_required\"") {
            return None;
        }
        let fields: RawObject = result.parse()?;
        if fields.get::<&str>("resultType") != Some("input_required") {
            return None;
        }
        Some(Self {
            questions: fields.get("inputRequests").unwrap_or_default(),
            request_state: fields.get("requestState"),
        })
    }

    /// Asks the call's client all questions, and adds the answers to the request's `params`.
    async fn answer(self, call: &Call, params: &mut RawObject) -> Result<()> {
        let asked = self.questions.values().map(|question| ask(call, question));
        let answers = try_join_all(asked).await?;
        let answers: IndexMap<&String, RawJson> = self.questions.keys().zip(answers).collect();
        params.remove("requestState");
        if let Some(state) = &self.request_state {
            params.set("requestState", state);
        }
        params.set("inputResponses", &answers);
        Ok(())
    }
}

async fn ask(call: &Call, question: &RawObject) -> Result<RawJson> {
    let method: String = question.get("method").unwrap_or_default();
    let mut params: RawObject = question.get("params").unwrap_or_default();
    // Since 2026-07-28 a URL elicitation has no id, and older clients refuse it without one.
    if params.get("mode") == Some("url") && !params.has("elicitationId") {
        params.set("elicitationId", &uuid::Uuid::new_v4().to_string());
    }
    call.ask_client(&method, params).await.map_err(|_| {
        let method = excerpt(&method, 80);
        Error::new(
            ErrorKind::Unsupported,
            format!("It needs an answer to {method}, which this client does not give."),
        )
    })
}
