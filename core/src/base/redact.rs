//! Finds the secrets in URLs, argument lists and free text, so that they can be hidden, masked or
//! moved.

use std::ops::Range;

use url::Url;

/// Where a secret sits in a string.
pub(crate) type Span = Range<usize>;

pub(crate) const HIDDEN: &str = "***";

/// A name that ends in one of these words holds a secret.
const SECRET_WORDS: &[&str] = &[
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "pin",
    "pat",
    "auth",
    "authorization",
    "bearer",
    "cookie",
    "webhook",
    "cred",
    "creds",
    "credential",
    "credentials",
    "apikey",
];
/// A name that ends in one of these words and then `key` holds a secret.
const WORDS_BEFORE_KEY: &[&str] = &[
    "api",
    "secret",
    "access",
    "account",
    "client",
    "consumer",
    "license",
    "subscription",
    "private",
    "recovery",
    "signing",
    "encryption",
    "master",
    "session",
    "gateway",
    "service",
    "hook",
];
/// The parameters of a URL that hold a secret.
const SECRET_PARAMETERS: &[&str] = &[
    "token",
    "key",
    "api_key",
    "apikey",
    "x_api_key",
    "secret",
    "client_secret",
    "app_secret",
    "password",
    "pass",
    "passwd",
    "auth",
    "authorization",
    "jwt",
    "session",
    "code",
    "sig",
    "signature",
    "x_amz_signature",
    "private_key",
    "credential",
];
/// How the tokens of well-known services start.
const TOKEN_PREFIXES: &[&str] = &[
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "xoxa-",
    "xoxs-",
    "xapp-",
    "AKIA",
    "AIza",
    "ya29.",
    "eyJ",
    "npm_",
    "hf_",
    "gsk_",
    "pplx-",
    "tvly-",
    "ntn_",
    "lin_api_",
    "sbp_",
];
const SHORTEST_TOKEN: usize = 20;

/// The lower-case words of a flag, variable or header name, last first. `apiKey` is two words.
pub(crate) fn last_words(name: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(name.len());
    for c in name.chars() {
        if c.is_ascii_uppercase() && spaced.ends_with(|last: char| last.is_ascii_lowercase()) {
            spaced.push('-');
        }
        spaced.push(c);
    }
    spaced
        .rsplit(['-', '_', '.'])
        .take(3)
        .map(str::to_ascii_lowercase)
        .collect()
}

/// Whether a flag or variable of this name holds a secret.
pub(crate) fn is_secret_name(name: &str) -> bool {
    let words = last_words(name);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    match words[..] {
        // As in AWS_ACCESS_KEY_ID.
        ["id", "key", "access"] => true,
        ["key", before, ..] => WORDS_BEFORE_KEY.contains(&before),
        [last, ..] => SECRET_WORDS.contains(&last),
        [] => false,
    }
}

/// Whether an `env` or `headers` key holds a secret.
/// There, any `..._KEY` is likelier a secret than not.
pub(crate) fn is_secret_key(name: &str) -> bool {
    if is_secret_name(name) {
        return true;
    }
    // In API_KEY_2 and SECRET_KEY_BASE, the last word only says which one is meant.
    let is_qualifier =
        |word: &str| matches!(word, "base" | "value") || word.chars().all(|c| c.is_ascii_digit());
    let Some(last) = last_words(name)
        .into_iter()
        .find(|word| !is_qualifier(word))
    else {
        return false;
    };
    ["key", "pass", "pwd", "jwt", "dsn", "session", "signature"].contains(&last.as_str())
        || ["token", "secret", "password"]
            .iter()
            .any(|word| last.ends_with(word))
}

fn is_secret_parameter(name: &str) -> bool {
    let folded = name.to_ascii_lowercase().replace('-', "_");
    folded.ends_with("_token")
        || SECRET_PARAMETERS.contains(&folded.as_str())
        || is_secret_name(name)
}

