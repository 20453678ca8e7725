//! Decides which servers a proxy offers.

use super::ProxyOptions;
use crate::config::Config;
use crate::definition::ServerDefinition;
use crate::ports::ProxyAction;
use crate::{Error, Result, RuntimeOptions};

#[derive(Default)]
pub(super) struct Selection {
    /// Keys of `mcp.servers`. With no groups either, all that are enabled are meant.
    pub servers: Vec<String>,
    pub groups: Vec<String>,
    /// A sentence on each selected server that is left out for now.
    pub warnings: Vec<String>,
}

/// The names are written in a client's config, which outlives edits of the registry. So a server
/// that is disabled or gone is only left out. It is an error if no name is saved at all.
pub(super) fn select(config: &Config, options: &ProxyOptions) -> Result<Selection> {
    let mut selection = Selection::default();
    config.selected_entries(&[], &options.groups)?;
    selection.groups = options.groups.clone();
    let mut unknown = Vec::new();
    for name in &options.servers {
        match config.entry(name) {
            Ok((name, entry)) => {
                selection.servers.push(name.into());
                let definition = ServerDefinition::of_entry(entry);
                if definition.is_some_and(|definition| !definition.is_enabled()) {
                    let error = config.disabled_error(name);
                    selection.warnings.push(error.with_advice());
                } else if let Err(error) = config.resolve_saved(name, entry) {
                    selection.warnings.push(error.with_advice());
                }
            }
            Err(error) => {
                selection.servers.push(name.clone());
                selection.warnings.push(error.with_advice());
                unknown.push(error);
            }
        }
    }
    if unknown.len() == options.servers.len()
        && options.groups.is_empty()
        && let Some(error) = unknown.into_iter().next()
    {
        return Err(error);
    }
    if options.no_prefix {
        select_only_one(config, &mut selection)?;
    }
    Ok(selection)
}

/// The one server is fixed now, so that adding a second cannot make names clash.
fn select_only_one(config: &Config, selection: &mut Selection) -> Result<()> {
    if selection.servers.is_empty() || !selection.groups.is_empty() {
        let options = RuntimeOptions {
            servers: std::mem::take(&mut selection.servers),
            groups: std::mem::take(&mut selection.groups),
            ..RuntimeOptions::default()
        };
        let enabled = config.enabled_servers_for(&options);
        selection.servers = enabled.into_iter().map(|(name, _)| name).collect();
    }
    let count = selection.servers.len();
    if count == 1 {
        return Ok(());
    }
    let message = format!("Names without a prefix need exactly one server, and there are {count}.");
    let hint = config.ports.hint(ProxyAction::ChooseOneServer);
    Err(Error::invalid_input(message).with_hint(hint))
}
