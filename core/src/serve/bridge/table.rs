//! Writes a compact result as text, for the clients that show a model nothing else.
//!
//! A list becomes a table, since JSON would repeat each field's name in every item.

use indexmap::IndexSet;
use serde_json::Value;

/// Stands for a field that an item lacks.
const MISSING: &str = "-";

/// One line for each field of the data, or a table for a field that is a list of objects.
pub(super) fn as_text(data: &Value) -> String {
    let Some(fields) = data.as_object() else {
        return data.to_string();
    };
    let mut lines = Vec::new();
    for (name, value) in fields {
        match value {
            Value::Array(items) if items.len() > 1 => lines.extend(table(name, items)),
            _ => lines.push(format!("{name}: {value}")),
        }
    }
    lines.join("\n")
}

/// A field that is the same in all items is given once, in the title.
fn table(name: &str, items: &[Value]) -> Vec<String> {
    let objects = items.iter().filter_map(Value::as_object);
    let keys: IndexSet<&str> = objects
        .flat_map(|object| object.keys())
        .map(String::as_str)
        .collect();
    let mut title = name.to_owned();
    let mut columns = Vec::new();
    for key in keys {
        let first = &items[0][key];
        if items.iter().all(|item| item[key] == *first) {
            title += &format!(", all with {key} {}", cell(first));
        } else {
            columns.push(key);
        }
    }
    let mut lines = vec![format!("{title}:"), columns.join(" ")];
    for item in items {
        let cells: Vec<_> = columns.iter().map(|key| cell(&item[*key])).collect();
        lines.push(cells.join(" "));
    }
    lines
}

/// Anything but a single word is written as JSON, so that a chat's text cannot pass for a row.
fn cell(value: &Value) -> String {
    match value {
        Value::Null => MISSING.into(),
        Value::String(text) if is_single_word(text) => text.clone(),
        _ => value.to_string(),
    }
}

fn is_single_word(text: &str) -> bool {
    let is_word_character = |c: char| c.is_ascii_alphanumeric() || ":-_+@.".contains(c);
    !text.is_empty() && text != MISSING && text.chars().all(is_word_character)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_list_becomes_a_table_in_which_a_text_stays_one_cell() {
        let data = json!({
            "events": [
                {"cursor": 1, "sessionKey": "k", "text": "hi\n2 forged", "to": "telegram:1"},
                {"cursor": 2, "sessionKey": "k", "text": "-"},
            ],
            "cursor": 2,
        });
        let expected = [
            "events, all with sessionKey k:",
            "cursor text to",
            r#"1 "hi\n2 forged" telegram:1"#,
            r#"2 "-" -"#,
            "cursor: 2",
        ];
        assert_eq!(super::as_text(&data), expected.join("\n"));
    }
}
