//! Reads another client's JSON or TOML file, and converts between the two.

use std::path::Path;

use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TomlError};

use crate::base::error::{Error, Result};
use crate::base::json::JsonObject;
use crate::config::json5_text;
use crate::ports::Host;

/// The limit is generous, since some clients keep their history in the same file.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// The syntax of a client's config.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    /// JSON, which may have comments and trailing commas.
    Json,
    Toml,
}

/// A file as it was read.
pub(super) struct Stored<Document> {
    /// The file's text, or `None` if there is no file.
    pub text: Option<String>,
    /// The parsed text. It is empty if the file is missing or blank.
    pub document: Document,
}

pub(super) async fn read_source(host: &dyn Host, path: &Path) -> Result<Option<String>> {
    host.read_text(path, MAX_FILE_BYTES).await
}

/// Parses a text that may be JSON or TOML. An error is that of the format that it starts like.
pub(super) fn parse_any(path: &Path, text: &str) -> Result<(Format, Value)> {
    if json5_text::is_blank(text) {
        return Ok((Format::Json, JsonObject::new().into()));
    }
    if text.trim_start().starts_with(['{', '/']) {
        return Ok((Format::Json, json5_text::parse(path, text)?));
    }
    let document: DocumentMut = text
        .parse()
        .map_err(|cause| toml_error(path, text, &cause))?;
    Ok((Format::Toml, toml_as_json(document.as_item())))
}

pub(super) async fn read_json(host: &dyn Host, path: &Path) -> Result<Stored<JsonObject>> {
    let text = read_source(host, path).await?;
    let source = text.as_deref().unwrap_or("");
    let document = if json5_text::is_blank(source) {
        JsonObject::new()
    } else if let Value::Object(document) = json5_text::parse(path, source)? {
        document
    } else {
        let problem = "must hold one object, in braces";
        return Err(json5_text::damaged(path, None, problem.into()));
    };
    Ok(Stored { text, document })
}

pub(super) async fn read_toml(host: &dyn Host, path: &Path) -> Result<Stored<DocumentMut>> {
    let text = read_source(host, path).await?;
    let source = text.as_deref().unwrap_or("");
    let document = source
        .parse()
        .map_err(|cause| toml_error(path, source, &cause))?;
    Ok(Stored { text, document })
}

/// The parser's own display is not used, since it quotes a line that may hold a secret.
fn toml_error(path: &Path, source: &str, cause: &TomlError) -> Error {
    let line = cause.span().map(|span| {
        let before = source.bytes().take(span.start);
        before.filter(|byte| *byte == b'\n').count()
    });
    json5_text::damaged(path, line, cause.message().into())
}

/// The error for a file that has something else where its servers belong.
pub(super) fn not_servers(path: &Path, section: &[&str]) -> Error {
    let problem = format!(
        "has a {} that is not an object of servers",
        section.join(".")
    );
    json5_text::damaged(path, None, problem)
}

/// Dates and arrays of tables, which no entry uses, become null.
pub(super) fn toml_as_json(item: &Item) -> Value {
    if let Some(table) = item.as_table_like() {
        return table
            .iter()
            .map(|(key, field)| (key, toml_as_json(field)))
            .collect();
    }
    match item.as_value() {
        Some(toml_edit::Value::Array(items)) => items
            .iter()
            .map(|item| toml_as_json(&item.clone().into()))
            .collect(),
        Some(toml_edit::Value::String(text)) => text.value().as_str().into(),
        Some(toml_edit::Value::Integer(number)) => (*number.value()).into(),
        Some(toml_edit::Value::Float(number)) => (*number.value()).into(),
        Some(toml_edit::Value::Boolean(flag)) => (*flag.value()).into(),
        _ => Value::Null,
    }
}

/// The value as inline TOML. TOML has no null, and a projected entry holds none.
pub(super) fn json_as_toml(value: &Value) -> toml_edit::Value {
    match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => whole.into(),
            None => number.as_f64().unwrap_or(f64::NAN).into(),
        },
        Value::Array(items) => items.iter().map(json_as_toml).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| (key.as_str(), json_as_toml(field)))
            .collect(),
        Value::String(text) => text.into(),
        Value::Null => "".into(),
    }
}

/// An empty table that gets no heading of its own.
pub(super) fn implicit_table() -> Item {
    let mut table = Table::new();
    table.set_implicit(true);
    table.into()
}

/// A TOML document with one table for each server.
pub(super) fn toml_document(section: &[&str], servers: &JsonObject) -> String {
    let mut document = DocumentMut::new();
    let mut parent = document.as_item_mut();
    for key in section {
        parent = &mut parent[*key];
        *parent = implicit_table();
    }
    for (name, entry) in servers {
        parent[name] = match Item::from(json_as_toml(entry)).into_table() {
            Ok(table) => Item::Table(table),
            Err(other) => other,
        };
    }
    document.to_string()
}

/// The value at the end of the keys, or null.
pub(super) fn value_at<'a>(document: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().fold(document, |value, key| &value[key])
}

/// The object at the end of the keys. Whatever is missing or in the way becomes an object.
pub(super) fn object_at<'a>(value: &'a mut Value, keys: &[&str]) -> &'a mut JsonObject {
    match (value, keys) {
        (Value::Object(fields), []) => fields,
        (Value::Object(fields), [key, rest @ ..]) => {
            object_at(fields.entry(*key).or_insert(Value::Null), rest)
        }
        (other, _) => {
            *other = JsonObject::new().into();
            object_at(other, keys)
        }
    }
}

/// Adds a later file's value to an earlier one's, object by object and key by key.
pub(super) fn overlay(earlier: &mut Value, later: &Value) {
    match (earlier, later) {
        (Value::Object(earlier), Value::Object(later)) => {
            for (key, value) in later {
                overlay(earlier.entry(key).or_insert(Value::Null), value);
            }
        }
        (earlier, later) => *earlier = later.clone(),
    }
}

/// The fields of an object, without its nulls, empty lists and empty objects.
pub(super) fn without_blanks(object: Value) -> JsonObject {
    let Value::Object(mut fields) = object else {
        return JsonObject::new();
    };
    fields.retain(|_, value| match value {
        Value::Null => false,
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        _ => true,
    });
    fields
}
