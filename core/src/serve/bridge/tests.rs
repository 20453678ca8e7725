//! The bridge's tools and notices, as a client of the MCP server sees them.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::BridgeServerOptions;
use crate::base::sync::Guarded;
use crate::serve::ServerObserver;
use crate::serve::transport::{QueuedMessage, StreamSession};
use crate::testing::{Inbound, World, options, pass};

const SHARED: &str = Inbound::SHARED_SESSION;

#[derive(Default)]
struct Warnings {
    texts: Guarded<Vec<String>>,
}

impl ServerObserver for Warnings {
    fn warning(&self, text: &str) {
        self.texts.lock().push(text.into());
    }
}

struct Client {
    session: StreamSession,
    outgoing: mpsc::Receiver<QueuedMessage>,
    warnings: Arc<Warnings>,
}

fn server_options(bridge: Value) -> BridgeServerOptions {
    BridgeServerOptions {
        bridge: options(bridge),
        claude_channel: true,
        ..BridgeServerOptions::default()
    }
}

impl Client {
    async fn connect(world: &World, options: BridgeServerOptions) -> Self {
        let warnings = Arc::new(Warnings::default());
        let mcp = world.mcp();
        let server = mcp.bridge_server(options, warnings.clone()).await.unwrap();
        tokio::spawn(server.run());
        let opened = StreamSession::open(&server).unwrap();
        tokio::spawn(opened.task);
        let mut client = Self {
            session: opened.session,
            outgoing: opened.outgoing,
            warnings,
        };
        client.request("initialize", json!({})).await;
        client.notify("notifications/initialized", json!({})).await;
        pass(20).await;
        client
    }

    async fn send(&self, message: Value) {
        for message in self.session.parse(&message.to_string()) {
            if let Some(task) = self.session.receive(message).await {
                tokio::spawn(task);
            }
        }
    }

    async fn notify(&self, method: &str, params: Value) {
        let message = json!({"jsonrpc": "2.0", "method": method, "params": params});
        self.send(message).await;
    }

    /// The next message that passes the test. Those before it are dropped.
    async fn next(&mut self, test: impl Fn(&Value) -> bool) -> Value {
        loop {
            let text = timeout(Duration::from_secs(60), self.outgoing.recv()).await;
            let message = serde_json::from_slice(text.unwrap().unwrap().as_ref()).unwrap();
            if test(&message) {
                return message;
            }
        }
    }

    async fn request(&mut self, method: &str, params: Value) -> Value {
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        self.send(message).await;
        self.next(|message| message["id"] == 1).await["result"].take()
    }

    async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let params = json!({"name": tool, "arguments": arguments});
        self.request("tools/call", params).await
    }

    async fn next_push(&mut self) -> Value {
        let is_push = |message: &Value| message["method"] == "notifications/claude/channel";
        self.next(is_push).await["params"].take()
    }
}

