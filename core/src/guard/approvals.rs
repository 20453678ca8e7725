//! Lists and answers the calls that wait, whichever process holds them.

use crate::base::text::excerpt;
use crate::handle::OpenClawMcp;
use crate::ports::{ApprovalAnswer, GuardAction, HeldCall};
use crate::{Error, ErrorKind, Result};

impl OpenClawMcp {
    /// The held calls that nobody could be asked about directly, oldest first.
    pub async fn held_calls(&self) -> Result<Vec<HeldCall>> {
        let mut calls = self.ports.approvals()?.waiting().await?;
        let now = self.ports.clock.now_ms();
        calls.retain(|call| call.expires_at > now);
        calls.sort_by_key(|call| call.expires_at);
        Ok(calls)
    }

    /// Allows or refuses one of [`Self::held_calls`], and returns it.
    ///
    /// Fails with `NotFound` if it has been answered or cancelled, or has expired.
    pub async fn answer_held_call(&self, id: &str, answer: ApprovalAnswer) -> Result<HeldCall> {
        let mut calls = self.held_calls().await?.into_iter();
        if let Some(call) = calls.find(|call| call.id.eq_ignore_ascii_case(id.trim()))
            && self.ports.approvals()?.answer(&call.id, answer).await?
        {
            return Ok(call);
        }
        let message = format!(
            "No call with the id \"{}\" waits. It may have been answered, cancelled or expired.",
            excerpt(id, 40)
        );
        let hint = self.ports.hint(GuardAction::ListHeldCalls);
        Err(Error::new(ErrorKind::NotFound, message).with_hint(hint))
    }
}
