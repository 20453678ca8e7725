//! The last lines that a server's process printed.

use std::collections::VecDeque;

use crate::base::sync::Guarded;

const LINES_KEPT: usize = 20;

#[derive(Default)]
pub(super) struct PrintedLines(Guarded<VecDeque<String>>);

impl PrintedLines {
    pub(super) fn push(&self, line: &str) {
        let mut lines = self.0.lock();
        if lines.len() == LINES_KEPT {
            lines.pop_front();
        }
        lines.push_back(line.into());
    }

    pub(super) fn clear(&self) {
        self.0.lock().clear();
    }

    pub(super) fn lines(&self) -> Vec<String> {
        self.0.lock().iter().cloned().collect()
    }
}
