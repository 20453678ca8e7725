//! Registering a client, authenticating as it, and replacing it.

use super::*;
use crate::testing::assert_fails;

fn world_with_provider(client: Value, metadata: Value) -> World {
    let world = new_world();
    world.provider.state.lock().client_changes = object(client);
    world.provider.state.lock().metadata_changes = object(metadata);
    world
}

fn client_id(world: &World) -> Value {
    record(world)["clientInformation"]["client_id"].take()
}

#[tokio::test(start_paused = true)]
async fn a_provider_without_registration_takes_a_given_client() {
    let world = world_with_provider(json!({}), json!({"registration_endpoint": null}));
    assert_fails(begin(&world, json!({})).await, "clientId");
    log_in(&world, json!({"clientId": "mine", "clientSecret": "pw"})).await;
    let expected = json!({"client_id": "mine", "client_secret": "pw"});
    assert_eq!(record(&world)["clientInformation"], expected);
}

#[tokio::test(start_paused = true)]
async fn a_refused_registration_gives_the_providers_reason() {
    let world = new_world();
    refuse_next(&world, 400, "invalid_redirect_uri", "No addresses");
    refuse_next(&world, 400, "invalid_client_metadata", "Unknown name");
    assert_fails(begin(&world, json!({})).await, "\"Unknown name\"");

    refuse_next(&world, 400, "invalid_redirect_uri", "No addresses");
    let login = begin(&world, json!({})).await.unwrap();
    assert_eq!(login.redirect_url, "http://localhost:8989/oauth/callback");
}

