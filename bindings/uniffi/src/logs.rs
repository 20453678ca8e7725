//! Our logs in the app's logger.

use std::sync::Arc;

use openclaw_mcp_bindings_shared::{self as shared, Level, LogSink};

use crate::McpError;

/// How much a line of the library's log matters, most first.
#[derive(Clone, Copy, uniffi::Enum)]
pub enum LogSeverity {
    /// Something has failed.
    Error,
    /// Something was dropped or refused.
    Warn,
    /// A connection began or ended.
    Info,
    /// A decision, such as a retry.
    Debug,
    /// Each request.
    Trace,
}

/// One line of the library's own log. It holds no secret.
#[derive(uniffi::Record)]
pub struct LogRecord {
    /// How much it matters.
    pub level: LogSeverity,
    /// The module that wrote it.
    pub target: String,
    /// What happened.
    pub message: String,
}

/// Writes the library's log.
#[uniffi::export(with_foreign)]
pub trait LogHandler: Send + Sync {
    /// Takes one record, on a thread that does nothing else. A failure is ignored.
    fn log(&self, record: LogRecord) -> Result<(), McpError>;
}

/// Sends the library's logs of this level and above to the handler, for the whole process.
/// Without a handler, nothing is logged.
#[uniffi::export]
pub fn set_logger(handler: Option<Arc<dyn LogHandler>>, level: LogSeverity) -> crate::Result<()> {
    Ok(shared::set_logger(handler.map(sink), level.into())?)
}

fn sink(handler: Arc<dyn LogHandler>) -> LogSink {
    Box::new(move |level, target, message| {
        let record = LogRecord {
            level: level.into(),
            target,
            message,
        };
        // There is nowhere to report that the logger has failed.
        let _ = handler.log(record);
    })
}

impl From<LogSeverity> for Level {
    fn from(severity: LogSeverity) -> Self {
        match severity {
            LogSeverity::Error => Self::ERROR,
            LogSeverity::Warn => Self::WARN,
            LogSeverity::Info => Self::INFO,
            LogSeverity::Debug => Self::DEBUG,
            LogSeverity::Trace => Self::TRACE,
        }
    }
}

impl From<Level> for LogSeverity {
    fn from(level: Level) -> Self {
        match level {
            Level::ERROR => Self::Error,
            Level::WARN => Self::Warn,
            Level::INFO => Self::Info,
            Level::DEBUG => Self::Debug,
            Level::TRACE => Self::Trace,
        }
    }
}
