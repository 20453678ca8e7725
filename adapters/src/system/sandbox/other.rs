//! The remaining systems have no sandbox here, so a server that needs one does not start.

use std::path::Path;

use openclaw_mcp_core::Result;
use openclaw_mcp_core::ports::Sandbox;
use tokio::process::Command;

const REASON: &str = "there is one only for 64-bit Linux and for macOS";

pub(super) fn check() -> Result<()> {
    Err(super::unenforceable(REASON))
}

pub(super) fn confined_command(_program: &Path, _sandbox: &Sandbox) -> Result<Command> {
    Err(super::unenforceable(REASON))
}
