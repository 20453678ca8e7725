//! Lets a flood of a Gateway's events gather in the socket, since waking for each one costs as much as the work on it.

use std::time::{Duration, Instant};

use openclaw_mcp_core::Bridge;
use openclaw_mcp_core::sync::Guarded;

/// More events than this in a millisecond are a flood.
const CALM_EVENTS: u64 = 16;
const NAP: Duration = Duration::from_millis(1);

static WATCHED: Guarded<Option<(Bridge, Gauge)>> = Guarded::new(None);

/// The last reading of the event cursor.
struct Gauge {
    cursor: u64,
    time: Instant,
}

impl Gauge {
    fn shows_flood(&mut self, cursor: u64, time: Instant) -> bool {
        let events = cursor - self.cursor;
        if events <= CALM_EVENTS {
            return false;
        }
        let last = std::mem::replace(self, Self { cursor, time });
        u128::from(events * 1000) > u128::from(CALM_EVENTS) * (time - last.time).as_micros()
    }
}

pub fn watch(bridge: Bridge) {
    let gauge = Gauge {
        cursor: bridge.last_cursor(),
        time: Instant::now(),
    };
    *WATCHED.lock() = Some((bridge, gauge));
}

/// For when the runtime has run out of work, so that the nap holds up nothing that has arrived.
pub fn nap_if_flooded() {
    if WATCHED
        .lock()
        .as_mut()
        .is_some_and(|(bridge, gauge)| gauge.shows_flood(bridge.last_cursor(), Instant::now()))
    {
        std::thread::sleep(NAP);
    }
}

#[cfg(test)]
#[test]
fn only_many_events_in_a_short_time_are_a_flood() {
    let start = Instant::now();
    let mut gauge = Gauge {
        cursor: 0,
        time: start,
    };
    // A handful at once, a calm stretch, a flood, a flood that fills the nap, and its end.
    for (cursor, micros, expected) in [
        (5, 1, false),
        (20, 2000, false),
        (40, 2500, true),
        (80, 4000, true),
        (81, 5000, false),
        (99, 9000, false),
    ] {
        assert_eq!(
            gauge.shows_flood(cursor, start + Duration::from_micros(micros)),
            expected,
            "at {cursor}"
        );
    }
}
