//! What we offer as an MCP server, whatever carries it.

pub mod proxy;
