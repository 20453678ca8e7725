//! Takes single fields out of a text as they are written, puts them back, and renames them.
//!
//! The text must be valid JSON5. The caller reads the result again before it trusts it.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::tokens::tokens;
use crate::JsonObject;

/// A field of an object with its comments and its place. It may hold secrets.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FieldText {
    /// The name of the field before it.
    previous: Option<String>,
    /// The line breaks, comments and indentation before its key.
    leading: String,
    /// Its key and its value.
    body: String,
    /// The comments that follow on its last line.
    trailing: String,
    /// Whether it was the last field, and had a comma all the same.
    has_trailing_comma: bool,
}

impl FieldText {
    /// The comments inside the field and on its last line.
    pub fn comments(&self) -> Vec<&str> {
        [comments(&self.body), comments(&self.trailing)].concat()
    }
}

/// Each line of each comment in the text.
pub fn comments(text: &str) -> Vec<&str> {
    let mut gaps = Vec::new();
    let mut end = 0;
    for token in tokens(text) {
        gaps.push(&text[end..token.start]);
        end = token.end;
    }
    gaps.push(&text[end..]);
    let lines = gaps.into_iter().flat_map(str::lines).map(str::trim);
    lines.filter(|line| !line.is_empty()).collect()
}

/// Where a field is written.
struct Field {
    name: String,
    /// Where the field before it ends.
    start: usize,
    key: Range<usize>,
    value: Range<usize>,
    comma: Option<usize>,
    /// The end of its comma and of the comments on that line.
    end: usize,
}

/// Where an object is written.
struct Object {
    /// From its opening brace to its closing one.
    braces: Range<usize>,
    fields: Vec<Field>,
}

impl Object {
    /// The object at the end of the keys.
    fn find(text: &str, keys: &[String]) -> Option<Self> {
        let mut object = Self::read(text, tokens(text).next()?.start)?;
        for key in keys {
            object = Self::read(text, object.field(key)?.value.start)?;
        }
        Some(object)
    }

    fn read(text: &str, open: usize) -> Option<Self> {
        let inner = text[open..].strip_prefix('{')?;
        let offset = open + 1;
        let mut tokens = tokens(inner)
            .map(|token| token.start + offset..token.end + offset)
            .peekable();
        let mut fields = Vec::new();
        let mut start = end_of_comments(text, offset);
        loop {
            let key = tokens.next()?;
            if &text[key.clone()] == "}" {
                let braces = open..key.end;
                return Some(Self { braces, fields });
            }
            let _colon = tokens.next()?;
            let value = next_value(text, &mut tokens)?;
            let comma = tokens.next_if(|token| &text[token.clone()] == ",");
            let end = end_of_comments(text, comma.as_ref().unwrap_or(&value).end);
            fields.push(Field {
                name: name_in(&text[key.clone()])?,
                start,
                key,
                value,
                comma: comma.map(|comma| comma.start),
                end,
            });
            start = end;
        }
    }

    /// Of two equal keys, the last one counts.
    fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().rfind(|field| field.name == name)
    }
}

fn next_value(text: &str, tokens: &mut impl Iterator<Item = Range<usize>>) -> Option<Range<usize>> {
    let mut token = tokens.next()?;
    let start = token.start;
    let mut depth = 0;
    loop {
        match &text[token.clone()] {
            "{" | "[" => depth += 1,
            "}" | "]" => depth -= 1,
            _ => {}
        }
        if depth <= 0 {
            return Some(start..token.end);
        }
        token = tokens.next()?;
    }
}

fn name_in(key: &str) -> Option<String> {
    if key.contains('\\') {
        let object: JsonObject = json5::from_str(&format!("{{{key}:0}}")).ok()?;
        return object.keys().next().cloned();
    }
    if key.starts_with(['"', '\'']) {
        return key.get(1..key.len() - 1).map(String::from);
    }
    Some(key.into())
}

/// The end of the comments that follow on the same line.
fn end_of_comments(text: &str, mut end: usize) -> usize {
    loop {
        let rest = text[end..].trim_start_matches([' ', '\t']);
        let length = if rest.starts_with("//") {
            rest.find(['\r', '\n', '\u{2028}', '\u{2029}'])
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/").map(|at| at + "/**/".len())
        } else {
            None
        };
        match length {
            Some(length) => end = text.len() - rest.len() + length,
            None => return end,
        }
    }
}

/// The fields of the object at the end of the keys, by name.
pub fn field_texts(text: &str, keys: &[String]) -> HashMap<String, FieldText> {
    let mut texts = HashMap::new();
    let Some(Object { fields, .. }) = Object::find(text, keys) else {
        return texts;
    };
    let mut previous = None;
    for (index, field) in fields.iter().enumerate() {
        let trailing = match field.comma {
            Some(comma) => [&text[field.value.end..comma], &text[comma + 1..field.end]].concat(),
            None => text[field.value.end..field.end].into(),
        };
        let written = FieldText {
            previous: previous.replace(field.name.clone()),
            leading: text[field.start..field.key.start].into(),
            body: text[field.key.start..field.value.end].into(),
            trailing,
            has_trailing_comma: field.comma.is_some() && index + 1 == fields.len(),
        };
        texts.insert(field.name.clone(), written);
    }
    texts
}

