//! The last lines that a server's process printed.

use std::collections::VecDeque;

use crate::base::redact;
use crate::base::sync::Guarded;
use crate::definition::advice_for_output;

const LINES_KEPT: usize = 20;
/// A failed start shows its cause early. Searching all that a talkative server prints would be costly.
const EARLY_LINES_SEARCHED: usize = 1000;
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
    lines_dropped: usize,
    /// The advice for a line that is no longer kept, such as the head of a long stack trace.
    early_advice: Option<String>,
}

impl State {
    fn drop_oldest_line(&mut self) {
        let Some(line) = self.lines.pop_front() else {
            return;
        };
        self.lines_dropped += 1;
        if self.early_advice.is_none() && self.lines_dropped <= EARLY_LINES_SEARCHED {
            self.early_advice = advice_for_output(&line);
        }
    }
}

impl PrintedLines {
    /// Returns what is kept of the line. A private key is left out here.
    /// Once its first line has left the tail, nothing would recognize the rest.
    pub(super) fn push(&self, line: &str) -> Option<String> {
        let mut state = self.state.lock();
        if state.key_lines_to_skip > 0 {
            state.key_lines_to_skip -= 1;
            if redact::ends_private_key(line) {
                state.key_lines_to_skip = 0;
            }
            return None;
        }
        let kept = match redact::start_of_unfinished_private_key(line) {
            Some(start) => {
                state.key_lines_to_skip = LONGEST_KEY_LINES;
                format!("{}{}", &line[..start], redact::HIDDEN)
            }
            None => line.to_owned(),
        };
        if state.lines.len() == LINES_KEPT {
            state.drop_oldest_line();
        }
        state.lines.push_back(kept.clone());
        Some(kept)
    }

    pub(super) fn clear(&self) {
        *self.state.lock() = State::default();
    }

    /// The way out, if the process has printed a well-known cause of failure.
    pub(super) fn advice(&self) -> Option<String> {
        let of_last_lines = advice_for_output(&self.text());
        of_last_lines.or_else(|| self.state.lock().early_advice.clone())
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

#[cfg(test)]
#[test]
fn a_cause_is_recognized_above_a_long_stack_trace() {
    let printed = PrintedLines::default();
    printed.push("Error: SELF_SIGNED_CERT_IN_CHAIN");
    for _ in 0..50 {
        printed.push("    at frame");
    }
    assert!(printed.advice().unwrap().contains("NODE_EXTRA_CA_CERTS"));
}
