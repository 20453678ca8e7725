//! Windsurf.

use std::path::PathBuf;

use async_trait::async_trait;
use serde_json::{Value, json};

use crate::ports::ClientAction;
use crate::projection::Omission;
use crate::projection::folders::Folders;
use crate::projection::import::placeholders::{Placeholder, Style};
use crate::projection::json_entry::{self, Shape};
use crate::projection::portable::{Portable, Setting};
use crate::projection::profile::{Export, FilterSupport, Profile, SearchPath};
use crate::projection::writer::Writer;

pub(super) struct Windsurf;

#[async_trait]
impl Profile for Windsurf {
    async fn user_files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        vec![folders.home.join(".codeium/windsurf/mcp_config.json")]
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

    fn uses_typescript_sdk(&self) -> bool {
        false
    }

    fn filter_support(&self) -> FilterSupport {
        FilterSupport::ExcludeOnly
    }

    fn placeholder_at<'t>(&self, text: &'t str) -> Option<Placeholder<'t>> {
        Placeholder::braced(text, "${", Style::Editor)
    }

    fn typical_words(&self) -> &'static [&'static str] {
        &["serverUrl", "disabledTools"]
    }
}

fn write_entry(server: &Portable, writer: &mut Writer<'_>) -> Result<Value, Omission> {
    let shape = Shape {
        has_type: false,
        has_cwd: false,
        url_key: "serverUrl",
        streamable_type: None,
    };
    let mut entry = json_entry::write(&server.link, shape, writer)?;
    let lacking = [
        Setting::RequestTimeout,
        Setting::ConnectionTimeout,
        Setting::ParallelCalls,
    ];
    writer.note_unsupported(server, &lacking);
    if let Some(filter) = &server.filter {
        entry["disabledTools"] = json!(filter.exclude);
        if !filter.include.is_empty() {
            let reason = "Windsurf can only hide the tools that the server has today.";
            writer.note(
                "a toolFilter for new tools",
                reason,
                ClientAction::ExportViaProxy,
            );
        }
    }
    Ok(entry)
}
