//! Which of a server's tools are offered.

use serde::{Deserialize, Serialize};

/// Patterns over a server's own tool names. Case counts, and `*` is the only wildcard.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ToolFilter {
    /// If there are any, a tool must match one of these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub include: Vec<String>,
    /// A tool that matches one of these is hidden, even if it is included.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub exclude: Vec<String>,
}

impl ToolFilter {
    /// Whether the tool may be listed and called.
    pub fn allows(&self, tool: &str) -> bool {
        let any_matches = |patterns: &[String]| {
            patterns
                .iter()
                .any(|pattern| glob_matches(pattern.trim(), tool))
        };
        (self.include.is_empty() || any_matches(&self.include)) && !any_matches(&self.exclude)
    }
}

/// Whether the whole text matches a pattern in which `*` stands for any run of characters.
pub(crate) fn glob_matches(pattern: &str, text: &str) -> bool {
    let Some((first, after_first)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, last) = after_first.rsplit_once('*').unwrap_or(("", after_first));
    let Some(mut rest) = text
        .strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(last))
    else {
        return false;
    };
    for part in middle.split('*') {
        match rest.split_once(part) {
            Some((_, after_part)) => rest = after_part,
            None => return false,
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exclude_beats_include() {
        let filter = ToolFilter {
            include: vec!["r*d*".into(), "a?".into()],
            exclude: vec!["*a".into()],
        };
        let allowed =
            ["read_a", "read_b", "READ", "ab", "a?", "rd"].map(|tool| filter.allows(tool));
        assert_eq!(allowed, [false, true, false, false, true, true]);
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn globs_agree_with_a_regular_expression(pattern in "[abé*]{0,6}", text in "[abé]{0,6}") {
            let source = format!("^{}$", pattern.replace('*', ".*"));
            let expression = regex_lite::Regex::new(&source).unwrap();
            assert_eq!(glob_matches(&pattern, &text), expression.is_match(&text));
        }
    }
}
