//! The ports of `openclaw-mcp-core`, implemented for real files, processes and sockets.
//!
//! [`open`] gives a handle on the same files that OpenClaw uses. To replace a port, take [`ports`], change the field
//! and pass the result to `OpenClawMcp::new`. Every call needs a tokio runtime.
//!
//! ```
//! use openclaw_mcp_adapters::{Options, open};
//! use openclaw_mcp_core::ServerDefinition;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let home = tempfile::tempdir()?;
//! let mcp = open(Options::default().state_dir(home.path().to_string_lossy()).variable("OPENCLAW_CONFIG_PATH", ""))?;
//! mcp.set("docs", ServerDefinition::from_json(r#"{"url": "https://docs.example/mcp"}"#)?).await?;
//! assert_eq!(mcp.status().await?.servers[0].name, "docs");
//! # Ok(())
//! # }
//! ```

mod compose;
mod config_file;
#[cfg(feature = "gateway")]
mod gateway;
#[cfg(feature = "http")]
mod http;
mod mcp;
#[cfg(feature = "http")]
mod oauth;
#[cfg(feature = "sqlite")]
mod sqlite;
#[cfg(any(feature = "http", feature = "gateway"))]
mod tls;

// Shared with the command line, and not covered by the stability promise.
#[doc(hidden)]
pub mod system;
#[doc(hidden)]
pub use mcp::wire;

pub use compose::{Options, open, ports};
#[cfg(feature = "server")]
pub use mcp::server::{CallLog, HttpListener, HttpOptions, guard, serve_stdio, serve_streams};
#[cfg(feature = "sqlite")]
pub use sqlite::SqliteConfigStore;
