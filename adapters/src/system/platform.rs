//! Picks the code for this system. `unix.rs` and `windows.rs` offer the same items.

use tokio::io::{AsyncRead, AsyncWrite};

#[cfg(unix)]
pub use super::unix::*;
#[cfg(windows)]
pub use super::windows::*;

/// This process's stdin and stdout.
pub type StandardStreams = (
    Box<dyn AsyncRead + Send + Unpin>,
    Box<dyn AsyncWrite + Send + Unpin>,
);

/// Where they are pipes or sockets, they are served without a hop to another thread for each message.
#[cfg_attr(not(feature = "server"), expect(dead_code))]
pub fn standard_streams() -> StandardStreams {
    if let Some(sockets) = standard_sockets() {
        return sockets;
    }
    let (stdin, stdout) = rmcp::transport::stdio_pipes();
    (Box::new(stdin), Box::new(stdout))
}

/// This system's `platform` and `deviceFamily`, as a Gateway knows them.
#[cfg(feature = "gateway")]
pub(crate) fn gateway_names() -> (&'static str, &'static str) {
    match std::env::consts::OS {
        "macos" => ("darwin", "Mac"),
        "windows" => ("win32", "Windows"),
        "linux" => ("linux", "Linux"),
        other => (other, other),
    }
}
