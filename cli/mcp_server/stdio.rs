//! One client on this process's own standard streams. Nothing else is written to stdout.

use std::sync::Arc;
use std::time::Duration;

use openclaw_mcp_adapters::system::standard_streams;
use openclaw_mcp_adapters::wire::lines::{Line, LineReader, write_lines};
use openclaw_mcp_adapters::wire::{self, MAX_MESSAGE_BYTES, Message};
use openclaw_mcp_core::Result;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::backlog::Backlog;
use super::session::{Asked, Session};
use super::{Audience, Service};
use crate::output;

const QUEUED_MESSAGES: usize = 1024;
/// How long the requests that came before the end of input may take, for a script that pipes them in.
const LAST_REQUESTS: Duration = Duration::from_secs(1);

pub async fn serve(service: Arc<dyn Service>, audience: Arc<Audience>) -> Result<()> {
    let ((stdin, stdout), (outbox, messages)) =
        (standard_streams(), mpsc::channel(QUEUED_MESSAGES));
    let mut writer = tokio::spawn(write_lines(messages, stdout));
    let session = Session::new(service, audience.clone(), outbox);
    *audience.sole_client.lock() = Some(session.standing_client().listener);
    let reading = async {
        let (mut lines, backlog) = (
            LineReader::new(stdin, MAX_MESSAGE_BYTES),
            Backlog::default(),
        );
        while let Some(line) = lines.next().await {
            take_line(&session, &backlog, line).await;
        }
        let drained = async {
            while session.exchange.is_serving() {
                sleep(Duration::from_millis(2)).await;
            }
        };
        if timeout(LAST_REQUESTS, drained).await.is_err() {
            output::warn(
                "The input has ended, so the requests that were still under way are cancelled.",
            );
        }
    };
    let has_writer = tokio::select! {
        biased;
        () = reading => true,
        _ = &mut writer => false,
    };
    session.end();
    drop((session, audience.sole_client.lock().take()));
    if has_writer {
        let _ = timeout(LAST_REQUESTS, writer).await;
    }
    Ok(())
}

async fn take_line(session: &Arc<Session>, backlog: &Backlog, line: Line) {
    let Line::Whole(text) = line else {
        return output::warn(&format!(
            "A line past the limit of {} MiB was skipped.",
            MAX_MESSAGE_BYTES >> 20
        ));
    };
    let messages = Message::parse_all(&text);
    if messages.is_empty() && !text.trim().is_empty() {
        output::warn("A line that is not a JSON-RPC message was skipped.");
    }
    for message in messages {
        let Message::Request { id, method, params } = message else {
            session.receive(message);
            continue;
        };
        let (outbox, backlog, answered) = (session.outbox.clone(), backlog.clone(), id.clone());
        let finish = async move |reply| {
            let (reply, room) = backlog.admit(reply);
            // A large reply keeps its room until the queue is nearly empty.
            if let Ok(mut places) = outbox
                .reserve_many(if room.is_some() {
                    QUEUED_MESSAGES - 2
                } else {
                    1
                })
                .await
            {
                places
                    .next()
                    .into_iter()
                    .for_each(|place| place.send(wire::response(&answered, &reply)));
            }
        };
        let asked = Asked {
            id: id.clone(),
            method,
            params,
            sink: session.outbox.clone(),
        };
        if let Err(refusal) = session.start(asked, finish) {
            let _ = session
                .outbox
                .send(wire::response(&id, &Err(refusal)))
                .await;
        }
        // Reading from the buffer never waits, and would otherwise keep the requests from starting.
        tokio::task::coop::consume_budget().await;
    }
}
