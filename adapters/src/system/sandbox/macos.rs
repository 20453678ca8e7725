//! The sandbox on macOS: a Seatbelt profile, which the system's `sandbox-exec` applies.

use std::ffi::OsString;
use std::path::Path;

use openclaw_mcp_core::Result;
use openclaw_mcp_core::ports::{NetworkAccess, Sandbox};
use tokio::process::Command;

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";
const BASE_RULES: &str = include_str!("macos_base.sb");
const NETWORK_RULES: &str = include_str!("macos_network.sb");

pub(super) fn check() -> Result<()> {
    if !Path::new(SANDBOX_EXEC).is_file() {
        return Err(super::unenforceable(format!("{SANDBOX_EXEC} is missing")));
    }
    Ok(())
}

pub(super) fn confined_command(program: &Path, sandbox: &Sandbox) -> Result<Command> {
    check()?;
    let mut command = Command::new(SANDBOX_EXEC);
    command.args(arguments(sandbox)).arg("--").arg(program);
    close_inherited_files(&mut command);
    Ok(command)
}

/// Paths are passed as parameters, so that no character in one can change the profile.
fn arguments(sandbox: &Sandbox) -> Vec<OsString> {
    let mut profile = BASE_RULES.to_owned();
    if sandbox.network == NetworkAccess::Open {
        profile += NETWORK_RULES;
    }
    let mut arguments = Vec::new();
    let mut filter_for = |path: &Path| {
        let name = format!("PATH_{}", arguments.len() / 2);
        let mut definition = OsString::from(format!("{name}="));
        definition.push(path);
        arguments.extend(["-D".into(), definition]);
        format!("(subpath (param \"{name}\"))")
    };
    for path in &sandbox.readable {
        let filter = filter_for(path);
        profile += &format!("(allow file-read* file-map-executable process-exec {filter})\n");
    }
    for path in &sandbox.writable {
        let filter = filter_for(path);
        profile += &format!(
            "(allow file-read* file-write* file-map-executable process-exec {filter})\n\
             (allow network-bind network-inbound (local unix-socket {filter}))\n\
             (allow network-outbound (remote unix-socket {filter}))\n"
        );
    }
    arguments.extend(["-p".into(), profile.into()]);
    arguments
}

/// An open file keeps its rights, and an app may have left some open for its children.
#[expect(unsafe_code, reason = "only the child can close its own files")]
fn close_inherited_files(command: &mut Command) {
    let mut open_files: Vec<i32> = Vec::new();
    for entry in crate::system::files::list(Path::new("/dev/fd")) {
        let name = entry.file_name().unwrap_or_default().to_string_lossy();
        open_files.extend(name.parse::<i32>());
    }
    open_files.retain(|file| *file > libc::STDERR_FILENO);
    let close_on_exec = move || {
        for file in &open_files {
            // SAFETY: the call takes no pointer. It fails only for a file that is closed by now.
            unsafe { libc::fcntl(*file, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
        Ok(())
    };
    // SAFETY: the closure only makes system calls. It takes no lock and allocates nothing.
    unsafe { command.pre_exec(close_on_exec) };
}

#[cfg(test)]
mod tests {
    use openclaw_mcp_core::testing::sandbox_with;

    use super::*;

    #[test]
    fn no_path_is_part_of_the_profile() {
        let mut sandbox = sandbox_with(vec!["/a\") (allow default)".into()]);
        sandbox.writable.push("/work".into());
        let mut arguments = arguments(&sandbox);
        let profile = arguments.pop().unwrap().into_string().unwrap();
        let definition = "PATH_0=/a\") (allow default)";
        assert_eq!(arguments, ["-D", definition, "-D", "PATH_1=/work", "-p"]);
        assert!(!profile.contains("allow default"));
        assert_eq!(profile.matches('(').count(), profile.matches(')').count());
    }

    #[test]
    fn only_an_open_network_has_rules_for_addresses() {
        let mut sandbox = sandbox_with(Vec::new());
        let allows_addresses = |sandbox: &Sandbox| {
            let profile = arguments(sandbox).pop().unwrap();
            profile.to_string_lossy().contains("(remote ip")
        };
        assert!(allows_addresses(&sandbox));
        sandbox.network = NetworkAccess::Closed;
        assert!(!allows_addresses(&sandbox));
    }
}
