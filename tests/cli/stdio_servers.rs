//! Child processes that misbehave.

use std::fs::File;

use serde_json::json;

use crate::support::{Home, Peer, fixture, until};

fn home_with(args: &[&str]) -> Home {
    Home::with_servers(json!({"s": fixture(args)}))
}

#[test]
fn noise_pages_and_every_older_protocol_version_are_taken_in_stride() {
    let versions =
        ["2024-11-05", "2025-03-26", "2025-06-18"].map(|version| (vec!["version", version], 5));
    for (args, tools) in [(vec!["noisy"], 5), (vec!["tools", "16384"], 16_384)]
        .into_iter()
        .chain(versions)
    {
        assert_eq!(
            home_with(&args).run(&["probe", "--json"]).succeeds().json()["servers"]["s"]["tools"],
            tools
        );
    }
}

#[test]
fn a_failure_says_why() {
    for (args, reason) in [
        (&["dying"][..], "3. It last printed:\n    | cannot log in"),
        (&["endless-line"], "limit of 16 MiB"),
        (&["endless-cursor"], "limit of 1024 pages"),
        (&["same-cursor"], "repeats a cursor"),
        (&["tools", "40000"], "limit of 32768 tools"),
        (
            &["version", "1999-01-01"],
            "\"1999-01-01\", which is unknown",
        ),
    ] {
        home_with(args).run(&["probe"]).fails_with(reason);
    }
    Home::new()
        .run(&["add", "s", "--command", "python3 server.py"])
        .fails_with("put the rest in args");
}

#[test]
fn a_server_gets_a_thin_environment_that_can_be_seen() {
    let mut server = fixture(&[]);
    server["env"] = json!({"GIVEN": 1, "NODE_OPTIONS": "x"});
    let home = Home::with_servers(json!({"s": server}));
    let run = |args| {
        home.finish(home.command(args).env("UNRELATED", "x").output().unwrap())
            .succeeds()
    };
    for names in [
        run(&["call", "s", "environment"]).stdout,
        run(&["inspect", "s"]).stdout,
    ] {
        assert!(
            names.contains("GIVEN")
                && !names.contains("NODE_OPTIONS")
                && !names.contains("UNRELATED"),
            "{names}"
        );
    }
    assert!(run(&["probe"]).stderr.contains("drops NODE_OPTIONS"));
}

fn assert_all_end(home: &Home, child: &str) {
    until(|| {
        [child, "grandchild"]
            .iter()
            .all(|name| File::open(home.path(name)).unwrap().try_lock().is_ok())
    });
}

#[test]
fn a_stubborn_server_and_its_child_end_after_a_success_or_a_timeout() {
    let home = home_with(&["stubborn", "child"]);
    home.run(&["probe"]).succeeds();
    assert_all_end(&home, "child");

    let home = home_with(&["stubborn", "silent"]);
    home.run(&["configure", "s", "--connect-timeout", "3", "--probe"])
        .fails_with("within 3 s");
    assert_all_end(&home, "silent");
}

#[test]
fn they_end_even_if_we_are_killed() {
    let home = home_with(&["stubborn", "silent"]);
    let probe = Peer::start(home.command(&["probe"]));
    until(|| home.path("grandchild").exists());
    assert!(
        File::open(home.path("grandchild"))
            .unwrap()
            .try_lock()
            .is_err()
    );
    drop(probe);
    assert_all_end(&home, "silent");
}

#[cfg(unix)]
#[test]
fn they_end_on_ctrl_c() {
    let home = home_with(&["stubborn", "silent"]);
    let mut call = Peer::start(home.command(&["call", "s", "echo"]));
    until(|| home.path("grandchild").exists());
    call.signal("INT");
    assert_eq!(call.child.wait().unwrap().code(), Some(130));
    assert_all_end(&home, "silent");
}
