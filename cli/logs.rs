//! Shows what core and the adapters log, on stderr.
//!
//! A thread of its own writes the lines, so a slow reader of stderr never holds up a request.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use clap::{Arg, ArgMatches, ValueEnum, value_parser};
use openclaw_mcp_core::display::{printable_line, without_secrets};
use openclaw_mcp_core::{Error, ErrorKind, Result};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

pub const FLAG: &str = "log-level";
const VARIABLE: &str = "OPENCLAW_MCP_LOG";

/// Dependencies are never shown, because their events can hold headers and payloads.
const OUR_CRATES: [&str; 3] = ["openclaw_mcp", "openclaw_mcp_core", "openclaw_mcp_adapters"];

const MAX_QUEUED_LINES: usize = 1024;
/// A longer line is dropped whole. Cutting it could hide a secret from the masking.
const MAX_LINE_BYTES: usize = 16 << 10;
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

/// OpenClaw's names for how much is logged.
#[derive(Clone, Copy, ValueEnum)]
enum Level {
    Silent,
    Fatal,
    Error,
    Warn,
    Info,
    Debug,
    Trace,
}

impl From<Level> for LevelFilter {
    fn from(level: Level) -> Self {
        match level {
            // A fatal problem is printed as the command's error at every level.
            Level::Silent | Level::Fatal => Self::OFF,
            Level::Error => Self::ERROR,
            Level::Warn => Self::WARN,
            Level::Info => Self::INFO,
            Level::Debug => Self::DEBUG,
            Level::Trace => Self::TRACE,
        }
    }
}

/// `--log-level`, which may stand before or after the command.
pub fn flag() -> Arg {
    Arg::new(FLAG)
        .long(FLAG)
        .value_name("LEVEL")
        .value_parser(value_parser!(Level))
        .ignore_case(true)
        .global(true)
        .help(format!(
            "Log to stderr, with any command. {VARIABLE} does the same [default: silent]"
        ))
}

/// The level that the flag names, or else the variable.
fn chosen_level(arguments: &ArgMatches) -> Result<Level> {
    if let Some(level) = arguments.get_one::<Level>(FLAG) {
        return Ok(*level);
    }
    let value = std::env::var_os(VARIABLE).unwrap_or_default();
    let value = value.to_string_lossy();
    if value.trim().is_empty() {
        return Ok(Level::Silent);
    }
    let ignore_case = true;
    // The error does not quote the value, which may be a secret that was pasted by mistake.
    Level::from_str(value.trim(), ignore_case).map_err(|_| {
        let message = format!("{VARIABLE} is not a log level.");
        Error::new(ErrorKind::InvalidInput, message)
            .with_hint("Set it to silent, fatal, error, warn, info, debug or trace.")
    })
}

/// Starts logging at the chosen level. Returns `None` if nothing is to be logged.
pub fn start(arguments: &ArgMatches) -> Result<Option<LogWriter>> {
    let level = LevelFilter::from(chosen_level(arguments)?);
    if level == LevelFilter::OFF {
        return Ok(None);
    }
    let writer = LogWriter::start(io::stderr()).map_err(cannot_start)?;
    tracing::subscriber::set_global_default(writer.subscriber(level)).map_err(cannot_start)?;
    Ok(Some(writer))
}

fn cannot_start(cause: impl std::error::Error) -> Error {
    let message = format!("Cannot start the log: {cause}.");
    Error::new(ErrorKind::Unavailable, message)
}

/// Whether log lines may appear on stderr.
pub fn is_on() -> bool {
    LevelFilter::current() != LevelFilter::OFF
}

/// The thread that writes log lines.
pub struct LogWriter {
    /// The only strong reference, so that dropping it closes the queue.
    lines: Arc<SyncSender<String>>,
    dropped_lines: Arc<AtomicUsize>,
    /// Disconnects when the thread has written everything.
    finished: Receiver<()>,
}

impl LogWriter {
    fn start(output: impl Write + Send + 'static) -> io::Result<Self> {
        let (lines, queued) = mpsc::sync_channel(MAX_QUEUED_LINES);
        let (running, finished) = mpsc::channel();
        let dropped_lines = Arc::new(AtomicUsize::new(0));
        let dropped = dropped_lines.clone();
        thread::Builder::new().name("log".into()).spawn(move || {
            // A failure to write to stderr cannot be reported anywhere.
            let _ = write_lines(queued, &dropped, output);
            drop(running);
        })?;
        Ok(Self {
            lines: Arc::new(lines),
            dropped_lines,
            finished,
        })
    }

