//! A call that the page follows while it runs.
//!
//! The response is a stream of JSON lines: the call's status each time it changes, and then its
//! outcome. The page answers a question with another request, and cancels by closing the stream.

use std::collections::HashMap;
use std::convert::Infallible;
use std::pin::Pin;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use openclaw_mcp_core::ports::{ApprovalAnswer, HeldCall};
use openclaw_mcp_core::{
    CallListener, Elicitation, ElicitationAnswer, Error, ErrorKind, FormValues, Parameter,
    Progress, RawJson, Result, UserId, random_token,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::{oneshot, watch};

use super::lock;
use crate::output;

const MAX_OPEN_QUESTIONS: usize = 16;

/// The calls that run for the page, in any of its tabs.
#[derive(Default)]
pub struct LiveCalls {
    /// Whoever has the page's token counts as one person.
    user: UserId,
    /// By the id of the question.
    awaited_answers: Mutex<HashMap<String, AwaitedAnswer>>,
}

struct AwaitedAnswer {
    fields: Vec<Parameter>,
    sender: oneshot::Sender<ElicitationAnswer>,
}

/// What the user said to a question. For a held call, only `Accept` runs it.
#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "camelCase")]
pub enum UserAnswer {
    Accept {
        #[serde(default)]
        form: FormValues,
    },
    Decline,
    Cancel,
}

#[derive(Clone, Default, Serialize)]
struct Status {
    #[serde(skip_serializing_if = "Option::is_none")]
    progress: Option<Progress>,
    questions: Vec<Question>,
}

#[derive(Clone, Serialize)]
struct Question {
    id: String,
    #[serde(flatten)]
    subject: Subject,
}

#[derive(Clone, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum Subject {
    /// A guard holds the call that the text describes.
    Approval { text: String },
    /// The server asks.
    Elicitation {
        message: String,
        fields: Vec<Parameter>,
        url: Option<String>,
    },
}

/// One line of the response.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Line<T> {
    Status(Status),
    Answer(T),
    Failure(Value),
}

impl<T: Serialize> Line<T> {
    fn to_text(&self) -> String {
        // A server's JSON is passed on as it came, and may have line breaks between its values.
        RawJson::of(self).as_str().replace('\n', " ") + "\n"
    }
}

impl LiveCalls {
    /// Starts the call that `call` makes with the listener, and streams what happens.
    pub fn respond<T, F>(
        self: &Arc<Self>,
        call: impl FnOnce(Arc<dyn CallListener>) -> F,
    ) -> Response
    where
        T: Serialize + Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let (status, status_changes) = watch::channel(Status::default());
        let listener = Arc::new(PageListener {
            calls: self.clone(),
            status,
        });
        let running = RunningCall {
            outcome: Box::pin(call(listener)),
            status_changes,
        };
        let lines = futures::stream::unfold(Some(running), |running| async {
            let (line, running) = running?.next_line().await;
            Some((Ok::<_, Infallible>(line.to_text()), running))
        });
        let headers = [(header::CONTENT_TYPE, "application/x-ndjson")];
        (headers, Body::from_stream(lines)).into_response()
    }

    /// A form that does not fit its fields leaves the question open.
    pub fn answer(&self, question_id: &str, answer: UserAnswer) -> Result<()> {
        let mut awaited_answers = lock(&self.awaited_answers);
        let awaited = awaited_answers.get(question_id).ok_or_else(no_question)?;
        let answer = match answer {
            UserAnswer::Accept { form } => {
                ElicitationAnswer::Accept(form.to_object(&awaited.fields)?)
            }
            UserAnswer::Decline => ElicitationAnswer::Decline,
            UserAnswer::Cancel => ElicitationAnswer::Cancel,
        };
        let awaited = awaited_answers.remove(question_id);
        let sender = awaited.ok_or_else(no_question)?.sender;
        sender.send(answer).map_err(|_| no_question())
    }
}

fn no_question() -> Error {
    let message = "That question is no longer open. It was answered, withdrawn or has expired.";
    Error::new(ErrorKind::NotFound, message)
}

struct RunningCall<T> {
    outcome: Pin<Box<dyn Future<Output = Result<T>> + Send>>,
    status_changes: watch::Receiver<Status>,
}

impl<T> RunningCall<T> {
    /// The next line, and the call if it still runs.
    async fn next_line(mut self) -> (Line<T>, Option<Self>) {
        tokio::select! {
            biased;
            outcome = &mut self.outcome => match outcome {
                Ok(answer) => (Line::Answer(answer), None),
                Err(error) => (Line::Failure(output::failure_json(&error)), None),
            },
            Ok(()) = self.status_changes.changed() => {
                let status = self.status_changes.borrow_and_update().clone();
                (Line::Status(status), Some(self))
            }
        }
    }
}

/// Only the newest status is kept, so a flood of progress costs no memory.
struct PageListener {
    calls: Arc<LiveCalls>,
    status: watch::Sender<Status>,
}

impl PageListener {
    async fn ask(&self, subject: Subject, fields: Vec<Parameter>) -> ElicitationAnswer {
        if self.status.borrow().questions.len() >= MAX_OPEN_QUESTIONS {
            tracing::warn!("dismissed a question, as {MAX_OPEN_QUESTIONS} of its call are open");
            return ElicitationAnswer::Cancel;
        }
        let id = random_token();
        let (sender, answer) = oneshot::channel();
        lock(&self.calls.awaited_answers).insert(id.clone(), AwaitedAnswer { fields, sender });
        let _open = OpenQuestion {
            listener: self,
            id: id.clone(),
        };
        self.status
            .send_modify(|status| status.questions.push(Question { id, subject }));
        tokio::select! {
            answer = answer => answer.unwrap_or(ElicitationAnswer::Cancel),
            () = self.status.closed() => ElicitationAnswer::Cancel,
        }
    }
}

/// Takes its question off the page when it is dropped.
struct OpenQuestion<'a> {
    listener: &'a PageListener,
    id: String,
}

impl Drop for OpenQuestion<'_> {
    fn drop(&mut self) {
        let PageListener { calls, status } = self.listener;
        lock(&calls.awaited_answers).remove(&self.id);
        status.send_modify(|status| status.questions.retain(|open| open.id != self.id));
    }
}

#[async_trait]
impl CallListener for PageListener {
    fn user(&self) -> Option<UserId> {
        Some(self.calls.user)
    }

    fn progressed(&self, progress: Progress) {
        self.status
            .send_modify(|status| status.progress = Some(progress));
    }

    async fn elicit(&self, question: Elicitation) -> ElicitationAnswer {
        let subject = Subject::Elicitation {
            message: question.message,
            fields: question.fields.clone(),
            url: question.url,
        };
        self.ask(subject, question.fields).await
    }

    async fn approve(&self, call: &HeldCall) -> Option<ApprovalAnswer> {
        let text = call.to_string();
        match self.ask(Subject::Approval { text }, Vec::new()).await {
            ElicitationAnswer::Accept(_) => Some(ApprovalAnswer::Allow),
            ElicitationAnswer::Decline | ElicitationAnswer::Cancel => Some(ApprovalAnswer::Deny),
        }
    }
}
