//! Remembers the tools, prompts and resources during which a server has asked a question.

use std::collections::HashSet;

use crate::RawObject;
use crate::base::sync::Guarded;

const MAX_REMEMBERED: usize = 1024;
/// Clients choose the URIs that they read.
const MAX_SUBJECT_BYTES: usize = 1024;

/// The subjects of the requests that one server's questions may have come from.
#[derive(Default)]
pub(super) struct AskingRequests {
    subjects: Guarded<HashSet<String>>,
}

/// The tool, prompt or resource that a request with these `params` is about.
pub(super) fn subject_of(params: &RawObject) -> Option<String> {
    let subject: String = params.get("name").or_else(|| params.get("uri"))?;
    (subject.len() <= MAX_SUBJECT_BYTES).then_some(subject)
}

impl AskingRequests {
    pub(super) fn record(&self, subject: &str) {
        let mut subjects = self.subjects.lock();
        if subjects.len() < MAX_REMEMBERED {
            subjects.insert(subject.into());
        }
    }

    /// Whether a request like this one has been followed by a question before.
    pub(super) fn includes(&self, params: &RawObject) -> bool {
        subject_of(params).is_some_and(|subject| self.subjects.lock().contains(&subject))
    }
}
