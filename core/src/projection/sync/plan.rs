//! Decides what becomes of each entry, from the file, the registry and what we wrote before.

use std::collections::BTreeMap;

use serde_json::Value;

use super::written::{Written, digest, meaning};
use super::{SyncOutcome, SyncedEntry};
use crate::base::json::JsonObject;

#[derive(Default)]
pub(super) struct Plan {
    /// The entries that the file should have.
    pub entries: JsonObject,
    /// The digests of those that are ours.
    pub ours: BTreeMap<String, String>,
    pub outcomes: Vec<SyncedEntry>,
}

impl Plan {
    pub(super) fn new(found: &JsonObject, wanted: &JsonObject, written: &Written) -> Self {
        let mut plan = Self::default();
        for (name, entry) in found {
            let found_digest = digest(entry);
            if !written.has(name, &found_digest) {
                plan.keep(name, entry, wanted.get(name), written);
                continue;
            }
            match wanted.get(name) {
                Some(new) if digest(new) == found_digest => {
                    plan.write(name, entry, SyncOutcome::Unchanged);
                }
                Some(new) => plan.write(name, new, SyncOutcome::Updated),
                None => plan.outcomes.push(outcome(name, SyncOutcome::Removed)),
            }
        }
        for (name, new) in wanted {
            if !found.contains_key(name) {
                plan.write(name, new, SyncOutcome::Added);
            }
        }
        plan
    }

    fn write(&mut self, name: &str, entry: &Value, what: SyncOutcome) {
        self.entries.insert(name.into(), entry.clone());
        self.ours.insert(name.into(), digest(entry));
        self.outcomes.push(outcome(name, what));
    }

    fn keep(&mut self, name: &str, entry: &Value, wanted: Option<&Value>, written: &Written) {
        let what = if written.has_name(name) {
            SyncOutcome::KeptChanged
        } else {
            SyncOutcome::KeptOwn
        };
        self.entries.insert(name.into(), entry.clone());
        self.outcomes.push(SyncedEntry {
            conflicts: wanted.is_some_and(|wanted| !has_all_of(entry, wanted)),
            ..outcome(name, what)
        });
    }
}

pub(super) fn outcome(name: &str, outcome: SyncOutcome) -> SyncedEntry {
    SyncedEntry {
        name: name.into(),
        outcome,
        conflicts: false,
    }
}

/// Whether the user's entry has all that we would write. It may have more, or leave out `type`.
fn has_all_of(entry: &Value, wanted: &Value) -> bool {
    let entry = meaning(entry);
    let wanted = meaning(wanted);
    let mut fields = wanted.as_object().into_iter().flatten();
    fields.all(|(key, value)| match entry.get(key) {
        Some(own) => own == value,
        None => key == "type",
    })
}
