//! Turns the names of servers and groups into the entries that they select.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde_json::Value;

use super::Config;
use crate::base::text::suggestion;
use crate::definition::ServerDefinition;
use crate::ports::RegistryAction;
use crate::{Error, ErrorKind, Result};

impl Config {
    /// The named servers, and then the members of the groups. With no name at all, every entry.
    ///
    /// An unknown server or group is an error. Disabled and invalid entries are selected too.
    pub(crate) fn selected_entries(
        &self,
        servers: &[String],
        groups: &[String],
    ) -> Result<Vec<(&str, &Value)>> {
        if servers.is_empty() && groups.is_empty() {
            return self.entries(None);
        }
        let mut names: Vec<&str> = servers.iter().map(String::as_str).collect();
        for group in groups {
            let members = self.group_members(group);
            if members.is_empty() {
                return Err(self.unknown_group(group));
            }
            names.extend(members);
        }
        let mut selected = IndexMap::new();
        for name in names {
            let (name, entry) = self.entry(name)?;
            selected.insert(name, entry);
        }
        Ok(selected.into_iter().collect())
    }

    /// The servers in a group, in file order.
    pub(crate) fn group_members(&self, group: &str) -> Vec<&str> {
        let mut members = Vec::new();
        for (name, entry) in self.servers() {
            if groups_of(entry).iter().any(|known| known == group.trim()) {
                members.push(name.as_str());
            }
        }
        members
    }

    fn unknown_group(&self, group: &str) -> Error {
        let known: BTreeSet<String> = self.servers().values().flat_map(groups_of).collect();
        let fallback = self.ports.hint(RegistryAction::JoinGroup);
        let hint = suggestion(group, known.iter().map(String::as_str), &fallback);
        let message = format!("No server is in the group \"{group}\".");
        Error::new(ErrorKind::NotFound, message).with_hint(hint)
    }
}

/// An entry whose groups cannot be read is in none. `list` and `doctor` say so.
fn groups_of(entry: &Value) -> Vec<String> {
    let groups = ServerDefinition::of_entry(entry).map(|definition| definition.groups());
    groups.and_then(Result::ok).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Probing;
    use crate::testing::{World, assert_fails, options};

    async fn selected(world: &World, servers: &[&str], groups: &[&str]) -> crate::Result<String> {
        let owned = |names: &[&str]| -> Vec<String> { names.iter().map(|&n| n.into()).collect() };
        let config = world.mcp().config().await?;
        let entries = config.selected_entries(&owned(servers), &owned(groups))?;
        Ok(entries.iter().map(|(name, _)| *name).collect())
    }

    #[tokio::test]
    async fn groups_add_to_the_named_servers_and_an_unknown_one_selects_nothing() {
        let world = World::with_servers(json!({
            "a": {"command": "x", "openclawMcp": {"groups": ["work", "home"]}},
            "b": {"command": "x", "openclawMcp": {"groups": ["work"]}},
            "c": {"command": "x", "openclawMcp": {"groups": "work"}},
        }));
        assert_eq!(selected(&world, &[], &[]).await.unwrap(), "abc");
        assert_eq!(selected(&world, &[], &["work"]).await.unwrap(), "ab");
        assert_eq!(
            selected(&world, &["c", "a"], &["home"]).await.unwrap(),
            "ca"
        );
        assert_fails(selected(&world, &["a"], &["wrok"]).await, "\"work\"?");
    }

    #[tokio::test]
    async fn a_runtime_follows_its_group_and_offers_nothing_once_that_is_empty() {
        let world = World::with_servers(json!({"a": {"command": "x"}, "b": {"command": "x"}}));
        world.servers.add("x", &["do"]);
        let mcp = world.mcp();
        let configure =
            async |name, patch| mcp.configure(name, &options(patch), Probing::Skip).await;
        let of_work = || options(json!({"groups": ["work"]}));
        assert_fails(mcp.runtime(of_work()).await, "No server is in the group");
        assert_fails(
            configure("a", json!({"group": ["x,y"]})).await,
            "group's name",
        );
        assert_fails(configure("a", json!({"ungroup": ["work"]})).await, "not in");

        configure("a", json!({"group": ["work"]})).await.unwrap();
        let runtime = mcp.runtime(of_work()).await.unwrap();
        assert_eq!(runtime.catalog().await.tools.len(), 1);

        configure("a", json!({"ungroup": ["work"]})).await.unwrap();
        runtime.reload().await.unwrap();
        assert!(runtime.catalog().await.tools.is_empty());
        assert_eq!(world.saved()["a"], json!({"command": "x"}));
    }
}
