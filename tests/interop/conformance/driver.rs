//! The client that the official conformance suite drives.
//!
//! It is our own runtime, with this program in the roles of the browser and the user.

use std::env;
use std::error::Error;
use std::sync::Arc;

use async_trait::async_trait;
use openclaw_mcp_adapters::Options;
use openclaw_mcp_core::{
    CallListener, Elicitation, ElicitationAnswer, ErrorKind, JsonObject, LoginOptions, OpenClawMcp,
    RawJson, Runtime, RuntimeOptions, ServerDefinition,
};
use serde::Deserialize;
use serde_json::json;

const SERVER: &str = "s";
const MAX_LOGINS: usize = 3;

type Result<T, E = Box<dyn Error>> = std::result::Result<T, E>;

/// What a scenario tells the client in `MCP_CONFORMANCE_CONTEXT`.
#[derive(Default, Deserialize)]
struct Context {
    client_id: Option<String>,
    client_secret: Option<String>,
    #[serde(rename = "toolCalls")]
    tool_calls: Option<Vec<ToolCall>>,
}

#[derive(Clone, Deserialize)]
struct ToolCall {
    name: String,
    #[serde(default)]
    arguments: JsonObject,
}

#[derive(Deserialize)]
struct Resource {
    uri: String,
}

#[derive(Deserialize)]
struct Prompt {
    name: String,
}

/// A user who accepts every form as it is.
struct AcceptingUser;

#[async_trait]
impl CallListener for AcceptingUser {
    async fn elicit(&self, _question: Elicitation) -> ElicitationAnswer {
        ElicitationAnswer::Accept(JsonObject::new())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let context = match env::var("MCP_CONFORMANCE_CONTEXT") {
        Ok(text) => serde_json::from_str(&text)?,
        Err(_) => Context::default(),
    };
    let state = tempfile::tempdir()?;
    let paths = Options::default()
        .state_dir(state.path().to_string_lossy())
        .config_path("");
    let mcp = openclaw_mcp_adapters::open(paths)?;
    mcp.set(SERVER, definition()?).await?;
    let mut options = RuntimeOptions::default();
    options.elicitation = true;
    let runtime = mcp.runtime(options).await?;

    let mut outcome = use_everything(&runtime, &context).await;
    for _ in 0..MAX_LOGINS {
        if let Err(error) = &outcome
            && error.kind() == ErrorKind::Unauthorized
        {
            log_in(&mcp, &context).await?;
            outcome = use_everything(&runtime, &context).await;
        }
    }
    runtime.close().await;
    Ok(outcome?)
}

/// The entry for the scenario's server, whose URL is the last argument.
fn definition() -> Result<ServerDefinition> {
    let mut entry = json!({"url": env::args().next_back(), "transport": "streamable-http"});
    if env::var("MCP_CONFORMANCE_SCENARIO")?.starts_with("auth/") {
        let metadata_url = "https://conformance-test.local/client-metadata.json";
        entry["auth"] = "oauth".into();
        entry["oauth"] = json!({"clientMetadataUrl": metadata_url});
    }
    Ok(ServerDefinition::from_json(&entry.to_string())?)
}

async fn log_in(mcp: &OpenClawMcp, context: &Context) -> Result<()> {
    let mut options = LoginOptions::default();
    options.client_id = context.client_id.clone();
    options.client_secret = context.client_secret.clone();
    let Some(login) = mcp.begin_login(SERVER, &options).await? else {
        return Ok(());
    };
    let browser = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .build()?;
    let page = browser.get(login.authorization_url).send().await?;
    let callback = page.headers().get("location").ok_or("no redirect")?;
    Ok(mcp.complete_login(SERVER, callback.to_str()?, None).await?)
}

/// Makes the scenario's calls, or else one of each tool, and fetches each resource and prompt.
async fn use_everything(runtime: &Runtime, context: &Context) -> openclaw_mcp_core::Result<()> {
    let offered = runtime.inspect(SERVER).await?;
    let mut sample_calls = Vec::new();
    for tool in offered.tools {
        let mut arguments = JsonObject::new();
        for parameter in tool.parameters.into_iter().filter(|one| one.required) {
            let is_number = parameter.types.iter().any(|kind| kind == "number");
            let sample = if is_number { json!(2) } else { json!("text") };
            arguments.insert(parameter.name, sample);
        }
        let name = tool.name;
        sample_calls.push(ToolCall { name, arguments });
    }
    for call in context.tool_calls.clone().unwrap_or(sample_calls) {
        let user = Arc::new(AcceptingUser);
        runtime
            .call_tool(SERVER, &call.name, call.arguments, Some(user))
            .await?;
    }
    for Resource { uri } in offered.resources.iter().filter_map(RawJson::parse) {
        runtime.read_resource(SERVER, &uri).await?;
    }
    for Prompt { name } in offered.prompts.iter().filter_map(RawJson::parse) {
        runtime.get_prompt(SERVER, &name, JsonObject::new()).await?;
    }
    Ok(())
}
