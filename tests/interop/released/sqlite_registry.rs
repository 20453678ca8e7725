//! Adds a server to a registry in SQLite, as an app does, and prints all servers.
//!
//!     sqlite-registry DATABASE NAME JSON
//!
//! The suite builds it against the last release too, so it uses only the released API.
#![expect(clippy::print_stdout, reason = "the suite reads the output")]

use std::sync::Arc;

use openclaw_mcp_adapters::{Options, SqliteConfigStore};
use openclaw_mcp_core::{OpenClawMcp, Secrets, ServerDefinition};
use serde_json::{Map, Value};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, database, name, json] = arguments.as_slice() else {
        return Err("Give a database, a name and a definition.".into());
    };
    let mut ports = openclaw_mcp_adapters::ports(Options::default())?;
    ports.config = Arc::new(SqliteConfigStore::new(database));
    let mcp = OpenClawMcp::new(ports);
    mcp.set(name, ServerDefinition::from_json(json)?).await?;

    let mut servers = Map::new();
    for server in mcp.status().await?.servers {
        let definition = mcp.show(&server.name, Secrets::Revealed).await?;
        servers.insert(server.name, definition.into());
    }
    println!("{}", Value::Object(servers));
    Ok(())
}
