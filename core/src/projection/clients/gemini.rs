//! Gemini CLI.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use serde_json::{Value, json};

use crate::base::error::Result;
use crate::base::json::JsonObject;
use crate::ports::Host;
use crate::projection::client_file::ClientFile;
use crate::projection::document::{object_at, read_json};
use crate::projection::folders::Folders;
use crate::projection::import::placeholders::{Placeholder, Style};
use crate::projection::import::sources::{ConfigFile, Sources, is_listed};
use crate::projection::json_entry::{self, Shape};
use crate::projection::merged_entry::merge_entry;
use crate::projection::portable::{Portable, Setting};
use crate::projection::profile::{Export, FilterSupport, Output, Profile, TimeoutMeaning};
use crate::projection::writer::Writer;
use crate::projection::{Client, Omission};

const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";
const SETTINGS_FILE: &str = ".gemini/settings.json";
/// The file beside the settings in which Gemini records the servers that the user disabled.
const ENABLEMENT_FILE: &str = "mcp-server-enablement.json";

pub(super) struct Gemini;

#[async_trait]
impl Profile for Gemini {
    async fn user_files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        let home = folders
            .named_by(HOME_VARIABLE)
            .unwrap_or_else(|| folders.home.into());
        vec![home.join(SETTINGS_FILE)]
    }

    fn project_files(&self) -> &'static [&'static str] {
        &[SETTINGS_FILE]
    }

    fn export(&self) -> Option<Export> {
        Some(Export::Translated(write_entry))
    }

    fn reference(&self, variable: &str) -> Option<String> {
        Some(format!("${{{variable}}}"))
    }

    /// Gemini expands `$NAME` as well as `${NAME}`.
    fn would_expand(&self, text: &str) -> bool {
        let starts_reference = |c: char| c == '{' || c == '_' || c.is_ascii_alphanumeric();
        text.split('$')
            .skip(1)
            .any(|rest| rest.starts_with(starts_reference))
    }

    /// The second pass also turns `\$` into `$`.
    fn escaped_in_pair(&self, value: &str) -> Option<String> {
        let is_changed = self.would_expand(value) || value.contains("\\$");
        is_changed.then(|| value.replace('$', "\\$"))
    }

    fn filter_support(&self) -> FilterSupport {
        FilterSupport::IncludeAndExclude
    }

    fn finish(&self, output: &mut Output) {
        let Some(directory) = output.launch_directory.clone() else {
            return;
        };
        // Gemini takes an empty `allowed` for no limit, so the user's own entries go too.
        let own_entries = std::mem::take(object_at(&mut output.document, self.section()));
        for (name, entry) in &mut output.entries {
            if output.own_entries.contains_key(name) {
                let reason = "This project's settings for Gemini have that name too, and win.";
                let note = Omission::of_field(name, "the registry's settings", reason);
                output.omissions.push(note);
            }
            if let Some(Value::Object(own)) = own_entries.get(name) {
                let (merged, report) = merge_entry(name, own, object_at(entry, &[]), self);
                for key in report.changed.iter().filter(|key| key.ends_with("Tools")) {
                    let field = format!("the {key} of Gemini's own entry");
                    let reason = "The registry's filter replaces that.";
                    output
                        .omissions
                        .push(Omission::of_field(name, &field, reason));
                }
                // Only the user's limits carry over: `trust` was given to another entry.
                for key in report.kept {
                    entry[&key] = merged[&key].clone();
                }
            }
        }
        let names: Vec<&String> = output.entries.keys().collect();
        object_at(&mut output.document, &["mcp"]).insert("allowed".into(), json!(names));
        output.environment.insert(HOME_VARIABLE.into(), directory);
    }

    fn program(&self) -> Option<&'static str> {
        Some("gemini")
    }

    fn launch_file(&self) -> Option<&'static str> {
        Some(SETTINGS_FILE)
    }

    /// Gemini has no flag for a config file, and takes system settings only from root.
    fn launches_in_temporary_home(&self) -> bool {
        true
    }

    async fn entries_beside_launch(&self, host: &dyn Host) -> Result<JsonObject> {
        let locations = host.locations();
        if locations.working_dir == locations.user_home {
            return Ok(JsonObject::new());
        }
        let path = locations.working_dir.join(SETTINGS_FILE);
        Ok(ClientFile::read(host, Client::Gemini, &path).await?.entries)
    }

    fn typical_words(&self) -> &'static [&'static str] {
        &["httpUrl", "includeTools", "excludeTools", "trust"]
    }

    fn placeholder_at<'t>(&self, text: &'t str) -> Option<Placeholder<'t>> {
        Placeholder::braced(text, "${", Style::Shell).or_else(|| Placeholder::bare(text, "$"))
    }

    fn timeout_meaning(&self) -> TimeoutMeaning {
        TimeoutMeaning::ConnectionAndRequest
    }

    fn disables(&self, document: &Value, server: &str, _working_dir: &Path) -> bool {
        let allowed = &document["mcp"]["allowed"];
        let excluded = &document["mcp"]["excluded"];
        is_listed(excluded, server) || (allowed.is_array() && !is_listed(allowed, server))
    }

    async fn read_extras(
        &self,
        host: &dyn Host,
        file: &ConfigFile,
        sources: &mut Sources,
    ) -> Result<()> {
        let path = file.path.with_file_name(ENABLEMENT_FILE);
        let enablement = match read_json(host, &path).await {
            Ok(stored) => Value::from(stored.document),
            Err(error) => {
                tracing::warn!(kind = ?error.kind(), "Gemini's {ENABLEMENT_FILE} is unreadable");
                return Ok(());
            }
        };
        for (name, source) in &mut sources.servers {
            if enablement[name.to_lowercase()]["enabled"].as_bool() == Some(false) {
                source.is_disabled = true;
            }
        }
        Ok(())
    }
}

fn write_entry(server: &Portable, writer: &mut Writer<'_>) -> Result<Value, Omission> {
    let shape = Shape {
        has_type: false,
        has_cwd: true,
        ..Shape::USUAL
    };
    let mut entry = json_entry::write(&server.link, shape, writer)?;
    if let Some(timeout) = server.longer_timeout_ms() {
        entry["timeout"] = timeout.into();
        writer.note_shared_timeout(server, timeout);
    }
    writer.note_unsupported(server, &[Setting::ParallelCalls]);
    if let Some(filter) = &server.filter {
        entry["includeTools"] = json!(filter.include);
        entry["excludeTools"] = json!(filter.exclude);
    }
    Ok(entry)
}
