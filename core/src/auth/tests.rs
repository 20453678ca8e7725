use futures::future::try_join_all;
use serde_json::{Value, json};

use crate::ports::{Credentials, TokenSource};
use crate::testing::{World, assert_fails, definition, object, options, pass};
use crate::{AuthState, OpenClawMcp, PendingLogin, Result, Secret};

const URL: &str = "https://docs.example/mcp";
const HOUR_MS: u64 = 3_600_000;

fn world_with(oauth: Value) -> World {
    let world = World::with_servers(json!({"s": {"url": URL, "auth": "oauth", "oauth": oauth}}));
    world.servers.add(URL, &["t"]);
    world
}

async fn begin(world: &World, login: Value) -> Result<PendingLogin> {
    Ok(world
        .mcp()
        .begin_login("s", &options(login))
        .await?
        .unwrap())
}

async fn logged_in() -> World {
    let world = world_with(json!({}));
    begin(&world, json!({})).await.unwrap();
    world.mcp().complete_login("s", "good", None).await.unwrap();
    world
}

/// The token that the server sees from a process of its own.
async fn token_of(mcp: OpenClawMcp, runtime: Value, arguments: Value) -> Result<Value> {
    let result = mcp
        .runtime(options(runtime))
        .await?
        .call("s__t", object(arguments), None)
        .await?;
    Ok(result.to_value()["structuredContent"]["token"].take())
}

async fn token(world: &World) -> Result<Value> {
    token_of(world.mcp(), json!({}), json!({})).await
}

async fn state(world: &World) -> AuthState {
    world
        .mcp()
        .status()
        .await
        .unwrap()
        .servers
        .remove(0)
        .auth_status
        .unwrap()
        .state
}

#[tokio::test(start_paused = true)]
async fn a_running_runtime_follows_a_login_an_expiry_and_a_logout() {
    let world = world_with(json!({}));
    let runtime = world.mcp().runtime(Default::default()).await.unwrap();
    let call = async || {
        Ok(runtime
            .call("s__t", object(json!({})), None)
            .await?
            .to_value()["structuredContent"]["token"]
            .take())
    };
    assert!(
        runtime.catalog().await.diagnostics[0]
            .message
            .contains("not logged in")
    );

    let login = begin(&world, json!({})).await.unwrap();
    assert_eq!(
        (begin(&world, json!({})).await.unwrap(), state(&world).await),
        (login.clone(), AuthState::PendingAuthorization)
    );
    let complete = async |query: &str| {
        world
            .mcp()
            .complete_login("s", &format!("{}?{query}", login.redirect_url), None)
            .await
    };
    assert_fails(complete("code=good&state=other").await, "another login");
    assert_fails(
        complete("code=good&state=1&iss=https://other.example").await,
        "does not come from its provider",
    );
    complete("code=good&state=1").await.unwrap();
    assert_eq!(call().await, Ok(json!("access-1")));

    pass(HOUR_MS).await;
    assert_eq!(call().await, Ok(json!("access-2")));
    world.mcp().logout("s", None).await.unwrap();
    pass(300).await;
    assert_fails(call().await, "not logged in");
}

#[tokio::test(start_paused = true)]
async fn twenty_racers_cause_one_refresh() {
    let world = logged_in().await;
    pass(HOUR_MS).await;
    let tokens = try_join_all((0..20).map(|_| token(&world))).await.unwrap();
    assert_eq!(
        (tokens, world.provider.0.lock().refreshes),
        (vec![json!("access-2"); 20], 1)
    );
}

#[tokio::test(start_paused = true)]
async fn a_fault_keeps_the_login_and_a_refusal_ends_it() {
    let world = logged_in().await;
    world.provider.0.lock().is_down = true;
    pass(HOUR_MS - 10_000).await;
    assert_eq!(
        token(&world).await.unwrap(),
        "access-1",
        "the old token bridges the fault"
    );
    pass(10_000).await;
    assert_fails(token(&world).await, "provider is down");
    assert_eq!(state(&world).await, AuthState::Authorized);

    world.provider.0.lock().is_down = false;
    world.provider.0.lock().refresh_tokens.clear();
    assert_fails(
        token(&world).await,
        "(invalid_grant). Run `openclaw-mcp login s`",
    );
    assert!(world.credentials.all()[0].get("tokens").is_none());
}

#[tokio::test(start_paused = true)]
async fn a_lack_of_scope_asks_for_a_login_and_keeps_the_old_token_meanwhile() {
    let world = logged_in().await;
    assert_fails(
        token_of(world.mcp(), json!({}), json!({"needs_scope": "write"})).await,
        "more scope",
    );
    assert!(
        begin(&world, json!({}))
            .await
            .unwrap()
            .authorization_url
            .contains("scope=read+write&")
    );
    assert_eq!(
        world.credentials.all()[0]["tokens"]["access_token"],
        "access-1"
    );
    assert_eq!(
        (state(&world).await, world.provider.0.lock().refreshes),
        (AuthState::RequiresAuthorization, 0)
    );
    world.mcp().complete_login("s", "good", None).await.unwrap();
    assert_eq!(token(&world).await.unwrap(), "access-2");
}

