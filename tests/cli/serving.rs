//! `serve` on stdio, with clients and Gateways that are not as they should be.

use serde_json::{Value, json};

use crate::support::gateway::Gateway;
use crate::support::{CONFIG, Home, Peer, tls, until};

#[test]
fn it_outlasts_odd_input_and_an_absent_gateway_and_ends_with_its_client() {
    let home = Home::new();
    // The stand-in is dropped at once, so nothing listens at its URL.
    let url = Gateway::start(None).url;
    let mut bridge = Peer::start(home.command(&["mcp", "serve", "--url", &url]));
    for line in ["not json", "[]", &"x".repeat(17 << 20)] {
        bridge.send(line);
    }
    let discovery = bridge.request("server/discover", json!({}));
    assert_eq!(discovery["error"]["code"], -32601);

    let params = json!({"protocolVersion": "2026-07-28", "capabilities": {}});
    let greeting = bridge.request("initialize", params);
    assert_eq!(greeting["result"]["protocolVersion"], "2025-11-25");

    let listed = bridge.call("conversations_list", json!({}));
    assert!(listed.contains("cannot be reached"));
    let polled = bridge.call("events_poll", json!({"limit": 201}));
    assert!(polled.contains("from 1 to 200"));
    assert!(bridge.finish().contains("was skipped"));
}

#[test]
fn a_pending_pairing_names_its_command_and_is_one_device_across_starts() {
    let home = Home::new();
    let gateway = Gateway::start(None);
    gateway.state.lock().refusal = Some(json!({
        "code": "NOT_PAIRED",
        "details": {"code": "PAIRING_REQUIRED", "requestId": "r-1"},
    }));
    home.run(&["doctor", "--gateway", "--url", &gateway.url])
        .fails_with("openclaw devices approve r-1");
    let mut bridge = Peer::initialized(home.command(&["serve", "--url", &gateway.url]));
    assert!(bridge.remark().contains("openclaw devices approve r-1"));

    gateway.state.lock().refusal = None;
    until(|| {
        let listed = bridge.call("conversations_list", json!({}));
        listed.contains(r#""sessionKey":"k""#)
    });
    let connects = &gateway.state.lock().connects;
    for connect in connects {
        assert_eq!(connect["device"]["id"], connects[0]["device"]["id"]);
    }
}

#[test]
fn tls_is_checked_against_the_roots_or_a_pin() {
    let home = Home::new();
    let gateway = Gateway::start(Some(tls::acceptor(&home)));
    let doctor = |settings: Value, roots_file: &str| {
        home.write(CONFIG, json!({"gateway": settings}).to_string());
        let mut command = home.command(&["doctor", "--gateway"]);
        command.env("NODE_EXTRA_CA_CERTS", roots_file);
        home.finish(command.output().unwrap())
    };
    let remote = |pin: Option<&str>| {
        let remote = json!({"url": gateway.url, "tlsFingerprint": pin});
        json!({"mode": "remote", "remote": remote})
    };
    doctor(remote(None), "").fails_with("TLS failed");
    doctor(remote(None), "ca.pem").succeeds();

    let wrong_pin = "0".repeat(64);
    let refused = doctor(remote(Some(&wrong_pin)), "ca.pem").fails_with("not the pinned one");
    let (_, after_label) = refused.stdout.split_once("fingerprint ").unwrap();
    let right_pin = &after_label[..64];
    doctor(remote(Some(right_pin)), "").succeeds();

    let port: u16 = gateway.url.rsplit(':').next().unwrap().parse().unwrap();
    let local = json!({"port": port, "tls": {"enabled": true, "certPath": "~/server.pem"}});
    doctor(local, "").succeeds();
}

#[test]
fn a_proxy_in_front_of_the_gateway_gets_its_headers() {
    let home = Home::new();
    let gateway = Gateway::start(Some(tls::acceptor(&home)));
    let remote = json!({"url": gateway.url, "edgeAuth": {"Access-Token": "${EDGE}"}});
    let config = json!({"gateway": {"mode": "remote", "remote": remote}});
    home.write(CONFIG, config.to_string());
    let mut command = home.command(&["doctor", "--gateway"]);
    command
        .env("NODE_EXTRA_CA_CERTS", "ca.pem")
        .env("EDGE", "let-me-in");
    home.finish(command.output().unwrap()).succeeds();
    assert_eq!(gateway.state.lock().headers["access-token"], "let-me-in");
}

#[cfg(unix)]
#[test]
fn a_secret_can_come_from_a_program() {
    let home = Home::new();
    let gateway = Gateway::start(None);
    let script = r#"echo '{"values": {"gw": "from-program"}}'"#;
    let provider = json!({"source": "exec", "command": "/bin/sh", "args": ["-c", script]});
    let token = json!({"source": "exec", "provider": "vault", "id": "gw"});
    let config = json!({
        "secrets": {"providers": {"vault": provider}},
        "gateway": {"mode": "remote", "remote": {"url": gateway.url, "token": token}},
    });
    home.write(CONFIG, config.to_string());
    home.run(&["doctor", "--gateway", "--read-only"]).succeeds();

    let connect = &gateway.state.lock().connects[0];
    assert_eq!(connect["auth"], json!({"token": "from-program"}));
    assert_eq!(connect["scopes"], json!(["operator.read"]));
}

#[cfg(unix)]
#[test]
fn a_program_that_prints_too_much_gives_no_secret() {
    let gateway = Gateway::start(None);
    for blanks in [1 << 20, 4 << 20] {
        let script = format!(r#"printf '{{"values": {{"gw": "t"}}}}%{blanks}s'"#);
        let provider = json!({"source": "exec", "command": "/bin/sh", "args": ["-c", script]});
        let token = json!({"source": "exec", "provider": "vault", "id": "gw"});
        let config = json!({
            "secrets": {"providers": {"vault": provider}},
            "gateway": {"mode": "remote", "remote": {"url": gateway.url, "token": token}},
        });
        let home = Home::new();
        home.write(CONFIG, config.to_string());
        home.run(&["serve"]).fails_with("more than 1024 KiB");
    }
}
