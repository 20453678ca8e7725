//! A question in the owner's chat, which runs beside the other ways to ask.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use tokio::sync::oneshot;

use crate::base::sync::Background;
use crate::ports::{ApprovalAnswer, Approver, HeldCall, Ports};
use crate::{Error, Result};

/// How long a decided call waits for its question to be taken out of the chat.
const WITHDRAWAL_TIMEOUT: Duration = Duration::from_secs(3);
/// The same for a cancelled call, for which nobody waits.
const BACKGROUND_WITHDRAWAL_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) struct ChatQuestion {
    approver: Arc<dyn Approver>,
    call: HeldCall,
    answer: Shared<BoxFuture<'static, Result<ApprovalAnswer>>>,
    /// Dropping it unused tells the background work that the call was cancelled.
    ended: oneshot::Sender<()>,
}

impl ChatQuestion {
    /// The question also runs in the background. A stateless client's call is suspended while that
    /// client shows its own question, and a cancelled call can take nothing back by itself.
    pub(super) fn start(
        approver: Arc<dyn Approver>,
        call: &HeldCall,
        ports: &Arc<Ports>,
        background: &Background,
    ) -> Self {
        let asking = {
            let approver = approver.clone();
            let call = call.clone();
            async move { approver.ask(&call).await }
        };
        let (ended, has_ended) = oneshot::channel();
        let question = Self {
            approver: approver.clone(),
            call: call.clone(),
            answer: asking.boxed().shared(),
            ended,
        };
        let answer = question.answer.clone();
        let call = call.clone();
        let ports = ports.clone();
        background.start(async move {
            let end = tokio::select! {
                end = has_ended => end,
                never = answer.then(|_| pending()) => never,
            };
            if end.is_err() {
                let withdrawal = approver.withdraw(&call, ApprovalAnswer::Deny);
                let clock = &ports.clock;
                clock
                    .timeout(BACKGROUND_WITHDRAWAL_TIMEOUT, withdrawal)
                    .await;
            }
        });
        question
    }

    pub(super) async fn answer(&self) -> Result<ApprovalAnswer> {
        self.answer.clone().await
    }

    /// Why the chat cannot answer, if that is known by now.
    pub(super) fn failure(&self) -> Option<Error> {
        self.answer.peek()?.clone().err()
    }

    /// Ends the question, and takes it out of the chat unless it was answered there.
    pub(super) async fn end(self, outcome: ApprovalAnswer, ports: &Ports) {
        // Nothing listens if no background work is run.
        let _ = self.ended.send(());
        let is_answered = matches!(self.answer.peek(), Some(Ok(_)));
        drop(self.answer);
        if !is_answered {
            let withdrawal = self.approver.withdraw(&self.call, outcome);
            ports.clock.timeout(WITHDRAWAL_TIMEOUT, withdrawal).await;
        }
    }
}
