//! The folders in which clients keep their files on this system.

use std::path::{Path, PathBuf};

use crate::ports::{Host, PathKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum System {
    Windows,
    Macos,
    Linux,
}

pub(super) struct Folders<'a> {
    pub host: &'a dyn Host,
    pub system: System,
    pub home: &'a Path,
    /// The project, which is usually the working directory.
    pub project: &'a Path,
    /// `XDG_CONFIG_HOME`, or `~/.config`.
    pub xdg_config: PathBuf,
    /// Where desktop apps keep their settings, which differs on each system.
    pub app_settings: PathBuf,
}

impl<'a> Folders<'a> {
    pub(super) async fn find(host: &'a dyn Host) -> Self {
        let home = &host.locations().user_home;
        let xdg_config = path_in(host, "XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
        let on_macos = home.join("Library/Application Support");
        let (system, app_settings) = if let Some(on_windows) = path_in(host, "APPDATA") {
            (System::Windows, on_windows)
        } else if host.path_kind(&on_macos).await == PathKind::Directory {
            (System::Macos, on_macos)
        } else {
            (System::Linux, xdg_config.clone())
        };
        Self {
            host,
            system,
            home,
            project: &host.locations().working_dir,
            xdg_config,
            app_settings,
        }
    }

    pub(super) async fn exists(&self, path: &Path) -> bool {
        self.host.path_kind(path).await != PathKind::Missing
    }

    /// The first of the paths that exists, or else the first of all. The list has at most one item.
    pub(super) async fn first_existing(&self, mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
        for path in &paths {
            if self.exists(path).await {
                return vec![path.clone()];
            }
        }
        paths.truncate(1);
        paths
    }

    /// The absolute path that an environment variable names, unless the variable is blank.
    pub(super) fn named_by(&self, variable: &str) -> Option<PathBuf> {
        path_in(self.host, variable)
    }
}

fn path_in(host: &dyn Host, variable: &str) -> Option<PathBuf> {
    let path = host.variable(variable)?;
    if path.trim().is_empty() {
        return None;
    }
    Some(host.locations().working_dir.join(path))
}

/// Each `.json` path, followed by the same path with `.jsonc`.
pub(super) fn with_jsonc(paths: &[PathBuf]) -> Vec<PathBuf> {
    paths
        .iter()
        .flat_map(|path| [path.clone(), path.with_extension("jsonc")])
        .collect()
}
