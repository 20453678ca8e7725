//! The rules of sessions, tested with a service that does as it is asked.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::StreamExt;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::client::ServedClient;
use super::server::ServerContext;
use super::service::{Service, SubscriptionGuard};
use super::session::Session;
use super::transport::{
    HttpAnswer, HttpBody, HttpPost, MAX_SESSIONS, QueuedMessage, StreamSession, StreamableHttp,
};
use super::{McpServer, ServerObserver};
use crate::RawObject;
use crate::base::sync::{Guarded, OnDrop};
use crate::mcp::{Reply, RpcError, meta};
use crate::testing::{World, pass};

/// What the service and the observer saw happen.
#[derive(Default)]
struct Notes {
    lines: Guarded<Vec<String>>,
}

impl Notes {
    fn add(&self, line: &str) {
        self.lines.lock().push(line.into());
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.lines.lock())
    }
}

impl ServerObserver for Notes {
    fn warning(&self, text: &str) {
        self.add(text);
    }
}

struct TestService {
    notes: Arc<Notes>,
}

#[async_trait]
impl Service for TestService {
    fn capabilities(&self) -> Value {
        json!({"tools": {"listChanged": true}})
    }

    async fn instructions(&self, _client: &ServedClient) -> Option<String> {
        Some("Be brief.".into())
    }

    async fn handle(&self, client: &ServedClient, method: &str, params: RawObject) -> Reply {
        match method {
            "log" => client.listener.notified("notifications/message", params),
            "visit" => {
                let listener = client.listener.clone();
                tokio::spawn(async move {
                    pass(1000).await;
                    listener.notified("notifications/elicitation/complete", params);
                });
            }
            "ask" => return client.listener.asked("roots/list", params).await,
            "tools/call" => return Ok(json!({"text": filler(&params)}).into()),
            "fail" => return Err(RpcError::new(1, filler(&params))),
            "flood" => {
                let params = RawObject::default().with("data", &filler(&params));
                for _ in 0..20 {
                    client
                        .listener
                        .notified("notifications/message", params.clone());
                }
            }
            "work" => {
                let note_cancellation = OnDrop::new(|| self.notes.add("cancelled"));
                pass(60_000).await;
                note_cancellation.disarm();
                self.notes.add("finished");
            }
            _ => return Ok(json!({"params": params}).into()),
        }
        Ok(json!({}).into())
    }

    async fn subscribe(
        &self,
        _client: &ServedClient,
        _uri: &str,
    ) -> Result<SubscriptionGuard, RpcError> {
        let notes = self.notes.clone();
        Ok(Box::new(OnDrop::new(move || notes.add("unsubscribed"))))
    }

    fn notified(&self, _session: &Arc<Session>, method: &str, _params: RawObject) {
        self.notes.add(method);
    }

    async fn run(&self) {}

    async fn close(&self) {}
}

/// A text of as many MiB as the request asks for.
fn filler(params: &RawObject) -> String {
    "x".repeat(params.get::<usize>("mib").unwrap() << 20)
}

fn shared_server() -> (McpServer, Arc<Notes>) {
    let notes = Arc::new(Notes::default());
    let context = ServerContext {
        is_shared: true,
        ..ServerContext::new(Arc::new(World::default().ports()), notes.clone())
    };
    let service = TestService {
        notes: notes.clone(),
    };
    let server = McpServer {
        service: Arc::new(service),
        context: Arc::new(context),
    };
    (server, notes)
}

