//! HTTP servers that misbehave, and TLS.

use std::sync::atomic::{AtomicBool, Ordering};

use axum::http::StatusCode;
use serde_json::json;

use crate::support::http::{Answer, HttpServer, Seen, with};
use crate::support::{Home, Peer, tls};

const STREAM: [(&str, &str); 1] = [("content-type", "text/event-stream")];

fn home_for(server: &HttpServer) -> Home {
    Home::with_servers(json!({"s": {"url": server.url, "headers": {"X-Key": "s3cret"}}}))
}

#[test]
fn loose_servers_behind_a_bare_url_are_reached() {
    let quirks: [fn(&Seen) -> Answer; 6] = [
        |_| Answer::Usual,
        |seen| {
            if seen.method.starts_with("notifications/") {
                with(StatusCode::NO_CONTENT)
            } else {
                Answer::Usual
            }
        },
        |seen| {
            if seen.method.starts_with("notifications/") {
                with(StatusCode::OK)
            } else {
                Answer::Usual
            }
        },
        |seen| {
            if seen.method == "GET" {
                Answer::Never
            } else {
                Answer::Usual
            }
        },
        |seen| {
            if seen.method == "server/discover" {
                with(StatusCode::INTERNAL_SERVER_ERROR)
            } else {
                Answer::Usual
            }
        },
        |seen| match seen.method.as_str() {
            "tools/call" => with((
                STREAM,
                format!(
                    "data: {}\n\ndata: {}\n\n",
                    json!({"jsonrpc": "2.0", "method": "notifications/message"}),
                    seen.reply
                ),
            )),
            _ => Answer::Usual,
        },
    ];
    for quirk in quirks {
        let server = HttpServer::start(None, quirk);
        assert_eq!(
            home_for(&server)
                .run(&["call", "s", "echo", "text=hi"])
                .succeeds()
                .stdout,
            "hi\n"
        );
        let sent = ["user-agent", "accept", "x-key"]
            .map(|name| server.seen("tools/call")[0].headers[name].clone());
        assert_eq!(
            sent,
            [
                concat!("openclaw-mcp/", env!("CARGO_PKG_VERSION")),
                "application/json, text/event-stream",
                "s3cret"
            ]
        );
    }
}

#[test]
fn a_failure_is_judged_by_its_status() {
    for (status, kind) in [
        (401, "unauthorized"),
        (403, "forbidden"),
        (404, "protocol"),
        (503, "unavailable"),
    ] {
        let server = HttpServer::start(None, move |_| {
            with((StatusCode::from_u16(status).unwrap(), "401 Unauthorized"))
        });
        let run = home_for(&server)
            .run(&["probe", "--json"])
            .fails_with(&format!("HTTP status {status}"));
        assert_eq!(run.json()["diagnostics"][0]["kind"], kind);
    }
    let server = HttpServer::start(None, |seen| match seen.method.as_str() {
        "tools/call" => with((
            StatusCode::BAD_REQUEST,
            json!({"jsonrpc": "2.0", "error": {"code": -32602, "message": "No such date"}})
                .to_string(),
        )),
        _ => Answer::Usual,
    });
    home_for(&server)
        .run(&["call", "s", "fail"])
        .fails_with("No such date");
    let server = HttpServer::start(None, |_| {
        with((STREAM, format!("data: {}", "x".repeat(17 << 20))))
    });
    home_for(&server)
        .run(&["probe"])
        .fails_with("limit of 16 MiB");
}

#[test]
fn after_a_lost_session_the_call_is_not_repeated_and_the_next_one_works() {
    let has_restarted = AtomicBool::new(false);
    let server = HttpServer::start(None, move |seen| {
        match seen.method == "tools/call" && !has_restarted.swap(true, Ordering::Relaxed) {
            true => with(StatusCode::NOT_FOUND),
            false => Answer::Usual,
        }
    });
    let home = home_for(&server);
    let mut proxy = Peer::initialized(home.command(&["proxy"]));
    assert!(
        proxy
            .call("s__echo", json!({"text": "lost"}))
            .contains("was not repeated")
    );
    assert_eq!(proxy.call("s__echo", json!({"text": "next"})), "next");
    assert_eq!(
        (
            server.seen("tools/call").len(),
            server.seen("initialize").len()
        ),
        (2, 2)
    );
}

#[test]
fn credentials_do_not_follow_a_redirect_to_another_origin() {
    let other = HttpServer::start(None, |_| Answer::Usual);
    let location = other.url.clone();
    let server = HttpServer::start(None, move |_| {
        with((
            StatusCode::TEMPORARY_REDIRECT,
            [("location", location.clone())],
        ))
    });
    home_for(&server).run(&["probe"]).succeeds();
    assert!(
        server.seen("initialize")[0].headers.contains_key("x-key")
            && !other.seen("initialize")[0].headers.contains_key("x-key")
    );
}

#[test]
fn the_proxy_variables_are_honoured() {
    let (server, relay) = (
        HttpServer::start(None, |_| Answer::Usual),
        HttpServer::start(None, |_| Answer::Usual),
    );
    let home = home_for(&server);
    let probe = |exempt| {
        home.command(&["probe"])
            .env("HTTP_PROXY", relay.url.replace("/mcp", ""))
            .env("NO_PROXY", exempt)
            .output()
    };
    for (exempt, expected) in [("", [0, 1]), ("127.0.0.1", [1, 1])] {
        home.finish(probe(exempt).unwrap()).succeeds();
        assert_eq!(
            [&server, &relay].map(|one| one.seen("initialize").len()),
            expected
        );
    }
}

#[test]
fn mutual_tls_works_under_a_private_ca_and_each_lack_is_named() {
    let home = Home::new();
    let server = HttpServer::start(Some(tls::acceptor(&home, true)), |_| Answer::Usual);
    let add = |name, flags: &[&str], roots| {
        let mut command = home.command(&[
            "add",
            name,
            "--url",
            &server.url,
            "--transport",
            "streamable-http",
        ]);
        home.finish(
            command
                .args(flags)
                .env("SSL_CERT_FILE", roots)
                .output()
                .unwrap(),
        )
    };
    let identity = [
        "--client-cert",
        "~/client.pem",
        "--client-key",
        "client.key",
    ];
    add("a", &identity, "ca.pem").succeeds();
    add("b", &identity, "").fails_with("name that CA's certificate in SSL_CERT_FILE");
    add("b", &[], "ca.pem").fails_with("set clientCert and clientKey");
    add(
        "b",
        &[&identity[..], &["--ssl-verify", "false"]].concat(),
        "",
    )
    .succeeds();
}
