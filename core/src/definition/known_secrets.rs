//! The secrets of one server, in each form in which it may print them.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::secret_forms::SecretForms;
use crate::base::redact::{HIDDEN, Span, replace_spans};

/// Hiding every `1` or `true` that a definition holds would leave no readable text.
const SHORTEST_SECRET: usize = 4;
/// A value that is not known to be a secret must be longer to be hidden.
const SHORTEST_POSSIBLE_SECRET: usize = 8;

/// Texts to hide in whatever is said by or about a server.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct KnownSecrets {
    forms: SecretForms,
    /// The forms of the values that are secrets beyond doubt.
    certain_forms: SecretForms,
}

impl KnownSecrets {
    /// Hides what [`Self::forms`] gave in another process.
    pub(super) fn of_forms(forms: &[String]) -> Self {
        let mut known = Self::default();
        known.forms.extend(forms);
        known
    }

    pub(super) fn forms(&self) -> Vec<String> {
        self.forms.exposed()
    }

    /// Adds a value that is a secret, judging by its name or place.
    pub(super) fn add_secret(&mut self, text: &str) {
        if text.len() >= SHORTEST_SECRET {
            let forms = Self::forms_of(text);
            self.forms.extend(&forms);
            self.certain_forms.extend(&forms);
        }
    }

    /// Adds any other value of `env` or `headers`.
    pub(super) fn add_possible_secret(&mut self, text: &str) {
        if text.len() >= SHORTEST_POSSIBLE_SECRET {
            self.forms.extend(&Self::forms_of(text));
        }
    }

    /// Adds each value of a `Cookie` header, since a server may print one of them alone.
    pub(super) fn add_cookie_values(&mut self, header: &str) {
        for cookie in header.split(';') {
            if let Some((_, value)) = cookie.split_once('=') {
                self.add_possible_secret(value.trim().trim_matches('"'));
            }
        }
    }

    fn forms_of(text: &str) -> Vec<String> {
        if !super::is_literal(text) {
            return Vec::new();
        }
        let in_json = Value::from(text).to_string();
        let mut forms = vec![
            text.to_owned(),
            in_json[1..in_json.len() - 1].to_owned(),
            url::form_urlencoded::byte_serialize(text.as_bytes()).collect(),
        ];
        // A password in a URL is printed decoded, too.
        let decoded = percent_decode_str(text).decode_utf8_lossy();
        if decoded.len() >= SHORTEST_SECRET {
            forms.push(decoded.into_owned());
        }
        // Output is trimmed and kept line by line, so the whole secret may never be seen at once.
        if text.trim().len() >= SHORTEST_SECRET {
            forms.push(text.trim().to_owned());
        }
        for line in text.lines().map(str::trim) {
            if line.len() >= SHORTEST_POSSIBLE_SECRET {
                forms.push(line.to_owned());
            }
        }
        forms
    }

    /// Whether the text holds a value that is a secret beyond doubt.
    pub(super) fn has_certain_in(&self, text: &str) -> bool {
        self.certain_forms.find_in(text).next().is_some()
    }

    /// The text with `***` for each of the secrets.
    pub(super) fn hide_in(&self, text: &str) -> String {
        let mut spans: Vec<Span> = Vec::new();
        for found in self.forms.find_in(text) {
            match spans.last_mut() {
                // Secrets that overlap are hidden as one, so that none is left half hidden.
                Some(last) if found.start < last.end => last.end = last.end.max(found.end),
                _ => spans.push(found),
            }
        }
        replace_spans(text, &spans, |_| HIDDEN.into())
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;

    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn exactly_the_characters_of_secrets_are_hidden(
            secrets in vec("[ab]{4,7}", 0..8),
            text in "[abé]{0,60}",
        ) {
            let mut known = KnownSecrets::default();
            for secret in &secrets {
                known.add_secret(secret);
            }
            let mut expected = String::new();
            let mut hidden_until = 0;
            for (start, character) in text.char_indices() {
                for secret in &secrets {
                    if text[start..].starts_with(secret) {
                        hidden_until = hidden_until.max(start + secret.len());
                    }
                }
                if start >= hidden_until {
                    expected.push(character);
                }
            }
            assert_eq!(known.hide_in(&text).replace(HIDDEN, ""), expected);
        }
    }
}
