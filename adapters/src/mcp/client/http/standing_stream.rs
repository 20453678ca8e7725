//! The GET stream of streamable HTTP, on which a server sends what belongs to no POST.
//!
//! A server need not offer it. Some send their replies on it, after answering the POST with 202.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use openclaw_mcp_core::internal::backoff::Backoff;
use openclaw_mcp_core::internal::sync::Guarded;
use openclaw_mcp_core::{Error, ErrorKind};
use reqwest::Response;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::refusal::is_temporary;
use super::streamable_session::{LONGEST_RESUME_PAUSE, StreamProgress, StreamableSession};
use crate::mcp::wire::events::{self, Events};

/// How long the first tool call waits for the stream to open.
const OPENING_TIMEOUT: Duration = Duration::from_millis(400);
/// A stream that brings no byte for this long is opened again, as Node's `fetch` would end it.
const IDLE_TIMEOUT: Duration = Duration::from_secs(300);
/// A stream that ends sooner than this, and cannot be resumed, counts as a failure.
const SHORTEST_HEALTHY_LIFE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    NeverOpened,
    /// The first attempt is under way, and worth a short wait.
    Opening,
    Open,
    /// An attempt is slow, or the next one is due after a pause.
    Delayed,
    Refused,
}

/// The stream, which reconnects by itself until it is closed or dropped.
pub(super) struct StandingStream {
    shared: Arc<Shared>,
    task: Guarded<Option<AbortOnDropHandle<()>>>,
}

struct Shared {
    session: Arc<StreamableSession>,
    state: watch::Sender<State>,
    /// The requests whose replies can only come on this stream.
    dependent_requests: Guarded<Vec<u64>>,
}

impl StandingStream {
    pub(super) fn new(session: Arc<StreamableSession>) -> Self {
        let shared = Shared {
            session,
            state: watch::Sender::new(State::NeverOpened),
            dependent_requests: Guarded::default(),
        };
        Self {
            shared: Arc::new(shared),
            task: Guarded::default(),
        }
    }

    pub(super) fn is_open(&self) -> bool {
        self.state() == State::Open
    }

    /// Starts to open the stream, unless that was tried before.
    pub(super) fn open(&self) {
        self.start_if(State::NeverOpened);
    }

    /// Some servers put their questions on this stream, and lose them if it is not open yet.
    pub(super) async fn wait_until_tried(&self) {
        self.open();
        if self.state() != State::Opening {
            return;
        }
        let mut states = self.shared.state.subscribe();
        let tried = states.wait_for(|state| *state != State::Opening);
        if timeout(OPENING_TIMEOUT, tried).await.is_err() {
            self.shared.change_state(State::Opening, State::Delayed);
        }
    }

    /// Opens the stream for the reply to this request, which fails if the server has no stream.
    pub(super) fn expect_reply(&self, id: u64) {
        let exchange = &self.shared.session.dispatcher.exchange;
        let mut requests = self.shared.dependent_requests.lock();
        requests.retain(|earlier| exchange.awaits(*earlier));
        requests.push(id);
        drop(requests);
        self.start_if(State::NeverOpened);
        self.start_if(State::Refused);
    }

    pub(super) fn close(&self) {
        self.task.lock().take();
    }

    fn state(&self) -> State {
        *self.shared.state.borrow()
    }

    fn start_if(&self, expected: State) {
        if self.state() == expected && self.shared.change_state(expected, State::Opening) {
            let reader = Reader {
                shared: self.shared.clone(),
                progress: StreamProgress::default(),
                has_worked: false,
                failures: 0,
            };
            *self.task.lock() = Some(AbortOnDropHandle::new(tokio::spawn(reader.run())));
        }
    }
}

impl Shared {
    /// Says whether the state was `from`, and so has changed.
    fn change_state(&self, from: State, to: State) -> bool {
        self.state.send_if_modified(|state| {
            let is_expected = *state == from;
            if is_expected {
                *state = to;
            }
            is_expected
        })
    }
}

/// The task that keeps the stream open.
struct Reader {
    shared: Arc<Shared>,
    progress: StreamProgress,
    has_worked: bool,
    /// How many attempts in a row have failed.
    failures: u32,
}

impl Reader {
    async fn run(mut self) {
        let dispatcher = self.shared.session.dispatcher.clone();
        while !dispatcher.session.is_lost() && self.attempt().await.is_continue() {
            self.shared.state.send_replace(State::Delayed);
            if self.progress.last_event_id.is_none() {
                dispatcher.note_gap_in_stream();
            }
            let backoff = Backoff {
                first: self.progress.pause,
                longest: LONGEST_RESUME_PAUSE,
            };
            let pause = backoff.pause(self.failures).max(self.progress.pause);
            tracing::debug!(?pause, "the standing stream will be opened again");
            sleep(pause).await;
            self.failures += 1;
        }
        let dependent_requests = {
            let mut requests = self.shared.dependent_requests.lock();
            self.shared.state.send_replace(State::Refused);
            std::mem::take(&mut *requests)
        };
        for id in dependent_requests {
            let message = "It accepted the request, but offers no stream to answer on.";
            dispatcher.fail(id, Error::new(ErrorKind::Protocol, message));
        }
    }

    /// Opens and reads the stream once, and says whether to try again.
    async fn attempt(&mut self) -> ControlFlow<()> {
        match self.shared.session.get(&self.progress).await {
            Ok(response) if events::is_event_stream(&response) => self.read(response).await,
            Ok(response) => self.on_refusal(response.status()),
            Err(failure) => {
                tracing::debug!(kind = ?failure.kind(), "the standing stream did not open");
                ControlFlow::Continue(())
            }
        }
    }

    async fn read(&mut self, response: Response) -> ControlFlow<()> {
        let session = &self.shared.session;
        self.has_worked = true;
        self.shared.state.send_replace(State::Open);
        session.dispatcher.announce_missed_changes();
        let opened = Instant::now();
        let mut events = Events::of(response).with_idle_timeout(IDLE_TIMEOUT);
        let outcome = session
            .read_events(&mut events, None, &mut self.progress)
            .await;
        let has_new_event_id = events.last_id().is_some();
        if has_new_event_id || opened.elapsed() >= SHORTEST_HEALTHY_LIFE {
            self.failures = 0;
        }
        match outcome {
            Ok(()) => {}
            Err(failure) if failure.kind() == ErrorKind::Protocol => return ControlFlow::Break(()),
            Err(failure) => {
                tracing::debug!(kind = ?failure.kind(), "the standing stream broke");
                // The server may have restarted.
                session.dispatcher.session.doubt();
            }
        }
        ControlFlow::Continue(())
    }

    fn on_refusal(&mut self, status: StatusCode) -> ControlFlow<()> {
        tracing::debug!(status = status.as_u16(), "the standing stream was refused");
        // With 409, the server has not yet noticed that the previous stream is gone.
        if is_temporary(status) || status == StatusCode::CONFLICT {
            return ControlFlow::Continue(());
        }
        if !self.has_worked {
            return ControlFlow::Break(());
        }
        let session = &self.shared.session.dispatcher.session;
        session.doubt();
        // The server may only have forgotten the event, so the next attempt names none.
        if self.progress.last_event_id.take().is_some() {
            return ControlFlow::Continue(());
        }
        match status.as_u16() {
            401 | 403 => ControlFlow::Continue(()),
            400 | 404 | 410 => {
                session.mark_lost();
                ControlFlow::Break(())
            }
            _ => ControlFlow::Break(()),
        }
    }
}