    fn subscriber(&self, level: LevelFilter) -> impl tracing::Subscriber + Send + Sync + use<> {
        let queue = Queue {
            lines: Arc::downgrade(&self.lines),
            dropped_lines: self.dropped_lines.clone(),
        };
        let format = tracing_subscriber::fmt::layer()
            .with_target(false)
            .with_writer(Arc::new(queue));
        let our_events = Targets::new().with_targets(OUR_CRATES.map(|name| (name, level)));
        tracing_subscriber::registry().with(format).with(our_events)
    }

    /// Waits for the queued lines to be written, but not for long, since nobody may read stderr.
    pub fn finish(self) {
        drop(self.lines);
        let _ = self.finished.recv_timeout(FLUSH_TIMEOUT);
    }
}

/// Takes one whole event with each write, and never waits.
struct Queue {
    lines: Weak<SyncSender<String>>,
    dropped_lines: Arc<AtomicUsize>,
}

impl Write for &Queue {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        if let Some(lines) = self.lines.upgrade() {
            let is_queued = event.len() <= MAX_LINE_BYTES
                && lines
                    .try_send(String::from_utf8_lossy(event).into())
                    .is_ok();
            if !is_queued {
                self.dropped_lines.fetch_add(1, Ordering::Relaxed);
            }
        }
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_lines(
    queued: Receiver<String>,
    dropped_lines: &AtomicUsize,
    mut output: impl Write,
) -> io::Result<()> {
    for line in queued {
        // No event should hold a secret. The masking is a second line of defence.
        let masked = without_secrets(line.trim_end());
        output.write_all(format!("{}\n", printable_line(&masked)).as_bytes())?;
        report_dropped(dropped_lines, &mut output)?;
    }
    report_dropped(dropped_lines, &mut output)
}

fn report_dropped(dropped_lines: &AtomicUsize, output: &mut impl Write) -> io::Result<()> {
    match dropped_lines.swap(0, Ordering::Relaxed) {
        0 => Ok(()),
        count => output.write_all(format!("warning: log lines dropped: {count}\n").as_bytes()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Logs into a pipe that nobody reads until `events` has returned.
    fn logged(level: LevelFilter, events: impl FnOnce()) -> String {
        let (reader, output) = io::pipe().unwrap();
        let writer = LogWriter::start(output).unwrap();
        tracing::subscriber::with_default(writer.subscriber(level), events);
        let reading = thread::spawn(|| io::read_to_string(reader).unwrap());
        writer.finish();
        reading.join().unwrap()
    }

    #[test]
    fn shows_only_our_own_events_up_to_the_level() {
        let text = logged(LevelFilter::INFO, || {
            tracing::info!(target: "openclaw_mcp_core::connections", "ours");
            tracing::debug!("too detailed");
            tracing::error!(target: "hyper::client", "theirs");
        });
        assert_eq!(text.lines().count(), 1, "{text}");
        assert!(text.ends_with("INFO ours\n"), "{text}");
    }

    #[test]
    fn an_event_is_one_line_without_escapes_or_secrets() {
        let text = logged(LevelFilter::WARN, || {
            let name = "two\nlines\u{1b}[2J";
            tracing::warn!(%name, "cannot reach https://user:hunter2@example.com");
        });
        assert!(text.contains("two\\nlines"), "{text}");
        assert!(!text.contains('\u{1b}'), "{text}");
        assert!(!text.contains("hunter2"), "{text}");
    }

    #[test]
    fn lines_that_do_not_fit_are_dropped_and_counted() {
        const SENT: usize = 5000;
        let text = logged(LevelFilter::INFO, || {
            tracing::info!("{}", "x".repeat(MAX_LINE_BYTES));
            for _ in 1..SENT {
                tracing::info!("{}", "word ".repeat(20));
            }
        });
        let written = text.lines().filter(|line| line.contains("word")).count();
        let dropped: usize = text
            .lines()
            .filter_map(|line| line.strip_prefix("warning: log lines dropped: "))
            .map(|count| count.parse::<usize>().unwrap())
            .sum();
        assert!(dropped > 1);
        assert_eq!(written + dropped, SENT);
    }

    #[test]
    fn finishing_gives_up_on_a_pipe_that_nobody_reads() {
        let (_reader, output) = io::pipe().unwrap();
        let writer = LogWriter::start(output).unwrap();
        let queue = Arc::downgrade(&writer.lines);
        tracing::subscriber::with_default(writer.subscriber(LevelFilter::INFO), || {
            for _ in 0..MAX_QUEUED_LINES {
                tracing::info!("{}", "word ".repeat(200));
            }
        });
        writer.finish();
        assert!(queue.upgrade().is_none());
    }
}
