//! Keeps long work off the thread that serves small calls.
//!
//! A hop between threads costs more than a small call, so a task stays on the runtime's thread.
//! Only a step that it has announced as long runs on a worker.

use std::future::poll_fn;
use std::panic::resume_unwind;
use std::sync::LazyLock;
use std::task::{Context, Poll, Waker};

use futures::future::BoxFuture;
use openclaw_mcp_core::internal::long_work::{self, Step};
use tokio::runtime::{Builder, Handle, Runtime};

use super::platform;

/// A large message is read and written in slices of this size, with other work between them.
pub(crate) const SLICE_BYTES: usize = 64 << 10;
/// This bounds how many large messages are being copied at once.
const MAX_WORKERS: usize = 4;

/// Only its blocking threads are used. They start on demand, and end when they are idle.
static WORKERS: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_current_thread()
        .max_blocking_threads(MAX_WORKERS)
        .on_thread_start(platform::lower_thread_priority)
        .build()
        .expect("a runtime without drivers opens nothing that could fail")
});

/// What a worker gives back.
enum Outcome<T> {
    Finished(T),
    Waiting(BoxFuture<'static, T>),
}

/// Runs a task to its end, and its long steps on a worker.
pub(crate) async fn run<T: Send + 'static>(mut task: BoxFuture<'static, T>) -> T {
    loop {
        let step = poll_fn(|context| match long_work::poll(&mut task, context) {
            Step::Waiting => Poll::Pending,
            step => Poll::Ready(step),
        });
        if let Step::Finished(output) = step.await {
            return output;
        }
        let runtime = Handle::current();
        let worker = WORKERS.spawn_blocking(move || run_until_waiting(task, &runtime));
        match worker.await {
            Ok(Outcome::Finished(output)) => return output,
            Ok(Outcome::Waiting(rest)) => task = rest,
            // The workers are never shut down, so only a panic of the task gets here.
            Err(failure) => resume_unwind(failure.into_panic()),
        }
    }
}

fn run_until_waiting<T>(mut task: BoxFuture<'static, T>, runtime: &Handle) -> Outcome<T> {
    let _entered = runtime.enter();
    // No wake-up is lost, since the task is polled again as soon as it is back.
    let mut context = Context::from_waker(Waker::noop());
    loop {
        match long_work::poll(&mut task, &mut context) {
            Step::Finished(output) => return Outcome::Finished(output),
            Step::Waiting => return Outcome::Waiting(task),
            Step::LongWorkNext => {}
        }
    }
}

/// Drops a large buffer on a worker, since giving its pages back to the system takes long too.
#[cfg(feature = "server")]
pub(crate) fn free(buffer: impl Send + 'static) {
    WORKERS.spawn_blocking(move || drop(buffer));
}

/// Lets other tasks run after a large piece of a body has been read.
#[cfg(feature = "http")]
pub(crate) async fn pause_after(bytes: usize) {
    /// The most that one record of TLS holds.
    const LARGE_PIECE_BYTES: usize = 16 << 10;
    if bytes >= LARGE_PIECE_BYTES {
        tokio::task::yield_now().await;
    }
}

#[cfg(test)]
#[tokio::test]
async fn only_the_long_step_of_a_task_leaves_the_thread() {
    let thread = || std::thread::current().id();
    let (sender, receiver) = tokio::sync::oneshot::channel();
    let threads = run(Box::pin(async move {
        long_work::before_bytes(10).await;
        let for_small = thread();
        long_work::before_bytes(long_work::LARGE_BYTES).await;
        let for_large = thread();
        tokio::spawn(async move { sender.send(thread()) });
        tokio::task::yield_now().await;
        [for_small, for_large, receiver.await.unwrap(), thread()]
    }));
    let is_here = threads.await.map(|id| id == thread());
    assert_eq!(is_here, [true, false, true, true]);
}
