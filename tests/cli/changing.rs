//! `configure`, `tools`, `rename`, `history` and `undo` on files as people keep them.

use std::process::Stdio;

use serde_json::json;

use crate::support::{CONFIG, Home, Run};

const COMMENTED: &str = "\u{feff}{
  gateway: { port: 1 },
  mcp: {
    servers: {
      // above a
      a: {
        command: 'a', // pinned
        env: {
          A: '1', // why A
          B: '2',
        },
      }, // after a
      b: { command: 'b' },
    },
  },
}
";

fn run(home: &Home, line: &str) -> Run {
    home.run(&line.split(' ').collect::<Vec<_>>())
}

#[test]
fn undo_restores_each_byte_and_keeps_what_others_wrote() {
    for text in [COMMENTED.to_owned(), COMMENTED.replace('\n', "\r\n")] {
        let home = Home::new();
        home.write(CONFIG, &text);
        let changes = [
            "configure a --unset-env A --env C=3 --arg -v --group g",
            "tools a --hide x",
            "unset a",
            "rename b c",
            "apps enable",
        ];
        for change in changes {
            run(&home, change).succeeds();
        }
        let history = run(&home, "history --json").json();
        assert_eq!(history["history"][1]["summary"], "renamed \"b\" to \"c\"");
        home.write(CONFIG, home.read(CONFIG).replace("port: 1", "port: 2"));
        for _ in changes {
            run(&home, "undo").succeeds();
        }
        assert_eq!(home.read(CONFIG), text.replace("port: 1", "port: 2"));
        run(&home, "undo").fails_with("no change");
    }
}

#[test]
fn undo_brings_the_last_server_back_with_its_comments() {
    let home = Home::new();
    home.write(
        CONFIG,
        "{mcp: {servers: {\n  a: {command: 'a' /* why */}, // end\n}}}",
    );
    run(&home, "unset a").succeeds();
    run(&home, "undo").succeeds();
    assert!(
        home.read(CONFIG)
            .contains("a: {command: 'a' /* why */}, // end\n")
    );
}

#[test]
fn undo_refuses_to_lose_a_newer_value_or_comment() {
    let home = Home::new();
    home.write(CONFIG, COMMENTED);
    run(&home, "configure a --timeout 5").succeeds();
    let changed = home.read(CONFIG);
    for edited in [
        changed.replace("'2'", "'3'"),
        changed.replace("'2',", "'2', // new"),
    ] {
        home.write(CONFIG, &edited);
        run(&home, "undo").fails_with("nothing was taken back");
        assert_eq!(home.read(CONFIG), edited);
    }
}

#[test]
fn rename_and_undo_work_inside_included_files() {
    let home = Home::new();
    let root = "{mcp: {servers: {$include: 'servers.json'}}}";
    let servers = "{\n  a: {$include: 'a.json'}, // mine\n  b: {command: 'b'},\n}\n";
    let entry = "{\n  command: 'a',\n  args: ['x'], // why\n}\n";
    home.write(CONFIG, root);
    home.write(".openclaw/servers.json", servers);
    home.write(".openclaw/a.json", entry);
    run(&home, "rename a z").succeeds();
    assert_eq!(
        home.read(".openclaw/servers.json"),
        servers.replace("a: ", "z: ")
    );
    for line in [
        "configure z --clear-args",
        "unset z",
        "undo",
        "undo",
        "undo",
    ] {
        run(&home, line).succeeds();
    }
    let files = [CONFIG, ".openclaw/servers.json", ".openclaw/a.json"];
    assert_eq!(files.map(|file| home.read(file)), [root, servers, entry]);
}

#[test]
fn a_change_that_history_cannot_record_is_saved_and_says_so() {
    let home = Home::with_servers(json!({"a": {"command": "a"}}));
    home.write(
        ".openclaw/openclaw-mcp/state.sqlite",
        "not a database, and long enough to tell",
    );
    let removed = run(&home, "unset a").succeeds();
    assert!(removed.stderr.contains("cannot be undone"), "{removed}");
}

#[test]
fn secrets_that_are_moved_at_once_all_reach_the_dotenv_file() {
    let entry = |n| json!({"command": "x", "env": {"API_TOKEN": format!("secret-{n}")}});
    let home = Home::with_servers((0..8).map(|n| (format!("s{n}"), entry(n))).collect());
    home.write(".openclaw/.env", "OWN=value\n".repeat(5000));
    let start = |n| {
        let mut command = home.command(&["doctor", &format!("s{n}"), "--fix", "--move-secrets"]);
        command.stdout(Stdio::null()).spawn().unwrap()
    };
    for mut mover in (0..8).map(start).collect::<Vec<_>>() {
        mover.wait().unwrap();
    }
    let dotenv = home.read(".openclaw/.env");
    for n in 0..8 {
        assert!(dotenv.contains(&format!("MCP_S{n}_API_TOKEN='secret-{n}'")));
    }
}

#[cfg(unix)]
#[test]
fn a_proxy_leaves_out_the_way_back_through_a_link_or_another_registry() {
    use crate::support::{Peer, fixture};

    let home = Home::new();
    // The script ends a loop that the proxies would not see.
    let script = "echo >> \"$HOME/starts\"; [ $(wc -l < \"$HOME/starts\") -le 9 ] && exec \"$0\" proxy --wait 60";
    let proxy_of = |state: &str| {
        let args = ["-c", script, env!("CARGO_BIN_EXE_openclaw-mcp")];
        json!({"command": "sh", "args": args, "env": {"OPENCLAW_STATE_DIR": home.path(state)}})
    };
    let save = |file, servers| home.write(file, json!({"mcp": {"servers": servers}}).to_string());
    save(
        CONFIG,
        json!({"s": fixture(&[]), "link": proxy_of("link"), "work": proxy_of("work")}),
    );
    save(
        "work/openclaw.json",
        json!({"t": fixture(&[]), "home": proxy_of(".openclaw")}),
    );
    std::os::unix::fs::symlink(home.path(".openclaw"), home.path("link")).unwrap();

    let mut proxy = Peer::initialized(home.command(&["proxy", "--wait", "60"]));
    let listed = proxy.request("tools/list", json!({}));
    let tools = listed["result"]["tools"].as_array().unwrap().iter();
    let mut echoes: Vec<&str> = tools.filter_map(|tool| tool["name"].as_str()).collect();
    echoes.retain(|name| name.ends_with("__echo"));
    assert_eq!(echoes, ["s__echo", "work__t__echo"]);
}