fn is_token(word: &str) -> bool {
    word.len() >= SHORTEST_TOKEN
        && TOKEN_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
        && word.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
}

/// The span from `start` up to the first character that `ends` it.
fn span_until(text: &str, start: usize, ends: impl Fn(char) -> bool) -> Span {
    match text[start..].find(ends) {
        Some(length) => start..start + length,
        None => start..text.len(),
    }
}

/// Where a credential starts after an HTTP scheme such as `Bearer `, or 0 if there is none.
pub(crate) fn after_scheme(value: &str) -> usize {
    let is_scheme = |word: &str| {
        ["bearer", "basic", "token", "bot"]
            .iter()
            .any(|scheme| word.eq_ignore_ascii_case(scheme))
    };
    let first_word = span_until(value, 0, |c| !c.is_ascii_alphabetic());
    if is_scheme(&value[first_word.clone()]) && value[first_word.end..].starts_with(' ') {
        first_word.end + 1
    } else {
        0
    }
}

/// The secrets in any text, in order: URL users and passwords, secret parameters, values assigned
/// to secret names, bearer tokens, private keys, and tokens of well-known shapes.
pub(crate) fn spans_in_text(text: &str) -> Vec<Span> {
    let in_word = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let mut spans = Vec::new();
    let mut scanned = 0;
    while let Some(start) = text[scanned..].find(in_word).map(|at| scanned + at) {
        let word = span_until(text, start, |c| !in_word(c));
        if text[word.end..].starts_with("://") {
            spans.extend(user_and_password(text, word.end + 3));
        } else if let Some(key) = private_key(text, word.clone()) {
            spans.push(key);
        } else if is_token(&text[word.clone()]) {
            spans.push(word.clone());
        } else {
            spans.extend(value_named_by(text, word.clone()));
        }
        scanned = spans
            .last()
            .map_or(word.end, |last: &Span| last.end.max(word.end));
    }
    spans.retain(|span| !span.is_empty());
    spans
}

/// Where a private key starts that goes on after this line.
pub(crate) fn start_of_unfinished_private_key(line: &str) -> Option<usize> {
    let start = line.rfind("-----BEGIN")?;
    let rest = &line[start..];
    if rest.contains("PRIVATE KEY") && !ends_private_key(rest) {
        Some(start)
    } else {
        None
    }
}

/// Whether this line is the last of a private key.
pub(crate) fn ends_private_key(line: &str) -> bool {
    line.contains("-----END")
}

/// A PEM block, to its end or to the end of the text.
fn private_key(text: &str, word: Span) -> Option<Span> {
    const LABEL: &str = "PRIVATE KEY-----";
    /// The longest word, such as `ENCRYPTED`, between `BEGIN` and the label.
    const LONGEST_KIND: usize = 16;
    if !text[word.clone()].ends_with("-----BEGIN") {
        return None;
    }
    let rest = &text[word.end..];
    let body = (0..LONGEST_KIND).find_map(|kind| rest.get(kind..)?.strip_prefix(LABEL))?;
    let after_block = body.split_once(LABEL).map_or("", |(_, after)| after);
    Some(word.start..text.len() - after_block.len())
}

fn user_and_password(text: &str, start: usize) -> Vec<Span> {
    let authority = span_until(text, start, |c| "/?#\"".contains(c) || c.is_whitespace());
    let Some(end) = text[authority].rfind('@').map(|at| start + at) else {
        return Vec::new();
    };
    let user = span_until(&text[..end], start, |c| c == ':');
    let password = (user.end + 1).min(end)..end;
    vec![user, password]
}

