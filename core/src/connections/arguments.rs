//! Reads a tool's arguments from text that a person wrote.

use std::path::Path;

use serde_json::Value;

use crate::config::json5_text;
use crate::{Error, JsonObject, Result};

/// The arguments in a JSON or JSON5 object. `source` names the text in the error's issues.
pub fn parse_arguments(source: &str, text: &str) -> Result<JsonObject> {
    let error = match json5_text::parse(Path::new(source), text) {
        Ok(Value::Object(_)) if json5_text::has_huge_integer(text) => {
            let message =
                "An argument has an integer of more than 64 bits, which would be rounded.";
            return Err(Error::invalid_input(message));
        }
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

    #[test]
    fn an_integer_is_never_rounded() {
        let largest = parse_arguments("input", "{n: 18446744073709551615}").unwrap();
        assert_eq!(largest["n"], u64::MAX);
        let as_text = parse_arguments("input", "{n: '18446744073709551616'}").unwrap();
        assert_eq!(as_text["n"], "18446744073709551616");
        for text in [
            "{n: 18446744073709551616}",
            "{n: [-9223372036854775809,]}",
            "{n: 0x10000000000000000}",
        ] {
            assert_fails(parse_arguments("input", text), "more than 64 bits");
        }
    }
}
