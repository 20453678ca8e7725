//! Distinct names that every model provider accepts, made as OpenClaw makes them.

use std::collections::HashMap;

use crate::base::text::{SAFE_SERVER_NAME_LENGTH, safe_name, safe_server_name};

const LONGEST_TOOL_NAME: usize = 64;

/// The names given out so far in lower case, each with the next suffix to try after it.
#[derive(Default)]
pub(crate) struct Names(HashMap<String, usize>);

impl Names {
    pub(crate) fn claim_server(&mut self, name: &str) -> String {
        self.claim(safe_server_name(name), SAFE_SERVER_NAME_LENGTH)
    }

    pub(crate) fn reserve(&mut self, name: &str) {
        self.0.insert(name.to_ascii_lowercase(), 2);
    }

    pub(crate) fn claim_tool(&mut self, safe_server: &str, tool: &str) -> String {
        self.claim(
            format!("{safe_server}__{}", safe_name(tool, "tool")),
            LONGEST_TOOL_NAME,
        )
    }

    fn claim(&mut self, mut wanted: String, longest: usize) -> String {
        wanted.truncate(longest);
        let mut name = wanted.clone();
        while self.0.contains_key(&name.to_ascii_lowercase()) {
            let next = self.0.entry(wanted.to_ascii_lowercase()).or_insert(2);
            let suffix = format!("-{next}");
            *next += 1;
            name = format!(
                "{}{suffix}",
                &wanted[..wanted.len().min(longest - suffix.len())]
            );
        }
        self.reserve(&name);
        name
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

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
        fn names_are_distinct_and_usable(tools in proptest::collection::vec("(x{58})?[aA.2é-]{0,4}", 0..40)) {
            let (mut names, usable) = (Names::default(), regex_lite::Regex::new("^[A-Za-z0-9_-]{1,64}$").unwrap());
            let claimed: HashSet<_> = tools.iter().map(|tool| names.claim_tool("s", tool).to_lowercase()).collect();
            assert!(claimed.len() == tools.len() && claimed.iter().all(|name| usable.is_match(name)));
        }
    }
}
