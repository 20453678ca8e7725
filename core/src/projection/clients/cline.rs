//! Cline.

use std::path::PathBuf;

use async_trait::async_trait;
use serde_json::Value;

use crate::base::json::JsonObject;
use crate::projection::Omission;
use crate::projection::folders::Folders;
use crate::projection::import::placeholders::{Placeholder, Style};
use crate::projection::json_entry::{self, Shape};
use crate::projection::portable::{Portable, Setting};
use crate::projection::profile::{Export, Profile, SearchPath, TimeoutMeaning};
use crate::projection::writer::Writer;

const FILE: &str = "settings/cline_mcp_settings.json";
/// Where older versions of the VS Code extension keep that file, below the settings of apps.
const EXTENSION_FOLDER: &str = "Code/User/globalStorage/saoudrizwan.claude-dev";

pub(super) struct Cline;

#[async_trait]
impl Profile for Cline {
    async fn user_files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        if let Some(file) = folders.named_by("CLINE_MCP_SETTINGS_PATH") {
            return vec![file];
        }
        let named_data = folders.named_by("CLINE_DATA_DIR");
        if let Some(data) = named_data.or_else(|| Some(folders.named_by("CLINE_DIR")?.join("data")))
        {
            return vec![data.join(FILE)];
        }
        let shared = folders.home.join(".cline/data").join(FILE);
        let of_extension = folders.app_settings.join(EXTENSION_FOLDER).join(FILE);
        folders.first_existing(vec![shared, of_extension]).await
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

    fn typical_words(&self) -> &'static [&'static str] {
        &["autoApprove", "transportType", "streamableHttp"]
    }

    /// Newer files may nest the link under `transport`, and older ones have `transportType`.
    fn flatten_entry(&self, entry: &mut JsonObject) -> Result<(), String> {
        if let Some(Value::Object(link)) = entry.get("transport").cloned() {
            entry.shift_remove("transport");
            entry.extend(link);
        }
        if let Some(kind) = entry.shift_remove("transportType") {
            entry.entry("type").or_insert(kind);
        }
        if entry.contains_key("url") && !entry.contains_key("command") {
            entry.entry("type").or_insert("sse".into());
        }
        Ok(())
    }

    fn placeholder_at<'t>(&self, text: &'t str) -> Option<Placeholder<'t>> {
        Placeholder::braced(text, "${", Style::Editor)
    }

    fn timeout_meaning(&self) -> TimeoutMeaning {
        TimeoutMeaning::RequestInSeconds
    }
}

fn write_entry(server: &Portable, writer: &mut Writer<'_>) -> Result<Value, Omission> {
    let shape = Shape {
        has_cwd: true,
        streamable_type: Some("streamableHttp"),
        ..Shape::USUAL
    };
    let mut entry = json_entry::write(&server.link, shape, writer)?;
    entry["timeout"] = json_entry::whole_seconds(server.request_timeout_ms);
    let lacking = [
        Setting::ConnectionTimeout,
        Setting::ParallelCalls,
        Setting::ToolFilter,
    ];
    writer.note_unsupported(server, &lacking);
    Ok(entry)
}
