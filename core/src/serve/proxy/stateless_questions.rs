//! Lets an older server put its questions to a stateless client.
//!
//! Such a client cannot be asked during a request. So the request is suspended, the question goes
//! out as an `input_required` result, and the client's retry brings the answer and resumes it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::json;
use tokio::sync::{Notify, mpsc, oneshot};

use super::{InteractiveRequest, Proxy, ServedClient};
use crate::base::sync::Guarded;
use crate::mcp::{Reply, RpcError, method};
use crate::ports::{Clock, Listener};
use crate::{RawJson, RawObject};

/// Tells a `requestState` of ours from one that a stateless server made.
const STATE_PREFIX: &str = "openclaw-mcp:";
const QUESTION_KEY: &str = "question";
const ANSWER_TIMEOUT_MS: u64 = 10 * 60 * 1000;
const MAX_SUSPENDED: usize = 256;

/// A server's request that waits for the client's answer.
struct Question {
    /// Its `method` and `params`.
    request: RawJson,
    answer: oneshot::Sender<RawJson>,
}

/// Takes a server's messages for a client, across the client's retries.
struct RetryListener {
    /// The client as its latest retry showed it.
    client: Guarded<ServedClient>,
    questions: mpsc::Sender<Question>,
}

/// A client's request that is at its server.
struct RunningRequest {
    reply: BoxFuture<'static, Reply>,
    listener: Arc<RetryListener>,
    questions: mpsc::Receiver<Question>,
}

struct SuspendedRequest {
    request: RunningRequest,
    question: Question,
    expires_ms: u64,
}

/// The requests that wait for their clients' retries.
#[derive(Default)]
pub(super) struct SuspendedRequests {
    by_state: Guarded<HashMap<String, SuspendedRequest>>,
    added: Notify,
}

impl SuspendedRequests {
    /// Keeps the request, and gives the result that asks the client.
    fn suspend(&self, request: RunningRequest, question: Question, now_ms: u64) -> Reply {
        let mut by_state = self.by_state.lock();
        if by_state.len() >= MAX_SUSPENDED {
            let message =
                format!("{MAX_SUSPENDED} requests are waiting for their clients' input already.");
            return Err(RpcError::new(RpcError::INTERNAL, message));
        }
        let state = format!("{STATE_PREFIX}{}", uuid::Uuid::new_v4());
        let result = json!({
            "resultType": "input_required",
            "inputRequests": {QUESTION_KEY: question.request.to_value()},
            "requestState": state,
        });
        let suspended = SuspendedRequest {
            request,
            question,
            expires_ms: now_ms + ANSWER_TIMEOUT_MS,
        };
        by_state.insert(state, suspended);
        self.added.notify_one();
        Ok(result.into())
    }

    fn take(&self, state: &str) -> Result<SuspendedRequest, RpcError> {
        self.by_state.lock().remove(state).ok_or_else(|| {
            let message = "The requestState is unknown, or has expired.";
            RpcError::new(RpcError::INVALID_PARAMS, message)
        })
    }

    /// Cancels the requests whose clients never came back, for as long as it is polled.
    pub(super) async fn cancel_expired(&self, clock: &(dyn Clock + 'static)) {
        loop {
            let now_ms = clock.now_ms();
            match self.keep_unexpired(now_ms) {
                Some(next_ms) => clock.sleep(Duration::from_millis(next_ms - now_ms)).await,
                None => self.added.notified().await,
            }
        }
    }

    /// Returns when the next request expires.
    fn keep_unexpired(&self, now_ms: u64) -> Option<u64> {
        let mut by_state = self.by_state.lock();
        by_state.retain(|_, suspended| suspended.expires_ms > now_ms);
        by_state
            .values()
            .map(|suspended| suspended.expires_ms)
            .min()
    }
}

#[async_trait]
impl Listener for RetryListener {
    fn notified(&self, method: &str, params: RawObject) {
        let listener = self.client.lock().listener.clone();
        listener.notified(method, params);
    }

    async fn asked(&self, method: &str, params: RawObject) -> Reply {
        let capability = method::capability_for(method);
        if !self.client.lock().capabilities.contains_key(capability) {
            return Err(RpcError::unknown_method(method));
        }
        let request = RawObject::default()
            .with("method", &method)
            .with("params", &params);
        let (answer, answered) = oneshot::channel();
        let question = Question {
            request: RawJson::of(&request),
            answer,
        };
        if self.questions.send(question).await.is_err() {
            return Err(not_answered());
        }
        answered.await.map_err(|_| not_answered())
    }
}

fn not_answered() -> RpcError {
    RpcError::new(RpcError::INTERNAL, "The client did not answer.")
}

impl Proxy {
    /// Starts or resumes a request. Returns with its reply, or with the server's next question.
    pub(super) async fn forward_stateless(
        self: &Arc<Self>,
        client: &ServedClient,
        kind: InteractiveRequest,
        params: RawObject,
    ) -> Reply {
        let context = self.runtime.context();
        let mut request = match params.get::<String>("requestState") {
            Some(state) if state.starts_with(STATE_PREFIX) => {
                let SuspendedRequest {
                    request, question, ..
                } = self.suspended.take(&state)?;
                *request.listener.client.lock() = client.clone();
                let Some(answer) = answer_in(&params) else {
                    return self.suspended.suspend(request, question, context.now());
                };
                if question.answer.send(answer).is_err() {
                    tracing::debug!("the server no longer waits for a client's answer");
                }
                request
            }
            _ => self.start_request(client, kind, params),
        };
        tokio::select! {
            biased;
            reply = &mut request.reply => reply,
            Some(question) = request.questions.recv() => {
                self.suspended.suspend(request, question, context.now())
            }
        }
    }

    fn start_request(
        self: &Arc<Self>,
        client: &ServedClient,
        kind: InteractiveRequest,
        params: RawObject,
    ) -> RunningRequest {
        let (sender, questions) = mpsc::channel(1);
        let listener = Arc::new(RetryListener {
            client: Guarded::new(client.clone()),
            questions: sender,
        });
        let client = ServedClient {
            listener: listener.clone(),
            ..client.clone()
        };
        let proxy = self.clone();
        RunningRequest {
            reply: async move { proxy.forward(&client, kind, params).await }.boxed(),
            listener,
            questions,
        }
    }
}

fn answer_in(params: &RawObject) -> Option<RawJson> {
    let answers: RawObject = params.get("inputResponses")?;
    answers.get(QUESTION_KEY)
}
