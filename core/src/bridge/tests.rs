use proptest::prelude::*;
use serde_json::{Value, json};

use crate::testing::{World, assert_fails, options, pass, seeded};
use crate::{ApprovalKind, Bridge, Decision, Event, EventKind, EventQuery};

const CHAT: &str = "telegram:1";

async fn started(world: &World, settings: Value) -> Bridge {
    let bridge = world.mcp().bridge(options(settings)).await.unwrap();
    let link = bridge.clone();
    tokio::spawn(async move { link.run(drop).await });
    pass(20).await;
    bridge
}

fn events(bridge: &Bridge) -> Vec<Event> {
    let page = |after_cursor| {
        bridge
            .poll_events(
                &EventQuery {
                    after_cursor,
                    session_key: None,
                },
                Some(200),
            )
            .unwrap()
    };
    let pages = std::iter::successors(Some(page(0)), |last| Some(page(last.next_cursor)));
    pages
        .take_while(|page| !page.events.is_empty())
        .flat_map(|page| page.events)
        .collect()
}

fn texts(bridge: &Bridge) -> Vec<String> {
    events(bridge)
        .into_iter()
        .filter_map(|event| event.text)
        .collect()
}

#[derive(Clone, Debug)]
enum Step {
    Say(usize),
    Wait(u64),
    Cut,
    GoDown(bool),
    DropEvents(usize),
}

fn any_step() -> impl Strategy<Value = Step> {
    prop_oneof![
        8 => (0..3_usize).prop_map(Step::Say),
        6 => prop_oneof![0..6_u64, 245..270_u64, Just(20_000), Just(90_000)].prop_map(Step::Wait),
        2 => Just(Step::Cut),
        1 => any::<bool>().prop_map(Step::GoDown),
        1 => (1..3_usize).prop_map(Step::DropEvents),
    ]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn random_disconnects_lose_and_repeat_nothing(steps in prop::collection::vec(any_step(), 0..80)) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        runtime.block_on(async {
            let world = World::default();
            world.gateway.say("chat:0", "before the bridge", false);
            pass(1).await;
            let (gateway, bridge, mut said) = (&world.gateway, started(&world, json!({})).await, Vec::new());
            let ending = [Step::GoDown(false), Step::DropEvents(0), Step::Wait(20_000), Step::Say(0), Step::Wait(1000)];
            for step in steps.into_iter().chain(ending) {
                match step {
                    Step::Say(chat) => gateway.say(&format!("chat:{chat}"), said.push_mut(format!("{chat} {}", said.len())), false),
                    Step::Wait(time) => pass(time).await,
                    Step::Cut => gateway.cut(),
                    Step::GoDown(is_down) => gateway.state().is_down = is_down,
                    Step::DropEvents(count) => gateway.state().events_to_drop = count,
                }
            }
            // The order that counts is the one within each chat.
            let by_chat = |mut texts: Vec<String>| {
                texts.sort_by_key(|text| text.chars().next());
                texts
            };
            assert_eq!(by_chat(texts(&bridge)), by_chat(said));
        });
    }
}

#[tokio::test(start_paused = true)]
async fn what_cannot_be_caught_up_or_has_left_the_queue_is_a_gap() {
    let world = World::default();
    let bridge = started(&world, json!({})).await;
    world.gateway.cut();
    (0..201).for_each(|n| world.gateway.say(CHAT, &n.to_string(), false));
    pass(1000).await;
    assert_eq!(
        (events(&bridge)[0].kind, texts(&bridge).len()),
        (EventKind::MessageGap, 200)
    );

    (0..900).for_each(|_| world.gateway.say(CHAT, "live", false));
    pass(1).await;
    let gap = bridge
        .poll_events(&EventQuery::default(), None)
        .unwrap()
        .gap
        .unwrap();
    assert_eq!(
        (gap.oldest_available_cursor, events(&bridge).len()),
        (102, 1000)
    );
}

#[tokio::test(start_paused = true)]
async fn an_absent_gateway_is_retried_and_a_wrong_secret_is_not() {
    let world = World::default();
    world.gateway.state().is_down = true;
    let bridge = started(&world, json!({"token": "s3cret"})).await;
    assert_fails(bridge.open_approvals().await, "cannot be reached");
    pass(60_000).await;
    world.gateway.state().is_down = false;
    bridge.open_approvals().await.unwrap();

    world.gateway.state().refusal = Some(options(
        json!({"code": "NOT_PAIRED", "details": {"requestId": "r1"}}),
    ));
    world.gateway.cut();
    pass(2000).await;
    assert_fails(bridge.open_approvals().await, "openclaw devices approve r1");

    world.gateway.state().refusal = Some(options(
        json!({"code": "AUTH_TOKEN_MISMATCH", "message": "not s3cret"}),
    ));
    pass(20_000).await;
    let dials = world.gateway.state().dials.len();
    pass(600_000).await;
    assert_fails(
        bridge.open_approvals().await,
        "(AUTH_TOKEN_MISMATCH): not ***",
    );
    assert_eq!(world.gateway.state().dials.len(), dials);
}

