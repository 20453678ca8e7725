//! `secret`, and servers whose secrets come from a command.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::json;

use crate::support::{Home, Peer, Run, fixture};

const DOTENV: &str = ".openclaw/.env";
const OUTPUT: &str = "managed-0123456789";

/// Both servers get `${VALUE}` as `X`, a name that does not look like a secret's.
fn home() -> Home {
    let mut prying = fixture(&["prying"]);
    prying["env"] = json!({"X": "${VALUE}"});
    Home::with_servers(json!({"s": prying, "dying": fixture(&["dying", "${VALUE}"])}))
}

fn set_from_stdin(home: &Home, input: &[u8]) -> Run {
    home.write("input", input);
    let mut command = home.command(&["secret", "set", "VALUE"]);
    command.stdin(File::open(home.path("input")).unwrap());
    home.finish(command.output().unwrap())
}

fn set_script(home: &Home, script: &str) -> Run {
    home.write("vault", script);
    home.run(&["secret", "set", "VALUE", "--", "sh", "vault"])
        .succeeds()
}

fn ask_server(home: &Home) -> Run {
    home.run(&["call", "s", "echo", "text=variable X"])
}

fn any_file_holds(directory: &Path, text: &str) -> bool {
    fs::read_dir(directory).unwrap().any(|entry| {
        let path = entry.unwrap().path();
        if path.is_dir() {
            any_file_holds(&path, text)
        } else {
            String::from_utf8_lossy(&fs::read(path).unwrap()).contains(text)
        }
    })
}

#[test]
fn a_piped_value_reaches_the_server_as_it_is() {
    let home = home();
    home.write(DOTENV, "# mine\nOTHER=1\n");
    set_from_stdin(&home, "\u{feff}it's #1 $x \r\n".as_bytes()).succeeds();
    assert_eq!(ask_server(&home).succeeds().stdout, "got it's #1 $x \n");
    let mode = fs::metadata(home.path(DOTENV))
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);

    set_from_stdin(&home, b"\n").fails_with("empty");
    set_from_stdin(&home, &[b'x'; 70_000]).fails_with("64 KiB");
    let listing = home.run(&["secret", "list", "--json"]).succeeds().json();
    let listed = json!({"name": "VALUE", "kind": "value", "servers": ["s", "dying"]});
    assert_eq!(listing["secrets"][1], listed);

    home.run(&["secret", "unset", "VALUE"]).succeeds();
    assert_eq!(home.read(DOTENV), "# mine\nOTHER=1\n");
    assert!(!any_file_holds(&home.path(".openclaw"), "#1 $x"));
}

#[test]
fn a_command_runs_only_to_connect_and_its_output_is_kept_nowhere() {
    let home = home();
    let saved = set_script(&home, &format!("touch ran; echo {OUTPUT}"));
    assert!(saved.stderr.contains("OpenClaw itself cannot resolve"));
    for command in [&["list"][..], &["status"], &["doctor"], &["secret", "list"]] {
        home.run(command).succeeds();
    }
    assert!(!home.path("ran").exists());

    assert_eq!(ask_server(&home).stdout, format!("got {OUTPUT}\n"));
    let failure = home.run(&["inspect", "dying"]).fails_with("cannot log in");
    assert!(!failure.to_string().contains(OUTPUT), "{failure}");
    assert!(!any_file_holds(&home.path(".openclaw"), OUTPUT));
}

#[test]
fn a_stored_catalog_belongs_to_the_command_and_needs_no_run_of_it() {
    let mut server = fixture(&["plain"]);
    server["env"] = json!({"X": "${VALUE}"});
    let home = Home::with_servers(json!({"s": server}));
    let runs_after_listing = || {
        let mut proxy = Peer::initialized(home.command(&["proxy"]));
        let tools = proxy.request("tools/list", json!({})).to_string();
        assert!(tools.contains("s__echo"), "{tools}");
        proxy.finish();
        home.read("runs").lines().count()
    };
    set_script(&home, "echo >> runs; echo rotating-$$");
    assert_eq!(runs_after_listing(), 1);
    assert_eq!(runs_after_listing(), 1);

    home.run(&["secret", "set", "VALUE", "--", "sh", "vault", "other"])
        .succeeds();
    assert_eq!(runs_after_listing(), 2);
}

#[test]
fn a_catalog_that_quotes_the_output_is_not_stored() {
    let mut server = fixture(&["plain"]);
    server["env"] = json!({"X": "${VALUE}"});
    let home = Home::with_servers(json!({"s": server}));
    // The output is the description of the fixture's tool `echo`.
    set_script(&home, "echo Says it again.");
    home.run(&["probe"]).succeeds();
    assert!(!any_file_holds(&home.path(".openclaw"), "Says it again"));
}

#[test]
fn a_command_gets_the_session_of_a_password_manager() {
    let home = home();
    // What it leaves behind keeps its output open, and must not hold up the server.
    set_script(&home, "sleep 100 & echo \"$VAULT_SESSION\"");
    let mut command = home.command(&["call", "s", "echo", "text=variable X"]);
    command.env("VAULT_SESSION", "unlocked");
    let run = home.finish(command.output().unwrap());
    assert_eq!(run.succeeds().stdout, "got unlocked\n");
}

#[test]
fn a_failure_shows_no_output_and_the_next_call_tries_again() {
    let home = home();
    set_script(&home, &format!("echo {OUTPUT}; echo {OUTPUT} >&2; exit 3"));
    let mut proxy = Peer::initialized(home.command(&["proxy"]));
    let mut ask = || proxy.call("s__echo", json!({"text": "variable X"}));
    let failure = ask();
    assert!(failure.contains("${VALUE} failed"), "{failure}");
    assert!(!failure.contains(OUTPUT), "{failure}");

    home.write("vault", "yes");
    assert!(ask().contains("more than 64 KiB"));
    home.write("vault", "echo unlocked");
    assert_eq!(ask(), "got unlocked");
}

#[test]
fn a_command_in_the_first_stored_format_is_run() {
    let home = home();
    home.write(DOTENV, include_str!("stored/secret-command-1.env"));
    assert_eq!(ask_server(&home).succeeds().stdout, "got it's\n");
}
