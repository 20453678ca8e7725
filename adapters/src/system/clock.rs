//! The real time.

use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use openclaw_mcp_core::ports::Clock;

pub(crate) struct SystemClock;

#[async_trait]
impl Clock for SystemClock {
    fn now(&self) -> SystemTime {
        SystemTime::now()
    }

    async fn sleep(&self, duration: Duration) {
        tokio::time::sleep(duration).await;
    }
}

#[cfg(test)]
#[tokio::test]
async fn honours_the_clock_contract() {
    openclaw_mcp_core::testing::contract::clock(&SystemClock).await;
}
