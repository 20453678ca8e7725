//! Lets an older server put its questions to a stateless client.
//!
//! Such a client cannot be asked during a request. So the request is parked, the question goes out as an
//! `input_required` result, and the client's retry brings the answer and takes the request up again.

use std::sync::Arc;

use async_trait::async_trait;
use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::json;
use tokio::sync::{mpsc, oneshot};

use super::{Proxy, ServedClient};
use crate::base::sync::Guarded;
use crate::connections::Caller;
use crate::ports::{Listener, Reply, RpcError};
use crate::{RawJson, RawObject};

const STATE_PREFIX: &str = "openclaw-mcp:";
const QUESTION_KEY: &str = "question";
const LIFETIME_MS: u64 = 10 * 60 * 1000;
const MAX_PARKED: usize = 256;

struct Question {
    request: RawJson,
    answer: oneshot::Sender<RawJson>,
}

/// Stands for the client across its retries.
struct Relay {
    client: Guarded<ServedClient>,
    questions: mpsc::Sender<Question>,
}

struct Work {
    reply: BoxFuture<'static, Reply>,
    relay: Arc<Relay>,
    questions: mpsc::Receiver<Question>,
}

pub(super) struct Parked {
    work: Work,
    question: Question,
    until_ms: u64,
}

#[async_trait]
impl Listener for Relay {
    fn notified(&self, method: &str, params: RawObject) {
        let listener = self.client.lock().listener.clone();
        listener.notified(method, params);
    }

    async fn asked(&self, method: &str, params: RawObject) -> Reply {
        let capability = method.split('/').next().unwrap_or_default();
        if !self.client.lock().capabilities.contains_key(capability) {
            return Err(RpcError::unknown_method(method));
        }
        let (answer, answered) = oneshot::channel();
        let request = RawJson::of(
            &RawObject::default()
                .with("method", &method)
                .with("params", &params),
        );
        let _ = self.questions.send(Question { request, answer }).await;
        answered
            .await
            .map_err(|_| RpcError::new(RpcError::INTERNAL, "The client did not answer."))
    }
}

impl Proxy {
    /// One of the three requests during which a server may ask the client something.
    pub(super) async fn ask_on_behalf(
        self: &Arc<Self>,
        client: &ServedClient,
        method: &'static str,
        params: RawObject,
    ) -> Reply {
        if !client.is_stateless {
            return self.forward(client, &client.caller(), method, params).await;
        }
        let mut work = match params
            .get::<String>("requestState")
            .filter(|state| state.starts_with(STATE_PREFIX))
        {
            None => self.begin(client, method, params),
            Some(state) => {
                let parked = self.parked.lock().remove(&state);
                let Parked { work, question, .. } = parked.ok_or_else(|| {
                    RpcError::new(
                        RpcError::INVALID_PARAMS,
                        "The requestState is unknown, or has expired.",
                    )
                })?;
                *work.relay.client.lock() = client.clone();
                match params
                    .get::<RawObject>("inputResponses")
                    .and_then(|answers| answers.get(QUESTION_KEY))
                {
                    Some(answer) => drop(question.answer.send(answer)),
                    None => return self.park(work, question),
                }
                work
            }
        };
        tokio::select! {
            biased;
            reply = &mut work.reply => reply,
            Some(question) = work.questions.recv() => self.park(work, question),
        }
    }

    async fn forward(
        &self,
        client: &ServedClient,
        caller: &Caller,
        method: &str,
        params: RawObject,
    ) -> Reply {
        match method {
            "tools/call" => self.call_tool(client, caller, params).await,
            "prompts/get" => self.get_prompt(caller, params).boxed().await,
            _ => self.read_resource(caller, params).boxed().await,
        }
    }

    fn begin(
        self: &Arc<Self>,
        client: &ServedClient,
        method: &'static str,
        params: RawObject,
    ) -> Work {
        let (asked, questions) = mpsc::channel(1);
        let relay = Arc::new(Relay {
            client: Guarded::new(client.clone()),
            questions: asked,
        });
        let (proxy, client, caller) = (
            self.clone(),
            client.clone(),
            Caller {
                listener: Some(relay.clone()),
                ..client.caller()
            },
        );
        Work {
            reply: async move { proxy.forward(&client, &caller, method, params).await }.boxed(),
            relay,
            questions,
        }
    }

    fn park(&self, work: Work, question: Question) -> Reply {
        let mut parked = self.parked.lock();
        if parked.len() >= MAX_PARKED {
            return Err(RpcError::new(
                RpcError::INTERNAL,
                format!("{MAX_PARKED} requests are waiting for their clients' input already."),
            ));
        }
        let state = format!("{STATE_PREFIX}{}", uuid::Uuid::new_v4());
        let result = json!({"resultType": "input_required", "inputRequests": {QUESTION_KEY: question.request.to_value()}, "requestState": state});
        parked.insert(
            state,
            Parked {
                work,
                question,
                until_ms: self.runtime.context().now() + LIFETIME_MS,
            },
        );
        Ok(result.into())
    }

    /// Cancels the requests whose clients never came back.
    pub(super) fn drop_unanswered(&self) {
        let now = self.runtime.context().now();
        self.parked.lock().retain(|_, parked| parked.until_ms > now);
    }
}
