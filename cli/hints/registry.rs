//! Hints about an edit of the registry, or a finding of `doctor`.

use openclaw_mcp_core::ports::RegistryAction;

use super::command_for;

pub(super) fn hint(action: &RegistryAction) -> String {
    match action {
        RegistryAction::DisableApps => {
            "Unless you trust every server, run `openclaw-mcp apps disable`.".into()
        }
        RegistryAction::ChooseChange => {
            "`openclaw-mcp history` lists the changes, and `openclaw-mcp undo ID` takes back another.".into()
        }
        RegistryAction::SearchIndex => "Find its id with `openclaw-mcp search WORDS`.".into(),
        RegistryAction::GiveValues => {
            "Give each with --env NAME=VALUE, or a header with --header NAME=VALUE.".into()
        }
        RegistryAction::NameSnippet => "Name it, as in `openclaw-mcp add NAME -`.".into(),
        RegistryAction::UnwrapSnippet { server } => format!(
            "Give the inner object alone, or pipe the snippet into `{} -`.",
            command_for("add", server, "")
        ),
        RegistryAction::JoinGroup => {
            "Put a server in it with `openclaw-mcp configure NAME --group GROUP`.".into()
        }
        RegistryAction::ChangeOrReplace { server } => format!(
            "Change it with `{}`, or replace it with `{} JSON`.",
            command_for("configure", server, ""),
            command_for("set", server, "")
        ),
        RegistryAction::CorrectOrReplace { server } => format!(
            "Correct the file, or replace the entry with `{} JSON`.",
            command_for("set", server, "")
        ),
        RegistryAction::MoveSecrets { server } => run("doctor", server, "--fix --move-secrets"),
        RegistryAction::ImportRetiredLogins => "Run `openclaw-mcp doctor --fix`.".into(),
        RegistryAction::ClearToolFilter { server } => run("configure", server, "--clear-tools"),
        RegistryAction::Enable { server } => run("configure", server, "--enable"),
        RegistryAction::DropHeaderOrOauth { server } => format!(
            "Remove the header, or stop using OAuth with `{}`.",
            command_for("configure", server, "--clear-auth")
        ),
        RegistryAction::VerifyCertificate { server } => {
            run("configure", server, "--ssl-verify true")
        }
        RegistryAction::NameClientCert { server } => run("configure", server, "--client-cert FILE"),
        RegistryAction::NameClientKey { server } => run("configure", server, "--client-key FILE"),
        RegistryAction::SplitCommand { server, program } => format!(
            "Keep {program} in command and move the rest to args, with `{} JSON`.",
            command_for("set", server, "")
        ),
        other => other.to_string(),
    }
}

fn run(command: &str, server: &str, flags: &str) -> String {
    format!("Run `{}`.", command_for(command, server, flags))
}
