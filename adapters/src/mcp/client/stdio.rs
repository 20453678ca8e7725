//! A server that is a child process: its three streams, and the end of all that it started.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::FutureExt;
use openclaw_mcp_core::ports::{HttpFlavor, Introduction, Sandbox, StdioEndpoint};
use openclaw_mcp_core::{Error, Result};
use tokio::process::{Child, ChildStderr, ChildStdout};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::connection::Connection;
use super::dispatcher::Dispatcher;
use super::transport::{OutgoingMessage, Transport};
use crate::mcp::wire::lines::{Line, LineReader, write_lines};
use crate::mcp::wire::{MAX_MESSAGE_BYTES, too_large, unavailable};
use crate::system::platform::ProcessTree;
use crate::system::{blocking, process, sandbox, workers};

const MAX_PRINTED_LINE_BYTES: usize = 8 << 10;
const MAX_QUEUED_MESSAGES: usize = 256;
/// How long the last output of a process that has ended may take to arrive.
const FINAL_OUTPUT_TIMEOUT: Duration = Duration::from_millis(200);
/// How long a process may take to end after its stdin was closed.
const END_OF_INPUT_TIMEOUT: Duration = Duration::from_millis(750);
/// How long it may take after it was asked to end, before it is killed.
const TERMINATION_TIMEOUT: Duration = Duration::from_millis(1500);

struct StdioTransport {
    process_id: Option<u32>,
    outgoing: mpsc::Sender<String>,
    /// Asks the supervisor to end the process.
    stop: CancellationToken,
    /// Fires once the process has ended.
    stopped: CancellationToken,
}

pub(super) async fn connect(
    endpoint: &StdioEndpoint,
    rules: Option<&Sandbox>,
    introduction: &Introduction,
    deadline: Instant,
) -> Result<Connection> {
    let ((child, tree), temporary) = match rules {
        Some(rules) => {
            let (child, tree, temporary) = sandbox::start(endpoint, rules)?;
            ((child, tree), Some(temporary))
        }
        None => (process::start(endpoint)?, None),
    };
    tracing::info!(pid = child.id(), "started a server's process");
    let dispatcher = Dispatcher::new(introduction.listener.clone());
    let (outgoing, queued) = mpsc::channel(MAX_QUEUED_MESSAGES);
    let transport = StdioTransport {
        process_id: child.id(),
        outgoing,
        stop: CancellationToken::new(),
        stopped: CancellationToken::new(),
    };
    let stop = transport.stop.clone();
    let supervisor = supervise(child, tree, queued, dispatcher.clone(), stop);
    let signal_stopped = transport.stopped.clone().drop_guard();
    tokio::spawn(async move {
        supervisor.await;
        if let Some(temporary) = temporary
            && !matches!(blocking(|| Ok(temporary.close())).await, Ok(Ok(())))
        {
            tracing::debug!("a server's temporary directory could not be removed");
        }
        drop(signal_stopped);
    });
    Connection::start(Arc::new(transport), dispatcher, introduction, deadline).await
}

#[async_trait]
impl Transport for StdioTransport {
    async fn send(&self, message: OutgoingMessage) -> Result<()> {
        // The supervisor fails the request, and knows the exit status.
        if self.outgoing.send(message.text).await.is_err() {
            tracing::debug!("dropped a message for a process that has ended");
        }
        Ok(())
    }

    fn http_flavor(&self) -> Option<HttpFlavor> {
        None
    }

    fn process_id(&self) -> Option<u32> {
        self.process_id
    }

    async fn close(&self) {
        self.stop.cancel();
        self.stopped.cancelled().await;
    }
}

