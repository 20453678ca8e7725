//! `proxy` and `reload`.

use serde_json::{Value, json};

use crate::support::{Home, Peer, fixture, until};

#[test]
fn it_leaves_itself_out_and_logs_calls_without_their_content() {
    let home = Home::with_servers(json!({
        "s": fixture(&[]),
        "itself": {"command": env!("CARGO_BIN_EXE_openclaw-mcp"), "args": ["proxy"]},
        "dead": fixture(&["dying"]),
    }));
    let command = home.command(&["proxy", "--log-calls", "calls.log", "--wait", "30"]);
    let mut proxy = Peer::initialized(command);

    let listed = proxy.request("tools/list", json!({}));
    assert_eq!(listed["result"]["tools"].as_array().unwrap().len(), 5);
    assert_eq!(proxy.call("s__echo", json!({"text": "private"})), "private");
    assert!(proxy.finish().contains("leads back to the proxy itself"));

    let record: Value = serde_json::from_str(&home.read("calls.log")).unwrap();
    let fields: Vec<_> = record.as_object().unwrap().keys().collect();
    assert_eq!(
        fields,
        ["time", "client", "server", "tool", "durationMs", "outcome"]
    );
}

#[test]
fn reload_counts_the_processes_that_run() {
    let home = Home::new();
    let mut proxy = Peer::initialized(home.command(&["proxy"]));
    let killed = Peer::initialized(home.command(&["proxy"]));
    let page = Peer::start(home.command(&["ui", "--port", "0"]));
    page.line();
    drop(killed);

    let definition = fixture(&[]).to_string();
    home.run(&["set", "s", &definition]).succeeds();
    assert_eq!(
        home.run(&["reload"]).succeeds().stdout,
        "Reloaded 2 running processes.\n"
    );
    assert_eq!(proxy.call("s__echo", json!({"text": "new"})), "new");

    home.run(&["unset", "s"]).succeeds();
    until(|| {
        let answer = proxy.call("s__echo", json!({"text": "old"}));
        answer.contains("no tool named")
    });
}

#[test]
fn edits_of_an_include_and_of_a_dotenv_file_take_effect() {
    let home = Home::new();
    home.write(".openclaw/openclaw.json", "{}");
    let mut proxy = Peer::initialized(home.command(&["proxy"]));
    let mut wait_for_server = |name: &str| {
        let tool = format!("{name}__echo");
        until(|| proxy.call(&tool, json!({"text": "here"})) == "here");
    };

    let config = json!({"mcp": {"servers": {"$include": "parts/servers.json"}}});
    home.write(".openclaw/openclaw.json", config.to_string());
    let servers = json!({"first": fixture(&[])});
    home.write(".openclaw/parts/servers.json", servers.to_string());
    wait_for_server("first");

    let servers = json!({"second": fixture(&[]), "third": {"command": "${THIRD}"}});
    home.write(".openclaw/parts/servers.json", servers.to_string());
    wait_for_server("second");

    let command = fixture(&[])["command"].take();
    let dotenv = format!("THIRD='{}'", command.as_str().unwrap());
    home.write(".openclaw/.env", dotenv);
    wait_for_server("third");
}

/// Node gives its children sockets, and this result is larger than a socket's buffer.
#[cfg(unix)]
#[test]
fn a_large_result_passes_through_sockets_whole() {
    use std::io::{BufRead, BufReader, Write};
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;
    use std::time::Duration;

    const LENGTH: usize = 3_000_000;
    let home = Home::with_servers(json!({"s": fixture(&[])}));
    let (mut requests, stdin) = UnixStream::pair().unwrap();
    let (replies, stdout) = UnixStream::pair().unwrap();
    let timeout = Duration::from_secs(60);
    replies.set_read_timeout(Some(timeout)).unwrap();
    let mut proxy = home
        .command(&["proxy"])
        .stdin(OwnedFd::from(stdin))
        .stdout(OwnedFd::from(stdout))
        .spawn()
        .unwrap();

    let params = json!({"name": "s__echo", "arguments": {"text": "x", "times": LENGTH}});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    writeln!(requests, "{request}").unwrap();
    let mut line = String::new();
    BufReader::new(&replies).read_line(&mut line).unwrap();
    drop(requests);

    assert!(proxy.wait().unwrap().success());
    let reply: Value = serde_json::from_str(&line).unwrap();
    assert!(reply["result"]["content"][0]["text"] == "x".repeat(LENGTH));
}

#[test]
fn a_result_past_the_chosen_size_fails_alone() {
    let home = Home::with_servers(json!({"s": fixture(&[])}));
    let mut proxy = Peer::initialized(home.command(&["proxy", "--max-message-size", "1"]));
    let failure = proxy.call("s__echo", json!({"text": "x", "times": 1 << 20}));
    assert!(failure.contains("past the limit of 1 MiB"));
    assert_eq!(proxy.call("s__echo", json!({"text": "small"})), "small");
}

/// The command, started by a shell that runs `setup` first.
#[cfg(unix)]
fn after_shell(setup: &str, command: &std::process::Command) -> std::process::Command {
    let mut shell = std::process::Command::new("/bin/sh");
    shell.args(["-c", &format!("{setup} && exec \"$@\""), "sh"]);
    shell.arg(command.get_program()).args(command.get_args());
    shell.env_clear();
    for (name, value) in command.get_envs() {
        if let Some(value) = value {
            shell.env(name, value);
        }
    }
    shell.current_dir(command.get_current_dir().unwrap());
    shell
}

#[cfg(unix)]
#[test]
fn a_signal_that_was_ignored_at_the_start_stays_ignored() {
    let home = Home::with_servers(json!({"s": fixture(&[])}));
    let mut proxy = Peer::initialized(after_shell("trap '' HUP", &home.command(&["proxy"])));
    proxy.signal("HUP");
    assert_eq!(proxy.call("s__echo", json!({"text": "alive"})), "alive");
}

#[cfg(unix)]
#[test]
fn a_low_limit_of_open_files_is_raised() {
    let names: Vec<String> = (0..12).map(|index| format!("s{index}")).collect();
    let servers = names.iter().map(|name| (name.clone(), fixture(&[])));
    let home = Home::with_servers(servers.collect());
    let command = after_shell("ulimit -S -n 32", &home.command(&["proxy"]));
    let mut proxy = Peer::initialized(command);
    for name in names {
        let answer = proxy.call(&format!("{name}__echo"), json!({"text": "up"}));
        assert_eq!(answer, "up");
    }
}

#[cfg(unix)]
#[test]
fn a_stderr_that_nobody_reads_blocks_nothing() {
    let home = Home::new();
    let setup = "mkfifo unread && exec 2<>unread";
    let mut proxy = Peer::initialized(after_shell(setup, &home.command(&["proxy"])));
    // Each line earns a warning, and together those are more than a pipe holds.
    proxy.send("?\n".repeat(5000));
    assert_eq!(proxy.request("ping", json!({}))["result"], json!({}));
    proxy.finish();
}
