//! Remembers which client was sent to which page, so that only it hears of the completion.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::Deserialize;

use crate::RawObject;
use crate::base::sync::Guarded;
use crate::ports::{Listener, RpcError};

const MAX_REMEMBERED: usize = 1024;

/// The `data` of that error.
#[derive(Deserialize)]
struct RequiredElicitations {
    elicitations: Vec<RawObject>,
}

struct UrlQuestion {
    elicitation_id: String,
    client: Arc<dyn Listener>,
}

/// The URL elicitations of one server that are not complete yet, oldest first.
#[derive(Default)]
pub(super) struct UrlQuestions {
    open: Guarded<VecDeque<UrlQuestion>>,
}

impl UrlQuestions {
    /// Takes the `params` of any question. One without an `elicitationId` is passed over.
    pub(super) fn record(&self, params: &RawObject, client: &Arc<dyn Listener>) {
        let Some(elicitation_id) = params.get("elicitationId") else {
            return;
        };
        let mut open = self.open.lock();
        if open.len() == MAX_REMEMBERED {
            open.pop_front();
        }
        open.push_back(UrlQuestion {
            elicitation_id,
            client: client.clone(),
        });
    }

    /// Records the questions in a server's error, if it has any.
    pub(super) fn record_error(&self, error: &RpcError, client: &Arc<dyn Listener>) {
        if error.code == RpcError::URL_ELICITATION_REQUIRED
            && let Some(data) = &error.data
            && let Some(RequiredElicitations { elicitations }) = data.parse()
        {
            for params in &elicitations {
                self.record(params, client);
            }
        }
    }

    /// The client that a completion with these `params` is for.
    pub(super) fn complete(&self, params: &RawObject) -> Option<Arc<dyn Listener>> {
        let id: String = params.get("elicitationId")?;
        let mut open = self.open.lock();
        let position = open
            .iter()
            .rposition(|question| question.elicitation_id == id)?;
        Some(open.remove(position)?.client)
    }
}
