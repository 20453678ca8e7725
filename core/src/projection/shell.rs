//! What a server has in the user's shell, and would lack when a desktop app starts it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Omission;
use super::draft::Draft;
use super::folders::{Folders, System};
use super::portable::{Chosen, Link, Portable};
use super::profile::SearchPath;
use super::text::Text;
use super::writer::Mode;
use crate::ports::{ClientAction, Host};

/// The `PATH` of an app that is started from the desktop.
const SYSTEM_FOLDERS: [&str; 4] = ["/usr/bin", "/bin", "/usr/sbin", "/sbin"];

/// What entries took from the shell. A sync remembers it, so that another shell changes nothing.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Shell {
    pub search_path: Option<String>,
    /// The names of the variables that were set.
    pub variables: BTreeSet<String>,
}

/// The servers whose commands are in a folder of `PATH` that a desktop app may lack.
#[derive(Default)]
pub(super) struct PathNeed {
    pub servers: HashSet<String>,
    /// A `PATH` that has them.
    pub search_path: String,
}

impl Draft<'_> {
    pub(super) async fn path_need(&mut self, chosen: &[Chosen]) -> PathNeed {
        let host = &*self.config.ports.host;
        // On Windows, an app gets the user's whole `PATH`.
        if self.client.profile().search_path() == SearchPath::Shell
            || Folders::find(host).await.system == System::Windows
        {
            return PathNeed::default();
        }
        let current = host.variable("PATH").unwrap_or_default();
        let mut need = need_of(chosen, &current, host).await;
        if let Some(remembered) = self.shell.search_path.take() {
            let earlier = need_of(chosen, &remembered, host).await;
            if earlier.servers.is_superset(&need.servers) {
                need = earlier;
            }
        }
        if !need.servers.is_empty() {
            self.shell.search_path = Some(need.search_path.clone());
        }
        need
    }

    /// Gives a server's own entry the `PATH` that it needs, or notes that the client may lack it.
    pub(super) fn give_path(
        &self,
        server: &mut Portable,
        need: &PathNeed,
        notes: &mut Vec<Omission>,
    ) {
        let Link::Stdio { command, env, .. } = &mut server.link else {
            return;
        };
        if !need.servers.contains(&server.name) {
            return;
        }
        let is_bare_name = command
            .value
            .as_ref()
            .is_some_and(|name| !name.contains('/'));
        if self.client.profile().search_path() == SearchPath::System && self.mode != Mode::Project {
            env.push(("PATH".into(), Text::literal(&need.search_path)));
        } else if is_bare_name {
            let reason = format!(
                "{} finds the command only if the PATH of your login shell has it too.",
                self.client
            );
            let hint = self.config.ports.hint(ClientAction::ExportViaProxy);
            let note = Omission::of_field(&server.name, "this shell's PATH", reason);
            notes.push(note.with_hint(hint));
        }
    }
}

async fn need_of(chosen: &[Chosen], search_path: &str, host: &dyn Host) -> PathNeed {
    // A relative folder would mean another one wherever the client starts.
    let mut folders: Vec<&str> = search_path.split(':').collect();
    folders.retain(|folder| Path::new(folder).has_root());
    let mut need = PathNeed {
        servers: HashSet::new(),
        search_path: folders.join(":"),
    };
    folders.retain(|folder| !SYSTEM_FOLDERS.contains(folder));

    let working_dir = &host.locations().working_dir;
    let mut executables: HashMap<&str, Option<PathBuf>> = HashMap::new();
    for Chosen { server, .. } in chosen {
        let Some(process) = server.stdio() else {
            continue;
        };
        if process.env.iter().any(|(name, _)| name == "PATH") {
            continue;
        }
        let command = process.command.expose();
        if !executables.contains_key(command) {
            let found = host
                .find_executable(command, Some(&need.search_path), working_dir)
                .await;
            executables.insert(command, found);
        }
        // A whole path counts too: a script such as `npx` looks for its runtime in `PATH`.
        let home_folder = executables[command].as_deref().and_then(Path::parent);
        if folders
            .iter()
            .any(|folder| Some(Path::new(folder)) == home_folder)
        {
            need.servers.insert(server.name.clone());
        }
    }
    need
}
