//! A variable whose value a command prints, such as a password manager's.
//!
//! The command is a line of the state directory's `.env`. Its output exists only in memory, from
//! the moment that a server connects.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::known_secrets::KnownSecrets;
use super::template::is_variable_name;
use super::{ServerDefinition, Variables};
use crate::Secret;
use crate::base::sync::Guarded;

const KEY_PREFIX: &str = "OPENCLAW_MCP_SECRET_";
const KEY_SUFFIX: &str = "_COMMAND";
const FORMAT_VERSION: u32 = 1;
/// Instances that were started with an earlier output may still run, and print it.
const MAX_REMEMBERED_OUTPUTS: usize = 64;

#[derive(Serialize, Deserialize)]
struct StoredCommand {
    version: u32,
    command: Vec<String>,
}

/// The command that gives one variable its value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SecretCommand {
    /// The variable.
    pub name: String,
    /// The program and its arguments. Empty if the line is damaged, or is of a newer release.
    pub words: Vec<Secret>,
}

impl SecretCommand {
    /// The key in `.env` that holds the command for a variable.
    pub(crate) fn key_for(name: &str) -> String {
        format!("{KEY_PREFIX}{name}{KEY_SUFFIX}")
    }

    /// The value under that key.
    pub(crate) fn encode(words: &[String]) -> String {
        let stored = StoredCommand {
            version: FORMAT_VERSION,
            command: words.to_vec(),
        };
        // Without a single quote in it, the line can always be put in single quotes.
        json!(stored).to_string().replace('\'', "\\u0027")
    }

    /// `None` for an assignment of an ordinary variable.
    pub(crate) fn of_assignment(key: &str, value: &str) -> Option<Self> {
        let name = key.strip_prefix(KEY_PREFIX)?.strip_suffix(KEY_SUFFIX)?;
        let words = match serde_json::from_str::<StoredCommand>(value) {
            Ok(stored) if stored.version == FORMAT_VERSION => stored.command,
            _ => Vec::new(),
        };
        is_variable_name(name).then(|| Self {
            name: name.into(),
            words: words.into_iter().map(Secret::new).collect(),
        })
    }
}

/// The commands that one server needs, and what it takes to expand its entry with their outputs.
#[derive(Clone)]
pub(super) struct NeededCommands {
    pub commands: Vec<SecretCommand>,
    pub definition: ServerDefinition,
    pub variables: Arc<Variables>,
    /// Shared by all copies of the server, so that each hides what the commands have printed.
    pub outputs: Arc<SeenOutputs>,
}

impl PartialEq for NeededCommands {
    fn eq(&self, other: &Self) -> bool {
        self.commands == other.commands
    }
}

impl Eq for NeededCommands {}

impl fmt::Debug for NeededCommands {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.commands.fmt(f)
    }
}

/// What the latest runs have printed. It is kept only to be hidden, and is never used again.
#[derive(Default)]
pub(super) struct SeenOutputs {
    runs: Guarded<VecDeque<KnownSecrets>>,
}

impl SeenOutputs {
    pub(super) fn add(&self, outputs: &[Secret]) {
        let mut run = KnownSecrets::default();
        for output in outputs {
            run.add_secret(output.expose());
        }
        let mut runs = self.runs.lock();
        runs.retain(|earlier| *earlier != run);
        runs.push_front(run);
        runs.truncate(MAX_REMEMBERED_OUTPUTS);
    }

    pub(super) fn forms(&self) -> Vec<String> {
        let runs = self.runs.lock();
        runs.iter().flat_map(KnownSecrets::forms).collect()
    }

    pub(super) fn is_in(&self, text: &str) -> bool {
        self.runs.lock().iter().any(|run| run.has_certain_in(text))
    }

    pub(super) fn hide_in(&self, text: &str) -> String {
        let mut hidden = text.to_owned();
        for run in self.runs.lock().iter() {
            hidden = run.hide_in(&hidden);
        }
        hidden
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;

    use super::*;
    use crate::definition::dotenv;

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn any_command_reads_back(words in vec(r##"[a'`"#$\\n =\r\né]{0,8}"##, 1..4)) {
            let key = SecretCommand::key_for("A_COMMAND");
            let line = dotenv::assignment(&key, &SecretCommand::encode(&words)).unwrap();
            let (key, value) = &dotenv::parse(&line)[0];
            let command = SecretCommand::of_assignment(key, value).unwrap();
            assert_eq!(command.name, "A_COMMAND");
            assert_eq!(command.words, words.iter().map(Secret::new).collect::<Vec<_>>());
        }
    }
}
