//! Prints data to stdout and remarks to stderr.
//!
//! Colour honours `NO_COLOR`, and a closed pipe is no error. Text from users, servers or chats must
//! pass through [`plain`], [`styled`] or [`table`], which escape what a terminal would obey.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anstyle::{AnsiColor, Style};
use openclaw_mcp_adapters::files;
use openclaw_mcp_adapters::process::is_closed_pipe;
pub use openclaw_mcp_core::display::timestamp;
use openclaw_mcp_core::display::{printable, printable_line, without_secrets};
use openclaw_mcp_core::{ConfigIssue, Error, ErrorKind};
use serde::Serialize;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const COMMAND: Style = AnsiColor::Cyan.on_default();

/// What a shell reports for a process that Ctrl-C ended.
const INTERRUPTED: u8 = 130;
/// A longer cell sticks out of its column, so that it does not widen every other row.
const MAX_COLUMN_WIDTH: usize = 48;
const COLUMN_GAP: usize = 2;

/// The first failure to write to stdout.
static STDOUT_FAILURE: OnceLock<io::Error> = OnceLock::new();
static IS_STDOUT_OPEN: AtomicBool = AtomicBool::new(true);

/// How a failure is printed.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    Json,
}

fn record_failure(written: io::Result<()>) {
    if written.is_err() {
        IS_STDOUT_OPEN.store(false, Ordering::Relaxed);
    }
    if let Err(cause) = written
        && !is_closed_pipe(&cause)
    {
        STDOUT_FAILURE.get_or_init(|| cause);
    }
}

/// False once a write has failed, as to a pipe whose reader has ended.
pub fn is_stdout_open() -> bool {
    IS_STDOUT_OPEN.load(Ordering::Relaxed)
}

/// Fails if any output was lost, as on a full disk.
pub fn check_stdout() -> Result<(), Error> {
    match STDOUT_FAILURE.get() {
        Some(cause) => Err(files::failure("write", Path::new("stdout"), cause)),
        None => Ok(()),
    }
}

/// Untrusted text, on one line.
pub fn plain(text: &str) -> String {
    printable_line(text).into_owned()
}

/// Untrusted text in a style. It may span lines.
pub fn styled(style: Style, text: &str) -> String {
    if text.is_empty() {
        String::new()
    } else {
        format!("{style}{}{style:#}", printable(text))
    }
}

/// Untrusted text with each line indented.
pub fn indented(text: &str, style: Style, width: usize) -> String {
    let lines: Vec<String> = text
        .lines()
        .map(|line| " ".repeat(width) + &styled(style, line))
        .collect();
    lines.join("\n")
}

/// A number with its noun: "1 tool", "2 tools".
pub fn counted(count: usize, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{plural}")
}

/// Prints a line to stdout.
pub fn line(text: impl Display) {
    record_failure(anstream::stdout().write_all(format!("{text}\n").as_bytes()));
}

/// Prints a line to stderr.
pub fn remark(text: impl Display) {
    crate::stderr::write(format!("{text}\n"));
}

fn labelled_remark(style: Style, label: &str, message: &str) {
    let label = styled(style, label);
    remark(format_args!("{label} {}", printable(message)));
}

/// Prints a warning to stderr.
pub fn warn(message: &str) {
    labelled_remark(CAUTION, "warning:", message);
}

/// Warns of each invalid value and each setting without effect.
pub fn warn_of(issues: &[ConfigIssue], warnings: &[String]) {
    for issue in issues {
        warn(&issue.to_string());
    }
    for warning in warnings {
        warn(warning);
    }
}

/// Prints, to stderr, what a person might run next.
pub fn suggest(lead: &str, command: &str) {
    let lead = styled(FAINT, lead);
    remark(format_args!("{lead} {}", styled(COMMAND, command)));
}

/// What is printed in place of a table when the registry is empty.
pub fn no_servers(path: &str) {
    line(format_args!("No MCP servers are saved in {}.", plain(path)));
    suggest(
        "Add one:",
        "openclaw-mcp add memory -- npx -y @modelcontextprotocol/server-memory",
    );
    suggest("Or bring those of another client:", "openclaw-mcp import");
}

/// Prints the text of a file to stdout. Its own format has escaped what a terminal would obey.
pub fn document(text: &str) {
    record_failure(io::stdout().write_all(text.as_bytes()));
}

