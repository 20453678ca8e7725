//! A task of Windows's Task Scheduler that runs when the user logs on.

use std::env;
use std::path::PathBuf;

use super::{Manager, Step, escape_xml};
use crate::daemon::address::Address;

pub(super) struct LogonTask {
    name: String,
    /// The scheduler keeps a copy of its own. Ours tells that the task is installed.
    file: PathBuf,
}

impl LogonTask {
    pub(super) fn new(name: String, address: &Address) -> Self {
        Self {
            name,
            file: address.file("xml"),
        }
    }
}

impl Manager for LogonTask {
    fn program(&self) -> &'static str {
        "schtasks"
    }

    fn file(&self) -> PathBuf {
        self.file.clone()
    }

    fn describe(&self, command: &[&str]) -> Vec<u8> {
        let domain = env::var("USERDOMAIN").unwrap_or_default();
        let name = env::var("USERNAME").unwrap_or_default();
        let user = escape_xml(&format!("{domain}\\{name}"));
        let words: Vec<String> = command.iter().map(|word| quote(word)).collect();
        let command_line = escape_xml(&words.join(" "));
        // A task for one user needs no administrator. A headless console shows no window.
        let text = format!(
            r#"<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <LogonTrigger><UserId>{user}</UserId></LogonTrigger>
  </Triggers>
  <Principals>
    <Principal id="User"><UserId>{user}</UserId><LogonType>InteractiveToken</LogonType></Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>Parallel</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
  </Settings>
  <Actions Context="User">
    <Exec>
      <Command>conhost.exe</Command>
      <Arguments>--headless {command_line}</Arguments>
    </Exec>
  </Actions>
</Task>
"#
        );
        let units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
        units.flat_map(u16::to_le_bytes).collect()
    }

    fn registering(&self) -> Vec<Step> {
        let file = self.file.to_string_lossy();
        let arguments = ["/Create", "/F", "/TN", &self.name, "/XML", &file];
        vec![Step::required(&arguments)]
    }

    fn starting(&self) -> Vec<Step> {
        vec![Step::required(&["/Run", "/TN", &self.name])]
    }

    fn removing(&self) -> Vec<Step> {
        vec![
            Step::optional(&["/End", "/TN", &self.name]),
            Step::required(&["/Delete", "/F", "/TN", &self.name]),
        ]
    }

    fn where_to_look(&self) -> String {
        format!("See the task {} in the Task Scheduler.", self.name)
    }
}

/// No path on Windows holds a quotation mark. A backslash before the closing one would escape it.
fn quote(word: &str) -> String {
    let final_backslashes = &word[word.trim_end_matches('\\').len()..];
    format!("\"{word}{final_backslashes}\"")
}