/// The text with the field as it once was, in the object at the end of the keys.
pub fn restore_field(text: &str, keys: &[String], name: &str, old: &FieldText) -> Option<String> {
    let object = Object::find(text, keys)?;
    let mut restored = text.to_owned();
    if let Some(field) = object.field(name) {
        restored.replace_range(field.key.start..field.value.end, &old.body);
        return Some(restored);
    }

    let previous = match &old.previous {
        Some(name) => object.field(name).or(object.fields.last()),
        None => None,
    };
    let mut at = match previous {
        Some(previous) => previous.end,
        None => end_of_comments(text, object.braces.start + 1),
    };
    // A removal leaves the comments above a field where they are.
    let comments_above = old.leading.trim_end();
    let mut leading = old.leading.as_str();
    if text[object.braces.clone()].contains(comments_above.trim_start()) {
        leading = &leading[comments_above.len()..];
        if text[at..].starts_with(comments_above) {
            at += comments_above.len();
        }
    }
    let has_follower = object
        .fields
        .last()
        .is_some_and(|last| last.key.start >= at);
    let has_comma = match previous {
        Some(previous) => has_follower || previous.comma.is_some(),
        None => has_follower || old.has_trailing_comma,
    };

    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut field = String::new();
    if !leading.contains('\n') && line_before(text, at).contains("//") {
        field += line_end;
    }
    field += leading;
    field += &old.body;
    if has_comma {
        field.push(',');
    }
    field += &old.trailing;
    let needs_own_line = leading.contains('\n') || old.trailing.contains("//");
    if needs_own_line
        && !text[at..]
            .trim_start_matches([' ', '\t'])
            .starts_with(['\r', '\n'])
    {
        let opening_line = line_before(text, object.braces.start);
        field += line_end;
        field += &opening_line[..opening_line.len() - opening_line.trim_start().len()];
    }

    restored.insert_str(at, &field);
    if let Some(previous) = previous
        && previous.comma.is_none()
    {
        restored.insert(previous.value.end, ',');
    }
    Some(restored)
}

/// The part of its line that precedes the offset.
fn line_before(text: &str, offset: usize) -> &str {
    text[..offset].rsplit('\n').next().unwrap_or("")
}

/// The text with a new key for a field of the object at the end of the keys.
pub fn rename_field(text: &str, keys: &[String], from: &str, to: &str) -> Option<String> {
    let object = Object::find(text, keys)?;
    let mut renamed = text.to_owned();
    for field in object.fields.iter().rev() {
        if field.name == from {
            renamed.replace_range(field.key.clone(), &key_like(&text[field.key.clone()], to));
        }
    }
    Some(renamed)
}

/// The name as a key, quoted as the old key is if the name allows that.
fn key_like(old_key: &str, name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let is_identifier = name.starts_with(char::is_alphabetic) && name.chars().all(is_plain);
    if old_key.starts_with('\'') && name.chars().all(|c| is_plain(c) || c == '-') {
        format!("'{name}'")
    } else if !old_key.starts_with(['"', '\'']) && is_identifier {
        name.into()
    } else {
        Value::from(name).to_string()
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::prelude::*;

    use super::super::{edit, parse};
    use super::*;

    fn value_of(text: &str) -> JsonObject {
        crate::testing::object(parse(Path::new("f"), text).unwrap())
    }

    fn without(text: &str, name: &str) -> String {
        let mut after = value_of(text);
        after.shift_remove(name);
        edit(Path::new("f"), text, &value_of(text), &after).unwrap()
    }

    #[test]
    fn a_removed_field_comes_back_byte_for_byte() {
        for text in [
            "{ // all\n  // about a\n  a: {x: 1 /* in */}, // a\n  'b': [1],\n  // c\n  c: 3, // end\n}",
            "{\r\n\t\"a\": {\r\n\t\t\"x\": \"//\"\r\n\t},\r\n\t\"b\": 2,\r\n\t\"c\": 3\r\n}\r\n",
        ] {
            for (name, field) in field_texts(text, &[]) {
                let restored = restore_field(&without(text, &name), &[], &name, &field);
                assert_eq!(restored.unwrap(), text, "{name}");
            }
        }
    }

    #[test]
    fn a_new_key_is_quoted_like_the_old_one() {
        let text = "{s: {a /* c */: 1, 'b': 2, \"\\u0063\": 3}}";
        let renamed = |from, to| rename_field(text, &["s".into()], from, to).unwrap();
        assert_eq!(renamed("a", "z"), text.replace("{a", "{z"));
        assert_eq!(renamed("a", "x\"y"), text.replace("{a", "{\"x\\\"y\""));
        assert_eq!(renamed("b", "x-y"), text.replace("'b'", "'x-y'"));
        assert_eq!(renamed("c", "z"), text.replace("\\u0063", "z"));
    }

    fn any_object() -> impl Strategy<Value = String> {
        let gap = || prop::sample::select(vec!["", " ", "\n  ", " // é\n", "/*,*/", "\r\n\r\n"]);
        prop::collection::vec((gap(), gap(), gap()), 0..4).prop_map(|gaps| {
            let fields: Vec<String> = (0..)
                .zip(gaps)
                .map(|(n, (a, b, c))| format!("{a}k{n}:{b}[{n}]{c}"))
                .collect();
            format!("{{{}}}", fields.join(","))
        })
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn a_field_fits_into_any_layout(old in any_object(), current in any_object()) {
            for (name, field) in field_texts(&old, &[]) {
                let restored = restore_field(&current, &[], &name, &field).unwrap();
                let mut expected = value_of(&current);
                expected.insert(name.clone(), value_of(&old)[&name].clone());
                prop_assert_eq!(value_of(&restored), expected, "{}", restored);
            }
        }
    }
}
