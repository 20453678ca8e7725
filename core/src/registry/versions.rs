//! Merges two changes that were made to the same JSON value.

use serde_json::Value;

use crate::JsonObject;

/// The key of an entry that says who gets its secrets, and the key that holds those.
const RECIPIENTS_OF_SECRETS: [(&str, &str); 2] = [("url", "headers"), ("command", "env")];

/// One value as it was loaded, as the person edited it, and as it is saved now.
#[derive(Clone, Copy)]
pub(super) struct Versions<T> {
    pub loaded: T,
    pub edited: T,
    pub current: T,
}

impl Versions<&JsonObject> {
    /// Where both have changed a value, its path is added to `conflicts` and the edited one wins.
    pub(super) fn merge(self, path: &str, conflicts: &mut Vec<String>) -> JsonObject {
        let new_keys = self
            .edited
            .keys()
            .filter(|key| !self.current.contains_key(*key));
        let mut merged = JsonObject::new();
        for key in self.current.keys().chain(new_keys) {
            let field = Versions {
                loaded: self.loaded.get(key),
                edited: self.edited.get(key),
                current: self.current.get(key),
            };
            if let Some(value) = field.merge(&format!("{path}.{key}"), conflicts) {
                merged.insert(key.clone(), value);
            }
        }
        merged
    }
}

impl Versions<Option<&Value>> {
    /// Objects are merged key by key. Any other value, such as a list, counts as one.
    fn merge(self, path: &str, conflicts: &mut Vec<String>) -> Option<Value> {
        if self.edited == self.loaded || self.edited == self.current {
            return self.current.cloned();
        }
        if self.current == self.loaded {
            return self.edited.cloned();
        }
        let nothing = Value::from(JsonObject::new());
        let objects = [self.loaded, self.edited, self.current]
            .map(|value| value.unwrap_or(&nothing).as_object());
        let [Some(loaded), Some(edited), Some(current)] = objects else {
            conflicts.push(path.into());
            return self.edited.cloned();
        };
        let objects = Versions {
            loaded,
            edited,
            current,
        };
        let merged = objects.merge(path, conflicts);
        (!merged.is_empty()).then(|| merged.into())
    }

    /// Like [`Self::merge`], for a server's entry.
    pub(super) fn merge_entry(self, path: &str, conflicts: &mut Vec<String>) -> Value {
        // One person's new secret must not go to the URL or the program that another has chosen.
        let changes = |entry: Option<&Value>, key: &str| {
            entry.and_then(|entry| entry.get(key)) != self.loaded.and_then(|entry| entry.get(key))
        };
        let mut has_new_recipient = false;
        for (recipient, secrets) in RECIPIENTS_OF_SECRETS {
            let recipient_of = |entry: Option<&Value>| entry?.get(recipient).cloned();
            let recipients_differ = recipient_of(self.edited) != recipient_of(self.current);
            for (one, other) in [(self.edited, self.current), (self.current, self.edited)] {
                has_new_recipient |=
                    recipients_differ && changes(one, recipient) && changes(other, secrets);
            }
        }
        if has_new_recipient {
            conflicts.push(path.into());
            return self.edited.cloned().unwrap_or_default();
        }
        let merged = self.merge(path, conflicts);
        merged.unwrap_or_else(|| JsonObject::new().into())
    }
}
