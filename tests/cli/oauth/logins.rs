//! The flags of `login`, and what real responses do to a login.

use std::net::TcpListener;

use axum::http::StatusCode;
use axum::response::IntoResponse;
use openclaw_mcp_adapters::Options;
use openclaw_mcp_core::testing::contract;
use url::Url;

use super::provider::error;
use super::*;
use crate::support::Peer;
use crate::support::page::Page;

#[test]
fn the_adapter_honours_the_oauth_provider_contract() {
    let provider = Provider::start();
    let home = Home::new();
    let options = Options::default().state_dir(home.path("").to_string_lossy());
    let adapter = openclaw_mcp_adapters::ports(options).unwrap().oauth;
    let adapter = adapter.unwrap();
    let approve = async |url: &str| {
        let redirect = Url::parse(&provider.approve(url)).unwrap();
        let code = redirect.query_pairs().find(|(name, _)| name == "code");
        let (_, code) = code.unwrap();
        code.into_owned()
    };
    let server_url = provider.url("/mcp");
    let suite = contract::oauth_provider(adapter.as_ref(), &server_url, approve);
    tokio::runtime::Runtime::new().unwrap().block_on(suite);
}

#[test]
fn each_error_names_its_flag_and_the_flags_are_remembered() {
    let provider = Provider::start();
    let home = home_for(&provider);
    provider.state().metadata["issuer"] = provider.origin.clone().into();
    let refused = home.run(&["login", "s"]).fails_with("--trust-issuer");
    assert!(refused.stderr.contains(&provider.origin));

    provider.answer_first(|request| {
        let has_resource = request.param("resource").is_some();
        (request.path == "/token" && has_resource).then(|| error(400, "invalid_target", "No"))
    });
    let redirect = provider.approve(&begin(&home, &["--trust-issuer", &provider.origin]));
    home.run(&["login", "s", "--code", &redirect])
        .fails_with("login s --no-resource");

    log_in(&home, &provider, &["--no-resource", "--param", "a=1=2"]);
    call_after_refresh(&home, &provider);
    let url = log_in(&home, &provider, &["--force"]);
    assert!(url.ends_with("&a=1%3D2"), "{url}");
    assert!(!url.contains("resource"), "{url}");
}

#[test]
fn a_login_without_a_refresh_token_ends_with_a_hint_at_param() {
    let provider = Provider::start();
    let home = home_for(&provider);
    provider.answer_first(|request| {
        let tokens = json!({"access_token": "lasting", "expires_in": 0});
        (request.path == "/token").then(|| axum::Json(tokens).into_response())
    });
    provider.state().access_tokens.insert("lasting".into());
    log_in(&home, &provider, &[]);
    home.run(&["call", "s", "read"]).succeeds();

    provider.state().access_tokens.clear();
    home.run(&["call", "s", "read"])
        .fails_with("--param access_type=offline");
}

#[test]
fn a_param_may_replace_the_prompt_and_nothing_of_the_protocol() {
    let provider = Provider::start();
    let home = home_for(&provider);
    provider.state().metadata["scopes_supported"] = json!(["offline_access"]);
    assert!(begin(&home, &[]).ends_with("&prompt=consent"));
    let url = begin(&home, &["--param", "prompt=login"]);
    assert!(url.ends_with("&prompt=login"), "{url}");
    assert!(!url.contains("consent"), "{url}");

    home.run(&["login", "s", "--param", "redirect_uri=x"])
        .fails_with("oauth.redirectUrl");
    home.run(&["login", "s", "--param", "a=1", "--param", "a=2"])
        .fails_with("twice");
    home.run(&["login", "s", "--param", "a"])
        .fails_with("KEY=VALUE");
}

