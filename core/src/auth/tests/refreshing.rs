//! When a login is refreshed, what the refresh repeats, and what a refusal does to the login.

use futures::future::try_join_all;

use super::*;
use crate::testing::assert_fails;

const ORIGIN: &str = "https://docs.example";

/// A login as OpenClaw stores it, for a server with this metadata.
async fn logged_in_by_openclaw(resource_metadata: Value) -> World {
    let world = logged_in().await;
    edit_record(&world, |record| {
        let tokens = record["tokens"].as_object_mut().unwrap();
        tokens.remove("openclawMcp");
        record["discoveryState"]["resourceMetadata"] = resource_metadata;
    });
    world.provider.state.lock().token_requests.clear();
    world
}

async fn logged_in_with_tokens(changes: Value) -> World {
    let world = new_world();
    world.provider.state.lock().token_changes = object(changes);
    log_in(&world, json!({})).await;
    world
}

#[tokio::test(start_paused = true)]
async fn twenty_racers_cause_one_refresh() {
    let world = logged_in().await;
    pass(HOUR_MS).await;
    let tokens = try_join_all((0..20).map(|_| token(&world))).await.unwrap();
    assert_eq!(tokens, vec![json!("access-2"); 20]);
    assert_eq!(world.provider.state.lock().refreshes(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_login_keeps_its_digest_while_its_refresh_token_is_replaced() {
    let world = logged_in().await;
    let digest = || {
        let stored = Credentials(object(record(&world)));
        let stored = crate::auth::record::Record::parse(stored).unwrap();
        stored.login_digest().unwrap()
    };
    let first = digest();
    for _ in 0..2 {
        let refresh_token = record(&world)["tokens"]["refresh_token"].take();
        token_after_an_hour(&world).await.unwrap();
        assert_ne!(record(&world)["tokens"]["refresh_token"], refresh_token);
        assert_eq!(digest(), first);
    }
    log_in(&world, json!({"force": true})).await;
    assert_ne!(digest(), first);
}

#[tokio::test(start_paused = true)]
async fn the_old_token_is_used_while_the_provider_is_down() {
    let world = logged_in().await;
    world.provider.state.lock().is_down = true;
    pass(HOUR_MS - 10_000).await;
    assert_eq!(token(&world).await.unwrap(), "access-1");
    pass(10_000).await;
    assert_fails(token(&world).await, "provider is down");
    assert_eq!(state(&world).await, AuthState::Authorized);
}

#[tokio::test(start_paused = true)]
async fn any_refusal_but_a_dead_grant_keeps_the_login() {
    let refusals = [
        (400, "invalid_request"),
        (400, "invalid_scope"),
        (400, "invalid_target"),
        (400, "unsupported_grant_type"),
        (400, "unauthorized_client"),
        (401, "invalid_client"),
        (403, "access_denied"),
        (200, "made_up"),
        (200, ""),
        (401, ""),
        (404, ""),
        (429, "invalid_grant"),
        (503, "invalid_grant"),
    ];
    for (status, code) in refusals {
        let world = logged_in().await;
        refuse_next(&world, status, code, "Not now");
        assert_fails(token_after_an_hour(&world).await, "Not now");
        assert_eq!(token(&world).await.unwrap(), "access-2", "{status} {code}");

        log_in(&world, json!({"force": true})).await;
        assert_eq!(registrations(&world), 1, "{status} {code}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_dead_grant_erases_the_tokens_and_keeps_the_client() {
    for (status, code) in [(400, "invalid_grant"), (200, "bad_refresh_token")] {
        let world = logged_in().await;
        refuse_next(&world, status, code, "");
        let expected = format!("({code}). Log in to \"s\"");
        assert_fails(token_after_an_hour(&world).await, &expected);
        assert!(record(&world)["tokens"].is_null());

        log_in(&world, json!({})).await;
        assert_eq!(registrations(&world), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_refresh_repeats_our_own_spelling_of_the_resource() {
    let world = new_world();
    world.provider.state.lock().resource_metadata = json!({"resource": ORIGIN});
    log_in(&world, json!({})).await;

    // An unfinished login for another resource changes nothing for the working one.
    world.provider.state.lock().resource_metadata = json!({"resource": URL});
    begin(&world, json!({"force": true})).await.unwrap();
    token_after_an_hour(&world).await.unwrap();
    assert_eq!(sent(&world, "resource"), json!([ORIGIN, ORIGIN]));
}

#[tokio::test(start_paused = true)]
async fn a_refresh_repeats_the_resource_that_openclaw_sent() {
    let cases = [
        (json!({"resource": ORIGIN}), json!("https://docs.example/")),
        (
            json!({"resource": "https://DOCS.example:443/mcp"}),
            json!(URL),
        ),
        (Value::Null, Value::Null),
    ];
    for (metadata, expected) in cases {
        let world = logged_in_by_openclaw(metadata).await;
        let unfinished = json!({"force": true, "noResource": true});
        begin(&world, unfinished).await.unwrap();
        token_after_an_hour(&world).await.unwrap();
        token_after_an_hour(&world).await.unwrap();
        assert_eq!(sent(&world, "resource"), json!([expected, expected]));
    }
}

#[tokio::test(start_paused = true)]
async fn a_login_of_unknown_spelling_tries_both_and_remembers_the_right_one() {
    for code in ["invalid_target", "invalid_grant"] {
        let world = logged_in_by_openclaw(json!({"resource": ORIGIN})).await;
        refuse_next(&world, 400, code, "");
        token_after_an_hour(&world).await.unwrap();
        token_after_an_hour(&world).await.unwrap();
        let expected = json!(["https://docs.example/", ORIGIN, ORIGIN]);
        assert_eq!(sent(&world, "resource"), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_dead_grant_for_one_spelling_keeps_a_login_that_the_other_may_refresh() {
    let answers = [
        ["invalid_request", "invalid_grant"],
        ["invalid_grant", "invalid_request"],
    ];
    for codes in answers {
        let world = logged_in_by_openclaw(json!({"resource": ORIGIN})).await;
        for code in codes {
            refuse_next(&world, 400, code, "");
        }
        let expected = "(invalid_request). The login was kept.";
        assert_fails(token_after_an_hour(&world).await, expected);
        assert_eq!(token(&world).await.unwrap(), "access-2", "{codes:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_login_is_erased_when_no_spelling_can_refresh_it() {
    let answers = [
        ["invalid_grant", "invalid_grant"],
        ["invalid_grant", "invalid_target"],
        ["invalid_target", "invalid_grant"],
    ];
    for codes in answers {
        let world = logged_in_by_openclaw(json!({"resource": ORIGIN})).await;
        for code in codes {
            refuse_next(&world, 400, code, "");
        }
        assert_fails(token_after_an_hour(&world).await, "no longer accepts");
        assert!(record(&world)["tokens"].is_null(), "{codes:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn status_401_without_a_known_code_makes_the_next_login_register_again() {
    for code in ["", "Unauthorized"] {
        let world = logged_in().await;
        refuse_next(&world, 401, code, "");
        assert_fails(token_after_an_hour(&world).await, "does not accept");

        log_in(&world, json!({"force": true})).await;
        assert_eq!(registrations(&world), 2, "{code}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_refresh_token_goes_only_to_its_own_provider() {
    let world = logged_in().await;
    // OpenClaw drops this when a challenge names another metadata URL.
    edit_record(&world, |record| record["discoveryState"] = Value::Null);
    world.provider.state.lock().url = Some("https://other.example".into());
    assert_fails(token_after_an_hour(&world).await, "another provider");
    assert_eq!(world.provider.state.lock().refreshes(), 0);

    world.provider.state.lock().url = None;
    assert_eq!(token(&world).await.unwrap(), "access-2");
}

/// A login as the first release stores it, and the URL of its provider.
async fn logged_in_by_first_release() -> (World, String) {
    let world = logged_in_by_openclaw(json!({"resource": URL})).await;
    edit_record(&world, |record| {
        record.as_object_mut().unwrap().remove("openclawMcp");
    });
    let url = record(&world)["tokensAuthorizationServerUrl"].take();
    (world, url.as_str().unwrap().into())
}

fn stored_provider_urls(world: &World) -> Value {
    let record = record(world);
    json!([
        record["tokensAuthorizationServerUrl"],
        record["discoveryState"]["authorizationServerUrl"],
    ])
}

#[tokio::test(start_paused = true)]
async fn the_first_refresh_of_an_old_login_spells_its_provider_as_the_server_does() {
    let (world, url) = logged_in_by_first_release().await;
    let named = format!("{url}/");
    world.provider.state.lock().url = Some(named.clone());
    assert_eq!(token_after_an_hour(&world).await.unwrap(), "access-2");
    assert_eq!(stored_provider_urls(&world), json!([named, named]));

    // Later refreshes do not ask the server again.
    world.provider.state.lock().url = Some(url);
    assert_eq!(token_after_an_hour(&world).await.unwrap(), "access-3");
    assert_eq!(stored_provider_urls(&world), json!([named, named]));
}

#[tokio::test(start_paused = true)]
async fn an_old_login_keeps_its_provider_when_the_server_names_another() {
    let (world, url) = logged_in_by_first_release().await;
    let discovery = record(&world)["discoveryState"].take();
    world.provider.state.lock().url = Some("https://other.example".into());
    assert_eq!(token_after_an_hour(&world).await.unwrap(), "access-2");
    assert_eq!(stored_provider_urls(&world), json!([url, url]));
    assert_eq!(record(&world)["discoveryState"], discovery);
}

#[tokio::test(start_paused = true)]
async fn any_lifetime_is_stored_as_a_sound_expiry_or_none() {
    let cases = [
        (json!(0), None),
        (json!(-1), None),
        (json!("0"), None),
        (json!("soon"), None),
        (json!(null), None),
        (json!(" 60 "), Some(60_000)),
        (json!("1.5"), Some(1_500)),
        (json!(1e300), Some(100_000_000_000_000)),
    ];
    for (expires_in, lifetime_ms) in cases {
        let world = logged_in_with_tokens(json!({"expires_in": expires_in})).await;
        let now = world.ports().clock.now_ms();
        let expiry = record(&world)["tokenExpiresAt"].as_u64();
        assert_eq!(expiry, lifetime_ms.map(|ms| now + ms), "{expires_in}");
        assert!(!record(&world)["tokens"]["expires_in"].is_string());
        assert_eq!(token(&world).await.unwrap(), "access-1");
    }
}

#[tokio::test(start_paused = true)]
async fn a_lasting_token_that_openclaw_stored_as_expired_is_not_refreshed() {
    let world = logged_in_with_tokens(json!({"expires_in": 0})).await;
    edit_record(&world, |record| record["tokenExpiresAt"] = 1.into());
    assert_eq!(token(&world).await.unwrap(), "access-1");
}

#[tokio::test(start_paused = true)]
async fn an_expired_token_with_nothing_to_refresh_is_tried_and_reported() {
    let world = logged_in_with_tokens(json!({"refresh_token": null})).await;
    assert_eq!(token_after_an_hour(&world).await.unwrap(), "access-1");

    let report = world.mcp().doctor(&Default::default()).await.unwrap();
    let report = json!(report).to_string();
    assert!(report.contains("has expired"), "{report}");
}
