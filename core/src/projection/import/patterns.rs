//! Turns a pattern over `server` and tool together into patterns over the tools of one server.

use std::collections::BTreeSet;

/// The patterns for what may follow `prefix` in a text that `pattern` matches.
///
/// OpenClaw has no `?`, so that is widened to `*`.
pub(in crate::projection) fn patterns_after(pattern: &str, prefix: &str) -> Vec<String> {
    let mut rests = BTreeSet::from([pattern]);
    for character in prefix.chars() {
        let mut next = BTreeSet::new();
        for rest in rests {
            // A star may take this character, and more after it.
            if rest.starts_with('*') {
                next.insert(rest);
            }
            if let Some(after) = rest.trim_start_matches('*').strip_prefix([character, '?']) {
                next.insert(after);
            }
        }
        rests = next;
    }
    rests
        .into_iter()
        .filter(|rest| !rest.is_empty())
        .map(|rest| rest.replace('?', "*"))
        .collect()
}
