//! Zed. Its servers are among all its other settings, and it expands no variables.

use std::path::PathBuf;

use async_trait::async_trait;
use serde_json::{Value, json};

use crate::base::error::Result;
use crate::base::json::JsonObject;
use crate::ports::{Host, HttpFlavor};
use crate::projection::Omission;
use crate::projection::folders::{Folders, System};
use crate::projection::import::sources::{ConfigFile, Sources};
use crate::projection::json_entry::{self, Shape};
use crate::projection::portable::{Link, Portable, Setting};
use crate::projection::profile::{Export, Profile, SearchPath, TimeoutMeaning};
use crate::projection::writer::Writer;

pub(super) struct Zed;

#[async_trait]
impl Profile for Zed {
    async fn user_files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        let folder = match folders.system {
            System::Windows => folders.app_settings.join("Zed"),
            System::Macos => folders.home.join(".config/zed"),
            System::Linux => {
                let in_flatpak = folders.named_by("FLATPAK_XDG_CONFIG_HOME");
                in_flatpak
                    .as_ref()
                    .unwrap_or(&folders.xdg_config)
                    .join("zed")
            }
        };
        vec![folder.join("settings.json")]
    }

    fn project_files(&self) -> &'static [&'static str] {
        &[".zed/settings.json"]
    }

    fn section(&self) -> &'static [&'static str] {
        &["context_servers"]
    }

    fn export(&self) -> Option<Export> {
        Some(Export::Translated(write_entry))
    }

    fn add_required_keys(&self, entry: &mut JsonObject) {
        if entry.contains_key("command") {
            entry.entry("args").or_insert(json!([]));
        }
    }

    fn search_path(&self) -> SearchPath {
        SearchPath::LoginShell
    }

    fn uses_typescript_sdk(&self) -> bool {
        false
    }

    /// Older files have `source`, or one object `command: {path, args, env}`.
    fn flatten_entry(&self, entry: &mut JsonObject) -> Result<(), String> {
        let source = entry.shift_remove("source");
        if let Some(Value::Object(mut command)) = entry.get("command").cloned() {
            let path = command.shift_remove("path").unwrap_or_default();
            entry.insert("command".into(), path);
            entry.extend(command);
        }
        let has = |key: &str| entry.get(key).is_some_and(|value| !value.is_null());
        let is_extension = has("settings") || source.is_some_and(|source| source == "extension");
        if is_extension && !has("command") && !has("url") {
            return Err("It belongs to a Zed extension, which supplies its command.".into());
        }
        Ok(())
    }

    fn timeout_meaning(&self) -> TimeoutMeaning {
        TimeoutMeaning::RequestInSeconds
    }

    fn speaks_only_streamable_http(&self) -> bool {
        true
    }

    /// One timeout applies to the servers without their own, and agent profiles choose tools.
    async fn read_extras(
        &self,
        _host: &dyn Host,
        file: &ConfigFile,
        sources: &mut Sources,
    ) -> Result<()> {
        let profiles = file.document["agent"]["profiles"].as_object();
        for (name, source) in &mut sources.servers {
            if let Some(timeout) = file.document.get("context_server_timeout") {
                source.defaults.insert("timeout".into(), timeout.clone());
            }
            for (profile, settings) in profiles.into_iter().flatten() {
                if settings["context_servers"].get(name).is_some() {
                    source.notes.push(format!(
                        "Zed's profile \"{profile}\" chooses among its tools, \
                         which does not carry over."
                    ));
                }
            }
        }
        Ok(())
    }
}

fn write_entry(server: &Portable, writer: &mut Writer<'_>) -> Result<Value, Omission> {
    if let Link::Http { flavor, .. } = &server.link {
        match flavor {
            HttpFlavor::Streamable => {}
            HttpFlavor::Sse => return Err(writer.omit("Zed does not speak SSE.")),
            HttpFlavor::Unstated => json_entry::note_guessed_transport("streamable HTTP", writer),
        }
    }
    let shape = Shape {
        has_type: false,
        streamable_type: None,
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
