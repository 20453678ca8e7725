//! `daemon install` and `uninstall`, with a stand-in for `systemctl`.

use std::fs;
use std::path::PathBuf;

use super::home_with_server;
use crate::support::{CONFIG, Home, Peer, Run};

fn install_systemctl(home: &Home, script: &str) {
    // A file that this process has written may still be open in another test's child.
    let write = "mkdir -p bin && printf '#!/bin/sh\\n%s\\n' \"$0\" > bin/systemctl \
        && chmod +x bin/systemctl";
    let mut shell = home.program("sh");
    assert!(
        shell
            .args(["-c", write, script])
            .status()
            .unwrap()
            .success()
    );
}

fn daemon(home: &Home, action: &str) -> Run {
    let mut command = home.command(&["daemon", action]);
    command.env("PATH", home.path("bin"));
    home.finish(command.output().unwrap())
}

fn units(home: &Home) -> Vec<PathBuf> {
    let entries = fs::read_dir(home.path(".config/systemd/user"));
    let entries = entries.into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_unit_is_enabled_and_removed_again() {
    let home = home_with_server();
    install_systemctl(&home, r#"echo "$*" >> "$HOME/asked""#);
    let installed = daemon(&home, "install").succeeds();
    assert!(installed.stderr.contains("does not answer yet"));
    let unit = units(&home).remove(0);
    let config = home.path(".openclaw/openclaw.json");
    let text = fs::read_to_string(&unit).unwrap();
    assert!(text.contains(&format!(r#""--config-file" "{}""#, config.display())));

    if let Ok(analyze) = which::which("systemd-analyze") {
        let verified = home.program(analyze).arg("verify").arg(&unit).output();
        home.finish(verified.unwrap()).succeeds();
    }

    daemon(&home, "uninstall").succeeds();
    assert_eq!(units(&home), [] as [PathBuf; 0]);
    let name = unit.file_name().unwrap().to_str().unwrap();
    assert_eq!(
        home.read("asked").replace(name, "UNIT"),
        "--user daemon-reload\n--user enable UNIT\n--user restart UNIT\n--user disable --now UNIT\n"
    );
    assert!(
        daemon(&home, "uninstall")
            .succeeds()
            .stdout
            .contains("No service")
    );
}

#[test]
fn nothing_is_installed_without_a_manager_that_takes_it() {
    let home = home_with_server();
    daemon(&home, "install").fails_with("no systemctl");
    install_systemctl(&home, "echo Failed to connect to bus >&2; exit 1");
    daemon(&home, "install").fails_with("Failed to connect to bus");
    assert_eq!(units(&home), [] as [PathBuf; 0]);
}

#[test]
fn the_service_outlasts_an_upgrade_and_needs_no_variable() {
    let home = Home::new();
    home.write("team/mcp.json", "{}");
    home.write(CONFIG, r#"{"mcp": {"$include": "../team/mcp.json"}}"#);
    install_systemctl(&home, "true");
    // A package manager points such a link at each new version, and deletes the old one.
    let link = home.path("bin/openclaw-mcp");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_openclaw-mcp"), &link).unwrap();
    let mut install = home.command(&["daemon", "install"]);
    install.env("PATH", home.path("bin"));
    install.env("OPENCLAW_INCLUDE_ROOTS", "team");
    home.finish(install.output().unwrap()).succeeds();

    let unit = fs::read_to_string(units(&home).remove(0)).unwrap();
    let words: Vec<&str> = unit.split('"').skip(1).step_by(2).collect();
    assert_eq!(words[0], link.to_str().unwrap());
    let mut service = home.program(&link);
    service.args(&words[1..]).current_dir("/");
    let remark = Peer::start(service).remark();
    assert!(remark.contains("is ready"), "{remark}");
}
