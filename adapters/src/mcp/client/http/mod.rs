//! Servers behind a URL: finds out which of the two HTTP transports one speaks.

mod cookies;
mod refusal;
mod retry_after;
mod sender;
mod sse;
mod standing_stream;
mod streamable;
mod streamable_session;

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use openclaw_mcp_core::ports::{HttpEndpoint, HttpFlavor, Introduction};
use openclaw_mcp_core::{Error, ErrorKind, Result};
use tokio::time::{Instant, timeout, timeout_at};

use self::sender::HttpSender;
use super::connection::Connection;
use crate::http::HttpClients;

/// How long a URL of unstated transport is tried as SSE alone.
const SSE_HEAD_START: Duration = Duration::from_secs(1);
/// How long a server that refused streamable HTTP may take to name an SSE endpoint.
const SSE_FALLBACK_TIMEOUT: Duration = Duration::from_secs(3);

/// What both transports need to connect.
struct Dialler<'a> {
    clients: &'a Arc<HttpClients>,
    endpoint: &'a HttpEndpoint,
    introduction: &'a Introduction,
    deadline: Instant,
}

pub(super) async fn connect(
    clients: &Arc<HttpClients>,
    endpoint: &HttpEndpoint,
    introduction: &Introduction,
    deadline: Instant,
) -> Result<Connection> {
    let dialler = Dialler {
        clients,
        endpoint,
        introduction,
        deadline,
    };
    match endpoint.flavor {
        HttpFlavor::Streamable => dialler.streamable_or_else_sse().await,
        HttpFlavor::Sse => dialler.sse().await.map_err(|failure| {
            let hint = "Check the URL. If it is right, try \"transport\": \"streamable-http\".";
            with_hint_if_not_mcp(failure, hint)
        }),
        HttpFlavor::Unstated => dialler.whichever_answers().await,
    }
}

impl Dialler<'_> {
    fn sender(&self) -> Result<HttpSender> {
        HttpSender::new(self.clients, self.endpoint, self.introduction)
    }

    fn streamable(&self) -> BoxFuture<'_, Result<Connection>> {
        async { streamable::connect(self.sender()?, self.introduction, self.deadline).await }
            .boxed()
    }

    fn sse(&self) -> BoxFuture<'_, Result<Connection>> {
        async {
            let stream = sse::open(self.sender()?).await?;
            stream.connect(self.introduction, self.deadline).await
        }
        .boxed()
    }

    async fn streamable_or_else_sse(&self) -> Result<Connection> {
        let failure = match self.streamable().await {
            // A server that speaks only SSE may also answer a POST with status 500.
            Err(failure)
                if matches!(failure.kind(), ErrorKind::Protocol | ErrorKind::Unavailable) =>
            {
                failure
            }
            outcome => return outcome,
        };
        tracing::debug!("streamable HTTP failed, so SSE is tried");
        let give_up = self.deadline.min(Instant::now() + SSE_FALLBACK_TIMEOUT);
        match timeout_at(give_up, sse::open(self.sender()?)).await {
            Ok(Ok(stream)) => stream.connect(self.introduction, self.deadline).await,
            _ => Err(with_hint_if_not_mcp(failure, "Check the URL.")),
        }
    }

    /// OpenClaw takes a URL of unstated transport for SSE, so that gets a head start.
    async fn whichever_answers(&self) -> Result<Connection> {
        let mut sse = self.sse();
        let mut streamable = self.streamable();
        let sse_outcome = match timeout(SSE_HEAD_START, &mut sse).await {
            Ok(outcome) => outcome,
            Err(_) => tokio::select! {
                outcome = &mut sse => outcome,
                outcome = &mut streamable => {
                    let Err(failure) = outcome else {
                        return outcome;
                    };
                    // A streamable server may hold its GET open, and never name an endpoint.
                    return match timeout_at(self.deadline, sse).await {
                        Ok(outcome) => outcome.map_err(|later| more_telling(later, failure)),
                        Err(_) => Err(failure),
                    };
                }
            },
        };
        match sse_outcome {
            Ok(connection) => Ok(connection),
            Err(failure) => streamable
                .await
                .map_err(|later| more_telling(failure, later)),
        }
    }
}

/// The wrong transport shows as a breach of the protocol, so any other fault says more.
fn more_telling(of_sse: Error, of_streamable: Error) -> Error {
    if of_sse.kind() != ErrorKind::Protocol && of_streamable.kind() == ErrorKind::Protocol {
        of_sse
    } else {
        of_streamable
    }
}

fn with_hint_if_not_mcp(failure: Error, hint: &str) -> Error {
    if failure.kind() == ErrorKind::Protocol && failure.hint().is_none() {
        failure.with_hint(hint)
    } else {
        failure
    }
}
