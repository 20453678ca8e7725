//! The fields of a form that hold one item a line: variables, headers and lists.

use serde_json::Value;

use crate::definition::dotenv::{self, BadLine};
use crate::{Error, ErrorKind, Result};

const MAX_TEXT_BYTES: usize = 256 << 10;

/// Names with their values, in the order in which they were typed.
pub(super) type Pairs = Vec<(String, String)>;

/// Reads lines as a `.env` file has them. Fails for one that would be skipped or cut short.
pub fn parse_variables(text: &str) -> Result<Vec<(String, String)>> {
    // The errors quote no line, since it may hold a secret.
    dotenv::parse_strictly(within_limit(text)?).map_err(|bad_line| match bad_line {
        BadLine::NoAssignment(line) => Error::invalid_input(format!(
            "Line {line} of the variables is not of the form KEY=VALUE."
        )),
        BadLine::CutShort(line) => {
            let message = format!("Line {line} of the variables has a # that would end its value.");
            Error::invalid_input(message).with_hint("Put the value in quotes.")
        }
    })
}

/// Reads one header a line, as `Name: value` or `Name=value`.
pub fn parse_headers(text: &str) -> Result<Vec<(String, String)>> {
    let mut headers = Vec::new();
    for (number, line) in (1..).zip(within_limit(text)?.lines()) {
        match line.split_once([':', '=']) {
            Some((name, value)) if !name.trim().is_empty() => {
                headers.push((name.trim().into(), value.trim().into()));
            }
            None if line.trim().is_empty() => {}
            _ => {
                let message =
                    format!("Line {number} of the headers is not of the form Name: value.");
                return Err(Error::invalid_input(message));
            }
        }
    }
    Ok(headers)
}

fn within_limit(text: &str) -> Result<&str> {
    if text.len() > MAX_TEXT_BYTES {
        let limit = MAX_TEXT_BYTES >> 10;
        let message = format!("A field is past its limit of {limit} KiB.");
        return Err(Error::new(ErrorKind::LimitExceeded, message));
    }
    Ok(text.trim_start_matches('\u{feff}'))
}

/// A line for each variable. One that no line can hold is left out, so a form leaves it alone.
pub(super) fn variables_text(variables: &[(&str, String)]) -> String {
    let mut text = String::new();
    for (name, value) in variables {
        // A quote in a bare value could pair up with one on a later line.
        let has_quote = value.contains(['\'', '"', '`']);
        let bare = (!has_quote).then(|| format!("{name}={value}\n"));
        let lines = [bare, dotenv::assignment(name, value)];
        let reads_back = |line: &String| is_only_pair(parse_variables(line), name, value);
        text.extend(lines.into_iter().flatten().find(reads_back));
    }
    text
}

/// Like [`variables_text`], for headers.
pub(super) fn headers_text(headers: &[(&str, String)]) -> String {
    let mut text = String::new();
    for (name, value) in headers {
        let line = format!("{name}: {value}\n");
        if is_only_pair(parse_headers(&line), name, value) {
            text += &line;
        }
    }
    text
}

fn is_only_pair(read: Result<Pairs>, name: &str, value: &str) -> bool {
    read.is_ok_and(|pairs| pairs == [(name.to_owned(), value.to_owned())])
}

/// One item a line, without the spaces around it. A line that is a JSON string is read as that.
pub(super) fn parse_list(text: &str) -> Result<Vec<String>> {
    let mut items = Vec::new();
    for line in within_limit(text)?.lines().map(str::trim) {
        if !line.is_empty() {
            items.push(serde_json::from_str(line).unwrap_or_else(|_| line.to_owned()));
        }
    }
    Ok(items)
}

/// A line for each item. It is a JSON string if the item would not be read back otherwise.
pub(super) fn list_text(items: &[impl AsRef<str>]) -> String {
    let mut text = String::new();
    for item in items.iter().map(AsRef::as_ref) {
        // A browser turns a lone carriage return into a line break.
        let is_plain = !item.contains('\r') && parse_list(item).is_ok_and(|read| read == [item]);
        if is_plain {
            text += item;
        } else {
            text += &Value::from(item).to_string();
        }
        text.push('\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::assert_fails;

    #[test]
    fn variables_are_read_as_in_a_dotenv_file_and_none_is_lost() {
        let read =
            parse_variables("# mine\r\nexport A=\"b c\" # why\r\n\r\nB='x\ny'\nC=d=e").unwrap();
        let expected = [("A", "b c"), ("B", "x\ny"), ("C", "d=e")];
        assert_eq!(
            read,
            expected.map(|(name, value)| (name.into(), value.into()))
        );
        assert_fails(
            parse_variables("A=1\ns3cret"),
            "Line 2 of the variables is not",
        );
        assert_fails(
            parse_variables("A=s3#cret"),
            "Line 1 of the variables has a #",
        );
        assert_fails(parse_variables(&"A=1\n".repeat(70_000)), "limit of 256 KiB");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn any_list_is_read_back(items in prop::collection::vec("[a\"\\\\ \n\r]{0,5}", 0..4)) {
            prop_assert_eq!(parse_list(&list_text(&items)).unwrap(), items);
        }

        #[test]
        fn the_text_of_variables_holds_only_their_own_values(
            first in "[a'\"#= \n]{0,5}",
            second in "[a'\"#= \n]{0,5}",
        ) {
            let variables = [("A", first), ("B", second)];
            for (name, value) in parse_variables(&variables_text(&variables)).unwrap() {
                prop_assert!(variables.contains(&(name.as_str(), value)));
            }
        }
    }
}
