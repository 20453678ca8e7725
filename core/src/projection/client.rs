//! The clients that we know, and where they keep their servers.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::ports::{Host, PathKind};
use crate::{Error, Result};

pub(super) const GEMINI_HOME: &str = "GEMINI_CLI_HOME";
pub(super) const GEMINI_SETTINGS: &str = ".gemini/settings.json";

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
    /// Windsurf. It can only be imported from.
    Windsurf,
    /// OpenCode. It can only be imported from.
    Opencode,
    /// mcporter. It can only be imported from.
    Mcporter,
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
        serde_json::from_value(text.trim().to_ascii_lowercase().into()).map_err(|_| {
            Error::invalid_input(format!(
                "The client must be one of openclaw, {}.",
                Self::SOURCES.map(|client| client.to_string()).join(", ")
            ))
        })
    }
}

impl Client {
    /// The clients that can be projected to.
    pub const TARGETS: [Self; 7] = [
        Self::Openclaw,
        Self::ClaudeCode,
        Self::Codex,
        Self::Gemini,
        Self::ClaudeDesktop,
        Self::Cursor,
        Self::Vscode,
    ];
    /// The clients that can be imported from.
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

    /// The program that a projection can be launched with.
    pub fn program(self) -> Option<&'static str> {
        match self {
            Self::ClaudeCode => Some("claude"),
            Self::Codex => Some("codex"),
            Self::Gemini => Some("gemini"),
            _ => None,
        }
    }

    /// The keys that lead to its servers.
    pub(super) fn section(self) -> &'static [&'static str] {
        match self {
            Self::Openclaw => &["mcp", "servers"],
            Self::Vscode => &["servers"],
            Self::Codex => &["mcp_servers"],
            Self::Opencode => &["mcp"],
            _ => &["mcpServers"],
        }
    }

    /// Its files, which need not exist: the user's own first, and the one that wins last.
    pub(super) async fn files(self, host: &dyn Host) -> Vec<PathBuf> {
        let (home, project) = (&host.locations().user_home, &host.locations().working_dir);
        let named = |name: &str| {
            host.variable(name)
                .filter(|path| !path.trim().is_empty())
                .map(|path| project.join(path))
        };
        let xdg = named("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
        let on_macos = home.join("Library/Application Support");
        let is_macos = host.path_kind(&on_macos).await == PathKind::Directory;
        let apps = named("APPDATA").unwrap_or(if is_macos { on_macos } else { xdg.clone() });
        let with_comments = |paths: &[PathBuf]| {
            paths
                .iter()
                .flat_map(|path| [path.clone(), path.with_extension("jsonc")])
                .collect::<Vec<_>>()
        };
        let mut files = match self {
            Self::Openclaw => Vec::new(),
            Self::ClaudeCode => {
                vec![
                    named("CLAUDE_CONFIG_DIR")
                        .unwrap_or(home.clone())
                        .join(".claude.json"),
                    project.join(".mcp.json"),
                ]
            }
            Self::ClaudeDesktop => vec![apps.join("Claude/claude_desktop_config.json")],
            Self::Cursor => vec![
                home.join(".cursor/mcp.json"),
                project.join(".cursor/mcp.json"),
            ],
            Self::Vscode => vec![
                apps.join("Code/User/mcp.json"),
                project.join(".vscode/mcp.json"),
            ],
            Self::Windsurf => vec![home.join(".codeium/windsurf/mcp_config.json")],
            Self::Gemini => {
                vec![
                    named(GEMINI_HOME)
                        .unwrap_or(home.clone())
                        .join(GEMINI_SETTINGS),
                    project.join(GEMINI_SETTINGS),
                ]
            }
            Self::Codex => vec![
                named("CODEX_HOME")
                    .unwrap_or(home.join(".codex"))
                    .join("config.toml"),
                project.join(".codex/config.toml"),
            ],
            Self::Opencode => with_comments(&[
                xdg.join("opencode/opencode.json"),
                project.join("opencode.json"),
            ]),
            Self::Mcporter => named("MCPORTER_CONFIG").map_or_else(
                || {
                    with_comments(&[
                        home.join(".mcporter/mcporter.json"),
                        xdg.join("mcporter/mcporter.json"),
                        project.join("config/mcporter.json"),
                    ])
                },
                |only| vec![only],
            ),
        };
        files.dedup();
        files
    }
}

impl crate::OpenClawMcp {
    /// The user's own config file of a client, which need not exist.
    pub async fn file_of(&self, client: Client) -> Option<PathBuf> {
        client.files(&*self.ports.host).await.into_iter().next()
    }
}
