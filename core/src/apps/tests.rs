//! The host policy for Apps, against a fake server.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::connections::APP_MIME_TYPE;
use crate::ports::{ApprovalAnswer, HeldCall};
use crate::testing::{FakeServer, World, assert_fails, options, pass, seeded};
use crate::{CallListener, Elicitation, ElicitationAnswer, RawJson, UserId};

const RECORD_PATH: &str = "/home/user/.openclaw/openclaw-mcp/app-views.json";

/// A host with Apps on, and one server whose tool `show` has an App.
struct Host {
    world: World,
    server: Arc<Guarded<FakeServer>>,
    apps: Apps,
}

impl Host {
    async fn new() -> Self {
        let world = World::with_servers(json!({
            "s": {"command": "x", "toolFilter": {"exclude": ["filtered"]}},
        }));
        let tool_names = ["show", "for_models", "for_apps", "filtered"];
        let server = world.servers.add("x", &tool_names);
        let ui_metadata = [
            json!({"resourceUri": "ui://app"}),
            json!({"visibility": ["model"]}),
            json!({"visibility": ["app"]}),
        ];
        for (tool, ui) in server.lock().tools.iter_mut().zip(ui_metadata) {
            tool["_meta"] = json!({"ui": ui});
        }
        world.mcp().enable_apps(true).await.unwrap();
        let runtime = world.mcp().runtime(Default::default()).await.unwrap();
        let host = Self {
            apps: Apps::new(&runtime),
            world,
            server,
        };
        host.serve_resource(APP_MIME_TYPE, 10);
        host
    }

    fn serve_resource(&self, mime_type: &str, bytes: usize) {
        let result = json!({"contents": [{"mimeType": mime_type, "text": "x".repeat(bytes)}]});
        self.server.lock().answers.insert("resources/read", result);
    }

    async fn run(&self, mut request: Value) -> AppRun {
        request["server"] = "s".into();
        request["tool"] = "show".into();
        request["toolCallId"] = "call".into();
        request["turn"] = "turn".into();
        self.apps.run(options(request), None).await.unwrap()
    }

    async fn view(&self) -> AppView {
        self.run(json!({})).await.view.unwrap()
    }

    async fn call(&self, view: &AppView, tool: &str, arguments: Value) -> Result<RawJson> {
        let params = json!({"name": tool, "arguments": arguments}).into();
        self.apps.request(&view.id, "tools/call", &params).await
    }

    async fn request(&self, view: &AppView, method: &str) -> Result<RawJson> {
        let params = RawJson::default();
        self.apps.request(&view.id, method, &params).await
    }

    fn reply(&self, mut context: Value) -> ChatReply {
        context["turn"] = "turn".into();
        if context.get("publicOrigin").is_none() {
            context["publicOrigin"] = "https://apps.example".into();
        }
        self.apps.finish_reply("Done.", &options(context))
    }

