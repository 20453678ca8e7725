//! Requests on behalf of a caller: under a deadline, and never repeated once the server may have acted.

use std::sync::Arc;

use futures::future::try_join_all;
use indexmap::IndexMap;

use super::call_router::Call;
use super::{Caller, Tool, Upstream};
use crate::base::text::suggestion;
use crate::mcp::ListKind;
use crate::ports::{Listener, Reply, Request, ServerAction, TimeoutKind};
use crate::{Error, ErrorKind, RawJson, RawObject, Result};

const MAX_INPUT_ROUNDS: usize = 16;

impl Upstream {
    /// One of the tools that the filter allows, by the server's own name for it.
    pub(crate) async fn tool(self: &Arc<Self>, name: &str) -> Result<Arc<Tool>> {
        let (offer, server) = (self.offer().await?, self.server());
        match offer.tools.iter().find(|tool| tool.name == name) {
            Some(tool) if server.allows_tool(name) => Ok(tool.clone()),
            Some(_) => Err(Error::new(
                ErrorKind::Forbidden,
                format!("The tool filter of \"{}\" hides \"{name}\".", server.name),
            )
            .with_hint(self.context.ports.hint(ServerAction::ChangeToolFilter {
                server: server.name.clone(),
            }))),
            None => {
                let offered = offer
                    .tools
                    .iter()
                    .map(|tool| tool.name.as_str())
                    .filter(|tool| server.allows_tool(tool));
                let fallback = self.context.ports.hint(ServerAction::ListTools {
                    server: server.name.clone(),
                });
                Err(Error::new(
                    ErrorKind::NotFound,
                    format!("\"{}\" has no tool named \"{name}\".", server.name),
                )
                .with_hint(suggestion(name, offered, &fallback)))
            }
        }
    }

    /// `params` are those of `tools/call`, under any name.
    pub(crate) async fn call(
        self: &Arc<Self>,
        tool: &Tool,
        params: RawObject,
        caller: &Caller,
    ) -> Result<Reply> {
        let mirrored_arguments = tool.mirrored_arguments(&params);
        let params = params.with("name", &tool.name);
        self.converse(
            Request {
                method: "tools/call",
                params,
                mirrored_arguments,
                ..Request::default()
            },
            caller,
        )
        .await
    }

    pub(crate) async fn request(
        self: &Arc<Self>,
        method: &'static str,
        params: RawObject,
        caller: &Caller,
    ) -> Result<Reply> {
        self.converse(Request::new(method, params), caller).await
    }

    /// Like [`Self::request`], with the server's error as ours.
    pub(crate) async fn result_of(
        self: &Arc<Self>,
        method: &'static str,
        params: RawObject,
        caller: &Caller,
    ) -> Result<RawJson> {
        self.request(method, params, caller)
            .await?
            .map_err(|refusal| self.refusal(method, &refusal))
    }

    pub(crate) async fn list(self: &Arc<Self>, kind: ListKind) -> Result<Vec<RawJson>> {
        let connection = self.connection().await?;
        let listed = match self.list_on(&*connection, kind).await {
            // Listing changes nothing, so it may be repeated after a lost session.
            Err(_) if !connection.is_open() => self.list_on(&*self.connection().await?, kind).await,
            listed => listed,
        };
        listed.map_err(|error| self.explain(error))
    }

    /// Adds a follower of a resource. The server hears only of the first.
    pub(crate) async fn subscribe(self: &Arc<Self>, uri: &str, caller: &Caller) -> Result<Reply> {
        let (_turn, mut reply) = (
            self.subscribing.lock().await,
            Ok(serde_json::json!({}).into()),
        );
        if !self.subscriptions.lock().contains_key(uri) {
            reply = self
                .request(
                    "resources/subscribe",
                    RawObject::default().with("uri", &uri),
                    caller,
                )
                .await?;
        }
        if reply.is_ok() {
            *self.subscriptions.lock().entry(uri.into()).or_default() += 1;
        }
        Ok(reply)
    }

