//! The files that are kept in step: how each one stands, and a sync of one alone.

use std::path::Path;

use serde::Serialize;

use super::record::StoredRecord;
use super::targets::Target;
use super::{SyncMode, SyncOptions, SyncedFile};
use crate::base::error::{Error, ErrorKind, Result};
use crate::handle::OpenClawMcp;
use crate::projection::Client;
use crate::projection::draft::Connecting;

/// A file that is kept in step, and what was chosen for it.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RememberedFile {
    /// How it compares with the registry.
    pub file: SyncedFile,
    /// Whether it does not match the registry.
    pub has_drift: bool,
    /// The groups that it gets. Empty means all servers.
    pub groups: Vec<String>,
    /// The agent that the client runs as.
    pub agent: Option<String>,
    /// Whether it gets one entry that runs the proxy.
    pub via_proxy: bool,
    /// Whether secrets are written into it.
    pub reveal: bool,
    /// The project that it belongs to.
    pub project: Option<String>,
}

impl OpenClawMcp {
    /// Every file that is kept in step. It connects to nothing, and writes nothing.
    pub async fn remembered_files(&self) -> Result<Vec<RememberedFile>> {
        let config = self.config().await?;
        let options = SyncOptions {
            mode: SyncMode::Check,
            ..SyncOptions::default()
        };
        let mut files = Vec::new();
        for target in self.sync_targets(&config, &options).await? {
            let file = self
                .sync_or_explain(&config, &target, &options, Connecting::Forbidden)
                .await;
            let choice = target.choice.unwrap_or_default();
            files.push(RememberedFile {
                has_drift: file.has_drift(),
                file,
                groups: choice.groups,
                agent: choice.agent,
                via_proxy: choice.via_proxy,
                reveal: choice.reveal,
                project: choice.project.map(|project| project.display().to_string()),
            });
        }
        Ok(files)
    }

    /// Syncs one of [`Self::remembered_files`] as it was chosen, and leaves the others alone.
    ///
    /// Of the options, only `mode`, `remove` and `proxy_program` count.
    pub async fn sync_remembered_file(
        &self,
        client: Client,
        path: &str,
        options: &SyncOptions,
    ) -> Result<SyncedFile> {
        let config = self.config().await?;
        let stored = StoredRecord::load(&self.ports, client, Path::new(path)).await?;
        let choice = stored.record.choice.as_ref();
        if choice.is_none_or(|choice| choice.registry != config.snapshot.location) {
            let message = format!("{path} is not kept in step with this registry.");
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        let target = Target::remembered(&stored.record, options);
        let syncing = self.sync_or_explain(&config, &target, options, Connecting::Allowed);
        Ok(syncing.await)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::testing::{World, assert_fails, options};

    #[tokio::test]
    async fn one_file_is_synced_as_it_was_chosen_and_a_forgotten_one_is_refused() {
        let in_work = |command| json!({"command": command, "openclawMcp": {"groups": ["work"]}});
        let world = World::with_servers(json!({"a": in_work("old"), "b": {"command": "b"}}));
        let mcp = world.mcp();
        let choice = json!({"clients": ["cursor", "gemini"], "groups": ["work"]});
        mcp.sync(&options(choice)).await.unwrap();
        let servers = json!({"a": in_work("new"), "b": {"command": "b"}});
        world.config.replace(json!({"mcp": {"servers": servers}}));

        let before = mcp.remembered_files().await.unwrap();
        assert!(before[0].has_drift && before[1].has_drift);
        assert_eq!(before[0].groups, ["work"]);
        let file = &before[0].file;
        let sync = async |settings| {
            mcp.sync_remembered_file(file.client, &file.path, &options(settings))
                .await
        };
        assert_eq!(sync(json!({})).await.unwrap().entries.len(), 1);
        let after = mcp.remembered_files().await.unwrap();
        assert!(!after[0].has_drift && after[1].has_drift);

        sync(json!({"remove": true})).await.unwrap();
        assert_fails(sync(json!({})).await, "not kept in step");
        assert_eq!(mcp.remembered_files().await.unwrap().len(), 1);
    }
}
