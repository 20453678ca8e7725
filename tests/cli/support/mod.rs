//! A scratch home, and the peers that the binary meets there.

mod answers;
pub mod gateway;
mod home;
pub mod http;
pub mod page;
mod peer;
pub mod tls;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use home::{CONFIG, Home, Run};
pub use peer::Peer;
use serde_json::{Value, json};

/// A program that `cargo test` has built beside the binary.
pub fn example(name: &str) -> PathBuf {
    let binary = Path::new(env!("CARGO_BIN_EXE_openclaw-mcp"));
    let path = binary
        .with_file_name("examples")
        .join(name)
        .with_extension(std::env::consts::EXE_EXTENSION);
    assert!(
        path.exists(),
        "build it first, with `cargo build --examples`"
    );
    // A build for Windows that was made elsewhere has a path without a drive.
    std::path::absolute(path).unwrap()
}

/// The definition of the stdio server in `fixture_server.rs`.
pub fn fixture(args: &[&str]) -> Value {
    json!({"command": example("fixture-server"), "args": args})
}

/// Waits for a condition, and fails the test after 30 seconds.
#[track_caller]
pub fn until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !condition() {
        assert!(Instant::now() < deadline, "the condition was never met");
        std::thread::sleep(Duration::from_millis(10));
    }
}
