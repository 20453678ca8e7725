//! What happens only when a person is there: a spinner, progress, and a server's questions.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use async_trait::async_trait;
use indicatif::{ProgressBar, ProgressStyle};
use openclaw_mcp_adapters::process::has_desktop;
use openclaw_mcp_core::display::excerpt;
use openclaw_mcp_core::ports::{ApprovalAnswer, HeldCall};
use openclaw_mcp_core::{
    CallListener, Elicitation, ElicitationAnswer, JsonObject, Parameter, Progress, Result,
};
use serde_json::Value;

use crate::commands::approvals::suggest_answers;
use crate::logs;
use crate::output::{self, CAUTION, FAINT, STRONG};
use crate::signals::interruptible;

const TICK_INTERVAL: Duration = Duration::from_millis(100);
const MAX_PROGRESS_CHARACTERS: usize = 200;
const MAX_DECLINED_QUESTION_CHARACTERS: usize = 500;

/// Whether someone could see a question and answer it.
pub fn has_person() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// A line on stderr that shows that work goes on. It is gone once dropped.
#[derive(Clone)]
pub struct Spinner {
    bar: ProgressBar,
}

impl Spinner {
    /// The spinner is hidden unless stderr is a terminal, and whenever it would overwrite logs.
    pub fn start(activity: &str) -> Self {
        if !io::stderr().is_terminal() || logs::is_on() {
            let bar = ProgressBar::hidden();
            return Self { bar };
        }
        let style = ProgressStyle::with_template("{spinner} {prefix} {wide_msg} {elapsed}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = ProgressBar::new_spinner()
            .with_style(style)
            .with_prefix(output::plain(activity));
        bar.enable_steady_tick(TICK_INTERVAL);
        Self { bar }
    }
}

/// Shows a spinner during work that starts servers. Ctrl-C ends the work and the servers.
pub async fn waiting<T>(activity: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
    let _spinner = Spinner::start(activity);
    interruptible(work).await
}

#[async_trait]
impl CallListener for Spinner {
    fn progressed(&self, report: Progress) {
        let amount = match report.total {
            Some(total) => format!("{}/{total}", report.progress),
            None => report.progress.to_string(),
        };
        let message = report.message.unwrap_or_default();
        let message = output::plain(&excerpt(&message, MAX_PROGRESS_CHARACTERS));
        self.bar.set_message(format!("{amount} {message}"));
    }

    fn is_attended(&self) -> bool {
        has_person()
    }

    async fn elicit(&self, question: Elicitation) -> ElicitationAnswer {
        if !has_person() {
            output::warn(&format!(
                "The server's question was declined, as no terminal is there: {}",
                excerpt(&question.message, MAX_DECLINED_QUESTION_CHARACTERS)
            ));
            return ElicitationAnswer::Decline;
        }
        let bar = self.bar.clone();
        let asking = tokio::task::spawn_blocking(move || bar.suspend(|| ask(&question)));
        match asking.await {
            Ok(Ok(answer)) => answer,
            // The input ended, or the terminal is gone.
            Ok(Err(_)) | Err(_) => ElicitationAnswer::Cancel,
        }
    }

    async fn approve(&self, call: &HeldCall) -> Option<ApprovalAnswer> {
        // A suspended spinner would stay locked if the answer came from the chat.
        self.bar.finish_and_clear();
        if !has_person() {
            return HeldCallNotice.approve(call).await;
        }
        let call = call.clone();
        match tokio::task::spawn_blocking(move || confirm(&call)).await {
            Ok(Ok(answer)) => Some(answer),
            // The input ended, or the terminal is gone.
            Ok(Err(_)) | Err(_) => Some(ApprovalAnswer::Deny),
        }
    }
}

/// Asks nothing, and says on stderr how a held call can be answered.
pub struct HeldCallNotice;

#[async_trait]
impl CallListener for HeldCallNotice {
    async fn approve(&self, call: &HeldCall) -> Option<ApprovalAnswer> {
        output::warn(&format!(
            "A guard holds the call of \"{}\" for up to two minutes, until someone decides.",
            output::plain(&call.tool)
        ));
        suggest_answers(&call.id);
        None
    }
}

fn confirm(call: &HeldCall) -> io::Result<ApprovalAnswer> {
    // This is written at once, like the prompt, so that it comes whole and before the prompt.
    writeln!(io::stderr(), "A guard holds this call.\n{call}")?;
    match read_line("Run it? [y/N]")?.to_lowercase().as_str() {
        "y" | "yes" => Ok(ApprovalAnswer::Allow),
        _ => Ok(ApprovalAnswer::Deny),
    }
}

fn ask(question: &Elicitation) -> io::Result<ElicitationAnswer> {
    output::remark(format_args!(
        "{} {}",
        output::styled(CAUTION, "The server asks:"),
        output::styled(STRONG, &question.message)
    ));
    if let Some(url) = &question.url {
        output::suggest("It wants you to open", url);
    }
    if !read_line("Go on? [y/N]")?.starts_with(['y', 'Y']) {
        return Ok(ElicitationAnswer::Decline);
    }
    let mut content = JsonObject::new();
    for field in &question.fields {
        if let Some(value) = ask_field(field)? {
            content.insert(field.name.clone(), value);
        }
    }
    Ok(ElicitationAnswer::Accept(content))
}

/// Asks until the answer fits the field. `None` if the person leaves out a field that allows it.
fn ask_field(field: &Parameter) -> io::Result<Option<Value>> {
    if !field.description.is_empty() {
        output::remark(output::styled(FAINT, &field.description));
    }
    let label = format!("{} ({})", field.name, field.type_label());
    let prompt = match &field.default_value {
        Some(default) => format!("{label} [{default}]:"),
        None => format!("{label}:"),
    };
    let may_be_left_out = !field.required || field.default_value.is_some();
    loop {
        let text = read_line(&prompt)?;
        if text.is_empty() {
            if may_be_left_out {
                return Ok(None);
            }
            output::warn("This one is required.");
            continue;
        }
        match field.parse(&text) {
            Ok(value) => return Ok(Some(value)),
            Err(mistake) => output::warn(mistake.message()),
        }
    }
}

/// Fails if the input has ended.
fn read_line(prompt: &str) -> io::Result<String> {
    write!(io::stderr(), "{} ", output::plain(prompt))?;
    let mut line = String::new();
    if io::stdin().read_line(&mut line)? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(line.trim().to_owned())
}

/// Opens the page if a person is at a desktop. A text browser would take over the terminal.
pub fn open_browser(url: String) {
    if !has_person() || !has_desktop() {
        return;
    }
    tokio::task::spawn_blocking(move || {
        if let Err(cause) = webbrowser::open(&url) {
            // The error's text may quote the URL, which holds a secret.
            tracing::warn!(kind = ?cause.kind(), "cannot open a browser");
        }
    });
}
