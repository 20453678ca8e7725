//! The `${NAME}` syntax of configured strings.

use serde_json::Value;

/// One part of a configured string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Piece<'a> {
    /// Text that stands for itself. `$${NAME}` gives the literal `${NAME}`.
    Literal(&'a str),
    /// The name in `${NAME}`.
    Reference(&'a str),
    /// A whole `${...}` that OpenClaw does not expand, such as `${env:NAME}` or `${lower}`.
    Foreign(&'a str),
}

/// Whether OpenClaw expands a variable of this name.
pub(crate) fn is_variable_name(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with(|c: char| c.is_ascii_digit())
        && name
            .chars()
            .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}

/// Splits a string at its placeholders.
pub(crate) fn pieces(text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut taken = 0;
    for (open, _) in text.match_indices("${") {
        let Some(name) = braced_name(&text[open + 2..]) else {
            continue;
        };
        let before = &text[taken..open];
        taken = open + "${}".len() + name.len();
        let whole = &text[open..taken];
        if !is_variable_name(name) {
            pieces.extend([Piece::Literal(before), Piece::Foreign(whole)]);
        } else if let Some(before_escape) = before.strip_suffix('$') {
            pieces.extend([Piece::Literal(before_escape), Piece::Literal(whole)]);
        } else {
            pieces.extend([Piece::Literal(before), Piece::Reference(name)]);
        }
    }
    pieces.push(Piece::Literal(&text[taken..]));
    pieces.retain(|piece| *piece != Piece::Literal(""));
    pieces
}

/// The names of the variables in every string of the value.
pub(crate) fn references_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => pieces(text)
            .into_iter()
            .filter_map(|piece| match piece {
                Piece::Reference(name) => Some(name),
                Piece::Literal(_) | Piece::Foreign(_) => None,
            })
            .collect(),
        Value::Array(items) => items.iter().flat_map(references_in).collect(),
        Value::Object(fields) => fields.values().flat_map(references_in).collect(),
        _ => Vec::new(),
    }
}

/// The text up to the closing brace, unless another `$` or the end comes first.
fn braced_name(after_opening: &str) -> Option<&str> {
    let (name, rest) = after_opening.split_at(after_opening.find(['}', '$'])?);
    rest.starts_with('}').then_some(name)
}

/// The string that expands to exactly this text.
pub(crate) fn escape(text: &str) -> String {
    let mut parts = text.split("${");
    let mut escaped = parts.next().unwrap_or_default().to_owned();
    for after_opening in parts {
        if braced_name(after_opening).is_some_and(is_variable_name) {
            escaped.push('$');
        }
        escaped += "${";
        escaped += after_opening;
    }
    escaped
}

/// Whether any part of the string is a placeholder.
pub(crate) fn has_placeholder(text: &str) -> bool {
    pieces(text)
        .iter()
        .any(|piece| !matches!(piece, Piece::Literal(_)))
}

#[cfg(test)]
mod tests {
    use super::Piece::*;
    use super::*;

    #[test]
    fn tells_references_from_escapes_and_other_syntaxes() {
        assert_eq!(
            pieces("a${B}$${C}"),
            [Literal("a"), Reference("B"), Literal("${C}")]
        );
        assert_eq!(
            pieces("${env:A}$A${x}"),
            [Foreign("${env:A}"), Literal("$A"), Foreign("${x}")]
        );
        assert_eq!(
            pieces("${a${B}}${"),
            [Literal("${a"), Reference("B"), Literal("}${")]
        );
    }

    fn as_written(piece: Piece<'_>) -> String {
        match piece {
            Literal(literal) if matches!(pieces(literal)[..], [Reference(_)]) => {
                format!("${literal}")
            }
            Literal(literal) | Foreign(literal) => literal.into(),
            Reference(name) => format!("${{{name}}}"),
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn loses_nothing_but_escapes(text in r"[${}Aa:é]{0,24}") {
            let joined: String = pieces(&text).into_iter().map(as_written).collect();
            assert_eq!(joined, text);
        }
    }
}
