//! Shared state, and background work for a core that never spawns.

use std::sync::{Mutex, MutexGuard, PoisonError};

use futures::StreamExt;
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use tokio::sync::mpsc;

/// A mutex for short sections without an `await`. It stays usable after a panic elsewhere.
#[derive(Debug, Default)]
pub struct Guarded<T>(Mutex<T>);

impl<T> Guarded<T> {
    /// Wraps the value.
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// Waits until no other thread holds the value, and gives it.
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Runs a closure when it is dropped, also when the future that holds it is.
pub struct OnDrop<F: FnOnce()>(Option<F>);

impl<F: FnOnce()> OnDrop<F> {
    /// A guard that runs `action` when it is dropped.
    pub fn new(action: F) -> Self {
        Self(Some(action))
    }

    /// Drops the guard without running the closure.
    pub fn disarm(mut self) {
        self.0 = None;
    }
}

impl<F: FnOnce()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        if let Some(action) = self.0.take() {
            action();
        }
    }
}

/// Work that nobody waits for.
/// It is done while someone drives [`Self::run`], and dropped otherwise.
#[derive(Default)]
pub(crate) struct Background(Guarded<Option<mpsc::UnboundedSender<BoxFuture<'static, ()>>>>);

impl Background {
    pub(crate) fn start(&self, work: impl Future<Output = ()> + Send + 'static) {
        let driver = self.0.lock().clone();
        let is_taken = driver.is_some_and(|driver| driver.send(Box::pin(work)).is_ok());
        if !is_taken {
            tracing::trace!("Background work was dropped, because nothing runs it.");
        }
    }

    /// Never returns. Work is accepted from the call on, before the first poll.
    pub(crate) fn run(&self) -> impl Future<Output = ()> + use<> {
        let (sender, mut started) = mpsc::unbounded_channel();
        *self.0.lock() = Some(sender);
        async move {
            let mut running = FuturesUnordered::new();
            loop {
                tokio::select! {
                    Some(work) = started.recv() => running.push(work),
                    Some(()) = running.next() => {}
                    else => std::future::pending().await,
                }
            }
        }
    }
}
