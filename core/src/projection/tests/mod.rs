//! Tests of export and import, against the in-memory fakes.

mod export;
mod import;
mod import_restrictions;
mod kept_settings;
mod paths;
mod round_trip;

use serde_json::Value;

use super::Client;
use super::document::toml_as_json;

fn parse_toml(text: &str) -> Value {
    toml_as_json(text.parse::<toml_edit::DocumentMut>().unwrap().as_item())
}

#[test]
fn the_table_agrees_with_the_released_lists() {
    for client in Client::TARGETS {
        assert!(client.profile().export().is_some(), "{client}");
    }
    assert!(Client::sources().starts_with(&Client::SOURCES));
}

#[test]
fn a_name_is_read_in_any_letter_case() {
    assert_eq!(
        " Claude-Code".parse::<Client>().unwrap(),
        Client::ClaudeCode
    );
    let error = "vim".parse::<Client>().unwrap_err();
    assert!(error.message().contains("openclaw, claude-code, "));
}