/// The data in a result's text block.
fn shown(result: &Value) -> Value {
    serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_notice_names_the_messages_own_chat_and_never_anothers() {
    let world = World::default();
    let mut client = Client::connect(&world, server_options(json!({}))).await;
    world.gateway.receive(Inbound::direct("telegram", "2", "x"));
    for channel in ["telegram", "matrix"] {
        world.gateway.receive(Inbound {
            keeps_route: true,
            ..Inbound::direct(channel, "1", "x")
        });
    }
    for (channel, to) in [
        ("telegram", "telegram:2"),
        ("telegram", "telegram:1"),
        ("matrix", ""),
    ] {
        let push = client.next_push().await;
        assert_eq!(push["meta"]["channel"], channel);
        assert_eq!(push["meta"]["to"], to);
        assert_eq!(push["meta"]["session_key"], SHARED);
    }
}

#[tokio::test(start_paused = true)]
async fn twenty_compact_events_or_messages_take_at_most_6000_bytes() {
    let world = World::default();
    let options = BridgeServerOptions {
        compact: true,
        ..server_options(json!({}))
    };
    let mut client = Client::connect(&world, options).await;
    for number in 0..20 {
        let text = format!("short message {number}");
        let message = Inbound::direct("telegram", "1234567890", &text);
        world.gateway.receive(message);
    }
    pass(1).await;
    for (tool, list) in [("events_poll", "events"), ("messages_read", "messages")] {
        let compact = client.call(tool, json!({"session_key": SHARED})).await;
        assert!(compact.to_string().len() <= 6000, "{tool}");
        let text = compact["content"][0]["text"].as_str().unwrap();
        assert_eq!(text.matches("short message").count(), 20);
        let last = &compact["structuredContent"][list][19];
        assert_eq!(last["text"], "short message 19");
        assert_eq!(last["to"], "telegram:1234567890");

        let arguments = json!({"session_key": SHARED, "detail": "full"});
        let full = client.call(tool, arguments).await;
        assert!(full.to_string().len() > 6000, "{tool}");
        assert_eq!(full["structuredContent"], shown(&full));
    }
}

#[tokio::test(start_paused = true)]
async fn a_cursor_of_an_earlier_run_gets_a_warning_and_the_cursor_to_go_on_from() {
    let world = World::default();
    let mut client = Client::connect(&world, server_options(json!({}))).await;
    for tool in ["events_poll", "events_wait"] {
        let data = shown(&client.call(tool, json!({"after_cursor": 10})).await);
        assert!(data["warning"].as_str().unwrap().contains("this run"));
        assert_eq!(data["cursor"], 0);
    }
}

#[tokio::test(start_paused = true)]
async fn a_files_content_comes_once_as_a_block_of_its_kind() {
    let world = World::default();
    let id = world.gateway.receive(Inbound {
        media: vec![json!({"path": "/w/a", "workspaceDir": "/w"})],
        ..Inbound::direct("telegram", "1", "a file")
    });
    let mut client = Client::connect(&world, server_options(json!({}))).await;
    let image = json!({"mimeType": "image/png", "encoding": "base64", "content": "AAAA"});
    let image_block = json!({"type": "image", "data": "AAAA", "mimeType": "image/png"});
    let note = json!({"mimeType": "text/plain", "encoding": "utf8", "content": "héllo"});
    let note_block = json!({"type": "text", "text": "héllo"});
    for (file, block) in [(image, image_block), (note, note_block)] {
        let answer = json!({"file": file});
        world.gateway.answer_with("agents.workspace.get", answer);
        let arguments = json!({"session_key": SHARED, "message_id": id, "include_content": true});
        let result = client.call("attachments_fetch", arguments).await;
        assert_eq!(result["content"][1], block);
        let described = json!([{"contentType": file["mimeType"]}]);
        assert_eq!(result["structuredContent"]["files"], described);
    }
}

#[tokio::test(start_paused = true)]
async fn a_tool_that_reaches_further_is_offered_only_where_it_is_allowed() {
    let both_but_read_only = json!({"allowNewChats": true, "allowAgent": true, "readOnly": true});
    for (settings, expected, warnings) in [
        (json!({}), vec![], 0),
        (
            json!({"allowNewChats": true}),
            vec!["conversation_start"],
            0,
        ),
        (json!({"allowAgent": true}), vec!["agent_ask"], 0),
        (both_but_read_only, vec![], 2),
    ] {
        let mut client = Client::connect(&World::default(), server_options(settings)).await;
        let listed = client.request("tools/list", json!({})).await;
        let tools = listed["tools"].as_array().unwrap().iter();
        let mut names: Vec<_> = tools.map(|tool| tool["name"].as_str().unwrap()).collect();
        names.retain(|name| ["conversation_start", "agent_ask"].contains(name));
        assert_eq!(names, expected);
        assert_eq!(client.warnings.texts.lock().len(), warnings);
    }
}

#[tokio::test(start_paused = true)]
async fn a_prompt_that_cannot_be_sent_is_reported_and_can_still_be_answered() {
    let world = World::default();
    let options = server_options(json!({"permissionChat": "telegram:1"}));
    let mut client = Client::connect(&world, options).await;
    let prompt = json!({
        "request_id": "abcde",
        "tool_name": "Bash",
        "description": "List the files",
        "input_preview": "ls",
    });
    client
        .notify(super::channel::PERMISSION_REQUEST, prompt)
        .await;
    pass(100).await;
    assert!(client.warnings.texts.lock()[0].contains("was not sent"));

    world.gateway.say_as_owner(SHARED, "yes abcde");
    let is_verdict = |message: &Value| message["params"]["request_id"] == "abcde";
    assert_eq!(client.next(is_verdict).await["params"]["behavior"], "allow");
}
