//! Sets and removes single variables and headers.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use crate::base::text::suggestion;
use crate::{Error, JsonObject, Result};

/// A block of names and values in an entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pairs {
    Env,
    Headers,
}

impl Pairs {
    fn key(self) -> &'static str {
        match self {
            Self::Env => "env",
            Self::Headers => "headers",
        }
    }

    /// HTTP ignores the case of a header's name.
    fn is_same_name(self, a: &str, b: &str) -> bool {
        a == b || (self == Self::Headers && a.eq_ignore_ascii_case(b))
    }

    /// Removes some names and then sets others. A block that becomes empty is removed.
    pub(super) fn change(
        self,
        fields: &mut JsonObject,
        unset: &[String],
        set: &HashMap<String, String>,
    ) -> Result<()> {
        if unset.is_empty() && set.is_empty() {
            return Ok(());
        }
        let mut block = match fields.get(self.key()) {
            Some(Value::Object(block)) => block.clone(),
            _ => JsonObject::new(),
        };
        for name in unset {
            let count = block.len();
            block.retain(|saved, _| !self.is_same_name(saved, name.trim()));
            if block.len() == count {
                return Err(self.not_set(name, &block));
            }
        }
        let sorted: BTreeMap<&str, &str> = set
            .iter()
            .map(|(name, value)| (name.trim(), value.as_str()))
            .collect();
        for (name, value) in sorted {
            let saved = block.keys().find(|saved| self.is_same_name(saved, name));
            let name = saved.map_or(name, String::as_str).to_owned();
            block.retain(|saved, _| *saved == name || !self.is_same_name(saved, &name));
            block.insert(name, value.into());
        }
        if block.is_empty() {
            fields.shift_remove(self.key());
        } else {
            fields.insert(self.key().into(), block.into());
        }
        Ok(())
    }

    fn not_set(self, typed: &str, block: &JsonObject) -> Error {
        // A value that was typed after the name may be a secret.
        let name = typed.split(['=', ':']).next().unwrap_or("");
        let message = format!("The server has no \"{name}\" in its {}.", self.key());
        let names = block.keys().map(String::as_str);
        Error::invalid_input(message).with_hint(suggestion(name, names, "Nothing was changed."))
    }
}
