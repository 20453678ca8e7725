//! Stores of pins and of held calls in memory.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Weak};

use async_trait::async_trait;
use tokio::sync::watch;

use crate::base::sync::Guarded;
use crate::ports::{ApprovalAnswer, ApprovalStore, HeldCall, PinStore, WaitingCall};
use crate::{Error, ErrorKind, Result};

/// It drops no record.
#[derive(Default)]
pub struct MemoryPinStore {
    pub records: Guarded<HashMap<String, String>>,
    notes: Guarded<HashMap<String, BTreeSet<String>>>,
}

#[async_trait]
impl PinStore for MemoryPinStore {
    async fn load(&self, digest: &str) -> Result<Option<String>> {
        Ok(self.records.lock().get(digest).cloned())
    }

    async fn save(&self, digest: &str, record: &str, _in_use: &[String]) -> Result<()> {
        self.records.lock().insert(digest.into(), record.into());
        Ok(())
    }

    async fn add_notes(&self, digest: &str, notes: &[String]) -> Result<()> {
        let mut all = self.notes.lock();
        all.entry(digest.into()).or_default().extend(notes.to_vec());
        Ok(())
    }

    async fn notes(&self, digest: &str) -> Result<Vec<String>> {
        let notes = self.notes.lock().get(digest).cloned();
        Ok(notes.into_iter().flatten().collect())
    }
}

#[derive(Default)]
pub struct MemoryApprovalStore {
    entries: Guarded<Vec<Weak<Entry>>>,
}

struct Entry {
    call: HeldCall,
    state: watch::Sender<State>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waiting,
    Answered(ApprovalAnswer),
    Closed,
}

impl Entry {
    /// Returns false if the wait had ended before.
    fn end(&self, end: State) -> bool {
        self.state.send_if_modified(|state| {
            let was_waiting = *state == State::Waiting;
            if was_waiting {
                *state = end;
            }
            was_waiting
        })
    }

    fn answer(&self) -> Option<ApprovalAnswer> {
        match *self.state.borrow() {
            State::Answered(answer) => Some(answer),
            _ => None,
        }
    }
}

impl MemoryApprovalStore {
    fn entries(&self) -> Vec<Arc<Entry>> {
        self.entries
            .lock()
            .iter()
            .filter_map(Weak::upgrade)
            .collect()
    }
}

#[async_trait]
impl ApprovalStore for MemoryApprovalStore {
    async fn add(&self, call: &HeldCall) -> Result<Box<dyn WaitingCall>> {
        let entry = Arc::new(Entry {
            call: call.clone(),
            state: watch::Sender::new(State::Waiting),
        });
        self.entries.lock().push(Arc::downgrade(&entry));
        Ok(Box::new(entry))
    }

    async fn waiting(&self) -> Result<Vec<HeldCall>> {
        let mut entries = self.entries();
        entries.retain(|entry| *entry.state.borrow() == State::Waiting);
        Ok(entries.iter().map(|entry| entry.call.clone()).collect())
    }

    async fn answer(&self, id: &str, answer: ApprovalAnswer) -> Result<bool> {
        let entry = self.entries().into_iter().find(|entry| entry.call.id == id);
        Ok(entry.is_some_and(|entry| entry.end(State::Answered(answer))))
    }
}

#[async_trait]
impl WaitingCall for Arc<Entry> {
    async fn answered(&self) -> Result<ApprovalAnswer> {
        let mut state = self.state.subscribe();
        drop(state.wait_for(|state| *state != State::Waiting).await);
        self.answer()
            .ok_or_else(|| Error::new(ErrorKind::Storage, "It was closed."))
    }

    async fn close(&self) -> Option<ApprovalAnswer> {
        self.end(State::Closed);
        self.answer()
    }
}

#[cfg(test)]
#[tokio::test]
async fn honour_their_contracts() {
    super::contract::pin_store(&MemoryPinStore::default()).await;
    super::contract::approval_store(&MemoryApprovalStore::default()).await;
}
