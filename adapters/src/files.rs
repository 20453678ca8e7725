//! Reads and writes a front end's own files with the limits, permissions and errors that ours have.
//!
//! Everything here blocks.

use std::io::{self, Read};
use std::path::Path;

use openclaw_mcp_core::Result;

use crate::system::files::{decode, too_large};
pub use crate::system::files::{failure, read_text, write_private};

/// All of stdin as text, without its byte-order mark. Fails past `max_bytes`.
pub fn read_stdin(max_bytes: u64) -> Result<String> {
    let name = Path::new("stdin");
    let mut bytes = Vec::new();
    io::stdin()
        .take(max_bytes.saturating_add(1))
        .read_to_end(&mut bytes)
        .map_err(|cause| failure("read", name, &cause))?;
    if bytes.len() as u64 > max_bytes {
        return Err(too_large(name, max_bytes));
    }
    decode(name, &bytes)
}
