//! Distinct names that every model provider accepts, made as OpenClaw makes them.

use std::collections::HashMap;

use crate::base::text::{SAFE_SERVER_NAME_LENGTH, safe_name, safe_server_name};

const MAX_TOOL_NAME_LENGTH: usize = 64;
const FIRST_SUFFIX: usize = 2;

/// Gives out names. One that is taken, in any letter case, gains a number: `-2`, `-3` and so on.
#[derive(Default)]
pub(crate) struct Names {
    /// The names that are taken, in lower case, each with the next number to try after it.
    next_suffix: HashMap<String, usize>,
}

impl Names {
    pub(super) fn claim_server(&mut self, name: &str) -> String {
        self.claim(safe_server_name(name), SAFE_SERVER_NAME_LENGTH)
    }

    /// A `server__tool` name.
    pub(crate) fn claim_tool(&mut self, safe_server: &str, tool: &str) -> String {
        let wanted = format!("{safe_server}__{}", safe_name(tool, "tool"));
        self.claim(wanted, MAX_TOOL_NAME_LENGTH)
    }

    /// Marks a name as taken.
    pub(super) fn reserve(&mut self, name: &str) {
        let key = name.to_ascii_lowercase();
        self.next_suffix.insert(key, FIRST_SUFFIX);
    }

    /// `wanted` is ASCII, so it can be cut anywhere.
    fn claim(&mut self, mut wanted: String, max_length: usize) -> String {
        wanted.truncate(max_length);
        let mut name = wanted.clone();
        while self.next_suffix.contains_key(&name.to_ascii_lowercase()) {
            let key = wanted.to_ascii_lowercase();
            let number = self.next_suffix.entry(key).or_insert(FIRST_SUFFIX);
            let suffix = format!("-{number}");
            *number += 1;
            name.clone_from(&wanted);
            name.truncate(max_length - suffix.len());
            name.push_str(&suffix);
        }
        self.reserve(&name);
        name
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::collection::vec;

    use super::*;

    #[test]
    fn clashes_ignore_case_and_gain_a_number() {
        let mut names = Names::default();
        let claimed = ["a:b", "A.b", "a-b-2", "9"].map(|tool| names.claim_tool("s", tool));
        assert_eq!(claimed, ["s__a-b", "s__A-b-2", "s__a-b-2-2", "s__tool-9"]);
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn names_are_distinct_and_usable(tools in vec("(x{58})?[aA.2é-]{0,4}", 0..40)) {
            let usable = regex_lite::Regex::new("^[A-Za-z0-9_-]{1,64}$").unwrap();
            let mut names = Names::default();
            let mut seen = HashSet::new();
            for tool in &tools {
                let name = names.claim_tool("s", tool);
                assert!(usable.is_match(&name), "{name}");
                assert!(seen.insert(name.to_lowercase()), "{name}");
            }
        }
    }
}
