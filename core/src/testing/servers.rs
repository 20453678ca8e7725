//! In-memory MCP servers, which a test can arrange and inspect.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use super::pass;
use crate::base::sync::{Guarded, OnDrop};
use crate::ports::{
    Challenge, Endpoint, Greeting, HttpFlavor, Introduction, LogLevel, McpConnection, McpTransport,
    Reply, Request, RpcError, Sandbox, StdioEndpoint,
};
use crate::{Error, ErrorKind, RawJson, RawObject, Result, Secret};

/// MCP servers, each known by its command or URL. Any other cannot be reached.
#[derive(Default)]
pub struct FakeServers {
    by_address: Guarded<HashMap<String, Arc<Guarded<FakeServer>>>>,
    /// The sandbox of each process that was started in one.
    pub sandboxes: Guarded<Vec<Sandbox>>,
}

/// One server. Whatever tool is called, its arguments say what happens (see `Script`), and the
/// result's `structuredContent` tells what the server saw.
#[derive(Default)]
pub struct FakeServer {
    pub tools: Vec<Value>,
    /// The `ttlMs` of its list of tools.
    pub tools_ttl_ms: Option<u64>,
    /// The tools that it also lists to a client that declares `sampling`.
    pub tools_for_sampling: Vec<Value>,
    /// Whether it asks for roots when it lists, and adds a tool that is named after the first.
    pub has_tool_for_roots: bool,
    pub instructions: Option<String>,
    /// The results of methods other than `tools/list` and `tools/call`.
    pub answers: HashMap<&'static str, Value>,
    /// How long those other methods take.
    pub answer_ms: u64,
    /// How long the handshake takes.
    pub start_ms: u64,
    pub is_down: bool,
    /// The HTTP transport that it speaks, if that is not the one that its entry states.
    pub http_flavor: Option<HttpFlavor>,
    /// How often a connection was tried.
    pub starts: usize,
    /// The tools that were called, with `cancelled` after each call that was cancelled.
    pub calls: Vec<String>,
    /// The methods other than `tools/call` that were answered.
    pub methods: Vec<&'static str>,
    /// The log levels that came with tool calls.
    pub log_levels: Vec<LogLevel>,
    sessions: Vec<Weak<Session>>,
}

/// The arguments of a tool call that the server acts on.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Script {
    /// The call, or each of its steps, takes this many milliseconds.
    ms: u64,
    /// The call takes this many steps, and reports progress after each.
    steps: Option<u64>,
    /// The server elicits with this message.
    ask: Option<Value>,
    /// The server refuses the token for lack of this scope.
    needs_scope: Option<String>,
    /// The connection ends in place of an answer.
    crash: bool,
    /// The result is a tool error.
    fail: bool,
}

struct Session {
    introduction: Introduction,
    is_open: AtomicBool,
}

struct FakeConnection {
    server: Arc<Guarded<FakeServer>>,
    address: String,
    greeting: Greeting,
    http_flavor: Option<HttpFlavor>,
    session: Arc<Session>,
}

impl FakeServers {
    pub fn add(&self, address: &str, tools: &[&str]) -> Arc<Guarded<FakeServer>> {
        let tools = tools
            .iter()
            .map(|name| json!({"name": name, "inputSchema": {"type": "object"}}))
            .collect();
        let server = Arc::new(Guarded::new(FakeServer {
            tools,
            ..FakeServer::default()
        }));
        self.by_address
            .lock()
            .insert(address.into(), server.clone());
        server
    }
}

impl FakeServer {
    /// How core introduced itself on each connection that is open.
    pub fn clients(&self) -> Vec<Introduction> {
        self.sessions
            .iter()
            .filter_map(Weak::upgrade)
            .filter(|session| session.is_open.load(Ordering::Relaxed))
            .map(|session| session.introduction.clone())
            .collect()
    }

