//! One configured string, split into its literal parts and its variables.

use crate::base::redact::{Span, is_secret_key, spans_in_pair, spans_in_text};
use crate::definition::template::{Piece, escape, pieces};
use crate::definition::{Variables, is_literal};

const NEVER_SECRET: [&str; 6] = ["HOME", "PATH", "USER", "TMPDIR", "USERPROFILE", "APPDATA"];

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Part {
    Literal(String),
    Variable(String),
}

#[derive(Clone, Default)]
pub(super) struct Text {
    pub parts: Vec<Part>,
    /// The expanded text, or `None` if one of its variables is not set.
    pub value: Option<String>,
    /// Whether the text holds a secret as it is written.
    pub has_literal_secret: bool,
    /// Whether the text holds a secret once it is expanded.
    pub is_secret: bool,
}

impl Text {
    pub(super) fn literal(text: &str) -> Self {
        Self {
            parts: vec![Part::Literal(text.into())],
            value: Some(text.into()),
            ..Self::default()
        }
    }

    pub(super) fn secret(text: &str) -> Self {
        Self {
            has_literal_secret: true,
            is_secret: true,
            ..Self::literal(text)
        }
    }

    /// A command, a path or a URL.
    pub(super) fn single(authored: &str, variables: &Variables) -> Self {
        Self::with_secrets(authored, &spans_in_text(authored), variables)
    }

    /// A value in `env` or `headers`.
    pub(super) fn of_pair(name: &str, authored: &str, variables: &Variables) -> Self {
        Self::with_secrets(authored, &spans_in_pair(name, authored), variables)
            .suspecting_variables()
    }

    /// A value in `env` that is nothing but a reference to this variable.
    pub(super) fn reference_to(name: &str, variables: &Variables) -> Self {
        Self::with_secrets(&format!("${{{name}}}"), &[], variables).suspecting_variables()
    }

    /// `secrets` are the parts of the text that are secret because of where they stand.
    pub(super) fn with_secrets(authored: &str, secrets: &[Span], variables: &Variables) -> Self {
        let mut text = Self::default();
        for piece in pieces(authored) {
            text.parts.push(match piece {
                Piece::Reference(name) => Part::Variable(name.into()),
                Piece::Literal(literal) | Piece::Foreign(literal) => Part::Literal(literal.into()),
            });
        }
        if text.variables().all(|name| variables.get(name).is_some()) {
            text.value = Some(variables.expand(authored));
        }
        let names_secret = text.variables().any(is_secret_key);
        let expands_to_secret = text
            .value
            .as_ref()
            .is_some_and(|value| !spans_in_text(value).is_empty());
        text.is_secret = !secrets.is_empty() || names_secret || expands_to_secret;
        text.has_literal_secret = secrets
            .iter()
            .any(|span| is_literal(&authored[span.clone()]));
        text
    }

    /// In `env` and `headers`, almost any variable may hold a secret.
    fn suspecting_variables(mut self) -> Self {
        if self.variables().any(|name| !NEVER_SECRET.contains(&name)) {
            self.is_secret = true;
        }
        self
    }

    /// The text in the registry's own syntax.
    pub(super) fn authored(&self) -> String {
        let write = |part: &Part| match part {
            Part::Literal(literal) => escape(literal),
            Part::Variable(name) => format!("${{{name}}}"),
        };
        self.parts.iter().map(write).collect()
    }

    pub(super) fn variables(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Variable(name) => Some(name.as_str()),
            Part::Literal(_) => None,
        })
    }

    /// The variable, if the text is this prefix and one variable.
    pub(super) fn variable_after(&self, prefix: &str) -> Option<&str> {
        match &self.parts[..] {
            [Part::Variable(name)] if prefix.is_empty() => Some(name),
            [Part::Literal(start), Part::Variable(name)] if start == prefix => Some(name),
            _ => None,
        }
    }
}
