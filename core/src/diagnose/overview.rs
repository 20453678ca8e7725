//! Every server with its state, its findings and the commands that concern it.

use std::collections::HashMap;

use serde::Serialize;

use crate::base::text::command_for;
use crate::definition::glob_matches;
use crate::{DoctorOptions, Finding, OpenClawMcp, Result, Saved, ServerStatus, ToolSelection};

/// The whole registry at a glance.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    /// Where it is kept.
    pub path: String,
    /// Changes when the `mcp` section does.
    pub revision: String,
    /// Whether MCP Apps are on.
    pub apps_enabled: bool,
    /// What concerns it as a whole.
    pub findings: Vec<Finding>,
    /// The servers, sorted by name.
    pub servers: Vec<OverviewRow>,
}

/// One server.
#[derive(Clone, Debug, Serialize)]
pub struct OverviewRow {
    /// How it would be reached.
    #[serde(flatten)]
    pub status: ServerStatus,
    /// What `doctor` says about it.
    pub findings: Vec<Finding>,
    /// Commands to copy.
    pub snippets: Vec<Snippet>,
}

/// A command that is safe to paste into a shell.
#[derive(Clone, Debug, Serialize)]
pub struct Snippet {
    /// What it does.
    pub label: &'static str,
    /// The command.
    pub command: String,
}

#[doc(hidden)]
impl OpenClawMcp {
    /// Starts and dials nothing.
    pub async fn overview(&self) -> Result<Overview> {
        let (config, status, health) = (
            self.config().await?,
            self.status().await?,
            self.doctor(&DoctorOptions::default()).await?,
        );
        let mut findings: HashMap<_, _> = health
            .servers
            .into_iter()
            .map(|server| (server.name, server.issues))
            .collect();
        let row = |status: ServerStatus| {
            let commands = [
                ("Check", "doctor", "--probe"),
                ("Inspect", "inspect", ""),
                ("Show", "show", ""),
            ]
            .into_iter()
            .chain(status.auth.as_ref().map(|_| ("Log in", "login", "")));
            let snippets = commands
                .map(|(label, command, flags)| Snippet {
                    label,
                    command: command_for(command, &status.name, flags),
                })
                .collect();
            OverviewRow {
                findings: findings.remove(&status.name).unwrap_or_default(),
                snippets,
                status,
            }
        };
        let servers = status.servers.into_iter().map(row).collect();
        Ok(Overview {
            path: status.path,
            revision: config.section_revision(),
            apps_enabled: config.has_apps(),
            findings: health.findings,
            servers,
        })
    }

    /// Changes the filter as little as it takes to offer or hide one tool. `all` are the server's tools.
    pub async fn offer_tool(
        &self,
        server: &str,
        tool: &str,
        is_offered: bool,
        all: &[String],
    ) -> Result<Saved> {
        let mut filter = self
            .config()
            .await?
            .server(server)
            .await?
            .tool_filter
            .unwrap_or_default();
        let mut hiding = Vec::new();
        if is_offered {
            // A pattern that hid it gives way to the other tools that it hid.
            hiding = filter
                .exclude
                .extract_if(.., |pattern| glob_matches(pattern.trim(), tool))
                .collect();
            filter.exclude.extend(
                all.iter()
                    .filter(|other| {
                        *other != tool
                            && hiding
                                .iter()
                                .any(|pattern| glob_matches(pattern.trim(), other))
                    })
                    .cloned(),
            );
        }
        if filter.allows(tool) != is_offered {
            if is_offered {
                &mut filter.include
            } else {
                &mut filter.exclude
            }
            .push(tool.into());
        }
        let selection = ToolSelection {
            include: Some(filter.include),
            exclude: Some(filter.exclude),
            clear: false,
        };
        let mut saved = self.select_tools(server, &selection).await?;
        saved.warnings.extend(hiding.iter().filter(|pattern| pattern.contains('*')).map(|pattern| {
            format!("{pattern} gave way to the names that it matches now, so it will not hide a new tool.")
        }));
        Ok(saved)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::testing::World;

    #[tokio::test]
    async fn a_checkbox_changes_what_is_offered_for_its_own_tool_alone() {
        let all = ["del_a", "del_b", "get"].map(String::from);
        for filter in [
            json!({}),
            json!({"exclude": ["del_*"]}),
            json!({"include": ["get"]}),
            json!({"include": ["*_a"], "exclude": ["*"]}),
        ] {
            for tool in &all {
                let world =
                    World::with_servers(json!({"s": {"command": "x", "toolFilter": filter}}));
                let offered = async || {
                    let server = world
                        .mcp()
                        .config()
                        .await
                        .unwrap()
                        .server("s")
                        .await
                        .unwrap();
                    all.clone().map(|name| server.allows_tool(&name))
                };
                let (mut expected, index) = (
                    offered().await,
                    all.iter().position(|name| name == tool).unwrap(),
                );
                expected[index] ^= true;
                world
                    .mcp()
                    .offer_tool("s", tool, expected[index], &all)
                    .await
                    .unwrap();
                assert_eq!(offered().await, expected, "{tool} in {filter}");
            }
        }
    }
}
