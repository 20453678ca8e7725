//! `inspect` and `call`.

use serde_json::json;

use crate::support::http::{Answer, HttpServer, with};
use crate::support::{Home, fixture};

fn home() -> Home {
    Home::with_servers(json!({"s": fixture(&[])}))
}

#[test]
fn arguments_are_typed_and_checked_before_anything_is_sent() {
    let home = home();
    home.write("args.json", "\u{feff}{text: 'é', // why\r\n times: 3,}");
    assert_eq!(
        home.run(&["call", "s", "echo", "text=07", "times=2"])
            .succeeds()
            .stdout,
        "0707\n"
    );
    assert_eq!(
        home.run(&["call", "s", "echo", "--args", "@args.json"])
            .succeeds()
            .stdout,
        "ééé\n"
    );
    home.run(&["call", "s", "echo", "txet=a"])
        .fails_with("Did you mean \"text\"?");
    home.run(&["call", "s", "echo", "times=1"])
        .fails_with("missing: \"text\"");
    home.run(&["call", "s", "ecoh"])
        .fails_with("Did you mean \"echo\"?");
}

#[test]
fn results_stay_text_and_binary_content_goes_to_files() {
    let home = home();
    assert_eq!(
        home.run(&["call", "s", "echo", "text=\u{1b}[2J"]).stdout,
        "\\u{1b}[2J\n"
    );
    assert_eq!(
        home.run(&["call", "s", "echo", "text=x", "times=10500000"])
            .stdout
            .len(),
        10_500_001
    );
    assert_eq!(
        home.run(&["call", "s", "image"]).stdout,
        "[image/png, 4 bytes; keep it with --save DIR]\n"
    );
    home.run(&["call", "s", "image", "--save", "out"])
        .succeeds();
    assert_eq!(home.read("out/content-1.png"), "\u{1b}[2J");
    assert_eq!(
        home.run(&["call", "s", "fail", "--json"])
            .fails_with("It went wrong.")
            .json()["isError"],
        true
    );
}

#[test]
fn a_question_is_declined_where_there_is_no_terminal() {
    let run = home().run(&["call", "s", "ask"]).succeeds();
    assert_eq!(run.stdout, "\"decline\"\n");
    assert!(run.stderr.contains("Sure?"), "{run}");
}

#[test]
fn inspect_gives_signatures_and_untouched_schemas() {
    let home = home();
    assert!(
        home.run(&["inspect", "s"])
            .stdout
            .contains("echo(text: string, times?: integer)\n      Says it again.")
    );
    let schema = home.run(&["inspect", "s", "echo", "--json"]).json()["inputSchema"].take();
    assert_eq!(
        schema["$schema"],
        "https://json-schema.org/draft/2020-12/schema"
    );
}

#[test]
fn a_page_that_must_be_visited_first_is_shown_whole() {
    let page = "https://pay.example/connect?session=abc123";
    let server = HttpServer::start(None, move |seen| {
        if seen.method != "tools/call" {
            return Answer::Usual;
        }
        let needed = json!({"mode": "url", "url": page, "message": "Connect your account."});
        let error = json!({"code": -32042, "message": "No.", "data": {"elicitations": [needed]}});
        let reply = json!({"jsonrpc": "2.0", "id": seen.reply["id"], "error": error});
        with(axum::Json(reply))
    });
    let home = Home::with_servers(json!({"s": {"url": server.url}}));
    let expected = format!("{page} Connect your account.");
    home.run(&["call", "s", "echo", "text=x"])
        .fails_with(&expected);
    home.run(&["call", "s", "echo", "text=x", "--json"])
        .fails_with(&expected);
}
