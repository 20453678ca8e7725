//! `serve` on stdio, with clients and Gateways that are not as they should be.

use serde_json::json;

use crate::support::gateway::Gateway;
use crate::support::{CONFIG, Home, Peer, tls, until};

#[test]
fn it_outlasts_odd_input_and_an_absent_gateway_and_ends_with_its_client() {
    let (home, url) = (Home::new(), Gateway::start(None).url);
    let mut bridge = Peer::start(home.command(&["mcp", "serve", "--url", &url]));
    ["not json".into(), "[]".into(), "x".repeat(17 << 20)]
        .iter()
        .for_each(|line| bridge.send(line));
    assert_eq!(
        bridge.request("server/discover", json!({}))["error"]["code"],
        -32601
    );
    let greeting = bridge.request(
        "initialize",
        json!({"protocolVersion": "2026-07-28", "capabilities": {}}),
    );
    assert_eq!(greeting["result"]["protocolVersion"], "2025-11-25");
    assert!(
        bridge
            .call("conversations_list", json!({}))
            .contains("cannot be reached")
    );
    assert!(
        bridge
            .call("events_poll", json!({"limit": 201}))
            .contains("from 1 to 200")
    );
    assert!(bridge.finish().contains("was skipped"));
}

#[test]
fn a_pending_pairing_names_its_command_and_is_one_device_across_starts() {
    let (home, gateway) = (Home::new(), Gateway::start(None));
    gateway.state.lock().refusal = Some(
        json!({"code": "NOT_PAIRED", "details": {"code": "PAIRING_REQUIRED", "requestId": "r-1"}}),
    );
    home.run(&["doctor", "--gateway", "--url", &gateway.url])
        .fails_with("openclaw devices approve r-1");
    let mut bridge = Peer::initialized(home.command(&["serve", "--url", &gateway.url]));
    assert!(bridge.remark().contains("openclaw devices approve r-1"));
    gateway.state.lock().refusal = None;
    until(|| {
        bridge
            .call("conversations_list", json!({}))
            .contains("\"sessionKey\":\"k\"")
    });
    let connects = &gateway.state.lock().connects;
    assert!(
        connects
            .iter()
            .all(|connect| connect["device"]["id"] == connects[0]["device"]["id"])
    );
}

#[test]
fn tls_is_checked_against_the_roots_or_a_pin() {
    let home = Home::new();
    let gateway = Gateway::start(Some(tls::acceptor(&home, false)));
    let check = |settings, roots| {
        home.write(CONFIG, json!({"gateway": settings}).to_string());
        home.finish(
            home.command(&["doctor", "--gateway"])
                .env("SSL_CERT_FILE", roots)
                .output()
                .unwrap(),
        )
    };
    let remote = |pin: Option<&str>| json!({"mode": "remote", "remote": {"url": gateway.url, "tlsFingerprint": pin}});
    check(remote(None), "").fails_with("TLS failed");
    check(remote(None), "ca.pem").succeeds();
    let refused = check(remote(Some(&"0".repeat(64))), "ca.pem")
        .fails_with("not the pinned one")
        .stdout;
    check(
        remote(Some(&refused.split("fingerprint ").nth(1).unwrap()[..64])),
        "",
    )
    .succeeds();
    let port: u16 = gateway.url.rsplit(':').next().unwrap().parse().unwrap();
    check(
        json!({"port": port, "tls": {"enabled": true, "certPath": "~/server.pem"}}),
        "",
    )
    .succeeds();
}

#[cfg(unix)]
#[test]
fn a_secret_can_come_from_a_program() {
    let (home, gateway) = (Home::new(), Gateway::start(None));
    let provider = json!({"source": "exec", "command": "/bin/sh", "args": ["-c", r#"echo '{"values": {"gw": "from-program"}}'"#]});
    let remote =
        json!({"url": gateway.url, "token": {"source": "exec", "provider": "vault", "id": "gw"}});
    home.write(
        CONFIG,
        json!({"secrets": {"providers": {"vault": provider}}, "gateway": {"mode": "remote", "remote": remote}})
            .to_string(),
    );
    home.run(&["doctor", "--gateway", "--read-only"]).succeeds();
    let connect = &gateway.state.lock().connects[0];
    assert_eq!(
        (&connect["auth"], &connect["scopes"]),
        (&json!({"token": "from-program"}), &json!(["operator.read"]))
    );
}
