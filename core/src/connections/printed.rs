//! The last lines that a server's process printed.

use std::collections::VecDeque;

use crate::base::redact;
use crate::base::sync::Guarded;

const LINES_KEPT: usize = 20;
/// A private key of 16,384 bits has about 200 lines.
/// Past this, its end line is taken to be missing.
const LONGEST_KEY_LINES: usize = 256;

/// The lines may hold secrets, except for private keys.
#[derive(Default)]
pub(super) struct PrintedLines {
    state: Guarded<State>,
}

#[derive(Default)]
struct State {
    lines: VecDeque<String>,
    /// Above zero while the process is printing a private key.
    key_lines_to_skip: usize,
}

impl PrintedLines {
    /// A private key is left out here.
    /// Once its first line has left the tail, nothing would recognize the rest.
    pub(super) fn push(&self, line: &str) {
        let mut state = self.state.lock();
        if state.key_lines_to_skip > 0 {
            state.key_lines_to_skip -= 1;
            if redact::ends_private_key(line) {
                state.key_lines_to_skip = 0;
            }
            return;
        }
        let kept = match redact::start_of_unfinished_private_key(line) {
            Some(start) => {
                state.key_lines_to_skip = LONGEST_KEY_LINES;
                format!("{}{}", &line[..start], redact::HIDDEN)
            }
            None => line.to_owned(),
        };
        if state.lines.len() == LINES_KEPT {
            state.lines.pop_front();
        }
        state.lines.push_back(kept);
    }

    pub(super) fn clear(&self) {
        *self.state.lock() = State::default();
    }

    pub(super) fn text(&self) -> String {
        self.state.lock().lines.make_contiguous().join("\n")
    }
}

#[cfg(test)]
#[test]
fn no_line_of_a_long_private_key_is_kept() {
    let printed = PrintedLines::default();
    printed.push("cannot load -----BEGIN RSA PRIVATE KEY-----");
    for _ in 0..50 {
        printed.push("c2VjcmV0");
    }
    printed.push("-----END RSA PRIVATE KEY-----");
    printed.push("giving up");
    assert_eq!(printed.text(), "cannot load ***\ngiving up");
}
