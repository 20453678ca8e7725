//! Which transport and which protocol a server turns out to speak.

use std::time::Duration;

use axum::Json;
use axum::response::IntoResponse;
use openclaw_mcp_core::ports::HttpFlavor;
use openclaw_mcp_core::testing::contract::{self, ServerAddress};
use serde_json::json;

use super::{assert_echoes, home_for, home_with, server_where, status};
use crate::support::Home;
use crate::support::http::{Answer, EventStream, HttpServer, listener, with};

fn sse_server() -> HttpServer {
    let stream = EventStream::default();
    HttpServer::start(None, move |seen| stream.answer_as_sse(seen))
}

#[test]
fn both_transports_honour_the_transport_contract() {
    let home = Home::new();
    let options = openclaw_mcp_adapters::Options::default();
    let options = options.state_dir(home.path("state").to_string_lossy());
    let transport = openclaw_mcp_adapters::ports(options).unwrap().transport;
    let transport = transport.unwrap();
    let streamable = HttpServer::start(None, |_| Answer::Usual);
    // Each connection gets a stream of its own, and posts to the path with that stream's number.
    let streams = std::sync::Mutex::new(Vec::<EventStream>::new());
    let sse = HttpServer::start(None, move |seen| {
        let mut streams = streams.lock().unwrap();
        if seen.method == "GET" {
            let stream = EventStream::default();
            let answer = stream.open(&format!("event: endpoint\ndata: /{}\n\n", streams.len()));
            streams.push(stream);
            return answer;
        }
        if seen.is_request() {
            streams[seen.path[1..].parse::<usize>().unwrap()].send(&seen.reply);
        }
        with(status(202))
    });
    let (threads, closed_port) = listener();
    let missing = format!("http://{}", closed_port.local_addr().unwrap());
    drop(closed_port);
    for (server, flavor) in [
        (&streamable, HttpFlavor::Streamable),
        (&sse, HttpFlavor::Sse),
    ] {
        let working = ServerAddress::Url(&server.url, flavor);
        let missing = ServerAddress::Url(&missing, flavor);
        threads.block_on(contract::mcp_transport(&*transport, working, missing));
    }
}

#[test]
fn loose_servers_behind_a_bare_url_are_reached() {
    for server in [
        HttpServer::start(None, |_| Answer::Usual),
        server_where("notifications/initialized", |_, _| with(status(204))),
        server_where("notifications/initialized", |_, _| with(status(200))),
        server_where("GET", |_, _| Answer::Never),
        server_where("server/discover", |_, _| with(status(500))),
        sse_server(),
    ] {
        assert_echoes(&home_with(&server, json!({})));
    }
}

#[test]
fn whatever_an_older_server_does_with_discovery_it_is_initialized() {
    for code in [202, 400, 401, 403, 404] {
        let server = server_where("server/discover", move |_, _| with(status(code)));
        assert_echoes(&home_for(&server));
    }
    let silent = server_where("server/discover", |_, _| Answer::Never);
    assert_echoes(&home_for(&silent));
}

#[test]
fn a_slow_server_that_is_only_stateless_gets_the_whole_connection_timeout() {
    let server = HttpServer::start(None, |seen| match seen.method.as_str() {
        "server/discover" => {
            let result = json!({"supportedVersions": ["2026-07-28"], "capabilities": {}});
            let reply = json!({"jsonrpc": "2.0", "id": seen.reply["id"], "result": result});
            Answer::Late(Duration::from_secs(4), Json(reply).into_response())
        }
        "initialize" => with((status(400), Json(seen.error(-32022, "Too old")))),
        _ => Answer::Usual,
    });
    let report = home_for(&server)
        .run(&["probe", "--json"])
        .succeeds()
        .json();
    assert_eq!(report["servers"]["s"]["protocolVersion"], "2026-07-28");
}

#[test]
fn a_refused_handshake_is_reported_although_discovery_stays_silent() {
    let server = HttpServer::start(None, |seen| match seen.method.as_str() {
        "initialize" => with(Json(seen.error(-32000, "Licence expired"))),
        _ => Answer::Never,
    });
    let entry = json!({"transport": "streamable-http", "connectionTimeoutMs": 6000});
    home_with(&server, entry)
        .run(&["probe"])
        .fails_with("Licence expired");
}

#[test]
fn an_entry_for_streamable_http_reaches_a_server_that_speaks_only_sse() {
    assert_echoes(&home_for(&sse_server()));

    let stream = EventStream::default();
    let opens_a_stream_for_any_method = HttpServer::start(None, move |seen| {
        if seen.path == "/mcp" {
            stream.open("event: endpoint\ndata: /messages\n\n")
        } else {
            stream.answer_as_sse(seen)
        }
    });
    assert_echoes(&home_for(&opens_a_stream_for_any_method));

    let stream = EventStream::default();
    let fails_on_a_post = HttpServer::start(None, move |seen| {
        if seen.path == "/mcp" && seen.method != "GET" {
            with(status(500))
        } else {
            stream.answer_as_sse(seen)
        }
    });
    assert_echoes(&home_for(&fails_on_a_post));
}