#[tokio::test(start_paused = true)]
async fn a_new_url_or_a_removal_clears_the_login_and_another_change_does_not() {
    for (entry, is_kept) in [
        (
            Some(json!({"url": URL, "auth": "oauth", "requestTimeoutMs": 1})),
            true,
        ),
        (
            Some(json!({"url": "https://other.example/mcp", "auth": "oauth"})),
            false,
        ),
        (Some(json!({"url": URL})), false),
        (None, false),
    ] {
        let world = logged_in().await;
        match entry {
            Some(entry) => world.mcp().set("s", definition(entry)).await.unwrap(),
            None => world.mcp().unset("s").await.unwrap(),
        };
        assert_eq!(world.credentials.all()[0].get("tokens").is_some(), is_kept);
    }
}

#[tokio::test(start_paused = true)]
async fn a_provider_without_registration_takes_a_given_client() {
    let world = world_with(json!({}));
    world.provider.0.lock().lacks_registration = true;
    assert_fails(begin(&world, json!({})).await, "--client-id");
    begin(&world, json!({"clientId": "mine", "clientSecret": "s"}))
        .await
        .unwrap();
    assert_eq!(
        world.credentials.all()[0]["clientInformation"],
        json!({"client_id": "mine", "client_secret": "s"})
    );
}

#[tokio::test(start_paused = true)]
async fn no_requester_gets_the_token_of_another() {
    let world = world_with(json!({"identity": "per-requester"}));
    let who = |account: &str, sender: &str| json!({"channel": "telegram", "accountId": account, "senderId": sender});
    begin(&world, json!({"requester": who("a", "1")}))
        .await
        .unwrap();
    world
        .mcp()
        .complete_login("s", "good", Some(&options(who("a", "1"))))
        .await
        .unwrap();
    let token =
        |requester: Value| token_of(world.mcp(), json!({"requester": requester}), json!({}));
    assert_eq!(token(who("a", "1")).await.unwrap(), "access-1");
    assert_fails(token(who("a", "2")).await, "This requester has to log in");
    assert_fails(token(who("", "a\u{0}1")).await, "none was named");
    assert_fails(token(Value::Null).await, "none was named");
    assert_eq!(
        world.mcp().status().await.unwrap().servers[0].connected_principals,
        Some(1)
    );
    world.mcp().unset("s").await.unwrap();
    assert_eq!(
        world.credentials.all(),
        [json!({"credentialState": "cleared"})]
    );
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
    let profile = json!({"type": "oauth", "access": "stored", "expires": world.ports().clock.now_ms() + HOUR_MS});
    world
        .credentials
        .profiles
        .lock()
        .insert("p".into(), Credentials(object(profile)));
    assert_eq!(token(&world).await.unwrap(), "stored");
    pass(HOUR_MS).await;
    assert_fails(token(&world).await, "has expired");
    let mut ports = world.ports();
    ports.token_source = Some(std::sync::Arc::new(Host));
    assert_eq!(
        token_of(OpenClawMcp::new(ports), json!({}), json!({}))
            .await
            .unwrap(),
        "fresh-p"
    );
}

#[tokio::test(start_paused = true)]
async fn a_retired_file_is_imported_only_where_nobody_has_logged_in_or_out() {
    let key = logged_in()
        .await
        .credentials
        .records
        .lock()
        .keys()
        .next()
        .cloned()
        .unwrap();
    let file = format!("/home/user/.openclaw/mcp-oauth/{key}.json");
    for (has_logged_out, expected) in [(false, Some(json!("old"))), (true, None)] {
        let world = world_with(json!({}));
        world.host.set_file(
            &file,
            r#"{"tokens": {"access_token": "old", "token_type": "Bearer"}}"#,
        );
        assert_fails(token(&world).await, "not logged in");
        if has_logged_out {
            world.mcp().logout("s", None).await.unwrap();
        }
        world
            .mcp()
            .doctor(&options(json!({"fix": true})))
            .await
            .unwrap();
        assert_eq!(
            (token(&world).await.ok(), world.host.file(&file)),
            (expected, None)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_damaged_record_is_named_and_cleared_by_a_logout() {
    let world = logged_in().await;
    world
        .credentials
        .records
        .lock()
        .values_mut()
        .for_each(|record| record.0["tokens"] = json!(7));
    assert_fails(
        token(&world).await,
        "damaged tokens. Clear it with `openclaw-mcp logout s`",
    );
    world.mcp().logout("s", None).await.unwrap();
    assert_eq!(state(&world).await, AuthState::Unauthenticated);
}

#[tokio::test(start_paused = true)]
async fn another_client_takes_over_only_when_its_login_is_complete() {
    let world = logged_in().await;
    let client = || world.credentials.all()[0]["clientInformation"]["client_id"].clone();
    begin(&world, json!({"clientId": "typo"})).await.unwrap();
    assert_eq!(client(), "registered");
    world
        .mcp()
        .complete_login("s", "go%6Fd", None)
        .await
        .unwrap();
    assert_eq!(client(), "typo");
}

#[tokio::test(start_paused = true)]
async fn removing_an_invalid_entry_clears_its_login_too() {
    let world = logged_in().await;
    world.config.replace(
        json!({"mcp": {"servers": {"s": {"url": URL, "auth": "oauth", "enabled": "yes"}}}}),
    );
    world.mcp().unset("s").await.unwrap();
    assert_eq!(
        world.credentials.all(),
        [json!({"credentialState": "cleared"})]
    );
}
