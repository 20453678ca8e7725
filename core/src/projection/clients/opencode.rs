//! OpenCode.

use std::path::PathBuf;

use async_trait::async_trait;
use serde_json::{Value, json};

use crate::base::error::Result;
use crate::ports::Host;
use crate::projection::Omission;
use crate::projection::folders::{Folders, with_jsonc};
use crate::projection::import::patterns::patterns_after;
use crate::projection::import::placeholders::{Placeholder, Style};
use crate::projection::import::sources::{ConfigFile, Sources};
use crate::projection::json_entry::{self, Shape};
use crate::projection::portable::{Link, Portable, Setting};
use crate::projection::profile::{Export, Profile, TimeoutMeaning};
use crate::projection::writer::Writer;

pub(super) struct Opencode;

#[async_trait]
impl Profile for Opencode {
    /// OpenCode uses `~/.config` on every system.
    async fn user_files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        let mut files = with_jsonc(&[folders.xdg_config.join("opencode/opencode.json")]);
        files.extend(folders.named_by("OPENCODE_CONFIG"));
        files
    }

    fn project_files(&self) -> &'static [&'static str] {
        &["opencode.json", "opencode.jsonc"]
    }

    fn section(&self) -> &'static [&'static str] {
        &["mcp"]
    }

    fn export(&self) -> Option<Export> {
        Some(Export::Translated(write_entry))
    }

    fn reference(&self, variable: &str) -> Option<String> {
        Some(format!("{{env:{variable}}}"))
    }

    fn would_expand(&self, text: &str) -> bool {
        text.contains("{env:") || text.contains("{file:")
    }

    fn typical_words(&self) -> &'static [&'static str] {
        &["environment", "local", "remote"]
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

    /// The top-level `tools` and `permission` turn tools off by patterns of `<server>_<tool>`.
    async fn read_extras(
        &self,
        _host: &dyn Host,
        file: &ConfigFile,
        sources: &mut Sources,
    ) -> Result<()> {
        let rules = ["tools", "permission"].map(|key| file.document[key].as_object());
        for (pattern, setting) in rules.into_iter().flatten().flatten() {
            if *setting != false && *setting != "deny" {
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

fn write_entry(server: &Portable, writer: &mut Writer<'_>) -> Result<Value, Omission> {
    let shape = Shape {
        has_type: false,
        has_cwd: true,
        url_key: "url",
        streamable_type: None,
    };
    let usual = json_entry::write(&server.link, shape, writer)?;
    let mut entry = match &server.link {
        Link::Stdio { .. } => {
            let mut command = vec![&usual["command"]];
            command.extend(usual["args"].as_array().into_iter().flatten());
            json!({"type": "local", "command": command, "environment": usual["env"], "cwd": usual["cwd"]})
        }
        Link::Http { .. } => {
            json!({"type": "remote", "url": usual["url"], "headers": usual["headers"]})
        }
    };
    entry["timeout"] = json!(server.connection_timeout_ms);
    let lacking = [
        Setting::RequestTimeout,
        Setting::ParallelCalls,
        Setting::ToolFilter,
    ];
    writer.note_unsupported(server, &lacking);
    Ok(entry)
}