    /// Which kind of action a reply gets.
    fn action(&self, context: Value) -> &'static str {
        let reply = self.reply(context);
        match reply.button {
            Some(button) if button.is_mini_app => "mini app",
            Some(_) => "button",
            None if reply.text == "Done." => "none",
            None => "link",
        }
    }

    fn ticket(&self) -> Option<String> {
        let url = self.reply(json!({"channel": "slack"})).button?.url;
        let ticket = url.strip_prefix("https://apps.example/app/").unwrap();
        Some(ticket.into())
    }

    fn advertises_apps(&self) -> bool {
        let clients = self.server.lock().clients();
        clients[0].capabilities.contains_key("extensions")
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_of_a_view_passes_the_guards() {
    let host = Host::new().await;
    let guards = options(json!({"ask": ["for_apps"]}));
    host.world.mcp().change_guards("s", &guards).await.unwrap();
    host.apps.runtime.reload().await.unwrap();
    let view = host.view().await;
    let unanswered = host.call(&view, "for_apps", json!({})).await;
    assert_fails(unanswered, "nobody answered");
    assert_eq!(host.server.lock().calls, ["show"]);
}

#[tokio::test(start_paused = true)]
async fn a_run_and_the_calls_of_its_view_are_recorded() {
    let mut host = Host::new().await;
    let mcp = host.world.mcp();
    let runtime = mcp.runtime(options(json!({"clientName": "ui"}))).await;
    host.apps = Apps::new(&runtime.unwrap());
    let view = host.view().await;
    host.call(&view, "for_apps", json!({})).await.unwrap();

    let records = mcp.activity(&Default::default()).await.unwrap();
    let calls: Vec<_> = records.iter().map(|one| [&one.client, &one.tool]).collect();
    assert_eq!(calls, [["ui", "show"], ["ui", "for_apps"]]);
}

#[tokio::test(start_paused = true)]
async fn a_view_reaches_only_what_is_meant_for_it() {
    let host = Host::new().await;
    let view = host.view().await;
    host.call(&view, "for_apps", json!({})).await.unwrap();
    let oversized = json!({"text": "x".repeat(256 << 10)});
    for (tool, arguments, refusal) in [
        ("for_models", json!({}), "not for Apps"),
        ("filtered", json!({}), "does not allow"),
        ("for_apps", oversized, "256 KiB"),
    ] {
        assert_fails(host.call(&view, tool, arguments).await, refusal);
    }
    assert_fails(host.request(&view, "prompts/get").await, "cannot use");

    let run = host.run(json!({"policy": {"include": ["show"]}})).await;
    let narrow = run.view.unwrap();
    let call = host.call(&narrow, "for_apps", json!({})).await;
    assert_fails(call, "does not allow");
    let read = host.request(&narrow, "resources/read").await;
    assert_fails(read, "does not allow");
    assert_eq!(host.server.lock().calls, ["show", "for_apps", "show"]);
}

#[tokio::test(start_paused = true)]
async fn a_tool_that_is_hidden_during_its_call_gives_the_view_no_result() {
    let host = Host::new().await;
    let view = host.view().await;
    let mcp = host.world.mcp();
    let selection = options(json!({"exclude": ["for_apps"]}));
    let (call, hidden) = tokio::join!(
        host.call(&view, "for_apps", json!({"ms": 100})),
        mcp.select_tools("s", &selection),
    );
    hidden.unwrap();
    assert_fails(call, "does not allow");
}

#[tokio::test(start_paused = true)]
async fn revoking_a_view_cancels_its_call() {
    let host = Host::new().await;
    let view = host.view().await;
    let revoke = async {
        pass(10).await;
        host.apps.revoke(&view.id);
    };
    let (call, ()) = tokio::join!(host.call(&view, "show", json!({"ms": 100})), revoke);
    assert_fails(call, "read-only");
    assert_eq!(host.server.lock().calls.last().unwrap(), "cancelled");
}

#[tokio::test(start_paused = true)]
async fn a_view_expires_and_is_rebuilt_read_only_from_the_transcript_alone() {
    let host = Host::new().await;
    let view = host.view().await;
    pass(599_000).await;
    host.apps.view(&view.id).unwrap();
    pass(1000).await;
    assert_fails(host.call(&view, "for_apps", json!({})).await, "has expired");

    assert_fails(host.apps.rebuild("call", &[]).await, "no such call");
    let moved = ViewDescriptor {
        resource_uri: "ui://other".into(),
        ..view.descriptor.clone()
    };
    assert_fails(host.apps.rebuild("call", &[moved]).await, "another App");

    let rebuilt = host.apps.rebuild("call", &[view.descriptor]).await.unwrap();
    assert_eq!(rebuilt.html, view.html);
    assert_eq!(rebuilt.result, None);
    assert_eq!(host.ticket(), None);
    let call = host.call(&rebuilt, "for_apps", json!({})).await;
    assert_fails(call, "read-only");
}

#[tokio::test(start_paused = true)]
async fn views_are_bounded_in_type_size_and_number() {
    let host = Host::new().await;
    for (mime_type, html_bytes, argument_bytes, problem) in [
        ("text/html", 10, 0, "not of the type"),
        (APP_MIME_TYPE, (2 << 20) + 1, 0, "2 MiB"),
        // The result repeats the arguments.
        (APP_MIME_TYPE, 2 << 20, 2 << 20, "6 MiB"),
    ] {
        host.serve_resource(mime_type, html_bytes);
        let arguments = json!({"text": "x".repeat(argument_bytes)});
        let run = host.run(json!({"arguments": arguments})).await;
        assert!(run.view.is_none());
        assert!(run.view_problem.unwrap().contains(problem));
    }
    for (html_bytes, kept) in [(10, 32), (2 << 20, 31)] {
        host.serve_resource(APP_MIME_TYPE, html_bytes);
        for _ in 0..33 {
            host.view().await;
        }
        assert_eq!(host.apps.view_ids().len(), kept);
    }
}

#[tokio::test(start_paused = true)]
async fn the_record_keeps_the_last_views_in_its_released_format() {
    let host = Host::new().await;
    let mut descriptor = host.view().await.descriptor;
    host.apps.record_view(&descriptor).await.unwrap();
    let expected = concat!(
        r#"{"version":1,"views":[{"server":"s","tool":"show","#,
        r#""resourceUri":"ui://app","toolCallId":"call"}]}"#,
    );
    assert_eq!(host.world.host.file(RECORD_PATH).unwrap(), expected);

    for number in 0..32 {
        descriptor.tool_call_id = number.to_string();
        host.apps.record_view(&descriptor).await.unwrap();
    }
    let recorded = host.apps.recorded_views().await.unwrap();
    assert_eq!(recorded.len(), 32);
    assert_eq!(recorded[0].tool_call_id, "0");
}

#[tokio::test(start_paused = true)]
async fn the_record_of_a_newer_release_is_left_alone() {
    let host = Host::new().await;
    let newer = r#"{"version":2}"#;
    host.world.host.set_file(RECORD_PATH, newer);
    let outcome = host.apps.record_view(&ViewDescriptor::default()).await;
    assert_fails(outcome, "newer release");
    assert_eq!(host.world.host.file(RECORD_PATH).unwrap(), newer);
}

#[tokio::test(start_paused = true)]
async fn a_ticket_opens_one_view_for_two_minutes() {
    let host = Host::new().await;
    host.view().await;
    let opened = host.ticket().unwrap();
    let unopened = host.ticket().unwrap();
    let window = host.apps.open_ticket(&opened).unwrap();
    assert_eq!(window.view.id, "");
    let more_tickets = (0..300).filter_map(|_| host.ticket()).count();
    assert_eq!(more_tickets, 254);

    pass(120_000).await;
    assert_fails(host.apps.open_ticket(&unopened), "expired");
    assert_fails(host.apps.open_ticket(&opened), "expired");
    let list_tools = async || {
        host.apps
            .request_with_pass(&window.pass, "tools/list", &RawJson::default())
            .await
    };
    list_tools().await.unwrap();

    pass(480_000).await;
    assert_fails(list_tools().await, "expired");
}

#[tokio::test(start_paused = true)]
async fn each_channel_gets_its_kind_of_action_for_a_successful_view() {
    let host = Host::new().await;
    host.run(json!({"arguments": {"fail": true}})).await;
    assert_eq!(host.action(json!({"channel": "slack"})), "none");

    host.view().await;
    for (context, action) in [
        (json!({"channel": "telegram", "isDirect": true}), "mini app"),
        (json!({"channel": "telegram"}), "link"),
        (json!({"channel": "Discord", "isDirect": true}), "button"),
        (json!({"channel": "signal", "isDirect": true}), "link"),
        (json!({"channel": "webchat", "isDirect": true}), "none"),
        (json!({"publicOrigin": "http://apps.example"}), "none"),
    ] {
        assert_eq!(host.action(context.clone()), action, "{context}");
    }
}

#[tokio::test(start_paused = true)]
async fn switching_apps_off_ends_the_views_the_sandbox_and_the_capability() {
    let host = Host::new().await;
    host.view().await;
    assert_eq!(host.apps.sandbox(80, &[], None).unwrap().unwrap().port, 81);
    assert_fails(host.apps.sandbox(80, &[], Some(80)), "share an origin");
    assert!(host.advertises_apps());

    host.world.mcp().enable_apps(false).await.unwrap();
    host.apps.runtime.reload().await.unwrap();
    assert!(host.apps.view_ids().is_empty());
    assert!(host.run(json!({})).await.view.is_none());
    assert_eq!(host.apps.sandbox(80, &[], None).unwrap(), None);
    assert!(!host.advertises_apps());
}

#[tokio::test(start_paused = true)]
async fn the_origins_of_the_listing_apply_unless_the_content_has_its_own() {
    let host = Host::new().await;
    let declaring = |origin: &str| json!({"ui": {"csp": {"connectDomains": [origin]}}});
    let listing = json!({"resources": [
        {"uri": "ui://other", "name": "x", "_meta": declaring("https://other.example")},
        {"uri": "ui://app", "name": "x", "_meta": declaring("https://listed.example")},
    ]});
    host.server.lock().answers.insert("resources/list", listing);
    let listed = json!({"connectDomains": ["https://listed.example"]});
    assert_eq!(host.view().await.csp, listed);

    let content = json!({"mimeType": APP_MIME_TYPE, "text": "", "_meta": {"ui": {}}});
    let result = json!({"contents": [content]});
    host.server.lock().answers.insert("resources/read", result);
    assert_eq!(host.view().await.csp, json!({}));
}

#[tokio::test(start_paused = true)]
async fn the_view_of_a_call_is_found_only_while_it_has_its_result() {
    let host = Host::new().await;
    let view = host.view().await;
    host.apps.rebuild("call", &[view.descriptor]).await.unwrap();
    assert_eq!(host.apps.view_of_call("call").unwrap().id, view.id);
    assert!(host.apps.view_of_call("another").is_none());
    host.apps.close_view(&view.id);
    assert!(host.apps.view_of_call("call").is_none());
}

#[tokio::test(start_paused = true)]
async fn a_link_is_sent_with_its_real_end_or_nothing_is_sent() {
    const CHAT: &str = "agent:main:telegram:direct:1";
    let host = Host::new().await;
    let gateway = &host.world.gateway;
    gateway.say(CHAT, "hello");
    gateway.answer_with("message.action", json!({}));
    let bridge = host.world.mcp().bridge(Default::default()).await.unwrap();
    let link = bridge.clone();
    tokio::spawn(async move { link.run(drop).await });
    let send = async || {
        host.apps
            .send_link(&bridge, CHAT, "Look.", "turn", "https://apps.example")
            .await
    };

    let view = host.view().await;
    pass(540_000).await;
    assert_eq!(send().await.unwrap(), view.expires_at_ms);
    pass(60_000).await;
    assert_fails(send().await, "Nothing was sent. The view has ended");

    host.view().await;
    host.world.mcp().enable_apps(false).await.unwrap();
    assert_fails(send().await, "Nothing was sent. MCP Apps are off");
    assert_eq!(gateway.state().changes.len(), 1);
}

/// A person who accepts every question, and allows every held call.
#[derive(Default)]
struct AgreeingUser {
    id: UserId,
}

#[async_trait]
impl CallListener for AgreeingUser {
    fn user(&self) -> Option<UserId> {
        Some(self.id)
    }

    async fn elicit(&self, _question: Elicitation) -> ElicitationAnswer {
        ElicitationAnswer::Accept(Default::default())
    }

    async fn approve(&self, _call: &HeldCall) -> Option<ApprovalAnswer> {
        Some(ApprovalAnswer::Allow)
    }
}

#[tokio::test(start_paused = true)]
async fn a_question_after_a_cancelled_call_reaches_the_same_user_and_no_other() {
    let host = Host::new().await;
    let guards = options(json!({"ask": ["for_apps"]}));
    host.world.mcp().change_guards("s", &guards).await.unwrap();
    host.apps.runtime.reload().await.unwrap();
    let view = host.view().await;
    let call = async |user: &Arc<AgreeingUser>, arguments: Value| {
        let params = json!({"name": "for_apps", "arguments": arguments}).into();
        let result = host
            .apps
            .request_with_listener(&view.id, "tools/call", &params, Some(user.clone()))
            .await;
        result.unwrap().to_value()["structuredContent"]["answer"].take()
    };
    let user = Arc::default();
    let slow = call(&user, json!({"ms": 900}));
    let cancelled = tokio::time::timeout(Duration::from_millis(100), slow).await;
    assert!(cancelled.is_err());

    let question = json!({"ask": "Sure?"});
    assert_eq!(call(&user, question.clone()).await["action"], "accept");
    assert_eq!(call(&Arc::default(), question).await, Value::Null);
}

const ODD_ORIGIN: &str = r"(https://)?(\*\.)?(a\.b|[*;, '\n/:]|80|script-src){0,4}";
const SAFE_SOURCE: &str = r"^('none'|'unsafe-inline'|data:|blob:|https://(\*\.)?[\w.-]+(:\d+)?)$";

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn metadata_adds_origins_and_never_a_directive(origin in ODD_ORIGIN) {
        let declared = json!({"connectDomains": [origin], "resourceDomains": [origin]});
        let policy = content_security_policy(&declared);
        prop_assert_eq!(policy.split(';').count(), 11);

        let safe_source = regex_lite::Regex::new(SAFE_SOURCE).unwrap();
        for directive in policy.split("; ") {
            for source in directive.split(' ').skip(1) {
                prop_assert!(safe_source.is_match(source), "{}", policy);
            }
        }
    }
}
