//! An embedded OpenClaw runtime.

use std::path::PathBuf;

use async_trait::async_trait;

use crate::definition::own_settings::OWN_SETTINGS_KEY;
use crate::projection::folders::Folders;
use crate::projection::profile::{Export, Profile};

pub(super) struct Openclaw;

#[async_trait]
impl Profile for Openclaw {
    /// OpenClaw's own file is the registry, which is never a target.
    async fn user_files(&self, _folders: &Folders<'_>) -> Vec<PathBuf> {
        Vec::new()
    }

    fn section(&self) -> &'static [&'static str] {
        &["mcp", "servers"]
    }

    /// OpenClaw has wildcards, references and the same logins, so nothing needs translating.
    fn export(&self) -> Option<Export> {
        Some(Export::Unchanged)
    }

    fn can_pass_variables(&self) -> bool {
        true
    }

    fn is_projected_key(&self, key: &str) -> bool {
        key != "codex" && key != OWN_SETTINGS_KEY
    }

    /// The program that embeds the runtime starts it.
    fn can_be_launched(&self) -> bool {
        true
    }

    fn can_be_imported(&self) -> bool {
        false
    }
}
