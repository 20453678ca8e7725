//! mcporter.

use std::path::PathBuf;

use async_trait::async_trait;
use serde_json::{Value, json};

use crate::ports::ClientAction;
use crate::projection::Omission;
use crate::projection::folders::{Folders, with_jsonc};
use crate::projection::import::placeholders::{Placeholder, Style};
use crate::projection::json_entry::{self, Shape};
use crate::projection::portable::{Link, Portable, Setting};
use crate::projection::profile::{Export, FilterSupport, Profile};
use crate::projection::text::Part;
use crate::projection::writer::Writer;

/// The variable that names one file in place of all the others.
const FILE_VARIABLE: &str = "MCPORTER_CONFIG";

pub(super) struct Mcporter;

#[async_trait]
impl Profile for Mcporter {
    /// mcporter reads only the first of its user files that exists.
    async fn user_files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        if let Some(only) = folders.named_by(FILE_VARIABLE) {
            return vec![only];
        }
        let mut files = Vec::new();
        if let Some(xdg_config) = folders.named_by("XDG_CONFIG_HOME") {
            files.push(xdg_config.join("mcporter/mcporter.json"));
        }
        files.push(folders.home.join(".mcporter/mcporter.json"));
        folders.first_existing(with_jsonc(&files)).await
    }

    fn project_files(&self) -> &'static [&'static str] {
        &["config/mcporter.json"]
    }

    async fn files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        let mut files = self.user_files(folders).await;
        if folders.named_by(FILE_VARIABLE).is_none() {
            files.extend(with_jsonc(&[folders.project.join(self.project_files()[0])]));
        }
        files
    }

    fn export(&self) -> Option<Export> {
        Some(Export::Translated(write_entry))
    }

    fn reference(&self, variable: &str) -> Option<String> {
        Some(format!("${{{variable}}}"))
    }

    fn filter_support(&self) -> FilterSupport {
        FilterSupport::IncludeAndExclude
    }

    fn typical_words(&self) -> &'static [&'static str] {
        &["baseUrl", "allowedTools", "blockedTools", "bearerTokenEnv"]
    }

    fn placeholder_at<'t>(&self, text: &'t str) -> Option<Placeholder<'t>> {
        Placeholder::braced(text, "${", Style::Shell).or_else(|| Placeholder::bare(text, "$env:"))
    }

    fn splits_command(&self) -> bool {
        true
    }
}

fn write_entry(server: &Portable, writer: &mut Writer<'_>) -> Result<Value, Omission> {
    let shape = Shape {
        has_type: false,
        has_cwd: true,
        url_key: "baseUrl",
        streamable_type: None,
    };
    let mut entry = json_entry::write(&server.link, shape, writer)?;
    if let Link::Stdio { args, env, .. } = &server.link {
        // Without `args`, mcporter splits a string as a command line. It leaves a list alone.
        let is_one_word =
            |command: &str| shlex::split(command).is_some_and(|words| words == [command]);
        if args.is_empty() && !entry["command"].as_str().is_some_and(is_one_word) {
            entry["command"] = json!([entry["command"]]);
        }
        for (name, text) in env {
            let starts_with_text = matches!(text.parts.first(), Some(Part::Literal(_)));
            if starts_with_text && text.variables().next().is_some() {
                let reason = "mcporter expands a value in env only if it starts with a variable.";
                let field = format!("the value of env.{name}");
                writer.note(&field, reason, ClientAction::ExportViaProxy);
            }
        }
    }
    let lacking = [
        Setting::RequestTimeout,
        Setting::ConnectionTimeout,
        Setting::ParallelCalls,
    ];
    writer.note_unsupported(server, &lacking);
    // mcporter takes only one of its two lists.
    match &server.filter {
        Some(filter) if filter.include.is_empty() => entry["blockedTools"] = json!(filter.exclude),
        Some(filter) => {
            let allowed = &filter.include - &filter.exclude;
            if allowed.is_empty() {
                return Err(Omission::of_server(
                    &server.name,
                    "Its filter leaves it no tool.",
                ));
            }
            entry["allowedTools"] = json!(allowed);
        }
        None => {}
    }
    Ok(entry)
}
