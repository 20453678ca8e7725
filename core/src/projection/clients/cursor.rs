//! Cursor.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::projection::Omission;
use crate::projection::folders::Folders;
use crate::projection::import::placeholders::{Placeholder, Style};
use crate::projection::json_entry::{self, StdioShape};
use crate::projection::portable::{Portable, Setting};
use crate::projection::profile::{Export, Profile};
use crate::projection::writer::Writer;

pub(super) struct Cursor;

impl Profile for Cursor {
    fn files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        vec![
            folders.home.join(".cursor/mcp.json"),
            folders.project.join(".cursor/mcp.json"),
        ]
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

    fn project_of<'p>(&self, file: &'p Path, working_dir: &Path) -> Option<&'p Path> {
        let folder = file.parent()?;
        let project = folder.parent()?;
        // A `.cursor` above the working directory is the user's own, and belongs to no project.
        (folder.ends_with(".cursor") && !working_dir.starts_with(project)).then_some(project)
    }
}

fn write_entry(server: &Portable, writer: &mut Writer<'_>) -> Result<Value, Omission> {
    let shape = StdioShape {
        has_type: true,
        has_cwd: false,
    };
    let entry = json_entry::write(&server.link, shape, writer)?;
    writer.note_unsupported(server, &Setting::ALL);
    Ok(entry)
}
