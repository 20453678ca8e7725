//! Serves one client on a pair of byte streams, with one message a line.

use std::io;
use std::time::Duration;

use openclaw_mcp_core::internal::mcp::MAX_MESSAGE_BYTES;
use openclaw_mcp_core::internal::transport::{QueuedMessage, StreamSession};
use openclaw_mcp_core::{McpServer, Result};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufWriter};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use crate::mcp::wire::lines::{Line, LineReader};
use crate::system::standard_streams;

/// How long the last messages may take to be written, once the session has ended.
const LAST_WRITE_TIMEOUT: Duration = Duration::from_secs(1);
const WRITE_BUFFER_BYTES: usize = 32 << 10;

/// Serves the client that started this process. Nothing else may write to stdout meanwhile.
///
/// It raises this process's soft limit of open files, since each server and client takes some.
pub async fn serve_stdio(server: &McpServer) -> Result<()> {
    crate::system::platform::raise_open_file_limit();
    let (stdin, stdout) = standard_streams();
    serve_streams(server, stdin, stdout).await
}

/// Serves one client, until it closes either stream or this future is dropped.
///
/// Fails if the server is not shared and has a client already, or if the client lets its messages
/// pile up and reads none for five minutes.
///
/// ```no_run
/// use std::sync::Arc;
///
/// use openclaw_mcp_adapters::{Options, open, serve_streams};
/// use openclaw_mcp_core::{ProxyOptions, ServerObserver};
///
/// struct Warnings;
///
/// impl ServerObserver for Warnings {
///     fn warning(&self, text: &str) {
///         eprintln!("{text}");
///     }
/// }
///
/// # async fn example() -> openclaw_mcp_core::Result<()> {
/// let mcp = open(Options::default())?;
/// let server = mcp.proxy_server(ProxyOptions::default(), Arc::new(Warnings)).await?;
/// tokio::spawn(server.run());
/// serve_streams(&server, tokio::io::stdin(), tokio::io::stdout()).await?;
/// server.close().await;
/// # Ok(())
/// # }
/// ```
pub async fn serve_streams(
    server: &McpServer,
    input: impl AsyncRead + Unpin,
    output: impl AsyncWrite + Send + Unpin + 'static,
) -> Result<()> {
    let opened = StreamSession::open(server)?;
    let session = opened.session;
    tokio::spawn(opened.task);
    let mut writer = AbortOnDropHandle::new(tokio::spawn(async {
        if let Err(cause) = write_all(opened.outgoing, output).await {
            tracing::debug!(%cause, "the client takes no more messages");
        }
    }));
    // In a task of its own, this check costs nothing when a message arrives.
    let stopped_reading = AbortOnDropHandle::new(tokio::spawn(session.stopped_reading()));
    tokio::select! {
        biased;
        () = read_all(&session, input) => {}
        _ = &mut writer => return Ok(()),
        Ok(error) = stopped_reading => return Err(error),
    }
    drop(session);
    if timeout(LAST_WRITE_TIMEOUT, writer).await.is_err() {
        tracing::warn!("the client left without reading its last messages");
    }
    Ok(())
}

async fn read_all(session: &StreamSession, input: impl AsyncRead + Unpin) {
    let mut lines = LineReader::new(input, MAX_MESSAGE_BYTES);
    while let Some(line) = lines.next().await {
        let Line::Whole(text) = line else {
            session.skipped_long_line();
            continue;
        };
        for message in session.parse(&text) {
            if let Some(task) = session.receive(message).await {
                tokio::spawn(task);
                // Reading from the buffer never waits, and would keep the tasks from starting.
                tokio::task::coop::consume_budget().await;
            }
        }
    }
    session.finish_requests().await;
}

/// Writes each message as a line. Small ones that have queued up go out in one write.
async fn write_all(
    mut messages: mpsc::Receiver<QueuedMessage>,
    output: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let mut output = BufWriter::with_capacity(WRITE_BUFFER_BYTES, output);
    while let Some(message) = messages.recv().await {
        output.write_all(message.as_ref()).await?;
        output.write_all(b"\n").await?;
        drop(message);
        if messages.is_empty() {
            output.flush().await?;
        }
    }
    output.flush().await
}
