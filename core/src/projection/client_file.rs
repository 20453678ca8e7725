//! Changes the entries in a client's file, and keeps everything else in that file.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toml_edit::DocumentMut;

use super::document::{Format, not_servers, object_at, read_json, read_toml, toml_as_json};
use super::{Client, toml_text};
use crate::base::error::{Error, Result};
use crate::base::json::JsonObject;
use crate::config::{Attempts, json5_text};
use crate::handle::OpenClawMcp;
use crate::ports::{ClientAction, Host};

enum Document {
    Json(JsonObject),
    Toml(DocumentMut),
}

/// A client's config file as it was read.
pub(super) struct ClientFile {
    path: PathBuf,
    section: &'static [&'static str],
    /// `None` if there is no file.
    text: Option<String>,
    document: Document,
    /// The servers in it, by name.
    pub entries: JsonObject,
}

impl ClientFile {
    pub(super) async fn read(host: &dyn Host, client: Client, path: &Path) -> Result<Self> {
        let section = client.profile().section();
        let (text, document, top) = match client.profile().format() {
            Format::Json => {
                let stored = read_json(host, path).await?;
                let top = stored.document.get(section[0]).cloned();
                (stored.text, Document::Json(stored.document), top)
            }
            Format::Toml => {
                let stored = read_toml(host, path).await?;
                let top = stored.document.get(section[0]).map(toml_as_json);
                (stored.text, Document::Toml(stored.document), top)
            }
        };
        let as_object = |value: Option<Value>| match value {
            None | Some(Value::Null) => Ok(JsonObject::new()),
            Some(Value::Object(fields)) => Ok(fields),
            Some(_) => Err(not_servers(path, section)),
        };
        let mut entries = as_object(top)?;
        for key in &section[1..] {
            entries = as_object(entries.remove(*key))?;
        }
        Ok(Self {
            path: path.into(),
            section,
            text,
            document,
            entries,
        })
    }

    /// Gives the file these entries. Nothing is written if it has them.
    ///
    /// Fails with `Conflict` if the file has changed since it was read.
    pub(super) async fn save(self, host: &dyn Host, entries: JsonObject) -> Result<()> {
        if entries == self.entries {
            return Ok(());
        }
        let old_text = self.text.as_deref();
        let new_text = match self.document {
            Document::Json(before) => {
                let text = match old_text {
                    None | Some("") => "{}\n".to_owned(),
                    Some(comments) if json5_text::is_blank(comments) => {
                        format!("{comments}\n{{}}\n")
                    }
                    Some(text) => text.to_owned(),
                };
                let mut after = Value::from(before.clone());
                *object_at(&mut after, self.section) = entries;
                json5_text::edit(&self.path, &text, &before, object_at(&mut after, &[]))?
            }
            Document::Toml(document) => {
                let text = toml_text::edit(document, self.section, &self.entries, &entries)
                    .ok_or_else(|| not_servers(&self.path, self.section))?;
                if old_text.is_some_and(|old| old.contains("\r\n")) {
                    text.replace("\r\n", "\n").replace('\n', "\r\n")
                } else {
                    text
                }
            }
        };
        host.revise(&self.path, old_text, &new_text).await
    }
}

impl OpenClawMcp {
    /// The named file, or else the user's own file of the client.
    pub(super) async fn target_file(&self, client: Client, file: Option<&str>) -> Result<PathBuf> {
        let path = match file {
            Some(file) => Some(self.locations().absolute(file)),
            None => self.file_of(client).await,
        };
        let Some(path) = path else {
            let message = format!("{client} has no file of its own here.");
            let hint = self.ports.hint(ClientAction::NameTargetFile);
            return Err(Error::invalid_input(message).with_hint(hint));
        };
        let registry = &self.locations().config_path;
        if self.ports.host.is_same_file(&path, registry).await {
            let message = format!("{} is the registry itself.", path.display());
            let hint = self.ports.hint(ClientAction::NameAnotherFile);
            return Err(Error::invalid_input(message).with_hint(hint));
        }
        Ok(path)
    }

    /// Repeats a change that reads and then writes, as long as another writer is faster.
    pub(super) async fn retrying<T, Change: Future<Output = Result<T>>>(
        &self,
        change: impl Fn() -> Change,
    ) -> Result<T> {
        let mut attempts = Attempts::default();
        loop {
            match change().await {
                Ok(outcome) => return Ok(outcome),
                Err(error) => attempts.pause_after(error, &*self.ports.clock).await?,
            }
        }
    }
}
