//! Claude Desktop. Its file holds only stdio servers, and it expands no variables.

use std::path::PathBuf;

use async_trait::async_trait;
use serde_json::Value;

use crate::projection::Omission;
use crate::projection::folders::Folders;
use crate::projection::json_entry::{self, Shape};
use crate::projection::portable::{Link, Portable, Setting};
use crate::projection::profile::{Export, Profile, SearchPath};
use crate::projection::writer::Writer;

const FILE: &str = "Claude/claude_desktop_config.json";

pub(super) struct ClaudeDesktop;

#[async_trait]
impl Profile for ClaudeDesktop {
    async fn user_files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        let usual = folders.app_settings.join(FILE);
        let Some(package) = windows_package(folders).await else {
            return vec![usual];
        };
        // Windows shows a packaged app the usual file only as long as the package has none.
        let packaged = package.join("LocalCache/Roaming").join(FILE);
        folders.first_existing(vec![packaged, usual]).await
    }

    fn export(&self) -> Option<Export> {
        Some(Export::Translated(write_entry))
    }

    fn search_path(&self) -> SearchPath {
        SearchPath::System
    }
}

/// The folder of the packaged app, whose name ends in its publisher's ID.
async fn windows_package(folders: &Folders<'_>) -> Option<PathBuf> {
    let parent = folders.named_by("LOCALAPPDATA")?.join("Packages");
    let mut packages = folders.host.list_directory(&parent).await;
    packages.retain(|package| {
        let name = package.file_name().unwrap_or_default();
        name.to_string_lossy().starts_with("Claude_")
    });
    packages.sort();
    for package in &packages {
        if folders
            .exists(&package.join("LocalCache/Roaming").join(FILE))
            .await
        {
            return Some(package.clone());
        }
    }
    packages.into_iter().next()
}

fn write_entry(server: &Portable, writer: &mut Writer<'_>) -> Result<Value, Omission> {
    if matches!(server.link, Link::Http { .. }) {
        return Err(writer.omit("Claude Desktop's file takes no remote servers."));
    }
    let shape = Shape {
        has_type: false,
        ..Shape::USUAL
    };
    let entry = json_entry::write(&server.link, shape, writer)?;
    writer.note_unsupported(server, &Setting::ALL);
    Ok(entry)
}
