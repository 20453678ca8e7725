//! Renaming, history, the section as text, and stored secrets.

use std::sync::Arc;

use openclaw_mcp_core::{
    HistoryEntry, ProbeReport, Publication, PublishOptions, Saved, SavedSecret, Secret,
    SecretListing, SectionText, Undone,
};

use crate::{Cancellation, OpenClawMcp, Result, forward};

#[uniffi::export]
impl OpenClawMcp {
    /// Renames a server, which keeps its settings, comments and logins.
    pub async fn rename(&self, name: String, to: String) -> Result<Saved> {
        forward!(mcp = self.inner => mcp.rename(&name, &to).await)
    }

    /// Our changes of the last 30 days that have not been taken back, newest first.
    pub async fn history(&self) -> Result<Vec<HistoryEntry>> {
        forward!(mcp = self.inner => mcp.history().await)
    }

    /// Takes back the change with this id, or else the last one.
    #[uniffi::method(default(id = None))]
    pub async fn undo(&self, id: Option<u64>) -> Result<Undone> {
        forward!(mcp = self.inner => mcp.undo(id).await)
    }

    /// The `mcp` section as text to edit, with its secrets masked.
    pub async fn section_text(&self) -> Result<SectionText> {
        forward!(mcp = self.inner => mcp.section_text().await)
    }

    /// Fails as saving this text would, and saves nothing.
    pub async fn check_section_text(&self, text: String) -> Result<()> {
        forward!(mcp = self.inner => mcp.check_section_text(&text).await)
    }

    /// Saves an edited section. A value that is still masked keeps the stored one.
    pub async fn save_section_text(&self, edited: SectionText) -> Result<()> {
        forward!(mcp = self.inner => mcp.save_section_text(&edited).await)
    }

    /// Probes a saved server, and saves the transport that it turns out to speak.
    #[uniffi::method(default(cancellation = None))]
    pub async fn find_transport(
        &self,
        name: String,
        cancellation: Option<Arc<Cancellation>>,
    ) -> Result<ProbeReport> {
        forward!(cancellation, mcp = self.inner => mcp.find_transport(&name).await)
    }

    /// Stores the value of `${NAME}` in the state directory's `.env`.
    pub async fn set_secret(&self, name: String, value: String) -> Result<SavedSecret> {
        forward!(mcp = self.inner => mcp.set_secret(&name, &Secret::new(value)).await)
    }

    /// Stores a program and its arguments, whose output is `${NAME}`.
    pub async fn set_secret_command(
        &self,
        name: String,
        words: Vec<String>,
    ) -> Result<SavedSecret> {
        forward!(mcp = self.inner => mcp.set_secret_command(&name, &words).await)
    }

    /// Removes a secret's value or command.
    pub async fn unset_secret(&self, name: String) -> Result<SavedSecret> {
        forward!(mcp = self.inner => mcp.unset_secret(&name).await)
    }

    /// The names of the stored secrets, without their values.
    pub async fn list_secrets(&self) -> Result<SecretListing> {
        forward!(mcp = self.inner => mcp.list_secrets().await)
    }

    /// Makes a Gateway use the saved servers.
    #[uniffi::method(default(options = None, cancellation = None))]
    pub async fn publish(
        &self,
        options: Option<PublishOptions>,
        cancellation: Option<Arc<Cancellation>>,
    ) -> Result<Publication> {
        let options = options.unwrap_or_default();
        forward!(cancellation, mcp = self.inner => mcp.publish(&options.gateway, &options.removed).await)
    }
}
