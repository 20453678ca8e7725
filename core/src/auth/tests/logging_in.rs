//! Beginning and completing a login, and asking for more scope.

use std::sync::Arc;

use super::*;
use crate::Secret;
use crate::ports::TokenSource;
use crate::testing::assert_fails;

#[tokio::test(start_paused = true)]
async fn a_running_runtime_follows_a_login_an_expiry_and_a_logout() {
    let world = new_world();
    let runtime = world.mcp().runtime(Default::default()).await.unwrap();
    let call = async || {
        let result = runtime.call("s__t", object(json!({})), None).await?;
        Ok(result.to_value()["structuredContent"]["token"].take())
    };
    let catalog = runtime.catalog().await;
    assert!(catalog.diagnostics[0].message.contains("not logged in"));

    log_in(&world, json!({})).await;
    assert_eq!(call().await, Ok(json!("access-1")));

    pass(HOUR_MS).await;
    assert_eq!(call().await, Ok(json!("access-2")));

    world.mcp().logout("s", None).await.unwrap();
    pass(300).await;
    assert_fails(call().await, "not logged in");
}

#[tokio::test(start_paused = true)]
async fn an_equal_login_joins_the_pending_one_and_another_replaces_it() {
    let world = new_world();
    let first = begin(&world, json!({})).await.unwrap();
    assert_eq!(state(&world).await, AuthState::PendingAuthorization);
    assert_eq!(begin(&world, json!({})).await.unwrap(), first);

    let other = begin(&world, json!({"params": {"a": "1"}})).await.unwrap();
    assert_ne!(other.state, first.state);
    assert_eq!(registrations(&world), 1);
}

