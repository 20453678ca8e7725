//! Lists that come from the store, and servers that start only when they are used.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{TestProxy, fields};
use crate::RawObject;
use crate::base::sync::Guarded;
use crate::ports::{ActivityQuery, Credentials};
use crate::serve::ProxyOptions;
use crate::testing::{FakeServer, World, object, options, pass};

const DAY_MS: u64 = 24 * 60 * 60 * 1000;

/// A server with the tool `t`, the prompt `p`, a resource and a template.
fn add_server(world: &World, address: &str) -> Arc<Guarded<FakeServer>> {
    let server = world.servers.add(address, &["t"]);
    let resource = json!({"name": "r", "uri": format!("{address}://r")});
    let template = json!({"name": "u", "uriTemplate": format!("{address}://u/{{id}}")});
    server.lock().answers.extend([
        ("prompts/list", json!({"prompts": [{"name": "p"}]})),
        ("resources/list", json!({"resources": [resource]})),
        ("resources/read", json!({"from": address})),
        (
            "resources/templates/list",
            json!({"resourceTemplates": [template]}),
        ),
    ]);
    server
}

fn two_servers() -> (World, [Arc<Guarded<FakeServer>>; 2]) {
    let world = World::with_servers(json!({"a": {"command": "a"}, "b": {"command": "b"}}));
    let servers = ["a", "b"].map(|address| add_server(&world, address));
    (world, servers)
}

fn starts(servers: &[Arc<Guarded<FakeServer>>; 2]) -> [usize; 2] {
    servers.each_ref().map(|server| server.lock().starts)
}

async fn all_lists(proxy: &TestProxy) -> Value {
    let client = proxy.client();
    let mut lists = Vec::new();
    for kind in ["tools", "prompts", "resources", "resources/templates"] {
        lists.push(client.request(&format!("{kind}/list"), json!({})).await);
    }
    lists.into()
}

/// The lists that a proxy gives in a short life.
async fn visit(world: &World) -> Value {
    let proxy = TestProxy::start(world).await;
    let lists = all_lists(&proxy).await;
    proxy.proxy.runtime.close().await;
    lists
}

#[tokio::test(start_paused = true)]
async fn a_later_proxy_lists_everything_and_starts_only_what_is_used() {
    let (world, servers) = two_servers();
    let lists = visit(&world).await;

    let proxy = TestProxy::start(&world).await;
    assert_eq!(all_lists(&proxy).await, lists);
    pass(60_000).await;
    assert_eq!(starts(&servers), [1, 1]);
    let result = proxy.client().call("b__t", json!({})).await;
    assert_eq!(result["isError"], false);
    assert_eq!(starts(&servers), [1, 2]);
    assert_eq!(proxy.client().reader_of("a://r").await, "a");
    pass(100).await;
    assert_eq!(starts(&servers), [2, 2]);
    assert!(proxy.events.take().is_empty(), "nothing has changed");
}

#[tokio::test(start_paused = true)]
async fn searching_and_describing_on_demand_start_nothing() {
    let (world, servers) = two_servers();
    visit(&world).await;
    let on_demand = ProxyOptions {
        on_demand: true,
        ..ProxyOptions::default()
    };
    let client = TestProxy::start_with(&world, on_demand).await.client();
    let described = client.call("describe_tool", json!({"name": "a__t"})).await;
    assert!(described.to_string().contains("inputSchema"), "{described}");
    let found = client.call("search_tools", json!({"query": "b"})).await;
    assert!(found.to_string().contains("b__t"), "{found}");
    assert_eq!(starts(&servers), [1, 1]);
}

#[tokio::test(start_paused = true)]
async fn a_start_checks_every_list_and_announces_a_difference() {
    let (world, [a, b]) = two_servers();
    visit(&world).await;
    a.lock().tools[0]["name"] = "new".into();
    let prompts = json!({"prompts": [{"name": "q"}]});
    b.lock().answers.insert("prompts/list", prompts);

    let proxy = TestProxy::start(&world).await;
    let client = proxy.client();
    assert_eq!(fields(&client.tools().await, "name")[0], "a__t");
    client.call("b__t", json!({})).await;
    pass(100).await;
    assert_eq!(proxy.events.take(), ["prompts"]);
    assert_eq!(client.call("a__t", json!({})).await, -32602);
    assert!(a.lock().calls.is_empty());
    assert_eq!(proxy.events.take(), ["tools", "prompts", "resources"]);

    let lists = visit(&world).await;
    assert_eq!(lists[0]["tools"][0]["name"], "a__new");
    assert_eq!(fields(&lists[1]["prompts"], "name"), ["a__p", "b__q"]);
    assert_eq!(starts(&[a, b]), [2, 2]);
}

