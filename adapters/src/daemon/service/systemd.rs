//! A user unit of systemd.

use std::path::{Path, PathBuf};

use super::{Manager, Step};

pub(super) struct Systemd {
    unit: String,
    directory: PathBuf,
}

impl Systemd {
    pub(super) fn new(name: &str, config_home: &Path) -> Self {
        Self {
            unit: format!("{name}.service"),
            directory: config_home.join("systemd/user"),
        }
    }
}

impl Manager for Systemd {
    fn program(&self) -> &'static str {
        "systemctl"
    }

    fn file(&self) -> PathBuf {
        self.directory.join(&self.unit)
    }

    fn describe(&self, command: &[&str]) -> Vec<u8> {
        let mut words = Vec::new();
        for (position, word) in command.iter().enumerate() {
            // systemd expands variables in the arguments, and not in the program's path.
            match position {
                0 => words.push(quote(word)),
                _ => words.push(quote(&word.replace('$', "$$"))),
            }
        }
        let command_line = words.join(" ");
        // With `mixed`, the daemon gets to end its servers itself.
        let text = format!(
            "[Unit]
Description=Shares MCP servers between the clients of openclaw-mcp

[Service]
ExecStart={command_line}
KillMode=mixed
Restart=on-failure
RestartSec=5

[Install]
WantedBy=default.target
"
        );
        text.into_bytes()
    }

    fn registering(&self) -> Vec<Step> {
        vec![
            Step::required(&["--user", "daemon-reload"]),
            Step::required(&["--user", "enable", &self.unit]),
        ]
    }

    /// Unlike `start`, this also works while the last daemon is still ending.
    fn starting(&self) -> Vec<Step> {
        vec![Step::required(&["--user", "restart", &self.unit])]
    }

    fn removing(&self) -> Vec<Step> {
        vec![Step::required(&["--user", "disable", "--now", &self.unit])]
    }

    fn where_to_look(&self) -> String {
        format!("See `journalctl --user -u {}`.", self.unit)
    }
}

fn quote(word: &str) -> String {
    let escaped = word
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('%', "%%");
    format!("\"{escaped}\"")
}
