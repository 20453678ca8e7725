//! Every method of the package: one forwarding call each.

pub mod apps;
pub mod bridge;
pub mod draft;
pub mod port;
pub mod registry;
pub mod runtime;
pub mod server;

use openclaw_mcp_core::{RawJson, Result, ServerDefinition, content_security_policy};

use crate::table::{Arguments, Method, unknown};

/// Each JavaScript class with its methods.
pub const CLASSES: [(&str, &[Method]); 7] = [
    ("OpenClawMcp", registry::METHODS),
    ("Runtime", runtime::METHODS),
    ("Bridge", bridge::METHODS),
    ("Apps", apps::METHODS),
    ("HostedServer", server::METHODS),
    ("Listener", port::METHODS),
    ("Draft", draft::METHODS),
];

/// The functions that need no store, and so return at once.
pub fn compute(function: &str, mut arguments: Arguments) -> Result<String> {
    let definition: ServerDefinition = arguments.next("definition")?;
    let result = match function {
        "normalize" => RawJson::of(&definition.normalized()),
        "validate" => {
            let name: String = arguments.next("name")?;
            RawJson::of(&definition.issues(&name))
        }
        "redact" => RawJson::of(&definition.masked()),
        "contentSecurityPolicy" => RawJson::of(&content_security_policy(&definition.into())),
        _ => return Err(unknown(function)),
    };
    Ok(result.as_str().into())
}
