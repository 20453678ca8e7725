//! The only way to change the state directory's `.env` file.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::Attempts;
use crate::definition::template::is_variable_name;
use crate::definition::variables::{MAX_DOTENV_BYTES, state_dotenv};
use crate::definition::{Variables, dotenv};
use crate::ports::{Host, PathKind, Ports};
use crate::{Error, ErrorKind, Result};

/// Saves what `change` makes of the file. Its other lines stay as they are.
///
/// If another writer was faster, `change` runs again on a fresh copy. Nothing is written if nothing
/// changes.
pub(crate) async fn edit_dotenv<T>(
    ports: &Ports,
    mut change: impl FnMut(&mut DotenvFile) -> Result<T>,
) -> Result<T> {
    let host = &*ports.host;
    let path = state_dotenv(host.locations());
    check_dotenv_is_file(host).await?;
    let mut attempts = Attempts::default();
    loop {
        let stored = host.read_text(&path, MAX_DOTENV_BYTES).await?;
        let old_text = stored.as_deref().unwrap_or("");
        let mut file = DotenvFile::of(old_text);
        let outcome = change(&mut file)?;
        if file.new_lines.is_empty() {
            return Ok(outcome);
        }
        let new_text = file.applied_to(old_text)?;
        match host
            .revise_private(&path, stored.as_deref(), &new_text)
            .await
        {
            Ok(()) => return Ok(outcome),
            Err(error) => attempts.pause_after(error, &*ports.clock).await?,
        }
    }
}

/// Fails unless the state directory's `.env` is a regular file, or is missing.
///
/// Password managers serve it as a pipe. Reading that may block, and a write would replace it.
pub(crate) async fn check_dotenv_is_file(host: &dyn Host) -> Result<()> {
    let path = state_dotenv(host.locations());
    if matches!(
        host.path_kind(&path).await,
        PathKind::File | PathKind::Missing
    ) {
        return Ok(());
    }
    let message = format!(
        "{} is not a regular file, so nothing was changed.",
        path.display()
    );
    let hint = "Add each secret to the program that provides it, \
                and write ${NAME} in its place in the config.";
    Err(Error::new(ErrorKind::InvalidConfig, message).with_hint(hint))
}

/// A name for the variable that is to hold a server's secret.
pub(crate) fn secret_variable(server: &str, key: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let stem = format!("MCP_{server}_{key}")
        .replace(|c: char| !c.is_ascii_alphanumeric(), "_")
        .to_ascii_uppercase();
    let mut name = stem.clone();
    let mut number = 1;
    while is_taken(&name) {
        number += 1;
        name = format!("{stem}_{number}");
    }
    name
}

/// The variables of the file, while they are changed.
pub(crate) struct DotenvFile {
    values: HashMap<String, String>,
    /// The new line of each changed variable, or `None` for a removed one.
    new_lines: IndexMap<String, Option<String>>,
}

impl DotenvFile {
    fn of(text: &str) -> Self {
        Self {
            values: dotenv::parse(text).into_iter().collect(),
            new_lines: IndexMap::new(),
        }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    /// Fails for a name that `${NAME}` cannot refer to, and for a value that no line can hold.
    pub(crate) fn set(&mut self, name: &str, value: &str) -> Result<()> {
        if !is_variable_name(name) {
            let message = "A variable's name has capitals, digits and _, and starts with no digit.";
            return Err(Error::invalid_input(message));
        }
        if self.get(name) == Some(value) {
            return Ok(());
        }
        let Some(line) = dotenv::assignment(name, value) else {
            let message = format!("A .env file cannot hold the value of {name}.");
            let hint = "It ends with a backslash, or has every kind of quote. \
                        Set the variable in the environment instead.";
            return Err(Error::invalid_input(message).with_hint(hint));
        };
        self.values.insert(name.into(), value.into());
        self.new_lines.insert(name.into(), Some(line));
        Ok(())
    }

    /// Stores a server's secret under a name that has no other value anywhere, and gives that name.
    pub(crate) fn store_secret(
        &mut self,
        elsewhere: &Variables,
        server: &str,
        key: &str,
        secret: &str,
    ) -> Result<String> {
        let holds_another_value = |name: &str| {
            self.get(name).is_some_and(|value| value != secret)
                || elsewhere.get(name).is_some_and(|value| value != secret)
                || elsewhere.command_for(name).is_some()
        };
        let name = secret_variable(server, key, holds_another_value);
        self.set(&name, secret)?;
        Ok(name)
    }

    /// Says whether the file had the variable.
    pub(crate) fn remove(&mut self, name: &str) -> bool {
        let was_there = self.values.remove(name).is_some();
        if was_there {
            self.new_lines.insert(name.into(), None);
        }
        was_there
    }

    fn applied_to(&self, old_text: &str) -> Result<String> {
        let text = dotenv::rewrite(old_text, &self.new_lines);
        if text.len() as u64 > MAX_DOTENV_BYTES {
            let message = "The change would take the .env file past its limit of 1 MiB.";
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        if Self::of(&text).values != self.values {
            let message = "The .env file has an unclosed quote, so nothing was changed.";
            let hint = "Close the quote in the .env file of the state directory.";
            return Err(Error::new(ErrorKind::InvalidConfig, message).with_hint(hint));
        }
        Ok(text)
    }
}

#[cfg(test)]
mod tests {
    use super::edit_dotenv;
    use crate::testing::{World, assert_fails};

    const PATH: &str = "/home/user/.openclaw/.env";

    #[tokio::test]
    async fn only_the_lines_of_the_changed_variables_change() {
        let world = World::default();
        let old = "\u{feff}# mine\r\nA=1\r\nB=\"two\r\nlines\"\r\nexport A = 2 # why\r\nC=3";
        world.host.set_file(PATH, old);
        let ports = world.ports();
        let edit = edit_dotenv(&ports, |file| {
            file.set("A", "new")?;
            file.set("D", "4")?;
            Ok((file.remove("B"), file.remove("NONE")))
        });
        assert_eq!(edit.await.unwrap(), (true, false));
        let new = "\u{feff}# mine\r\nexport A='new' # why\r\nC=3\r\nD='4'\r\n";
        assert_eq!(world.host.file(PATH).unwrap(), new);
        assert_eq!(world.host.file(format!("{PATH}.bak")), None);
    }

    #[tokio::test(start_paused = true)]
    async fn what_another_writer_added_meanwhile_stays() {
        let world = World::default();
        let ports = world.ports();
        let edit = edit_dotenv(&ports, |file| {
            world.host.set_file(PATH, "OTHER=1\n");
            file.set("OURS", "2")
        });
        edit.await.unwrap();
        assert_eq!(world.host.file(PATH).unwrap(), "OTHER=1\nOURS='2'\n");
    }

    #[tokio::test]
    async fn a_line_that_would_not_read_back_is_refused() {
        let world = World::default();
        world.host.set_file(PATH, "OPEN='x\n");
        let ports = world.ports();
        let set = async |name, value| edit_dotenv(&ports, |file| file.set(name, value)).await;
        assert_fails(set("A\nB", "1").await, "variable's name");
        assert_fails(set("A", "x\\").await, "cannot hold");
        assert_fails(set("A", "#").await, "unclosed quote");
        assert_eq!(world.host.file(PATH).unwrap(), "OPEN='x\n");
    }
}
