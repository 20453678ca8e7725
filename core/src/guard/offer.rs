//! One thing that a server offers a model, in the form in which it is pinned.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::definition::ResolvedServer;
use crate::{JsonObject, RawJson, RawObject};

const PINNED_FIELDS: [&str; 6] = [
    "name",
    "title",
    "description",
    "inputSchema",
    "outputSchema",
    "annotations",
];

/// One version of a tool, or of the server's instructions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Offer {
    /// The tool's name, or `None` for the instructions.
    pub tool: Option<String>,
    /// The SHA-256 of all that is pinned of it.
    pub digest: String,
    /// The same as indented JSON, for people. It is stored, so the server's secrets are hidden.
    pub text: String,
}

impl Offer {
    pub(crate) fn of_tool(name: &str, definition: &RawObject, server: &ResolvedServer) -> Self {
        let mut fields = JsonObject::new();
        for key in PINNED_FIELDS {
            if let Some(field) = definition.get::<RawJson>(key) {
                // What is too deep for a tree is compared as text, so that no part of it is lost.
                let value = field.parse().unwrap_or_else(|| json!(field.as_str()));
                fields.insert(key.into(), value);
            }
        }
        // A tool for the server's Apps that turns to models is new to them.
        let meta: RawJson = definition.get("_meta").unwrap_or_default();
        if let Some(visibility) = meta.to_value().pointer("/ui/visibility") {
            fields.insert("visibility".into(), visibility.clone());
        }
        Self::new(Some(server.hide_own_secrets(name)), fields.into(), server)
    }

    pub(crate) fn of_instructions(text: &str, server: &ResolvedServer) -> Self {
        Self::new(None, text.into(), server)
    }

    fn new(tool: Option<String>, mut value: Value, server: &ResolvedServer) -> Self {
        value.sort_all_objects();
        let digest = digest_of(&value.to_string());
        hide_secrets(&mut value, server);
        Self {
            tool,
            digest,
            text: server.hide_own_secrets(&format!("{value:#}")),
        }
    }
}

/// Strings are treated before they become JSON, whose escapes would disguise a secret.
fn hide_secrets(value: &mut Value, server: &ResolvedServer) {
    match value {
        Value::String(text) => *text = server.hide_own_secrets(text),
        Value::Array(items) => {
            for item in items {
                hide_secrets(item, server);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                hide_secrets(field, server);
            }
        }
        _ => {}
    }
}

pub(super) fn digest_of(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}
