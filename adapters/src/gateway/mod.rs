//! The WebSocket to a Gateway: dialling, the signed handshake, and frames.

mod connection;
mod dial;
mod handshake;
mod identity;
mod pinning;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use async_trait::async_trait;
use openclaw_mcp_core::Result;
use openclaw_mcp_core::ports::{
    GatewayConnection, GatewayEndpoint, GatewayTransport, Host, Refusal,
};

use self::connection::Socket;
use self::identity::Identity;
use crate::system::blocking;
use crate::tls::TrustedRoots;

pub(crate) struct WebSocketGateway {
    key_path: PathBuf,
    roots: TrustedRoots,
}

impl WebSocketGateway {
    pub(crate) fn new(host: &dyn Host) -> Self {
        Self {
            key_path: host.locations().state_dir.join("openclaw-mcp/device.json"),
            roots: TrustedRoots::of(host),
        }
    }
}

#[async_trait]
impl GatewayTransport for WebSocketGateway {
    async fn connect(
        &self,
        to: &GatewayEndpoint,
    ) -> Result<Result<Box<dyn GatewayConnection>, Refusal>> {
        // The Gateway allows little time for the handshake, so the key is loaded first.
        let path = self.key_path.clone();
        let identity = blocking(move || Identity::load_or_create(&path)).await?;
        let mut socket = Socket::over(dial::dial(to, &self.roots).await?);
        match handshake::perform(&socket, to, &identity).await? {
            Ok(accepted) => {
                socket.accept(accepted.hello, accepted.tick_interval);
                Ok(Ok(Box::new(socket)))
            }
            Err(refusal) => Ok(Err(refusal)),
        }
    }
}
