//! Counts the bytes of all that waits for one client: results, errors, notifications and pushes.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::sync::Notify;

use crate::base::sync::Guarded;

/// Once this much waits for a client, its requests are not read and nothing new is queued.
pub(super) const BUDGET_BYTES: usize = 64 << 20;
/// The results of requests that were under way may go this far past the budget.
const RESULT_RESERVE_BYTES: usize = 16 << 20;
/// The number of open requests bounds the responses up to this size, so they always pass.
const SMALL_RESPONSE_BYTES: usize = 16 << 10;

/// A client that holds us up and reads nothing for this long is closed.
pub const UNREAD_TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// What one client has not read yet.
#[derive(Default)]
pub struct Budget {
    used_bytes: AtomicUsize,
    /// How many messages have left the queue so far.
    messages_taken: AtomicU64,
    has_room: Notify,
    has_messages: Notify,
}

/// The text of a message. It counts against its client's budget until it is dropped.
pub struct QueuedMessage {
    text: String,
    budget: Arc<Budget>,
}

impl Budget {
    /// Whether nothing new should be queued.
    pub fn is_full(&self) -> bool {
        self.used_bytes.load(Ordering::SeqCst) >= BUDGET_BYTES
    }

    /// Whether a response of this size may be queued.
    pub fn has_room_for_response(&self, bytes: usize) -> bool {
        let used_bytes = self.used_bytes.load(Ordering::SeqCst);
        bytes <= SMALL_RESPONSE_BYTES || used_bytes + bytes <= BUDGET_BYTES + RESULT_RESERVE_BYTES
    }

    /// Returns once the budget is not full.
    pub async fn wait_for_room(&self) {
        while self.is_full() {
            let has_room = pin!(self.has_room.notified());
            // Room may have come before we began to listen for it.
            if self.is_full() {
                has_room.await;
            }
        }
    }

    /// Returns once a message waits, or has waited since the last call. It is for one caller.
    pub async fn wait_for_message(&self) {
        if self.used_bytes.load(Ordering::SeqCst) == 0 {
            self.has_messages.notified().await;
        }
    }

    /// A number that changes whenever the client has read a message.
    pub fn messages_taken(&self) -> u64 {
        self.messages_taken.load(Ordering::Relaxed)
    }

    /// Counts a message, whether or not there is room.
    pub fn charge(self: &Arc<Self>, text: String) -> QueuedMessage {
        if self.used_bytes.fetch_add(text.capacity(), Ordering::SeqCst) == 0 {
            self.has_messages.notify_one();
        }
        QueuedMessage {
            text,
            budget: self.clone(),
        }
    }
}

/// A budget for each name, for as long as a request or a message holds it.
#[derive(Default)]
pub(super) struct NamedBudgets {
    by_name: Guarded<HashMap<Arc<str>, Weak<Budget>>>,
}

impl NamedBudgets {
    pub fn of(&self, name: Arc<str>) -> Arc<Budget> {
        let mut by_name = self.by_name.lock();
        if let Some(budget) = by_name.get(&name).and_then(Weak::upgrade) {
            return budget;
        }
        by_name.retain(|_, budget| budget.strong_count() > 0);
        let budget = Arc::default();
        by_name.insert(name, Arc::downgrade(&budget));
        budget
    }
}

impl AsRef<[u8]> for QueuedMessage {
    fn as_ref(&self) -> &[u8] {
        self.text.as_bytes()
    }
}

impl Drop for QueuedMessage {
    fn drop(&mut self) {
        let budget = &self.budget;
        budget.messages_taken.fetch_add(1, Ordering::Relaxed);
        let bytes = self.text.capacity();
        let used_before = budget.used_bytes.fetch_sub(bytes, Ordering::SeqCst);
        if used_before >= BUDGET_BYTES {
            budget.has_room.notify_waiters();
        }
    }
}
