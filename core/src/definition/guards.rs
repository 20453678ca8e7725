//! A server's guards, as its entry holds them under `openclawMcp.guard`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ServerDefinition;
use super::own_settings::OWN_SETTINGS_KEY;
use crate::{Error, ErrorKind, Result};

pub(super) const GUARD_KEY: &str = "guard";

/// What protects the user from one server. The default is no guard.
///
/// An unknown key is refused, since it may be a misspelt guard or one of a newer release.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Guards {
    /// Patterns over the server's own tool names. A matching call waits for a person's decision.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ask: Vec<String>,
    /// Also holds every tool that is annotated neither as read-only nor as non-destructive.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ask_destructive: bool,
    /// Raises each question at the Gateway too, so that the owner can answer in their chat.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ask_in_chat: bool,
    /// The digest of what the server offered when it was pinned. It names the stored record, so a
    /// pin follows its entry under any name.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub pin: Option<String>,
    /// Confines the server's process.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub sandbox: Option<SandboxGuard>,
}

/// What a confined server may do beyond what every server needs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SandboxGuard {
    /// Files and folders that it may read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allow_read: Vec<String>,
    /// Files and folders that it may read and write.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allow_write: Vec<String>,
    /// Closes the network to it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_network: bool,
}

impl Guards {
    /// Whether no guard is on.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl ServerDefinition {
    /// The guards of this entry. Fails if they are damaged, and the server is then not used.
    pub fn guards(&self) -> Result<Guards> {
        if let Some((written, meant)) = self.misspelt_guard_key() {
            let message = format!("The key \"{written}\" must be spelt \"{meant}\".");
            return Err(Error::new(ErrorKind::InvalidConfig, message));
        }
        // Serde would read a list as the fields of a struct, in their order.
        if let Some(guard) = self.own_setting::<Value>(GUARD_KEY)?
            && (guard.is_array() || guard["sandbox"].is_array())
        {
            let message =
                format!("{OWN_SETTINGS_KEY}.{GUARD_KEY} has a list in place of an object.");
            return Err(Error::new(ErrorKind::InvalidConfig, message));
        }
        Ok(self.own_setting(GUARD_KEY)?.unwrap_or_default())
    }

    /// Whether the entry has a guard. Damaged settings count, because a guard may be meant by them.
    pub fn is_guarded(&self) -> bool {
        !self.guards().is_ok_and(|guards| guards.is_empty())
    }

    /// Replaces the guards, damaged ones too.
    pub(crate) fn set_guards(&mut self, guards: &Guards) {
        self.0.retain(|key, _| !is_misspelt_settings_key(key));
        if let Some(Value::Object(settings)) = self.0.get_mut(OWN_SETTINGS_KEY) {
            settings.retain(|key, _| !is_misspelt_guard_key(key));
        }
        let value = (!guards.is_empty()).then(|| serde_json::json!(guards));
        self.set_own_setting(GUARD_KEY, value);
    }

    /// Takes over the guards of the entry that this one replaces, if that has any.
    pub(crate) fn keep_guards_of(&mut self, replaced: &Self) {
        match replaced.guards() {
            Ok(guards) if guards.is_empty() => {}
            Ok(guards) => self.set_guards(&guards),
            // Damaged guards stay as they were written, and go on blocking the server.
            Err(_) => {
                for (key, value) in &replaced.0 {
                    if key.eq_ignore_ascii_case(OWN_SETTINGS_KEY) {
                        self.0.insert(key.clone(), value.clone());
                    }
                }
            }
        }
    }

    /// A key that would hold guards if it were spelt right, and that spelling.
    fn misspelt_guard_key(&self) -> Option<(&str, &'static str)> {
        if let Some(key) = self.0.keys().find(|key| is_misspelt_settings_key(key)) {
            return Some((key, OWN_SETTINGS_KEY));
        }
        let settings = self.0.get(OWN_SETTINGS_KEY)?.as_object()?;
        let key = settings.keys().find(|key| is_misspelt_guard_key(key))?;
        Some((key, GUARD_KEY))
    }
}

fn is_misspelt_settings_key(key: &str) -> bool {
    key != OWN_SETTINGS_KEY && key.eq_ignore_ascii_case(OWN_SETTINGS_KEY)
}

fn is_misspelt_guard_key(key: &str) -> bool {
    key != GUARD_KEY && (key.eq_ignore_ascii_case(GUARD_KEY) || key.eq_ignore_ascii_case("guards"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn definition(entry: Value) -> ServerDefinition {
        ServerDefinition::of_entry(&entry).unwrap()
    }

    #[test]
    fn damaged_settings_count_as_a_guard_until_they_are_replaced() {
        let damaged = [
            json!({"openclawMcp": 1}),
            json!({"openclawMCP": {"guard": {"ask": ["*"]}}}),
            json!({"openclawMcp": {"Guard": {"ask": ["*"]}}}),
            json!({"openclawMcp": {"guards": {"ask": ["*"]}}}),
            json!({"openclawMcp": {"guard": null}}),
            json!({"openclawMcp": {"guard": []}}),
            json!({"openclawMcp": {"guard": {"ask": "*"}}}),
            json!({"openclawMcp": {"guard": {"askdestructive": true}}}),
            json!({"openclawMcp": {"guard": {"sandbox": {"network": false}}}}),
        ];
        for entry in damaged {
            let mut saved = definition(entry.clone());
            assert!(saved.guards().is_err() && saved.is_guarded(), "{entry}");

            let mut replacement = ServerDefinition::default();
            replacement.keep_guards_of(&saved);
            assert_eq!(Value::from(replacement), entry);

            saved.set_guards(&Guards::default());
            assert_eq!(Value::from(saved), json!({}));
        }
    }

    #[test]
    fn a_replacement_takes_the_guards_and_keeps_its_other_settings() {
        let saved = definition(json!({"openclawMcp": {"guard": {"sandbox": {}}}}));
        let mut replacement = definition(json!({"openclawMcp": {"other": 1}}));
        assert!(!replacement.is_guarded());
        replacement.keep_guards_of(&saved);
        let expected = json!({"openclawMcp": {"other": 1, "guard": {"sandbox": {}}}});
        assert_eq!(Value::from(replacement), expected);
    }
}
