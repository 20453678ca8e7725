//! A launch agent of macOS.

use std::path::{Path, PathBuf};

use super::{Manager, Step, escape_xml};
use crate::daemon::platform::user_id;

/// How `launchctl` ends while launchd is still unloading or starting the agent: `EIO` or `EALREADY`.
const BUSY_CODES: &[i32] = &[5, 37];

pub(super) struct Launchd {
    label: String,
    directory: PathBuf,
}

impl Launchd {
    pub(super) fn new(label: String, home: &Path) -> Self {
        Self {
            label,
            directory: home.join("Library/LaunchAgents"),
        }
    }

    fn domain(&self) -> String {
        format!("gui/{}", user_id())
    }

    fn target(&self) -> String {
        format!("{}/{}", self.domain(), self.label)
    }
}

impl Manager for Launchd {
    fn program(&self) -> &'static str {
        "launchctl"
    }

    fn file(&self) -> PathBuf {
        self.directory.join(format!("{}.plist", self.label))
    }

    fn describe(&self, command: &[&str]) -> Vec<u8> {
        let label = &self.label;
        let mut arguments = String::new();
        for word in command {
            arguments += &format!("    <string>{}</string>\n", escape_xml(word));
        }
        // launchd slows down an agent that is not `Interactive`, with all that it starts.
        // By default it also holds a start back until ten seconds after the last one.
        let text = format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>
  <string>{label}</string>
  <key>ProgramArguments</key>
  <array>
{arguments}  </array>
  <key>ProcessType</key>
  <string>Interactive</string>
  <key>RunAtLoad</key>
  <true/>
  <key>ThrottleInterval</key>
  <integer>2</integer>
  <key>KeepAlive</key>
  <dict>
    <key>SuccessfulExit</key>
    <false/>
  </dict>
</dict>
</plist>
"#
        );
        text.into_bytes()
    }

    fn registering(&self) -> Vec<Step> {
        vec![
            Step::optional(&["bootout", &self.target()]),
            // An agent that was once disabled cannot be loaded, even from a new file.
            Step::optional(&["enable", &self.target()]),
            Step::required(&["bootstrap", &self.domain(), &self.file().to_string_lossy()])
                .repeated_on(BUSY_CODES),
        ]
    }

    fn starting(&self) -> Vec<Step> {
        vec![
            // Only a loaded agent can be started, and the user may have unloaded it.
            Step::optional(&["bootstrap", &self.domain(), &self.file().to_string_lossy()]),
            Step::required(&["kickstart", "-k", &self.target()]).repeated_on(BUSY_CODES),
        ]
    }

    fn removing(&self) -> Vec<Step> {
        vec![Step::optional(&["bootout", &self.target()])]
    }

    fn where_to_look(&self) -> String {
        format!("See `launchctl print {}`.", self.target())
    }
}