#[tokio::test(start_paused = true)]
async fn a_server_that_no_longer_starts_is_left_out_from_then_on() {
    let (world, [a, _]) = two_servers();
    visit(&world).await;
    a.lock().is_down = true;
    let proxy = TestProxy::start(&world).await;
    proxy.client().tools().await;
    let result = proxy.client().call("a__t", json!({})).await;
    assert_eq!(result["isError"], true);
    assert!(proxy.events.take().contains(&"tools".into()));
    assert_eq!(visit(&world).await[0]["tools"][0]["name"], "b__t");

    let records = world.mcp().activity(&ActivityQuery::default()).await;
    let record = &records.unwrap()[0];
    assert_eq!(record.server.as_deref(), Some("a"));
    assert_eq!([&record.client, &record.outcome], ["test", "error"]);
}

#[tokio::test(start_paused = true)]
async fn a_catalog_is_good_only_for_its_variables_and_capabilities() {
    let world = World::with_servers(json!({"a": {"command": "a", "env": {"KEY": "${A_TOKEN}"}}}));
    let server = add_server(&world, "a");
    for (token, expected_starts) in [("alice-0123", 1), ("bob-012345", 2), ("alice-0123", 2)] {
        world.host.set_variable("A_TOKEN", token);
        visit(&world).await;
        assert_eq!(server.lock().starts, expected_starts, "{token}");
    }
    assert!(!world.catalogs.dump().contains("alice"));

    let proxy = TestProxy::start(&world).await;
    let context = proxy.proxy.runtime.context();
    context.capabilities.lock().shift_remove("sampling");
    proxy.client().tools().await;
    assert_eq!(server.lock().starts, 3);
}

#[tokio::test(start_paused = true)]
async fn a_catalog_is_good_only_for_its_login() {
    let url = "https://a.example";
    let world = World::with_servers(json!({"a": {"url": url, "auth": "oauth"}}));
    let server = world.servers.add(url, &["t"]);
    // Logging out creates the record.
    world.mcp().logout("a", None).await.unwrap();
    for (access, refresh, expected_starts) in
        [("a-1", "alice", 1), ("a-2", "alice", 1), ("b-1", "bob", 2)]
    {
        let tokens =
            json!({"access_token": access, "refresh_token": refresh, "token_type": "Bearer"});
        for record in world.credentials.records.lock().values_mut() {
            *record = Credentials(object(json!({"tokens": tokens})));
        }
        assert_eq!(visit(&world).await[0]["tools"][0]["name"], "a__t");
        assert_eq!(server.lock().starts, expected_starts, "{access}");
    }
    world.mcp().logout("a", None).await.unwrap();
    assert_eq!(visit(&world).await[0]["tools"], json!([]));
}

#[tokio::test(start_paused = true)]
async fn an_edit_during_a_session_uses_the_catalog_of_the_new_entry() {
    let (world, servers) = two_servers();
    visit(&world).await;
    let proxy = TestProxy::start(&world).await;
    for command in ["a", "b", "a"] {
        let servers = json!({"a": {"command": command}});
        world.config.replace(json!({"mcp": {"servers": servers}}));
        proxy.proxy.runtime.reload().await.unwrap();
        let uris = proxy.client().resource_uris().await;
        assert_eq!(uris, [format!("{command}://r")]);
    }
    assert_eq!(starts(&servers), [1, 2]);
}

#[tokio::test(start_paused = true)]
async fn a_list_that_quotes_a_secret_is_not_stored() {
    let entry = json!({"command": "a", "env": {"API_KEY": "k3y-0123456789"}});
    let world = World::with_servers(json!({"a": entry}));
    let server = add_server(&world, "a");
    server.lock().tools[0]["description"] = "Uses k3y-0123456789.".into();
    assert_eq!(visit(&world).await, visit(&world).await);
    assert!(!world.catalogs.dump().contains("k3y-"));
}

