//! Our logs in a logger that JavaScript implements.

use napi::threadsafe_function::ThreadsafeFunctionCallMode;
use openclaw_mcp_bindings_shared::{self as shared, Level, LogSink};
use openclaw_mcp_core::{Error, ErrorKind, Result};
use serde_json::json;

use crate::host::EventCallback;

pub fn set_logger(logger: Option<EventCallback>, level: &str) -> Result<()> {
    let Ok(level) = level.parse::<Level>() else {
        let message = "The level must be error, warn, info, debug or trace.";
        return Err(Error::new(ErrorKind::InvalidInput, message));
    };
    shared::set_logger(logger.map(sink), level)
}

fn sink(logger: EventCallback) -> LogSink {
    Box::new(move |level, target, message| {
        let level = level.as_str().to_ascii_lowercase();
        let record = json!({"level": level, "target": target, "message": message});
        logger.call(record.to_string(), ThreadsafeFunctionCallMode::NonBlocking);
    })
}
