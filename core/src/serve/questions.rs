//! The requests that we have sent to a client, and that wait for its answer.

use std::collections::HashMap;

use tokio::sync::oneshot;

use crate::RawJson;
use crate::base::sync::Guarded;
use crate::mcp::{Reply, RpcError};

/// Matches a client's responses to our requests.
#[derive(Default)]
pub(super) struct OpenQuestions {
    state: Guarded<State>,
}

#[derive(Default)]
struct State {
    last_id: u64,
    waiting: HashMap<u64, oneshot::Sender<Reply>>,
    has_ended: bool,
}

/// One of our requests, until it is dropped.
pub(super) struct OpenQuestion<'a> {
    /// The id to send the request with.
    pub id: u64,
    questions: &'a OpenQuestions,
    answer: oneshot::Receiver<Reply>,
}

impl OpenQuestions {
    /// The error of a question that can get no answer any more.
    pub fn client_left() -> RpcError {
        RpcError::new(RpcError::INTERNAL, "The client has left.")
    }

    /// Prepares for the answer to a new request.
    pub fn open(&self) -> Result<OpenQuestion<'_>, RpcError> {
        let mut state = self.state.lock();
        if state.has_ended {
            return Err(Self::client_left());
        }
        state.last_id += 1;
        let id = state.last_id;
        let (sender, answer) = oneshot::channel();
        state.waiting.insert(id, sender);
        Ok(OpenQuestion {
            id,
            questions: self,
            answer,
        })
    }

    /// Hands a response to whoever waits for it.
    pub fn answer(&self, id: &RawJson, reply: Reply) {
        // Some clients give a number back as a string.
        let id = id.as_str().trim_matches('"').parse::<u64>().ok();
        let waiting = id.and_then(|id| self.state.lock().waiting.remove(&id));
        let is_taken = waiting.is_some_and(|waiting| waiting.send(reply).is_ok());
        if !is_taken {
            tracing::debug!(?id, "passed over a response that nothing waits for");
        }
    }

    /// Fails every question, now and later.
    pub fn end(&self) {
        let mut state = self.state.lock();
        state.has_ended = true;
        state.waiting.clear();
    }
}

impl OpenQuestion<'_> {
    /// Waits for the client's response.
    pub async fn answer(&mut self) -> Reply {
        match (&mut self.answer).await {
            Ok(reply) => reply,
            Err(_) => Err(OpenQuestions::client_left()),
        }
    }
}

impl Drop for OpenQuestion<'_> {
    fn drop(&mut self) {
        self.questions.state.lock().waiting.remove(&self.id);
    }
}
