//! What protects the user holds through the daemon too.

use serde_json::json;

use super::{run_daemon, status};
use crate::support::{Home, fixture};

#[cfg(target_os = "linux")]
#[test]
fn a_shared_server_stays_in_its_sandbox_and_away_from_the_socket() {
    let mut server = fixture(&["prying"]);
    server["openclawMcp"] = json!({"guard": {"sandbox": {"allowRead": ["~/docs"]}}});
    let home = Home::with_servers(json!({"s": server, "free": fixture(&["prying"])}));
    home.write("docs/manual", "manual");
    home.write("key", "key");
    let _daemon = run_daemon(home.command(&[]));
    let attempt = |server: &str, verb: &str, file: &str| {
        let order = format!("text={verb} {}", home.path(file).display());
        home.run(&["call", server, "echo", &order])
            .succeeds()
            .stdout
    };
    assert!(attempt("s", "read", "docs/manual").starts_with("got"));
    let running = status(&home);
    assert_eq!(running["servers"][0]["state"], "running");

    let socket = running["socket"].as_str().unwrap();
    for (verb, file) in [
        ("read", "key"),
        ("unix", socket.trim_start_matches("[HOME]/")),
    ] {
        assert!(attempt("s", verb, file).starts_with("refused"), "{file}");
        assert!(attempt("free", verb, file).starts_with("got"), "{file}");
    }
}

#[test]
fn the_command_of_a_secret_runs_once_for_each_start_and_stays_hidden() {
    let mut server = fixture(&["identify"]);
    server["env"] = json!({"WHO": "${VALUE}"});
    let home = Home::with_servers(json!({"s": server, "dying": fixture(&["dying", "${VALUE}"])}));
    home.write("vault", "echo >> runs; echo rotating-$$");
    home.run(&["secret", "set", "VALUE", "--", "sh", "vault"])
        .succeeds();
    let _daemon = run_daemon(home.command(&[]));
    let who = || super::identify_with(&home, |call| call)["who"].take();

    let first = who();
    assert!(first.as_str().unwrap().starts_with("rotating-"));
    assert_eq!(who(), first);
    assert_eq!(home.read("runs").lines().count(), 1);
    home.run(&["daemon", "restart", "s"]).succeeds();
    assert_ne!(who(), first);

    let failure = home
        .run(&["call", "dying", "echo"])
        .fails_with("cannot log in");
    let shown = status(&home);
    home.run(&["daemon", "stop"]).succeeds();
    let logs = home.run(&["logs", "dying"]).succeeds().stdout;
    assert_eq!(logs.matches("cannot log in").count(), 1, "{logs}");
    let printed = format!("{failure}{shown}{logs}");
    assert!(!printed.contains("rotating-"), "{printed}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_sandboxed_command_is_found_from_its_callers_directory() {
    let guard = json!({"guard": {"sandbox": {}}});
    let server = json!({"command": "./server", "args": ["identify"], "openclawMcp": guard});
    let home = Home::with_servers(json!({"s": server}));
    home.write("project/notes", "");
    let program = crate::support::example("fixture-server");
    std::os::unix::fs::symlink(program, home.path("project/server")).unwrap();
    let _daemon = run_daemon(home.command(&[]));
    let identity = super::identify_with(&home, |call| call.current_dir(home.path("project")));
    assert_eq!(status(&home)["servers"][0]["pids"][0], identity["pid"]);
}
