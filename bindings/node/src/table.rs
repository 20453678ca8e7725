//! Turns a table of forwarding calls into a dispatcher, and into the facts for its declarations.

use openclaw_mcp_core::internal::text::well_formed;
use openclaw_mcp_core::{Error, ErrorKind, RawJson, Result};
use serde::de::DeserializeOwned;

use crate::declarations::Types;

/// Gives a Rust type's name in TypeScript, and notes the declarations that it needs.
pub type Describe = fn(&mut Types) -> String;

pub struct Method {
    pub name: &'static str,
    pub doc: &'static str,
    pub parameters: &'static [Parameter],
    pub describe_result: Describe,
}

pub struct Parameter {
    pub name: &'static str,
    pub describe: Describe,
}

impl Method {
    pub fn js_name(&self) -> String {
        camel_case(self.name)
    }
}

/// `select_tools` becomes `selectTools`.
pub fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let mut joined = words.next().unwrap_or_default().to_owned();
    for word in words {
        let (initial, rest) = word.split_at(1);
        joined += &initial.to_ascii_uppercase();
        joined += rest;
    }
    joined
}

/// The arguments of one call, in order.
pub struct Arguments {
    remaining: std::vec::IntoIter<RawJson>,
}

impl Arguments {
    /// `text` is a JSON array.
    pub fn parse(text: &str) -> Result<Self> {
        let Ok(list) = serde_json::from_str::<Vec<RawJson>>(&well_formed(text)) else {
            let message = "The arguments are not valid text.";
            return Err(Error::new(ErrorKind::InvalidInput, message));
        };
        let remaining = list.into_iter();
        Ok(Self { remaining })
    }

    /// The next argument. One that was left out is null.
    pub fn next<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        let argument = self.remaining.next().unwrap_or_default();
        serde_json::from_str(argument.as_str()).map_err(|cause| wrong_type(name, &cause))
    }
}

fn wrong_type(name: &str, cause: &serde_json::Error) -> Error {
    let name = camel_case(name);
    let cause = cause.to_string();
    // Only these causes are sure not to quote a value, which may be a secret.
    let message = if cause.starts_with("unknown field") || cause.starts_with("missing field") {
        format!("The argument {name} does not fit its type: {cause}.")
    } else {
        format!("The argument {name} does not fit its type.")
    };
    Error::new(ErrorKind::InvalidInput, message)
}

pub fn unknown(method: &str) -> Error {
    let message = format!("There is no method {method}.");
    Error::new(ErrorKind::Unsupported, message)
}

/// Defines a class's `METHODS`, and an `invoke` that calls one of them.
///
/// The head names the object that is called, and the call's listener. Each entry is a doc comment
/// of one line, a signature and a body.
macro_rules! table {
    (
        ($this:ident: $class:ty, $listener:pat) {
            $(
                #[doc = $doc:literal]
                $name:ident($($parameter:ident: $kind:ty),* $(,)?) -> $result:ty $body:block
            )*
        }
    ) => {
        use crate::declarations::Types;
        use crate::table::{Arguments, Method, unknown};

        pub const METHODS: &[Method] = &[$(Method {
            name: stringify!($name),
            doc: $doc,
            parameters: &[$(crate::table::Parameter {
                name: stringify!($parameter),
                describe: Types::input::<$kind>,
            }),*],
            describe_result: Types::output::<$result>,
        }),*];

        pub async fn invoke(
            $this: &$class,
            method: &str,
            arguments: Arguments,
            $listener: Option<std::sync::Arc<dyn openclaw_mcp_core::CallListener>>,
        ) -> openclaw_mcp_core::Result<String> {
            // In a class whose methods take no arguments, nothing else reads them.
            let _arguments = &mut { arguments };
            let found = METHODS.iter().find(|known| known.js_name() == method);
            match found.map(|found| found.name) {
                // Boxed, or every call would carry the largest method's future on the stack.
                $(Some(stringify!($name)) => Box::pin(async {
                    $(let $parameter: $kind = _arguments.next(stringify!($parameter))?;)*
                    let result: $result = $body;
                    Ok(openclaw_mcp_core::RawJson::of(&result).as_str().into())
                }).await,)*
                _ => Err(unknown(method)),
            }
        }
    };
}

pub(crate) use table;
