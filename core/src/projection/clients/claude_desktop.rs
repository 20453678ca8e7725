//! Claude Desktop. Its file holds only stdio servers, and it expands no variables.

use std::path::PathBuf;

use serde_json::Value;

use crate::projection::Omission;
use crate::projection::folders::Folders;
use crate::projection::json_entry::{self, StdioShape};
use crate::projection::portable::{Link, Portable, Setting};
use crate::projection::profile::{Export, Profile};
use crate::projection::writer::Writer;

pub(super) struct ClaudeDesktop;

impl Profile for ClaudeDesktop {
    fn files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        vec![
            folders
                .app_settings
                .join("Claude/claude_desktop_config.json"),
        ]
    }

    fn export(&self) -> Option<Export> {
        Some(Export::Translated(write_entry))
    }

    fn cannot_pass_variable(&self, variable: &str) -> Option<&'static str> {
        match variable {
            "HOME" => None,
            _ => Some("Claude Desktop cannot hand a variable on."),
        }
    }
}

fn write_entry(server: &Portable, writer: &mut Writer<'_>) -> Result<Value, Omission> {
    if matches!(server.link, Link::Http { .. }) {
        return Err(writer.omit("Claude Desktop's file takes no remote servers."));
    }
    let shape = StdioShape {
        has_type: false,
        has_cwd: false,
    };
    let entry = json_entry::write(&server.link, shape, writer)?;
    writer.note_unsupported(server, &Setting::ALL);
    Ok(entry)
}
