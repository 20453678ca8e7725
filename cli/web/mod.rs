//! What a browser or an HTTP client reaches.

pub mod guard;
