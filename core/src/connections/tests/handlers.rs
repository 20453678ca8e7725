//! A runtime whose program answers its servers.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::call;
use crate::base::sync::Guarded;
use crate::ports::{ApprovalAnswer, Approver, HeldCall, LogLevel};
use crate::testing::{World, assert_fails, object, options, pass};
use crate::{
    CallListener, Elicitation, ElicitationAnswer, ElicitationHandler, Error, EventHandler,
    Handlers, HostEvent, JsonObject, RawObject, Result, Root, RootsHandler, Runtime,
    SamplingHandler, SamplingRequest,
};

#[derive(Default)]
struct Program {
    events: Guarded<Vec<HostEvent>>,
}

#[async_trait]
impl ElicitationHandler for Program {
    async fn elicit(&self, question: Elicitation) -> ElicitationAnswer {
        pass(1000).await;
        let answer = format!("{} asked {}", question.server, question.message);
        ElicitationAnswer::Accept(object(json!({"answer": answer})))
    }
}

#[async_trait]
impl SamplingHandler for Program {
    async fn sample(&self, _request: SamplingRequest) -> Result<JsonObject> {
        Err(Error::invalid_input("A private reason."))
    }
}

#[async_trait]
impl RootsHandler for Program {
    async fn roots(&self, server: &str) -> Result<Vec<Root>> {
        Ok(vec![Root::new(format!("file:///{server}"))])
    }
}

#[async_trait]
impl Approver for Program {
    async fn ask(&self, _call: &HeldCall) -> Result<ApprovalAnswer> {
        Ok(ApprovalAnswer::Deny)
    }
}

impl EventHandler for Program {
    fn on_event(&self, event: HostEvent) {
        self.events.lock().push(event);
    }
}

async fn runtime_of(world: &World, program: &Arc<Program>) -> Runtime {
    runtime_with_options(world, program, json!({})).await
}

async fn runtime_with_options(world: &World, program: &Arc<Program>, chosen: Value) -> Runtime {
    let handlers = Handlers {
        approval: Some(program.clone()),
        elicitation: Some(program.clone()),
        sampling: Some(program.clone()),
        roots: Some(program.clone()),
        events: Some(program.clone()),
    };
    let mcp = world.mcp();
    let runtime = mcp.runtime_with(options(chosen), handlers).await.unwrap();
    runtime.catalog().await;
    program.events.lock().clear();
    runtime
}

#[tokio::test(start_paused = true)]
async fn calls_side_by_side_each_get_their_answer() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    world.servers.add("x", &["t"]);
    let runtime = runtime_of(&world, &Arc::default()).await;

    let (first, second) = tokio::join!(
        call(&runtime, "s__t", json!({"ms": 5, "ask": "one"})),
        call(&runtime, "s__t", json!({"ms": 5, "ask": "two"})),
    );
    assert_eq!(first.unwrap()["answer"]["content"]["answer"], "s asked one");
    assert_eq!(
        second.unwrap()["answer"]["content"]["answer"],
        "s asked two"
    );
}

struct Declining {
    is_attended: bool,
}

impl CallListener for Declining {
    fn is_attended(&self) -> bool {
        self.is_attended
    }
}

#[tokio::test(start_paused = true)]
async fn only_an_attended_listener_comes_before_the_handler() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    world.servers.add("x", &["t"]);
    let runtime = runtime_of(&world, &Arc::default()).await;
    for (is_attended, action) in [(true, "decline"), (false, "accept")] {
        let listener = Arc::new(Declining { is_attended });
        let arguments = object(json!({"ask": "?"}));
        let result = runtime.call("s__t", arguments, Some(listener)).await;
        let seen = result.unwrap().to_value();
        assert_eq!(seen["structuredContent"]["answer"]["action"], action);
    }
}

#[tokio::test(start_paused = true)]
async fn a_server_is_told_only_of_the_handlers_that_exist() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let server = world.servers.add("x", &["t"]);
    let handlers = Handlers {
        roots: Some(Arc::new(Program::default())),
        ..Handlers::default()
    };
    let mcp = world.mcp();
    let runtime = mcp
        .runtime_with(options(json!({})), handlers)
        .await
        .unwrap();
    runtime.catalog().await;

    let client = server.lock().clients().remove(0);
    assert!(client.capabilities.contains_key("roots"));
    assert!(!client.capabilities.contains_key("sampling"));
    assert!(!client.capabilities.contains_key("elicitation"));
    let asking = client.listener.asked("roots/list", RawObject::default());
    let roots: Value = asking.await.unwrap().to_value();
    assert_eq!(roots, json!({"roots": [{"uri": "file:///s"}]}));
}

#[tokio::test(start_paused = true)]
async fn the_reason_for_a_refusal_goes_to_the_program_and_not_to_the_server() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let server = world.servers.add("x", &["t"]);
    let program = Arc::default();
    let _runtime = runtime_of(&world, &program).await;

    let listener = server.lock().clients().remove(0).listener;
    let asking = listener.asked("sampling/createMessage", RawObject::default());
    let refusal = asking.await.unwrap_err();
    assert!(!refusal.message.contains("private"));
    let text = "s: sampling/createMessage was refused. A private reason.".into();
    assert_eq!(*program.events.lock(), [HostEvent::Warning { text }]);
}

#[tokio::test(start_paused = true)]
async fn logs_arrive_without_secrets_during_a_call_and_outside_one() {
    let entry = json!({"command": "x", "env": {"API_TOKEN": "s3cret-value"}});
    let world = World::with_servers(json!({"s": entry}));
    let server = world.servers.add("x", &["t"]);
    let program = Arc::default();
    let runtime = runtime_of(&world, &program).await;
    let log = || {
        let message = json!({"level": "error", "data": {"used": "s3cret-value"}});
        server.lock().notify("notifications/message", message);
    };

    log();
    let log_during_call = async {
        pass(10).await;
        log();
    };
    let (outcome, ()) = tokio::join!(call(&runtime, "s__t", json!({"ms": 20})), log_during_call);
    outcome.unwrap();
    let changed = "notifications/tools/list_changed";
    server.lock().notify(changed, json!({}));

    let logged = HostEvent::Log {
        server: "s".into(),
        level: LogLevel::Error,
        logger: None,
        text: r#"{"used":"***"}"#.into(),
    };
    let list = "tools".into();
    let expected = [logged.clone(), logged, HostEvent::ListChanged { list }];
    assert_eq!(*program.events.lock(), expected);
}

#[tokio::test(start_paused = true)]
async fn a_program_gets_no_log_message_below_its_level() {
    let world = World::with_servers(json!({"s": {"command": "x"}}));
    let server = world.servers.add("x", &["t"]);
    let program = Arc::default();
    let _runtime = runtime_with_options(&world, &program, json!({"logLevel": "error"})).await;
    for (level, count) in [("warning", 0), ("error", 1)] {
        let message = json!({"level": level, "data": "text"});
        server.lock().notify("notifications/message", message);
        assert_eq!(program.events.lock().len(), count);
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_that_the_program_denies_does_not_run() {
    let entry = json!({"command": "x", "openclawMcp": {"guard": {"ask": ["t"]}}});
    let world = World::with_servers(json!({"s": entry}));
    let server = world.servers.add("x", &["t"]);
    let runtime = runtime_of(&world, &Arc::default()).await;
    assert_fails(call(&runtime, "s__t", json!({})).await, "denied");
    assert!(server.lock().calls.is_empty());
}
