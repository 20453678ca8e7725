use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use async_trait::async_trait;
use serde_json::{Value, json};

use super::pass;
use crate::base::sync::{Guarded, OnDrop};
use crate::ports::{
    Challenge, Endpoint, Greeting, Introduction, McpConnection, McpTransport, Reply, Request,
    RpcError,
};
use crate::{Error, ErrorKind, RawJson, RawObject, Result};

/// MCP servers, each known by its command or URL. Any other cannot be reached.
#[derive(Default)]
pub struct FakeServers(Guarded<HashMap<String, Arc<Guarded<FakeServer>>>>);

/// Whatever tool is called, its arguments say what happens: `ms` takes that long, `steps` does so that often with
/// progress, `ask` elicits, `crash` ends the connection, `needs_scope` challenges the token and `fail` is a tool error.
/// The result's `structuredContent` tells what the server saw.
#[derive(Default)]
pub struct FakeServer {
    pub tools: Vec<Value>,
    /// The results of other methods.
    pub answers: HashMap<&'static str, Value>,
    pub start_ms: u64,
    /// How long those take.
    pub answer_ms: u64,
    pub is_down: bool,
    pub starts: usize,
    /// The tools that were called, with `cancelled` after one that was.
    pub calls: Vec<String>,
    pub methods: Vec<&'static str>,
    links: Vec<Weak<Link>>,
}

struct Link {
    introduction: Introduction,
    is_open: AtomicBool,
}

struct Connection {
    server: Arc<Guarded<FakeServer>>,
    address: String,
    greeting: Greeting,
    link: Arc<Link>,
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
        self.0.lock().insert(address.into(), server.clone());
        server
    }
}

impl FakeServer {
    /// How core introduced itself on each connection that is open.
    pub fn clients(&self) -> Vec<Introduction> {
        let open = self
            .links
            .iter()
            .filter_map(Weak::upgrade)
            .filter(|link| link.is_open.load(Ordering::Relaxed));
        open.map(|link| link.introduction.clone()).collect()
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.clients()
            .iter()
            .for_each(|client| client.listener.notified(method, RawObject::of(&params)));
    }
}

#[async_trait]
impl McpTransport for FakeServers {
    async fn connect(
        &self,
        to: &Endpoint,
        introduction: Introduction,
    ) -> Result<Box<dyn McpConnection>> {
        let address = match to {
            Endpoint::Stdio(process) => process.command.expose(),
            Endpoint::Http(http) => http.url.expose(),
        };
        let down = || Error::new(ErrorKind::Unavailable, "It is down.");
        let server = self.0.lock().get(address).cloned().ok_or_else(down)?;
        server.lock().starts += 1;
        let start_ms = server.lock().start_ms;
        pass(start_ms).await;
        let (mut state, link) = (
            server.lock(),
            Arc::new(Link {
                introduction,
                is_open: true.into(),
            }),
        );
        if state.is_down {
            return Err(down());
        }
        state.links.push(Arc::downgrade(&link));
        let offered = state
            .answers
            .keys()
            .filter_map(|method| method.split('/').next())
            .chain(["tools"]);
        let greeting = Greeting {
            capabilities: offered.map(|name| (name, json!({}))).collect(),
            ..Greeting::default()
        };
        Ok(Box::new(Connection {
            server: server.clone(),
            address: address.into(),
            greeting,
            link,
        }))
    }
}

impl Connection {
    async fn call(&self, params: &Value) -> Result<RawJson> {
        let (
            arguments,
            Introduction {
                listener, bearer, ..
            },
        ) = (&params["arguments"], &self.link.introduction);
        let mut seen =
            json!({"server": self.address, "tool": params["name"], "arguments": arguments});
        if let Some(bearer) = bearer {
            let token = bearer.token().await?;
            if let Some(scope) = arguments["needs_scope"].as_str() {
                let challenge = Challenge {
                    lacks_scope: true,
                    scope: Some(scope.into()),
                    ..Challenge::default()
                };
                bearer.rejected(&token, &challenge).await?;
            }
            seen["token"] = token.expose().into();
        }
        self.server
            .lock()
            .calls
            .push(params["name"].as_str().unwrap().into());
        let cancelled = OnDrop::new(|| self.server.lock().calls.push("cancelled".into()));
        for step in 1..=arguments["steps"].as_u64().unwrap_or(1) {
            pass(arguments["ms"].as_u64().unwrap_or(0)).await;
            if arguments["steps"].is_u64() {
                let progress =
                    json!({"progressToken": params["_meta"]["progressToken"], "progress": step});
                listener.notified("notifications/progress", RawObject::of(&progress));
            }
        }
        if let Some(message) = arguments.get("ask") {
            seen["answer"] = json!(
                listener
                    .asked(
                        "elicitation/create",
                        RawObject::of(&json!({"message": message}))
                    )
                    .await
                    .ok()
            );
        }
        cancelled.disarm();
        if arguments["crash"] == true {
            self.close().await;
            return Err(Error::new(ErrorKind::Unavailable, "It crashed."));
        }
        Ok(
            json!({"content": [], "structuredContent": seen, "isError": arguments["fail"] == true})
                .into(),
        )
    }
}

#[async_trait]
impl McpConnection for Connection {
    fn greeting(&self) -> &Greeting {
        &self.greeting
    }

    async fn request(&self, Request { method, params, .. }: Request) -> Result<Reply> {
        if method == "tools/call" {
            return self.call(&json!(params)).await.map(Ok);
        }
        let answer_ms = self.server.lock().answer_ms;
        pass(if method == "tools/list" { 0 } else { answer_ms }).await;
        let mut server = self.server.lock();
        server.methods.push(method);
        let answer = if method == "tools/list" {
            Some(json!({"tools": server.tools}))
        } else {
            server.answers.get(method).cloned()
        };
        Ok(answer
            .map(Into::into)
            .ok_or_else(|| RpcError::unknown_method(method)))
    }

    fn notify(&self, _method: &'static str, _params: RawObject) {}

    fn is_open(&self) -> bool {
        self.link.is_open.load(Ordering::Relaxed)
    }

    async fn close(&self) {
        self.link.is_open.store(false, Ordering::Relaxed);
    }
}
