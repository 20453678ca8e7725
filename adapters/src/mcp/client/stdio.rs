//! A server that is a child process, and the end of all that it started.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::FutureExt;
use openclaw_mcp_core::ports::{Introduction, StdioEndpoint};
use openclaw_mcp_core::{Error, Result};
use tokio::io::AsyncRead;
use tokio::process::Child;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::connection::Client;
use super::link::{Inbox, Outgoing, Wire};
use crate::mcp::wire::lines::{Line, LineReader, write_lines};
use crate::mcp::wire::{MAX_MESSAGE_BYTES, too_large, unavailable};
use crate::system::platform::ProcessTree;
use crate::system::process;

const MAX_PRINTED_LINE_BYTES: usize = 8 << 10;
const QUEUED_MESSAGES: usize = 256;
/// How long the last output of a process that has ended may take to arrive.
const LAST_WORDS: Duration = Duration::from_millis(200);
const AFTER_END_OF_INPUT: Duration = Duration::from_millis(750);
const AFTER_REQUEST_TO_END: Duration = Duration::from_millis(1500);

struct Pipes {
    outgoing: mpsc::Sender<String>,
    stop: CancellationToken,
    stopped: CancellationToken,
}

pub(super) async fn connect(
    endpoint: &StdioEndpoint,
    introduction: Introduction,
) -> Result<Client> {
    let (child, tree) = process::start(endpoint)?;
    let (inbox, (outgoing, messages)) = (
        Inbox::new(introduction.listener.clone()),
        mpsc::channel(QUEUED_MESSAGES),
    );
    let pipes = Pipes {
        outgoing,
        stop: CancellationToken::new(),
        stopped: CancellationToken::new(),
    };
    let (stop, stopped) = (pipes.stop.clone(), pipes.stopped.clone().drop_guard());
    tokio::spawn(supervise(child, tree, messages, inbox.clone(), stop).map(|()| drop(stopped)));
    Client::start(Arc::new(pipes), inbox, &introduction).await
}

#[async_trait]
impl Wire for Pipes {
    /// If the process is gone, the exchange ends with the better reason.
    async fn send(&self, message: Outgoing) -> Result<()> {
        let _ = self.outgoing.send(message.text).await;
        Ok(())
    }

    async fn close(&self) {
        self.stop.cancel();
        self.stopped.cancelled().await;
    }
}

async fn supervise(
    mut child: Child,
    tree: ProcessTree,
    messages: mpsc::Receiver<String>,
    inbox: Arc<Inbox>,
    stop: CancellationToken,
) {
    let (Some(stdin), Some(stdout), Some(stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return;
    };
    let writer = tokio::spawn(write_lines(messages, stdin));
    let reader = tokio::spawn(read_messages(stdout, inbox.clone()))
        .map(|outcome| outcome.ok().flatten())
        .shared();
    let printer = tokio::spawn(read_printed(stderr, inbox.clone()))
        .map(drop)
        .shared();
    let fault = tokio::select! {
        () = stop.cancelled() => None,
        fault = reader.clone() => fault,
        _ = child.wait() => None,
    };
    if !stop.is_cancelled() {
        if fault.is_none() {
            let _ = timeout(LAST_WORDS, async {
                tokio::join!(child.wait(), reader.clone(), printer)
            })
            .await;
        }
        let ending = child
            .try_wait()
            .ok()
            .flatten()
            .map_or("It closed its output.".into(), |status| {
                format!("It ended with {status}.")
            });
        inbox
            .exchange
            .end(fault.unwrap_or_else(|| unavailable(ending)));
    }
    // The writer gets a turn for the cancellations that are queued.
    tokio::task::yield_now().await;
    writer.abort();
    // The output closes only when all that share it have gone, which covers the server behind a launcher.
    if timeout(AFTER_END_OF_INPUT, async {
        tokio::join!(child.wait(), reader.clone())
    })
    .await
    .is_err()
    {
        tree.ask_to_end();
        let _ = timeout(AFTER_REQUEST_TO_END, async {
            tokio::join!(child.wait(), reader)
        })
        .await;
    }
    drop(tree);
    let _ = child.kill().await;
}

async fn read_messages(stdout: impl AsyncRead + Unpin, inbox: Arc<Inbox>) -> Option<Error> {
    let mut lines = LineReader::new(stdout, MAX_MESSAGE_BYTES);
    loop {
        let Line::Whole(line) = lines.next().await? else {
            return Some(too_large());
        };
        // A banner without a line end runs into the first message.
        let after_noise = || {
            line.find("{\"")
                .is_some_and(|start| start > 0 && inbox.receive(&line[start..], None))
        };
        if !inbox.receive(&line, None)
            && !after_noise()
            && !line.is_empty()
            && line.len() <= MAX_PRINTED_LINE_BYTES
        {
            inbox.listener.printed(&format!("(on stdout) {line}"));
        }
        tokio::task::coop::consume_budget().await;
    }
}

/// A line that is too long is left out whole, since a secret that is cut in half would not be recognized.
async fn read_printed(stderr: impl AsyncRead + Unpin, inbox: Arc<Inbox>) {
    let mut lines = LineReader::new(stderr, MAX_PRINTED_LINE_BYTES);
    while let Some(line) = lines.next().await {
        match line {
            Line::Whole(line) if line.is_empty() => {}
            Line::Whole(line) => inbox.listener.printed(&line),
            Line::TooLong => inbox.listener.printed("(a very long line)"),
        }
        tokio::task::coop::consume_budget().await;
    }
}
