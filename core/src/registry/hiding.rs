//! Hides and unhides single tools, and keeps the rest of the filter.

use std::collections::HashSet;

use super::ToolSelection;
use crate::base::text::collation_key;
use crate::definition::{ServerDefinition, ToolFilter, glob_matches};
use crate::{Error, Result};

impl ServerDefinition {
    /// The definition with the selection's `hide` and `unhide` applied, and a sentence on each
    /// name that changed nothing.
    pub(super) fn with_hidden(
        self,
        name: &str,
        selection: &ToolSelection,
    ) -> Result<(Self, Vec<String>)> {
        let mut warnings = Vec::new();
        if selection.hide.is_empty() && selection.unhide.is_empty() {
            return Ok((self, warnings));
        }
        let mut filter = self.filter_to_change(name)?;
        for tool in &selection.unhide {
            if !unhide(&mut filter, tool.trim()) {
                warnings.push(format!("{name}: {tool} was not hidden."));
            }
        }
        filter.exclude.extend(selection.hide.iter().cloned());
        for tool in &selection.unhide {
            check_not_excluded(&filter, tool.trim())?;
        }
        Ok((self.with_filter(filter), warnings))
    }

    /// The filter as authored. Fails for an invalid definition.
    pub(super) fn filter_to_change(&self, name: &str) -> Result<ToolFilter> {
        // The new filter would take the place of one whose restrictions cannot be read.
        let issues = self.issues(name);
        if !issues.is_empty() {
            let message = format!("The definition of \"{name}\" is invalid, so nothing was saved.");
            return Err(Error::invalid_input(message).with_issues(issues));
        }
        Ok(self.tool_filter())
    }

    /// The definition with this filter. Each list stays in the order that its author gave it.
    pub(super) fn with_filter(mut self, filter: ToolFilter) -> Self {
        let old = self.tool_filter();
        for (key, old, new) in [
            ("include", old.include, filter.include),
            ("exclude", old.exclude, filter.exclude),
        ] {
            if old != new {
                let patterns = in_order_like(&old, new);
                let list = (!patterns.is_empty()).then(|| patterns.into());
                self.set_in_block("toolFilter", key, list);
            }
        }
        self
    }
}

/// The patterns without repeats. They are sorted only if the old ones were.
fn in_order_like(old: &[String], new: Vec<String>) -> Vec<String> {
    let mut seen = HashSet::new();
    let mut patterns: Vec<String> = new.iter().map(|pattern| pattern.trim().into()).collect();
    patterns.retain(|pattern| !pattern.is_empty() && seen.insert(pattern.clone()));
    if old.is_sorted_by_key(|pattern| collation_key(pattern)) {
        patterns.sort_by_cached_key(|pattern| collation_key(pattern));
    }
    patterns
}

/// Says whether the filter changed.
fn unhide(filter: &mut ToolFilter, tool: &str) -> bool {
    let old = filter.clone();
    filter
        .exclude
        .retain(|pattern| !glob_matches(tool, pattern.trim()));
    // To take a pattern out of `exclude` must not also offer what `include` never did.
    let only_lifts_pattern = tool.contains('*') && *filter != old;
    let is_included = filter.include.is_empty()
        || filter
            .include
            .iter()
            .any(|pattern| glob_matches(pattern.trim(), tool));
    if !is_included && !only_lifts_pattern {
        filter.include.push(tool.into());
    }
    *filter != old
}

/// A filter cannot make an exception to a pattern in `exclude`.
fn check_not_excluded(filter: &ToolFilter, tool: &str) -> Result<()> {
    let hides_it = |pattern: &&String| glob_matches(pattern.trim(), tool);
    let Some(pattern) = filter.exclude.iter().find(hides_it) else {
        return Ok(());
    };
    let message = format!("{tool} would stay hidden by {pattern}, so nothing was changed.");
    let hint = format!("Unhide {pattern}, and hide by name the tools that are to stay hidden.");
    Err(Error::invalid_input(message).with_hint(hint))
}
