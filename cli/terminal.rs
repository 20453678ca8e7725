//! What happens only when a person is there: a spinner, progress, and a server's questions.

use std::io::{self, IsTerminal};
use std::time::Duration;

use async_trait::async_trait;
use indicatif::{ProgressBar, ProgressStyle};
use openclaw_mcp_core::display::excerpt;
use openclaw_mcp_core::{
    CallListener, Elicitation, ElicitationAnswer, JsonObject, Parameter, Progress, Result,
};

use crate::output::{self, CAUTION, FAINT, STRONG};
use crate::signals::interruptible;

pub fn has_person() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// A line on stderr that shows that work goes on. It is hidden unless that is a terminal, and gone once dropped.
#[derive(Clone)]
pub struct Spinner(ProgressBar);

impl Spinner {
    pub fn start(activity: &str) -> Self {
        // A spinner would overwrite log lines.
        if !io::stderr().is_terminal() || crate::logs::is_on() {
            return Self(ProgressBar::hidden());
        }
        let style = ProgressStyle::with_template("{spinner} {prefix} {wide_msg} {elapsed}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = ProgressBar::new_spinner()
            .with_style(style)
            .with_prefix(output::plain(activity));
        bar.enable_steady_tick(Duration::from_millis(100));
        Self(bar)
    }
}

/// Waits for work that starts servers. Ctrl-C ends it, and them.
pub async fn waiting<T>(activity: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
    let _spinner = Spinner::start(activity);
    interruptible(work).await
}

#[async_trait]
impl CallListener for Spinner {
    fn progressed(
        &self,
        Progress {
            progress,
            total,
            message,
            ..
        }: Progress,
    ) {
        let amount = total.map_or_else(
            || progress.to_string(),
            |total| format!("{progress}/{total}"),
        );
        self.0.set_message(format!(
            "{amount} {}",
            output::plain(&excerpt(&message.unwrap_or_default(), 200))
        ));
    }

    async fn elicit(&self, question: Elicitation) -> ElicitationAnswer {
        if !has_person() {
            output::warn(&format!(
                "The server's question was declined, as no terminal is there: {}",
                excerpt(&question.message, 500)
            ));
            return ElicitationAnswer::Decline;
        }
        let bar = self.0.clone();
        let answer = tokio::task::spawn_blocking(move || bar.suspend(|| ask(&question))).await;
        answer.ok().flatten().unwrap_or(ElicitationAnswer::Cancel)
    }
}

/// `None` if the input ends.
fn ask(question: &Elicitation) -> Option<ElicitationAnswer> {
    output::remark(format_args!(
        "{} {}",
        output::styled(CAUTION, "The server asks:"),
        output::styled(STRONG, &question.message)
    ));
    question
        .url
        .as_ref()
        .inspect(|url| output::suggest("It wants you to open", url));
    if !read_line("Go on? [y/N]")?.to_lowercase().starts_with('y') {
        return Some(ElicitationAnswer::Decline);
    }
    let mut content = JsonObject::new();
    for field in &question.fields {
        content.extend(ask_field(field)?.map(|value| (field.name.clone(), value)));
    }
    Some(ElicitationAnswer::Accept(content))
}

fn ask_field(field: &Parameter) -> Option<Option<serde_json::Value>> {
    if !field.description.is_empty() {
        output::remark(output::styled(FAINT, &field.description));
    }
    let default = field
        .default_value
        .as_ref()
        .map(|value| format!(" [{value}]"))
        .unwrap_or_default();
    loop {
        let text = read_line(&format!(
            "{} ({}){default}:",
            field.name,
            field.type_label()
        ))?;
        match field.parse(&text) {
            _ if text.is_empty() && (!field.required || field.default_value.is_some()) => {
                return Some(None);
            }
            _ if text.is_empty() => output::warn("This one is required."),
            Ok(value) => return Some(Some(value)),
            Err(mistake) => output::warn(mistake.message()),
        }
    }
}

fn read_line(prompt: &str) -> Option<String> {
    io::Write::write_all(
        &mut io::stderr(),
        format!("{} ", output::plain(prompt)).as_bytes(),
    )
    .ok()?;
    io::stdin()
        .lines()
        .next()?
        .ok()
        .map(|line| line.trim().to_owned())
}

/// Opens the page if a person is at a desktop. A browser within the terminal would take it over.
pub fn open_browser(url: String) {
    if has_person() && openclaw_mcp_adapters::process::has_desktop() {
        tokio::task::spawn_blocking(move || webbrowser::open(&url));
    }
}
