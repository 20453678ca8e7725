//! Offers or hides one tool, with the smallest change to its server's filter.

use super::{Saved, ToolSelection};
use crate::connections::Runtime;
use crate::definition::{ToolFilter, glob_matches};
use crate::{OpenClawMcp, Result};

impl Runtime {
    /// Saves a filter that offers this tool, and treats the server's other tools as before.
    ///
    /// An `exclude` pattern that hid the tool is replaced by the other names that it matches now.
    pub async fn offer_tool(&self, server: &str, tool: &str) -> Result<Saved> {
        let tools = self.inspect(server).await?.tools;
        let mut filter = self.saved_filter(server).await?;
        let matches = |pattern: &str, name: &str| glob_matches(pattern.trim(), name);

        let removed_patterns: Vec<String> = filter
            .exclude
            .extract_if(.., |pattern| matches(pattern, tool))
            .collect();
        for other in tools {
            let was_hidden = removed_patterns
                .iter()
                .any(|pattern| matches(pattern, &other.name));
            if was_hidden && other.name != tool {
                filter.exclude.push(other.name);
            }
        }
        if !filter.allows(tool) {
            filter.include.push(tool.into());
        }

        let mut saved = self.save_filter(server, filter).await?;
        for pattern in removed_patterns {
            if pattern.contains('*') {
                saved.warnings.push(format!(
                    "{pattern} gave way to the names that it matches now, \
                     so it will not hide a new tool."
                ));
            }
        }
        Ok(saved)
    }

    /// Saves a filter that hides this tool, and treats the server's other tools as before.
    pub async fn hide_tool(&self, server: &str, tool: &str) -> Result<Saved> {
        let mut filter = self.saved_filter(server).await?;
        if filter.allows(tool) {
            filter.exclude.push(tool.into());
        }
        self.save_filter(server, filter).await
    }

    fn registry(&self) -> OpenClawMcp {
        OpenClawMcp {
            ports: self.context().ports.clone(),
        }
    }

    /// The filter as it is stored now, which may be newer than the runtime's.
    async fn saved_filter(&self, server: &str) -> Result<ToolFilter> {
        let config = self.registry().config().await?;
        Ok(config.server(server).await?.tool_filter.unwrap_or_default())
    }

    async fn save_filter(&self, server: &str, filter: ToolFilter) -> Result<Saved> {
        let selection = ToolSelection {
            include: Some(filter.include),
            exclude: Some(filter.exclude),
            ..ToolSelection::default()
        };
        let saved = self.registry().replace_filter(server, &selection).await?;
        self.reload().await?;
        Ok(saved)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::connections::Runtime;
    use crate::testing::World;

    const TOOLS: [&str; 3] = ["del_a", "del_b", "get"];

    async fn offered(runtime: &Runtime) -> [bool; 3] {
        let filter = runtime.saved_filter("s").await.unwrap();
        TOOLS.map(|tool| filter.allows(tool))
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
