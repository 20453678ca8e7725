//! A clock that tests can move forward.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use async_trait::async_trait;
use tokio::time::Instant;

use crate::ports::Clock;

/// Starts at a fixed date and follows tokio's time, so under `start_paused` it leaps to the next
/// deadline.
pub struct FakeClock {
    started: Instant,
}

impl Default for FakeClock {
    fn default() -> Self {
        Self {
            started: Instant::now(),
        }
    }
}

#[async_trait]
impl Clock for FakeClock {
    fn now(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_secs(1_800_000_000) + self.started.elapsed()
    }

    async fn sleep(&self, duration: Duration) {
        tokio::time::sleep(duration).await;
    }
}

#[cfg(test)]
#[tokio::test(start_paused = true)]
async fn honours_the_clock_contract() {
    super::contract::clock(&FakeClock::default()).await;
}
