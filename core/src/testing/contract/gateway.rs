//! What every [`GatewayTransport`] must do.

use async_trait::async_trait;
use serde_json::{Value, json};

use crate::ports::{GatewayConnection, GatewayEndpoint, GatewayTransport};
use crate::{ErrorKind, Secret};

/// The Gateway at the other end of the transport, which the suite steers.
///
/// It grants the scopes that are asked for, and refuses an unknown method with `INVALID_REQUEST`.
#[async_trait]
pub trait GatewayPeer: Sync {
    fn url(&self) -> String;

    /// Offers a method to later connections, with this result for every request.
    fn answer_with(&self, method: &'static str, result: Value);

    /// Answers every later handshake with this error.
    fn refuse_connections(&self, refusal: Value);

    /// Sends an event on every connection.
    fn emit(&self, name: &str, payload: Value);

    /// Ends every connection, and takes no new one.
    async fn stop(&self);
}

pub async fn gateway_transport(transport: &dyn GatewayTransport, peer: &dyn GatewayPeer) {
    let endpoint = GatewayEndpoint {
        url: Secret::new(peer.url()),
        token: Some(Secret::new("token")),
        password: None,
        pinned_certificate: None,
        scopes: vec!["operator.read"],
        headers: Vec::new(),
    };
    peer.answer_with("first.get", json!({"z": 1, "a": "é"}));
    peer.answer_with("second.get", json!([2]));
    let connection = transport.connect(&endpoint).await.unwrap().unwrap();

    let hello = connection.hello();
    assert_eq!(hello.scopes, ["operator.read"]);
    assert!(hello.methods.contains(&"first.get".into()));
    assert!(hello.time_ms > 0);

    each_request_gets_its_own_answer(&*connection).await;
    events_come_numbered_and_in_order(&*connection, peer).await;
    a_refused_handshake_keeps_its_details(transport, &endpoint, peer).await;

    peer.stop().await;
    let ended = connection.next_event().await.unwrap_err();
    assert_eq!(ended.kind(), ErrorKind::Unavailable);
    let unanswered = connection.request("first.get", &json!({})).await;
    assert_eq!(unanswered.unwrap_err().kind(), ErrorKind::Unavailable);
    let unreachable = transport.connect(&endpoint).await.err().unwrap();
    assert_eq!(unreachable.kind(), ErrorKind::Unavailable);
}

async fn each_request_gets_its_own_answer(connection: &dyn GatewayConnection) {
    let params = json!({});
    let (first, unknown, second) = tokio::join!(
        connection.request("first.get", &params),
        connection.request("unknown.get", &params),
        connection.request("second.get", &params),
    );
    assert_eq!(first.unwrap().unwrap().as_str(), r#"{"z":1,"a":"é"}"#);
    assert_eq!(unknown.unwrap().unwrap_err().code, "INVALID_REQUEST");
    assert_eq!(second.unwrap().unwrap().as_str(), "[2]");
}

async fn events_come_numbered_and_in_order(
    connection: &dyn GatewayConnection,
    peer: &dyn GatewayPeer,
) {
    for number in 1..=3 {
        peer.emit("counted", json!({"number": number}));
    }
    let answer = connection.request("second.get", &json!({})).await;
    assert!(answer.unwrap().is_ok(), "unread events hold up no request");
    for number in 1..=3 {
        let event = connection.next_event().await.unwrap();
        assert_eq!(event.name(), "counted");
        assert_eq!(event.seq, Some(number));
        assert_eq!(event.payload().to_value(), json!({"number": number}));
    }
}

async fn a_refused_handshake_keeps_its_details(
    transport: &dyn GatewayTransport,
    endpoint: &GatewayEndpoint,
    peer: &dyn GatewayPeer,
) {
    peer.refuse_connections(json!({
        "code": "UNAVAILABLE",
        "message": "starting",
        "details": {"reason": "startup"},
        "retryable": true,
        "retryAfterMs": 500,
    }));
    let refusal = transport.connect(endpoint).await.unwrap().err().unwrap();
    assert_eq!(refusal.code, "UNAVAILABLE");
    assert_eq!(refusal.message, "starting");
    assert_eq!(refusal.details, json!({"reason": "startup"}));
    assert!(refusal.retryable);
    assert_eq!(refusal.retry_after_ms, Some(500));
}