#[tokio::test(start_paused = true)]
async fn a_list_is_not_used_past_its_ttl() {
    let (world, servers) = two_servers();
    servers[0].lock().tools_ttl_ms = Some(5000);
    let prompts = json!({"prompts": [], "ttlMs": 9000});
    servers[1].lock().answers.insert("prompts/list", prompts);
    for (pause_ms, expected) in [(0, [1, 1]), (4000, [1, 1]), (2000, [2, 1]), (4000, [2, 2])] {
        pass(pause_ms).await;
        visit(&world).await;
        assert_eq!(starts(&servers), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn old_catalogs_are_checked_one_server_at_a_time() {
    let (world, servers) = two_servers();
    visit(&world).await;
    for server in &servers {
        server.lock().start_ms = 10_000;
    }
    servers[1].lock().tools[0]["name"] = "new".into();
    pass(DAY_MS).await;

    let proxy = TestProxy::start(&world).await;
    all_lists(&proxy).await;
    assert_eq!(starts(&servers), [1, 1]);
    pass(10_000).await;
    assert_eq!(starts(&servers), [2, 1]);
    pass(10_000).await;
    assert_eq!(starts(&servers), [2, 2]);
    assert!(
        servers[0].lock().clients().is_empty(),
        "it is stopped again"
    );
    assert!(proxy.events.take().is_empty());
    pass(10_000).await;
    assert!(proxy.events.take().contains(&"tools".into()));

    let later = TestProxy::start(&world).await;
    assert_eq!(all_lists(&later).await[0]["tools"][1]["name"], "b__new");
    pass(60_000).await;
    assert_eq!(starts(&servers), [2, 2]);
}

#[tokio::test(start_paused = true)]
async fn no_secrets_command_is_run_to_check_an_old_catalog() {
    let (world, servers) = two_servers();
    let entries = json!({"a": {"command": "a", "args": ["${TOKEN}"]}, "b": {"command": "b"}});
    world.config.replace(json!({"mcp": {"servers": entries}}));
    let output = Some("hunter2-hunter2".into());
    let vault = crate::testing::FakeCommand { ms: 0, output };
    world.host.set_command("vault", vault);
    let mcp = world.mcp();
    let words = ["vault".to_owned()];
    mcp.set_secret_command("TOKEN", &words).await.unwrap();
    let lists = visit(&world).await;
    pass(DAY_MS).await;

    let proxy = TestProxy::start(&world).await;
    assert_eq!(all_lists(&proxy).await, lists);
    pass(60_000).await;
    assert_eq!(starts(&servers), [1, 2]);
    assert_eq!(world.host.command_runs(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_server_that_is_called_during_its_check_keeps_running() {
    let (world, [a, _]) = two_servers();
    visit(&world).await;
    a.lock().start_ms = 10_000;
    pass(DAY_MS).await;
    let client = TestProxy::start(&world).await.client();
    client.tools().await;
    pass(5000).await;
    client.call("a__t", json!({})).await;
    pass(5000).await;
    assert_eq!(a.lock().clients().len(), 1);
    assert_eq!(a.lock().starts, 2);
}

#[tokio::test(start_paused = true)]
async fn a_probe_really_connects_and_ends_the_use_of_older_lists() {
    let (world, servers) = two_servers();
    visit(&world).await;
    servers[0].lock().tools[0]["name"] = "new".into();
    let report = world.mcp().probe(None).await.unwrap();
    assert!(report.tools.contains(&"a__new".into()));
    assert_eq!(starts(&servers), [2, 2]);

    let tools = TestProxy::start(&world).await.client().tools().await;
    assert_eq!(tools[0]["name"], "a__new");
    assert_eq!(starts(&servers), [3, 2], "an equal list stays");
}

#[tokio::test(start_paused = true)]
async fn the_call_that_starts_a_server_waits_until_that_has_its_roots() {
    let (world, [a, _]) = two_servers();
    let runtime = world.mcp().runtime(options(json!({}))).await.unwrap();
    runtime.catalog().await;
    let listener = a.lock().clients()[0].listener.clone();
    listener
        .asked("roots/list", RawObject::default())
        .await
        .ok();
    let call = runtime.call("a__t", object(json!({})), None);
    let early_calls = async {
        pass(20).await;
        a.lock().calls.len()
    };
    let (result, early_calls) = tokio::join!(call, early_calls);
    assert!(result.is_ok());
    assert_eq!(early_calls, 0);
}
