//! Lets a task say that its next step takes long, so that it can run where it delays nobody.
//!
//! Core starts no threads. Whoever runs a task polls it with [`poll`], and picks the thread.
//! Under any other executor an announcement is a plain yield.

use std::cell::Cell;
use std::future::poll_fn;
use std::task::{Context, Poll};

use futures::future::BoxFuture;

/// Scanning and copying this much takes about as long as a whole small call.
pub const LARGE_BYTES: usize = 128 << 10;
/// The same holds for going through this many tools.
const MANY_TOOLS: usize = 500;

thread_local! {
    static IS_ANNOUNCED: Cell<bool> = const { Cell::new(false) };
}

/// Why a poll of a task has returned.
#[derive(Debug, PartialEq, Eq)]
pub enum Step<T> {
    /// The task has ended with this output.
    Finished(T),
    /// It waits for something, and will wake its waker.
    Waiting,
    /// It can go on at once, and the next poll will take long.
    LongWorkNext,
}

/// Polls a task once.
pub fn poll<T>(task: &mut BoxFuture<'_, T>, context: &mut Context<'_>) -> Step<T> {
    IS_ANNOUNCED.set(false);
    match task.as_mut().poll(context) {
        Poll::Ready(output) => Step::Finished(output),
        Poll::Pending if IS_ANNOUNCED.take() => Step::LongWorkNext,
        Poll::Pending => Step::Waiting,
    }
}

/// Call this before a text of that size is scanned or copied.
///
/// Start no process before the next wait: it would inherit the low priority of the thread.
pub async fn before_bytes(bytes: usize) {
    if bytes >= LARGE_BYTES {
        announce().await;
    }
}

/// Like [`before_bytes`], before that many tools are searched or listed.
pub(crate) async fn before_tools(count: usize) {
    if count >= MANY_TOOLS {
        announce().await;
    }
}

async fn announce() {
    let mut has_yielded = false;
    poll_fn(|context| {
        if has_yielded {
            return Poll::Ready(());
        }
        has_yielded = true;
        IS_ANNOUNCED.set(true);
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
