//! Masks the literal secrets of a definition for display, and puts them back when it returns in an edit.

use serde_json::Value;

use super::ServerDefinition;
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
    /// The definition as authored, with [`REDACTED`] for each literal secret. `${VAR}` references stay.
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

fn rewrite_within(
    field: &str,
    key: &str,
    value: &mut Value,
    rewrite: &mut impl FnMut(SecretSlot<'_>) -> String,
) {
    let mut rewrite_text = |value: &mut Value, mut spans: Vec<Span>| {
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
    };
    match value {
        Value::Array(items) => {
            let texts: Vec<String> = items.iter().map(scalar_text).collect();
            let spans = match is_secret_key(key) {
                true => texts.iter().map(|text| spans_in_pair(key, text)).collect(),
                false => spans_in_arguments(&texts.iter().map(String::as_str).collect::<Vec<_>>()),
            };
            items
                .iter_mut()
                .zip(spans)
                .for_each(|(item, spans)| rewrite_text(item, spans));
            let nested = items
                .iter_mut()
                .filter(|item| item.is_object() || item.is_array());
            nested.for_each(|item| rewrite_within(field, key, item, rewrite));
        }
        Value::Object(fields) => fields
            .iter_mut()
            .for_each(|(key, value)| rewrite_within(field, key, value, rewrite)),
        scalar => {
            let text = scalar_text(scalar);
            // These two are named like secrets, and hold a mode and a path.
            let is_setting = field == key && matches!(field, "auth" | "clientKey" | "client_key");
            rewrite_text(
                scalar,
                if is_setting {
                    spans_in_text(&text)
                } else {
                    spans_in_pair(key, &text)
                },
            );
        }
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

fn restore(
    path: &str,
    value: &mut Value,
    saved: Option<&Value>,
    shown: Option<&Value>,
) -> Result<()> {
    match value {
        Value::String(text) if text.contains(REDACTED) => {
            // A partly masked string must come back unchanged, or a stored secret could follow an edited URL.
            let is_unchanged =
                text == REDACTED || shown.is_some_and(|shown| shown == text.as_str());
            *value = saved.filter(|_| is_unchanged).cloned().ok_or_else(|| {
                Error::invalid_input(format!(
                    "{path} holds {REDACTED}, but no saved value matches it."
                ))
            })?;
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                restore(
                    &format!("{path}.{key}"),
                    field,
                    saved.and_then(|v| v.get(key)),
                    shown.and_then(|v| v.get(key)),
                )?;
            }
        }
        Value::Array(items) => {
            let (sent, shown_items) = (
                items.clone(),
                shown
                    .and_then(Value::as_array)
                    .map_or(&[][..], Vec::as_slice),
            );
            for (index, item) in items.iter_mut().enumerate() {
                let is_masked = item.as_str().is_some_and(|text| text.contains(REDACTED));
                let origin = if is_masked {
                    origin_of(&sent, index, shown_items)
                } else {
                    Some(index)
                };
                let (saved, shown) = origin.map_or((None, None), |at| {
                    (saved.and_then(|v| v.get(at)), shown_items.get(at))
                });
                restore(&format!("{path}.{index}"), item, saved, shown)?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// Which saved argument a masked one stands for. Arguments may have moved, so it is known by the flag before it.
fn origin_of(sent: &[Value], index: usize, shown: &[Value]) -> Option<usize> {
    let label = |args: &'_ [Value], at: usize| {
        let previous = at
            .checked_sub(1)
            .filter(|_| args[at] == REDACTED)
            .map(|before| args[before].clone());
        (args[at].clone(), previous)
    };
    let wanted = label(sent, index);
    let alike = |args: &[Value]| {
        (0..args.len())
            .filter(|at| label(args, *at) == wanted)
            .collect::<Vec<_>>()
    };
    match (alike(sent), alike(shown)) {
        (here, there) if here.len() == there.len() => here
            .iter()
            .position(|at| *at == index)
            .map(|nth| there[nth]),
        _ => (sent.len() == shown.len()).then_some(index),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{World, definition};

    fn saved() -> ServerDefinition {
        definition(json!({
            "command": "srv", "args": ["--token", "s3cret-a", "--api-key=s3cret-b", "--password", "s3cret-c"],
            "env": {"OPENAI_KEY": "s3cret-d", "DB": "pg://u:s3cret-e@h", "PIN": 1234, "LEVEL": "debug", "TOKEN": "${T}"},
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