#[tokio::test(start_paused = true)]
async fn a_client_authenticates_as_it_was_registered() {
    const BASIC: &str = "client_secret_basic";
    const POST: &str = "client_secret_post";
    // The registered method, the provider's list, and the field that should hold the secret.
    let cases = [
        (json!(BASIC), json!([POST, BASIC]), "basic_secret"),
        (json!(POST), json!([BASIC, POST]), "client_secret"),
        (json!(POST), json!([BASIC, "none"]), "client_secret"),
        (json!("none"), json!([BASIC, "none"]), "neither"),
        (json!(null), json!([POST, "none"]), "client_secret"),
        (json!(null), json!(null), "basic_secret"),
    ];
    for (method, offered, holder) in cases {
        let client = json!({"client_secret": "pw", "token_endpoint_auth_method": method});
        let metadata = json!({"token_endpoint_auth_methods_supported": offered});
        let world = world_with_provider(client, metadata);
        log_in(&world, json!({})).await;
        token_after_an_hour(&world).await.unwrap();
        for field in ["basic_secret", "client_secret"] {
            let secret = (field == holder).then_some("pw");
            let expected = json!([secret, secret]);
            assert_eq!(sent(&world, field), expected, "{method} of {offered}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_public_client_with_a_secret_sends_it_once_it_is_refused() {
    let client = json!({"client_secret": "pw", "token_endpoint_auth_method": "none"});
    let world = world_with_provider(client, json!({}));
    begin(&world, json!({})).await.unwrap();
    refuse_next(&world, 401, "invalid_client", "");
    complete(&world, "good").await.unwrap();
    assert_eq!(sent(&world, "basic_secret"), json!([null, "pw"]));
}

#[tokio::test(start_paused = true)]
async fn a_provider_without_public_clients_registers_one_with_a_secret() {
    let metadata = json!({"token_endpoint_auth_methods_supported": ["client_secret_post"]});
    let world = world_with_provider(json!({"client_secret": "pw"}), metadata);
    refuse_next(&world, 400, "invalid_client_metadata", "");
    let redirect_url = "https://app.example/callback";
    log_in(&world, json!({"redirectUrl": redirect_url})).await;
    let request = world.provider.state.lock().registrations.remove(1);
    assert_eq!(request["token_endpoint_auth_method"], "client_secret_post");
    assert_eq!(sent(&world, "client_secret"), json!(["pw"]));
}

#[tokio::test(start_paused = true)]
async fn a_client_is_registered_again_only_once_its_secret_has_expired() {
    let in_an_hour = (new_world().ports().clock.now_ms() + HOUR_MS) / 1000;
    let cases = [
        (json!(in_an_hour), 2),
        (json!(in_an_hour.to_string()), 2),
        (json!(0), 1),
    ];
    for (expiry, expected) in cases {
        let client = json!({"client_secret": "pw", "client_secret_expires_at": expiry});
        let world = world_with_provider(client, json!({}));
        log_in(&world, json!({})).await;
        log_in(&world, json!({"force": true})).await;
        assert_eq!(registrations(&world), 1);
        assert!(record(&world)["clientInformation"]["client_secret_expires_at"].is_number());

        pass(HOUR_MS).await;
        log_in(&world, json!({"force": true})).await;
        assert_eq!(registrations(&world), expected, "{expiry}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_that_the_authorization_page_has_forgotten_is_replaced_once() {
    let world = logged_in().await;
    world.provider.state.lock().clients.clear();
    let login = begin(&world, json!({"force": true})).await.unwrap();
    assert_eq!(asked(&login, "client_id").unwrap(), "registered-2");
    assert_eq!(begin(&world, json!({"force": true})).await.unwrap(), login);
    complete(&world, "good").await.unwrap();
    assert_eq!(client_id(&world), "registered-2");
}

#[tokio::test(start_paused = true)]
async fn a_client_that_a_refresh_showed_to_be_refused_is_replaced() {
    let world = logged_in().await;
    refuse_next(&world, 401, "invalid_client", "");
    assert_fails(token_after_an_hour(&world).await, "Log in to \"s\"");
    log_in(&world, json!({"force": true})).await;
    assert_eq!(client_id(&world), "registered-2");
}

#[tokio::test(start_paused = true)]
async fn a_login_is_retried_only_if_its_registered_client_was_refused() {
    let world = new_world();
    let mcp = world.mcp();
    let retry = async || mcp.retry_login("s", &Default::default()).await.unwrap();
    begin(&world, json!({})).await.unwrap();
    assert_fails(complete(&world, "wrong").await, "invalid_grant");
    assert_eq!(retry().await, None);

    refuse_next(&world, 401, "invalid_client", "");
    assert_fails(complete(&world, "good").await, "invalid_client");
    let second = retry().await.unwrap();
    assert_eq!(asked(&second, "client_id").unwrap(), "registered-2");

    let refused = redirect(&world, &second, "error=unauthorized_client").await;
    assert_fails(refused, "unauthorized_client");
    let third = retry().await.unwrap();
    assert_eq!(asked(&third, "client_id").unwrap(), "registered-3");

    begin(&world, json!({"clientId": "mine"})).await.unwrap();
    refuse_next(&world, 401, "invalid_client", "");
    assert_fails(complete(&world, "good").await, "Check the client");
    assert_eq!(retry().await, None);
}

#[tokio::test(start_paused = true)]
async fn another_client_takes_over_only_when_its_login_is_complete() {
    let world = logged_in().await;
    begin(&world, json!({"clientId": "mine"})).await.unwrap();
    assert_eq!(client_id(&world), "registered-1");
    assert_eq!(token_after_an_hour(&world).await.unwrap(), "access-2");
    complete(&world, "go%6Fd").await.unwrap();
    assert_eq!(client_id(&world), "mine");
}

#[tokio::test(start_paused = true)]
async fn a_login_that_cannot_begin_leaves_the_working_one_as_it_was() {
    let world = logged_in().await;
    let before = record(&world);
    world.provider.state.lock().url = Some("https://other.example".into());
    refuse_next(&world, 503, "", "");
    let login = begin(&world, json!({"force": true})).await;
    assert_fails(login, "not available (HTTP status 503)");
    assert_eq!(record(&world), before);
}
