//! Starting, stopping and losing the daemon.

use std::process::Stdio;

use serde_json::json;

use super::{
    StopOnDrop, home_with_server, identify_with, pid_from_proxy, pid_from_shell, run_daemon, status,
};
use crate::support::{CONFIG, Home, Peer, fixture, until};

#[test]
fn parallel_starts_give_one_daemon_and_nothing_else_starts_one() {
    let home = home_with_server();
    let _stop = StopOnDrop(&home);
    pid_from_shell(&home);
    home.run(&["daemon", "status"]).fails_with("No daemon");

    let start = || {
        let mut command = home.command(&["daemon", "start"]);
        command.stdout(Stdio::piped()).spawn().unwrap()
    };
    let starts = [start(), start(), start()];
    let outputs = starts.map(|child| home.finish(child.wait_with_output().unwrap()));
    let process = format!("(process {})", status(&home)["pid"]);
    for output in outputs {
        assert!(output.succeeds().stdout.contains(&process));
    }
    home.run(&["daemon", "run"]).fails_with(&process);

    home.run(&["daemon", "stop"]).succeeds();
    let stopped = home.run(&["daemon", "status", "--json"]);
    assert_eq!(stopped.code, Some(1));
    assert_eq!(stopped.json()["running"], false);
}

#[test]
fn a_client_outlasts_a_restart_of_its_server_and_of_the_daemon() {
    let home = home_with_server();
    let _stop = StopOnDrop(&home);
    home.run(&["daemon", "start"]).succeeds();
    let mut client = Peer::initialized(home.command(&["proxy"]));
    let mut pid = pid_from_proxy(&mut client);
    for restart in [
        &["daemon", "restart", "s"][..],
        &["daemon", "restart"],
        &["reload", "--restart"],
    ] {
        home.run(restart).succeeds();
        let new_pid = pid_from_proxy(&mut client);
        assert_ne!(new_pid, pid, "{restart:?}");
        assert_eq!(new_pid, pid_from_shell(&home), "{restart:?}");
        pid = new_pid;
    }
    home.run(&["daemon", "restart", "t"]).fails_with("\"t\"");
    home.run(&["daemon", "stop"]).succeeds();
    assert_ne!(pid_from_proxy(&mut client), pid);
}

#[test]
fn a_killed_daemon_fails_the_call_in_flight_and_leaves_nothing_in_the_way() {
    let home = home_with_server();
    let daemon = run_daemon(home.command(&[]));
    let mut client = Peer::initialized(home.command(&["proxy"]));
    let pid = pid_from_proxy(&mut client);
    let params = json!({"name": "s__fail"});
    client.send(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}));
    until(|| home.path("hanging").exists());
    drop(daemon);

    let failure = client.line();
    assert!(failure.contains("The daemon went away"), "{failure}");
    assert_ne!(pid_from_proxy(&mut client), pid);
    #[cfg(target_os = "linux")]
    until(
        || match std::fs::read_to_string(format!("/proc/{pid}/stat")) {
            Ok(stat) => stat.contains(") Z "),
            Err(_) => true,
        },
    );

    home.run(&["daemon", "status"]).fails_with("No daemon");
    let _next = run_daemon(home.command(&[]));
    assert_eq!(pid_from_shell(&home), pid_from_shell(&home));
}

#[test]
fn each_config_has_its_own_daemon_also_in_a_deep_state_directory() {
    let home = Home::new();
    let deep = "deep/".repeat(if cfg!(windows) { 20 } else { 40 });
    let config = json!({"mcp": {"servers": {"s": fixture(&["identify"])}}});
    home.write(&format!("{deep}openclaw.json"), config.to_string());
    let mut command = home.command(&[]);
    command.env("OPENCLAW_STATE_DIR", &deep);
    let _daemon = run_daemon(command);

    let call = || identify_with(&home, |call| call.env("OPENCLAW_STATE_DIR", &deep));
    assert_eq!(call()["pid"], call()["pid"]);
    let mut other = home.command(&["daemon", "status"]);
    other.env("OPENCLAW_STATE_DIR", &deep);
    other.env("OPENCLAW_CONFIG_PATH", "other.json");
    home.finish(other.output().unwrap()).fails_with("No daemon");
}

#[test]
fn a_failed_start_says_why() {
    let home = Home::new();
    let _stop = StopOnDrop(&home);
    home.write(CONFIG, "{ not json");
    home.run(&["daemon", "start"]).fails_with("openclaw.json:1");
    home.write(CONFIG, "{}");
    home.write(".openclaw/openclaw-mcp/daemon", "a file in the way");
    home.run(&["daemon", "start"]).fails_with("Cannot write");
}

#[cfg(unix)]
#[test]
fn a_daemon_of_another_version_is_named_and_left_alone() {
    use std::io::{Read, Write};
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::net::UnixListener;

    let home = home_with_server();
    let daemon = run_daemon(home.command(&[]));
    let socket = status(&home)["socket"].take();
    let socket = home.path(socket.as_str().unwrap().trim_start_matches("[HOME]/"));
    assert_eq!(
        socket.metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    home.run(&["daemon", "stop"]).succeeds();
    daemon.finish();

    let listener = UnixListener::bind(socket).unwrap();
    let (sender, received) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten().take(20) {
            writeln!(stream, r#"{{"version": "99.0.0", "pid": 4242, "new": 1}}"#).unwrap();
            let mut request = String::new();
            stream.read_to_string(&mut request).unwrap();
            sender.send(request).unwrap();
        }
    });
    let call = home.run(&["call", "s", "environment"]).succeeds();
    assert_eq!(call.stderr.matches("version 99.0.0").count(), 1, "{call}");
    for action in ["status", "stop", "start", "restart"] {
        home.run(&["daemon", action]).fails_with("version 99.0.0");
    }
    assert_eq!(received.iter().take(5).collect::<String>(), "");
}

#[cfg(unix)]
#[test]
fn a_daemon_that_hangs_is_named() {
    let home = home_with_server();
    let daemon = run_daemon(home.command(&[]));
    let pid = status(&home)["pid"].take();
    daemon.signal("STOP");
    home.run(&["daemon", "stop"])
        .fails_with(&format!("end process {pid},"));
}

#[test]
fn the_daemon_records_calls_and_a_caller_warns_while_it_cannot() {
    let home = home_with_server();
    let _daemon = run_daemon(home.command(&[]));
    let call = || home.run(&["call", "s", "environment"]).succeeds().stderr;
    let activity = || home.run(&["activity", "--json"]);
    for count in 1..=3 {
        assert_eq!(call(), "");
        let records = activity().succeeds().json();
        assert_eq!(records.as_array().unwrap().len(), count);
        assert_eq!(records[count - 1]["tool"], "environment");
    }

    let database = ".openclaw/openclaw-mcp/state.sqlite";
    home.write(database, "damaged ".repeat(100));
    call();
    activity().fails_with("damaged");
    assert_eq!(call().matches("are not being kept").count(), 1);
    activity().fails_with("damaged");

    std::fs::remove_file(home.path(database)).unwrap();
    assert_eq!(call(), "");
    assert_eq!(activity().succeeds().json().as_array().unwrap().len(), 1);
}
