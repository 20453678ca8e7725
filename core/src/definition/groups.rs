//! The groups that a server is in.

use super::ServerDefinition;
use crate::{Error, Result};

const GROUPS_KEY: &str = "groups";
const MAX_GROUP_CHARACTERS: usize = 64;

impl ServerDefinition {
    /// The names of the groups that the server is in.
    pub fn groups(&self) -> Result<Vec<String>> {
        let groups: Option<Vec<String>> = self.own_setting(GROUPS_KEY)?;
        let trimmed = groups.iter().flatten().map(|group| group.trim().into());
        Ok(trimmed.collect())
    }

    /// Takes the server out of some groups, and then puts it in others.
    pub(crate) fn change_groups(&mut self, leave: &[String], join: &[String]) -> Result<()> {
        if leave.is_empty() && join.is_empty() {
            return Ok(());
        }
        let mut groups = self.groups()?;
        for group in leave {
            let group = group.trim();
            if !groups.iter().any(|known| known == group) {
                let message = format!("The server is not in the group \"{group}\".");
                let hint = match groups.as_slice() {
                    [] => "It is in no group.".into(),
                    _ => format!("It is in {}.", groups.join(", ")),
                };
                return Err(Error::invalid_input(message).with_hint(hint));
            }
            groups.retain(|known| known != group);
        }
        for group in join {
            let group = group_name(group)?;
            if !groups.contains(&group) {
                groups.push(group);
            }
        }
        let setting = (!groups.is_empty()).then(|| groups.into());
        self.set_own_setting(GROUPS_KEY, setting);
        Ok(())
    }
}

/// A group's name is written in other programs' command lines, in a list with commas.
fn group_name(text: &str) -> Result<String> {
    let name = text.trim();
    let is_valid = name.starts_with(char::is_alphanumeric)
        && name.chars().count() <= MAX_GROUP_CHARACTERS
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || " _-.".contains(c));
    if !is_valid {
        return Err(Error::invalid_input(format!(
            "A group's name starts with a letter or digit, and has up to {MAX_GROUP_CHARACTERS} \
             letters, digits, spaces, dots, _ and -."
        )));
    }
    Ok(name.into())
}
