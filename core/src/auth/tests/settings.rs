//! The options that a login remembers, and the errors that name them.

use super::*;
use crate::testing::assert_fails;

const ISSUER: &str = "https://issuer.example";

#[tokio::test(start_paused = true)]
async fn another_issuer_is_trusted_by_name_and_for_one_provider_only() {
    let world = new_world();
    world.provider.state.lock().metadata_changes = object(json!({"issuer": ISSUER}));
    let way_out = format!("trustIssuer set to {ISSUER}");
    assert_fails(begin(&world, json!({})).await, &way_out);
    let wrong = json!({"trustIssuer": format!("{ISSUER}/other")});
    assert_fails(begin(&world, wrong).await, &way_out);
    assert_eq!(registrations(&world), 0);

    let login = begin(&world, json!({"trustIssuer": ISSUER})).await.unwrap();
    let query = format!("code=good&iss={ISSUER}");
    redirect(&world, &login, &query).await.unwrap();
    token_after_an_hour(&world).await.unwrap();
    log_in(&world, json!({"force": true})).await;

    world.provider.state.lock().url = Some("https://impostor.example".into());
    assert_fails(begin(&world, json!({"force": true})).await, &way_out);
}

#[tokio::test(start_paused = true)]
async fn a_refused_resource_names_the_option_that_leaves_it_out() {
    let world = new_world();
    let login = begin(&world, json!({})).await.unwrap();
    for error in [
        "error=invalid_target",
        "error=invalid_request&error_description=The+'resource'+is+not+supported",
    ] {
        assert_fails(redirect(&world, &login, error).await, "noResource");
    }
    refuse_next(&world, 400, "invalid_target", "");
    assert_fails(complete(&world, "good").await, "noResource");

    complete(&world, "good").await.unwrap();
    refuse_next(&world, 400, "invalid_target", "");
    assert_fails(token_after_an_hour(&world).await, "noResource");
}

#[tokio::test(start_paused = true)]
async fn no_resource_outlasts_refreshes_and_a_dead_grant_until_a_logout() {
    let world = new_world();
    log_in(&world, json!({"noResource": true})).await;
    token_after_an_hour(&world).await.unwrap();
    world.provider.state.lock().refresh_tokens.clear();
    assert_fails(token_after_an_hour(&world).await, "invalid_grant");
    let login = log_in(&world, json!({})).await;
    assert_eq!(asked(&login, "resource"), None);
    assert_eq!(sent(&world, "resource"), json!([null, null, null, null]));

    world.mcp().logout("s", None).await.unwrap();
    let login = log_in(&world, json!({})).await;
    assert_eq!(asked(&login, "resource").unwrap(), URL);
}

#[tokio::test(start_paused = true)]
async fn params_add_up_until_an_empty_value_removes_one() {
    let world = logged_in().await;
    log_in(&world, json!({"params": {"a": "1&state=x", "b": "2"}})).await;
    let login = log_in(&world, json!({"params": {"b": "", "c": "3"}})).await;
    assert_eq!(asked(&login, "a").unwrap(), "1&state=x");
    assert_eq!(asked(&login, "b"), None);
    assert_eq!(asked(&login, "c").unwrap(), "3");

    let login = begin(&world, json!({"force": true})).await.unwrap();
    let refused = redirect(&world, &login, "error=invalid_request").await;
    assert_fails(refused, "adds the parameters a, c");
}

#[tokio::test(start_paused = true)]
async fn a_param_cannot_replace_one_of_the_protocol_or_pass_a_limit() {
    let world = new_world();
    for name in ["state", " Redirect_URI ", "code_challenge_method", "scope"] {
        let login = begin(&world, json!({"params": {name: "x"}})).await;
        assert_fails(login, "belongs to OAuth itself");
    }
    let long = json!({"params": {"a": "x".repeat(4096)}});
    assert_fails(begin(&world, long).await, "limit of 4096 bytes");
    let many: Value = (0..33).map(|index| (format!("p{index}"), "x")).collect();
    assert_fails(begin(&world, json!({"params": many})).await, "at most 32");
    assert!(world.credentials.all().is_empty());
}

#[tokio::test(start_paused = true)]
async fn options_outlast_a_login_that_fails_for_another_reason() {
    let world = new_world();
    let metadata = json!({"issuer": ISSUER, "registration_endpoint": null});
    world.provider.state.lock().metadata_changes = object(metadata);
    let login = begin(&world, json!({"trustIssuer": ISSUER})).await;
    assert_fails(login, "does not register clients");
    log_in(&world, json!({"clientId": "mine"})).await;
}
