use std::sync::Arc;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::RawJson;
use crate::connections::APP_MIME_TYPE;
use crate::testing::{FakeServer, World, assert_fails, options, pass, seeded};

struct Host {
    world: World,
    server: Arc<Guarded<FakeServer>>,
    apps: Apps,
}

impl Host {
    async fn new() -> Self {
        let world = World::with_servers(
            json!({"s": {"command": "x", "toolFilter": {"exclude": ["filtered"]}}}),
        );
        let server = world
            .servers
            .add("x", &["show", "for_models", "for_apps", "filtered"]);
        let metas = [
            json!({"resourceUri": "ui://app"}),
            json!({"visibility": ["model"]}),
            json!({"visibility": ["app"]}),
        ];
        server
            .lock()
            .tools
            .iter_mut()
            .zip(metas)
            .for_each(|(tool, ui)| tool["_meta"] = json!({"ui": ui}));
        world.mcp().enable_apps(true).await.unwrap();
        let host = Self {
            apps: Apps::new(&world.mcp().runtime(Default::default()).await.unwrap()),
            world,
            server,
        };
        host.serve(APP_MIME_TYPE, 10);
        host
    }

    fn serve(&self, mime_type: &str, bytes: usize) {
        self.server.lock().answers.insert(
            "resources/read",
            json!({"contents": [{"mimeType": mime_type, "text": "x".repeat(bytes)}]}),
        );
    }

    async fn run(&self, mut request: Value) -> AppRun {
        (
            request["server"],
            request["tool"],
            request["toolCallId"],
            request["turn"],
        ) = ("s".into(), "show".into(), "call".into(), "turn".into());
        self.apps.run(options(request), None).await.unwrap()
    }

    async fn view(&self) -> AppView {
        self.run(json!({})).await.view.unwrap()
    }

    async fn call(&self, view: &AppView, tool: &str, arguments: Value) -> Result<RawJson> {
        self.apps
            .request(
                &view.id,
                "tools/call",
                &json!({"name": tool, "arguments": arguments}).into(),
            )
            .await
    }

    fn reply(&self, channel: &str, is_direct: bool) -> ChatReply {
        let context = json!({"turn": "turn", "channel": channel, "isDirect": is_direct, "publicOrigin": "https://apps.example"});
        self.apps.finish_reply("Done.", &options(context))
    }

    fn ticket(&self) -> Option<String> {
        Some(
            self.reply("slack", false)
                .button?
                .url
                .strip_prefix("https://apps.example/app/")
                .unwrap()
                .into(),
        )
    }
}

#[tokio::test(start_paused = true)]
async fn a_view_reaches_only_what_is_meant_for_it() {
    let host = Host::new().await;
    let view = host.view().await;
    host.call(&view, "for_apps", json!({})).await.unwrap();
    assert_fails(
        host.call(&view, "for_models", json!({})).await,
        "not for Apps",
    );
    assert_fails(
        host.call(&view, "filtered", json!({})).await,
        "does not allow",
    );
    assert_fails(
        host.call(&view, "for_apps", json!({"text": "x".repeat(256 << 10)}))
            .await,
        "256 KiB",
    );
    assert_fails(
        host.apps
            .request(&view.id, "prompts/get", &RawJson::default())
            .await,
        "cannot use",
    );

    let narrow = host
        .run(json!({"policy": {"include": ["show"]}}))
        .await
        .view
        .unwrap();
    assert_fails(
        host.call(&narrow, "for_apps", json!({})).await,
        "does not allow",
    );
    assert_fails(
        host.apps
            .request(&narrow.id, "resources/read", &RawJson::default())
            .await,
        "does not allow",
    );
    assert_eq!(host.server.lock().calls, ["show", "for_apps", "show"]);
}

#[tokio::test(start_paused = true)]
async fn authority_is_checked_again_after_the_work_and_its_end_cancels() {
    let host = Host::new().await;
    let view = host.view().await;
    let hide = async {
        host.world
            .mcp()
            .select_tools("s", &options(json!({"exclude": ["for_apps"]})))
            .await
            .unwrap()
    };
    assert_fails(
        tokio::join!(host.call(&view, "for_apps", json!({"ms": 100})), hide).0,
        "does not allow",
    );

    let revoke = async {
        pass(10).await;
        host.apps.revoke(&view.id);
    };
    assert_fails(
        tokio::join!(host.call(&view, "show", json!({"ms": 100})), revoke).0,
        "read-only",
    );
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
    assert_eq!(
        (&rebuilt.html, &rebuilt.result, host.ticket()),
        (&view.html, &None, None)
    );
    assert_fails(
        host.call(&rebuilt, "for_apps", json!({})).await,
        "read-only",
    );
}

