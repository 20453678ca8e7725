//! The questions that export, launch and import ask about a client.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use indexmap::IndexMap;
use serde_json::Value;

use super::Omission;
use super::document::Format;
use super::folders::Folders;
use super::import::placeholders::Placeholder;
use super::import::sources::{ConfigFile, Sources};
use super::merged_entry::LINK_KEYS;
use super::portable::Portable;
use super::writer::Writer;
use crate::base::error::Result;
use crate::base::json::JsonObject;
use crate::ports::Host;

/// All that we know of one client.
///
/// The defaults describe a client that can only be imported from, keeps `mcpServers` in a JSON
/// file, and expands no placeholders.
#[async_trait]
pub(super) trait Profile: Sync {
    // The config files.

    /// The user's own config files, which need not exist. The one that wins is last.
    async fn user_files(&self, folders: &Folders<'_>) -> Vec<PathBuf>;

    /// The paths of the client's config files inside a project. The one that wins is last.
    fn project_files(&self) -> &'static [&'static str] {
        &[]
    }

    /// All the files that the client reads. The one that wins is last.
    async fn files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        let mut files = self.user_files(folders).await;
        for name in self.project_files() {
            let file = folders.project.join(name);
            if !files.contains(&file) {
                files.push(file);
            }
        }
        files
    }

    /// The syntax of the config files.
    fn format(&self) -> Format {
        Format::Json
    }

    /// The keys that lead to the servers in a config file.
    fn section(&self) -> &'static [&'static str] {
        &["mcpServers"]
    }

    // Export.

    /// How a server is written for the client, or `None` if we cannot export to it.
    fn export(&self) -> Option<Export> {
        None
    }

    /// The client's way to refer to an environment variable inside a string, if it has one.
    fn reference(&self, _variable: &str) -> Option<String> {
        None
    }

    /// Whether the client would take a part of this literal text for a reference.
    fn would_expand(&self, text: &str) -> bool {
        self.reference("NAME").is_some() && text.contains("${")
    }

    /// A value of `env` or `headers`, escaped for a client that expands those a second time.
    ///
    /// `None` if the value would reach the server as it is.
    fn escaped_in_pair(&self, _value: &str) -> Option<String> {
        None
    }

    /// Adds the keys that the client demands even when they are empty.
    fn add_required_keys(&self, _entry: &mut JsonObject) {}

    /// Which `PATH` the client starts its servers with.
    fn search_path(&self) -> SearchPath {
        SearchPath::Shell
    }

    /// Whether the client reads its servers with the official TypeScript SDK.
    fn uses_typescript_sdk(&self) -> bool {
        true
    }

    /// Which lists of exact tool names the client takes.
    fn filter_support(&self) -> FilterSupport {
        FilterSupport::None
    }

    /// Whether the client ignores `list_changed`, and so misses a server that joins a proxy late.
    fn keeps_first_tool_list(&self) -> bool {
        false
    }

    /// Whether `codex.agents` decides which servers the client gets.
    fn runs_as_agent(&self) -> bool {
        false
    }

    /// Whether an entry can hand a variable of the client's own to its server.
    fn can_pass_variables(&self) -> bool {
        self.reference("NAME").is_some()
    }

    /// Whether a merge removes this key from an entry when the projection lacks it.
    fn is_projected_key(&self, key: &str) -> bool {
        LINK_KEYS.contains(&key)
    }

    /// Adds what the client needs beside its entries, such as arguments for a launch.
    fn finish(&self, _output: &mut Output) {}

    // Launch.

    /// The program that starts the client from a terminal.
    fn program(&self) -> Option<&'static str> {
        None
    }

    /// Whether the registry can be projected for one run of the client.
    fn can_be_launched(&self) -> bool {
        self.program().is_some()
    }

    /// The config's path inside the launch directory, or `None` if the client reads no file.
    fn launch_file(&self) -> Option<&'static str> {
        Some("mcp.json")
    }

    /// Why a launch must keep secrets out of the config's text, if it must.
    fn cannot_launch_with_secret(&self) -> Option<&'static str> {
        None
    }

    /// Whether the launch file replaces the user's own config, and so must start as a copy of it.
    fn launches_in_temporary_home(&self) -> bool {
        false
    }

    /// The client's own entries that it would run beside, or merge with, those of a launch.
    async fn entries_beside_launch(&self, _host: &dyn Host) -> Result<JsonObject> {
        Ok(JsonObject::new())
    }

    // Import.

    /// Whether the client's servers can be imported.
    fn can_be_imported(&self) -> bool {
        true
    }

    /// The keys and the types of an entry that tell this client's file from the others'.
    fn typical_words(&self) -> &'static [&'static str] {
        &[]
    }

    /// Rewrites an entry's older or nested forms in the usual keys, or says why it is skipped.
    fn flatten_entry(&self, _entry: &mut JsonObject) -> Result<(), String> {
        Ok(())
    }

    /// The placeholder that the text starts with, in the client's syntax.
    fn placeholder_at<'t>(&self, _text: &'t str) -> Option<Placeholder<'t>> {
        None
    }

    /// What an entry's `timeout` limits.
    fn timeout_meaning(&self) -> TimeoutMeaning {
        TimeoutMeaning::RequestOfAtLeastOneSecond
    }

    /// Whether a `command` without `args` is a whole command line.
    fn splits_command(&self) -> bool {
        false
    }

    /// Whether every `url` means streamable HTTP.
    fn speaks_only_streamable_http(&self) -> bool {
        false
    }

    /// Whether a later file adds to an entry of the same name. Otherwise it replaces the entry.
    fn merges_repeated_entries(&self) -> bool {
        false
    }

    /// Whether a document disables a server from outside its entry.
    ///
    /// Every profile is asked, since files are often copied between clients.
    fn disables(&self, _document: &Value, _server: &str, _working_dir: &Path) -> bool {
        false
    }

    /// Reads the settings that restrict the servers, from files that hold no servers.
    async fn read_settings(&self, _folders: &Folders<'_>, _sources: &mut Sources) -> Result<()> {
        Ok(())
    }

    /// Reads what the client keeps outside the section of a config file, or beside that file.
    async fn read_extras(
        &self,
        _host: &dyn Host,
        _file: &ConfigFile,
        _sources: &mut Sources,
    ) -> Result<()> {
        Ok(())
    }
}

