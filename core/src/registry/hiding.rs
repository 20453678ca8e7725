//! Hides and unhides single tools, and keeps the rest of the filter.

use super::ToolSelection;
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
        // The new filter would take the place of one whose restrictions cannot be read.
        let issues = self.issues(name);
        if !issues.is_empty() {
            let message = format!("The definition of \"{name}\" is invalid, so nothing was saved.");
            return Err(Error::invalid_input(message).with_issues(issues));
        }
        let mut filter = self.tool_filter();
        for tool in &selection.unhide {
            if !unhide(&mut filter, tool.trim()) {
                warnings.push(format!("{name}: {tool} was not hidden."));
            }
        }
        filter.exclude.extend(selection.hide.iter().cloned());
        for tool in &selection.unhide {
            check_not_excluded(&filter, tool.trim())?;
        }
        let lists = ToolSelection {
            include: Some(filter.include),
            exclude: Some(filter.exclude),
            ..ToolSelection::default()
        };
        Ok((self.with_tools(&lists), warnings))
    }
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
