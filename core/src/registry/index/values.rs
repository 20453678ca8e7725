//! Fills a record's inputs with the user's values, and sets the secret ones aside.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;

use super::quote;
use super::wire::Input;
use crate::base::redact::{is_secret_key, spans_in_pair};
use crate::config::secret_variable;
use crate::definition::template::{Piece, escape, pieces};
use crate::definition::{Variables, dotenv};
use crate::{Error, Secret};

/// A value that a record needs from the user.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct IndexInput {
    /// The name under which it is given: that of a variable, a header or an argument.
    pub name: String,
    /// What the publisher says about it.
    pub description: String,
    /// Whether it goes to the state directory's `.env` file.
    pub secret: bool,
    /// The values that it may have. Empty means any.
    pub choices: Vec<String>,
}

impl IndexInput {
    pub(super) fn label(&self) -> String {
        match self.description.as_str() {
            "" => quote(&self.name),
            description => format!("{} ({description})", quote(&self.name)),
        }
    }
}

/// A part of a string in the entry.
enum Part {
    Literal(String),
    /// The name of a variable that the user or we chose.
    Reference(String),
}

/// Whether an input must have a value, and whether that is a secret.
#[derive(Clone, Copy)]
struct Need {
    is_required: bool,
    is_secret: bool,
}

/// The user's values, and what has come of using them so far.
pub(super) struct Values<'a> {
    given: &'a HashMap<String, String>,
    used: HashSet<&'a str>,
    server: &'a str,
    variables: Option<&'a Variables>,
    pub missing: Vec<IndexInput>,
    /// The first value that cannot be used.
    pub fault: Option<Error>,
    pub secrets: Vec<(String, Secret)>,
    pub notes: Vec<String>,
}

