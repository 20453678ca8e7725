//! Finds what a README leaves for its reader to fill in, such as `<YOUR_KEY>`.

use std::ops::Range;

const MAX_BLANK_BYTES: usize = 80;
const BRACKETS: [(&str, &str); 2] = [("<", ">"), ("{{", "}}")];
const EXAMPLE_PATHS: [&str; 5] = [
    "/path/to",
    "\\path\\to",
    "/users/username/",
    "\\users\\username\\",
    "/home/username/",
];

/// Where the first blank in the text is.
pub(super) fn find(text: &str) -> Option<Range<usize>> {
    let is_only_dots = matches!(text.trim(), "..." | "…" | "***");
    let lowercase = text.to_ascii_lowercase();
    let is_example_path = lowercase.starts_with("path/to/")
        || EXAMPLE_PATHS.iter().any(|path| lowercase.contains(path));
    in_brackets(text)
        .or_else(|| among_words(text))
        .or_else(|| cut_short(text))
        .or_else(|| (is_only_dots || is_example_path).then_some(0..text.len()))
}

/// What a blank is called when a value is given for it: `YOUR_KEY` for `<YOUR_KEY>`.
pub(super) fn name_of(blank: &str) -> &str {
    blank.trim_matches(['<', '>', '{', '}']).trim()
}

fn in_brackets(text: &str) -> Option<Range<usize>> {
    for (opening, closing) in BRACKETS {
        for (start, _) in text.match_indices(opening) {
            let rest = &text[start + opening.len()..];
            let is_inside = |c: char| c.is_alphanumeric() || " _-./:'".contains(c);
            let inner = &rest[..rest.find(|c| !is_inside(c)).unwrap_or(rest.len())];
            // A shell's `a <in >out` has a space before the second bracket.
            let is_redirection = opening == "<" && inner.trim() != inner;
            if rest[inner.len()..].starts_with(closing)
                && inner.contains(char::is_alphabetic)
                && inner.len() <= MAX_BLANK_BYTES
                && !is_redirection
            {
                return Some(start..start + opening.len() + inner.len() + closing.len());
            }
        }
    }
    None
}

fn among_words(text: &str) -> Option<Range<usize>> {
    let mut start = 0;
    for word in text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-') {
        let is_reference = text[..start].ends_with("${");
        if !is_reference && word.len() <= MAX_BLANK_BYTES && is_blank_word(word) {
            return Some(start..start + word.len());
        }
        start += word.len();
        start += text[start..].chars().next().map_or(0, char::len_utf8);
    }
    let lowercase = text.to_ascii_lowercase();
    let is_sentence = lowercase.starts_with("your ") && text.len() <= MAX_BLANK_BYTES;
    is_sentence.then_some(0..text.len())
}

/// The last word, if it is the start of a key with dots for the rest, as in `sk-...`.
fn cut_short(text: &str) -> Option<Range<usize>> {
    let word = text.rsplit([' ', '=']).next()?;
    let start = word.strip_suffix("...").or(word.strip_suffix('…'))?;
    let is_key = start
        .chars()
        .all(|c| c.is_alphanumeric() || "-_".contains(c));
    (is_key && word.len() <= MAX_BLANK_BYTES).then(|| text.len() - word.len()..text.len())
}

fn is_blank_word(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    let parts: Vec<&str> = word.split(['_', '-']).collect();
    match parts.as_slice() {
        // This is a flag.
        ["", ..] => false,
        ["changeme" | "replaceme"] | ["change" | "replace", "me" | "this" | "with", ..] => true,
        [_, .., "here"] => true,
        [.., last] if last.len() >= 3 && last.chars().all(|c| c == 'x') => true,
        [before_last @ .., _] => before_last.contains(&"your"),
        [] => false,
    }
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn tells_blanks_from_real_values() {
        for (text, blank) in [
            ("Bearer <YOUR_KEY>", Some("<YOUR_KEY>")),
            ("é<your api key>", Some("<your api key>")),
            ("https://h/mcp?key={{ API_KEY }}", Some("{{ API_KEY }}")),
            ("--token=sk-your-key", Some("sk-your-key")),
            ("é API_KEY_HERE", Some("API_KEY_HERE")),
            ("ghp_xxxxxxxx", Some("ghp_xxxxxxxx")),
            ("Your API key", Some("Your API key")),
            ("/path/to/files", Some("/path/to/files")),
            ("...", Some("...")),
            ("sk-ant-...", Some("sk-ant-...")),
            ("--key=ghp_…", Some("ghp_…")),
            ("Bearer ...", Some("...")),
            ("./...", None),
            ("${YOUR_KEY}", None),
            ("sort <in >out", None),
            ("Ann <ann@h.example>", None),
            ("--start-here", None),
            ("@scope/yourls-mcp", None),
            ("{\"a\":{\"b\":1}}", None),
        ] {
            assert_eq!(find(text).map(|range| &text[range]), blank, "{text}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn a_blank_is_a_whole_part_of_its_text(text in "(your|here|[<>{}$ _éx-]){0,12}") {
            if let Some(range) = find(&text) {
                assert!(text.get(range).is_some_and(|blank| !blank.is_empty()));
            }
        }
    }
}
