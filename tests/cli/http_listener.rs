//! The guards and limits that `serve --http` and `proxy --http` share.

use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use crate::support::{Home, Peer, fixture};

/// A running `proxy --http`.
struct Listener {
    _process: Peer,
    url: String,
    authorization: String,
    client: Client,
}

impl Listener {
    fn start(home: &Home) -> Self {
        let arguments = ["proxy", "--http", "0", "--http-allow-host", "mine.example"];
        let process = Peer::start(home.command(&arguments));
        let url = process.remark().replace("Serving MCP at ", "");
        assert_eq!(process.remark(), "Clients must send this header:");
        let authorization = process.remark().replace("Authorization: ", "");
        Self {
            _process: process,
            url,
            authorization,
            client: Client::builder().no_proxy().build().unwrap(),
        }
    }

    fn post(&self, method: &str, params: Value) -> RequestBuilder {
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        self.client
            .post(&self.url)
            .header("authorization", &self.authorization)
            .json(&message)
    }

    fn initialize(&self) -> RequestBuilder {
        let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}});
        self.post("initialize", params)
    }

    async fn open_session(&self) -> HeaderValue {
        let response = self.initialize().send().await.unwrap();
        response.headers()["mcp-session-id"].clone()
    }

    /// A call whose result has this many bytes of text.
    fn echo(&self, session: &HeaderValue, bytes: usize) -> RequestBuilder {
        let params = json!({"name": "s__echo", "arguments": {"text": "x", "times": bytes}});
        self.post("tools/call", params)
            .header("mcp-session-id", session)
    }
}

async fn status(request: RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

async fn text(request: RequestBuilder) -> String {
    request.send().await.unwrap().text().await.unwrap()
}

#[tokio::test]
async fn only_the_token_under_a_known_name_from_no_other_page_gets_in() {
    let home = Home::new();
    let listener = Listener::start(&home);
    assert!(listener.url.starts_with("http://127.0.0.1:"));
    for (name, value, expected) in [
        ("host", "mine.example", 200),
        ("host", "rebound.example", 403),
        ("origin", "http://127.0.0.1:1", 403),
        ("origin", "null", 403),
        ("authorization", "Bearer wrong", 401),
        ("authorization", "", 401),
    ] {
        let mut replaced = HeaderMap::new();
        replaced.insert(name, HeaderValue::from_static(value));
        let request = listener.initialize().headers(replaced);
        assert_eq!(status(request).await, expected, "{name}: {value}");
    }
}

#[tokio::test]
async fn a_bad_body_or_an_unknown_session_is_refused() {
    let home = Home::new();
    let listener = Listener::start(&home);
    assert_eq!(status(listener.initialize().body("not json")).await, 400);

    let too_large = " ".repeat((16 << 20) + 1);
    assert_eq!(status(listener.initialize().body(too_large)).await, 413);

    let ping = listener.post("ping", json!({}));
    assert_eq!(status(ping.header("mcp-session-id", "unknown")).await, 404);
}

#[tokio::test]
async fn a_client_that_stops_reading_waits_alone_until_it_reads() {
    let home = Home::with_servers(json!({"s": fixture(&[])}));
    let listener = Listener::start(&home);
    let stalled = listener.open_session().await;
    let other = listener.open_session().await;
    let mut unread = Vec::new();
    for _ in 0..5 {
        unread.push(listener.echo(&stalled, 15 << 20).send().await.unwrap());
    }

    let held_back = tokio::spawn(text(listener.echo(&stalled, 3)));
    for _ in 0..20 {
        assert!(text(listener.echo(&other, 2)).await.contains("\"xx\""));
    }
    assert!(!held_back.is_finished());

    for response in unread {
        assert!(response.bytes().await.unwrap().len() > 15 << 20);
    }
    assert!(held_back.await.unwrap().contains("\"xxx\""));
}

#[tokio::test]
async fn a_batch_is_answered_with_an_event_for_each_request() {
    let home = Home::new();
    let listener = Listener::start(&home);
    let session = listener.open_session().await;
    let batch = json!([
        {"jsonrpc": "2.0", "id": 1, "method": "ping"},
        {"jsonrpc": "2.0", "id": 2, "method": "ping"},
    ]);
    let request = listener.initialize().header("mcp-session-id", session);
    let events = text(request.json(&batch)).await;
    for id in [1, 2] {
        let response = json!({"jsonrpc": "2.0", "id": id, "result": {}});
        assert!(events.contains(&format!("event: message\ndata: {response}\n\n")));
    }
}
