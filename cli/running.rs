//! Lets `reload` reach a command that keeps running, and prints what goes wrong with that.

use openclaw_mcp_adapters::reload::ReloadListener;
use openclaw_mcp_core::{OpenClawMcp, Runtime};

use crate::output;

/// This process among those that `reload` reaches, until it is dropped.
pub struct Presence {
    listener: ReloadListener,
}

impl Presence {
    /// `None`, with a warning, if the state directory cannot be written.
    pub fn announce(mcp: &OpenClawMcp) -> Option<Self> {
        match ReloadListener::register(mcp) {
            Ok(listener) => Some(Self { listener }),
            Err(error) => {
                output::warn(&format!("`reload` will not reach this process. {error}"));
                None
            }
        }
    }

    /// Answers requests for as long as it is polled.
    pub async fn serve(presence: Option<Self>, runtime: &Runtime) -> ! {
        let Some(Self { listener }) = presence else {
            match std::future::pending::<std::convert::Infallible>().await {}
        };
        listener
            .run(runtime, |error| output::warn(&error.with_advice()))
            .await
    }
}
