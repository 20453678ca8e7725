//! What only Windows has.

mod batch_files;
mod files;

use std::process::Command;

use crate::support::Home;

/// The command with the variables that name a user's folders on Windows, where `HOME` is not set.
fn command_of_user(home: &Home, args: &[&str]) -> Command {
    let mut command = home.command(args);
    command
        .env_remove("HOME")
        .env("APPDATA", home.path(r"AppData\Roaming"))
        .env("LOCALAPPDATA", home.path(r"AppData\Local"));
    command
}
