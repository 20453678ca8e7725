//! How long to pause before another attempt.

use std::time::Duration;

/// Pauses that double after each failure, up to a limit.
#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    /// The pause after the first failure.
    pub first: Duration,
    /// No pause is longer than this.
    pub longest: Duration,
}

impl Backoff {
    /// The pause after a failure that followed `earlier_failures` others in a row.
    ///
    /// It is up to a tenth shorter at random, so that clients that failed together do not retry
    /// together.
    pub fn pause(&self, earlier_failures: u32) -> Duration {
        let factor = 2_u32.saturating_pow(earlier_failures);
        let full = self.first.saturating_mul(factor).min(self.longest);
        let thousandths_off = getrandom::u32().unwrap_or(0) % 100;
        full - full / 1000 * thousandths_off
    }
}

#[cfg(test)]
#[test]
fn pauses_double_up_to_the_limit_and_vary() {
    let backoff = Backoff {
        first: Duration::from_secs(1),
        longest: Duration::from_secs(60),
    };
    for (earlier_failures, full_ms) in [(0, 1000), (3, 8000), (6, 60_000), (u32::MAX, 60_000)] {
        let pauses: std::collections::BTreeSet<u128> = (0..50)
            .map(|_| backoff.pause(earlier_failures).as_millis())
            .collect();
        assert!(pauses.len() > 1);
        assert!(*pauses.first().unwrap() > full_ms * 9 / 10);
        assert!(*pauses.last().unwrap() <= full_ms);
    }
}
