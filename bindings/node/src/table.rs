//! Turns a table of forwarding calls into a dispatcher, and into the facts that its declarations need.

use openclaw_mcp_core::{Error, ErrorKind, RawJson, Result};
use serde::de::DeserializeOwned;

use crate::declarations::Types;

/// Names a Rust type in TypeScript, and notes what that needs declared.
pub type Describe = fn(&mut Types) -> String;

pub struct Method {
    pub name: &'static str,
    pub doc: &'static str,
    pub parameters: &'static [(&'static str, Describe)],
    pub result: Describe,
}

pub fn camel_case(name: &str) -> String {
    let capitalized = |word: &str| word[..1].to_ascii_uppercase() + &word[1..];
    name.split('_')
        .enumerate()
        .map(|(index, word)| {
            if index == 0 {
                word.into()
            } else {
                capitalized(word)
            }
        })
        .collect()
}

impl Method {
    pub fn js_name(&self) -> String {
        camel_case(self.name)
    }
}

/// The arguments of one call, in order. One that is left out is null.
pub struct Arguments(std::vec::IntoIter<RawJson>);

impl Arguments {
    pub fn of(text: &str) -> Result<Self> {
        let list: Vec<RawJson> = serde_json::from_str(&openclaw_mcp_core::text::well_formed(text))
            .map_err(|_| {
                Error::new(ErrorKind::InvalidInput, "The arguments are not valid text.")
            })?;
        Ok(Self(list.into_iter()))
    }

    pub fn next<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        serde_json::from_str(self.0.next().unwrap_or_default().as_str()).map_err(|cause| {
            // Only this kind of message is sure not to quote a value, which may be a secret.
            let detail = Some(cause.to_string()).filter(|text| {
                text.starts_with("unknown field") || text.starts_with("missing field")
            });
            Error::new(
                ErrorKind::InvalidInput,
                format!(
                    "The argument {} does not fit its type{}.",
                    camel_case(name),
                    detail.map(|text| format!(": {text}")).unwrap_or_default()
                ),
            )
        })
    }
}

pub fn unknown(method: &str) -> Error {
    Error::new(
        ErrorKind::Unsupported,
        format!("There is no method {method}."),
    )
}

macro_rules! table {
    ($module:ident($this:ident: $class:ty, $listener:pat) { $(#[doc = $doc:literal] $name:ident($($parameter:ident: $kind:ty),*) -> $result:ty = $body:expr;)* }) => {
        pub mod $module {
            use super::*;

            pub const METHODS: &[Method] = &[$(Method {
                name: stringify!($name),
                doc: $doc,
                parameters: &[$((stringify!($parameter), Types::input::<$kind>)),*],
                result: Types::output::<$result>,
            }),*];

            pub async fn invoke($this: &$class, method: &str, mut arguments: Arguments, $listener: Option<Arc<dyn CallListener>>) -> Result<String> {
                match METHODS.iter().find(|known| known.js_name() == method).map_or("", |known| known.name) {
                    $(stringify!($name) => {
                        $(let $parameter: $kind = arguments.next(stringify!($parameter))?;)*
                        Ok(RawJson::of::<$result>(&$body).as_str().into())
                    })*
                    _ => Err(unknown(method)),
                }
            }
        }
    };
}

pub(crate) use table;