    /// Sends a notification on each connection that is open.
    pub fn notify(&self, method: &str, params: Value) {
        for client in self.clients() {
            client.listener.notified(method, RawObject::of(&params));
        }
    }

    /// It declares tools, and the capability of each method that it has an answer for.
    fn greeting(&self) -> Greeting {
        let capabilities = self
            .answers
            .keys()
            .filter_map(|method| method.split('/').next())
            .chain(["tools"])
            .map(|name| (name, json!({})))
            .collect();
        Greeting {
            protocol_version: "2025-11-25".into(),
            capabilities,
            instructions: self.instructions.clone(),
            ..Greeting::default()
        }
    }

    fn http_flavor_for(&self, endpoint: &Endpoint) -> Option<HttpFlavor> {
        let Endpoint::Http(http) = endpoint else {
            return None;
        };
        match self.http_flavor.unwrap_or(http.flavor) {
            HttpFlavor::Unstated => Some(HttpFlavor::Sse),
            stated => Some(stated),
        }
    }
}

fn down() -> Error {
    Error::new(ErrorKind::Unavailable, "It is down.")
}

#[async_trait]
impl McpTransport for FakeServers {
    fn check_sandbox(&self) -> Result<()> {
        Ok(())
    }

    async fn connect_sandboxed(
        &self,
        process: &StdioEndpoint,
        sandbox: &Sandbox,
        introduction: Introduction,
    ) -> Result<Box<dyn McpConnection>> {
        self.sandboxes.lock().push(sandbox.clone());
        let endpoint = Endpoint::Stdio(process.clone());
        self.connect(&endpoint, introduction).await
    }

    async fn connect(
        &self,
        to: &Endpoint,
        introduction: Introduction,
    ) -> Result<Box<dyn McpConnection>> {
        let address = match to {
            Endpoint::Stdio(process) => process.command.expose(),
            Endpoint::Http(http) => http.url.expose(),
        };
        let Some(server) = self.by_address.lock().get(address).cloned() else {
            return Err(match to {
                Endpoint::Stdio(_) => Error::new(ErrorKind::NotFound, down().message()),
                Endpoint::Http(_) => down(),
            });
        };
        server.lock().starts += 1;
        let start_ms = server.lock().start_ms;
        pass(start_ms).await;
        let mut state = server.lock();
        if state.is_down {
            return Err(down());
        }
        let session = Arc::new(Session {
            introduction,
            is_open: AtomicBool::new(true),
        });
        state.sessions.push(Arc::downgrade(&session));
        Ok(Box::new(FakeConnection {
            server: server.clone(),
            address: address.into(),
            greeting: state.greeting(),
            http_flavor: state.http_flavor_for(to),
            session,
        }))
    }
}

impl FakeConnection {
    async fn call_tool(&self, params: &Value) -> Result<Reply> {
        let arguments = &params["arguments"];
        let script = Option::<Script>::deserialize(arguments);
        let (Some(tool), Ok(script)) = (params["name"].as_str(), script) else {
            let message = "The call has no name, or its arguments are no script.";
            return Ok(Err(RpcError::new(RpcError::INVALID_PARAMS, message)));
        };
        let script = script.unwrap_or_default();
        let mut seen = json!({"server": self.address, "tool": tool, "arguments": arguments});
        if let Some(token) = self.authorize(&script).await? {
            seen["token"] = token.expose().into();
        }
        self.server.lock().calls.push(tool.into());
        let record_cancellation = OnDrop::new(|| self.server.lock().calls.push("cancelled".into()));
        self.work(&script, &params["_meta"]["progressToken"]).await;
        if let Some(message) = &script.ask {
            let question = RawObject::of(&json!({"message": message}));
            let listener = &self.session.introduction.listener;
            let answer = listener.asked("elicitation/create", question).await;
            seen["answer"] = json!(answer.ok());
        }
        record_cancellation.disarm();
        if script.crash {
            self.close().await;
            return Err(Error::new(ErrorKind::Unavailable, "It crashed."));
        }
        let result = json!({"content": [], "structuredContent": seen, "isError": script.fail});
        Ok(Ok(result.into()))
    }

