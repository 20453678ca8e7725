//! How what a server offers differs from its pin, for a person to review.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::time::Duration;

use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use super::{Offer, Pin, visible};
use crate::base::text::excerpt;

/// Past this, a diff is still complete, but may not be the shortest.
const DIFF_TIMEOUT: Duration = Duration::from_millis(200);
const CONTEXT_LINES: usize = 3;

/// One difference between a server and its pin. `Display` says it in a sentence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PinChange {
    /// The tool, or `None` for the server's instructions.
    pub tool: Option<String>,
    /// What has happened to it.
    pub kind: PinChangeKind,
    /// Whether the server offered this only in the middle of an earlier session.
    pub in_session: bool,
    /// Lines that start with `-`, `+` or a space. Invisible characters are spelt out.
    pub diff: Vec<String>,
}

/// What has happened to a tool or to the instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum PinChangeKind {
    /// The pin does not have it, so it is blocked.
    Added,
    /// The pin has another version, so it is blocked.
    Changed,
    /// The server no longer offers it.
    Removed,
}

impl fmt::Display for PinChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (subject, is, has) = match &self.tool {
            Some(tool) => {
                let subject = format!("The tool \"{}\"", visible(&excerpt(tool, 128)));
                (subject, "is", "has")
            }
            None => ("The server's instructions".into(), "are", "have"),
        };
        match self.kind {
            PinChangeKind::Added => write!(f, "{subject} {is} new")?,
            PinChangeKind::Changed => write!(f, "{subject} {has} changed")?,
            PinChangeKind::Removed => write!(f, "{subject} {is} gone")?,
        }
        if self.in_session {
            f.write_str(", as seen in mid-session")?;
        }
        f.write_str(".")
    }
}

impl Pin {
    /// What would change if `next` took the place of this pin.
    pub(crate) fn changes_to(&self, next: &Self) -> Vec<PinChange> {
        let mut pinned: BTreeMap<&Option<String>, &Offer> = BTreeMap::new();
        for offer in self.offers() {
            pinned.entry(&offer.tool).or_insert(offer);
        }
        let digests = self.digests();
        let mut changes = Vec::new();
        for offer in next.offers() {
            if digests.contains(offer.digest.as_str()) {
                continue;
            }
            let (kind, old_text) = match pinned.get(&offer.tool) {
                Some(old) => (PinChangeKind::Changed, old.text.as_str()),
                None => (PinChangeKind::Added, ""),
            };
            changes.push(PinChange {
                tool: offer.tool.clone(),
                kind,
                in_session: next.in_session.contains(offer),
                diff: visible_diff(old_text, &offer.text),
            });
        }
        let offered: HashSet<_> = next.offers().map(|offer| &offer.tool).collect();
        for (tool, old) in pinned {
            if !offered.contains(tool) {
                changes.push(PinChange {
                    tool: tool.clone(),
                    kind: PinChangeKind::Removed,
                    in_session: false,
                    diff: visible_diff(&old.text, ""),
                });
            }
        }
        changes
    }

    /// How many tools it has.
    pub(crate) fn tool_count(&self) -> usize {
        let tools = self.offers().filter_map(|offer| offer.tool.as_ref());
        tools.collect::<HashSet<_>>().len()
    }
}

/// The lines that differ between two JSON texts, with invisible characters spelt out.
pub(crate) fn visible_diff(old: &str, new: &str) -> Vec<String> {
    let old = visible_lines(old);
    let new = visible_lines(new);
    let diff = TextDiff::configure()
        .timeout(DIFF_TIMEOUT)
        .diff_lines(old.as_str(), new.as_str());
    let mut lines = Vec::new();
    for group in diff.grouped_ops(CONTEXT_LINES) {
        if !lines.is_empty() {
            lines.push("  …".to_owned());
        }
        for change in group.iter().flat_map(|step| diff.iter_changes(step)) {
            let sign = match change.tag() {
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
                ChangeTag::Equal => ' ',
            };
            lines.push(format!("{sign} {}", change.value().trim_end_matches('\n')));
        }
    }
    lines
}

/// A long description is broken after each `\n` in it, so that a changed line stands out.
fn visible_lines(json: &str) -> String {
    let mut lines = String::new();
    for line in json.lines() {
        lines += &visible(line).replace("\\n", "\\n\n    ");
        lines.push('\n');
    }
    lines
}
