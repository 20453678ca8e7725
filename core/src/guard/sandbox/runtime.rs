//! Finds what a server's program needs in order to run, wherever it is installed.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::access::Access;
use crate::ports::{PathKind, StdioEndpoint};
use crate::{Result, Secret};

/// Launchers and scripts start these by name, so they are opened for every server.
const COMMON_RUNTIMES: &[&str] = &["node", "npx", "python3", "uv", "uvx"];

/// What a program needs from beside its `bin`. `etc` and the rest of `share` may hold tokens.
const INSTALLATION_PARTS: &[&str] = &[
    "include",
    "lib",
    "lib64",
    "libexec",
    "pyvenv.cfg",
    "share/zoneinfo",
    "ssl",
];

/// Each holds nothing but runtimes, and the scripts that choose among them.
const VERSION_MANAGERS: &[&str] = &[".nodenv", ".pyenv", ".rbenv"];

/// Where uv keeps the Pythons that it has downloaded, in the user's home.
const PYTHONS_OF_UV: &str = ".local/share/uv/python";

/// Kernels read no more of a `#!` line.
const LONGEST_INTERPRETER_LINE: u64 = 512;

/// Opens the program, its interpreter, and what each of them was installed with.
pub(super) async fn open(
    access: &mut Access<'_>,
    program: &Path,
    process: &StdioEndpoint,
    cwd: &Path,
) -> Result<()> {
    let host = access.host;
    let search_path = process.search_path();
    let mut pending = vec![program.to_owned()];
    for name in COMMON_RUNTIMES {
        pending.extend(host.find_executable(name, search_path, cwd).await);
    }
    let mut seen = Vec::new();
    while let Some(path) = pending.pop() {
        if seen.contains(&path) {
            continue;
        }
        seen.push(path.clone());
        let Some(real) = access.trusted_real_path(&path).await? else {
            continue;
        };
        open_installation(access, &real).await?;
        // A virtual environment's `python` is a link out of it, so both ends are looked at.
        for file in [&path, &real] {
            if let Some(prefix) = prefix_of(file)
                && host.path_kind(&prefix.join("pyvenv.cfg")).await == PathKind::File
            {
                open_prefix(access, prefix).await?;
                pending.push(prefix.join("bin/python"));
            }
        }
        if has_name(&real, "uvx") {
            pending.push(real.with_file_name("uv"));
        }
        // A server that can rewrite its script must not choose what is opened next.
        if !access.may_write(&real) {
            let start = host.read_start(&real, LONGEST_INTERPRETER_LINE).await;
            if let Some(name) = interpreter(&String::from_utf8_lossy(&start)) {
                pending.extend(host.find_executable(name, search_path, cwd).await);
            }
        }
    }
    // `npx` prefers the packages of the project in which it runs. Without them it would download
    // whatever has the same name.
    let packages = cwd.join("node_modules");
    if has_name(program, "npx") && host.path_kind(&packages).await == PathKind::Directory {
        access.open_needed(&packages).await?;
        access.open_needed(&cwd.join("package.json")).await?;
    }
    Ok(())
}

async fn open_installation(access: &mut Access<'_>, program: &Path) -> Result<()> {
    let is_package_tree = |directory: &&Path| {
        has_name(directory, "node_modules")
            || VERSION_MANAGERS
                .iter()
                .any(|name| has_name(directory, name))
    };
    if let Some(outermost) = program.ancestors().filter(is_package_tree).last() {
        access.open_needed(outermost).await?;
    } else if let Some(prefix) = prefix_of(program) {
        open_prefix(access, prefix).await?;
    }
    access.open_needed(program).await
}

async fn open_prefix(access: &mut Access<'_>, prefix: &Path) -> Result<()> {
    // `~/bin` and `~/lib` are the user's own folders, and no installation.
    if access.is_closed(prefix) {
        return Ok(());
    }
    for part in INSTALLATION_PARTS {
        access.open_needed(&prefix.join(part)).await?;
    }
    // The user's own scripts are in `~/.local/bin` too.
    if !has_name(prefix, ".local") {
        access.open_needed(&prefix.join("bin")).await?;
    }
    Ok(())
}

/// Adds the Pythons that uv has downloaded to the end of its `PATH`.
///
/// With a private home it would not find them, and would download one for each server.
pub(super) async fn offer_pythons_of_uv(
    access: &mut Access<'_>,
    program: &Path,
    process: &mut StdioEndpoint,
) -> Result<()> {
    if !has_name(program, "uv") && !has_name(program, "uvx") {
        return Ok(());
    }
    let directory = access.host.locations().user_home.join(PYTHONS_OF_UV);
    access.open_needed(&directory).await?;
    let mut pythons = access.host.list_directory(&directory).await;
    pythons.sort();
    let variables = process.env.iter_mut().chain(&mut process.inherited_env);
    for (_, search_path) in variables.filter(|(name, _)| name == "PATH") {
        let mut directories: Vec<PathBuf> = env::split_paths(search_path.expose()).collect();
        directories.extend(pythons.iter().map(|python| python.join("bin")));
        if let Ok(joined) = env::join_paths(directories) {
            *search_path = Secret::new(joined.to_string_lossy());
        }
    }
    Ok(())
}

/// The directory above the `bin` that holds the program.
fn prefix_of(program: &Path) -> Option<&Path> {
    let directory = program.parent()?;
    if has_name(directory, "bin") {
        directory.parent()
    } else {
        None
    }
}

fn has_name(path: &Path, name: &str) -> bool {
    path.file_name() == Some(OsStr::new(name))
}

/// The program that the `#!` line of a script names, directly or through `env`.
pub(super) fn interpreter(script: &str) -> Option<&str> {
    let line = script.strip_prefix("#!")?.lines().next()?;
    let mut words = line.split_whitespace();
    let program = words.next()?;
    if !has_name(Path::new(program), "env") {
        return Some(program);
    }
    words.find(|word| !word.starts_with('-') && !word.contains('='))
}
