//! OpenClaw's global flags, and what a shell is offered to complete.

use serde_json::json;

use crate::support::Home;
use crate::support::page::Page;

fn home_with_profiles() -> Home {
    let home = Home::with_servers(json!({"usual": {"command": "x"}}));
    for profile in ["work", "dev"] {
        let servers = json!({profile: {"command": "x"}, "w; x": {"command": "x"}});
        let config = json!({"mcp": {"servers": servers}});
        home.write(
            &format!(".openclaw-{profile}/openclaw.json"),
            config.to_string(),
        );
    }
    home
}

#[test]
fn a_profile_is_chosen_before_or_after_the_command() {
    let home = home_with_profiles();
    for (line, server) in [
        (
            "--profile work --no-color --log-level error mcp list --json",
            "work",
        ),
        ("mcp --profile=work list --json", "work"),
        ("list --json --dev", "dev"),
        ("list --json --profile default", "usual"),
    ] {
        let listed = home
            .run(&line.split(' ').collect::<Vec<_>>())
            .succeeds()
            .json();
        assert!(listed.get(server).is_some(), "{line}: {listed}");
    }
    home.run(&["--dev", "list", "--profile", "work"])
        .fails_with("cannot be used with");
    home.run(&["--profile", "../x", "list"])
        .fails_with("profile's name");
}

#[tokio::test]
async fn the_page_edits_the_chosen_profile() {
    let home = home_with_profiles();
    let page = Page::start(home.command(&["--profile", "work", "ui"])).await;
    page.post("/api/servers/remove", json!({"name": "work"}))
        .await;
    let names = |profile| {
        let listed = home.run(&["--profile", profile, "list", "--json"]);
        let listed = listed.succeeds().json();
        listed
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect::<Vec<_>>()
    };
    assert_eq!(names("work"), ["w; x"]);
    assert_eq!(names("default"), ["usual"]);
}

#[test]
fn no_color_wins_over_a_variable_that_forces_colour() {
    let home = home_with_profiles();
    let has_colour = |args: &[&str]| {
        let output = home
            .command(args)
            .env("CLICOLOR_FORCE", "1")
            .output()
            .unwrap();
        home.finish(output).to_string().contains('\u{1b}')
    };
    for args in [
        ["show", "none"],
        ["status", "--verbose"],
        ["list", "--help"],
    ] {
        assert!(has_colour(&args), "{args:?}");
        assert!(!has_colour(&[args[0], "--no-color", args[1]]), "{args:?}");
    }
}

#[test]
fn only_a_shell_that_quotes_a_name_is_offered_one_that_needs_quotes() {
    let home = home_with_profiles();
    for (shell, expected) in [
        ("bash", "work"),
        ("powershell", "work"),
        ("fish", "work\nw; x"),
    ] {
        let mut command = home.command(&["--", "openclaw-mcp", "--profile", "work", "show", "w"]);
        command
            .env("OPENCLAW_MCP_COMPLETE", shell)
            .env("_CLAP_COMPLETE_INDEX", "4");
        let offered = home.finish(command.output().unwrap()).stdout;
        assert_eq!(offered.trim(), expected, "{shell}");
    }
}