impl<'a> Values<'a> {
    pub(super) fn new(given: &'a HashMap<String, String>) -> Self {
        Self {
            given,
            used: HashSet::new(),
            server: "",
            variables: None,
            missing: Vec::new(),
            fault: None,
            secrets: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// Names the variables of secrets after this server, and keeps them apart from those that exist.
    pub(super) fn for_server(self, server: &'a str, variables: &'a Variables) -> Self {
        Self {
            server,
            variables: Some(variables),
            ..self
        }
    }

    pub(super) fn leave_out(&mut self, what: &str) {
        self.notes.push(format!(
            "The record asks for {what}, which could change what is run, and was left out."
        ));
    }

    /// The string for an input, or `None` if it has no value.
    pub(super) fn text(&mut self, name: &str, input: &Input) -> Option<String> {
        let need = Need {
            is_required: input.is_required,
            is_secret: input.is_secret,
        };
        let parts = match &input.value {
            Some(template) => self.fill(template, input, need)?,
            None => self.open_value(name, input, need)?,
        };
        Some(self.join(parts))
    }

    /// The given values that no input has taken, as further variables or headers.
    pub(super) fn other_pairs(&mut self) -> Vec<(String, String)> {
        let sorted: BTreeMap<&String, &String> = self.given.iter().collect();
        let mut pairs = Vec::new();
        for (name, value) in sorted {
            if !self.used.contains(name.as_str()) {
                let parts = self.parts_of_given(name, value, &Input::default());
                pairs.push((name.clone(), self.join(parts)));
                self.notes.push(format!(
                    "The record does not ask for {name}. It was added as given."
                ));
            }
        }
        pairs
    }

    /// A value of the record, with each `{name}` that is one of its variables replaced.
    fn fill(&mut self, template: &str, input: &Input, outer: Need) -> Option<Vec<Part>> {
        let mut parts = Vec::new();
        let mut is_complete = true;
        let mut after_braces = template.split('{');
        parts.push(Part::Literal(after_braces.next().unwrap_or("").into()));
        for text in after_braces {
            let variable = text
                .split_once('}')
                .and_then(|(name, rest)| Some((name, input.variables.get(name)?, rest)));
            let Some((name, variable, rest)) = variable else {
                parts.push(Part::Literal(format!("{{{text}")));
                continue;
            };
            let need = Need {
                is_required: outer.is_required || variable.is_required,
                is_secret: outer.is_secret || variable.is_secret,
            };
            let value = match &variable.value {
                Some(fixed) => Some(vec![Part::Literal(fixed.clone())]),
                None => self.open_value(name, variable, need),
            };
            is_complete &= value.is_some();
            parts.extend(value.into_iter().flatten());
            parts.push(Part::Literal(rest.into()));
        }
        is_complete.then_some(parts)
    }

    /// The user's value for an input that the record leaves open, or else its default.
    fn open_value(&mut self, name: &str, input: &Input, need: Need) -> Option<Vec<Part>> {
        let given = self.given;
        let in_any_case = || given.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        if let Some((key, value)) = given.get_key_value(name).or_else(in_any_case) {
            self.used.insert(key);
            if !value.is_empty() {
                let input = Input {
                    is_secret: need.is_secret,
                    choices: input.choices.clone(),
                    ..Input::default()
                };
                return Some(self.parts_of_given(name, value, &input));
            }
        }
        if let Some(default) = input.default.as_ref().filter(|default| !default.is_empty()) {
            return Some(vec![Part::Literal(default.clone())]);
        }
        if need.is_required && !self.missing.iter().any(|known| known.name == name) {
            self.missing.push(IndexInput {
                name: name.into(),
                description: quote(&input.description),
                secret: need.is_secret || is_secret_key(name),
                choices: input.choices.clone(),
            });
        }
        None
    }

    /// Only the user's own text may refer to a variable.
    fn parts_of_given(&mut self, name: &str, value: &str, input: &Input) -> Vec<Part> {
        let pieces = pieces(value);
        if pieces
            .iter()
            .any(|piece| matches!(piece, Piece::Reference(_)))
        {
            let part = |piece| match piece {
                Piece::Reference(name) => Part::Reference(name.into()),
                Piece::Literal(text) | Piece::Foreign(text) => Part::Literal(text.into()),
            };
            return pieces.into_iter().map(part).collect();
        }
        if !input.choices.is_empty() && !input.choices.iter().any(|choice| choice == value) {
            let choices = quote(&input.choices.join(", "));
            self.refuse(format!("{} must be one of {choices}.", quote(name)));
        }
        // Publishers forget to mark secrets.
        if input.is_secret || !spans_in_pair(name, value).is_empty() {
            return vec![Part::Reference(self.set_aside(name, value))];
        }
        vec![Part::Literal(value.into())]
    }

    /// Gives the variable that is to hold the secret.
    fn set_aside(&mut self, name: &str, secret: &str) -> String {
        if dotenv::assignment("A", secret).is_none() {
            self.refuse(format!(
                "A .env file cannot hold the value of {}.",
                quote(name)
            ));
        }
        // A reference is hidden in messages only if its name says that it is a secret.
        let key = if is_secret_key(name) {
            name.into()
        } else {
            format!("{name}_SECRET")
        };
        let variable = secret_variable(self.server, &key, |variable| {
            let stored = self.variables.and_then(|variables| variables.get(variable));
            let mut planned = self.secrets.iter();
            let has_command = self
                .variables
                .is_some_and(|variables| variables.command_for(variable).is_some());
            has_command
                || stored.is_some_and(|value| value != secret)
                || planned.any(|(name, value)| name == variable && value.expose() != secret)
        });
        self.secrets.push((variable.clone(), Secret::new(secret)));
        variable
    }

    /// Adjacent literal parts are escaped as one, since together they could spell a reference.
    fn join(&mut self, parts: Vec<Part>) -> String {
        let mut text = String::new();
        let mut literal = String::new();
        for part in parts {
            match part {
                Part::Literal(more) => literal += &more,
                Part::Reference(name) => {
                    if literal.ends_with('$') {
                        self.refuse(format!(
                            "A $ comes right before {name}, and would keep it from being read."
                        ));
                    }
                    text += &escape(&std::mem::take(&mut literal));
                    text += &format!("${{{name}}}");
                }
            }
        }
        text + &escape(&literal)
    }

    fn refuse(&mut self, message: String) {
        self.fault.get_or_insert(Error::invalid_input(message));
    }
}
