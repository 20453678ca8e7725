//! Which regular expressions JavaScript compiles in its Unicode mode, as the SDK's validator does.

use regress::{Flags, Regex};

/// A compiled pattern can take a thousand times its length in memory.
const MAX_PATTERN_BYTES: usize = 8 << 10;
/// The compiler takes stack for each group and each alternative.
const MAX_BRANCHES: usize = 128;
/// Groups that change a flag are an error before Node 23.
const FLAG_GROUPS: [&str; 4] = ["(?i", "(?m", "(?s", "(?-"];

pub(super) fn is_javascript_pattern(pattern: &str) -> bool {
    let flags = Flags {
        unicode: true,
        no_opt: true,
        ..Flags::default()
    };
    pattern.len() <= MAX_PATTERN_BYTES
        && pattern.matches(['(', '|']).count() <= MAX_BRANCHES
        && !FLAG_GROUPS.iter().any(|start| pattern.contains(start))
        && Regex::with_flags(pattern, flags).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_patterns_pass_and_those_of_other_languages_do_not() {
        for pattern in [
            r"^[\w.-]+?@\p{L}{2,}$",
            r"(?<year>\d{4})(?<!0)|[^\x00-\x1f\u{10}-z-]*",
            r"[-a-z\-\]]?\{\}",
        ] {
            assert!(is_javascript_pattern(pattern), "{pattern}");
        }
        for pattern in [
            r"[\w-.]",
            "[z-a]",
            "*.txt",
            "a++",
            "a{,3}",
            "a{3,2}",
            "{name}",
            r"\pL",
            r"\x1",
            "(?i)a",
            "(?i:a)",
            r"\p{Alnum}",
            r"\k<none>",
            r"(a)\2",
            "(?=a)*",
            r"\c1",
        ] {
            assert!(!is_javascript_pattern(pattern), "{pattern}");
        }
    }

    #[test]
    fn the_largest_patterns_overflow_no_stack() {
        let alternatives = |count| "a|".repeat(count);
        let nested = |count| "(".repeat(count) + &")".repeat(count);
        assert!(is_javascript_pattern(&alternatives(MAX_BRANCHES)));
        assert!(is_javascript_pattern(&nested(MAX_BRANCHES)));
        assert!(is_javascript_pattern(&"a?".repeat(MAX_PATTERN_BYTES / 2)));
        assert!(!is_javascript_pattern(&alternatives(MAX_BRANCHES + 1)));
        assert!(!is_javascript_pattern(&"a".repeat(MAX_PATTERN_BYTES + 1)));
    }
}
