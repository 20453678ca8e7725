//! Masks the literal secrets of a definition for display, and puts them back when it returns in an
//! edit.

use std::collections::HashMap;

use serde_json::Value;

use super::ServerDefinition;
use super::guards::GUARD_KEY;
use super::own_settings::OWN_SETTINGS_KEY;
use crate::base::redact::{
    Span, after_scheme, is_secret_key, replace_spans, spans_in_arguments, spans_in_pair,
    spans_in_text,
};
use crate::definition::template::{Piece, pieces};
use crate::ports::{Ports, ServerAction};
use crate::{Error, Result};

/// Stands for a secret that is not shown. Sent back in an edit, it means "keep the stored value".
pub const REDACTED: &str = "__OPENCLAW_REDACTED__";

/// A string of a definition that holds literal secrets.
pub(crate) struct SecretSlot<'a> {
    /// The field of the definition that it is in, such as `env`.
    pub field: &'a str,
    /// Its own key within that field, or the field again.
    pub key: &'a str,
    pub text: &'a str,
    pub spans: Vec<Span>,
}

impl ServerDefinition {
    /// The definition as authored, with [`REDACTED`] for each literal secret.
    /// `${VAR}` references stay.
    #[must_use]
    pub fn masked(&self) -> Self {
        self.rewrite_secrets(|slot| match slot.field {
            "env" | "headers" => REDACTED.into(),
            _ => replace_spans(slot.text, &slot.spans, |_| REDACTED.into()),
        })
    }