/// The value that follows the word, if the word is the name of a secret.
fn value_named_by(text: &str, word: Span) -> Option<Span> {
    let name = &text[word.clone()];
    let rest = &text[word.end..];
    let is_url_parameter = text[..word.start].ends_with(['?', '&', '#']) && rest.starts_with('=');
    if is_url_parameter {
        let ends_value = |c: char| "&#\"".contains(c) || c.is_whitespace();
        return is_secret_parameter(name).then(|| span_until(text, word.end + 1, ends_value));
    }
    let value = assigned_text(name, rest)?;
    // A capital shows a variable, or a field of a connection string.
    let is_variable =
        rest.starts_with('=') && name.starts_with(char::is_uppercase) && name != "PWD";
    let is_secret = if is_variable {
        is_secret_key(name)
    } else {
        is_secret_name(name)
    };
    if !is_secret {
        return None;
    }
    let value = value.trim_start_matches([' ', '\\']);
    let quote = value.chars().next().filter(|c| matches!(c, '"' | '\''));
    let value = &value[quote.map_or(0, char::len_utf8)..];
    let ends_value = |c: char| match quote {
        Some(quote) => c == quote || c == '\n',
        None => c.is_whitespace() || "\"',;".contains(c),
    };
    let start = text.len() - value.len() + after_scheme(value);
    Some(span_until(text, start, ends_value))
}

/// The text after the sign or space by which `rest` gives the name a value.
/// `None` if it gives none.
fn assigned_text<'a>(name: &str, rest: &'a str) -> Option<&'a str> {
    // In `@scope/auth:latest` and `auth:8080` the colon assigns nothing.
    let is_header =
        name.contains(char::is_uppercase) || name.starts_with("x-") || name == "authorization";
    if rest.starts_with(':') && !rest.starts_with(": ") && !is_header {
        return None;
    }
    let after_name = rest
        .trim_start_matches(['"', '\'', '\\'])
        .trim_start_matches(' ');
    if let Some(assigned) = after_name.strip_prefix(['=', ':']) {
        return Some(assigned);
    }
    if name.starts_with("--") {
        return rest.strip_prefix(' ');
    }
    if name.eq_ignore_ascii_case("bearer") {
        return rest
            .strip_prefix(' ')
            .filter(|value| !starts_with_word_after_bearer(value));
    }
    None
}

/// Whether the text goes on as a sentence does, such as "Missing bearer token".
fn starts_with_word_after_bearer(text: &str) -> bool {
    let first_word = text.split(char::is_whitespace).next().unwrap_or_default();
    let first_word = first_word.trim_end_matches(['.', ',', ':', ';', '!', ')']);
    ["token", "tokens", "auth", "authentication", "scheme"]
        .iter()
        .any(|word| first_word.eq_ignore_ascii_case(word))
}

/// The secrets in each argument: the value of a secret flag, and whatever [`spans_in_text`] finds.
pub(crate) fn spans_in_arguments(args: &[&str]) -> Vec<Vec<Span>> {
    let is_secret_flag =
        |flag: &str| flag.starts_with("--") && !flag.starts_with("--no-") && is_secret_name(flag);
    let mut spans = Vec::new();
    let mut follows_secret_flag = false;
    for arg in args {
        if follows_secret_flag {
            spans.push(rest_from(arg, 0));
            follows_secret_flag = false;
            continue;
        }
        match arg.split_once('=') {
            Some((flag, _)) if is_secret_flag(flag) => spans.push(rest_from(arg, flag.len() + 1)),
            Some(_) => spans.push(spans_in_text(arg)),
            None => {
                spans.push(spans_in_text(arg));
                follows_secret_flag = is_secret_flag(arg);
            }
        }
    }
    spans
}

/// The secrets in one value of `env` or `headers`.
pub(crate) fn spans_in_pair(key: &str, value: &str) -> Vec<Span> {
    if is_secret_key(key) {
        rest_from(value, after_scheme(value))
    } else {
        spans_in_text(value)
    }
}

/// The span from `start` to the end, unless that is empty.
fn rest_from(text: &str, start: usize) -> Vec<Span> {
    let rest = start..text.len();
    if rest.is_empty() {
        Vec::new()
    } else {
        vec![rest]
    }
}

