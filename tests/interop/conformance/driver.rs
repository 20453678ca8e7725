//! The client that the official conformance suite drives: our own runtime, with this program as browser and user.

use std::env;
use std::error::Error;
use std::sync::Arc;

use async_trait::async_trait;
use openclaw_mcp_adapters::Options;
use openclaw_mcp_core::{
    CallListener, Elicitation, ElicitationAnswer, ErrorKind, JsonObject, LoginOptions, OpenClawMcp,
    Runtime, RuntimeOptions, ServerDefinition,
};
use serde_json::{Value, json};

const SERVER: &str = "s";
const MAX_LOGINS: usize = 3;

struct Agreeable;

#[async_trait]
impl CallListener for Agreeable {
    async fn elicit(&self, _question: Elicitation) -> ElicitationAnswer {
        ElicitationAnswer::Accept(JsonObject::new())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let context: Value =
        serde_json::from_str(&env::var("MCP_CONFORMANCE_CONTEXT").unwrap_or_default())
            .unwrap_or_default();
    let mut definition = json!({"url": env::args().next_back(), "transport": "streamable-http"});
    if env::var("MCP_CONFORMANCE_SCENARIO")?.starts_with("auth/") {
        definition["auth"] = "oauth".into();
        definition["oauth"] =
            json!({"clientMetadataUrl": "https://conformance-test.local/client-metadata.json"});
    }
    let state = tempfile::tempdir()?;
    let mcp = openclaw_mcp_adapters::open(
        Options::default()
            .state_dir(state.path().to_string_lossy())
            .config_path(""),
    )?;
    mcp.set(
        SERVER,
        ServerDefinition::from_json(&definition.to_string())?,
    )
    .await?;
    let mut options = RuntimeOptions::default();
    options.elicitation = true;
    let runtime = mcp.runtime(options).await?;

    let mut outcome = use_everything(&runtime, &context).await;
    for _ in 0..MAX_LOGINS {
        if outcome
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::Unauthorized)
        {
            log_in(&mcp, &context).await?;
            outcome = use_everything(&runtime, &context).await;
        }
    }
    runtime.close().await;
    Ok(outcome?)
}

async fn log_in(mcp: &OpenClawMcp, context: &Value) -> Result<(), Box<dyn Error>> {
    let mut options = LoginOptions::default();
    [options.client_id, options.client_secret] =
        ["client_id", "client_secret"].map(|key| context[key].as_str().map(Into::into));
    let Some(login) = mcp.begin_login(SERVER, &options).await? else {
        return Ok(());
    };
    let browser = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .build()?;
    let page = browser.get(login.authorization_url).send().await?;
    Ok(mcp
        .complete_login(
            SERVER,
            page.headers()
                .get("location")
                .ok_or("no redirect")?
                .to_str()?,
            None,
        )
        .await?)
}

/// Makes the calls that the scenario names, or else one of each tool, and fetches each resource and prompt.
async fn use_everything(runtime: &Runtime, context: &Value) -> openclaw_mcp_core::Result<()> {
    let offered = runtime.inspect(SERVER).await?;
    let sample = |types: &[String]| {
        if types.iter().any(|kind| kind == "number") {
            json!(2)
        } else {
            json!("text")
        }
    };
    let calls = offered.tools.iter().map(|tool| {
        let required = tool.parameters.iter().filter(|parameter| parameter.required);
        json!({"name": tool.name, "arguments": required.map(|parameter| (&parameter.name, sample(&parameter.types))).collect::<Value>()})
    });
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    for call in context["toolCalls"]
        .as_array()
        .cloned()
        .unwrap_or_else(|| calls.collect())
    {
        runtime
            .call_tool(
                SERVER,
                &text(&call["name"]),
                call["arguments"].as_object().cloned().unwrap_or_default(),
                Some(Arc::new(Agreeable)),
            )
            .await?;
    }
    for resource in offered.resources {
        runtime
            .read_resource(SERVER, &text(&resource.to_value()["uri"]))
            .await?;
    }
    for prompt in offered.prompts {
        runtime
            .get_prompt(SERVER, &text(&prompt.to_value()["name"]), JsonObject::new())
            .await?;
    }
    Ok(())
}
