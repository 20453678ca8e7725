//! Finds the call that a server's message is about, when the message does not say.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::CallRouter;
use crate::base::sync::OnDrop;
use crate::connections::Caller;
use crate::connections::call::Call;

/// How long a server's request waits for other clients' calls that may all be waiting as well.
pub(super) const OWNER_TIMEOUT: Duration = Duration::from_secs(10);
/// A server may ignore a cancellation, so a question this soon after one may be for that call.
const LATE_QUESTION_MS: u64 = 60_000;
/// A log message may be about a call that ended this soon before the current one began.
const LATE_LOG_MS: u64 = 1000;
/// The same for a cancelled call, on which the server may still be working.
const CANCELLED_LOG_MS: u64 = 5000;

/// Which calls a server's request can have come from.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    /// The newest call that was in flight.
    last_id: u64,
    /// A call that was cancelled after this time may still have been running.
    since_ms: u64,
}

/// A server's request could be for several clients, and waiting will not tell which.
pub(super) struct SeveralOwners;

impl CallRouter {
    /// How much longer a question could be for a call that another client has cancelled.
    pub(in crate::connections) fn late_questions_end_in(&self, caller: &Caller) -> Duration {
        let cancelled = self.recently_cancelled.lock();
        cancelled.time_left(caller.id, LATE_QUESTION_MS, self.context.now())
    }

    /// How much longer a log message could be about a call that another client has ended.
    pub(in crate::connections) fn late_logs_end_in(&self, caller: &Caller) -> Duration {
        let ended = self.recently_ended.lock();
        ended.time_left(caller.id, LATE_LOG_MS, self.context.now())
    }

    /// For a request that arrives now. `None` if no call is in flight.
    pub(super) fn arrival(&self) -> Option<Arrival> {
        Some(Arrival {
            last_id: *self.calls.lock().keys().next_back()?,
            since_ms: self.context.now().saturating_sub(LATE_QUESTION_MS),
        })
    }

    /// The call that caused the question which has just arrived. `None` if no call did.
    pub(super) async fn owner_of_question(&self) -> Result<Option<Arc<Call>>, SeveralOwners> {
        let Some(arrival) = self.arrival() else {
            return Ok(None);
        };
        self.unowned_questions.fetch_add(1, Ordering::Relaxed);
        let _stop_counting = OnDrop::new(|| {
            self.unowned_questions.fetch_sub(1, Ordering::Relaxed);
        });
        let clock = &self.context.ports.clock;
        let outcome = loop {
            match clock
                .timeout(OWNER_TIMEOUT, self.wait_for_owner(arrival))
                .await
            {
                Some(owner) => break Ok(owner),
                None if self.has_call_that_can_end(arrival) => {}
                None => break Err(SeveralOwners),
            }
        };
        for (_, call) in self.calls.lock().range(..=arrival.last_id) {
            if let Some(subject) = &call.subject {
                self.asking_requests.record(subject);
            }
        }
        outcome
    }

    /// Whether some client's calls wait for no answer, so that their end will narrow the choice.
    fn has_call_that_can_end(&self, arrival: Arrival) -> bool {
        let calls = self.calls.lock();
        let candidates = calls.range(..=arrival.last_id);
        let clients: HashSet<u64> = candidates.map(|(_, call)| call.caller_id).collect();
        clients.len() > self.unowned_questions.load(Ordering::Relaxed)
    }

    /// The call that caused a request. `None` if no call did.
    ///
    /// That call waits for the answer, so it is the one left when other clients' calls have ended.
    pub(super) async fn wait_for_owner(&self, arrival: Arrival) -> Option<Arc<Call>> {
        let Arrival { last_id, since_ms } = arrival;
        loop {
            let call_ended = self.call_ended.notified();
            let oldest_id = *self.calls.lock().keys().next()?;
            if oldest_id > last_id {
                return None;
            }
            if let Some(call) = self.sole_owner(last_id, since_ms) {
                return Some(call);
            }
            call_ended.await;
        }
    }

    /// The call that a notification without a call's id is about, if that is beyond doubt.
    pub(super) fn owner_of_notification(&self) -> Option<Arc<Call>> {
        let since_ms = self.context.now().saturating_sub(CANCELLED_LOG_MS);
        let call = self.sole_owner(u64::MAX, since_ms)?;
        (!self.follows_another_client(&call)).then_some(call)
    }

    /// Whether another client's call has ended during this one, or shortly before it.
    fn follows_another_client(&self, call: &Call) -> bool {
        let since_ms = call.started_ms.saturating_sub(LATE_LOG_MS);
        self.recently_ended
            .lock()
            .has_other_than(call.caller_id, since_ms)
    }

    /// The newest of the calls up to `last_id`, if all of them are one client's and no other
    /// client has cancelled a call after `since_ms`.
    fn sole_owner(&self, last_id: u64, since_ms: u64) -> Option<Arc<Call>> {
        let calls = self.calls.lock();
        let mut candidates = calls.range(..=last_id).map(|(_, call)| call);
        let newest = candidates.next_back()?;
        if candidates.any(|call| call.caller_id != newest.caller_id) {
            return None;
        }
        let cancelled = self.recently_cancelled.lock();
        if cancelled.has_other_than(newest.caller_id, since_ms) {
            return None;
        }
        Some(newest.clone())
    }
}
