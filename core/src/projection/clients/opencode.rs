//! OpenCode. It can only be imported from.

use std::collections::BTreeSet;
use std::path::PathBuf;

use async_trait::async_trait;

use crate::base::error::Result;
use crate::ports::Host;
use crate::projection::folders::{Folders, with_jsonc};
use crate::projection::import::placeholders::{Placeholder, Style};
use crate::projection::import::sources::{ConfigFile, Sources};
use crate::projection::profile::{Profile, TimeoutMeaning};

pub(super) struct Opencode;

#[async_trait]
impl Profile for Opencode {
    fn files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        with_jsonc(&[
            folders.xdg_config.join("opencode/opencode.json"),
            folders.project.join("opencode.json"),
        ])
    }

    fn section(&self) -> &'static [&'static str] {
        &["mcp"]
    }

    fn placeholder_at<'t>(&self, text: &'t str) -> Option<Placeholder<'t>> {
        if text.starts_with("{env:") || text.starts_with("{file:") {
            Placeholder::braced(text, "{", Style::Editor)
        } else {
            None
        }
    }

    /// OpenCode's timeout limits the listing of tools while a server starts.
    fn timeout_meaning(&self) -> TimeoutMeaning {
        TimeoutMeaning::Connection
    }

    fn merges_repeated_entries(&self) -> bool {
        true
    }

    /// The top-level `tools` turns tools off by patterns that match `<server>_<tool>`.
    async fn read_extras(
        &self,
        _host: &dyn Host,
        file: &ConfigFile,
        sources: &mut Sources,
    ) -> Result<()> {
        let Some(tools) = file.document["tools"].as_object() else {
            return Ok(());
        };
        for (pattern, is_on) in tools {
            if is_on.as_bool() != Some(false) {
                continue;
            }
            for (name, source) in &mut sources.servers {
                let hidden = patterns_after(pattern, &format!("{name}_"));
                source.hidden_tools.extend(hidden);
            }
        }
        Ok(())
    }
}

/// The patterns for what may follow `prefix` in a text that `pattern` matches.
///
/// OpenClaw has no `?`, so that is widened to `*`.
fn patterns_after(pattern: &str, prefix: &str) -> Vec<String> {
    let mut rests = BTreeSet::from([pattern]);
    for character in prefix.chars() {
        let mut next = BTreeSet::new();
        for rest in rests {
            // A star may take this character, and more after it.
            if rest.starts_with('*') {
                next.insert(rest);
            }
            if let Some(after) = rest.trim_start_matches('*').strip_prefix([character, '?']) {
                next.insert(after);
            }
        }
        rests = next;
    }
    rests
        .into_iter()
        .filter(|rest| !rest.is_empty())
        .map(|rest| rest.replace('?', "*"))
        .collect()
}
