//! `.env` files in the dialect of Node's dotenv, which OpenClaw reads. Rust's dotenv crates speak another: they
//! expand `$NAME` and refuse unquoted spaces, which would change stored secrets.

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
    let mut lines = QUOTES
        .iter()
        .map(|quote| format!("{name}={quote}{value}{quote}\n"));
    lines.find(|line| {
        matches!(&parse(line)[..], [(_, read)] if read == value) && !value.ends_with('\\')
    })
}

fn skip_blanks(text: &str) -> &str {
    text.trim_start_matches([' ', '\t'])
}

fn name(line: &str) -> Option<(&str, &str)> {
    let line = skip_blanks(line);
    let line = line.strip_prefix("export ").map_or(line, skip_blanks);
    let (name, rest) =
        line.split_at(line.find(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c))?);
    let value = skip_blanks(rest)
        .strip_prefix('=')
        .or_else(|| rest.strip_prefix(": "))?;
    (!name.is_empty()).then_some((name, skip_blanks(value)))
}

fn quoted(text: &str) -> Option<(String, &str)> {
    let quote = text.chars().next().filter(|c| QUOTES.contains(c))?;
    let body = &text[1..];
    let (close, _) = body
        .match_indices(quote)
        .find(|(at, _)| !body[..*at].ends_with('\\'))?;
    let after = skip_blanks(&body[close + 1..]);
    (after.is_empty() || after.starts_with(['\n', '#']))
        .then(|| (unescape(&body[..close], quote), after))
}

fn unquoted(text: &str) -> (String, &str) {
    let (value, after) = text.split_at(text.find(['\n', '#']).unwrap_or(text.len()));
    let value = value.trim();
    let within = |quote: &char| {
        Some(unescape(
            value.strip_prefix(*quote)?.strip_suffix(*quote)?,
            *quote,
        ))
    };
    (
        QUOTES
            .iter()
            .find_map(within)
            .unwrap_or_else(|| value.into()),
        after,
    )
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
        let text = "# c\r\nA=dot env # c\r\nexport B = 'x#$y'\nC=\"1\\n2\"\nD=`two\nlines`\nnoise\nE: colon\nF=\nG='open";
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
                assert_eq!(read, [("A".into(), "1".into()), ("B".into(), value), ("C".into(), "3".into())]);
            }
        }
    }
}
