//! The ports of `openclaw-mcp-core`, implemented for real files, processes and sockets.
//!
//! [`open`] gives a handle on the same files that OpenClaw uses. To replace a port, take [`ports`],
//! change the field and pass the result to `OpenClawMcp::new`. Every call needs a tokio runtime.
//!
//! ```
//! use openclaw_mcp_adapters::{Options, open};
//! use openclaw_mcp_core::ServerDefinition;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let home = tempfile::tempdir()?;
//! let options = Options::default()
//!     .state_dir(home.path().to_string_lossy())
//!     .config_path(home.path().join("openclaw.json").to_string_lossy());
//! let mcp = open(options)?;
//!
//! let docs = ServerDefinition::from_json(r#"{"url": "https://docs.example/mcp"}"#)?;
//! mcp.set("docs", docs).await?;
//! assert_eq!(mcp.status().await?.servers[0].name, "docs");
//! # Ok(())
//! # }
//! ```

mod approvals;
mod compose;
mod config_file;
#[cfg(feature = "daemon")]
pub mod daemon;
pub mod files;
#[cfg(feature = "gateway")]
mod gateway;
#[cfg(feature = "http")]
mod http;
#[cfg(feature = "http")]
mod index;
mod mcp;
#[cfg(feature = "http")]
mod oauth;
pub mod reload;
#[cfg(feature = "sqlite")]
mod sqlite;
mod system;
#[cfg(any(feature = "http", feature = "gateway"))]
mod tls;

pub mod process {
    //! What a program needs to stop cleanly, and to run another program in its place.

    #[cfg(feature = "stdio")]
    pub use crate::system::run_in_foreground;
    pub use crate::system::{
        Overlay, has_desktop, is_closed_pipe, logins_settled, return_large_buffers,
        termination_requested,
    };
}

/// What our own benchmarks and fuzz targets need. It may change in any release.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "daemon")]
    pub use crate::daemon::server::serve_connection;
    pub use crate::mcp::wire;
}

pub use compose::{Options, open, ports};
#[cfg(feature = "server")]
pub use mcp::server::{CallLog, HttpListener, HttpOptions, guard, serve_stdio, serve_streams};
pub use mcp::wire::MAX_MESSAGE_BYTES;
#[cfg(feature = "sqlite")]
pub use sqlite::SqliteConfigStore;
#[cfg(all(target_os = "android", any(feature = "http", feature = "gateway")))]
pub use tls::android::init_android_tls;