#[tokio::test(start_paused = true)]
async fn an_interrupted_send_arrives_once_and_is_not_repeated_on_a_restarted_gateway() {
    for (cut_after_ms, restarts) in [(1, false), (2, false), (3, false), (4, false), (4, true)] {
        let world = World::default();
        world.gateway.say(CHAT, "hello", false);
        world
            .gateway
            .state()
            .answers
            .insert("send", json!({"messageId": "9"}));
        let bridge = started(&world, json!({})).await;
        let gateway = world.gateway.clone();
        tokio::spawn(async move {
            pass(cut_after_ms - 1).await;
            tokio::task::yield_now().await;
            gateway.state().boot_id = if restarts { "new" } else { "" }.into();
            gateway.cut();
        });
        let outcome = bridge.send(CHAT, &options(json!({"text": "once"}))).await;
        assert_eq!(
            (outcome.is_ok(), world.gateway.state().changes.len()),
            (!restarts, 1),
            "cut after {cut_after_ms}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn actions_use_the_stored_route_and_a_wrapped_refusal_is_an_error() {
    let world = World::default();
    let bridge = started(&world, json!({})).await;
    world.gateway.say(CHAT, "hello", false);
    world.gateway.say("unrouted", "hello", false);
    world.gateway.state().answers.insert(
        "message.action",
        json!({"ok": false, "hint": "No such emoji."}),
    );
    pass(1).await;
    let id = events(&bridge).remove(0).message_id.unwrap();
    assert_fails(
        bridge.react(CHAT, &id, "x", false).await,
        "The channel refused: No such emoji.",
    );
    assert_eq!(
        world.gateway.state().changes[0]["params"],
        json!({"emoji": "x", "remove": false, "messageId": "1", "to": "1"})
    );
    assert_fails(
        bridge
            .send("unrouted", &options(json!({"text": "x"})))
            .await,
        "no stored route",
    );
}

#[tokio::test(start_paused = true)]
async fn a_limit_counts_conversations_across_pages() {
    let world = World::default();
    ["slack:1", "telegram:1", "slack:2"]
        .iter()
        .for_each(|key| world.gateway.say(key, "hello", false));
    (0..450).for_each(|n| world.gateway.say(&format!("unrouted-{n}"), "hello", false));
    let found = started(&world, json!({}))
        .await
        .conversations(&options(json!({"limit": 2, "channel": "Slack"})))
        .await;
    assert_eq!(
        found
            .unwrap()
            .iter()
            .map(|one| &one.session_key)
            .collect::<Vec<_>>(),
        ["slack:2", "slack:1"]
    );
}

#[tokio::test(start_paused = true)]
async fn approvals_from_before_are_listed_confined_and_expire() {
    let world = World::default();
    let expires = world.ports().clock.now_ms() + 60_000;
    let approval =
        |id, key| json!({"id": id, "request": {"sessionKey": key}, "expiresAtMs": expires});
    world.gateway.state().answers.insert(
        "exec.approval.list",
        json!([approval("ours", CHAT), approval("theirs", "slack:1")]),
    );
    let bridge = started(&world, json!({"conversations": ["TELEGRAM:*"]})).await;
    let open = async || {
        bridge
            .open_approvals()
            .await
            .unwrap()
            .approvals
            .into_iter()
            .map(|one| one.id)
            .collect::<Vec<_>>()
    };
    assert_eq!(open().await, ["ours"]);
    assert_fails(
        bridge
            .respond(ApprovalKind::Exec, "theirs", Decision::AllowOnce)
            .await,
        "No approval",
    );
    pass(60_000).await;
    assert!(open().await.is_empty() && world.gateway.state().changes.is_empty());
}

#[tokio::test(start_paused = true)]
async fn only_the_owner_settles_a_permission_and_an_unanswered_one_expires() {
    let world = World::default();
    let bridge = started(&world, json!({})).await;
    let ask = |id| {
        bridge.ask_permission(options(
            json!({"request_id": id, "tool_name": "", "description": "", "input_preview": ""}),
        ))
    };
    let verdicts = (ask("abcde"), ask("hello"), ask("fghij"));
    for (text, is_owner) in [
        ("yes abcde", false),
        ("yes abcde now", true),
        (" No  ABCDE", true),
        ("yes hello", true),
    ] {
        world.gateway.say(CHAT, text, is_owner);
    }
    assert_eq!(
        tokio::join!(verdicts.0, verdicts.1, verdicts.2),
        (Some(false), None, None)
    );
    assert_eq!(texts(&bridge), ["yes abcde", "yes abcde now", "yes hello"]);
}

#[tokio::test(start_paused = true)]
async fn waiters_are_bounded_and_a_cancelled_one_frees_its_place() {
    let bridge = started(&World::default(), json!({})).await;
    let wait = |timeout_ms| {
        let bridge = bridge.clone();
        tokio::spawn(async move {
            bridge
                .wait_for_event(&EventQuery::default(), Some(timeout_ms))
                .await
        })
    };
    let waiters: Vec<_> = (0..256).map(|_| wait(300_000)).collect();
    assert_fails(wait(1).await.unwrap(), "256 calls are waiting");
    waiters[0].abort();
    pass(1).await;
    assert!(wait(1).await.unwrap().unwrap().event.is_none());
}

#[tokio::test]
async fn the_gateway_and_its_secret_are_found_as_openclaw_finds_them() {
    let remote = json!({"mode": "remote", "remote": {"url": "https://far.example", "token": "remote"}, "auth": {"token": "local"}});
    let by_reference = json!({"port": 1, "auth": {"token": {"source": "env", "id": "NAMED"}}});
    for (gateway, variable, given, expected) in [
        (
            json!({"auth": {"token": "${NAMED}"}}),
            "",
            json!({}),
            ("ws://127.0.0.1:18789/", Some("named")),
        ),
        (
            by_reference,
            "",
            json!({}),
            ("ws://127.0.0.1:1/", Some("named")),
        ),
        (
            remote.clone(),
            "",
            json!({}),
            ("wss://far.example/", Some("remote")),
        ),
        (
            remote.clone(),
            "wss://env.example",
            json!({}),
            ("wss://env.example/", None),
        ),
        (
            remote,
            "",
            json!({"url": "wss://given.example"}),
            ("wss://given.example/", None),
        ),
    ] {
        let world = World::default();
        world.config.replace(json!({"gateway": gateway}));
        world.host.set_variable("NAMED", "named");
        world.host.set_variable("OPENCLAW_GATEWAY_URL", variable);
        let found = world
            .mcp()
            .gateway_endpoint(&options(given), Vec::new())
            .await
            .unwrap();
        assert_eq!(
            (
                found.url.expose(),
                found.token.as_ref().map(|token| token.expose())
            ),
            expected
        );
    }
    assert_fails(
        World::default()
            .mcp()
            .bridge(options(json!({"url": "ws://far.example"})))
            .await,
        "in the clear",
    );
}

#[tokio::test(start_paused = true)]
async fn a_flood_during_the_catching_up_repeats_nothing() {
    for delay_ms in 250..262 {
        let world = World::default();
        let bridge = started(&world, json!({})).await;
        world.gateway.say(CHAT, "first", false);
        world.gateway.cut();
        pass(delay_ms).await;
        (0..205).for_each(|n| world.gateway.say(CHAT, &n.to_string(), false));
        pass(1000).await;
        let texts = texts(&bridge);
        assert!(
            texts.len() > 200
                && texts.iter().collect::<std::collections::HashSet<_>>().len() == texts.len(),
            "{delay_ms}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_tail_that_is_too_large_is_a_gap_and_holds_up_no_other() {
    let world = World::default();
    let bridge = started(&world, json!({})).await;
    world.gateway.cut();
    world.gateway.say("telegram:2", &"x".repeat(1 << 20), false);
    world.gateway.say(CHAT, "small", false);
    pass(30_000).await;
    assert_eq!(
        (events(&bridge)[0].kind, texts(&bridge)),
        (EventKind::MessageGap, vec!["small".into()])
    );
}

#[tokio::test(start_paused = true)]
async fn a_channel_id_does_not_reach_from_one_thread_into_another() {
    let world = World::default();
    ["telegram:1#5", "telegram:1#7", "telegram:1#7"]
        .iter()
        .for_each(|key| world.gateway.say(key, "hello", false));
    world
        .gateway
        .state()
        .answers
        .insert("message.action", json!({}));
    let bridge = started(&world, json!({})).await;
    assert_fails(
        bridge.delete_message("telegram:1#5", "2").await,
        "no message with the id 2",
    );
    bridge.delete_message("telegram:1#7", "2").await.unwrap();
}
