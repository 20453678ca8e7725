//! Data goes to stdout and remarks to stderr. Colour honours `NO_COLOR`, and a closed pipe is no error.
//!
//! Text from users, servers or chats must pass through [`plain`], [`styled`] or [`table`], which defuse escapes.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};
use openclaw_mcp_adapters::system::files;
use openclaw_mcp_core::text::{printable, printable_line};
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

static STDOUT_FAULT: OnceLock<io::Error> = OnceLock::new();

fn note_outcome(written: io::Result<()>) {
    written
        .err()
        .filter(|cause| cause.kind() != io::ErrorKind::BrokenPipe)
        .map(|cause| STDOUT_FAULT.set(cause));
}

/// Fails if any output was lost, as on a full disk.
pub fn check_stdout() -> Result<(), Error> {
    STDOUT_FAULT.get().map_or(Ok(()), |cause| {
        Err(files::failure("write", "stdout".as_ref(), cause))
    })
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

/// Prints a line to stdout.
pub fn line(text: impl Display) {
    note_outcome(anstream::stdout().write_all(format!("{text}\n").as_bytes()));
}

/// Prints a line to stderr.
pub fn remark(text: impl Display) {
    let _ = anstream::stderr().write_all(format!("{text}\n").as_bytes());
}

pub fn warn(message: &str) {
    remark(format_args!(
        "{} {}",
        styled(CAUTION, "warning:"),
        printable(message)
    ));
}

/// Warns of each invalid value and each setting without effect.
pub fn warn_of(issues: &[ConfigIssue], warnings: &[String]) {
    issues
        .iter()
        .map(ToString::to_string)
        .chain(warnings.iter().cloned())
        .for_each(|text| warn(&text));
}

/// Prints, to stderr, what a person might run next.
pub fn suggest(lead: &str, command: &str) {
    remark(format_args!(
        "{} {}",
        styled(FAINT, lead),
        styled(COMMAND, command)
    ));
}

/// Untrusted text with each line indented.
pub fn indented(text: &str, style: Style, width: usize) -> String {
    text.lines()
        .map(|line| " ".repeat(width) + &styled(style, line))
        .collect::<Vec<_>>()
        .join("\n")
}

/// What is printed in place of a table when the registry is empty.
pub fn no_servers(path: &str) {
    line(format_args!("No MCP servers are saved in {}.", plain(path)));
    suggest(
        "Add one:",
        "openclaw-mcp add memory --command npx --arg -y --arg @modelcontextprotocol/server-memory",
    );
    suggest("Or bring those of another client:", "openclaw-mcp import");
}

/// Prints the text of a file to stdout. Its own format has escaped what a terminal would obey.
pub fn document(text: &str) {
    note_outcome(io::stdout().write_all(text.as_bytes()));
}

/// Prints indented JSON to stdout.
pub fn json(value: &impl Serialize) {
    let mut stdout = BufWriter::new(io::stdout().lock());
    let written = serde_json::to_writer_pretty(&mut stdout, value).map_err(io::Error::from);
    note_outcome(
        written
            .and_then(|()| writeln!(stdout))
            .and_then(|()| stdout.flush()),
    );
}

/// Aligned columns under a heading. The last column is not padded, so a long cell there costs no other row.
pub fn table<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [(Style, String); N]>,
) -> String {
    const WIDEST_PADDING: usize = 48;
    let heading = heading.map(|title| (FAINT, title.to_owned()));
    let rows: Vec<_> = [heading]
        .into_iter()
        .chain(rows)
        .map(|row| row.map(|(style, text)| (style, plain(&text))))
        .collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].1.width())
            .max()
            .unwrap_or(0)
            .min(WIDEST_PADDING)
    });
    let render = |row: &[(Style, String); N]| {
        let cells = row.iter().zip(widths).map(|((style, text), width)| {
            styled(*style, text) + &" ".repeat(width.saturating_sub(text.width()) + 2)
        });
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(render).collect::<Vec<_>>().join("\n")
}

/// 0 or 1, the only codes that OpenClaw's commands end with.
pub fn exit_code(is_success: bool) -> ExitCode {
    if is_success {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// A failure in the shape that OpenClaw prints under `--json`, with our kind and hint beside its fields.
pub fn failure_json(error: &Error) -> Value {
    let mut failure = json!({"ok": false, "error": {"type": "cli_error", "message": error.message(), "kind": error.kind()}});
    if let Some(hint) = error.hint() {
        failure["error"]["hint"] = hint.into();
    }
    if !error.issues().is_empty() {
        failure["issues"] = json!(error.issues());
    }
    failure
}

pub fn report_failure(error: &Error, as_json: bool) -> ExitCode {
    if as_json && STDOUT_FAULT.get().is_none() {
        json(&failure_json(error));
    } else {
        remark(format_args!(
            "{} {}",
            styled(BAD, "error:"),
            printable(&error.to_string())
        ));
        error.hint().inspect(|hint| {
            remark(format_args!(
                "{} {}",
                styled(COMMAND, "hint:"),
                printable(hint)
            ))
        });
    }
    if error.kind() == ErrorKind::Cancelled {
        INTERRUPTED.into()
    } else {
        ExitCode::FAILURE
    }
}

/// Prints help, the version, or what is wrong with the arguments.
pub fn report_usage(usage: &clap::Error, as_json: bool) -> ExitCode {
    if !usage.use_stderr() {
        let _ = usage.print();
        return ExitCode::SUCCESS;
    }
    // clap quotes the argument at fault, which may hold a secret.
    let text = openclaw_mcp_core::text::without_secrets(&usage.to_string());
    match text.strip_prefix("error: ") {
        Some(message) => report_failure(
            &Error::new(ErrorKind::InvalidInput, message.trim_end()),
            as_json,
        ),
        None => {
            remark(text.trim_end());
            ExitCode::FAILURE
        }
    }
}
