//! The registry on in-memory ports: nothing is read from this machine, or written to it.

#![expect(clippy::print_stdout, reason = "an example")]

use std::sync::Arc;

use openclaw_mcp_core::ports::Ports;
use openclaw_mcp_core::testing::{FakeClock, FakeHost, MemoryConfigStore};
use openclaw_mcp_core::{Client, OpenClawMcp, ProjectionOptions, Result, ServerDefinition};

const DOCS: &str = r#"{
    "type": "http",
    "url": "https://docs.example/mcp",
    "headers": {"Authorization": "Bearer ${DOCS_TOKEN}"}
}"#;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let mcp = OpenClawMcp::new(Ports::new(
        Arc::new(MemoryConfigStore::default()),
        Arc::new(FakeHost::default()),
        Arc::new(FakeClock::default()),
    ));
    mcp.set("docs", ServerDefinition::from_json(DOCS)?).await?;

    let options = ProjectionOptions::default();
    let projection = mcp.project(Client::Codex, &options).await?;
    print!("{}", projection.config);
    Ok(())
}
