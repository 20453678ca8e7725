//! Passes our logs to the host's logger.

use std::fmt::{self, Write};
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Once, PoisonError, RwLock};
use std::thread;

use openclaw_mcp_core::display::{printable_line, without_secrets};
use openclaw_mcp_core::{Error, ErrorKind, Result};
use tracing::field::{Field, Visit};
use tracing::subscriber::Interest;
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

/// Records past this number are dropped while the host's logger is busy.
const MAX_QUEUED_RECORDS: usize = 1024;
/// Other crates may log URLs and headers, which hold secrets.
const OUR_TARGETS: &str = "openclaw_mcp";

/// Takes a record's level, the module that wrote it, and its message.
pub type LogSink = Box<dyn Fn(Level, String, String) + Send>;

struct Record {
    level: Level,
    target: String,
    message: String,
}

struct Logger {
    level: Level,
    queue: SyncSender<Record>,
}

static LOGGER: RwLock<Option<Logger>> = RwLock::new(None);

/// Replaces the logger of this process, or removes it.
///
/// The sink runs on a thread of its own, so it may block and may call this library.
pub fn set_logger(sink: Option<LogSink>, level: Level) -> Result<()> {
    static SUBSCRIBE: Once = Once::new();
    SUBSCRIBE.call_once(|| {
        // The library has its own copy of `tracing`, in which nobody else sets a subscriber.
        let subscriber = tracing_subscriber::registry().with(Forwarder);
        let _ = tracing::subscriber::set_global_default(subscriber);
    });
    let logger = sink.map(|sink| start_logger(sink, level)).transpose()?;
    *LOGGER.write().unwrap_or_else(PoisonError::into_inner) = logger;
    Ok(())
}

/// Logs a warning that has no other way to the host.
pub fn log_warning(text: &str) {
    tracing::warn!("{text}");
}

/// Its thread ends when the logger is dropped.
fn start_logger(sink: LogSink, level: Level) -> Result<Logger> {
    let (queue, records) = mpsc::sync_channel::<Record>(MAX_QUEUED_RECORDS);
    let forward = move || {
        for record in records {
            sink(record.level, record.target, record.message);
        }
    };
    let builder = thread::Builder::new().name("openclaw-mcp-log".into());
    builder.spawn(forward).map_err(|cause| {
        let message = format!("The logger cannot start: {cause}.");
        Error::new(ErrorKind::Unavailable, message)
    })?;
    Ok(Logger { level, queue })
}

struct Forwarder;

impl<S: Subscriber> Layer<S> for Forwarder {
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        if metadata.is_event() && metadata.target().starts_with(OUR_TARGETS) {
            // The host may change the level later.
            Interest::sometimes()
        } else {
            Interest::never()
        }
    }

    fn enabled(&self, metadata: &Metadata<'_>, _context: Context<'_, S>) -> bool {
        let logger = LOGGER.read().unwrap_or_else(PoisonError::into_inner);
        let is_wanted = |logger: &Logger| *metadata.level() <= logger.level;
        metadata.target().starts_with(OUR_TARGETS) && logger.as_ref().is_some_and(is_wanted)
    }

    fn on_event(&self, event: &Event<'_>, _context: Context<'_, S>) {
        let mut line = Line::default();
        event.record(&mut line);
        // No event should hold a secret. The masking is a second line of defence.
        let text = line.message + &line.fields;
        let record = Record {
            level: *event.metadata().level(),
            target: event.metadata().target().into(),
            message: printable_line(&without_secrets(&text)).into_owned(),
        };
        if let Some(logger) = &*LOGGER.read().unwrap_or_else(PoisonError::into_inner) {
            // A call must never wait for a logger.
            let _ = logger.queue.try_send(record);
        }
    }
}

/// An event's message, and its other fields as ` name=value`.
#[derive(Default)]
struct Line {
    message: String,
    fields: String,
}

impl Visit for Line {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        // Writing to a string cannot fail.
        let _ = match field.name() {
            "message" => write!(self.message, "{value:?}"),
            name => write!(self.fields, " {name}={value:?}"),
        };
    }
}
