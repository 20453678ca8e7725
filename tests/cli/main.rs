//! Drives the built binary, each test in a scratch home of its own.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod adding;
mod calling;
mod changing;
mod daemon;
mod global_flags;
mod guards;
mod http_listener;
mod http_servers;
#[cfg(unix)]
mod launching;
mod logging;
mod oauth;
mod proxying;
mod public_api;
mod reading;
mod recording;
mod rust_api;
#[cfg(any(target_os = "linux", target_os = "macos"))]
mod sandbox;
mod secrets;
mod serving;
mod settings_page;
mod starting;
mod stdio_servers;
mod stored;
#[cfg(unix)]
mod stored_secrets;
mod support;
mod surface;
mod syncing;
#[cfg(windows)]
mod windows;
mod writing;
