//! What travels on the socket: one JSON value a line.

use std::io;
use std::sync::Arc;

use openclaw_mcp_core::ports::{
    ActivityRecord, AttachRequest, Greeting, HttpFlavor, LogLevel, Reply,
};
use openclaw_mcp_core::{Error, ErrorKind, JsonObject, RawJson, RawObject, SharedServerStatus};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc;

use crate::mcp::wire::MAX_MESSAGE_BYTES;
use crate::mcp::wire::lines::{Line, LineReader};

pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");
/// A frame holds one MCP message, and may repeat some of its arguments.
const MAX_FRAME_BYTES: usize = 2 * MAX_MESSAGE_BYTES;

/// The daemon's first line. Every version must keep these fields, so that any other can name it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Hello {
    pub version: String,
    pub pid: u32,
}

/// A frame from a client. Each with an `id`, except `Answer` and `Cancel`, gets a `Done`.
#[derive(Serialize, Deserialize)]
pub(super) enum ToDaemon {
    Attach { id: u64, request: AttachRequest },
    Request { id: u64, request: WireRequest },
    Cancel { id: u64 },
    Answer { id: u64, reply: Reply },
    Status { id: u64 },
    Restart { id: u64, server: Option<String> },
    OfferRecords { id: u64, records: Vec<WireRecord> },
    FlushRecords { id: u64 },
    Stop,
}

/// A frame from the daemon. `request` is the id of the request that a message belongs to.
#[derive(Serialize, Deserialize)]
pub(super) enum FromDaemon {
    Done {
        id: u64,
        outcome: Result<Outcome, WireError>,
    },
    Notification {
        request: Option<u64>,
        method: String,
        params: RawObject,
    },
    Question {
        id: u64,
        request: Option<u64>,
        method: String,
        params: RawObject,
    },
    CancelQuestion {
        id: u64,
    },
    /// The client has to attach again before its next request.
    Ended,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Outcome {
    Attached(WireGreeting),
    NeedsDefinition,
    NotShared,
    Reply(Reply),
    Servers(Vec<SharedServerStatus>),
    Stopped { processes: usize },
    RecordsTaken(bool),
    RecordsFlushed,
}

#[derive(Serialize, Deserialize)]
pub(super) struct WireRequest {
    pub method: String,
    pub params: RawObject,
    pub capabilities: Option<Arc<JsonObject>>,
    pub log_level: Option<LogLevel>,
    pub mirrored_arguments: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct WireGreeting {
    protocol_version: String,
    capabilities: RawJson,
    server_info: RawJson,
    instructions: Option<String>,
    mirrors_arguments: bool,
    http_flavor: Option<HttpFlavor>,
}

impl WireGreeting {
    pub(super) fn new(greeting: &Greeting, http_flavor: Option<HttpFlavor>) -> Self {
        Self {
            protocol_version: greeting.protocol_version.clone(),
            capabilities: RawJson::of(&greeting.capabilities),
            server_info: RawJson::of(&greeting.server_info),
            instructions: greeting.instructions.clone(),
            mirrors_arguments: greeting.mirrors_arguments,
            http_flavor,
        }
    }

    pub(super) fn into_parts(self) -> (Greeting, Option<HttpFlavor>) {
        let greeting = Greeting {
            protocol_version: self.protocol_version,
            capabilities: self.capabilities.to_value(),
            server_info: self.server_info.to_value(),
            instructions: self.instructions,
            mirrors_arguments: self.mirrors_arguments,
        };
        (greeting, self.http_flavor)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct WireRecord {
    time_ms: u64,
    client: String,
    server: Option<String>,
    tool: String,
    duration_ms: u64,
    outcome: String,
    approval: Option<String>,
    decided_by: Option<String>,
}

impl From<ActivityRecord> for WireRecord {
    fn from(record: ActivityRecord) -> Self {
        Self {
            time_ms: record.time_ms,
            client: record.client,
            server: record.server,
            tool: record.tool,
            duration_ms: record.duration_ms,
            outcome: record.outcome,
            approval: record.approval,
            decided_by: record.decided_by,
        }
    }
}

impl From<WireRecord> for ActivityRecord {
    fn from(wire: WireRecord) -> Self {
        let mut record = Self::default();
        record.time_ms = wire.time_ms;
        record.client = wire.client;
        record.server = wire.server;
        record.tool = wire.tool;
        record.duration_ms = wire.duration_ms;
        record.outcome = wire.outcome;
        record.approval = wire.approval;
        record.decided_by = wire.decided_by;
        record
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct WireError {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
}

impl From<Error> for WireError {
    fn from(error: Error) -> Self {
        Self {
            kind: error.kind(),
            message: error.to_string(),
            hint: error.hint().map(Into::into),
        }
    }
}

impl From<WireError> for Error {
    fn from(wire: WireError) -> Self {
        let error = Self::new(wire.kind, wire.message);
        match wire.hint {
            Some(hint) => error.with_hint(hint),
            None => error,
        }
    }
}

/// The frame as a line, with its end.
pub(super) fn encode(frame: &impl Serialize) -> String {
    // No frame has a part that JSON cannot express. An empty line would end the connection.
    let mut line = serde_json::to_string(frame).unwrap_or_default();
    // Within JSON, a line break can only be white space that came with a raw value.
    if line.contains('\n') {
        line = line.replace('\n', " ");
    }
    line.push('\n');
    line
}

pub(super) struct FrameReader {
    lines: LineReader<Box<dyn AsyncRead + Send + Unpin>>,
}

impl FrameReader {
    pub(super) fn new(stream: Box<dyn AsyncRead + Send + Unpin>) -> Self {
        Self {
            lines: LineReader::new(stream, MAX_FRAME_BYTES),
        }
    }

    /// `None` at the end of the stream, and for a line that is no such frame.
    pub(super) async fn next<T: DeserializeOwned>(&mut self) -> Option<T> {
        let Line::Whole(line) = self.lines.next().await? else {
            tracing::warn!("a line on the daemon's socket is too long");
            return None;
        };
        match serde_json::from_str(&line) {
            Ok(frame) => Some(frame),
            Err(cause) => {
                let category = cause.classify();
                tracing::warn!(?category, "a line on the daemon's socket is not understood");
                None
            }
        }
    }
}

/// Writes the lines until the channel closes.
pub(super) async fn write_frames(
    mut lines: mpsc::UnboundedReceiver<impl AsRef<[u8]>>,
    mut stream: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    while let Some(line) = lines.recv().await {
        stream.write_all(line.as_ref()).await?;
    }
    Ok(())
}

#[cfg(test)]
#[tokio::test]
async fn a_result_with_line_breaks_arrives_whole() {
    let result: RawJson = serde_json::from_str("{\r\n\"n\": 1.50,\n\"s\":\"\\n\"}").unwrap();
    let frame = FromDaemon::Done {
        id: 1,
        outcome: Ok(Outcome::Reply(Ok(result))),
    };
    let mut frames = FrameReader::new(Box::new(io::Cursor::new(encode(&frame))));
    let Some(FromDaemon::Done {
        outcome: Ok(Outcome::Reply(Ok(result))),
        ..
    }) = frames.next().await
    else {
        panic!("the frame was lost");
    };
    assert_eq!(result.as_str(), "{\r \"n\": 1.50, \"s\":\"\\n\"}");
}