#[tokio::test(start_paused = true)]
async fn views_are_bounded_in_type_size_and_number() {
    let host = Host::new().await;
    for (mime_type, bytes, arguments, problem) in [
        ("text/html", 10, 0, "not of the type"),
        (APP_MIME_TYPE, (2 << 20) + 1, 0, "2 MiB"),
        // The result repeats the arguments.
        (APP_MIME_TYPE, 2 << 20, 2 << 20, "6 MiB"),
    ] {
        host.serve(mime_type, bytes);
        let run = host
            .run(json!({"arguments": {"text": "x".repeat(arguments)}}))
            .await;
        assert!(run.view.is_none() && run.view_problem.unwrap().contains(problem));
    }
    for (bytes, kept) in [(10, 32), (2 << 20, 31)] {
        host.serve(APP_MIME_TYPE, bytes);
        for _ in 0..33 {
            host.view().await;
        }
        assert_eq!(host.apps.view_ids().len(), kept);
    }
}

#[tokio::test(start_paused = true)]
async fn a_ticket_opens_one_view_for_two_minutes() {
    let host = Host::new().await;
    host.view().await;
    let (opened, unopened) = (host.ticket().unwrap(), host.ticket().unwrap());
    let window = host.apps.open_ticket(&opened).unwrap();
    assert_eq!((0..300).filter_map(|_| host.ticket()).count(), 254);
    pass(120_000).await;
    assert_fails(host.apps.open_ticket(&unopened), "expired");
    assert_fails(host.apps.open_ticket(&opened), "expired");
    let list = async || {
        host.apps
            .request_with_pass(&window.pass, "tools/list", &RawJson::default())
            .await
    };
    list().await.unwrap();
    pass(480_000).await;
    assert_fails(list().await, "expired");
}

#[tokio::test(start_paused = true)]
async fn each_channel_gets_its_kind_of_action_for_a_successful_view() {
    let host = Host::new().await;
    let kind = |channel, is_direct| match host.reply(channel, is_direct) {
        ChatReply {
            button: Some(button),
            ..
        } => {
            if button.is_mini_app {
                "mini app"
            } else {
                "button"
            }
        }
        ChatReply { text, .. } => {
            if text == "Done." {
                "none"
            } else {
                "link"
            }
        }
    };
    host.run(json!({"arguments": {"fail": true}})).await;
    assert_eq!(kind("slack", false), "none");
    host.view().await;
    let kinds = [
        kind("telegram", true),
        kind("telegram", false),
        kind("Discord", true),
        kind("signal", true),
        kind("webchat", true),
    ];
    assert_eq!(kinds, ["mini app", "link", "button", "link", "none"]);
    assert_eq!(
        host.apps
            .finish_reply(
                "Done.",
                &options(json!({"turn": "turn", "publicOrigin": "http://apps.example"}))
            )
            .text,
        "Done."
    );
}

#[tokio::test(start_paused = true)]
async fn switching_apps_off_ends_the_views_the_sandbox_and_the_capability() {
    let host = Host::new().await;
    let advertises = || {
        host.server.lock().clients()[0]
            .capabilities
            .contains_key("extensions")
    };
    host.view().await;
    assert_eq!(
        (
            host.apps.sandbox(80, &[], None).unwrap().unwrap().port,
            advertises()
        ),
        (81, true)
    );
    assert_fails(host.apps.sandbox(80, &[], Some(80)), "share an origin");
    host.world.mcp().enable_apps(false).await.unwrap();
    host.apps.runtime.reload().await.unwrap();
    assert!(host.apps.view_ids().is_empty() && host.run(json!({})).await.view.is_none());
    assert_eq!(
        (host.apps.sandbox(80, &[], None).unwrap(), advertises()),
        (None, false)
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn metadata_adds_origins_and_never_a_directive(origin in r"(https://)?(\*\.)?(a\.b|[*;, '\n/:]|80|script-src){0,4}") {
        let policy = content_security_policy(&json!({"connectDomains": [origin], "resourceDomains": [origin]}));
        let source = regex_lite::Regex::new(r"^('none'|'unsafe-inline'|data:|blob:|https://(\*\.)?[\w.-]+(:\d+)?)$").unwrap();
        prop_assert_eq!(policy.split(';').count(), 11);
        prop_assert!(policy.split("; ").flat_map(|directive| directive.split(' ').skip(1)).all(|word| source.is_match(word)), "{}", policy);
    }
}
