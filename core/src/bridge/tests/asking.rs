//! A question is answered by the next message of the chat that it went to.

use serde_json::json;

use super::{CHAT, SHARED, delivering_world, started, write};
use crate::bridge::ChatQuestion;
use crate::testing::{Inbound, options, pass};

fn question() -> ChatQuestion {
    ChatQuestion {
        message: options(json!({"text": "Well?"})),
        timeout_ms: Some(5000),
    }
}

/// The question itself gets the channel's id 900.
fn numbered(sender_id: &str, id: &str, text: &str) -> Inbound {
    Inbound {
        channel_message_id: Some(id.into()),
        ..Inbound::direct("telegram", sender_id, text)
    }
}

#[tokio::test(start_paused = true)]
async fn the_reply_is_that_persons_next_message_even_across_a_disconnect() {
    let world = delivering_world();
    let gateway = &world.gateway;
    let bridge = started(&world, json!({})).await;
    write(&world, "1", "too early");
    let chat = async {
        pass(100).await;
        gateway.receive(numbered("1", "899", "written before the question"));
        gateway.receive(numbered("2", "901", "another person"));
        gateway.append(SHARED, json!({"role": "user", "content": "an operator"}));
        gateway.disconnect();
        gateway.receive(numbered("1", "902", "the answer"));
        gateway.receive(numbered("1", "903", "too late"));
    };
    let question = question();
    let (answer, ()) = tokio::join!(bridge.ask(SHARED, &question), chat);
    let answer = answer.unwrap();
    let reply = answer.reply.unwrap();
    assert_eq!(reply.text.as_deref(), Some("the answer"));
    assert_eq!(answer.cursor, reply.cursor);
}

#[tokio::test(start_paused = true)]
async fn what_an_operator_types_in_the_chats_own_session_is_no_reply() {
    let world = delivering_world();
    world.gateway.say(CHAT, "hello");
    let bridge = started(&world, json!({})).await;
    let operator = async {
        pass(100).await;
        let record = json!({"transport": {"clients": [{"id": "cli"}]}});
        let message = json!({"role": "user", "content": "typed", "__openclaw": record});
        world.gateway.append(CHAT, message);
    };
    let question = question();
    let (answer, ()) = tokio::join!(bridge.ask(CHAT, &question), operator);
    let answer = answer.unwrap();
    assert!(answer.reply.is_none());
    assert_eq!(answer.result.to_value()["messageId"], "900");
}
