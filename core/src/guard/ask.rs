//! Holds a call until a person decides. Without an answer that allows it, it does not run.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::chat_question::ChatQuestion;
use super::question_text::plain_json;
use crate::base::sync::{Background, OnDrop};
use crate::base::text::excerpt;
use crate::definition::{Guards, glob_matches};
use crate::ports::{
    ActivityRecord, ApprovalAnswer, Approver, GuardAction, HeldCall, Ports, WaitingCall,
};
use crate::{Error, ErrorKind, RawJson, RawObject, Result};

/// How long a guard may hold a call.
pub(crate) const ANSWER_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_ARGUMENTS_MIB: usize = 4;
const ID_LENGTH: usize = 10;

/// Whether a call of this tool has to wait for a person.
pub(crate) fn holds(guards: &Guards, tool: &str, definition: &RawObject) -> bool {
    let is_named = guards.ask.iter().any(|pattern| matches(pattern, tool));
    is_named || (guards.ask_destructive && may_destroy(definition))
}

/// Letter case is ignored, so that a slip in it holds more calls and never fewer.
pub(crate) fn matches(pattern: &str, tool: &str) -> bool {
    glob_matches(&pattern.trim().to_lowercase(), &tool.to_lowercase())
}

/// In MCP a tool is destructive unless it says otherwise.
fn may_destroy(definition: &RawObject) -> bool {
    let annotations: Value = definition.get("annotations").unwrap_or_default();
    annotations["readOnlyHint"] != true && annotations["destructiveHint"] != false
}

/// One call to hold, and the ways to ask about it.
pub(crate) struct Hold<'a> {
    pub ports: &'a Arc<Ports>,
    pub background: &'a Background,
    pub guards: &'a Guards,
    pub client: &'a str,
    pub server: &'a str,
    pub tool: &'a str,
    pub arguments: &'a RawJson,
    /// Asks through the client that made the call.
    pub client_approver: Option<Arc<dyn Approver>>,
    /// Tells whoever runs this process.
    pub warn: &'a (dyn Fn(String) + Sync),
}

/// The way by which an answer came.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Client,
    Host,
    Approvals,
    Chat,
}

impl Source {
    fn name(self) -> &'static str {
        match self {
            Self::Client => "client",
            Self::Host => "host",
            Self::Approvals => "approvals",
            Self::Chat => "chat",
        }
    }
}

/// How the wait of a held call ended.
enum Outcome {
    Answered(ApprovalAnswer, Source),
    Expired,
    /// There was no way to ask.
    Failed(Error),
    Cancelled,
}

