//! Connections to MCP servers.
//!
//! A connection looks the same in every protocol version. For a stateless one, the adapter supplies
//! each request's `_meta`, and turns `resources/subscribe` into `subscriptions/listen`.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;

use super::{Bearer, Endpoint, HttpFlavor, NextChange, Sandbox, StdioEndpoint};
use crate::mcp::{LogLevel, Reply};
use crate::{Error, JsonObject, RawObject, Result};

/// Takes what a server sends of its own accord.
#[async_trait]
pub trait Listener: Send + Sync {
    /// Takes a notification, and must not block.
    ///
    /// Notifications arrive in order, and before any reply that followed them.
    fn notified(&self, method: &str, params: RawObject);

    /// Answers a request other than `ping`. The future is dropped if the server cancels it.
    async fn asked(&self, method: &str, params: RawObject) -> Reply;

    /// Takes a line that a process wrote to stderr, or to stdout outside the protocol.
    ///
    /// The line is neither cut nor trimmed, and may hold secrets.
    fn printed(&self, _line: &str) {}

    /// A daemon's connection takes no further requests. Those in flight go on. It must not block.
    fn ended(&self) {}
}

/// How core presents itself on a new connection.
#[derive(Clone)]
#[non_exhaustive]
pub struct Introduction {
    /// The client capabilities to declare.
    pub capabilities: Arc<JsonObject>,
    /// Whether to open the optional streams on which a server announces changes.
    pub wants_updates: bool,
    /// Supplies the access token, under OAuth.
    pub bearer: Option<Arc<dyn Bearer>>,
    /// Takes whatever does not belong to a request with a listener of its own.
    pub listener: Arc<dyn Listener>,
    /// How long core waits for the handshake. A transport only plans its retries by it.
    pub connection_timeout: Duration,
    /// How long core waits for a reply. A transport only plans its retries by it.
    pub request_timeout: Duration,
}

/// What a server said about itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Greeting {
    /// The protocol version in use.
    pub protocol_version: String,
    /// The capabilities that the server declares.
    pub capabilities: Value,
    /// The server's name and version.
    pub server_info: Value,
    /// The server's advice for a model.
    pub instructions: Option<String>,
    /// Whether arguments marked with `x-mcp-header` travel as headers too.
    pub mirrors_arguments: bool,
}

impl Greeting {
    /// Whether the server is one of our own, such as a proxy.
    pub(crate) fn is_from_this_program(&self) -> bool {
        self.server_info["name"] == crate::mcp::implementation()["name"]
    }
}

/// One request to a server.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Request {
    /// The JSON-RPC method.
    pub method: &'static str,
    /// The method's parameters.
    pub params: RawObject,
    /// The capabilities of the client that asks. The stateless protocol sends them each time.
    pub capabilities: Option<Arc<JsonObject>>,
    /// The lowest level of log messages that this client wants.
    pub log_level: Option<LogLevel>,
    /// The `x-mcp-header` names of a tool's arguments, with their values.
    pub mirrored_arguments: Vec<(String, String)>,
    /// Takes what the server sends on this request's own stream, where the transport has one.
    pub listener: Option<Arc<dyn Listener>>,
}

impl Request {
    /// A request on no client's behalf.
    pub fn new(method: &'static str, params: RawObject) -> Self {
        Self {
            method,
            params,
            ..Self::default()
        }
    }
}

/// A server after the handshake. Dropping it ends it as [`Self::close`] does, without the wait.
#[async_trait]
pub trait McpConnection: Send + Sync {
    /// What the server said about itself.
    fn greeting(&self) -> &Greeting;

    /// The HTTP transport that is really in use, which may not be the one that the entry states.
    ///
    /// It is never `Unstated`, and `None` for a connection that is not over HTTP.
    fn http_flavor(&self) -> Option<HttpFlavor> {
        None
    }

    /// The id of the server's process, if this connection has started one.
    fn process_id(&self) -> Option<u32> {
        None
    }

    /// Sends a request and waits for the reply. Dropping the future cancels the request.
    ///
    /// A tool call is never repeated once the server may have acted on it. Fails with `Conflict`
    /// only if the server did not act on the request and wants it on a new connection.
    ///
    /// An error's message may quote the server, uncut. The caller hides the secrets in it.
    async fn request(&self, request: Request) -> Result<Reply>;

    /// Sends a notification, without waiting.
    fn notify(&self, method: &'static str, params: RawObject);

    /// Whether further requests can succeed.
    fn is_open(&self) -> bool;

    /// Completes once [`Self::is_open`] is false. With `None`, core asks that twice a second.
    fn watch_end(&self) -> Option<NextChange> {
        None
    }

    /// Ends the session. For stdio it ends the whole process tree.
    async fn close(&self);
}

/// Starts or dials MCP servers.
#[async_trait]
pub trait McpTransport: Send + Sync {
    /// Connects and shakes hands. Dropping the future ends what it started.
    ///
    /// Fails with `NotFound` if the command of a stdio server does not exist.
    async fn connect(
        &self,
        to: &Endpoint,
        introduction: Introduction,
    ) -> Result<Box<dyn McpConnection>>;

    /// Like [`Self::connect`], for a process that must be confined, with all that it starts.
    ///
    /// Fails with `Unsupported`, and starts nothing, unless every rule can be enforced.
    async fn connect_sandboxed(
        &self,
        _process: &StdioEndpoint,
        _sandbox: &Sandbox,
        _introduction: Introduction,
    ) -> Result<Box<dyn McpConnection>> {
        Err(Error::unsupported("sandboxes"))
    }

    /// Fails as [`Self::connect_sandboxed`] would on a system that cannot enforce a sandbox.
    ///
    /// It starts nothing. A transport has both of these methods, or neither.
    fn check_sandbox(&self) -> Result<()> {
        Err(Error::unsupported("sandboxes"))
    }
}