/// Moves the messages until the process ends or `stop` fires, and then ends the process tree.
async fn supervise(
    mut child: Child,
    tree: ProcessTree,
    queued: mpsc::Receiver<String>,
    dispatcher: Arc<Dispatcher>,
    stop: CancellationToken,
) {
    let Some(stdin) = child.stdin.take() else {
        return;
    };
    let Some(stdout) = child.stdout.take() else {
        return;
    };
    let Some(stderr) = child.stderr.take() else {
        return;
    };
    let writer = tokio::spawn(write_lines(queued, stdin));
    let stderr_reader = tokio::spawn(read_stderr(stderr, dispatcher.clone()));
    let reading = read_stdout(stdout, dispatcher.clone()).boxed();
    let stdout_reader = tokio::spawn(workers::run(reading))
        .map(|joined| joined.ok().and_then(Result::err))
        .shared();
    let read_failure = tokio::select! {
        () = stop.cancelled() => None,
        failure = stdout_reader.clone() => failure,
        _ = child.wait() => None,
    };
    if let Some(failure) = read_failure {
        dispatcher.exchange.end(failure);
    } else if !stop.is_cancelled() {
        let output = async { tokio::join!(child.wait(), stdout_reader.clone(), stderr_reader) };
        if timeout(FINAL_OUTPUT_TIMEOUT, output).await.is_err() {
            tracing::debug!("a server's process or its output is still open");
        }
        // A process may have ended only because we stopped reading it.
        let reason = match stdout_reader.peek() {
            Some(Some(failure)) => failure.clone(),
            _ => why_it_ended(&mut child),
        };
        dispatcher.exchange.end(reason);
    }
    // The writer gets a turn for the cancellations that are queued. Aborting it closes stdin.
    tokio::task::yield_now().await;
    writer.abort();
    end_process(child, tree, stdout_reader).await;
}

fn why_it_ended(child: &mut Child) -> Error {
    match child.try_wait() {
        Ok(Some(status)) => {
            tracing::info!(%status, "a server's process ended");
            unavailable(format!("It ended with {status}."))
        }
        _ => unavailable("It closed its output."),
    }
}

/// Stdout closes only when all that share it have gone, which covers a server behind a launcher.
async fn end_process(mut child: Child, tree: ProcessTree, stdout_closed: impl Future + Clone) {
    let ended = async { tokio::join!(child.wait(), stdout_closed.clone().map(drop)) };
    if timeout(END_OF_INPUT_TIMEOUT, ended).await.is_err() {
        tree.ask_to_end();
        let ended = async { tokio::join!(child.wait(), stdout_closed.map(drop)) };
        if timeout(TERMINATION_TIMEOUT, ended).await.is_err() {
            tracing::debug!("killing a server's process that ignores the request to end");
        }
    }
    drop(tree);
    if let Err(cause) = child.kill().await {
        tracing::debug!(%cause, "a server's process could not be killed");
    }
}

async fn read_stdout(stdout: ChildStdout, dispatcher: Arc<Dispatcher>) -> Result<()> {
    let mut lines = LineReader::new(stdout, MAX_MESSAGE_BYTES);
    while let Some(line) = lines.next_untrimmed().await {
        let Line::Whole(line) = line else {
            return Err(too_large());
        };
        if !dispatcher.receive(&line, None) {
            handle_other_line(&line, &dispatcher);
        }
        tokio::task::coop::consume_budget().await;
    }
    Ok(())
}

/// Handles a line on stdout that is not a message as a whole.
fn handle_other_line(line: &str, dispatcher: &Arc<Dispatcher>) {
    // A banner without a line end runs into the first message.
    if let Some(start @ 1..) = line.find("{\"")
        && dispatcher.receive(&line[start..], None)
    {
        return;
    }
    if !line.trim().is_empty() && line.len() <= MAX_PRINTED_LINE_BYTES {
        dispatcher.listener.printed(&format!("(on stdout) {line}"));
    }
    dispatcher.receive_malformed(line, None);
}

/// Lines are never cut or trimmed, because core would not recognize a part of a secret.
async fn read_stderr(stderr: ChildStderr, dispatcher: Arc<Dispatcher>) {
    let mut lines = LineReader::new(stderr, MAX_PRINTED_LINE_BYTES);
    while let Some(line) = lines.next_untrimmed().await {
        match line {
            Line::Whole(line) if line.trim().is_empty() => {}
            Line::Whole(line) => dispatcher.listener.printed(&line),
            Line::TooLong => dispatcher.listener.printed("(a very long line)"),
        }
        tokio::task::coop::consume_budget().await;
    }
}
