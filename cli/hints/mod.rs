//! Spells core's actions as command lines and flags.

mod bridge;
mod client;
mod guard;
mod login;
mod page;
mod proxy;
mod registry;
mod server;

use openclaw_mcp_core::ports::{Action, Hints};
pub use page::PageHints;

/// The hints for a person at a terminal.
pub struct CommandLineHints;

impl Hints for CommandLineHints {
    fn hint(&self, action: &Action) -> String {
        match action {
            Action::Server(action) => server::hint(action),
            Action::Guard(action) => guard::hint(action),
            Action::Login(action) => login::hint(action),
            Action::Registry(action) => registry::hint(action),
            Action::Client(action) => client::hint(action),
            Action::Bridge(action) => bridge::hint(action),
            Action::Proxy(action) => proxy::hint(action),
            Action::EnableApps => "Turn them on with `openclaw-mcp apps enable`.".into(),
            other => other.to_string(),
        }
    }
}

/// A command line that can be pasted into a POSIX shell: `openclaw-mcp <command> <server> <flags>`.
pub fn command_for(command: &str, server: &str, flags: &str) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    // Quoting fails only for a NUL, which is allowed here.
    let name = quoter.quote(server).unwrap_or(server.into());
    let mut words = vec!["openclaw-mcp", command];
    if server.starts_with('-') {
        // Without `--` the name would be taken for a flag.
        words.extend([flags, "--", &name]);
    } else {
        words.extend([&name, flags]);
    }
    words.retain(|word| !word.is_empty());
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::{CommandLineHints, command_for};

    #[test]
    fn honours_the_hints_contract() {
        openclaw_mcp_core::testing::contract::hints(&CommandLineHints);
    }

    #[test]
    fn any_name_is_one_argument_of_a_suggested_command() {
        for name in ["docs", "a'b\"<img> $(x) `y`", "two words"] {
            let words = shlex::split(&command_for("configure", name, "--enable")).unwrap();
            assert_eq!(words, ["openclaw-mcp", "configure", name, "--enable"]);
        }
        assert_eq!(
            command_for("configure", "-x", "--enable"),
            "openclaw-mcp configure --enable -- -x"
        );
    }
}
