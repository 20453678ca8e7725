//! The legacy HTTP+SSE transport: one event stream that names a URL to post to, and carries every answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use http::Method;
use openclaw_mcp_core::ports::Introduction;
use openclaw_mcp_core::{Error, ErrorKind, Result};
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::channel::{Call, Channel, header};
use super::connection::Client;
use super::link::{Inbox, Outgoing, Wire};
use crate::mcp::wire::events::{self, Events};
use crate::mcp::wire::headers::{
    EVENT_STREAM_MIME_TYPE, HEADER_MCP_PROTOCOL_VERSION, JSON_MIME_TYPE,
};
use crate::mcp::wire::unavailable;

struct Legacy {
    channel: Channel,
    inbox: Arc<Inbox>,
    post_to: Url,
    reader: AbortOnDropHandle<()>,
    is_lost: AtomicBool,
}

pub(super) async fn connect(channel: Channel, introduction: &Introduction) -> Result<Client> {
    let broken = |message: &str| Error::new(ErrorKind::Protocol, message);
    let headers = [header("accept", EVENT_STREAM_MIME_TYPE)?]
        .into_iter()
        .collect();
    let call = Call {
        method: Method::GET,
        url: &channel.url,
        headers,
        body: Default::default(),
        is_in_session: false,
        is_optional: false,
    };
    let response = channel.send(call).await?;
    if !events::is_event_stream(&response) {
        return Err(if response.status().is_success() {
            broken("It did not answer with an event stream.")
        } else {
            channel.refusal(&response)
        });
    }
    let (base, mut events) = (response.url().clone(), Events::of(response));
    let named = events
        .next("endpoint")
        .await?
        .ok_or_else(|| broken("Its event stream ended without naming an endpoint."))?;
    let post_to = base
        .join(named.trim())
        .ok()
        .filter(|url| url.origin() == base.origin());
    let post_to = post_to.ok_or_else(|| {
        Error::new(
            ErrorKind::Forbidden,
            "It names an endpoint on another origin, which is not followed.",
        )
    })?;
    let inbox = Inbox::new(introduction.listener.clone());
    let reader = AbortOnDropHandle::new(tokio::spawn(read(events, inbox.clone())));
    Client::start(
        Arc::new(Legacy {
            channel,
            inbox: inbox.clone(),
            post_to,
            reader,
            is_lost: false.into(),
        }),
        inbox,
        introduction,
    )
    .await
}

async fn read(mut events: Events, inbox: Arc<Inbox>) {
    let reason = loop {
        match events.next("message").await {
            Ok(Some(text)) => drop(inbox.receive(&text, None)),
            Ok(None) => break unavailable("It closed its event stream."),
            Err(failure) => break failure,
        }
    };
    inbox.exchange.end(reason);
}

#[async_trait]
impl Wire for Legacy {
    async fn send(&self, message: Outgoing) -> Result<()> {
        let version = self
            .inbox
            .version
            .get()
            .map(|version| header(HEADER_MCP_PROTOCOL_VERSION, version.as_str()));
        let headers = [header("content-type", JSON_MIME_TYPE)]
            .into_iter()
            .chain(version)
            .collect::<Result<_>>()?;
        let call = Call {
            method: Method::POST,
            url: &self.post_to,
            headers,
            body: message.text.into(),
            is_in_session: true,
            is_optional: false,
        };
        let response = self.channel.send(call).await;
        let is_lost = response.as_ref().map_or_else(
            |error| error.kind() == ErrorKind::Conflict,
            |response| response.status() == 404,
        );
        self.is_lost.fetch_or(is_lost, Ordering::Relaxed);
        response.and_then(|response| {
            if response.status().is_success() {
                Ok(())
            } else {
                Err(self.channel.refusal(&response))
            }
        })
    }

    fn has_session(&self) -> bool {
        !self.is_lost.load(Ordering::Relaxed)
    }

    async fn close(&self) {
        self.reader.abort();
    }
}
