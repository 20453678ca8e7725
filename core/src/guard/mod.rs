//! What protects the user from a server.

pub(crate) mod sandbox;
