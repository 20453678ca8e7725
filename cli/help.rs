//! The program's own help, which lists the commands by job.

use std::fmt::Write;

use clap::Command;

/// A command's name, and what it does in one line. Its own help says more.
type Summary = (&'static str, &'static str);

const JOBS: [(&str, &[Summary]); 7] = [
    (
        "Add and change servers",
        &[
            ("add", "Add a server, if it answers"),
            ("search", "Look for servers in the public index"),
            ("configure", "Change single settings of a server"),
            ("set", "Save a server from one JSON object"),
            ("tools", "Choose or search a server's tools"),
            ("rename", "Rename a server, and keep its login"),
            ("unset", "Remove a server and its login"),
            ("history", "List recent changes"),
            ("undo", "Take back the last change"),
        ],
    ),
    (
        "See and check them",
        &[
            ("list", "List the saved servers"),
            ("show", "Print a server's definition"),
            ("status", "Show how each server would be reached"),
            ("probe", "Connect to servers, and report what they offer"),
            ("doctor", "Find what keeps servers from working"),
            ("logs", "Print what servers wrote to stderr"),
            ("activity", "Print the recorded tool calls"),
        ],
    ),
    (
        "Use them",
        &[
            ("inspect", "Show a server's tools, resources and prompts"),
            ("call", "Call a tool, read a resource or fetch a prompt"),
            ("ui", "Open the settings page"),
            ("apps", "Turn servers' interactive views on or off"),
        ],
    ),
    (
        "Share them with your clients",
        &[
            ("import", "Bring another client's servers into the registry"),
            (
                "sync",
                "Keep other clients' configs in step with the registry",
            ),
            ("export", "Print or write the registry in a client's format"),
            ("launch", "Start a client with the registry's servers"),
            ("proxy", "Offer all servers as one MCP server"),
            ("daemon", "Run each server once for all clients"),
            ("reload", "Make running proxies read the config now"),
        ],
    ),
    (
        "Logins, secrets and guards",
        &[
            ("login", "Log in to a server that uses OAuth"),
            ("logout", "Clear a server's login"),
            ("secret", "Store the secrets that entries refer to"),
            (
                "guard",
                "Ask before tools run, pin them, or confine a server",
            ),
            (
                "approvals",
                "List, allow or deny the calls that a guard holds",
            ),
        ],
    ),
    (
        "OpenClaw's chats",
        &[("serve", "Offer a Gateway's conversations to MCP clients")],
    ),
    (
        "Set up your shell",
        &[
            ("completions", "Print a completion script"),
            ("man", "Write the man pages"),
        ],
    ),
];

/// Replaces clap's list of commands, which can have only one heading.
pub fn grouped_by_job(program: Command) -> Command {
    let heading = *program.get_styles().get_header();
    let literal = *program.get_styles().get_literal();
    let mut template = String::from("{about}\n\n{usage-heading} {usage}\n\n");
    for (job, commands) in JOBS {
        // Writing to a string cannot fail.
        let _ = writeln!(template, "{heading}{job}:{heading:#}");
        for (name, summary) in commands {
            let _ = writeln!(template, "  {literal}{name:<12}{literal:#} {summary}");
        }
        template.push('\n');
    }
    template += &format!("{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    program.help_template(template)
}
