//! Each message enters the queue once and in order, or a gap does.

use std::collections::HashSet;

use proptest::prelude::*;
use serde_json::json;

use super::{CHAT, events, started, texts};
use crate::bridge::{EventKind, EventQuery};
use crate::testing::{World, assert_fails, pass, seeded};

#[derive(Clone, Debug)]
enum Step {
    Say { chat: usize },
    Wait { milliseconds: u64 },
    Disconnect,
    GoDown,
    ComeUp,
    DropEvents { count: usize },
}

fn any_step() -> impl Strategy<Value = Step> {
    // The first reconnect comes after 250 ms, so the second range lands within a catch-up.
    let time = prop_oneof![0..6_u64, 245..270_u64, Just(20_000), Just(90_000)];
    prop_oneof![
        16 => (0..3_usize).prop_map(|chat| Step::Say { chat }),
        12 => time.prop_map(|milliseconds| Step::Wait { milliseconds }),
        4 => Just(Step::Disconnect),
        1 => Just(Step::GoDown),
        1 => Just(Step::ComeUp),
        2 => (1..3_usize).prop_map(|count| Step::DropEvents { count }),
    ]
}

/// Only the order within each chat counts. A text starts with its chat's number.
fn by_chat(mut texts: Vec<String>) -> Vec<String> {
    texts.sort_by_key(|text| text.chars().next());
    texts
}

async fn queue_holds_all_that_was_said(mut steps: Vec<Step>) {
    let world = World::default();
    let gateway = &world.gateway;
    gateway.say("agent:main:telegram:direct:0", "before the bridge");
    pass(1).await;
    let bridge = started(&world, json!({})).await;
    // The last message shows the bridge any gap in the Gateway's sequence.
    steps.extend([
        Step::ComeUp,
        Step::DropEvents { count: 0 },
        Step::Wait {
            milliseconds: 20_000,
        },
        Step::Say { chat: 0 },
        Step::Wait { milliseconds: 1000 },
    ]);
    let mut said = Vec::new();
    for step in steps {
        match step {
            Step::Say { chat } => {
                let text = format!("{chat} {}", said.len());
                gateway.say(&format!("agent:main:telegram:direct:{chat}"), &text);
                said.push(text);
            }
            Step::Wait { milliseconds } => pass(milliseconds).await,
            Step::Disconnect => gateway.disconnect(),
            Step::GoDown => gateway.state().is_down = true,
            Step::ComeUp => gateway.state().is_down = false,
            Step::DropEvents { count } => gateway.state().events_to_drop = count,
        }
    }
    assert_eq!(by_chat(texts(&bridge)), by_chat(said));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn random_disconnects_lose_and_repeat_nothing(
        steps in prop::collection::vec(any_step(), 0..80),
    ) {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .start_paused(true)
            .build()
            .unwrap();
        runtime.block_on(queue_holds_all_that_was_said(steps));
    }
}

#[tokio::test(start_paused = true)]
async fn what_cannot_be_caught_up_or_has_left_the_queue_is_a_gap() {
    let world = World::default();
    let bridge = started(&world, json!({})).await;
    world.gateway.disconnect();
    for number in 0..201 {
        world.gateway.say(CHAT, &number.to_string());
    }
    pass(1000).await;
    assert_eq!(events(&bridge)[0].kind, EventKind::MessageGap);
    assert_eq!(texts(&bridge).len(), 200);

    for _ in 0..900 {
        world.gateway.say(CHAT, "live");
    }
    pass(1).await;
    let page = bridge.poll_events(&EventQuery::default(), None).unwrap();
    assert_eq!(page.gap.unwrap().oldest_available_cursor, 102);
    assert_eq!(events(&bridge).len(), 1000);
}

#[tokio::test(start_paused = true)]
async fn a_flood_during_the_catch_up_repeats_nothing() {
    for delay_ms in 250..262 {
        let world = World::default();
        let bridge = started(&world, json!({})).await;
        world.gateway.say(CHAT, "first");
        world.gateway.disconnect();
        pass(delay_ms).await;
        for number in 0..205 {
            world.gateway.say(CHAT, &number.to_string());
        }
        pass(1000).await;
        let texts = texts(&bridge);
        let distinct: HashSet<_> = texts.iter().collect();
        assert!(texts.len() > 200, "after {delay_ms} ms");
        assert_eq!(distinct.len(), texts.len(), "after {delay_ms} ms");
    }
}

#[tokio::test(start_paused = true)]
async fn a_message_too_large_to_catch_up_is_a_gap_and_holds_up_no_other() {
    let world = World::default();
    let bridge = started(&world, json!({})).await;
    world.gateway.disconnect();
    world
        .gateway
        .say("agent:main:telegram:direct:2", &"x".repeat(1 << 20));
    world.gateway.say(CHAT, "small");
    pass(30_000).await;
    assert_eq!(events(&bridge)[0].kind, EventKind::MessageGap);
    assert_eq!(texts(&bridge), ["small"]);
}

#[tokio::test(start_paused = true)]
async fn waiters_are_bounded_and_a_cancelled_one_frees_its_place() {
    let bridge = started(&World::default(), json!({})).await;
    let wait = |timeout_ms| {
        let bridge = bridge.clone();
        let query = EventQuery::default();
        tokio::spawn(async move { bridge.wait_for_event(&query, Some(timeout_ms)).await })
    };
    let waiters: Vec<_> = (0..256).map(|_| wait(300_000)).collect();
    assert_fails(wait(1).await.unwrap(), "256 calls are waiting");

    waiters[0].abort();
    pass(1).await;
    let waited = wait(1).await.unwrap().unwrap();
    assert!(waited.event.is_none());
}