impl Hold<'_> {
    /// Returns once a person has allowed the call. The error tells the model why it did not run.
    ///
    /// The call is cancelled when `closed` returns.
    pub(crate) async fn until_allowed(self, closed: impl Future<Output = ()>) -> Result<()> {
        let call = self.held_call()?;
        let record_cancellation = OnDrop::new(|| self.record(&Outcome::Cancelled));
        let chat = self.ask_in_chat(&call);
        let outcome = self.first_answer(&call, chat.as_ref(), closed).await;
        record_cancellation.disarm();
        self.record(&outcome);
        let chat_failure = chat.as_ref().and_then(ChatQuestion::failure);
        let result = self.result_of(outcome, chat_failure);
        if let Some(chat) = chat {
            let outcome = match result {
                Ok(()) => ApprovalAnswer::Allow,
                Err(_) => ApprovalAnswer::Deny,
            };
            chat.end(outcome, self.ports).await;
        }
        result
    }

    fn held_call(&self) -> Result<HeldCall> {
        if self.arguments.as_str().len() > MAX_ARGUMENTS_MIB << 20 {
            let message = format!(
                "The call needs a person's approval, and its arguments are past the limit of \
                 {MAX_ARGUMENTS_MIB} MiB for that. It did not run."
            );
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        let mut id = uuid::Uuid::new_v4().simple().to_string();
        id.truncate(ID_LENGTH);
        Ok(HeldCall {
            id,
            client: self.client.into(),
            server: self.server.into(),
            tool: self.tool.into(),
            arguments: plain_json(self.arguments),
            expires_at: self.ports.clock.now_ms() + ANSWER_TIMEOUT.as_millis() as u64,
        })
    }

    fn ask_in_chat(&self, call: &HeldCall) -> Option<ChatQuestion> {
        if !self.guards.ask_in_chat {
            return None;
        }
        let Some(new_approver) = self.ports.chat_approver else {
            (self.warn)(chat_problem(&Error::unsupported("questions in a chat")));
            return None;
        };
        let approver = new_approver(self.ports);
        Some(ChatQuestion::start(
            approver,
            call,
            self.ports,
            self.background,
        ))
    }

    async fn first_answer(
        &self,
        call: &HeldCall,
        chat: Option<&ChatQuestion>,
        closed: impl Future<Output = ()>,
    ) -> Outcome {
        let mut waiting = None;
        let outcome = tokio::select! {
            biased;
            () = closed => Outcome::Cancelled,
            () = self.ports.clock.sleep(ANSWER_TIMEOUT) => Outcome::Expired,
            Some(answer) = self.answer_from(chat) => Outcome::Answered(answer, Source::Chat),
            outcome = self.ask_here(call, chat, &mut waiting) => outcome,
        };
        // Whoever got an answer into the store was told that it counts.
        if let Some(waiting) = waiting
            && let Some(answer) = waiting.close().await
        {
            return Outcome::Answered(answer, Source::Approvals);
        }
        outcome
    }

    async fn answer_from(&self, chat: Option<&ChatQuestion>) -> Option<ApprovalAnswer> {
        match chat?.answer().await {
            Ok(answer) => Some(answer),
            Err(error) => {
                (self.warn)(chat_problem(&error));
                None
            }
        }
    }

    /// Asks the client, else the host, else whoever lists the held calls.
    async fn ask_here(
        &self,
        call: &HeldCall,
        chat: Option<&ChatQuestion>,
        waiting: &mut Option<Box<dyn WaitingCall>>,
    ) -> Outcome {
        let approvers = [
            (self.client_approver.clone(), Source::Client),
            (self.ports.approver.clone(), Source::Host),
        ];
        for (approver, source) in approvers {
            if let Some(approver) = approver
                && let Ok(answer) = approver.ask(call).await
            {
                return Outcome::Answered(answer, source);
            }
        }
        let error = match self.wait_in_store(call, waiting).await {
            Ok(answer) => return Outcome::Answered(answer, Source::Approvals),
            Err(error) => error,
        };
        if let Some(chat) = chat
            && let Ok(answer) = chat.answer().await
        {
            return Outcome::Answered(answer, Source::Chat);
        }
        Outcome::Failed(error)
    }

    async fn wait_in_store(
        &self,
        call: &HeldCall,
        waiting: &mut Option<Box<dyn WaitingCall>>,
    ) -> Result<ApprovalAnswer> {
        let added = self.ports.approvals()?.add(call).await?;
        (self.warn)(format!(
            "A call of \"{}\" waits for a decision. {}",
            excerpt(self.tool, 128),
            self.ports.hint(GuardAction::ListHeldCalls)
        ));
        waiting.insert(added).answered().await
    }

    fn record(&self, outcome: &Outcome) {
        let (decision, source) = match outcome {
            Outcome::Answered(ApprovalAnswer::Allow, source) => ("allowed", Some(source.name())),
            Outcome::Answered(ApprovalAnswer::Deny, source) => ("denied", Some(source.name())),
            Outcome::Expired => ("expired", None),
            Outcome::Failed(_) => ("failed", None),
            Outcome::Cancelled => ("cancelled", None),
        };
        self.ports.record_activity(ActivityRecord::decision(
            self.ports.clock.now_ms(),
            self.client,
            self.server,
            self.tool,
            decision,
            source,
        ));
    }

    fn result_of(&self, outcome: Outcome, chat_failure: Option<Error>) -> Result<()> {
        let tool = excerpt(self.tool, 128);
        let not_run = |kind, reason: &str| {
            let message =
                format!("\"{tool}\" needs a person's approval, and did not run: {reason}");
            Error::new(kind, message)
        };
        Err(match outcome {
            Outcome::Answered(ApprovalAnswer::Allow, _) => return Ok(()),
            Outcome::Answered(ApprovalAnswer::Deny, _) => {
                not_run(ErrorKind::Forbidden, "the user denied this call.")
            }
            Outcome::Expired => {
                // A model reads this, so it does not name the command that answers a held call.
                let mut hints = vec!["Try again when the user is there to answer.".to_owned()];
                hints.extend(chat_failure.as_ref().map(chat_problem));
                not_run(ErrorKind::Timeout, "nobody answered in two minutes.")
                    .with_hint(hints.join(" "))
            }
            Outcome::Failed(cause) => {
                let reason = format!("nobody could be asked. {}", cause.with_advice());
                not_run(ErrorKind::Forbidden, &reason)
            }
            Outcome::Cancelled => not_run(ErrorKind::Cancelled, "the call was cancelled."),
        })
    }
}

fn chat_problem(cause: &Error) -> String {
    format!(
        "The owner cannot be asked in a chat. {}",
        cause.with_advice()
    )
}
