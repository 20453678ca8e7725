//! Offers or hides one tool, with the smallest change to its server's filter.

use super::Saved;
use crate::connections::{InspectedTool, Runtime};
use crate::definition::{ToolFilter, glob_matches};
use crate::{OpenClawMcp, Result};

impl Runtime {
    /// Saves a filter that offers this tool, and treats the server's other tools as before.
    ///
    /// An `exclude` pattern that hid the tool is replaced by the other names that it matches now.
    pub async fn offer_tool(&self, server: &str, tool: &str) -> Result<Saved> {
        let tools = self.inspect(server).await?.tools;
        self.change_filter(server, |filter| offer(filter, tool, &tools))
            .await
    }

    /// Saves a filter that hides this tool, and treats the server's other tools as before.
    pub async fn hide_tool(&self, server: &str, tool: &str) -> Result<Saved> {
        let hide = |filter: &mut ToolFilter| {
            if filter.allows(tool) || has_variable(filter) {
                filter.exclude.push(tool.into());
            }
            Vec::new()
        };
        self.change_filter(server, hide).await
    }

    async fn change_filter(
        &self,
        server: &str,
        change: impl Fn(&mut ToolFilter) -> Vec<String>,
    ) -> Result<Saved> {
        let registry = OpenClawMcp {
            ports: self.context().ports.clone(),
        };
        let saved = registry.change_filter(server, change).await?;
        self.reload().await?;
        Ok(saved)
    }
}

/// The filter is changed as authored, so what such a pattern matches is not known.
fn has_variable(filter: &ToolFilter) -> bool {
    let mut patterns = filter.include.iter().chain(&filter.exclude);
    patterns.any(|pattern| pattern.contains("${"))
}

/// Lets the tool through. Gives a warning for each pattern that had to go.
fn offer(filter: &mut ToolFilter, tool: &str, all_tools: &[InspectedTool]) -> Vec<String> {
    let matches = |pattern: &str, name: &str| glob_matches(pattern.trim(), name);
    let removed_patterns: Vec<String> = filter
        .exclude
        .extract_if(.., |pattern| matches(pattern, tool))
        .collect();
    for other in all_tools {
        let was_hidden = removed_patterns
            .iter()
            .any(|pattern| matches(pattern, &other.name));
        if was_hidden && other.name != tool {
            filter.exclude.push(other.name.clone());
        }
    }
    if !filter.allows(tool) {
        filter.include.push(tool.into());
    }

    let mut warnings = Vec::new();
    for pattern in removed_patterns {
        if pattern.contains('*') {
            warnings.push(format!(
                "{pattern} gave way to the names that it matches now, \
                 so it will not hide a new tool."
            ));
        }
    }
    if has_variable(filter) {
        warnings.push(format!("A variable in the filter may still hide {tool}."));
    }
    warnings
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::connections::Runtime;
    use crate::testing::World;

    const TOOLS: [&str; 3] = ["del_a", "del_b", "get"];

    async fn offered(runtime: &Runtime) -> [bool; 3] {
        let tools = runtime.inspect("s").await.unwrap().tools;
        TOOLS.map(|name| tools.iter().any(|tool| tool.name == name && tool.allowed))
    }

    #[tokio::test]
    async fn a_list_is_sorted_only_if_it_was() {
        for (before, after) in [
            (json!(["slow", "ask"]), json!(["slow", "ask", "get"])),
            (json!(["ask", "slow"]), json!(["ask", "get", "slow"])),
        ] {
            let server = json!({"command": "x", "toolFilter": {"exclude": before}});
            let world = World::with_servers(json!({"s": server}));
            let runtime = world.mcp().runtime(Default::default()).await.unwrap();
            runtime.hide_tool("s", "get").await.unwrap();
            assert_eq!(world.saved()["s"]["toolFilter"]["exclude"], after);
        }
    }

    #[tokio::test]
    async fn switching_a_tool_changes_what_is_offered_for_that_tool_alone() {
        for filter in [
            json!({}),
            json!({"exclude": ["del_*"]}),
            json!({"include": ["get"]}),
            json!({"include": ["*_a"], "exclude": ["*"]}),
        ] {
            for (index, tool) in TOOLS.into_iter().enumerate() {
                let server = json!({"command": "x", "toolFilter": filter});
                let world = World::with_servers(json!({"s": server}));
                world.servers.add("x", &TOOLS);
                let runtime = world.mcp().runtime(Default::default()).await.unwrap();

                let mut expected = offered(&runtime).await;
                if expected[index] {
                    runtime.hide_tool("s", tool).await.unwrap();
                } else {
                    runtime.offer_tool("s", tool).await.unwrap();
                }
                expected[index] = !expected[index];
                assert_eq!(offered(&runtime).await, expected, "{tool} in {filter}");
            }
        }
    }
}