/// Writes one server's entry, or says why the server is left out.
pub(super) type WriteEntry = fn(&Portable, &mut Writer<'_>) -> Result<Value, Omission>;

/// How a client gets a server.
#[derive(Clone, Copy)]
pub(super) enum Export {
    /// The client reads OpenClaw's own definitions.
    Unchanged,
    /// The function translates the server. Nulls and empty collections are dropped from its entry.
    Translated(WriteEntry),
}

/// The tool filters that a client can express. No client has wildcards.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FilterSupport {
    None,
    ExcludeOnly,
    IncludeAndExclude,
}

/// Where a client gets the `PATH` for its servers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SearchPath {
    /// The client is started from the user's shell.
    Shell,
    /// The client is a desktop app that asks a login shell.
    LoginShell,
    /// The client is a desktop app that keeps the system's short list.
    System,
}

/// What the key `timeout` means to a client. It counts milliseconds, unless the name says otherwise.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TimeoutMeaning {
    Connection,
    /// It limits both, and is ten minutes when it is absent.
    ConnectionAndRequest,
    /// A smaller number is ignored by the client, or was probably meant as seconds.
    RequestOfAtLeastOneSecond,
    RequestInSeconds,
}

/// A projection just before its config is printed.
pub(super) struct Output {
    /// The entries by server name.
    pub entries: JsonObject,
    /// What [`Profile::entries_beside_launch`] found.
    pub own_entries: JsonObject,
    pub omissions: Vec<Omission>,
    /// The rest of the config.
    pub document: Value,
    pub arguments: Vec<String>,
    pub environment: IndexMap<String, String>,
    /// The tools that the entries could not hide, as the client names them.
    pub denied_tools: Vec<String>,
    /// The private directory of a launch.
    pub launch_directory: Option<String>,
    /// The config's path in that directory.
    pub launch_file: Option<String>,
}
