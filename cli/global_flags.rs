//! The flags that OpenClaw takes before or after any command.

use std::ffi::OsString;

use clap::{Arg, ArgAction, ArgMatches};
use openclaw_mcp_adapters::Options;
use openclaw_mcp_core::{Error, ErrorKind, Result};

use crate::logs;

const PROFILE: &str = "profile";
const DEV: &str = "dev";
const NO_COLOR: &str = "no-color";

pub fn all() -> [Arg; 4] {
    let flag = |name| Arg::new(name).long(name).global(true);
    [
        flag(PROFILE)
            .value_name("NAME")
            .help("Use the files of this OpenClaw profile, in ~/.openclaw-NAME"),
        flag(DEV)
            .action(ArgAction::SetTrue)
            .help("Use the profile dev, and the Gateway port 19001"),
        flag(NO_COLOR)
            .action(ArgAction::SetTrue)
            .help("Print no colours. NO_COLOR does the same"),
        logs::flag(),
    ]
}

/// The index of the first argument that is neither the program, a global flag nor its value.
pub fn command_index(arguments: &[OsString]) -> usize {
    let mut index = 1;
    while let Some(flag) = arguments
        .get(index)
        .and_then(|word| word.to_str()?.strip_prefix("--"))
    {
        index += match flag.split_once('=') {
            Some((PROFILE | logs::FLAG, _)) => 1,
            None if flag == PROFILE || flag == logs::FLAG => 2,
            None if flag == DEV || flag == NO_COLOR => 1,
            _ => break,
        };
    }
    index
}

/// Looks for `--no-color` without the parser, because help and usage errors have to honour it too.
pub fn choose_colour(arguments: &[OsString]) {
    let flag = format!("--{NO_COLOR}");
    let mut flags = arguments.iter().take_while(|argument| *argument != "--");
    if flags.any(|argument| *argument == *flag) {
        anstream::ColorChoice::Never.write_global();
    }
}

/// Which files the flags select.
pub fn options(arguments: &ArgMatches) -> Result<Options> {
    let options = Options::default();
    match (
        arguments.get_one::<String>(PROFILE),
        arguments.get_one(DEV) == Some(&true),
    ) {
        (Some(profile), true) if profile != DEV => {
            let message = "--dev is the profile dev, so it cannot be used with another --profile.";
            Err(Error::new(ErrorKind::InvalidInput, message))
        }
        (_, true) => Ok(options.profile(DEV)),
        (Some(profile), false) => Ok(options.profile(profile)),
        (None, false) => Ok(options),
    }
}
