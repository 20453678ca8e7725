//! An entry's headers and TLS settings go to its server's origin, and to no other.

use axum::response::{IntoResponse, Redirect};

use super::provider::{PROVIDER_METADATA, RESOURCE_METADATA};
use super::*;
use crate::support::tls;

fn home_with_header(server: &Provider) -> Home {
    let mut entry = entry(server);
    entry["headers"] = json!({"X-Gate": "open", "Content-Type": "application/json"});
    Home::with_servers(json!({"s": entry}))
}

#[track_caller]
fn assert_every_request_has(provider: &Provider, gate: Option<&str>) {
    let requests = provider.state().requests.clone();
    assert!(!requests.is_empty());
    for request in requests {
        assert_eq!(request.header("x-gate"), gate, "{}", request.path);
    }
}

#[test]
fn headers_reach_every_endpoint_on_the_servers_origin() {
    let server = Provider::start();
    let home = home_with_header(&server);
    log_in(&home, &server, &[]);
    call_after_refresh(&home, &server);
    assert_every_request_has(&server, Some("open"));
    for request in server.requests_to("/token") {
        let content_type = request.header("content-type").unwrap();
        assert_eq!(content_type, "application/x-www-form-urlencoded");
    }
}

#[test]
fn headers_do_not_reach_a_provider_on_another_origin() {
    let server = Provider::start();
    let provider = Provider::start();
    server.delegate_to(&provider);
    let home = home_with_header(&server);
    log_in(&home, &provider, &[]);
    log_in(&home, &provider, &["--force"]);
    assert_every_request_has(&server, Some("open"));
    assert_every_request_has(&provider, None);
}

#[test]
fn discovery_follows_a_redirect_to_another_origin_without_the_headers() {
    let server = Provider::start();
    let mirror = Provider::start();
    let resource_metadata = server.state().resource_metadata.clone();
    let metadata = server.state().metadata.clone();
    mirror.state().resource_metadata = resource_metadata;
    mirror.state().metadata = metadata;
    let origin = mirror.origin.clone();
    server.answer_first(move |request| {
        let is_metadata = [RESOURCE_METADATA, PROVIDER_METADATA].contains(&&*request.path);
        let target = format!("{origin}{}", request.path);
        is_metadata.then(|| Redirect::temporary(&target).into_response())
    });
    log_in(&home_with_header(&server), &server, &[]);
    assert_every_request_has(&mirror, None);
}

#[test]
fn a_refresh_token_follows_a_redirect_within_its_origin_only() {
    let server = Provider::start();
    let other = Provider::start();
    let home = home_for(&server);
    log_in(&home, &server, &[]);
    let redirect_tokens_to = |target: String| {
        server.answer_first(move |request| {
            let is_first = request.path == "/token" && request.param("moved").is_none();
            is_first.then(|| Redirect::temporary(&target).into_response())
        });
    };

    redirect_tokens_to(other.url("/token"));
    server.state().access_tokens.clear();
    home.run(&["call", "s", "read"])
        .fails_with("credentials do not follow");
    assert!(other.state().requests.is_empty());

    redirect_tokens_to(server.url("/token?moved=1"));
    home.run(&["call", "s", "read"]).succeeds();
}

#[test]
fn ssl_verify_false_covers_the_servers_own_endpoints_only() {
    let home = Home::new();
    let acceptor = tls::acceptor(&home);
    let server = Provider::start_with(Some(acceptor.clone()));
    let provider = Provider::start_with(Some(acceptor));
    let mut entry = entry(&server);
    entry["sslVerify"] = false.into();
    save(&home, &entry);
    log_in(&home, &server, &[]);
    call_after_refresh(&home, &server);

    server.delegate_to(&provider);
    home.run(&["login", "s", "--force"])
        .fails_with("its own origin only");
    assert!(provider.state().requests.is_empty());

    let mut trusting = home.command(&["login", "s", "--force", "--no-open"]);
    trusting.env("NODE_EXTRA_CA_CERTS", home.path("ca.pem"));
    home.finish(trusting.output().unwrap()).succeeds();
}

#[test]
fn a_client_certificate_is_shown_to_the_servers_own_endpoints_only() {
    let home = Home::new();
    let acceptor = tls::mutual_acceptor(&home);
    let server = Provider::start_with(Some(acceptor.clone()));
    let provider = Provider::start_with(Some(acceptor));
    let mut entry = entry(&server);
    entry["clientCert"] = json!(home.path("client.pem"));
    entry["clientKey"] = json!(home.path("client.key"));
    save(&home, &entry);
    let login = || {
        let mut command = home.command(&["login", "s", "--no-open"]);
        command.env("NODE_EXTRA_CA_CERTS", home.path("ca.pem"));
        home.finish(command.output().unwrap())
    };
    login().succeeds();

    server.delegate_to(&provider);
    login().fails_with(&provider.origin);
    assert!(provider.state().requests.is_empty());
}

#[test]
fn a_server_with_tls_cannot_name_a_provider_without() {
    let home = Home::new();
    let server = Provider::start_with(Some(tls::acceptor(&home)));
    let provider = Provider::start();
    server.delegate_to(&provider);
    let mut entry = entry(&server);
    entry["sslVerify"] = false.into();
    save(&home, &entry);
    home.run(&["login", "s"]).fails_with("without TLS");
    assert!(provider.state().requests.is_empty());
}
