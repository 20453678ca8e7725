//! What a server's 401 or 403 does to a login, and what the caller is told.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use super::provider::error;
use super::*;

/// A login with the access token `lasting`, and no refresh token.
fn log_in_without_refresh_token(home: &Home, provider: &Provider) {
    provider.answer_first(|request| {
        let tokens = json!({"access_token": "lasting"});
        (request.path == "/token").then(|| Json(tokens).into_response())
    });
    provider.state().access_tokens.insert("lasting".into());
    log_in(home, provider, &[]);
}

fn new_session(request: &Value, number: usize) -> Response {
    let result = json!({
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "protected", "version": "1"},
    });
    let reply = json!({"jsonrpc": "2.0", "id": request["id"], "result": result});
    ([("mcp-session-id", number.to_string())], Json(reply)).into_response()
}

/// Makes the server use sessions, and answer 401 to a call in the first `lost` of them.
fn lose_sessions(provider: &Provider, lost: usize) {
    let mut sessions = 0;
    provider.answer_first(move |request| match request.json["method"].as_str()? {
        "initialize" => {
            sessions += 1;
            Some(new_session(&request.json, sessions))
        }
        "tools/call" if sessions <= lost => Some(error(401, "gone", "Session not found")),
        _ => None,
    });
}

#[test]
fn a_session_that_is_lost_with_401_is_replaced() {
    let provider = Provider::start();
    let home = home_for(&provider);
    log_in_without_refresh_token(&home, &provider);
    lose_sessions(&provider, 1);
    home.run(&["call", "s", "read"]).succeeds();
}

#[test]
fn a_401_in_every_session_is_reported_and_keeps_the_login() {
    let provider = Provider::start();
    let home = home_for(&provider);
    log_in_without_refresh_token(&home, &provider);
    lose_sessions(&provider, 2);
    home.run(&["call", "s", "read"])
        .fails_with("Session not found");
    home.run(&["call", "s", "read"]).succeeds();
}

#[test]
fn the_message_of_a_refusal_reaches_the_caller_without_the_token() {
    let provider = Provider::start();
    let home = home_for(&provider);
    log_in(&home, &provider, &[]);
    let refusals = [
        (StatusCode::FORBIDDEN, "Bearer error=insufficient_scope"),
        (StatusCode::UNAUTHORIZED, "Bearer"),
    ];
    for (status, challenge) in refusals {
        provider.answer_first(move |request| {
            let token = request.header("authorization")?.strip_prefix("Bearer ")?;
            let body = format!("Enable SSO for {token} first");
            let refusal = (status, [("www-authenticate", challenge)], body);
            (request.json["method"] == "tools/call").then(|| refusal.into_response())
        });
        let run = home
            .run(&["call", "s", "read"])
            .fails_with("Enable SSO for");
        assert!(run.stderr.contains("login s"), "{}", run.stderr);
        assert!(!run.stderr.contains("access-"), "{}", run.stderr);
    }
}
