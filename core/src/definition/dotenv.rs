//! `.env` files in the dialect of Node's dotenv, which OpenClaw reads. Rust's dotenv crates speak
//! another: they expand `$NAME` and refuse unquoted spaces, which would change stored secrets.

use std::collections::HashMap;
use std::ops::Range;

use indexmap::IndexMap;

const QUOTES: [char; 3] = ['\'', '`', '"'];

/// One assignment in a file.
struct Assignment {
    name: String,
    value: String,
    /// The indexes of the lines that it takes.
    lines: Range<usize>,
    /// What follows the value on its last line: a comment, or nothing.
    comment: String,
}

/// The assignments in a file, in order. Lines that are none are skipped.
pub(crate) fn parse(text: &str) -> Vec<(String, String)> {
    assignments(text)
        .into_iter()
        .map(|assignment| (assignment.name, assignment.value))
        .collect()
}

/// A line that [`parse`] would skip, or read only in part. It is counted from 1.
pub(crate) enum BadLine {
    NoAssignment(usize),
    /// A `#` in the middle of its value starts a comment.
    CutShort(usize),
}

/// Like [`parse`], for lines that a person has just typed and can still correct.
pub(crate) fn parse_strictly(text: &str) -> Result<Vec<(String, String)>, BadLine> {
    let mut unread = lines_with_ends(text);
    let mut pairs = Vec::new();
    for assignment in assignments(text) {
        let last_line = unread
            .get(assignment.lines.end - 1)
            .unwrap_or(&"")
            .trim_end();
        let comment = assignment.comment.trim_end();
        if !comment.is_empty()
            && let Some(before) = last_line.strip_suffix(comment)
            && !before.ends_with([' ', '\t'])
            && !before.ends_with(QUOTES)
        {
            return Err(BadLine::CutShort(assignment.lines.end));
        }
        if let Some(lines) = unread.get_mut(assignment.lines) {
            lines.fill("");
        }
        pairs.push((assignment.name, assignment.value));
    }
    let has_content = |line: &&str| !line.trim().is_empty() && !line.trim().starts_with('#');
    match unread.iter().position(has_content) {
        Some(index) => Err(BadLine::NoAssignment(index + 1)),
        None => Ok(pairs),
    }
}

fn assignments(text: &str) -> Vec<Assignment> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut assignments = Vec::new();
    let mut rest = text.as_str();
    let mut line = 0;
    while !rest.is_empty() {
        if let Some((name, after_name)) = name(rest) {
            let (value, after_value) = quoted(after_name).unwrap_or_else(|| unquoted(after_name));
            let first_line = line;
            line += rest[..rest.len() - after_value.len()].matches('\n').count();
            assignments.push(Assignment {
                name: name.into(),
                value,
                lines: first_line..line + 1,
                comment: after_value.lines().next().unwrap_or("").into(),
            });
            rest = after_value;
        }
        rest = rest.split_once('\n').map_or("", |(_, next)| next);
        line += 1;
    }
    assignments
}

/// The text with a new [`assignment`] for each of these names, or with none for `None`.
///
/// A new line takes the place of the name's last assignment, or else goes to the end.
pub(crate) fn rewrite(text: &str, new_lines: &IndexMap<String, Option<String>>) -> String {
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let old_lines = lines_with_ends(text);
    let mut lines: Vec<String> = old_lines.iter().map(|&line| line.into()).collect();
    let mut last_assignments = HashMap::new();
    for old in assignments(text) {
        if new_lines.contains_key(&old.name) {
            for line in lines.iter_mut().take(old.lines.end).skip(old.lines.start) {
                line.clear();
            }
            last_assignments.insert(old.name.clone(), old);
        }
    }

    let mut appended = String::new();
    for (name, new_line) in new_lines {
        let Some(new_line) = new_line else {
            continue;
        };
        let Some(old) = last_assignments.get(name) else {
            appended += &new_line.replace('\n', line_end);
            continue;
        };
        let is_exported = skip_blanks(old_lines[old.lines.start]).starts_with("export ");
        let export = if is_exported { "export " } else { "" };
        let line = format!("{export}{} {}", new_line.trim_end(), old.comment);
        lines[old.lines.start] = format!("{}\n", line.trim_end()).replace('\n', line_end);
    }

    let mut text = lines.concat();
    if !appended.is_empty() && !text.is_empty() && !text.ends_with(['\n', '\r']) {
        text += line_end;
    }
    text + &appended
}

/// Each line with its end, which is CRLF, LF or a lone CR.
fn lines_with_ends(text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut start = 0;
    for (at, _) in text.match_indices(['\r', '\n']) {
        if !text[at..].starts_with("\r\n") {
            lines.push(&text[start..=at]);
            start = at + 1;
        }
    }
    lines.push(&text[start..]);
    lines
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
