//! Finds any of many secrets in a text, in one pass.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::ops::Bound;

use crate::Secret;
use crate::base::redact::Span;

/// Texts to look for. They are sorted, so that their number hardly adds to the time of a search.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct SecretForms {
    forms: BTreeSet<Form>,
    /// The [`bit_of`] each form's first byte, which rules out most places in a text at once.
    first_bytes: u128,
}

/// One way to write a secret. Forms are ordered by their bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Form(Secret);

impl Form {
    fn bytes(&self) -> &[u8] {
        self.0.expose().as_bytes()
    }
}

impl Borrow<[u8]> for Form {
    fn borrow(&self) -> &[u8] {
        self.bytes()
    }
}

impl Ord for Form {
    fn cmp(&self, other: &Self) -> Ordering {
        self.bytes().cmp(other.bytes())
    }
}

impl PartialOrd for Form {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

fn bit_of(byte: u8) -> u128 {
    1 << (byte % 128)
}

impl SecretForms {
    pub(super) fn extend(&mut self, forms: &[String]) {
        for form in forms {
            if let Some(first) = form.bytes().next() {
                self.first_bytes |= bit_of(first);
                self.forms.insert(Form(Secret::new(form)));
            }
        }
    }

    pub(super) fn exposed(&self) -> Vec<String> {
        let expose = |form: &Form| form.0.expose().to_owned();
        self.forms.iter().map(expose).collect()
    }

    /// The longest form at each place where one starts, in order. The spans may overlap.
    pub(super) fn find_in(&self, text: &str) -> impl Iterator<Item = Span> {
        let bytes = text.as_bytes();
        (0..bytes.len())
            .filter(move |start| self.first_bytes & bit_of(bytes[*start]) != 0)
            .filter_map(move |start| Some(start..start + self.longest_form_at(&bytes[start..])?))
    }

    /// The length of the longest form that the text starts with.
    fn longest_form_at(&self, mut text: &[u8]) -> Option<usize> {
        while !text.is_empty() {
            let up_to_text = (Bound::Unbounded, Bound::Included(text));
            let nearest = self.forms.range::<[u8], _>(up_to_text).next_back()?.bytes();
            let shared = nearest.iter().zip(text).take_while(|(a, b)| a == b).count();
            if shared == nearest.len() {
                return Some(shared);
            }
            // Any form that the text starts with sorts before the nearest, and so starts that too.
            text = &text[..shared];
        }
        None
    }
}
