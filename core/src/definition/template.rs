//! The `${NAME}` syntax of configured strings.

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
    let (mut taken, mut searched) = (0, 0);
    while let Some(open) = text[searched..].find("${").map(|at| searched + at) {
        searched = open + 2;
        let Some(close) = text[searched..].find(['}', '$']).map(|at| searched + at) else {
            break;
        };
        if !text[close..].starts_with('}') {
            continue;
        }
        let (before, whole, name) = (
            &text[taken..open],
            &text[open..=close],
            &text[searched..close],
        );
        pieces.extend(match (is_variable_name(name), before.strip_suffix('$')) {
            (true, Some(unescaped)) => [Piece::Literal(unescaped), Piece::Literal(whole)],
            (true, None) => [Piece::Literal(before), Piece::Reference(name)],
            (false, _) => [Piece::Literal(before), Piece::Foreign(whole)],
        });
        (taken, searched) = (close + 1, close + 1);
    }
    pieces.push(Piece::Literal(&text[taken..]));
    pieces.retain(|piece| *piece != Piece::Literal(""));
    pieces
}

/// The string that expands to exactly this text.
pub(crate) fn escape(text: &str) -> String {
    let opens_reference = |rest: &str| {
        rest.split_once(['}', '$'])
            .is_some_and(|(name, _)| is_variable_name(name) && rest[name.len()..].starts_with('}'))
    };
    let mut parts = text.split("${");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |escaped, rest| {
        escaped + if opens_reference(rest) { "$${" } else { "${" } + rest
    })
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

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn loses_nothing_but_escapes(text in r"[${}Aa:é]{0,24}") {
            let joined: String = pieces(&text).iter().map(|piece| match piece {
                Literal(literal) if literal.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')).is_some_and(is_variable_name) => format!("${literal}"),
                Literal(literal) | Foreign(literal) => literal.to_string(),
                Reference(name) => format!("${{{name}}}"),
            }).collect();
            assert_eq!(joined, text);
        }
    }
}
