//! Serves one client on a pair of byte streams, with one message a line.

use std::time::Duration;

use openclaw_mcp_core::mcp::MAX_MESSAGE_BYTES;
use openclaw_mcp_core::transport::StreamSession;
use openclaw_mcp_core::{McpServer, Result};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use crate::mcp::wire::lines::{Line, LineReader, write_lines};
use crate::system::standard_streams;

/// How long the last messages may take to be written, once the session has ended.
const LAST_WRITE_TIMEOUT: Duration = Duration::from_secs(1);

/// Serves the client that started this process. Nothing else may write to stdout meanwhile.
pub async fn serve_stdio(server: &McpServer) -> Result<()> {
    let (stdin, stdout) = standard_streams();
    serve_streams(server, stdin, stdout).await
}

/// Serves one client, until it closes either stream or this future is dropped.
///
/// Fails if the server is not shared and has a client already.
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
    let mut writer = AbortOnDropHandle::new(tokio::spawn(write_lines(opened.outgoing, output)));
    tokio::select! {
        biased;
        () = read_all(&session, input) => {}
        _ = &mut writer => return Ok(()),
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
