//! Drives the built binary, each test in a scratch home of its own.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod home;
mod reading;
