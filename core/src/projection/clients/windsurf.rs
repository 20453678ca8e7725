//! Windsurf. It can only be imported from.

use std::path::PathBuf;

use crate::projection::folders::Folders;
use crate::projection::import::placeholders::{Placeholder, Style};
use crate::projection::profile::Profile;

pub(super) struct Windsurf;

impl Profile for Windsurf {
    fn files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        vec![folders.home.join(".codeium/windsurf/mcp_config.json")]
    }

    fn placeholder_at<'t>(&self, text: &'t str) -> Option<Placeholder<'t>> {
        Placeholder::braced(text, "${", Style::Editor)
    }
}
