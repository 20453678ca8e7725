//! Reads the servers in a snippet from a README, which may be in any client's format.

use std::path::Path;

use serde_json::{Value, json};

use super::detect::client_of_document;
use super::entry::{Translation, translate};
use super::fields::field;
use super::sources::{Sources, servers_in};
use crate::base::error::{Error, Result};
use crate::config::Config;
use crate::definition::keys::ENTRY_KEYS;
use crate::projection::document::{Format, parse_any};

/// What errors call the text.
const SUBJECT: &str = "the snippet";
/// The name of an entry that has none, in its notes.
const NO_NAME: &str = "NAME";
/// Beside the block of servers, these keys of a client's config can turn tools off.
const RULE_KEYS: [&str; 5] = [
    "tools",
    "permission",
    "permissions",
    "excludeTools",
    "agent",
];

/// One server of a snippet.
pub(crate) struct SnippetEntry {
    /// `None` if the snippet is nothing but the entry.
    pub name: Option<String>,
    /// The entry in OpenClaw's terms, or the reason why it cannot be used.
    pub translation: Result<Translation, String>,
}

/// The servers in a whole config, in its block of servers, or in one entry. There is at least one.
pub(crate) fn read_snippet(config: &Config, text: &str) -> Result<Vec<SnippetEntry>> {
    let (format, mut document) = parse(without_fence(text))?;
    let is_nameless = is_entry(&document);
    if is_nameless {
        document = json!({NO_NAME: document});
    }
    if let Value::Object(fields) = &document
        && fields.values().any(is_entry)
    {
        document = json!({"mcpServers": document});
    }
    let client = client_of_document(format, &document);
    let mut sources = Sources::new(client.profile());
    let servers = servers_in(&document, client.profile());
    sources.add(Path::new(SUBJECT), servers, None)?;
    if sources.servers.is_empty() {
        let hint = "Give the part of the README that has \"command\" or \"url\".";
        return Err(Error::invalid_input("The snippet holds no MCP server.").with_hint(hint));
    }
    let mut entries = Vec::new();
    for (name, source) in &sources.servers {
        let mut translation = translate(client, name, source, config);
        if let Ok(translation) = &mut translation {
            translation.notes.extend(note_on_rules(&document));
        }
        entries.push(SnippetEntry {
            name: (!is_nameless).then(|| name.clone()),
            translation,
        });
    }
    Ok(entries)
}

fn note_on_rules(document: &Value) -> Option<String> {
    let key = RULE_KEYS.iter().find(|key| document.get(key).is_some())?;
    Some(format!(
        "The snippet's \"{key}\" is outside the entry, so a tool that it turns off is not hidden."
    ))
}

/// What is inside the first code fence, or else the whole text.
fn without_fence(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}').trim();
    let Some(fenced) = text.strip_prefix("```") else {
        return text;
    };
    let (_language, code) = fenced.split_once('\n').unwrap_or_default();
    code.split_once("```").map_or(code, |(code, _)| code)
}

/// A snippet is often cut out of an object, as in `"name": {…},`.
fn parse(text: &str) -> Result<(Format, Value)> {
    let subject = Path::new(SUBJECT);
    let text = text.trim().trim_end_matches(',');
    let in_braces = || parse_any(subject, &format!("{{{text}\n}}"));
    match parse_any(subject, text) {
        Ok(parsed) => Ok(parsed),
        Err(_) if text.starts_with('"') => in_braces(),
        Err(error) => in_braces().map_err(|_| error),
    }
}

fn is_entry(value: &Value) -> bool {
    ENTRY_KEYS.iter().any(|key| {
        let found = field(value, key);
        found.is_string() || found.is_array() || found.get("path").is_some()
    })
}
