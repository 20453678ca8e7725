//! Names the restrictions and settings that a change takes away.

use serde_json::Value;

use crate::definition::own_settings::OWN_SETTINGS_KEY;
use crate::definition::{ServerDefinition, glob_matches};

/// The objects in an entry whose keys are settings of their own.
const BLOCKS: [&str; 5] = ["env", "headers", "oauth", "codex", OWN_SETTINGS_KEY];
/// A new command or URL replaces these on purpose.
const ENDPOINT_KEYS: [&str; 3] = ["command", "args", "url"];

/// A sentence on each way in which the new tool filter offers more than the old one.
pub(super) fn of_filter(name: &str, old: &ServerDefinition, new: &ServerDefinition) -> Vec<String> {
    let old = old.tool_filter();
    let new = new.tool_filter();
    let not_covered = |patterns: &[String], by: &[String]| {
        let mut patterns = patterns.to_vec();
        patterns.retain(|pattern| {
            !by.iter()
                .any(|other| glob_matches(other.trim(), pattern.trim()))
        });
        patterns.join(", ")
    };
    let mut warnings = Vec::new();
    let unhidden = not_covered(&old.exclude, &new.exclude);
    if !unhidden.is_empty() {
        warnings.push(format!("{name}: The filter no longer excludes {unhidden}."));
    }
    let not_included = not_covered(&old.include, &new.include);
    if !not_included.is_empty() {
        warnings.push(if new.include.is_empty() {
            format!("{name}: Its tools are no longer limited to {not_included}.")
        } else {
            format!("{name}: The filter no longer includes {not_included}.")
        });
    }
    warnings
}

/// A sentence on the settings that the old definition has, and the new one lacks.
///
/// The tool filter is left to [`of_filter`].
pub(super) fn of_keys(
    name: &str,
    old: &ServerDefinition,
    new: &ServerDefinition,
) -> Option<String> {
    let has_endpoint = new.has_endpoint();
    let new = Value::from(new.normalized());
    let mut dropped = Vec::new();
    for (key, value) in old.normalized().fields() {
        match value {
            Value::Object(block) if BLOCKS.contains(&key.as_str()) => {
                let lost = block.keys().filter(|inner| new[key].get(inner).is_none());
                dropped.extend(lost.map(|inner| format!("{key}.{inner}")));
            }
            _ if has_endpoint && ENDPOINT_KEYS.contains(&key.as_str()) => {}
            _ if key == "toolFilter" || new.get(key).is_some() => {}
            _ => dropped.push(key.clone()),
        }
    }
    if dropped.is_empty() {
        return None;
    }
    Some(format!("{name}: It no longer has {}.", dropped.join(", ")))
}
