//! Keeps other clients' files in step with the registry.

use openclaw_mcp_core::{
    Client, MergeReport, ProjectionOptions, RememberedFile, SyncOptions, SyncReport, SyncedFile,
};

use crate::{OpenClawMcp, Result, forward};

#[uniffi::export]
impl OpenClawMcp {
    /// Makes clients' files match the registry.
    #[uniffi::method(default(options = None))]
    pub async fn sync(&self, options: Option<SyncOptions>) -> Result<SyncReport> {
        forward!(mcp = self.inner => mcp.sync(&options.unwrap_or_default()).await)
    }

    /// Every file that is kept in step, and whether it matches the registry.
    pub async fn remembered_files(&self) -> Result<Vec<RememberedFile>> {
        forward!(mcp = self.inner => mcp.remembered_files().await)
    }

    /// Syncs one remembered file as it was chosen, and leaves the others alone.
    #[uniffi::method(default(options = None))]
    pub async fn sync_remembered_file(
        &self,
        client: Client,
        path: String,
        options: Option<SyncOptions>,
    ) -> Result<SyncedFile> {
        forward!(mcp = self.inner => {
            mcp.sync_remembered_file(client, &path, &options.unwrap_or_default()).await
        })
    }

    /// The user's own config file of a client, which need not exist.
    pub async fn file_of(&self, client: Client) -> Result<Option<String>> {
        forward!(mcp = self.inner => {
            let path = mcp.file_of(client).await;
            Ok(path.map(|path| path.display().to_string()))
        })
    }

    /// The client by whose rules a file is best imported.
    pub async fn client_of_file(&self, file: String) -> Result<Client> {
        forward!(mcp = self.inner => mcp.client_of_file(&file).await)
    }

    /// Merges the registry into a client's own file, or into `file`.
    #[uniffi::method(default(options = None, file = None))]
    pub async fn export_to(
        &self,
        client: Client,
        options: Option<ProjectionOptions>,
        file: Option<String>,
    ) -> Result<MergeReport> {
        forward!(mcp = self.inner => {
            let projection = mcp.project(client, &options.unwrap_or_default()).await?;
            mcp.write_projection(&projection, file.as_deref()).await
        })
    }
}
