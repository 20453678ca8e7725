//! Finds the patterns of a tool filter that match none of a server's tools.

use super::ServerCatalog;
use super::utility::Utility;
use crate::base::text::closest;
use crate::definition::{ResolvedServer, glob_matches};

impl ServerCatalog {
    /// A sentence on each such pattern. It is often misspelt, and then hides nothing.
    pub(crate) fn unmatched_patterns(&self, server: &ResolvedServer) -> Vec<String> {
        let Some(filter) = &server.tool_filter else {
            return Vec::new();
        };
        let mut tools: Vec<&str> = self.tools.iter().map(|tool| tool.name.as_str()).collect();
        for utility in Utility::all_for(self) {
            tools.push(utility.name());
        }
        let mut remarks = Vec::new();
        for (list, patterns) in [("include", &filter.include), ("exclude", &filter.exclude)] {
            for pattern in patterns.iter().map(|pattern| pattern.trim()) {
                if pattern == "*" || tools.iter().any(|tool| glob_matches(pattern, tool)) {
                    continue;
                }
                let mut remark = format!("\"{pattern}\" in toolFilter.{list} matches no tool.");
                if let Some(near) = closest(pattern, tools.iter().copied()) {
                    remark += &format!(" Did you mean \"{near}\"?");
                }
                remarks.push(server.hide_own_secrets(&remark));
            }
        }
        remarks
    }
}
