//! The public name of a client, and what callers may ask about it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::clients::CLIENTS;
use super::folders::Folders;
use crate::base::error::{Error, Result};
use crate::handle::OpenClawMcp;
use crate::ports::{Host, PathKind};

/// A program with MCP servers of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum Client {
    /// An embedded OpenClaw runtime. It cannot be imported from.
    Openclaw,
    /// Claude Code.
    ClaudeCode,
    /// Claude Desktop.
    ClaudeDesktop,
    /// Cursor.
    Cursor,
    /// Visual Studio Code.
    Vscode,
    /// Gemini CLI.
    Gemini,
    /// Codex.
    Codex,
    /// Windsurf.
    Windsurf,
    /// OpenCode.
    Opencode,
    /// mcporter.
    Mcporter,
    /// Zed.
    Zed,
    /// Cline.
    Cline,
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Takes any letter case.
impl FromStr for Client {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let names: Vec<String> = CLIENTS.iter().map(ToString::to_string).collect();
        let position = names
            .iter()
            .position(|name| name.eq_ignore_ascii_case(text.trim()));
        match position {
            Some(position) => Ok(CLIENTS[position]),
            None => Err(Error::invalid_input(format!(
                "The client must be one of {}.",
                names.join(", ")
            ))),
        }
    }
}

impl Client {
    /// The clients that the first release could project to. [`Client::targets`] has all.
    pub const TARGETS: [Self; 7] = [
        Self::Openclaw,
        Self::ClaudeCode,
        Self::Codex,
        Self::Gemini,
        Self::ClaudeDesktop,
        Self::Cursor,
        Self::Vscode,
    ];
    /// The clients that the first release could import from. [`Client::sources`] has all.
    pub const SOURCES: [Self; 9] = [
        Self::ClaudeCode,
        Self::ClaudeDesktop,
        Self::Cursor,
        Self::Vscode,
        Self::Windsurf,
        Self::Gemini,
        Self::Codex,
        Self::Opencode,
        Self::Mcporter,
    ];

    /// The clients that can be projected to, starting with [`Client::TARGETS`].
    pub fn targets() -> Vec<Self> {
        let mut targets = Self::TARGETS.to_vec();
        for client in CLIENTS {
            if client.profile().export().is_some() && !targets.contains(client) {
                targets.push(*client);
            }
        }
        targets
    }

    /// The clients that can be imported from.
    pub fn sources() -> Vec<Self> {
        let mut sources = CLIENTS.to_vec();
        sources.retain(|client| client.profile().can_be_imported());
        sources
    }

    /// The program that a projection can be launched with.
    pub fn program(self) -> Option<&'static str> {
        self.profile().program()
    }

    /// The user's file that we write: the one that wins there, or else the usual one.
    pub(super) async fn user_file(self, host: &dyn Host) -> Option<PathBuf> {
        let folders = Folders::find(host).await;
        let files = self.profile().user_files(&folders).await;
        file_to_write(host, files).await
    }

    /// The file that we write in a project, if the client reads one.
    pub(super) async fn project_file(self, host: &dyn Host, project: &Path) -> Option<PathBuf> {
        let names = self.profile().project_files().iter();
        file_to_write(host, names.map(|name| project.join(name)).collect()).await
    }
}

async fn file_to_write(host: &dyn Host, files: Vec<PathBuf>) -> Option<PathBuf> {
    for file in files.iter().rev() {
        if host.path_kind(file).await != PathKind::Missing {
            return Some(file.clone());
        }
    }
    files.into_iter().next()
}

impl OpenClawMcp {
    /// The user's own config file of a client, which need not exist.
    pub async fn file_of(&self, client: Client) -> Option<PathBuf> {
        client.user_file(&*self.ports.host).await
    }

    /// The user's own config file, if a launch gives the client a temporary home with a copy of it.
    ///
    /// Such a client keeps its login and history beside that file. The caller must therefore link
    /// the file's neighbours into the folder of [`Projection::file`](super::Projection::file).
    pub async fn file_replaced_at_launch(&self, client: Client) -> Option<PathBuf> {
        if client.profile().launches_in_temporary_home() {
            self.file_of(client).await
        } else {
            None
        }
    }
}
