//! The secrets of one server, in each form in which it may print them.

use std::cmp::Reverse;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::Secret;
use crate::base::redact::HIDDEN;

/// Hiding every `1` or `true` that a definition holds would leave no readable text.
const SHORTEST_SECRET: usize = 4;
/// A value that is not known to be a secret must be longer to be hidden.
const SHORTEST_POSSIBLE_SECRET: usize = 8;

/// Texts to hide in whatever is said by or about a server.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct KnownSecrets {
    forms: Vec<Secret>,
    /// The forms of the values that are secrets beyond doubt.
    certain_forms: Vec<Secret>,
}

impl KnownSecrets {
    /// Adds a value that is a secret, judging by its name or place.
    pub(super) fn add_secret(&mut self, text: &str) {
        if text.len() >= SHORTEST_SECRET {
            let first_new = self.forms.len();
            self.add_forms_of(text);
            self.certain_forms
                .extend_from_slice(&self.forms[first_new..]);
        }
    }

    /// Adds any other value of `env` or `headers`.
    pub(super) fn add_possible_secret(&mut self, text: &str) {
        if text.len() >= SHORTEST_POSSIBLE_SECRET {
            self.add_forms_of(text);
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

    fn add_forms_of(&mut self, text: &str) {
        if !super::is_literal(text) {
            return;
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
        forms.sort();
        forms.dedup();
        self.forms.extend(forms.into_iter().map(Secret::new));
    }

    /// Whether the text holds a value that is a secret beyond doubt.
    pub(super) fn has_certain_in(&self, text: &str) -> bool {
        let mut forms = self.certain_forms.iter();
        forms.any(|form| text.contains(form.expose()))
    }

    /// The text with `***` for each of the secrets.
    pub(super) fn hide_in(&self, text: &str) -> String {
        let mut present: Vec<&str> = self.forms.iter().map(Secret::expose).collect();
        present.retain(|form| text.contains(form));
        // Longest first, so that a secret that holds another is not left half hidden.
        present.sort_by_key(|form| Reverse(form.len()));
        let mut hidden = text.to_owned();
        for form in present {
            hidden = hidden.replace(form, HIDDEN);
        }
        hidden
    }
}
