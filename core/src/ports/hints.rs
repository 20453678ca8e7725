//! How a front end words the way out of a problem.

use super::Action;

/// Words the hints of errors and reports.
/// A command line names its flags, and an app its own screens.
pub trait Hints: Send + Sync {
    /// One or more whole sentences that tell the user how to take the action.
    fn hint(&self, action: &Action) -> String;
}

/// The default: plain words that name no command or flag.
pub(crate) struct PlainHints;

impl Hints for PlainHints {
    fn hint(&self, action: &Action) -> String {
        action.to_string()
    }
}

#[cfg(test)]
#[test]
fn the_plain_words_honour_the_hints_contract() {
    crate::testing::contract::hints(&PlainHints);
}
