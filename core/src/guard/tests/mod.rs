//! Tests of the guards against fake servers.

mod asking;
mod pinning;
mod settings;

use serde_json::{Value, json};

use crate::testing::{World, object, options};
use crate::{GuardReport, RawJson, Result, Runtime};

/// A world whose server `s` has the command `x` and these guards.
fn world_with(guards: Value) -> World {
    World::with_servers(json!({"s": {"command": "x", "openclawMcp": {"guard": guards}}}))
}

async fn change(world: &World, change: Value) -> Result<GuardReport> {
    world.mcp().change_guards("s", &options(change)).await
}

async fn runtime_of(world: &World) -> Runtime {
    world.mcp().runtime(options(json!({}))).await.unwrap()
}

async fn call(runtime: &Runtime, tool: &str) -> Result<RawJson> {
    let name = format!("s__{tool}");
    runtime.call(&name, object(json!({})), None).await
}
