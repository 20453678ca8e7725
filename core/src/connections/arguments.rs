//! Reads a tool's arguments from text that a person wrote.

use std::path::Path;

use serde_json::Value;

use crate::config::json5_text;
use crate::{Error, JsonObject, Result};

/// The arguments in a JSON or JSON5 object. `source` names the text in the error's issues.
pub fn parse_arguments(source: &str, text: &str) -> Result<JsonObject> {
    let error = match json5_text::parse(Path::new(source), text) {
        Ok(Value::Object(arguments)) => return Ok(arguments),
        Ok(_) => Error::invalid_input("The arguments are not a JSON object."),
        Err(cause) => {
            Error::invalid_input("The arguments are not JSON.").with_issues(cause.issues().to_vec())
        }
    };
    Err(error.with_hint(r#"Give one object, such as '{"path": "a.txt"}'."#))
}

#[cfg(test)]
mod tests {
    use super::parse_arguments;
    use crate::testing::assert_fails;

    #[test]
    fn takes_one_json5_object() {
        let arguments = parse_arguments("input", "{path: 'a.txt',}").unwrap();
        assert_eq!(arguments["path"], "a.txt");
        assert_fails(parse_arguments("input", "[1]"), "not a JSON object");

        let error = parse_arguments("input", "{\npath: }").unwrap_err();
        assert_eq!(error.issues()[0].line, Some(2));
    }
}