/// Prints indented JSON to stdout.
pub fn json(value: &impl Serialize) {
    record_failure(write_json(value, BufWriter::new(io::stdout().lock())));
}

/// JSON itself escapes only the ASCII controls. This also escapes the others that a terminal obeys.
fn write_json(value: &impl Serialize, mut output: impl Write) -> io::Result<()> {
    let text = serde_json::to_string_pretty(value)?;
    let mut written = 0;
    for (index, character) in text.match_indices(|c: char| c > '~') {
        if printable(character) != character {
            output.write_all(&text.as_bytes()[written..index])?;
            for unit in character.encode_utf16() {
                write!(output, "\\u{unit:04x}")?;
            }
            written = index + character.len();
        }
    }
    writeln!(output, "{}", &text[written..])?;
    output.flush()
}

/// Aligned columns under a heading. The last column is not padded.
pub fn table<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [(Style, String); N]>,
) -> String {
    let mut all_rows = vec![heading.map(|title| (FAINT, plain(title)))];
    for row in rows {
        all_rows.push(row.map(|(style, text)| (style, plain(&text))));
    }

    let mut widths = [0; N];
    for row in &all_rows {
        for (width, (_, text)) in widths.iter_mut().zip(row) {
            *width = text.width().clamp(*width, MAX_COLUMN_WIDTH);
        }
    }

    let mut lines = Vec::new();
    for row in &all_rows {
        let mut line = String::new();
        for (width, (style, text)) in widths.iter().zip(row) {
            let padding = width.saturating_sub(text.width()) + COLUMN_GAP;
            line += &styled(*style, text);
            line += &" ".repeat(padding);
        }
        lines.push(line.trim_end().to_owned());
    }
    lines.join("\n")
}

/// 0 or 1, the only codes that OpenClaw's commands end with.
pub fn exit_code(is_success: bool) -> ExitCode {
    if is_success {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// A failure as OpenClaw prints it under `--json`, with our kind and hint beside its fields.
pub fn failure_json(error: &Error) -> Value {
    let mut failure = json!({
        "ok": false,
        "error": {"type": "cli_error", "message": error.message(), "kind": error.kind()},
    });
    if let Some(hint) = error.hint() {
        failure["error"]["hint"] = hint.into();
    }
    if !error.issues().is_empty() {
        failure["issues"] = json!(error.issues());
    }
    failure
}

/// Prints the error that ended a command, and gives the exit code for it.
pub fn report_failure(error: &Error, format: Format) -> ExitCode {
    let stdout_works = STDOUT_FAILURE.get().is_none();
    if format == Format::Json && stdout_works {
        json(&failure_json(error));
    } else {
        labelled_remark(BAD, "error:", &error.to_string());
        if let Some(hint) = error.hint() {
            labelled_remark(COMMAND, "hint:", hint);
        }
    }
    if error.kind() == ErrorKind::Cancelled {
        INTERRUPTED.into()
    } else {
        ExitCode::FAILURE
    }
}

/// Prints help, the version, or what is wrong with the arguments.
pub fn report_usage(usage: &clap::Error, format: Format) -> ExitCode {
    let was_asked_for = !usage.use_stderr();
    if was_asked_for {
        // Help is often piped into a pager that closes early.
        let _ = usage.print();
        return ExitCode::SUCCESS;
    }
    // clap quotes the argument at fault, which may hold a secret.
    let text = without_secrets(&usage.to_string());
    match text.strip_prefix("error: ") {
        Some(message) => {
            let error = Error::new(ErrorKind::InvalidInput, message.trim_end());
            report_failure(&error, format)
        }
        None => {
            remark(text.trim_end());
            ExitCode::FAILURE
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_escapes_what_a_terminal_would_obey_and_keeps_its_value() {
        let value = json!("é\u{1b}\u{7f}\u{9b}2J\u{202e}🦀");
        let mut printed = Vec::new();
        write_json(&value, &mut printed).unwrap();
        let printed = String::from_utf8(printed).unwrap();
        assert_eq!(printed, "\"é\\u001b\\u007f\\u009b2J\\u202e🦀\"\n");
        assert_eq!(serde_json::from_str::<Value>(&printed).unwrap(), value);
    }
}