fn request(id: u64, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

fn stateless_meta(version: &str) -> Value {
    json!({meta::PROTOCOL_VERSION: version, meta::CLIENT_CAPABILITIES: {}})
}

fn parsed(message: QueuedMessage) -> Value {
    serde_json::from_slice(message.as_ref()).unwrap()
}

struct StreamClient {
    session: StreamSession,
    outgoing: mpsc::Receiver<QueuedMessage>,
}

impl StreamClient {
    async fn connect(server: &McpServer, capabilities: Value) -> Self {
        let opened = StreamSession::open(server).unwrap();
        tokio::spawn(opened.task);
        let mut client = Self {
            session: opened.session,
            outgoing: opened.outgoing,
        };
        let params = json!({"capabilities": capabilities});
        client.ask("initialize", params).await;
        client
    }

    async fn send(&self, message: Value) {
        for message in self.session.parse(&message.to_string()) {
            if let Some(task) = self.session.receive(message).await {
                tokio::spawn(task);
            }
        }
        pass(1).await;
    }

    /// All that has been sent to the client and not read yet.
    async fn read(&mut self) -> Vec<Value> {
        let mut messages = Vec::new();
        while let Ok(Some(text)) = timeout(Duration::from_millis(5), self.outgoing.recv()).await {
            messages.push(parsed(text));
        }
        messages
    }

    async fn ask(&mut self, method: &str, params: Value) -> Vec<Value> {
        self.send(request(1, method, params)).await;
        self.read().await
    }
}

/// Gives the status, the new session's id, and the messages of the response.
async fn post(
    http: &StreamableHttp,
    session_id: Option<&str>,
    message: Value,
) -> (u16, Option<String>, Vec<Value>) {
    let body = message.to_string();
    let answer = http.post(&HttpPost {
        session_id,
        body: body.as_bytes(),
        ..HttpPost::default()
    });
    let started = match answer {
        Ok(HttpAnswer::Started(started)) => started,
        Ok(HttpAnswer::Accepted) => return (202, None, Vec::new()),
        Err(refusal) => return (refusal.status, None, Vec::new()),
    };
    for task in started.tasks {
        tokio::spawn(task);
    }
    match started.response.body().await {
        HttpBody::Json { status, body } => {
            let message = parsed(body);
            (status, started.new_session_id, vec![message])
        }
        HttpBody::Events(events) => {
            let messages = events.map(parsed);
            (200, started.new_session_id, messages.collect().await)
        }
    }
}

async fn open_session(http: &StreamableHttp) -> String {
    let (_, session_id, _) = post(http, None, request(0, "initialize", json!({}))).await;
    session_id.unwrap()
}

async fn ping_status(http: &StreamableHttp, session_id: Option<&str>) -> u16 {
    let (status, ..) = post(http, session_id, request(1, "ping", json!({}))).await;
    status
}

#[tokio::test(start_paused = true)]
async fn the_handshake_agrees_to_a_known_version_or_offers_the_newest_with_sessions() {
    let (server, _) = shared_server();
    let mut client = StreamClient::connect(&server, json!({})).await;
    for (wanted, agreed) in [
        ("2024-11-05", "2024-11-05"),
        ("2026-07-28", "2025-11-25"),
        ("tomorrow", "2025-11-25"),
    ] {
        let params = json!({"protocolVersion": wanted});
        let messages = client.ask("initialize", params).await;
        assert_eq!(messages[0]["result"]["protocolVersion"], agreed);
    }
    server.context.subscribers.list_changed("tools");
    assert_eq!(client.read().await.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn each_client_has_its_own_log_level() {
    let (server, _) = shared_server();
    let mut quiet = StreamClient::connect(&server, json!({})).await;
    let mut other = StreamClient::connect(&server, json!({})).await;
    let params = json!({"level": "error"});
    quiet.ask("logging/setLevel", params).await;

    assert_eq!(quiet.ask("log", json!({"level": "info"})).await.len(), 1);
    assert_eq!(quiet.ask("log", json!({"level": "alert"})).await.len(), 2);
    assert_eq!(other.ask("log", json!({"level": "info"})).await.len(), 2);
}

#[tokio::test(start_paused = true)]
async fn an_update_reaches_only_its_subscribers_and_ends_with_the_session() {
    let (server, notes) = shared_server();
    let mut subscriber = StreamClient::connect(&server, json!({})).await;
    let mut other = StreamClient::connect(&server, json!({})).await;
    let params = json!({"uri": "note://a"});
    subscriber.ask("resources/subscribe", params.clone()).await;
    other.ask("resources/unsubscribe", params.clone()).await;

    let subscribers = &server.context.subscribers;
    for _ in 0..3 {
        subscribers.resource_updated(&RawObject::of(&params));
    }
    let update = notification("notifications/resources/updated", params);
    assert_eq!(subscriber.read().await, [update]);
    assert!(other.read().await.is_empty());

    drop(subscriber);
    assert_eq!(notes.take(), ["unsubscribed"]);
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_request_gets_no_response_and_frees_its_id() {
    let (server, notes) = shared_server();
    let mut client = StreamClient::connect(&server, json!({})).await;
    assert!(client.ask("work", json!({})).await.is_empty());
    let refused = client.ask("ping", json!({})).await;
    assert_eq!(refused[0]["error"]["code"], RpcError::INTERNAL);

    let cancellation = notification("notifications/cancelled", json!({"requestId": 1}));
    client.send(cancellation).await;
    assert_eq!(notes.take(), ["cancelled"]);
    assert_eq!(client.ask("ping", json!({})).await[0]["result"], json!({}));
}

#[tokio::test(start_paused = true)]
async fn only_a_client_with_the_capability_is_asked() {
    let (server, _) = shared_server();
    let mut unable = StreamClient::connect(&server, json!({})).await;
    let refused = unable.ask("ask", json!({})).await;
    assert_eq!(refused[0]["error"]["code"], RpcError::METHOD_NOT_FOUND);

    let mut able = StreamClient::connect(&server, json!({"roots": {}})).await;
    let question = able.ask("ask", json!({})).await.remove(0);
    let answer = json!({"jsonrpc": "2.0", "id": question["id"], "result": {"roots": []}});
    able.send(answer).await;
    assert_eq!(able.read().await[0]["result"], json!({"roots": []}));
}

#[tokio::test(start_paused = true)]
async fn a_stateless_request_needs_an_offered_version_and_keeps_its_client_to_itself() {
    let (server, _) = shared_server();
    let mut client = StreamClient::connect(&server, json!({})).await;
    let params = json!({"_meta": stateless_meta("2030-01-01")});
    let refused = client.ask("tools/list", params).await;
    assert_eq!(refused[0]["error"]["code"], RpcError::UNSUPPORTED_VERSION);

    let params = json!({"_meta": stateless_meta("2026-07-28")});
    let expected = json!({
        "params": {},
        "resultType": "complete",
        "ttlMs": 0,
        "cacheScope": "private",
    });
    assert_eq!(
        client.ask("tools/list", params).await[0]["result"],
        expected
    );
}

#[tokio::test(start_paused = true)]
async fn a_server_that_is_not_shared_has_one_client_at_a_time() {
    let (mut server, notes) = shared_server();
    server.context = Arc::new(ServerContext::new(server.context.ports.clone(), notes));
    assert!(StreamableHttp::new(&server).is_err());
    let first = StreamClient::connect(&server, json!({})).await;
    assert!(StreamSession::open(&server).is_err());
    drop(first);
    assert!(StreamSession::open(&server).is_ok());
}

#[tokio::test(start_paused = true)]
async fn an_http_session_lasts_until_it_is_deleted_or_abandoned() {
    let (server, _) = shared_server();
    let http = StreamableHttp::new(&server).unwrap();
    let deleted = open_session(&http).await;
    let abandoned = open_session(&http).await;
    let listening = open_session(&http).await;
    assert_eq!(ping_status(&http, None).await, 400);
    assert_eq!(ping_status(&http, Some(&deleted)).await, 200);
    http.delete(Some(&deleted)).unwrap();
    assert_eq!(ping_status(&http, Some(&deleted)).await, 404);

    tokio::spawn(http.get(Some(&listening)).unwrap().count());
    let half_an_hour_later = timeout(Duration::from_secs(32 * 60), http.run()).await;
    assert!(half_an_hour_later.is_err());
    assert_eq!(ping_status(&http, Some(&abandoned)).await, 404);
    assert_eq!(ping_status(&http, Some(&listening)).await, 200);
}

#[tokio::test(start_paused = true)]
async fn an_http_response_holds_its_notifications_and_then_its_reply() {
    let (server, _) = shared_server();
    let http = StreamableHttp::new(&server).unwrap();
    let session_id = open_session(&http).await;
    let (_, _, messages) = post(&http, Some(&session_id), request(7, "log", json!({}))).await;
    assert_eq!(messages[0]["method"], "notifications/message");
    assert_eq!(messages[1]["id"], 7);
}

#[tokio::test(start_paused = true)]
async fn a_batch_gets_a_response_for_each_request_in_it() {
    let (server, notes) = shared_server();
    let http = StreamableHttp::new(&server).unwrap();
    let session_id = open_session(&http).await;
    let send = async |batch| post(&http, Some(&session_id), batch).await;
    let note = notification("notifications/initialized", json!({}));

    let (status, ..) = send(json!([note, note])).await;
    assert_eq!(status, 202);
    assert_eq!(notes.take(), ["notifications/initialized"]);

    let (_, _, mut responses) = send(json!([
        request(1, "work", json!({})),
        note,
        request(2, "ping", json!({})),
        request(3, "initialize", json!({})),
    ]))
    .await;
    responses.sort_by_key(|response| response["id"].as_u64());
    assert_eq!(responses.len(), 3);
    assert_eq!(responses[0]["result"], json!({}));
    assert_eq!(responses[1]["result"], json!({}));
    assert_eq!(responses[2]["error"]["code"], RpcError::INVALID_REQUEST);

    for bad in [json!([]), json!([note, 1])] {
        let (status, ..) = send(bad).await;
        assert_eq!(status, 400);
    }
}

#[tokio::test(start_paused = true)]
async fn hanging_up_cancels_only_a_stateless_request() {
    let (server, notes) = shared_server();
    let http = StreamableHttp::new(&server).unwrap();
    let session_id = open_session(&http).await;
    let in_session = post(&http, Some(&session_id), request(1, "work", json!({})));
    assert!(timeout(Duration::from_secs(1), in_session).await.is_err());
    pass(61_000).await;
    assert_eq!(notes.take(), ["finished"]);

    let body = request(1, "work", json!({"_meta": stateless_meta("2026-07-28")})).to_string();
    let answer = http.post(&HttpPost {
        version: Some("2026-07-28".into()),
        method: Some("work".into()),
        body: body.as_bytes(),
        ..HttpPost::default()
    });
    let Ok(HttpAnswer::Started(started)) = answer else {
        panic!("the request was not started")
    };
    for task in started.tasks {
        tokio::spawn(task);
    }
    pass(1).await;
    drop(started.response);
    pass(1).await;
    assert_eq!(notes.take(), ["cancelled"]);
}

#[tokio::test(start_paused = true)]
async fn the_session_unused_for_longest_gives_way_unless_it_is_connected() {
    let (server, _) = shared_server();
    let http = StreamableHttp::new(&server).unwrap();
    let listening = open_session(&http).await;
    let mut streams = vec![http.get(Some(&listening)).unwrap()];
    let active = open_session(&http).await;
    let abandoned = open_session(&http).await;
    for _ in 0..MAX_SESSIONS {
        pass(1).await;
        assert_eq!(ping_status(&http, Some(&active)).await, 200);
        open_session(&http).await;
    }
    assert_eq!(ping_status(&http, Some(&abandoned)).await, 404);
    assert_eq!(ping_status(&http, Some(&listening)).await, 200);

    for _ in 1..MAX_SESSIONS {
        let session_id = open_session(&http).await;
        streams.push(http.get(Some(&session_id)).unwrap());
    }
    let (status, ..) = post(&http, None, request(0, "initialize", json!({}))).await;
    assert_eq!(status, 503);
}

#[tokio::test(start_paused = true)]
async fn a_client_past_its_budget_is_not_read_until_it_reads() {
    let (server, _) = shared_server();
    let mut client = StreamClient::connect(&server, json!({})).await;
    let mut other = StreamClient::connect(&server, json!({})).await;
    client.send(request(1, "flood", json!({"mib": 5}))).await;

    let ping = request(2, "ping", json!({}));
    let sent = timeout(Duration::from_secs(60), client.send(ping)).await;
    assert!(sent.is_err());
    assert_eq!(other.ask("ping", json!({})).await.len(), 1);

    let logs_and_response = client.read().await;
    assert!((2..=14).contains(&logs_and_response.len()));
    assert_eq!(logs_and_response.last().unwrap()["id"], 1);
    assert_eq!(client.ask("ping", json!({})).await.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn large_errors_count_against_the_budget_as_results_do() {
    let (server, _) = shared_server();
    let mut client = StreamClient::connect(&server, json!({})).await;
    let batch = (0..10).map(|id| request(id, "fail", json!({"mib": 9})));
    client.send(batch.collect()).await;
    let responses = client.read().await;
    assert_eq!(responses.len(), 10);
    let message = responses[9]["error"]["message"].as_str().unwrap();
    assert!(message.contains("64 MiB of replies are unread"));
}

#[tokio::test(start_paused = true)]
async fn only_five_minutes_past_the_budget_without_a_read_close_a_client() {
    let (server, _) = shared_server();
    let mut client = StreamClient::connect(&server, json!({})).await;
    let closing = tokio::spawn(client.session.stopped_reading());
    client.send(request(1, "ping", json!({}))).await;
    pass(20 * 60_000).await;
    assert!(!closing.is_finished());

    client.send(request(2, "flood", json!({"mib": 5}))).await;
    pass(4 * 60_000).await;
    // This small message leaves the budget full.
    client.outgoing.recv().await;
    pass(4 * 60_000).await;
    assert!(!closing.is_finished());
    pass(2 * 60_000).await;
    assert!(closing.is_finished());
}

#[tokio::test(start_paused = true)]
async fn a_message_that_the_client_cannot_read_fails_alone() {
    let (server, _) = shared_server();
    let mut client = StreamClient::connect(&server, json!({"roots": {}})).await;
    let failed = client.ask("tools/call", json!({"mib": 10})).await.remove(0);
    assert_eq!(failed["result"]["isError"], true);
    assert!(failed.to_string().contains("limit of 10 MiB"));

    let large = json!({"data": "x".repeat(10 << 20)});
    assert_eq!(client.ask("log", large.clone()).await.len(), 1);
    let unasked = client.ask("ask", large).await;
    assert_eq!(unasked[0]["error"]["code"], RpcError::INTERNAL);
}

#[tokio::test(start_paused = true)]
async fn completions_after_their_requests_wait_for_the_stream_of_the_session() {
    let (server, _) = shared_server();
    let http = StreamableHttp::new(&server).unwrap();
    let session_id = open_session(&http).await;
    for id in 1..=3 {
        let visit = request(id, "visit", json!({"elicitationId": id}));
        post(&http, Some(&session_id), visit).await;
        pass(2000).await;
    }
    let stream = http.get(Some(&session_id)).unwrap();
    let ids = stream.map(|message| parsed(message)["params"]["elicitationId"].take());
    let ids: Vec<Value> = ids.take_until(pass(1000)).collect().await;
    assert_eq!(ids, [1, 2, 3]);
}

#[tokio::test(start_paused = true)]
async fn a_stateless_client_that_does_not_read_costs_another_nothing() {
    let (server, _) = shared_server();
    let http = StreamableHttp::new(&server).unwrap();
    let fetch = async |client: &str| {
        let mut fields = stateless_meta("2026-07-28");
        fields[meta::CLIENT_INFO] = json!({"name": client});
        let params = json!({"mib": 9, "_meta": fields});
        let body = request(1, "fail", params).to_string();
        let post = HttpPost {
            version: Some("2026-07-28".into()),
            method: Some("fail".into()),
            body: body.as_bytes(),
            ..HttpPost::default()
        };
        let Ok(HttpAnswer::Started(started)) = http.post(&post) else {
            panic!("the request was refused")
        };
        futures::future::join_all(started.tasks).await;
        let HttpBody::Json { body, .. } = started.response.body().await else {
            panic!("the response is a stream")
        };
        body
    };
    let is_whole = |message: &QueuedMessage| message.as_ref().len() > 9 << 20;
    let mut unread = Vec::new();
    for _ in 0..10 {
        unread.push(fetch("stuck").await);
    }
    assert!(!is_whole(&unread[9]));
    assert!(is_whole(&fetch("other").await));
}
