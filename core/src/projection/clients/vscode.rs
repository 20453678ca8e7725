//! Visual Studio Code.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::projection::Omission;
use crate::projection::folders::Folders;
use crate::projection::import::placeholders::{Placeholder, Style};
use crate::projection::json_entry::{self, StdioShape};
use crate::projection::portable::{Portable, Setting};
use crate::projection::profile::{Export, Profile};
use crate::projection::writer::Writer;

pub(super) struct Vscode;

impl Profile for Vscode {
    fn files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        vec![
            folders.app_settings.join("Code/User/mcp.json"),
            folders.project.join(".vscode/mcp.json"),
        ]
    }

    fn section(&self) -> &'static [&'static str] {
        &["servers"]
    }

    fn export(&self) -> Option<Export> {
        Some(Export::Translated(write_entry))
    }

    fn reference(&self, variable: &str) -> Option<String> {
        Some(format!("${{env:{variable}}}"))
    }

    fn placeholder_at<'t>(&self, text: &'t str) -> Option<Placeholder<'t>> {
        Placeholder::braced(text, "${", Style::Editor)
    }

    fn project_of<'p>(&self, file: &'p Path, _working_dir: &Path) -> Option<&'p Path> {
        let folder = file.parent()?;
        if folder.ends_with(".vscode") {
            folder.parent()
        } else {
            None
        }
    }
}

fn write_entry(server: &Portable, writer: &mut Writer<'_>) -> Result<Value, Omission> {
    let shape = StdioShape {
        has_type: true,
        has_cwd: true,
    };
    let entry = json_entry::write(&server.link, shape, writer)?;
    writer.note_unsupported(server, &Setting::ALL);
    Ok(entry)
}
