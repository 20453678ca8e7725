//! Merges a projection into a client's file. It removes no server.

use std::path::Path;

use serde_json::Value;
use toml_edit::DocumentMut;

use super::client_file::ClientFile;
use super::document::{Format, object_at, toml_as_json};
use super::merged_entry::merge_entry;
use super::{MergeReport, Projection, proxy_entry};
use crate::base::error::{Error, Result};
use crate::base::json::JsonObject;
use crate::config::Config;
use crate::definition::ServerDefinition;
use crate::handle::OpenClawMcp;

impl OpenClawMcp {
    /// Merges a projection into the client's own file, or into `file`.
    ///
    /// The last five contents stay beside it, as `.bak` to `.bak.4`. Nothing is written if nothing
    /// changes.
    pub async fn write_projection(
        &self,
        projection: &Projection,
        file: Option<&str>,
    ) -> Result<MergeReport> {
        let path = self.target_file(projection.client, file).await?;
        let projected = entries_of(projection)?;
        self.retrying(|| self.merge_once(&path, projection, &projected))
            .await
    }

    async fn merge_once(
        &self,
        path: &Path,
        projection: &Projection,
        projected: &JsonObject,
    ) -> Result<MergeReport> {
        let host = &*self.ports.host;
        let file = ClientFile::read(host, projection.client, path).await?;
        let mut report = MergeReport {
            path: path.display().to_string(),
            replaced: Vec::new(),
            left_behind: Vec::new(),
            merged: Vec::new(),
        };
        let mut entries = file.entries.clone();
        for (name, new) in projected {
            let old = file.entries.get(name);
            let mut new = new.clone();
            if let Some(Value::Object(own)) = old {
                let profile = projection.client.profile();
                let (entry, merged) = merge_entry(name, own, object_at(&mut new, &[]), profile);
                new = entry.into();
                report.merged.push(merged);
            }
            if old.is_some_and(|old| *old != new) {
                report.replaced.push(name.clone());
            }
            entries.insert(name.clone(), new);
        }
        for omission in &projection.omissions {
            if omission.field.is_none() && file.entries.contains_key(&omission.server) {
                report.left_behind.push(omission.server.clone());
            }
        }
        if projected.contains_key(proxy_entry::ENTRY_NAME) {
            let config = self.unchecked_config().await?;
            report.left_behind.extend(guarded_in(&entries, &config));
            report.left_behind.sort();
            report.left_behind.dedup();
        }
        file.save(host, entries).await?;
        Ok(report)
    }
}

/// The entries of a client that have the name of a guarded server, and so go around its guards.
pub(super) fn guarded_in(entries: &JsonObject, config: &Config) -> Vec<String> {
    let is_guarded = |name: &&String| {
        let saved = config.servers().get(*name);
        saved
            .and_then(ServerDefinition::of_entry)
            .is_some_and(|definition| definition.is_guarded())
    };
    entries.keys().filter(is_guarded).cloned().collect()
}

/// A caller may have changed `Projection::config`. The parser's message could quote a secret.
fn entries_of(projection: &Projection) -> Result<JsonObject> {
    let profile = projection.client.profile();
    let document = match profile.format() {
        Format::Json => serde_json::from_str(&projection.config).ok(),
        Format::Toml => {
            let document = projection.config.parse::<DocumentMut>().ok();
            document.map(|document| toml_as_json(document.as_item()))
        }
    };
    let Some(mut document) = document else {
        let message = "The projection's config cannot be parsed, so nothing was written.";
        return Err(Error::invalid_input(message));
    };
    Ok(std::mem::take(object_at(&mut document, profile.section())))
}
