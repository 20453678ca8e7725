//! What every other folder builds on: errors, secrets, raw JSON, text and masking.

pub(crate) mod action;
pub mod backoff;
pub(crate) mod digest;
pub(crate) mod error;
pub(crate) mod json;
pub(crate) mod locations;
pub mod long_work;
pub mod network;
pub(crate) mod network_settings;
mod profile;
pub(crate) mod redact;
pub(crate) mod secret;
pub mod sync;
pub mod text;
pub(crate) mod tolerant;
