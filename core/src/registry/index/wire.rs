//! The parts of the index's documents that we read.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

const MAX_ID_BYTES: usize = 200;

/// One version of a server, with what the index itself says about it.
#[derive(Deserialize)]
pub(super) struct Published {
    pub server: Server,
    #[serde(default, rename = "_meta")]
    meta: Meta,
}

#[derive(Default, Deserialize)]
struct Meta {
    #[serde(default, rename = "io.modelcontextprotocol.registry/official")]
    official: Official,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Official {
    status: Status,
    is_latest: Option<bool>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Status {
    Deprecated,
    Deleted,
    #[default]
    #[serde(other)]
    Active,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Server {
    pub name: String,
    pub title: String,
    pub description: String,
    pub version: String,
    pub repository: Repository,
    pub packages: Vec<Package>,
    pub remotes: Vec<Endpoint>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Repository {
    pub url: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Package {
    pub registry_type: String,
    pub registry_base_url: String,
    pub identifier: String,
    pub version: String,
    pub file_sha256: String,
    pub transport: Endpoint,
    pub runtime_arguments: Vec<Input>,
    pub package_arguments: Vec<Input>,
    pub environment_variables: Vec<Input>,
}

/// A package's transport, or a remote server.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Endpoint {
    #[serde(rename = "type")]
    pub transport: String,
    pub url: String,
    pub headers: Vec<Input>,
    pub variables: HashMap<String, Input>,
}

/// An argument, an environment variable, a header, or a variable inside one of those.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Input {
    #[serde(rename = "type")]
    pub kind: String,
    pub name: String,
    pub value_hint: String,
    pub description: String,
    pub is_required: bool,
    pub is_secret: bool,
    pub value: Option<String>,
    pub default: Option<String>,
    pub choices: Vec<String>,
    pub variables: HashMap<String, Self>,
}

impl Input {
    /// Whether it is an argument with a flag.
    pub(super) fn is_named(&self) -> bool {
        self.kind == "named"
    }
}

impl Published {
    /// `None` unless the document has the shape that the API gives it.
    pub(super) fn read(mut document: Value) -> Option<Self> {
        remove_nulls(&mut document);
        let published = Self::deserialize(document).ok()?;
        is_id(&published.server.name).then_some(published)
    }

    pub(super) fn status(&self) -> Status {
        self.meta.official.status
    }

    pub(super) fn is_superseded(&self) -> bool {
        self.meta.official.is_latest == Some(false)
    }
}

/// Indexes write null for a list or a text that is empty.
fn remove_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            for field in fields.values_mut() {
                remove_nulls(field);
            }
        }
        Value::Array(items) => {
            for item in items {
                remove_nulls(item);
            }
        }
        _ => {}
    }
}

/// Whether the text is a namespace and a name, with one slash between them.
pub(super) fn is_id(text: &str) -> bool {
    let is_part = |part: &str| !part.is_empty() && has_only(part, "._-");
    let parts = text.split_once('/');
    text.len() <= MAX_ID_BYTES && parts.is_some_and(|(space, name)| is_part(space) && is_part(name))
}

/// Whether the text has nothing but ASCII letters, digits and these marks.
pub(super) fn has_only(text: &str, marks: &str) -> bool {
    text.chars()
        .all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
}
