//! mcporter. It can only be imported from.

use std::path::PathBuf;

use crate::projection::folders::{Folders, with_jsonc};
use crate::projection::import::placeholders::{Placeholder, Style};
use crate::projection::profile::Profile;

pub(super) struct Mcporter;

impl Profile for Mcporter {
    fn files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        if let Some(only) = folders.named_by("MCPORTER_CONFIG") {
            return vec![only];
        }
        with_jsonc(&[
            folders.home.join(".mcporter/mcporter.json"),
            folders.xdg_config.join("mcporter/mcporter.json"),
            folders.project.join("config/mcporter.json"),
        ])
    }

    fn placeholder_at<'t>(&self, text: &'t str) -> Option<Placeholder<'t>> {
        Placeholder::braced(text, "${", Style::Shell).or_else(|| Placeholder::bare(text, "$env:"))
    }

    fn splits_command(&self) -> bool {
        true
    }
}
