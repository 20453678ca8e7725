//! Which regular expressions JavaScript compiles in its Unicode mode, as the SDK's validator does.
//!
//! That mode is stricter than other languages. This finds the usual faults, and is no full parser.

use std::str::Chars;

/// The characters that may follow a backslash, besides `-` within a class.
const ESCAPABLE: &str = r"^$\.*+?()[]{}|/dDsSwWbBfnrtvcxupPk0123456789";

/// What a character or an escape stands for.
#[derive(Clone, Copy)]
enum Atom {
    Character(char),
    /// One character that is given by a code, such as `\n` or `\x41`.
    Encoded,
    /// Many characters, such as `\w`.
    Set,
}

pub(super) fn is_javascript_pattern(pattern: &str) -> bool {
    check(&mut pattern.chars()).is_some()
}

/// Like the functions below, it gives `None` at a fault.
fn check(rest: &mut Chars<'_>) -> Option<()> {
    let mut open_groups = 0_usize;
    let mut can_repeat = false;
    while let Some(character) = rest.next() {
        match character {
            '\\' => {
                read_escape(rest)?;
            }
            '[' => read_class(rest)?,
            ']' | '}' => return None,
            '(' => {
                open_groups += 1;
                if skip(rest, "?") && !rest.next().is_some_and(|kind| ":=!<".contains(kind)) {
                    return None;
                }
            }
            ')' => open_groups = open_groups.checked_sub(1)?,
            '*' | '+' | '?' | '{' => {
                if !can_repeat {
                    return None;
                }
                if character == '{' {
                    read_counts(rest)?;
                }
                skip(rest, "?");
            }
            _ => {}
        }
        can_repeat = !"(|^$*+?{".contains(character);
    }
    (open_groups == 0).then_some(())
}

/// Passes over the prefix, and tells whether it was there.
fn skip(rest: &mut Chars<'_>, prefix: &str) -> bool {
    let Some(after) = rest.as_str().strip_prefix(prefix) else {
        return false;
    };
    *rest = after.chars();
    true
}

fn read_to_closing_brace<'a>(rest: &mut Chars<'a>) -> Option<&'a str> {
    let (inside, after) = rest.as_str().split_once('}')?;
    *rest = after.chars();
    Some(inside)
}

/// Reads the rest of `{2}`, `{2,}` or `{2,5}`.
fn read_counts(rest: &mut Chars<'_>) -> Option<()> {
    let counts = read_to_closing_brace(rest)?;
    let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
    let least: u64 = least.parse().ok()?;
    (most.is_empty() || least <= most.parse().ok()?).then_some(())
}

/// Reads what follows a backslash.
fn read_escape(rest: &mut Chars<'_>) -> Option<Atom> {
    let escaped = rest.next().filter(|next| ESCAPABLE.contains(*next))?;
    let digits = match escaped {
        'd' | 'D' | 's' | 'S' | 'w' | 'W' => return Some(Atom::Set),
        'p' | 'P' if skip(rest, "{") => return read_to_closing_brace(rest).map(|_| Atom::Set),
        'p' | 'P' => return None,
        'u' if skip(rest, "{") => return read_to_closing_brace(rest).map(|_| Atom::Encoded),
        'u' => 4,
        'x' => 2,
        _ if escaped.is_alphanumeric() => 0,
        _ => return Some(Atom::Character(escaped)),
    };
    for _ in 0..digits {
        rest.next().filter(char::is_ascii_hexdigit)?;
    }
    Some(Atom::Encoded)
}

/// Reads what follows a `[`.
fn read_class(rest: &mut Chars<'_>) -> Option<()> {
    skip(rest, "^");
    while !skip(rest, "]") {
        let first = read_class_atom(rest)?;
        if rest.as_str().starts_with("-]") || !skip(rest, "-") {
            continue;
        }
        match (first, read_class_atom(rest)?) {
            (Atom::Set, _) | (_, Atom::Set) => return None,
            (Atom::Character(first), Atom::Character(last)) if first > last => return None,
            _ => {}
        }
    }
    Some(())
}

fn read_class_atom(rest: &mut Chars<'_>) -> Option<Atom> {
    if skip(rest, r"\-") {
        return Some(Atom::Character('-'));
    }
    match rest.next()? {
        '\\' => read_escape(rest),
        character => Some(Atom::Character(character)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_patterns_pass_and_those_of_other_languages_do_not() {
        for pattern in [
            r"^[\w.-]+?@\p{L}{2,}$",
            r"(?<year>\d{4})(?<!0)|[^\x00-\x1f\u{10}-z-]*",
            r"[-a-z\-\]]?\{\}",
        ] {
            assert!(is_javascript_pattern(pattern), "{pattern}");
        }
        for pattern in [
            r"[\w-.]", "[z-a]", "*.txt", "a++", "a{,3}", "a{3,2}", "{name}", r"\pL", r"\x1",
            "(?i)a",
        ] {
            assert!(!is_javascript_pattern(pattern), "{pattern}");
        }
    }
}
