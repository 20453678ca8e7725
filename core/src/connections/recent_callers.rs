//! Remembers when another client last did something.

use std::time::Duration;

#[derive(Clone, Copy)]
struct Entry {
    caller_id: u64,
    at_ms: u64,
}

/// The times of one kind of event, such as a cancellation, by client.
///
/// The last two different clients are enough: for any client, one of them is the latest other.
#[derive(Default)]
pub(super) struct RecentCallers {
    latest: Option<Entry>,
    /// The latest event of any client but that of `latest`.
    previous: Option<Entry>,
}

impl RecentCallers {
    pub(super) fn record(&mut self, caller_id: u64, at_ms: u64) {
        if let Some(latest) = self.latest
            && latest.caller_id != caller_id
        {
            self.previous = Some(latest);
        }
        self.latest = Some(Entry { caller_id, at_ms });
    }

    /// The time of the latest event of any other client.
    fn latest_other_than(&self, caller_id: u64) -> Option<u64> {
        let mut entries = [self.latest, self.previous].into_iter().flatten();
        let other = entries.find(|entry| entry.caller_id != caller_id)?;
        Some(other.at_ms)
    }

    /// How long it takes until the latest event of any other client is `age_ms` old.
    pub(super) fn time_left(&self, caller_id: u64, age_ms: u64, now_ms: u64) -> Duration {
        let latest_ms = self.latest_other_than(caller_id);
        let end_ms = latest_ms.map_or(0, |at_ms| at_ms + age_ms);
        Duration::from_millis(end_ms.saturating_sub(now_ms))
    }

    /// Whether any other client has an event after `since_ms`.
    pub(super) fn has_other_than(&self, caller_id: u64, since_ms: u64) -> bool {
        self.latest_other_than(caller_id)
            .is_some_and(|at_ms| at_ms > since_ms)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_client_does_not_hide_another() {
        let mut recent = RecentCallers::default();
        recent.record(1, 10);
        recent.record(2, 20);
        recent.record(2, 30);
        assert!(recent.has_other_than(2, 9));
        assert!(!recent.has_other_than(2, 10));
        assert!(recent.has_other_than(1, 29));
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn agrees_with_a_full_history(
            callers in proptest::collection::vec(0..4_u64, 0..12),
            asking in 0..4_u64,
            since_ms in 0..12_u64,
        ) {
            let mut recent = RecentCallers::default();
            let mut expected = false;
            for (at_ms, caller_id) in (1..).zip(callers) {
                recent.record(caller_id, at_ms);
                expected |= caller_id != asking && at_ms > since_ms;
            }
            assert_eq!(recent.has_other_than(asking, since_ms), expected);
        }
    }
}
