//! Cursor.

use std::path::PathBuf;

use async_trait::async_trait;
use serde_json::Value;

use crate::projection::Omission;
use crate::projection::folders::Folders;
use crate::projection::import::placeholders::{Placeholder, Style};
use crate::projection::json_entry::{self, Shape};
use crate::projection::portable::{Portable, Setting};
use crate::projection::profile::{Export, Profile, SearchPath};
use crate::projection::writer::Writer;

pub(super) struct Cursor;

#[async_trait]
impl Profile for Cursor {
    async fn user_files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        vec![folders.home.join(".cursor/mcp.json")]
    }

    fn project_files(&self) -> &'static [&'static str] {
        &[".cursor/mcp.json"]
    }

    fn export(&self) -> Option<Export> {
        Some(Export::Translated(write_entry))
    }

    fn reference(&self, variable: &str) -> Option<String> {
        Some(format!("${{env:{variable}}}"))
    }

    fn search_path(&self) -> SearchPath {
        SearchPath::LoginShell
    }

    fn placeholder_at<'t>(&self, text: &'t str) -> Option<Placeholder<'t>> {
        Placeholder::braced(text, "${", Style::Editor)
    }
}

fn write_entry(server: &Portable, writer: &mut Writer<'_>) -> Result<Value, Omission> {
    let entry = json_entry::write(&server.link, Shape::USUAL, writer)?;
    writer.note_unsupported(server, &Setting::ALL);
    Ok(entry)
}
