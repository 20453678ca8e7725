//! Listing conversations and reading their messages.

use serde_json::{Value, json};

use super::{CHAT, SHARED, started, write};
use crate::bridge::{Bridge, MessageQuery, SearchQuery};
use crate::testing::{Inbound, World, assert_fails, options};

const SLACK_1: &str = "agent:main:slack:direct:1";
const SLACK_2: &str = "agent:main:slack:direct:2";

async fn listed_keys(bridge: &Bridge, query: Value) -> Vec<String> {
    let found = bridge.conversations(&options(query)).await.unwrap();
    found.into_iter().map(|one| one.session_key).collect()
}

#[tokio::test(start_paused = true)]
async fn a_limit_counts_conversations_across_pages() {
    let world = World::default();
    for key in [SLACK_1, CHAT, SLACK_2] {
        world.gateway.say(key, "hello");
    }
    for number in 0..450 {
        world.gateway.say(&format!("unrouted-{number}"), "hello");
    }
    let bridge = started(&world, json!({})).await;
    let keys = listed_keys(&bridge, json!({"limit": 2, "channel": "Slack"})).await;
    assert_eq!(keys, [SLACK_2, SLACK_1]);
}

#[tokio::test(start_paused = true)]
async fn a_conversation_is_unread_from_a_message_until_it_is_marked() {
    let world = World::default();
    world.gateway.say(SLACK_1, "hello");
    world.gateway.say(SLACK_2, "hello");
    let bridge = started(&world, json!({})).await;
    let marked = bridge.mark_read(SLACK_2).await.unwrap();
    assert_eq!(marked.unread, Some(false));
    let unread = listed_keys(&bridge, json!({"unread": true, "limit": 1})).await;
    assert_eq!(unread, [SLACK_1]);

    world.gateway.say(SLACK_2, "again");
    let unread = listed_keys(&bridge, json!({"unread": true})).await;
    assert_eq!(unread, [SLACK_2, SLACK_1]);
}

#[tokio::test(start_paused = true)]
async fn marking_an_unknown_key_creates_no_session() {
    let bridge = started(&World::default(), json!({})).await;
    assert_fails(bridge.mark_read(CHAT).await, "no conversation");
    // A session that had been created would be reported as one without a route.
    assert_fails(bridge.conversation(CHAT).await, "no conversation");
}

#[tokio::test(start_paused = true)]
async fn paging_back_gives_each_message_once_while_new_ones_arrive() {
    let world = World::default();
    for number in 1..=7 {
        world.gateway.say(CHAT, &number.to_string());
    }
    let bridge = started(&world, json!({})).await;
    let mut query = MessageQuery {
        limit: Some(3),
        before: None,
    };
    for (expected, has_more) in [("567", true), ("234", true), ("1", false)] {
        // This message arrives between the requests of one call.
        let interruption = async {
            crate::testing::pass(6).await;
            world.gateway.say(CHAT, "new");
        };
        let (page, ()) = tokio::join!(bridge.message_page(CHAT, &query), interruption);
        let page = page.unwrap();
        query.before = page.messages[0].message_id.clone();
        let texts: String = page
            .messages
            .into_iter()
            .filter_map(|one| one.text)
            .collect();
        assert_eq!(texts, expected);
        assert_eq!(page.has_more, has_more);
    }
    query.before = Some("unknown".into());
    assert_fails(bridge.message_page(CHAT, &query).await, "no message");
}

#[tokio::test(start_paused = true)]
async fn a_search_finds_a_message_in_any_session_or_in_one() {
    let world = World::default();
    world.gateway.say(CHAT, "a zebra");
    let id = write(&world, "2", "another zebra");
    let bridge = started(&world, json!({})).await;
    let mut query = SearchQuery {
        words: "zebra".into(),
        ..SearchQuery::default()
    };
    assert_eq!(bridge.search(&query).await.unwrap().results.len(), 2);

    query.session_key = Some(SHARED.into());
    let found = bridge.search(&query).await.unwrap().results;
    assert_eq!(found.len(), 1);
    assert_eq!(found[0].message_id, id);

    query.words = " ".into();
    assert_fails(bridge.search(&query).await, "at least one word");
}

#[tokio::test(start_paused = true)]
async fn files_are_fetched_up_to_the_limit_and_the_others_say_why_not() {
    let world = World::default();
    let photo = json!({"path": "/w/media/a.png", "workspaceDir": "/w"});
    let outside = json!({"path": "/work/a.png", "workspaceDir": "/w"});
    let mut media = vec![outside];
    media.resize(18, photo);
    let id = world.gateway.receive(Inbound {
        media,
        ..Inbound::in_session(CHAT, "photos")
    });
    // Each file has 750,000 bytes, so 13 fit into 10 MiB.
    let content = "AAAA".repeat(250_000);
    let file = json!({"mimeType": "image/png", "encoding": "base64", "content": content});
    let gateway = &world.gateway;
    gateway.answer_with("agents.workspace.get", json!({"file": file}));
    let bridge = started(&world, json!({})).await;

    let files = bridge.files(CHAT, &id).await.unwrap();
    let problem = |index: usize| files[index].problem.as_deref().unwrap();
    assert!(problem(0).contains("not in the agent's workspace"));
    assert!(files[1].base64 == Some(content));
    assert_eq!(files.iter().filter(|one| one.base64.is_some()).count(), 13);
    assert!(problem(14).contains("10 MiB at most"));
}