    pub(crate) fn unsubscribe(self: &Arc<Self>, uri: &str) {
        let mut subscriptions = self.subscriptions.lock();
        subscriptions
            .entry(uri.into())
            .and_modify(|followers| *followers -= 1);
        if subscriptions.get(uri) != Some(&0) {
            return;
        }
        subscriptions.remove(uri);
        drop(subscriptions);
        let (upstream, uri) = (self.clone(), uri.to_owned());
        self.context.background.start(async move {
            let _turn = upstream.subscribing.lock().await;
            let is_followed_again = upstream.subscriptions.lock().contains_key(&uri);
            if let Some(connection) = upstream.open_connection().filter(|_| !is_followed_again) {
                let request = Request::new(
                    "resources/unsubscribe",
                    RawObject::default().with("uri", &uri),
                );
                upstream
                    .context
                    .ports
                    .clock
                    .timeout(
                        upstream.server().request_timeout,
                        connection.request(request),
                    )
                    .await;
            }
        });
    }

    /// Tells the server, if it is running.
    pub(crate) fn notify(&self, method: &'static str) {
        self.open_connection()
            .inspect(|connection| connection.notify(method, RawObject::default()));
    }

    async fn converse(self: &Arc<Self>, mut request: Request, caller: &Caller) -> Result<Reply> {
        // The handshake comes first, so that what a server asks during it is not taken for part of this call.
        self.connection().await?;
        let mut guard = self.router.register(caller, &mut request.params);
        (request.capabilities, request.log_level) = (caller.capabilities.clone(), caller.log_level);
        request.listener = Some(guard.call.clone());
        let limit = self.server().request_timeout;
        for _ in 0..MAX_INPUT_ROUNDS {
            let reply = tokio::select! {
                biased;
                reply = self.send(&request) => reply?,
                () = guard.call.silence(limit) => return Err(self.explain(self.too_slow(request.method, limit, TimeoutKind::Request))),
            };
            let Some(wanted) = reply
                .as_ref()
                .ok()
                .filter(|_| !caller.takes_input_required)
                .and_then(input_required)
            else {
                guard.is_answered = true;
                return Ok(reply);
            };
            request.params.remove("requestState");
            wanted
                .get::<RawJson>("requestState")
                .inspect(|state| request.params.set("requestState", state));
            request
                .params
                .set("inputResponses", &answers(&guard.call, &wanted).await?);
        }
        Err(Error::new(
            ErrorKind::LimitExceeded,
            format!("It asks for input past the limit of {MAX_INPUT_ROUNDS} rounds."),
        ))
    }

    async fn send(self: &Arc<Self>, request: &Request) -> Result<Reply> {
        let outcome = match self.connection().await?.request(request.clone()).await {
            Err(refused) if refused.kind() == ErrorKind::Conflict => {
                self.connection().await?.request(request.clone()).await
            }
            outcome => outcome,
        };
        outcome.map_err(|error| self.explain(error))
    }
}

fn input_required(result: &RawJson) -> Option<RawObject> {
    // Most results do not hold the word, and are then not parsed at all.
    let fields: RawObject = result
        .as_str()
        .contains("\"input_required\"")
        .then(|| result.parse())??;
    (fields.get::<&str>("resultType") == Some("input_required")).then_some(fields)
}

async fn answers(call: &Call, wanted: &RawObject) -> Result<IndexMap<String, RawJson>> {
    let questions: IndexMap<String, RawObject> = wanted.get("inputRequests").unwrap_or_default();
    let answer = async |(key, question): (String, RawObject)| {
        let method: String = question.get("method").unwrap_or_default();
        let reply = call
            .asked(&method, question.get("params").unwrap_or_default())
            .await;
        let unanswered = |_| {
            Error::new(
                ErrorKind::Unsupported,
                format!(
                    "It needs an answer to {}, which this client does not give.",
                    crate::base::text::excerpt(&method, 80)
                ),
            )
        };
        Ok::<_, Error>((key, reply.map_err(unanswered)?))
    };
    Ok(try_join_all(questions.into_iter().map(answer))
        .await?
        .into_iter()
        .collect())
}
