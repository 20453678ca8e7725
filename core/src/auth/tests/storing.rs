//! What is stored for a login, and when it is cleared or imported.

use proptest::prelude::*;

use super::*;
use crate::auth::lenient;
use crate::auth::record::Record;
use crate::auth::token_set::TokenRequest;
use crate::testing::{assert_fails, definition, seeded};

#[tokio::test(start_paused = true)]
async fn a_new_url_or_a_removal_clears_the_login_and_another_change_does_not() {
    let world = logged_in().await;
    let slower = json!({"url": URL, "auth": "oauth", "requestTimeoutMs": 1});
    world.mcp().set("s", definition(slower)).await.unwrap();
    assert_eq!(state(&world).await, AuthState::Authorized);
    world.mcp().unset("s").await.unwrap();
    assert_eq!(record(&world), json!({"credentialState": "cleared"}));

    let moved = json!({"url": "https://other.example/mcp", "auth": "oauth"});
    for entry in [moved, json!({"url": URL})] {
        let world = logged_in().await;
        world.mcp().set("s", definition(entry)).await.unwrap();
        assert_eq!(record(&world), json!({"credentialState": "cleared"}));
    }
}

#[tokio::test(start_paused = true)]
async fn removing_an_invalid_entry_clears_its_login_too() {
    let world = logged_in().await;
    let invalid = json!({"url": URL, "auth": "oauth", "enabled": "yes"});
    let document = json!({"mcp": {"servers": {"s": invalid}}});
    world.config.replace(document);
    world.mcp().unset("s").await.unwrap();
    assert_eq!(record(&world), json!({"credentialState": "cleared"}));
}

/// A world without a login, and the path of its retired file.
async fn world_with_retired_file() -> (World, String) {
    let other = logged_in().await;
    let key = other.credentials.records.lock().keys().next().cloned();
    let file = format!("/home/user/.openclaw/mcp-oauth/{}.json", key.unwrap());
    let world = new_world();
    let text = r#"{"tokens": {"access_token": "old", "token_type": "Bearer"}}"#;
    world.host.set_file(&file, text);
    (world, file)
}

async fn fix(world: &World) {
    let fix = options(json!({"fix": true}));
    world.mcp().doctor(&fix).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_retired_file_is_imported_by_doctor_alone() {
    let (world, file) = world_with_retired_file().await;
    assert_fails(token(&world).await, "not logged in");
    fix(&world).await;
    assert_eq!(token(&world).await.unwrap(), "old");
    assert_eq!(world.host.file(&file), None);
}

#[tokio::test(start_paused = true)]
async fn a_retired_file_does_not_undo_a_logout() {
    let (world, file) = world_with_retired_file().await;
    world.mcp().logout("s", None).await.unwrap();
    fix(&world).await;
    assert_fails(token(&world).await, "not logged in");
    assert_eq!(world.host.file(&file), None);
}

#[tokio::test(start_paused = true)]
async fn a_damaged_record_is_named_and_cleared_by_a_logout() {
    let world = logged_in().await;
    edit_record(&world, |record| record["tokens"] = json!(7));
    let expected = "damaged tokens. Clear it by logging out of \"s\"";
    assert_fails(token(&world).await, expected);
    world.mcp().logout("s", None).await.unwrap();
    assert_eq!(state(&world).await, AuthState::Unauthenticated);
}

#[tokio::test(start_paused = true)]
async fn a_record_from_a_newer_release_is_left_as_it_is() {
    let world = logged_in().await;
    edit_record(&world, |record| {
        record["openclawMcp"] = json!({"version": 2, "params": []});
    });
    let before = record(&world);
    assert_fails(begin(&world, json!({})).await, "from a newer release");
    assert_eq!(record(&world), before);
}

#[tokio::test(start_paused = true)]
async fn unknown_fields_outlast_a_refresh_and_a_new_login() {
    let world = logged_in().await;
    edit_record(&world, |record| {
        record["future"] = json!([1]);
        record["clientInformation"]["future"] = json!([2]);
        record["discoveryState"]["future"] = json!([3]);
    });
    token_after_an_hour(&world).await.unwrap();
    log_in(&world, json!({"force": true})).await;
    let record = record(&world);
    assert_eq!(record["future"], json!([1]));
    assert_eq!(record["clientInformation"]["future"], json!([2]));
    assert_eq!(record["discoveryState"]["future"], json!([3]));
}

fn any_field() -> impl Strategy<Value = Value> {
    prop_oneof![
        Just(Value::Null),
        Just(json!([1])),
        Just(json!({"resource": 1})),
        any::<bool>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        any::<i64>().prop_map(|number| number.to_string().into()),
        ".{0,4}".prop_map(Value::from),
    ]
}

fn check_stored_form(values: [Value; 6]) {
    let texts = ["token_type", "refresh_token", "scope", "id_token"];
    let names = texts.into_iter().chain(["expires_in", "openclawMcp"]);
    let mut response = object(json!({"access_token": "a"}));
    response.extend(names.map(String::from).zip(values));

    let mut record = Record::default();
    let tokens = lenient::response(Credentials(response)).unwrap();
    record.save_tokens(tokens, TokenRequest::for_resource(None), 1);
    let Credentials(stored) = record.to_credentials().unwrap();

    let tokens = &stored["tokens"];
    assert!(tokens["token_type"].is_string());
    for name in texts {
        assert!(tokens.get(name).is_none_or(Value::is_string), "{name}");
    }
    assert!(tokens.get("expires_in").is_none_or(Value::is_number));
    assert!(stored.get("tokenExpiresAt").is_none_or(Value::is_u64));
    assert!(Record::parse(Credentials(stored)).unwrap() == record);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_token_response_is_stored_with_the_types_that_openclaw_demands(
        values in proptest::array::uniform6(any_field()),
    ) {
        check_stored_form(values);
    }
}
