//! Reads and edits `mcp.servers`.

mod list;

pub use list::{ListedServer, Listing, Secrets};
