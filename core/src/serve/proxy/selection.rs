//! Decides which servers a proxy offers.

use super::ProxyOptions;
use crate::config::Config;
use crate::definition::ServerDefinition;
use crate::ports::ProxyAction;
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Selection {
    /// Keys of `mcp.servers`. Empty means all that are enabled.
    pub servers: Vec<String>,
    /// A sentence on each selected server that is left out for now.
    pub warnings: Vec<String>,
}

/// The names are written in a client's config, which outlives edits of the registry. So a server
/// that is disabled or gone is only left out. It is an error if no name is saved at all.
pub(super) fn select(config: &Config, options: &ProxyOptions) -> Result<Selection> {
    let mut selection = Selection::default();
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
        && let Some(error) = unknown.into_iter().next()
    {
        return Err(error);
    }
    if options.no_prefix {
        select_only_one(config, &mut selection.servers)?;
    }
    Ok(selection)
}

/// The one server is fixed now, so that adding a second cannot make names clash.
fn select_only_one(config: &Config, servers: &mut Vec<String>) -> Result<()> {
    if servers.is_empty() {
        let enabled = config.enabled_servers(&[]);
        servers.extend(enabled.into_iter().map(|(name, _)| name));
    }
    let count = servers.len();
    if count == 1 {
        return Ok(());
    }
    let message = format!("Names without a prefix need exactly one server, and there are {count}.");
    let hint = config.ports.hint(ProxyAction::ChooseOneServer);
    Err(Error::invalid_input(message).with_hint(hint))
}
