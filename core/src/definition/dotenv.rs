//! `.env` files in the dialect of Node's dotenv, which OpenClaw reads. Rust's dotenv crates speak
//! another: they expand `$NAME` and refuse unquoted spaces, which would change stored secrets.

const QUOTES: [char; 3] = ['\'', '`', '"'];

/// The assignments in a file, in order. Lines that are none are skipped.
pub(crate) fn parse(text: &str) -> Vec<(String, String)> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut assignments = Vec::new();
    let mut rest = text.as_str();
    while !rest.is_empty() {
        if let Some((name, after_name)) = name(rest) {
            let (value, after_value) = quoted(after_name).unwrap_or_else(|| unquoted(after_name));
            assignments.push((name.to_owned(), value));
            rest = after_value;
        }
        rest = rest.split_once('\n').map_or("", |(_, next)| next);
    }
    assignments
}

/// The line that assigns the value, unless no quoting can hold it.
pub(crate) fn assignment(name: &str, value: &str) -> Option<String> {
    // A final backslash would escape the closing quote.
    if value.ends_with('\\') {
        return None;
    }
    let reads_back = |line: &String| matches!(&parse(line)[..], [(_, read)] if read == value);
    QUOTES
        .iter()
        .map(|quote| format!("{name}={quote}{value}{quote}\n"))
        .find(reads_back)
}

fn skip_blanks(text: &str) -> &str {
    text.trim_start_matches([' ', '\t'])
}

/// The name that a line assigns to, and the text from its value on.
fn name(line: &str) -> Option<(&str, &str)> {
    let line = skip_blanks(line);
    let line = line.strip_prefix("export ").map_or(line, skip_blanks);
    let name_length = line.find(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c))?;
    let (name, rest) = line.split_at(name_length);
    if name.is_empty() {
        return None;
    }
    let value = skip_blanks(rest)
        .strip_prefix('=')
        .or_else(|| rest.strip_prefix(": "))?;
    Some((name, skip_blanks(value)))
}

/// A value in quotes, which may span lines, and the text after it.
fn quoted(text: &str) -> Option<(String, &str)> {
    let quote = text.chars().next().filter(|c| QUOTES.contains(c))?;
    let body = &text[1..];
    let (close, _) = body
        .match_indices(quote)
        .find(|(at, _)| !body[..*at].ends_with('\\'))?;
    let after = skip_blanks(&body[close + 1..]);
    let ends_line = after.is_empty() || after.starts_with(['\n', '#']);
    ends_line.then(|| (unescape(&body[..close], quote), after))
}

/// A value that ends with its line or at a comment, and the text after it.
fn unquoted(text: &str) -> (String, &str) {
    let length = text.find(['\n', '#']).unwrap_or(text.len());
    let (value, after) = text.split_at(length);
    let value = value.trim();
    // Node's dotenv strips outer quotes even where the same quote is inside too.
    for quote in QUOTES {
        if let Some(inner) = value
            .strip_prefix(quote)
            .and_then(|rest| rest.strip_suffix(quote))
        {
            return (unescape(inner, quote), after);
        }
    }
    (value.into(), after)
}

fn unescape(value: &str, quote: char) -> String {
    if quote == '"' {
        value.replace("\\n", "\n").replace("\\r", "\r")
    } else {
        value.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_dialect_of_node() {
        let text = concat!(
            "# c\r\n",
            "A=dot env # c\r\n",
            "export B = 'x#$y'\n",
            "C=\"1\\n2\"\n",
            "D=`two\nlines`\n",
            "noise\n",
            "E: colon\n",
            "F=\n",
            "G='open"
        );
        let expected = [
            ("A", "dot env"),
            ("B", "x#$y"),
            ("C", "1\n2"),
            ("D", "two\nlines"),
            ("E", "colon"),
            ("F", ""),
            ("G", "'open"),
        ];
        assert_eq!(
            parse(text),
            expected.map(|(name, value)| (name.to_owned(), value.to_owned()))
        );
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn a_written_line_reads_back_among_others(value in r##"[a'`"#$\\n =\né]{0,8}"##) {
            if let Some(line) = assignment("B", &value) {
                let read = parse(&format!("A='1'\n{line}C='3'\n"));
                let expected = [("A", "1"), ("B", value.as_str()), ("C", "3")];
                assert_eq!(read, expected.map(|(name, value)| (name.into(), value.into())));
            }
        }
    }
}
