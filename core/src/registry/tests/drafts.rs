//! Edits in the editor and in a form: renames, and changes that others make meanwhile.

use serde_json::{Value, json};

use crate::definition::{REDACTED, Transport};
use crate::registry::{OnConflict, SectionEdit};
use crate::testing::{World, assert_fails};

fn with_secret(secret: &str) -> Value {
    json!({"command": "x", "env": {"K": secret}})
}

fn look_alikes() -> World {
    World::with_servers(json!({"a": with_secret("of-a"), "b": with_secret("of-b")}))
}

/// Loads the editor's text, and lets `change` edit its servers.
async fn edit(world: &World, change: impl FnOnce(&mut Value)) -> SectionEdit {
    let loaded = world.mcp().editable_section().await.unwrap().text;
    let mut section: Value = serde_json::from_str(&loaded).unwrap();
    change(&mut section["servers"]);
    SectionEdit::new(loaded, section.to_string())
}

fn save_elsewhere(world: &World, servers: Value) {
    world.config.replace(json!({"mcp": {"servers": servers}}));
}

#[tokio::test]
async fn a_renamed_server_keeps_its_own_secret_and_undo_takes_all_back() {
    let world = look_alikes();
    let before = world.saved();
    let mcp = world.mcp();
    let replace = edit(&world, |servers| {
        *servers = json!({"b": servers["a"]});
        servers["b"]["cwd"] = "/new".into();
    });
    mcp.save_section_edit(&replace.await).await.unwrap();
    let expected = json!({"command": "x", "env": {"K": "of-a"}, "cwd": "/new"});
    assert_eq!(world.saved(), json!({"b": expected}));
    let undone = mcp.undo(None).await.unwrap();
    let summary = r#"removed "b"; renamed "a" to "b"; changed "b" (cwd)"#;
    assert_eq!(undone.change.summary, summary);
    assert_eq!(world.saved(), before);

    let swap = edit(&world, |servers| {
        *servers = json!({"b": servers["a"], "a": servers["b"]})
    });
    mcp.save_section_edit(&swap.await).await.unwrap();
    assert_eq!(world.saved(), json!({"a": before["b"], "b": before["a"]}));
}

#[tokio::test]
async fn a_copy_gets_nobodys_secret() {
    let world = look_alikes();
    let copy = edit(&world, |servers| servers["b"] = servers["a"].clone()).await;
    let error = world.mcp().save_section_edit(&copy).await.unwrap_err();
    assert!(
        error.issues()[0].message.contains("no saved value"),
        "{error}"
    );
}

#[tokio::test]
async fn an_entry_without_a_mark_is_known_by_its_content() {
    let a = json!({"command": "other", "env": {"K": "of-a"}});
    let world = World::with_servers(json!({"a": a, "b": with_secret("of-b")}));
    let mut text = world.mcp().section_text().await.unwrap();
    text.text = json!({"servers": {"b": {"command": "other", "env": {"K": REDACTED}}}}).to_string();
    world.mcp().save_section_text(&text).await.unwrap();
    assert_eq!(world.saved(), json!({"b": a}));
}

#[tokio::test]
async fn both_changes_are_saved_unless_they_are_to_one_setting() {
    let world = look_alikes();
    let mcp = world.mcp();
    let mut mine = edit(&world, |servers| servers["a"]["cwd"] = "/mine".into()).await;
    let theirs = json!({"command": "x", "env": {"K": "new"}, "enabled": false, "cwd": "/theirs"});
    let mut servers = json!({"a": theirs, "c": {"command": "y"}});
    save_elsewhere(&world, servers.clone());
    assert_fails(
        mcp.save_section_edit(&mine).await,
        "too: mcp.servers.a.cwd.",
    );
    assert_eq!(world.saved(), servers);

    mine.on_conflict = OnConflict::Overwrite;
    mcp.save_section_edit(&mine).await.unwrap();
    servers["a"]["cwd"] = "/mine".into();
    assert_eq!(world.saved(), servers);
}

#[tokio::test]
async fn a_new_secret_does_not_go_to_a_url_that_someone_else_has_set() {
    let world = World::with_servers(json!({"s": {"url": "https://old.example"}}));
    let mine = edit(&world, |servers| {
        servers["s"]["headers"] = json!({"X-Key": "s3cret"})
    })
    .await;
    save_elsewhere(&world, json!({"s": {"url": "https://new.example"}}));
    assert_fails(
        world.mcp().save_section_edit(&mine).await,
        "too: mcp.servers.s.",
    );
}

#[tokio::test]
async fn a_form_changes_only_what_was_edited() {
    let mut entry = json!({
        "command": "x",
        "args": ["", " a\nb", "--token", "s3cret"],
        "env": {"K": "s3cret", "PORT": 80, "ODD (NAME)": "s3cret", "OLD": "1"},
        "vendor": {"id": 12_345_678_901_234_567_891_u64},
    });
    let world = World::with_servers(json!({"a": entry, "taken": {"command": "y"}}));
    let mcp = world.mcp();
    let mut edit = mcp.server_form("a").await.unwrap();
    assert!(!json!(edit).to_string().contains("s3cret"));
    entry["enabled"] = false.into();
    save_elsewhere(&world, json!({"a": entry, "taken": {"command": "y"}}));

    edit.form.args += "more";
    edit.form.env = edit
        .form
        .env
        .replace(&format!("OLD={REDACTED}"), "export A=\"b c\"");
    edit.form.groups = "work, web".into();
    edit.form.name = "taken".into();
    assert_fails(mcp.save_server_form(&edit).await, "already an MCP server");
    edit.form.name = "b".into();
    mcp.save_server_form(&edit).await.unwrap();

    entry["args"] = json!(["", " a\nb", "--token", "s3cret", "more"]);
    entry["env"] = json!({"K": "s3cret", "PORT": 80, "ODD (NAME)": "s3cret", "A": "b c"});
    entry["openclawMcp"] = json!({"groups": ["work", "web"]});
    assert_eq!(
        world.saved(),
        json!({"b": entry, "taken": {"command": "y"}})
    );
}

#[tokio::test]
async fn a_form_that_changes_the_kind_of_server_names_what_it_drops() {
    let world = look_alikes();
    let mut edit = world.mcp().server_form("a").await.unwrap();
    edit.form.transport = Some(Transport::Sse);
    assert_fails(
        world.mcp().save_server_form(&edit).await,
        "needs a command or a URL",
    );
    edit.form.url = "https://a.example/sse".into();
    let warnings = world.mcp().save_server_form(&edit).await.unwrap();
    assert_eq!(warnings, ["a: It no longer has env.K."]);
    assert_eq!(
        world.saved()["a"],
        json!({"url": "https://a.example/sse", "transport": "sse"})
    );
}
