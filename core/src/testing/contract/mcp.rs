//! What every [`McpTransport`] must do.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::FutureExt;
use serde_json::json;

use crate::ports::{
    Endpoint, HttpEndpoint, HttpFlavor, Introduction, Listener, McpConnection, McpTransport, Reply,
    Request, RpcError, StdioEndpoint, TlsSettings,
};
use crate::{ErrorKind, RawObject, Secret};

/// Where a server of the suite is.
#[derive(Clone, Copy)]
pub enum ServerAddress<'a> {
    Command(&'a str),
    Url(&'a str, HttpFlavor),
}

/// The `working` server has a tool `echo`, whose result holds its argument `text`, and no prompts.
/// Nothing answers at the `missing` address.
pub async fn mcp_transport(
    transport: &dyn McpTransport,
    working: ServerAddress<'_>,
    missing: ServerAddress<'_>,
) {
    let first = connect(transport, working).await.unwrap();
    let second = connect(transport, working).await.unwrap();
    describes_the_server(&*first, working).await;
    gives_each_request_its_own_reply(&*first).await;
    outlives_a_refused_or_cancelled_request(&*first).await;
    refuses_requests_once_closed(&*first).await;
    echoes(&*second, "another connection stays open").await;
    second.close().await;

    let Err(failure) = connect(transport, missing).await else {
        panic!("connected to a server that is missing");
    };
    let expected = match missing {
        ServerAddress::Command(_) => ErrorKind::NotFound,
        ServerAddress::Url(..) => ErrorKind::Unavailable,
    };
    assert_eq!(failure.kind(), expected);
}

async fn describes_the_server(connection: &dyn McpConnection, address: ServerAddress<'_>) {
    assert!(connection.is_open());
    assert!(!connection.greeting().protocol_version.is_empty());
    assert!(connection.greeting().capabilities["tools"].is_object());
    let expected_flavor = match address {
        ServerAddress::Command(_) => None,
        ServerAddress::Url(_, flavor) => Some(flavor),
    };
    assert_eq!(connection.http_flavor(), expected_flavor);
    let request = Request::new("tools/list", RawObject::default());
    let list = connection.request(request).await.unwrap().unwrap();
    let list = list.to_value();
    let tools = list["tools"].as_array().unwrap();
    assert!(tools.iter().any(|tool| tool["name"] == "echo"));
}

async fn gives_each_request_its_own_reply(connection: &dyn McpConnection) {
    let texts = ["first text", "second text", "third text"];
    futures::future::join_all(texts.map(|text| echoes(connection, text))).await;
}

async fn outlives_a_refused_or_cancelled_request(connection: &dyn McpConnection) {
    let request = Request::new("prompts/list", RawObject::default());
    let refusal = connection.request(request).await.unwrap().unwrap_err();
    assert_eq!(refusal.code, RpcError::METHOD_NOT_FOUND);
    connection.request(echo("cancelled")).now_or_never();
    connection.notify("notifications/roots/list_changed", RawObject::default());
    echoes(connection, "still open").await;
    assert!(connection.is_open());
}

async fn refuses_requests_once_closed(connection: &dyn McpConnection) {
    connection.close().await;
    assert!(!connection.is_open());
    let failure = connection.request(echo("late")).await.unwrap_err();
    assert_eq!(failure.kind(), ErrorKind::Unavailable);
    connection.close().await;
}

async fn echoes(connection: &dyn McpConnection, text: &str) {
    let result = connection.request(echo(text)).await.unwrap().unwrap();
    assert!(result.as_str().contains(text), "{result:?} lacks {text}");
}

fn echo(text: &str) -> Request {
    let params = json!({"name": "echo", "arguments": {"text": text}});
    Request::new("tools/call", RawObject::of(&params))
}

async fn connect(
    transport: &dyn McpTransport,
    address: ServerAddress<'_>,
) -> crate::Result<Box<dyn McpConnection>> {
    let endpoint = match address {
        ServerAddress::Command(command) => Endpoint::Stdio(StdioEndpoint {
            command: Secret::new(command),
            args: Vec::new(),
            inherited_env: Vec::new(),
            env: Vec::new(),
            dropped_env: Vec::new(),
            cwd: None,
        }),
        ServerAddress::Url(url, flavor) => Endpoint::Http(HttpEndpoint {
            url: Secret::new(url),
            flavor,
            headers: Vec::new(),
            tls: TlsSettings::default(),
        }),
    };
    let introduction = Introduction {
        capabilities: Arc::default(),
        wants_updates: true,
        bearer: None,
        listener: Arc::new(DeafListener),
        connection_timeout: Duration::from_secs(30),
        request_timeout: Duration::from_secs(60),
    };
    transport.connect(&endpoint, introduction).await
}

struct DeafListener;

#[async_trait]
impl Listener for DeafListener {
    fn notified(&self, _method: &str, _params: RawObject) {}

    async fn asked(&self, method: &str, _params: RawObject) -> Reply {
        Err(RpcError::unknown_method(method))
    }
}
