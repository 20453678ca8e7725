//! Tests of the config store on real files.

use std::fs;

use openclaw_mcp_core::ErrorKind;
use openclaw_mcp_core::testing::{contract, object};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::system::SystemHost;

struct State {
    dir: TempDir,
    store: FileConfigStore,
}

impl State {
    fn with(files: &[(&str, &str)]) -> Self {
        let dir = tempfile::tempdir().unwrap();
        for (name, text) in files {
            fs::write(dir.path().join(name), text).unwrap();
        }
        let path = |name: &str| dir.path().join(name).display().to_string();
        let variables = [
            ("OPENCLAW_STATE_DIR".into(), path("")),
            ("OPENCLAW_CONFIG_PATH".into(), path("c.json")),
        ];
        Self {
            store: FileConfigStore::new(&SystemHost::new(variables.into()).unwrap()),
            dir,
        }
    }

    async fn save(&self, mcp: Value) -> Result<Revision> {
        self.store
            .save(&object(mcp), &self.store.load().await?.revision)
            .await
    }

    fn text(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.dir.path().join(name)).ok()
    }

    fn value(&self, name: &str) -> Value {
        json5::from_str(&self.text(name).unwrap()).unwrap()
    }

    async fn fault(&self) -> String {
        self.store.load().await.err().unwrap().to_string()
    }
}

#[tokio::test]
async fn honours_the_config_store_contract() {
    contract::config_store(&State::with(&[]).store).await;
}

#[tokio::test]
async fn a_byte_order_mark_and_line_ends_survive() {
    let state = State::with(&[(
        "c.json",
        "\u{feff}{\r\n  mcp: {sessionIdleTtlMs: 1}, // ttl\r\n}\r\n",
    )]);
    state.save(json!({"sessionIdleTtlMs": 2})).await.unwrap();
    assert_eq!(
        state.text("c.json").unwrap(),
        "\u{feff}{\r\n  mcp: {sessionIdleTtlMs: 2}, // ttl\r\n}\r\n"
    );
}

#[tokio::test]
async fn each_change_goes_to_the_file_that_holds_the_value() {
    let state = State::with(&[
        (
            "c.json",
            "{$include: ['a.json'], mcp: {servers: {s: {args: ['root']}, $include: 'more.json'}}}",
        ),
        (
            "a.json",
            "{mcp: {servers: {s: {command: 'a', args: ['a']}}}}",
        ),
        ("more.json", "{t: {command: 't'}, gone: {}}"),
    ]);
    let servers = &state.store.load().await.unwrap().document["mcp"]["servers"];
    assert_eq!(servers["s"], json!({"command": "a", "args": ["a", "root"]}));
    let servers = json!({
        "s": {"command": "b", "args": ["x"]},
        "t": {"command": "u"},
        "new": {},
    });
    state.save(json!({"servers": servers})).await.unwrap();
    assert_eq!(
        state.value("a.json"),
        json!({"mcp": {"servers": {"s": {"command": "b"}}}})
    );
    assert_eq!(state.value("more.json"), json!({"t": {"command": "u"}}));
    assert_eq!(
        state.value("c.json")["mcp"]["servers"],
        json!({"s": {"args": ["x"]}, "$include": "more.json", "new": {}})
    );
}

#[tokio::test]
async fn removing_the_last_server_keeps_the_include() {
    let root = "{mcp: {servers: {$include: 's.json'}}}";
    let state = State::with(&[("c.json", root), ("s.json", "{a: {}}")]);
    state.save(json!({})).await.unwrap();
    assert_eq!(state.text("c.json").unwrap(), root);
    assert_eq!(state.value("s.json"), json!({}));
}

#[tokio::test]
async fn a_change_to_a_shared_include_is_refused() {
    let state = State::with(&[
        (
            "c.json",
            "{mcp: {servers: {a: {$include: 's.json'}, b: {$include: 's.json'}}}}",
        ),
        ("s.json", "{n: 1}"),
    ]);
    let refused = state
        .save(json!({"servers": {"a": {"n": 2}, "b": {"n": 1}}}))
        .await
        .unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::Unsupported);
    assert_eq!(state.text("s.json").unwrap(), "{n: 1}");
    assert_eq!(
        fs::read_dir(state.dir.path()).unwrap().count(),
        2,
        "nothing is left behind"
    );
}