    /// A copy in which each string that holds a literal secret is what `rewrite` makes of it.
    pub(crate) fn rewrite_secrets(
        &self,
        mut rewrite: impl FnMut(SecretSlot<'_>) -> String,
    ) -> Self {
        let mut fields = self.0.clone();
        for (field, value) in &mut fields {
            rewrite_within(field, field, value, &mut rewrite);
        }
        Self(fields)
    }

    /// Replaces each [`REDACTED`] with the secret that it stands for in `saved`.
    pub(crate) fn unmasked(mut self, saved: Option<&Self>, ports: &Ports) -> Result<Self> {
        let nothing = Self::default();
        let saved = saved.unwrap_or(&nothing);
        let shown = saved.masked();
        for (field, value) in &mut self.0 {
            restore(field, value, saved.0.get(field), shown.0.get(field))
                .map_err(|error| error.with_hint(ports.hint(ServerAction::GiveRealValue)))?;
        }
        Ok(self)
    }
}

/// `key` is the name of the value itself, and `field` that of the definition's field that holds it.
fn rewrite_within(
    field: &str,
    key: &str,
    value: &mut Value,
    rewrite: &mut impl FnMut(SecretSlot<'_>) -> String,
) {
    // Guards hold no secret, though `pin` is named like one. Moving it out would break the pin.
    if field == OWN_SETTINGS_KEY && key == GUARD_KEY {
        return;
    }
    match value {
        Value::Array(items) => {
            let spans = spans_in_list(key, items);
            for (item, spans) in items.iter_mut().zip(spans) {
                rewrite_scalar(field, key, item, spans, rewrite);
            }
            for item in items {
                if item.is_object() || item.is_array() {
                    rewrite_within(field, key, item, rewrite);
                }
            }
        }
        Value::Object(fields) => {
            for (key, value) in fields {
                rewrite_within(field, key, value, rewrite);
            }
        }
        scalar => {
            let text = scalar_text(scalar);
            // These are named like secrets, and hold a mode or a path.
            let is_setting = field == key && matches!(field, "auth" | "clientKey" | "client_key");
            let spans = if is_setting {
                spans_in_text(&text)
            } else {
                spans_in_pair(key, &text)
            };
            rewrite_scalar(field, key, scalar, spans, rewrite);
        }
    }
}

/// The secrets in each item. A list that is not named like a secret is read as a command line.
fn spans_in_list(key: &str, items: &[Value]) -> Vec<Vec<Span>> {
    let texts: Vec<String> = items.iter().map(scalar_text).collect();
    if is_secret_key(key) {
        return texts.iter().map(|text| spans_in_pair(key, text)).collect();
    }
    let args: Vec<&str> = texts.iter().map(String::as_str).collect();
    spans_in_arguments(&args)
}

fn rewrite_scalar(
    field: &str,
    key: &str,
    value: &mut Value,
    mut spans: Vec<Span>,
    rewrite: &mut impl FnMut(SecretSlot<'_>) -> String,
) {
    let text = scalar_text(value);
    spans.retain(|span| is_literal(&text[span.clone()]));
    if !spans.is_empty() {
        *value = rewrite(SecretSlot {
            field,
            key,
            text: &text,
            spans,
        })
        .into();
    }
}

fn scalar_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}

/// Whether the text holds more than references and the punctuation between them.
pub(crate) fn is_literal(text: &str) -> bool {
    let pieces = pieces(&text[after_scheme(text)..]);
    let has_reference = pieces
        .iter()
        .any(|piece| !matches!(piece, Piece::Literal(_)));
    pieces.iter().any(|piece| match piece {
        Piece::Literal(literal) if has_reference => literal.contains(char::is_alphanumeric),
        Piece::Literal(literal) => !literal.trim().is_empty(),
        Piece::Reference(_) | Piece::Foreign(_) => false,
    })
}

/// Puts saved secrets back into `value`.
/// `shown` is `saved` as it was shown, with its secrets masked.
fn restore(
    path: &str,
    value: &mut Value,
    saved: Option<&Value>,
    shown: Option<&Value>,
) -> Result<()> {
    match value {
        Value::String(text) if text.contains(REDACTED) => {
            // A partly masked string must come back unchanged, or a stored secret could follow an
            // edited URL.
            let is_unchanged =
                text == REDACTED || shown.is_some_and(|shown| shown == text.as_str());
            match saved {
                Some(saved) if is_unchanged => *value = saved.clone(),
                _ => {
                    let message =
                        format!("{path} holds {REDACTED}, but no saved value matches it.");
                    return Err(Error::invalid_input(message));
                }
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                let saved_field = saved.and_then(|saved| saved.get(key));
                let shown_field = shown.and_then(|shown| shown.get(key));
                restore(&format!("{path}.{key}"), field, saved_field, shown_field)?;
            }
        }
        Value::Array(items) => {
            let shown_items = match shown {
                Some(Value::Array(shown_items)) => shown_items.as_slice(),
                _ => &[],
            };
            let origins = origins_of(items, shown_items);
            for (index, item) in items.iter_mut().enumerate() {
                let is_masked = item.as_str().is_some_and(|text| text.contains(REDACTED));
                let origin = if is_masked {
                    origins[index]
                } else {
                    Some(index)
                };
                let saved_item = origin.and_then(|origin| saved?.get(origin));
                let shown_item = origin.and_then(|origin| shown_items.get(origin));
                restore(&format!("{path}.{index}"), item, saved_item, shown_item)?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// Which saved argument each one stands for, if it is masked.
/// Arguments may have moved, so one is known by the flag before it.
fn origins_of(sent: &[Value], shown: &[Value]) -> Vec<Option<usize>> {
    // With its flag edited, an argument is known by its place, as long as none was added or
    // removed.
    let by_place = |index| (sent.len() == shown.len()).then_some(index);
    let mut origins: Vec<_> = (0..sent.len()).map(by_place).collect();
    let alike_in_shown = indexes_of_alike(shown);
    for (kind, in_sent) in indexes_of_alike(sent) {
        if let Some(in_shown) = alike_in_shown.get(&kind)
            && in_shown.len() == in_sent.len()
        {
            for (index, origin) in in_sent.into_iter().zip(in_shown) {
                origins[index] = Some(*origin);
            }
        }
    }
    origins
}

/// The places of the arguments, by their value and their flag.
fn indexes_of_alike(args: &[Value]) -> HashMap<(&Value, Option<&Value>), Vec<usize>> {
    let mut indexes: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, arg) in args.iter().enumerate() {
        let kind = (arg, flag_before(args, index));
        indexes.entry(kind).or_default().push(index);
    }
    indexes
}

/// The argument before one that is masked whole. One that is partly masked holds its own flag.
fn flag_before(args: &[Value], index: usize) -> Option<&Value> {
    if args[index] != REDACTED {
        return None;
    }
    args.get(index.checked_sub(1)?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{World, definition};

    fn saved() -> ServerDefinition {
        definition(json!({
            "command": "srv",
            "args": ["--token", "s3cret-a", "--api-key=s3cret-b", "--password", "s3cret-c"],
            "env": {
                "OPENAI_KEY": "s3cret-d",
                "DB": "pg://u:s3cret-e@h",
                "PIN": 1234,
                "LEVEL": "debug",
                "TOKEN": "${T}",
            },
            "url": "https://h/mcp?key=s3cret-f&token=${T}", "auth": "oauth", "clientKey": "/k.pem",
            "headers": {"Authorization": "Bearer ${T}", "X-Auth": "Bearer s3cret-g"},
            "vendor": {"accounts": [{"clientSecret": "s3cret-h"}]},
        }))
    }

    #[test]
    fn masks_literal_secrets_and_nothing_else() {
        let expected = json!({
            "command": "srv", "args": ["--token", "R", "--api-key=R", "--password", "R"],
            "env": {"OPENAI_KEY": "R", "DB": "R", "PIN": "R", "LEVEL": "debug", "TOKEN": "${T}"},
            "url": "https://h/mcp?key=R&token=${T}", "auth": "oauth", "clientKey": "/k.pem",
            "headers": {"Authorization": "Bearer ${T}", "X-Auth": "R"},
            "vendor": {"accounts": [{"clientSecret": "R"}]},
        });
        assert_eq!(
            Value::from(saved().masked())
                .to_string()
                .replace(REDACTED, "R"),
            expected.to_string()
        );
        assert!(!format!("{:?}", saved()).contains("s3cret"));
    }

    #[test]
    fn a_masked_definition_comes_back_whole() {
        assert_eq!(
            saved()
                .masked()
                .unmasked(Some(&saved()), &World::default().ports())
                .unwrap()
                .0,
            saved().0
        );
    }

    #[test]
    fn a_moved_argument_keeps_its_own_secret() {
        let edited =
            definition(json!({"args": ["-v", "--password", REDACTED, "--token", REDACTED]}));
        assert_eq!(
            edited
                .unmasked(Some(&saved()), &World::default().ports())
                .unwrap()
                .args(),
            ["-v", "--password", "s3cret-c", "--token", "s3cret-a"]
        );
    }

    #[test]
    fn a_marker_with_no_saved_match_is_refused() {
        for edited in [
            json!({"env": {"NEW": REDACTED}}),
            json!({"url": format!("https://other/mcp?key={REDACTED}")}),
        ] {
            assert!(
                definition(edited)
                    .unmasked(Some(&saved()), &World::default().ports())
                    .unwrap_err()
                    .message()
                    .contains("no saved value")
            );
        }
    }
}
