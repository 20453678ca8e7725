//! Keeps this machine's paths out of a project's file, which other people get too.

use std::path::{Path, PathBuf};

use super::Omission;
use super::portable::{Link, Portable};
use super::text::Part;
use crate::ports::{ClientAction, Host, PathKind, Ports};

/// Makes the server fit for the file of this project, or says why it is left out.
pub(super) async fn fit_to_project(
    server: &mut Portable,
    project: &Path,
    ports: &Ports,
) -> Result<(), Omission> {
    if !names_local_path(server, project, &*ports.host).await {
        return Ok(());
    }
    let reason = "It names a path of this machine, which a project's file does not get.";
    let hint = ports.hint(ClientAction::ExportViaProxy);
    Err(Omission::of_server(&server.name, reason).with_hint(hint))
}

/// A `cwd` that is the project does not count, and is removed: the client starts the server there.
async fn names_local_path(server: &mut Portable, project: &Path, host: &dyn Host) -> bool {
    let Link::Stdio { command, cwd, .. } = &mut server.link else {
        return false;
    };
    cwd.take_if(|cwd| cwd.value.as_deref().map(Path::new) == Some(project));
    for text in cwd.iter().chain([&*command]) {
        if matches!(text.parts.first(), Some(Part::Literal(start)) if Path::new(start).has_root()) {
            return true;
        }
    }
    let home = &host.locations().user_home;
    for text in server.texts() {
        for (index, part) in text.parts.iter().enumerate() {
            let Part::Literal(literal) = part else {
                continue;
            };
            if home.parent().is_some() && literal.contains(&*home.to_string_lossy()) {
                return true;
            }
            // After a variable, as in `${HOME}/bin`, the first word only continues a path.
            let continued = usize::from(index > 0);
            for word in words_of(literal).into_iter().skip(continued) {
                if is_local_path(word, host).await {
                    return true;
                }
            }
        }
    }
    false
}

/// The parts of an argument that could each be a path, as in `--config=a.json` or `a:b`.
pub(super) fn words_of(text: &str) -> Vec<&str> {
    let separates = |c: char| c.is_whitespace() || "=:,;'\"".contains(c);
    text.split(separates).collect()
}

/// Whether the word starts at the root, in a folder that this machine has. `/api/v1` does not.
async fn is_local_path(word: &str, host: &dyn Host) -> bool {
    // What is left of `https://host` starts with two slashes, and of `file:///path` with three.
    let is_address = word.starts_with("//") && !word.starts_with("///");
    let path = Path::new(word);
    if is_address || !path.has_root() || path.parent().is_none() {
        return false;
    }
    let top_folder: PathBuf = path.components().take(2).collect();
    host.path_kind(&top_folder).await != PathKind::Missing
}
