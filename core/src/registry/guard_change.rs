//! A change to a server's guards. It adds to them, and takes nothing away unless it says so.

use serde::Deserialize;

use crate::definition::{Guards, ServerDefinition};
use crate::ports::Locations;
use crate::{Error, ErrorKind, Result};

/// How many patterns, readable paths and writable paths a server may have, each.
const MAX_ITEMS: usize = 256;

/// The guards to add to a server.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct GuardChange {
    /// First removes all guards, damaged ones too. With `pin`, the present pin stays.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub clear: bool,
    /// Holds the calls of the tools that match one of these `*` patterns.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub ask: Vec<String>,
    /// Holds the calls of every tool that is annotated neither as read-only nor as non-destructive.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub ask_destructive: bool,
    /// Also asks in the owner's chat.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub ask_in_chat: bool,
    /// Connects and records what the server offers, unless it is pinned already.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub pin: bool,
    /// Confines the server's process. Each of the next three implies it.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub sandbox: bool,
    /// Paths that it may read.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub allow_read: Vec<String>,
    /// Paths that it may read and write.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub allow_write: Vec<String>,
    /// Closes the network to it.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub no_network: bool,
}

impl GuardChange {
    /// The guards of a definition after this change, with the pin that it has so far.
    pub(super) fn applied_to(
        &self,
        definition: &ServerDefinition,
        locations: &Locations,
    ) -> Result<Guards> {
        let mut guards = Guards::default();
        if !self.clear {
            guards = definition.guards()?;
        } else if self.pin {
            guards.pin = definition.guards().ok().and_then(|old| old.pin);
        }
        add(&mut guards.ask, &self.ask, "pattern", str::to_owned)?;
        guards.ask_destructive |= self.ask_destructive;
        guards.ask_in_chat |= self.ask_in_chat;
        if self.ask_in_chat && guards.ask.is_empty() && !guards.ask_destructive {
            let message = "No call is held, so there would be nothing to ask in a chat.";
            return Err(
                Error::invalid_input(message).with_hint("Also say which tools to ask about.")
            );
        }
        if !self.needs_sandbox() {
            return Ok(guards);
        }
        if definition.text("command").is_none() {
            let message = "Only a server that runs as a command here can have a sandbox.";
            return Err(Error::invalid_input(message));
        }
        // The server may be started from any directory later.
        let absolute = |path: &str| {
            if path.starts_with("${") {
                path.to_owned()
            } else {
                locations.absolute(path).display().to_string()
            }
        };
        let sandbox = guards.sandbox.get_or_insert_default();
        add(&mut sandbox.allow_read, &self.allow_read, "path", absolute)?;
        add(
            &mut sandbox.allow_write,
            &self.allow_write,
            "path",
            absolute,
        )?;
        sandbox.no_network |= self.no_network;
        Ok(guards)
    }

    fn needs_sandbox(&self) -> bool {
        self.sandbox
            || self.no_network
            || !self.allow_read.is_empty()
            || !self.allow_write.is_empty()
    }
}

/// Appends what the list does not have yet, in the form in which it is saved.
fn add(
    list: &mut Vec<String>,
    items: &[String],
    noun: &str,
    saved_form: impl Fn(&str) -> String,
) -> Result<()> {
    for item in items {
        if item.trim().is_empty() {
            return Err(Error::invalid_input(format!("A {noun} is empty.")));
        }
        let item = saved_form(item.trim());
        if list.contains(&item) {
            continue;
        }
        if list.len() >= MAX_ITEMS {
            let message = format!("A guard has a limit of {MAX_ITEMS} {noun}s.");
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        list.push(item);
    }
    Ok(())
}
