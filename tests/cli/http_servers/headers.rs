//! Headers, cookies and compression, and where they may go.

use std::io::Write;

use axum::Json;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;

use super::{CALL_ECHO, assert_echoes, home_for, home_with, server_where, status};
use crate::support::Home;
use crate::support::http::{Answer, HttpServer, with};

fn gzipped(text: &str) -> Answer {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    with(([("content-encoding", "gzip")], encoder.finish().unwrap()))
}

fn sets_a_cookie() -> HttpServer {
    server_where("initialize", |seen, _| {
        with(([("set-cookie", "node=7; Path=/")], Json(&seen.reply)))
    })
}

#[test]
fn a_call_names_this_program_and_carries_the_entrys_headers() {
    let server = HttpServer::start(None, |_| Answer::Usual);
    assert_echoes(&home_for(&server));
    let call = &server.seen("tools/call")[0];
    let user_agent = concat!("openclaw-mcp/", env!("CARGO_PKG_VERSION"));
    assert_eq!(call.header("user-agent"), Some(user_agent));
    assert_eq!(
        call.header("accept"),
        Some("application/json, text/event-stream")
    );
    assert_eq!(call.header("x-key"), Some("s3cret-key"));
}

#[test]
fn a_compressed_reply_is_read_and_its_limit_counts_the_unpacked_bytes() {
    let server = server_where("tools/list", |seen, _| gzipped(&seen.reply.to_string()));
    assert_echoes(&home_for(&server));
    let huge = server_where("tools/list", |_, _| gzipped(&" ".repeat(17 << 20)));
    home_for(&huge)
        .run(&["probe"])
        .fails_with("limit of 16 MiB");
}

#[test]
fn a_cookie_comes_back_beside_those_of_the_entry() {
    let server = sets_a_cookie();
    let entry = json!({"headers": {"Cookie": "node=old; login=a"}});
    assert_echoes(&home_with(&server, entry));
    let call = &server.seen("tools/call")[0];
    assert_eq!(call.header("cookie"), Some("login=a; node=7"));
}

#[test]
fn a_cookie_does_not_reach_another_entry_for_the_same_server() {
    let server = sets_a_cookie();
    let entry = json!({"url": server.url, "transport": "streamable-http"});
    let home = Home::with_servers(json!({"s": entry, "t": entry}));
    home.run(&["probe"]).succeeds();
    let handshakes = server.seen("initialize");
    assert_eq!(handshakes.len(), 2);
    assert!(
        handshakes
            .iter()
            .all(|seen| seen.header("cookie").is_none())
    );
}

#[test]
fn credentials_and_cookies_do_not_follow_a_redirect_to_another_origin() {
    let other = HttpServer::start(None, |_| Answer::Usual);
    let location = other.url.clone();
    let server = HttpServer::start(None, move |_| {
        let headers = [("location", location.as_str()), ("set-cookie", "login=a")];
        with((status(307), headers))
    });
    home_for(&server).run(&["probe"]).succeeds();
    for name in ["x-key", "cookie"] {
        assert!(server.seen("initialize")[0].header(name).is_some());
        assert_eq!(other.seen("initialize")[0].header(name), None);
    }
}

#[test]
fn a_call_follows_302_only_to_where_the_handshake_went() {
    let other = HttpServer::start(None, |_| Answer::Usual);
    let location = other.url.clone();
    let redirect = move || with((status(302), [("location", location.clone())]));
    let redirect_call = redirect.clone();
    let has_acted = server_where("tools/call", move |_, _| redirect_call());
    home_for(&has_acted).run(CALL_ECHO).fails_with("302");
    assert!(other.seen("tools/call").is_empty());

    let has_moved = HttpServer::start(None, move |_| redirect());
    assert_echoes(&home_for(&has_moved));
    let call = &other.seen("tools/call")[0];
    assert_eq!(call.header("mcp-session-id"), Some("session"));
}

#[test]
fn a_session_id_does_not_follow_a_redirect_to_another_origin() {
    let other = HttpServer::start(None, |_| Answer::Usual);
    let location = other.url.clone();
    let server = server_where("tools/call", move |_, _| {
        with((status(307), [("location", location.clone())]))
    });
    assert_echoes(&home_for(&server));
    assert_eq!(other.seen("tools/call")[0].header("mcp-session-id"), None);
}