/// The text with each span replaced by what `replacement` makes of it.
pub(crate) fn replace_spans(
    text: &str,
    spans: &[Span],
    mut replacement: impl FnMut(&str) -> String,
) -> String {
    let mut replaced = String::with_capacity(text.len());
    let mut copied = 0;
    for span in spans {
        replaced += &text[copied..span.start];
        replaced += &replacement(&text[span.clone()]);
        copied = span.end;
    }
    replaced + &text[copied..]
}

/// Free text, such as a server's stderr, without what looks like a secret.
pub(crate) fn redact_text(text: &str) -> String {
    replace_spans(text, &spans_in_text(text), |_| HIDDEN.into())
}

/// A URL fit to show: as written if it has nothing to hide, and otherwise in its normal form.
pub(crate) fn redact_url(url: &str) -> String {
    // The normal form escapes spaces and quotes, which would end a secret early.
    let normal = Url::parse(url).map_or_else(|_| url.into(), String::from);
    let redacted = redact_text(&normal);
    if redacted == normal {
        url.into()
    } else {
        redacted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_lose_users_and_secret_parameters() {
        for (url, shown) in [
            (
                "https://alice:p@ss w@example.com/mcp",
                "https://***:***@example.com/mcp",
            ),
            ("https://tok@example.com", "https://***@example.com/"),
            (
                "https://h/?team=7&api_key=a&Access-Token=b&tokens=3#sig=c",
                "https://h/?team=7&api_key=***&Access-Token=***&tokens=3#sig=***",
            ),
            (
                "https://Example.com:443?q=a%20b",
                "https://Example.com:443?q=a%20b",
            ),
        ] {
            assert_eq!(redact_url(url), shown);
        }
    }

    #[test]
    fn arguments_lose_the_values_of_secret_flags() {
        let args = [
            "--token",
            "--a b",
            "--port",
            "80",
            "--DB_PASSWORD=c d",
            "--max-tokens=5",
            "--token-file",
            "/t",
            "--secret",
        ];
        let shown: Vec<_> = args
            .iter()
            .zip(spans_in_arguments(&args))
            .map(|(arg, spans)| replace_spans(arg, &spans, |_| HIDDEN.into()))
            .collect();
        assert_eq!(
            shown.join(" "),
            "--token *** --port 80 --DB_PASSWORD=*** --max-tokens=5 --token-file /t --secret"
        );
    }

    #[test]
    fn text_loses_assignments_and_token_shapes() {
        for (text, shown) in [
            (
                "run --api-key abc -e GH_TOKEN=def x",
                "run --api-key *** -e GH_TOKEN=*** x",
            ),
            (
                r#"{"accessToken": "a b", "n": 1}"#,
                r#"{"accessToken": "***", "n": 1}"#,
            ),
            (
                "key -----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY----- is bad",
                "key *** is bad",
            ),
            (
                "PGPASSWORD=a OPENAI_KEY_2=b;Pwd=c x-api-key:d key=e PWD=/f",
                "PGPASSWORD=*** OPENAI_KEY_2=***;Pwd=*** x-api-key:*** key=e PWD=/f",
            ),
            (
                "Authorization:Bearer abc, sent Bearer def",
                "Authorization:Bearer ***, sent Bearer ***",
            ),
            (
                "Missing bearer token. Bearer token.abc is wrong",
                "Missing bearer token. Bearer *** is wrong",
            ),
            (
                "postgres://app:pw@db/x ghp_0123456789abcdefghij.",
                "postgres://***:***@db/x ***",
            ),
            (
                "docker run acme/auth:latest sk-learn-model-server",
                "docker run acme/auth:latest sk-learn-model-server",
            ),
        ] {
            assert_eq!(redact_text(text), shown);
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn spans_are_ordered_and_whole(
            text in r#"(token|Bearer|--|://|[=:@?&# "'\\éx\n]){0,16}"#,
        ) {
            assert_eq!(replace_spans(&text, &spans_in_text(&text), str::to_owned), text);
        }
    }
}
