//! Offers a hosted server on JavaScript's streams, or on HTTP.

use async_trait::async_trait;
use napi::Status;
use napi::bindgen_prelude::{Buffer, Promise};
use napi::threadsafe_function::ThreadsafeFunction;
use openclaw_mcp_adapters::{HttpListener, HttpOptions};
use openclaw_mcp_bindings_shared::{HostStreams, HostedServer};
use openclaw_mcp_core::{Error, ErrorKind, Result, Secret};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use ts_rs::TS;

/// Resolves to the client's next bytes, or to null at their end.
pub type ReadCallback = ThreadsafeFunction<(), Promise<Option<Buffer>>, (), Status, false, true>;
/// Resolves once the bytes are written.
pub type WriteCallback = ThreadsafeFunction<Buffer, Promise<()>, Buffer, Status, false, true>;

pub struct Streams {
    pub read: ReadCallback,
    pub write: WriteCallback,
}

fn stream_failed(cause: napi::Error) -> Error {
    let message = format!("The client's stream failed: {}", cause.reason);
    Error::new(ErrorKind::Unavailable, message)
}

#[async_trait]
impl HostStreams for Streams {
    async fn read(&self) -> Result<Option<Vec<u8>>> {
        let reading = self.read.call_async_catch(()).await;
        let chunk = reading.map_err(stream_failed)?.await;
        Ok(chunk.map_err(stream_failed)?.map(Vec::from))
    }

    async fn write(&self, bytes: Vec<u8>) -> Result<()> {
        let writing = self.write.call_async_catch(bytes.into()).await;
        writing.map_err(stream_failed)?.await.map_err(stream_failed)
    }
}

/// Where to listen, and whom to let in.
#[derive(Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[ts(optional_fields)]
pub struct ListenOptions {
    /// `HOST:PORT`, or only a port, which means loopback. The default is a free port on loopback.
    /// There is no TLS, so put any other address behind a TLS proxy or a private network.
    address: Option<String>,
    /// The bearer token that clients must send. Without it, a random one is made.
    token: Option<String>,
    /// The host names under which clients may reach it, besides `localhost` and IP addresses.
    allowed_hosts: Vec<String>,
}

/// What a client needs to connect.
#[derive(Clone, Serialize, TS)]
pub struct ListenerAddress {
    /// The URL of the MCP endpoint. It speaks HTTP without TLS.
    url: String,
    /// The bearer token.
    token: String,
}

/// A bound port of a hosted server.
pub struct Listener {
    pub address: ListenerAddress,
    server: HostedServer,
    unused: Mutex<Option<HttpListener>>,
}

impl Listener {
    pub async fn bind(server: &HostedServer, given: ListenOptions) -> Result<Self> {
        let mut options = HttpOptions::new(given.address.unwrap_or_else(|| "0".into()));
        options.token = given.token.map(Secret::new);
        options.allowed_hosts = given.allowed_hosts;
        let listener = server.bind(options).await?;
        Ok(Self {
            address: ListenerAddress {
                url: listener.url(),
                token: listener.token().expose().into(),
            },
            server: server.clone(),
            unused: Mutex::new(Some(listener)),
        })
    }

    /// Dropping the future frees the port.
    pub async fn serve(&self) -> Result<()> {
        let Some(listener) = self.unused.lock().await.take() else {
            let message = "This listener has been used already.";
            return Err(Error::new(ErrorKind::InvalidInput, message));
        };
        self.server.serve_http(listener).await
    }
}