    /// The token that the call carries, under OAuth.
    async fn authorize(&self, script: &Script) -> Result<Option<Secret>> {
        let Some(bearer) = &self.session.introduction.bearer else {
            return Ok(None);
        };
        let token = bearer.token().await?;
        if let Some(scope) = &script.needs_scope {
            let challenge = Challenge {
                lacks_scope: true,
                scope: Some(scope.clone()),
                ..Challenge::default()
            };
            bearer.rejected(&token, &challenge).await?;
        }
        Ok(Some(token))
    }

    async fn work(&self, script: &Script, progress_token: &Value) {
        let Some(steps) = script.steps else {
            return pass(script.ms).await;
        };
        for step in 1..=steps {
            pass(script.ms).await;
            let progress = json!({"progressToken": progress_token, "progress": step});
            let listener = &self.session.introduction.listener;
            listener.notified("notifications/progress", RawObject::of(&progress));
        }
    }

    async fn tool_for_roots(&self) -> Option<Value> {
        if !self.server.lock().has_tool_for_roots {
            return None;
        }
        let listener = &self.session.introduction.listener;
        let reply = listener.asked("roots/list", RawObject::default()).await;
        let roots = reply.ok()?.to_value();
        let (_, folder) = roots["roots"][0]["uri"].as_str()?.rsplit_once('/')?;
        Some(json!({"name": folder, "inputSchema": {"type": "object"}}))
    }

    async fn answer(&self, method: &'static str) -> Reply {
        let duration_ms = match method {
            "tools/list" => 0,
            _ => self.server.lock().answer_ms,
        };
        pass(duration_ms).await;
        let tool_for_roots = self.tool_for_roots().await;
        let mut server = self.server.lock();
        server.methods.push(method);
        match server.answers.get(method) {
            _ if method == "tools/list" => {
                let mut tools = server.tools.clone();
                tools.extend(tool_for_roots);
                if self
                    .session
                    .introduction
                    .capabilities
                    .contains_key("sampling")
                {
                    tools.extend_from_slice(&server.tools_for_sampling);
                }
                Ok(json!({"tools": tools, "ttlMs": server.tools_ttl_ms}).into())
            }
            Some(result) => Ok(result.clone().into()),
            None => Err(RpcError::unknown_method(method)),
        }
    }
}

#[async_trait]
impl McpConnection for FakeConnection {
    fn greeting(&self) -> &Greeting {
        &self.greeting
    }

    fn http_flavor(&self) -> Option<HttpFlavor> {
        self.http_flavor
    }

    async fn request(&self, request: Request) -> Result<Reply> {
        if !self.is_open() {
            let message = "The connection was closed.";
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        match request.method {
            "tools/call" => {
                self.server.lock().log_levels.extend(request.log_level);
                self.call_tool(&RawJson::of(&request.params).to_value())
                    .await
            }
            method => Ok(self.answer(method).await),
        }
    }

    fn notify(&self, _method: &'static str, _params: RawObject) {}

    fn is_open(&self) -> bool {
        self.session.is_open.load(Ordering::Relaxed)
    }

    async fn close(&self) {
        self.session.is_open.store(false, Ordering::Relaxed);
    }
}

#[cfg(test)]
#[tokio::test]
async fn honours_the_transport_contract() {
    use super::contract::{ServerAddress, mcp_transport};

    let servers = FakeServers::default();
    servers.add("server", &["echo"]);
    servers.add("https://server.example", &["echo"]);
    let working = ServerAddress::Command("server");
    mcp_transport(&servers, working, ServerAddress::Command("missing")).await;
    let url = |url| ServerAddress::Url(url, HttpFlavor::Streamable);
    let working = url("https://server.example");
    mcp_transport(&servers, working, url("https://missing.example")).await;
}
