//! Web proxies and certificates.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, thread};

use super::{home_for, status};
use crate::support::http::{Answer, HttpServer, with};
use crate::support::{Home, Run, tls};

fn probe_with(home: &Home, variables: &[(&str, &str)]) -> Run {
    let mut command = home.command(&["probe"]);
    home.finish(command.envs(variables.iter().copied()).output().unwrap())
}

fn origin(server: &HttpServer) -> &str {
    server.url.trim_end_matches("/mcp")
}

fn address(server: &HttpServer) -> &str {
    origin(server).split_once("://").unwrap().1
}

#[test]
fn a_request_goes_through_the_proxy_that_the_variables_name() {
    let server = HttpServer::start(None, |_| Answer::Usual);
    let proxy = HttpServer::start(None, |_| Answer::Usual);
    let home = home_for(&server);
    for name in ["HTTP_PROXY", "http_proxy", "ALL_PROXY"] {
        probe_with(&home, &[(name, origin(&proxy))]).succeeds();
    }
    home.write(".openclaw/.env", format!("HTTP_PROXY={}", origin(&proxy)));
    probe_with(&home, &[("NO_PROXY", address(&proxy))]).succeeds();
    assert_eq!(proxy.seen("initialize").len(), 4);
    assert_eq!(server.seen("initialize").len(), 0);

    probe_with(&home, &[("NO_PROXY", address(&server))]).succeeds();
    assert_eq!(proxy.seen("initialize").len(), 4);
    assert_eq!(server.seen("initialize").len(), 1);
}

/// Takes one SOCKS5 request for an IPv4 address, and joins the client to `target`.
fn relay_socks(mut client: TcpStream, target: &str) -> io::Result<()> {
    let mut greeting = [0; 3];
    client.read_exact(&mut greeting)?;
    client.write_all(&[5, 0])?;
    let mut request = [0; 10];
    client.read_exact(&mut request)?;
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
    let mut server = TcpStream::connect(target)?;
    let mut from_server = server.try_clone()?;
    let mut to_client = client.try_clone()?;
    thread::spawn(move || io::copy(&mut from_server, &mut to_client));
    io::copy(&mut client, &mut server)?;
    server.shutdown(Shutdown::Both)
}

#[test]
fn a_socks_proxy_is_used() {
    let server = HttpServer::start(None, |_| Answer::Usual);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let proxy = format!("socks5://{}", listener.local_addr().unwrap());
    let relayed = Arc::new(AtomicUsize::new(0));
    let counter = relayed.clone();
    let target = address(&server).to_owned();
    thread::spawn(move || {
        for client in listener.incoming().take(16) {
            counter.fetch_add(1, Ordering::Relaxed);
            let target = target.clone();
            thread::spawn(move || relay_socks(client?, &target));
        }
    });
    probe_with(&home_for(&server), &[("ALL_PROXY", &proxy)]).succeeds();
    assert!(relayed.load(Ordering::Relaxed) > 0);
}

#[test]
fn a_failure_at_the_proxy_names_it_and_the_way_out_but_not_its_password() {
    let plain = HttpServer::start(None, |_| Answer::Usual);
    let secure = HttpServer::start(Some(tls::acceptor(&Home::new())), |_| Answer::Usual);
    let demanding = HttpServer::start(None, |_| with(status(407)));
    let blocking = HttpServer::start(None, |_| with(status(502)));
    let gone = HttpServer::start(None, |_| Answer::Usual);
    let gone_address = address(&gone).to_owned();
    drop(gone);
    for server in [&plain, &secure] {
        for (proxy, way_out) in [
            (address(&demanding), "user and password"),
            (address(&blocking), "NO_PROXY"),
            (&gone_address, "NO_PROXY"),
        ] {
            let url = format!("http://user:pa55word@{proxy}");
            let run = probe_with(&home_for(server), &[("ALL_PROXY", &url)])
                .fails_with(&format!("the proxy http://{proxy}"))
                .fails_with(way_out);
            assert!(!run.to_string().contains("pa55word"), "{run}");
        }
    }
    let sent = demanding.seen("initialize");
    assert!(sent[0].header("proxy-authorization").is_some());
}

#[test]
fn an_unusable_proxy_is_not_gone_around() {
    let server = HttpServer::start(None, |_| Answer::Usual);
    for proxy in ["ftp://127.0.0.1:1", "http://127.0.0.1:1/word@127.0.0.1"] {
        probe_with(&home_for(&server), &[("HTTP_PROXY", proxy)]).fails_with("not a usable URL");
    }
    assert!(server.seen("initialize").is_empty());
}

#[test]
fn each_certificate_variable_adds_a_private_ca() {
    let files = Home::new();
    let server = HttpServer::start(Some(tls::acceptor(&files)), |_| Answer::Usual);
    let home = home_for(&server);
    home.write("roots/ca.pem", files.read("ca.pem"));
    probe_with(&home, &[]).fails_with("name that CA's certificate in SSL_CERT_FILE");
    probe_with(&home, &[("SSL_CERT_FILE", "roots/ca.pem")]).succeeds();
    probe_with(&home, &[("NODE_EXTRA_CA_CERTS", "roots/ca.pem")]).succeeds();
    probe_with(&home, &[("SSL_CERT_DIR", "roots")]).succeeds();
    home.write(".openclaw/.env", "SSL_CERT_FILE=~/roots/ca.pem");
    probe_with(&home, &[]).succeeds();
}

#[test]
fn mutual_tls_works_under_a_private_ca_and_each_lack_is_named() {
    let home = Home::new();
    let server = HttpServer::start(Some(tls::mutual_acceptor(&home)), |_| Answer::Usual);
    let add = |name: &str, flags: &str, roots: &str| {
        let mut command = home.command(&["add", name, "--url", &server.url]);
        command.args(["--transport", "streamable-http"]);
        command.args(flags.split_whitespace());
        home.finish(command.env("NODE_EXTRA_CA_CERTS", roots).output().unwrap())
    };
    let identity = "--client-cert ~/client.pem --client-key client.key";
    add("a", identity, "ca.pem").succeeds();
    add("b", identity, "").fails_with("name that CA's certificate in SSL_CERT_FILE");
    add("b", "", "ca.pem").fails_with("set clientCert and clientKey");
    add("b", &format!("{identity} --ssl-verify false"), "").succeeds();
}

#[test]
fn an_entrys_tls_settings_never_apply_to_an_https_proxy() {
    let entry = serde_json::json!({"url": "https://127.0.0.1:1/mcp", "sslVerify": false});
    let home = Home::with_servers(serde_json::json!({"s": entry}));
    probe_with(&home, &[("HTTPS_PROXY", "https://127.0.0.1:1")])
        .fails_with("would also apply to the https proxy");
}
