//! Serves one client on streams that the host reads and writes in chunks.

use async_trait::async_trait;
use openclaw_mcp_adapters::serve_streams;
use openclaw_mcp_core::{McpServer, Result};
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex};

const CHUNK_BYTES: usize = 64 << 10;

/// The host's connection to one client. Chunks need not end where messages do.
#[async_trait]
pub trait HostStreams: Send + Sync {
    /// The client's next bytes, or `None` at their end.
    async fn read(&self) -> Result<Option<Vec<u8>>>;
    /// Sends bytes to the client.
    async fn write(&self, bytes: Vec<u8>) -> Result<()>;
}

pub(crate) async fn serve(server: &McpServer, streams: &dyn HostStreams) -> Result<()> {
    let (to_server, input) = duplex(CHUNK_BYTES);
    let (output, from_server) = duplex(CHUNK_BYTES);
    let serving = async {
        tokio::try_join!(
            serve_streams(server, input, output),
            copy_output(from_server, streams)
        )
    };
    // The last answers are still written after the input has ended.
    tokio::select! {
        outcome = serving => outcome.map(drop),
        Err(error) = copy_input(streams, to_server) => Err(error),
    }
}

async fn copy_input(streams: &dyn HostStreams, mut to_server: DuplexStream) -> Result<()> {
    while let Some(chunk) = streams.read().await? {
        let has_session_ended = to_server.write_all(&chunk).await.is_err();
        if has_session_ended {
            break;
        }
    }
    Ok(())
}

async fn copy_output(mut from_server: DuplexStream, streams: &dyn HostStreams) -> Result<()> {
    let mut buffer = vec![0; CHUNK_BYTES];
    while let Ok(length @ 1..) = from_server.read(&mut buffer).await {
        streams.write(buffer[..length].to_vec()).await?;
    }
    Ok(())
}
