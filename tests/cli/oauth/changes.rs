//! What becomes of a login when its server is added, renamed, removed and brought back.

use super::provider::Provider;
use super::{entry, home_for, log_in};
use crate::support::Home;

#[test]
fn a_url_that_wants_a_login_is_saved_for_one() {
    let provider = Provider::start();
    let home = Home::new();
    let added = home.run(&["add", "s", &provider.url("/mcp")]).succeeds();
    assert!(added.stderr.contains("openclaw-mcp login s"), "{added}");
    for key in ["url", "transport", "auth"] {
        assert_eq!(home.servers()["s"][key], entry(&provider)[key]);
    }
}

#[test]
fn a_login_follows_a_rename_and_undo_says_when_it_is_gone() {
    let provider = Provider::start();
    let home = home_for(&provider);
    log_in(&home, &provider, &[]);
    home.run(&["rename", "s", "t"]).succeeds();
    home.run(&["call", "t", "read"]).succeeds();
    home.run(&["set", "s", &entry(&provider).to_string()])
        .succeeds();
    home.run(&["call", "s", "read"]).fails_with("login");

    home.run(&["undo"]).succeeds();
    home.run(&["undo"]).succeeds();
    home.run(&["call", "s", "read"]).succeeds();

    home.run(&["unset", "s"]).succeeds();
    let undone = home.run(&["undo"]).succeeds();
    assert!(undone.stderr.contains("Its login is gone"), "{undone}");
}
