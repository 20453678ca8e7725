//! The page's listeners, which have the same guards as the MCP listener.

use axum::Router;
use axum::serve::ListenerExt;
pub use openclaw_mcp_adapters::guard::{Token, bind, has_own_host, has_own_origin, text_of};
use openclaw_mcp_core::{Error, ErrorKind, Result};
use tokio::net::TcpListener;

/// Answers the listener's connections, until this future is dropped.
pub async fn serve(listener: TcpListener, routes: Router) -> Result<()> {
    let listener = listener.tap_io(|stream| {
        if let Err(cause) = stream.set_nodelay(true) {
            tracing::debug!(%cause, "could not set TCP_NODELAY");
        }
    });
    axum::serve(listener, routes).await.map_err(|cause| {
        let message = format!("The listener failed: {cause}.");
        Error::new(ErrorKind::Unavailable, message)
    })
}
