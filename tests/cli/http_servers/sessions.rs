//! Sessions that a server loses, and errors that only look like that.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Json;
use serde_json::json;

use super::{echo, home_for, home_with, server_where, start_proxy, status};
use crate::support::http::{Answer, EventStream, HttpServer, Seen, with};

type Report = fn(&Seen) -> Answer;

/// The ways in which servers say that they do not know a session.
const REPORTS: [Report; 11] = [
    |_| with(status(404)),
    |_| with(status(410)),
    |_| with((status(400), "No valid session ID provided")),
    |_| with(status(400)),
    |_| with(status(401)),
    |_| with(status(403)),
    |_| with((status(500), "Something went wrong")),
    |seen| with(Json(seen.error(-32603, "Session not found"))),
    |seen| with(Json(seen.error(-32000, "Who are you?"))),
    |seen| with(Json(seen.error(-32602, "Invalid request parameters"))),
    |seen| {
        let content = json!([{"type": "text", "text": "Session expired"}]);
        let result = json!({"content": content, "isError": true});
        let id = &seen.reply["id"];
        with(Json(json!({"jsonrpc": "2.0", "id": id, "result": result})))
    },
];

/// Calls a server before and after it has lost the session, and counts what it saw.
fn assert_recovers(
    transport: &str,
    report: Report,
    usual: impl Fn(&Seen) -> Answer + Send + Sync + 'static,
) {
    let is_lost = Arc::new(AtomicBool::new(false));
    let flag = is_lost.clone();
    let server = HttpServer::start(None, move |seen| {
        if seen.method == "initialize" {
            flag.store(false, Ordering::Relaxed);
        }
        if seen.is_request() && flag.load(Ordering::Relaxed) {
            return report(seen);
        }
        usual(seen)
    });
    let entry = json!({"transport": transport, "requestTimeoutMs": 4000});
    let home = home_with(&server, entry);
    let mut proxy = start_proxy(&home);
    assert_eq!(echo(&mut proxy, "before"), "before");
    is_lost.store(true, Ordering::Relaxed);
    assert_ne!(echo(&mut proxy, "lost"), "lost");
    assert_eq!(echo(&mut proxy, "after"), "after");
    assert_eq!(server.seen("tools/call").len(), 3, "no call is repeated");
    assert_eq!(server.seen("initialize").len(), 2);
}

#[test]
fn however_streamable_http_reports_a_lost_session_the_next_call_works() {
    for report in REPORTS {
        assert_recovers("streamable-http", report, |_| Answer::Usual);
    }
}

#[test]
fn however_sse_reports_a_lost_session_the_next_call_works() {
    for report in REPORTS {
        let stream = EventStream::default();
        assert_recovers("sse", report, move |seen| stream.answer_as_sse(seen));
    }
}

#[test]
fn a_stream_that_has_fallen_silent_is_replaced_after_one_timeout() {
    let stream = EventStream::default();
    let accept_and_say_nothing = |_: &Seen| with(status(202));
    assert_recovers("sse", accept_and_say_nothing, move |seen| {
        stream.answer_as_sse(seen)
    });
}

#[test]
fn an_error_of_one_call_does_not_cost_the_session() {
    let refusals: [Report; 4] = [
        |seen| with(Json(seen.error(-32603, "Browser session not found"))),
        |seen| with((status(404), Json(seen.error(-32602, "No such page")))),
        |_| with(status(403)),
        |_| with(status(500)),
    ];
    for refusal in refusals {
        let server = server_where("tools/call", move |seen, earlier| match earlier {
            0 => refusal(seen),
            _ => Answer::Usual,
        });
        let home = home_for(&server);
        let mut proxy = start_proxy(&home);
        assert_ne!(echo(&mut proxy, "refused"), "refused");
        assert_eq!(echo(&mut proxy, "next"), "next");
        assert_eq!(echo(&mut proxy, "last"), "last");
        assert_eq!(server.seen("initialize").len(), 1);
        assert_eq!(server.seen("ping").len(), 1);
    }
}

#[test]
fn a_changed_session_id_is_sent_back_and_ended() {
    let server = server_where("tools/list", |seen, _| {
        with(([("mcp-session-id", "second")], Json(&seen.reply)))
    });
    home_for(&server).run(&["probe"]).succeeds();
    let id_of = |method| server.seen(method)[0].headers["mcp-session-id"].clone();
    assert_eq!(id_of("tools/list"), "session");
    assert_eq!(id_of("DELETE"), "second");
}
