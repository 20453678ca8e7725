//! Event streams that carry a reply, break, or are refused.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Json;
use serde_json::{Value, json};

use super::{
    CALL_ECHO, EVENT_STREAM, assert_echoes, echo, home_for, server_where, start_proxy, status,
};
use crate::support::http::{Answer, EventStream, HttpServer, with};
use crate::support::until;

#[test]
fn a_reply_may_follow_other_events_on_its_stream() {
    let server = server_where("tools/call", |seen, _| {
        let log = json!({"jsonrpc": "2.0", "method": "notifications/message"});
        let events = format!(
            "data:\n\ndata: ping\n\ndata: {log}\n\ndata: {}\n\n",
            seen.reply
        );
        with((EVENT_STREAM, events))
    });
    assert_echoes(&home_for(&server));
}

#[test]
fn after_202_the_reply_comes_on_the_standing_stream() {
    let stream = EventStream::default();
    let server = HttpServer::start(None, move |seen| match seen.method.as_str() {
        "GET" => stream.open(""),
        "tools/list" | "tools/call" => {
            stream.send(&seen.reply);
            with(status(202))
        }
        _ => Answer::Usual,
    });
    let home = home_for(&server);
    home.run(&["probe"]).succeeds();
    assert_echoes(&home);
    assert_eq!(server.seen("tools/call").len(), 1);
}

#[test]
fn without_a_standing_stream_202_ends_the_call() {
    let server = server_where("tools/call", |_, _| with(status(202)));
    home_for(&server)
        .run(CALL_ECHO)
        .fails_with("no stream to answer on");
}

#[test]
fn a_refused_standing_stream_costs_neither_a_call_nor_the_session() {
    for code in [200, 400, 401, 404, 405, 409, 500] {
        let server = server_where("GET", move |_, _| with(status(code)));
        assert_echoes(&home_for(&server));
        assert_eq!(server.seen("initialize").len(), 1);
    }
}

#[test]
fn after_a_stream_that_ends_early_a_list_is_asked_for_again_and_a_call_is_not() {
    let ends_early_once = |method| {
        server_where(method, |_, earlier| match earlier {
            0 => with((EVENT_STREAM, ": nothing more\n\n")),
            _ => Answer::Usual,
        })
    };
    assert_echoes(&home_for(&ends_early_once("tools/list")));
    let server = ends_early_once("tools/call");
    home_for(&server)
        .run(CALL_ECHO)
        .fails_with("without an answer");
    assert_eq!(server.seen("tools/call").len(), 1);
}

#[test]
fn a_calls_stream_is_resumed_although_the_first_attempt_fails() {
    let reply = Mutex::new(Value::Null);
    let attempts = AtomicUsize::new(0);
    let server = HttpServer::start(None, move |seen| {
        if seen.method == "tools/call" {
            *reply.lock().unwrap() = seen.reply.clone();
            return with((EVENT_STREAM, "id: first\nretry: 50\ndata:\n\n"));
        }
        if seen.header("last-event-id") != Some("first") {
            return Answer::Usual;
        }
        match attempts.fetch_add(1, Ordering::Relaxed) {
            0 => with(status(502)),
            _ => with((EVENT_STREAM, format!("data: {}\n\n", reply.lock().unwrap()))),
        }
    });
    assert_echoes(&home_for(&server));
    assert_eq!(server.seen("tools/call").len(), 1);
}

#[test]
fn a_standing_stream_that_ends_is_opened_again_and_the_tools_are_listed_anew() {
    let stream = EventStream::default();
    let standing = stream.clone();
    let attempts = AtomicUsize::new(0);
    let server = HttpServer::start(None, move |seen| match seen.method.as_str() {
        "initialize" => {
            let mut reply = seen.reply.clone();
            reply["result"]["capabilities"]["tools"]["listChanged"] = true.into();
            with(Json(reply))
        }
        "GET" => match attempts.fetch_add(1, Ordering::Relaxed) {
            1 => with(status(409)),
            _ => standing.open("retry: 50\n\n"),
        },
        _ => Answer::Usual,
    });
    let home = home_for(&server);
    let mut proxy = start_proxy(&home);
    assert_eq!(echo(&mut proxy, "first"), "first");
    until(|| server.seen("GET").len() == 1);
    stream.end();
    until(|| {
        proxy.request("tools/list", json!({}));
        server.seen("tools/list").len() == 2
    });
    assert_eq!(server.seen("GET").len(), 3);
    assert_eq!(server.seen("initialize").len(), 1);
}
