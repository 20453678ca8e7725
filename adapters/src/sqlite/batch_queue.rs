//! Collects work into batches, which a thread of its own then does one after another.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::oneshot;

/// The thread ends after this long without work, and the next work starts another.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
const FLUSH_TIMEOUT: Duration = Duration::from_secs(5);

/// A queue whose callers never wait for the work. It has no thread until it is used.
pub(super) struct BatchQueue<B> {
    shared: Arc<Shared<B>>,
}

struct Shared<B> {
    state: Mutex<State<B>>,
    changed: Condvar,
    /// How long a batch is left to grow, unless someone flushes it.
    delay: Duration,
    work: Box<dyn Fn(B) + Send + Sync>,
}

#[derive(Default)]
struct State<B> {
    next_batch: Option<B>,
    /// Each is dropped once all that was added before it is done.
    flushes: Vec<oneshot::Sender<()>>,
    has_thread: bool,
}

impl<B> State<B> {
    fn is_empty(&self) -> bool {
        self.next_batch.is_none() && self.flushes.is_empty()
    }
}

impl<B: Default + Send + 'static> BatchQueue<B> {
    pub(super) fn new(delay: Duration, work: impl Fn(B) + Send + Sync + 'static) -> Self {
        Self {
            shared: Arc::new(Shared {
                state: Mutex::default(),
                changed: Condvar::new(),
                delay,
                work: Box::new(work),
            }),
        }
    }

    /// Adds to the next batch.
    pub(super) fn add(&self, add: impl FnOnce(&mut B)) {
        let mut state = self.shared.lock();
        let is_first = state.next_batch.is_none();
        add(state.next_batch.get_or_insert_default());
        if !state.has_thread {
            self.start_thread(&mut state);
        } else if is_first {
            self.shared.changed.notify_one();
        }
    }

    /// Takes the next batch back, unless its work has begun.
    pub(super) fn take(&self) -> Option<B> {
        self.shared.lock().next_batch.take()
    }

    fn start_thread(&self, state: &mut State<B>) {
        let shared = self.shared.clone();
        let builder = std::thread::Builder::new().name("database".into());
        match builder.spawn(move || shared.run()) {
            Ok(_) => state.has_thread = true,
            Err(cause) => {
                tracing::warn!(%cause, "work for the database was dropped");
                state.next_batch = None;
            }
        }
    }

    /// Waits until all that was added is done, for at most five seconds.
    pub(super) async fn flush(&self) {
        let (sender, done) = oneshot::channel();
        {
            let mut state = self.shared.lock();
            if !state.has_thread {
                return;
            }
            state.flushes.push(sender);
            self.shared.changed.notify_one();
        }
        if tokio::time::timeout(FLUSH_TIMEOUT, done).await.is_err() {
            tracing::warn!("the database has not taken the last writes in time");
        }
    }
}

impl<B> Shared<B> {
    fn lock(&self) -> MutexGuard<'_, State<B>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_while<'a>(
        &self,
        state: MutexGuard<'a, State<B>>,
        limit: Duration,
        condition: impl FnMut(&mut State<B>) -> bool,
    ) -> MutexGuard<'a, State<B>> {
        let waited = self.changed.wait_timeout_while(state, limit, condition);
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    fn run(&self) {
        loop {
            let mut state = self.wait_while(self.lock(), IDLE_TIMEOUT, |state| state.is_empty());
            if state.is_empty() {
                state.has_thread = false;
                return;
            }
            let mut state = self.wait_while(state, self.delay, |state| state.flushes.is_empty());
            let batch = state.next_batch.take();
            let flushes = std::mem::take(&mut state.flushes);
            drop(state);
            if let Some(batch) = batch {
                (self.work)(batch);
            }
            drop(flushes);
        }
    }
}
