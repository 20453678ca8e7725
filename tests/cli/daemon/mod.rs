//! The daemon, with real callers and servers.

#[cfg(unix)]
mod guards;
mod lifecycle;
#[cfg(target_os = "linux")]
mod service;
mod sharing;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Home, Peer, fixture};

/// A home whose server `s` says which process it is.
fn home_with_server() -> Home {
    Home::with_servers(json!({"s": fixture(&["identify"])}))
}

/// A daemon in the foreground, which is killed when this is dropped.
fn run_daemon(mut command: Command) -> Peer {
    command.args(["daemon", "run"]);
    let daemon = Peer::start(command);
    let remark = daemon.remark();
    assert!(remark.contains("is ready"), "{remark}");
    daemon
}

/// Stops the daemon that a test has started in the background.
struct StopOnDrop<'a>(&'a Home);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.run(&["daemon", "stop"]);
    }
}

/// What `s` says about itself to a `call`, after that command was adjusted.
#[track_caller]
fn identify_with(home: &Home, adjust: impl FnOnce(&mut Command) -> &mut Command) -> Value {
    let mut command = home.command(&["call", "s", "environment"]);
    let output = adjust(&mut command).output().unwrap();
    home.finish(output).succeeds().json()
}

#[track_caller]
fn pid_from_shell(home: &Home) -> Value {
    identify_with(home, |command| command)["pid"].take()
}

#[track_caller]
fn pid_from_proxy(client: &mut Peer) -> Value {
    let text = client.call("s__environment", json!({}));
    let mut identity: Value = serde_json::from_str(&text).unwrap_or_else(|_| panic!("{text}"));
    identity["pid"].take()
}

#[track_caller]
fn status(home: &Home) -> Value {
    home.run(&["daemon", "status", "--json"]).succeeds().json()
}
