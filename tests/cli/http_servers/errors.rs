//! What reaches the caller when a server refuses a request, and when it is asked again.

use axum::Json;
use serde_json::json;

use super::{
    CALL_ECHO, EVENT_STREAM, assert_echoes, echo, home_for, home_with, server_where, start_proxy,
    status,
};
use crate::support::http::{Answer, EventStream, HttpServer, Seen, with};

const REASON: &str = "ask an editor";

#[test]
fn a_failed_handshake_is_judged_by_its_status_and_quotes_the_body() {
    for (code, kind) in [
        (401, "unauthorized"),
        (403, "forbidden"),
        (404, "protocol"),
        (503, "unavailable"),
    ] {
        let server = HttpServer::start(None, move |_| with((status(code), "401 or not")));
        let run = home_with(&server, json!({}))
            .run(&["probe", "--json"])
            .fails_with(&format!("HTTP status {}: 401 or not", status(code)));
        assert_eq!(run.json()["diagnostics"][0]["kind"], kind);
    }
}

#[test]
fn the_servers_message_reaches_the_caller_under_any_status_and_in_any_shape() {
    let bodies: [fn(&Seen) -> String; 5] = [
        |seen| seen.error(-32603, REASON).to_string(),
        |_| json!({"jsonrpc": "2.0", "id": null, "error": {"message": REASON}}).to_string(),
        |_| json!({"jsonrpc": "2.0", "error": {"code": -32602, "message": REASON}}).to_string(),
        |_| json!({"detail": REASON}).to_string(),
        |_| REASON.into(),
    ];
    for code in [200, 400, 401, 404, 429, 500] {
        for body in bodies {
            let server = server_where("tools/call", move |seen, earlier| match earlier {
                0 => with((status(code), body(seen))),
                _ => with((
                    status(code),
                    EVENT_STREAM,
                    format!("data: {}\n\n", body(seen)),
                )),
            });
            let home = home_for(&server);
            home.run(CALL_ECHO).fails_with(REASON);
            let answer = echo(&mut start_proxy(&home), "hi");
            assert!(answer.contains(REASON), "{code}: {answer}");
            assert_eq!(server.seen("tools/call").len(), 2);
        }
    }
}

#[test]
fn a_secret_is_hidden_before_a_long_message_is_cut() {
    let server = HttpServer::start(None, |seen| {
        let key = seen.header("x-key").unwrap();
        with((status(500), key.repeat(1000)))
    });
    let run = home_for(&server).run(&["probe"]).fails_with("***");
    assert!(!run.to_string().contains("s3"), "{run}");
}

#[test]
fn an_undecodable_reply_ends_its_call_on_every_transport() {
    let cut_short = |seen: &Seen| format!(r#"{{"id":{},"result":{{"#, seen.reply["id"]);
    let in_body = server_where("tools/call", move |seen, _| with(cut_short(seen)));
    let stream = EventStream::default();
    let in_open_stream = server_where("tools/call", move |seen, _| {
        stream.open(&format!("data: {}\n\n", cut_short(seen)))
    });
    let stream = EventStream::default();
    let over_sse = HttpServer::start(None, move |seen| {
        if seen.method != "tools/call" {
            return stream.answer_as_sse(seen);
        }
        stream.send(cut_short(seen));
        with(status(202))
    });
    for server in [in_body, in_open_stream, over_sse] {
        home_for(&server)
            .run(CALL_ECHO)
            .fails_with("not valid JSON");
    }
}

#[test]
fn a_message_past_the_limit_is_refused() {
    let server = HttpServer::start(None, |_| {
        with((EVENT_STREAM, format!("data: {}", "x".repeat(17 << 20))))
    });
    home_with(&server, json!({}))
        .run(&["probe"])
        .fails_with("limit of 16 MiB");
}

/// A server that turns the first request with this method away.
fn busy_once(method: &'static str, code: u16, retry_after: &'static str) -> HttpServer {
    server_where(method, move |_, earlier| match earlier {
        0 => {
            let body = Json(json!({"message": "slow down"}));
            with((status(code), [("retry-after", retry_after)], body))
        }
        _ => Answer::Usual,
    })
}

#[test]
fn a_request_is_sent_again_as_retry_after_asks() {
    for (method, code, retry_after) in [
        ("tools/call", 429, "1"),
        ("tools/call", 429, "Sun, 06 Nov 1994 08:49:37 GMT"),
        ("initialize", 503, "0"),
        ("tools/list", 503, "0"),
    ] {
        let server = busy_once(method, code, retry_after);
        assert_echoes(&home_for(&server));
        assert_eq!(server.seen(method).len(), 2);
    }
}

#[test]
fn a_call_is_not_sent_again_if_it_may_have_run_or_the_pause_is_too_long() {
    for (code, retry_after, hint) in [(503, "1", "pause of 1 s"), (429, "3600", "pause of 3600 s")]
    {
        let server = busy_once("tools/call", code, retry_after);
        let run = home_for(&server).run(CALL_ECHO);
        run.fails_with("slow down").fails_with(hint);
        assert_eq!(server.seen("tools/call").len(), 1);
    }
}

#[test]
fn a_server_that_is_always_busy_is_not_asked_for_ever() {
    let server = server_where("tools/call", |_, _| {
        with((status(429), [("retry-after", "0")]))
    });
    home_for(&server).run(CALL_ECHO).fails_with("429");
    assert_eq!(server.seen("tools/call").len(), 11);
}

#[test]
fn a_reason_in_the_data_of_an_error_is_shown() {
    for (message, data) in [
        ("Internal error", json!(REASON)),
        ("", json!(REASON)),
        ("", json!({"reason": REASON})),
    ] {
        let server = server_where("tools/call", move |seen, _| {
            let mut reply = seen.error(-32603, message);
            reply["error"]["data"] = data.clone();
            with(Json(reply))
        });
        home_for(&server).run(CALL_ECHO).fails_with(REASON);
    }
}

#[test]
fn the_page_to_visit_is_shown_under_any_status() {
    const PAGE: &str = "https://docs.example/connect";
    for code in [200, 401, 403] {
        let server = server_where("tools/call", move |seen, _| {
            let mut reply = seen.error(-32042, "Connect your account");
            reply["error"]["data"] = json!({"elicitations": [{"url": PAGE}]});
            with((status(code), Json(reply)))
        });
        home_for(&server).run(CALL_ECHO).fails_with(PAGE);
    }
}

#[test]
fn a_quoted_cookie_is_hidden_when_it_is_printed_without_its_quotes() {
    let server = HttpServer::start(None, |_| with((status(403), "zq81kd02 is unknown")));
    let entry = json!({"headers": {"Cookie": "theme=dark; sid=\"zq81kd02\""}});
    let run = home_with(&server, entry).run(&["probe"]);
    run.fails_with("*** is unknown");
}
