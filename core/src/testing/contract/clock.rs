//! The contract of [`Clock`].

use std::time::{Duration, UNIX_EPOCH};

use futures::FutureExt;

use crate::ports::Clock;

/// The start of 2026.
const EARLIEST_DATE: Duration = Duration::from_secs(1_767_225_600);

pub async fn clock(clock: &dyn Clock) {
    let before = clock.now();
    assert!(before > UNIX_EPOCH + EARLIEST_DATE, "it tells the date");

    let pause = Duration::from_millis(20);
    clock.sleep(pause).await;
    assert!(clock.now() >= before + pause, "a sleep shows in the time");

    let long_sleep = clock.sleep(Duration::from_secs(3600));
    assert!(
        long_sleep.now_or_never().is_none(),
        "a sleep waits without blocking"
    );
}