#[test]
fn a_refresh_that_fails_with_any_body_keeps_the_login() {
    let provider = Provider::start();
    let home = home_for(&provider);
    log_in(&home, &provider, &[]);
    provider.state().access_tokens.clear();
    let answers = [
        (400, r#"{"error": "invalid_request"}"#, "invalid_request"),
        (
            200,
            r#"{"error": {"code": "a", "message": "Busy"}}"#,
            "Busy",
        ),
        (200, r#"{"access_token": ""}"#, "HTTP status 200"),
        (403, "<html>invalid_grant</html>", "HTTP status 403"),
        (500, r#"{"error": "invalid_grant"}"#, "not available"),
    ];
    for (status, body, expected) in answers {
        let status = StatusCode::from_u16(status).unwrap();
        provider.answer_first(move |request| {
            (request.path == "/token").then(|| (status, body).into_response())
        });
        home.run(&["call", "s", "read"]).fails_with(expected);
    }
    provider.answer_first(|_| None);
    home.run(&["call", "s", "read"]).succeeds();
}

#[test]
fn a_secret_is_sent_in_either_encoding_and_never_shown() {
    let provider = Provider::start();
    let home = home_for(&provider);
    provider.state().clients.insert("mine".into());
    home.write("secret.txt", "planted+/=");
    let client = ["--client-id", "mine", "--client-secret-file", "secret.txt"];
    for accepted in ["mine:planted%2B%2F%3D", "mine:planted+/="] {
        provider.answer_first(move |request| {
            let is_wrong = request.basic()? != accepted;
            is_wrong.then(|| error(401, "invalid_client", "Wrong"))
        });
        log_in(&home, &provider, &client);
        call_after_refresh(&home, &provider);
    }

    provider.answer_first(|request| {
        let pair = request.basic()?;
        let encoded = request.header("authorization")?.replace("Basic ", "");
        let token = request.param("refresh_token")?;
        let description = format!("Saw {pair} and {encoded} and {token} there");
        Some(error(400, "invalid_request", &description))
    });
    provider.state().access_tokens.clear();
    home.run(&["call", "s", "read"])
        .fails_with("Saw mine:*** and *** and *** there");
}

#[test]
fn a_client_that_the_page_has_forgotten_is_replaced_before_the_browser_opens() {
    let provider = Provider::start();
    let home = home_for(&provider);
    log_in(&home, &provider, &[]);
    log_in(&home, &provider, &["--force"]);
    assert_eq!(provider.requests_to("/register").len(), 1);

    provider.state().clients.clear();
    log_in(&home, &provider, &["--force"]);
    assert_eq!(provider.requests_to("/register").len(), 2);
}

#[test]
fn a_login_starts_over_when_its_client_is_refused_with_the_code() {
    let provider = Provider::start();
    let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr();
    let mut entry = entry(&provider);
    entry["oauth"]["redirectUrl"] = format!("http://{}/callback", free.unwrap()).into();
    let home = Home::with_servers(json!({"s": entry}));
    let login = Peer::start(home.command(&["login", "s", "--no-open"]));
    let next_url = || {
        let mut lines = (0..10).map(|_| login.line());
        lines.find(|line| line.starts_with("http")).unwrap()
    };

    let redirect = provider.approve(&next_url());
    provider.state().clients.clear();
    provider.visit(&redirect);
    provider.visit(&provider.approve(&next_url()));
    assert!(login.finish().contains("No such client"));
    home.run(&["call", "s", "read"]).succeeds();
}

#[test]
fn a_tool_that_needs_more_scope_leaves_the_others_working() {
    let provider = Provider::start();
    let home = home_for(&provider);
    log_in(&home, &provider, &[]);
    provider.answer_first(|request| {
        let challenge = r#"Bearer error="insufficient_scope", scope="write""#;
        let refusal = (StatusCode::FORBIDDEN, [("www-authenticate", challenge)]);
        (request.json["params"]["name"] == "write").then(|| refusal.into_response())
    });
    home.run(&["call", "s", "write"]).fails_with("more scope");
    call_after_refresh(&home, &provider);
    assert!(begin(&home, &[]).contains("scope=read+write&"));
}

#[test]
fn a_login_that_was_stored_in_format_1_keeps_its_meaning() {
    let provider = Provider::start();
    let home = home_for(&provider);
    home.run(&["logout", "s"]).succeeds();
    let sample = include_str!("../stored/login-format-1.json");
    let sample = sample.replace("https://docs.example", &provider.origin);
    let update = "UPDATE mcp_oauth_stores SET store_json = ?1";
    database(&home).execute(update, [sample]).unwrap();
    provider.state().metadata["issuer"] = provider.origin.clone().into();
    provider.state().clients.insert("client".into());
    provider.state().refresh_tokens.insert("refresh".into());

    let url = begin(&home, &[]);
    assert!(url.contains("scope=read+write&"), "{url}");
    assert!(url.ends_with("&access_type=offline"), "{url}");
    assert!(!url.contains("resource"), "{url}");
    assert_eq!(provider.requests_to("/register").len(), 1);

    call_after_refresh(&home, &provider);
    assert_eq!(provider.requests_to("/token")[0].param("resource"), None);
}

#[test]
fn a_logout_on_the_page_ends_the_daemons_session() {
    let provider = Provider::start();
    let home = home_for(&provider);
    log_in(&home, &provider, &[]);
    let daemon = Peer::start(home.command(&["daemon", "run"]));
    assert!(daemon.remark().contains("is ready"));
    let state = || {
        let status = home.run(&["daemon", "status", "--json"]).succeeds();
        status.json()["servers"][0]["state"].take()
    };
    home.run(&["inspect", "s"]).succeeds();
    assert_eq!(state(), "running");

    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let page = Page::open(&home).await;
        page.post("/api/servers/logout", json!({"name": "s"})).await;
    });
    assert_eq!(state(), "stopped");
}