#[tokio::test(start_paused = true)]
async fn a_redirect_is_believed_only_with_the_right_state_and_issuer() {
    let world = new_world();
    let login = begin(&world, json!({})).await.unwrap();
    let error = "error=invalid_client&error_description=Ask+your+admin";

    let stray = format!("{}?state=other&{error}", login.redirect_url);
    let stray = complete(&world, &stray).await.unwrap_err().with_advice();
    assert!(stray.contains("another login"), "{stray}");
    assert!(!stray.contains("admin"), "{stray}");

    let foreign = format!("iss=https://other.example&{error}");
    let foreign = redirect(&world, &login, &foreign).await.unwrap_err();
    assert!(foreign.message().contains("not come from its provider"));
    assert!(!foreign.message().contains("admin"));
    assert!(record(&world)["openclawMcp"]["refusedClientId"].is_null());

    let genuine = redirect(&world, &login, error).await;
    assert_fails(genuine, "invalid_client, \"Ask your admin\"");
    redirect(&world, &login, "code=good").await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_description_is_shown_without_secrets_even_where_it_is_cut() {
    let world = new_world();
    let client = json!({"clientId": "mine", "clientSecret": "planted/value+1"});
    begin(&world, client).await.unwrap();
    let description = format!(
        "No good, verifier-1 or planted%2Fvalue%2B1.\u{1b}[2J {} planted/value+1",
        "x".repeat(260)
    );
    refuse_next(&world, 400, "invalid_grant", &description);

    let error = complete(&world, "good").await.unwrap_err().with_advice();
    assert!(error.contains("No ***, *** or ***."), "{error}");
    assert!(!error.contains("plan"), "{error}");
    assert!(!error.contains('\u{1b}'), "{error}");
}

#[tokio::test(start_paused = true)]
async fn a_lack_of_scope_fails_one_call_and_widens_the_next_login() {
    let world = logged_in().await;
    for scope in ["write", "admin"] {
        let call = token_of(world.mcp(), json!({}), json!({"needs_scope": scope}));
        let expected = format!("more scope for this request ({scope})");
        assert_fails(call.await, &expected);
    }
    assert_eq!(state(&world).await, AuthState::Authorized);
    assert_eq!(token(&world).await.unwrap(), "access-1");
    assert_eq!(token_after_an_hour(&world).await.unwrap(), "access-2");

    let login = log_in(&world, json!({})).await;
    assert_eq!(asked(&login, "scope").unwrap(), "read write admin");
    let next = world.mcp().begin_login("s", &Default::default()).await;
    assert_eq!(next.unwrap(), None, "a refresh is enough again");
}

#[tokio::test(start_paused = true)]
async fn a_scope_that_the_provider_refuses_is_not_asked_for_again() {
    let world = logged_in().await;
    let call = token_of(world.mcp(), json!({}), json!({"needs_scope": "typo"}));
    assert_fails(call.await, "more scope");
    let login = begin(&world, json!({})).await.unwrap();
    let refused = redirect(&world, &login, "error=invalid_scope").await;
    assert_fails(refused, "invalid_scope");

    let login = begin(&world, json!({"force": true})).await.unwrap();
    assert_eq!(asked(&login, "scope").unwrap(), "read");
}

#[tokio::test(start_paused = true)]
async fn no_requester_gets_the_token_of_another() {
    let world = world_with(json!({"identity": "per-requester"}));
    let who = |account: &str, sender: &str| {
        json!({
            "channel": "telegram",
            "accountId": account,
            "senderId": sender,
        })
    };
    let mcp = world.mcp();
    let first = who("a", "1");
    begin(&world, json!({"requester": first})).await.unwrap();
    let requester = options(first.clone());
    mcp.complete_login("s", "good", Some(&requester))
        .await
        .unwrap();

    let token = |who: Value| token_of(world.mcp(), json!({"requester": who}), json!({}));
    assert_eq!(token(first).await.unwrap(), "access-1");
    assert_fails(token(who("a", "2")).await, "This requester has to log in");
    assert_fails(token(who("", "a\u{0}1")).await, "none was named");
    assert_fails(token(Value::Null).await, "none was named");
    let report = mcp.status().await.unwrap();
    assert_eq!(report.servers[0].connected_principals, Some(1));

    mcp.unset("s").await.unwrap();
    assert_eq!(record(&world), json!({"credentialState": "cleared"}));
}

#[tokio::test(start_paused = true)]
async fn an_auth_profile_is_used_until_it_expires_unless_the_host_refreshes_it() {
    struct Host;

    #[async_trait::async_trait]
    impl TokenSource for Host {
        async fn access_token(&self, profile_id: &str) -> Result<Secret> {
            Ok(Secret::new(format!("fresh-{profile_id}")))
        }
    }

    let world = world_with(json!({"authProfileId": "p"}));
    let expires = world.ports().clock.now_ms() + HOUR_MS;
    let profile = json!({"type": "oauth", "access": "stored", "expires": expires});
    let profile = Credentials(object(profile));
    let profiles = &world.credentials.profiles;
    profiles.lock().insert("p".into(), profile);
    assert_eq!(token(&world).await.unwrap(), "stored");
    assert_fails(token_after_an_hour(&world).await, "has expired");

    let mut ports = world.ports();
    ports.token_source = Some(Arc::new(Host));
    let token = token_of(OpenClawMcp::new(ports), json!({}), json!({}));
    assert_eq!(token.await.unwrap(), "fresh-p");
}

#[test]
fn only_a_plain_loopback_redirect_has_a_callback_address() {
    let cases = [
        ("http://127.0.0.1:8989/callback", Some("127.0.0.1:8989")),
        ("http://localhost/callback", Some("127.0.0.1:80")),
        ("http://[::1]:7/callback", Some("[::1]:7")),
        ("https://127.0.0.1:8989/callback", None),
        ("http://app.example:8989/callback", None),
        ("my-app://callback", None),
    ];
    for (redirect_url, expected) in cases {
        let login = PendingLogin {
            authorization_url: String::new(),
            redirect_url: redirect_url.into(),
            state: String::new(),
        };
        let address = login.callback_address().map(|found| found.to_string());
        assert_eq!(address.as_deref(), expected, "{redirect_url}");
    }
}
