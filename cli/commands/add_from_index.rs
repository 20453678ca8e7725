//! The questions of `add --from-index`: the values that a record needs, and whether to run it.

use std::collections::HashMap;

use inquire::{Confirm, InquireError, Password, Select, Text};
use openclaw_mcp_core::{Error, ErrorKind, IndexInput, IndexRecord, NewServer, Result};

use crate::output::{self, COMMAND, FAINT, STRONG};
use crate::terminal;

/// Says whose record it is, before anything is asked.
pub fn introduce(record: &IndexRecord) {
    let about = &record.about;
    let title = format!("{} {} ({})", about.id, about.version, record.source);
    output::remark(format_args!(
        "{} {}",
        output::styled(STRONG, &title),
        output::plain(&about.description)
    ));
    if let Some(repository) = &about.repository {
        output::remark(output::styled(FAINT, repository));
    }
}

/// Asks for the required values that were not given. Without a terminal they stay missing.
pub async fn ask_for_values(
    record: &IndexRecord,
    given: &mut HashMap<String, String>,
) -> Result<()> {
    if !terminal::has_person() {
        return Ok(());
    }
    for input in record.missing_values(given) {
        let name = input.name.clone();
        given.insert(name, ask(move || value_for(&input)).await?);
    }
    Ok(())
}

fn value_for(input: &IndexInput) -> Result<String, InquireError> {
    let prompt = format!("{}:", output::plain(&input.name));
    let help = match input.description.as_str() {
        "" => "The record does not describe it",
        description => description,
    };
    if !input.choices.is_empty() {
        let choices = input
            .choices
            .iter()
            .map(|choice| output::plain(choice))
            .collect();
        let chosen = Select::new(&prompt, choices)
            .with_help_message(help)
            .raw_prompt()?;
        Ok(input.choices[chosen.index].clone())
    } else if input.secret {
        Password::new(&prompt)
            .with_help_message(help)
            .without_confirmation()
            .prompt()
    } else {
        Text::new(&prompt).with_help_message(help).prompt()
    }
}

/// Shows what would run, with the notes about it, which are then not repeated after the save.
pub fn show(server: &mut NewServer) {
    for line in server.preview() {
        output::line(output::indented(&output::plain(&line), COMMAND, 2));
    }
    output::warn_of(&[], &std::mem::take(&mut server.notes));
}

/// Fails unless a person agrees.
pub async fn confirm() -> Result<()> {
    if !terminal::has_person() {
        let message = "Nothing was run or saved, as no terminal is there to ask at.";
        return Err(Error::new(ErrorKind::Forbidden, message)
            .with_hint("If you trust what is shown above, add --yes."));
    }
    let question = "Nobody has checked this server. Use it?";
    if ask(|| Confirm::new(question).with_default(false).prompt()).await? {
        Ok(())
    } else {
        Err(Error::new(
            ErrorKind::Forbidden,
            "Nothing was run or saved.",
        ))
    }
}

async fn ask<T: Send + 'static>(
    question: impl FnOnce() -> Result<T, InquireError> + Send + 'static,
) -> Result<T> {
    match tokio::task::spawn_blocking(question).await {
        Ok(Ok(answer)) => Ok(answer),
        // The person pressed Ctrl-C or Escape, or the terminal is gone.
        Ok(Err(_)) | Err(_) => Err(Error::new(
            ErrorKind::Cancelled,
            "Nothing was run or saved.",
        )),
    }
}
