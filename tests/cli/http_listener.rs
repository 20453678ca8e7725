//! The guards and limits that `serve --http` and `proxy --http` share.

use reqwest::{Client, RequestBuilder};
use serde_json::json;

use crate::support::{Home, Peer, fixture};

struct Listener {
    _process: Peer,
    url: String,
    authorization: String,
    client: Client,
}

impl Listener {
    fn start(home: &Home) -> Self {
        let process = Peer::start(home.command(&[
            "proxy",
            "--http",
            "0",
            "--http-allow-host",
            "mine.example",
        ]));
        let [url, _, authorization] = [(); 3].map(|()| process.remark());
        let (url, authorization) = (
            url.replace("Serving MCP at ", ""),
            authorization.replace("Authorization: ", ""),
        );
        Self {
            _process: process,
            url,
            authorization,
            client: Client::builder().no_proxy().build().unwrap(),
        }
    }

    fn post(&self, id: usize, method: &str, params: serde_json::Value) -> RequestBuilder {
        let message = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        self.client
            .post(&self.url)
            .header("authorization", &self.authorization)
            .json(&message)
    }

    fn initialize(&self) -> RequestBuilder {
        self.post(
            0,
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": {}}),
        )
    }
}

async fn status(request: RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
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
        let header = [(name.parse().unwrap(), value.parse().unwrap())]
            .into_iter()
            .collect();
        assert_eq!(
            status(listener.initialize().headers(header)).await,
            expected,
            "{name}: {value}"
        );
    }
    assert_eq!(status(listener.initialize().body("not json")).await, 400);
    assert_eq!(
        status(listener.initialize().body(" ".repeat((16 << 20) + 1))).await,
        413
    );
    assert_eq!(
        status(
            listener
                .post(1, "ping", json!({}))
                .header("mcp-session-id", "unknown")
        )
        .await,
        404
    );
}

#[tokio::test]
async fn clients_are_bounded_and_one_that_stops_reading_delays_nobody() {
    let home = Home::with_servers(json!({"s": fixture(&[])}));
    let (listener, mut sessions) = (Listener::start(&home), Vec::new());
    for _ in 0..256 {
        sessions
            .push(listener.initialize().send().await.unwrap().headers()["mcp-session-id"].clone());
    }
    assert_eq!(status(listener.initialize()).await, 503);
    let echo = |client: usize, times| {
        let params = json!({"name": "s__echo", "arguments": {"text": "x", "times": times}});
        listener
            .post(1, "tools/call", params)
            .header("mcp-session-id", &sessions[client])
            .send()
    };
    let mut unread = Vec::new();
    for _ in 0..5 {
        unread.push(echo(0, 15 << 20).await.unwrap());
    }
    assert!(
        unread
            .pop()
            .unwrap()
            .text()
            .await
            .unwrap()
            .contains("64 MiB of replies are unread")
    );
    assert!(
        echo(1, 2)
            .await
            .unwrap()
            .text()
            .await
            .unwrap()
            .contains("\"xx\"")
    );
}