#[tokio::test]
async fn includes_are_bounded() {
    let chain = |length: usize, copies: usize| {
        let name = |n: usize| {
            if n == 0 {
                "c.json".into()
            } else {
                format!("{n}.json")
            }
        };
        let text = |n: usize| {
            if n == length {
                json!({"a": [0]})
            } else {
                json!({"$include": vec![name(n + 1); copies]})
            }
        };
        let files: Vec<_> = (0..=length)
            .map(|n| (name(n), text(n).to_string()))
            .collect();
        State::with(
            &files
                .iter()
                .map(|(name, text)| (name.as_str(), text.as_str()))
                .collect::<Vec<_>>(),
        )
    };
    assert!(chain(10, 1).store.load().await.is_ok());
    assert!(chain(11, 1).fault().await.contains("10 levels"));
    assert!(chain(9, 20).fault().await.contains("32 MiB"));
    assert!(
        State::with(&[("c.json", "{$include: 'c.json'}")])
            .fault()
            .await
            .contains("leads back")
    );
    assert!(
        State::with(&[("c.json", "{$include: 'none.json'}")])
            .fault()
            .await
            .contains("none.json")
    );
    assert!(
        State::with(&[("c.json", &" ".repeat((16 << 20) + 1))])
            .fault()
            .await
            .contains("16384 KiB")
    );
}

#[tokio::test]
async fn a_value_is_located_in_its_included_file() {
    let state = State::with(&[
        ("c.json", "{mcp: {$include: 'm.json'}}"),
        ("m.json", "{servers: {\ns: {\nargs: ['a',\n1]}}}"),
    ]);
    let path = ["mcp", "servers", "s", "args", "1"]
        .map(String::from)
        .to_vec();
    let position = state.store.locate(&[path]).await.remove(0).unwrap();
    assert!(
        position.file.ends_with("m.json") && position.line == 4,
        "{position:?}"
    );
}

#[tokio::test]
async fn five_backups_are_kept_newest_first() {
    let state = State::with(&[]);
    for ttl in 0..8 {
        state.save(json!({"sessionIdleTtlMs": ttl})).await.unwrap();
    }
    let kept = ["", ".1", ".2", ".3", ".4"]
        .map(|slot| state.value(&format!("c.json.bak{slot}"))["mcp"]["sessionIdleTtlMs"].clone());
    assert_eq!(kept, [6, 5, 4, 3, 2].map(Value::from));
    assert_eq!(fs::read_dir(state.dir.path()).unwrap().count(), 6);
}

#[tokio::test]
async fn a_large_removal_leaves_no_backup_for_a_gateway_to_restore() {
    let servers = json!({"big": {"note": "x".repeat(2000)}});
    let large = json!({"gateway": {"mode": "local"}, "mcp": {"servers": servers}}).to_string();
    let state = State::with(&[("c.json", &large), ("c.json.bak", "older")]);
    state.save(json!({})).await.unwrap();
    let ring = ["", ".1", ".2"].map(|slot| state.text(&format!("c.json.bak{slot}")));
    assert_eq!(ring, [None, Some(large), Some("older".into())]);
}

#[tokio::test]
async fn a_lock_is_taken_over_only_from_a_holder_that_is_gone() {
    let state = State::with(&[("c.json.lock", r#"{"pid": 2147483646}"#)]);
    state.save(json!({"sessionIdleTtlMs": 1})).await.unwrap();
    assert_eq!(state.text("c.json.lock"), None);

    let lock = state.dir.path().join("c.json.lock");
    fs::write(&lock, json!({"pid": std::process::id()}).to_string()).unwrap();
    let release = async {
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        assert_eq!(
            state.value("c.json")["mcp"]["sessionIdleTtlMs"],
            1,
            "the write waits"
        );
        fs::remove_file(&lock).unwrap();
    };
    let (saved, ()) = tokio::join!(state.save(json!({"sessionIdleTtlMs": 2})), release);
    saved.unwrap();
    assert_eq!(state.value("c.json")["mcp"]["sessionIdleTtlMs"], 2);
}

#[tokio::test]
async fn removing_the_last_server_keeps_the_comments_around_it() {
    let text = "{mcp: {\n  // about\n  servers: {\n    a: {},\n    // later: {},\n  },\n}}";
    let state = State::with(&[("c.json", text)]);
    state.save(json!({})).await.unwrap();
    assert_eq!(
        state.text("c.json").unwrap(),
        text.replace("    a: {},\n", "")
    );
}
