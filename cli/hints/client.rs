//! Hints about another client's config.

use openclaw_mcp_core::ports::ClientAction;

use super::command_for;

pub(super) fn hint(action: &ClientAction) -> String {
    match action {
        ClientAction::ExportViaProxy => "With --via-proxy, the client gets it whole.".into(),
        ClientAction::RevealOrUseProxy => {
            "Allow that with --reveal, or keep it out of the file with --via-proxy.".into()
        }
        ClientAction::LaunchOrUseProxy => {
            "`launch` passes that. With --via-proxy, the client gets it whole.".into()
        }
        ClientAction::SetVariableForClient => {
            "Set it in the client's environment, or use `launch` or --via-proxy.".into()
        }
        ClientAction::AvoidCommaInName => "--servers cannot hold a name with a comma.".into(),
        ClientAction::NameAgent => "Name one of them with --agent.".into(),
        ClientAction::DeclareStreamableHttp { server } => format!(
            "If it is streamable-http, say so with `{} JSON`.",
            command_for("set", server, "")
        ),
        ClientAction::NameTargetFile => "Name one with --file.".into(),
        ClientAction::NameAnotherFile => "Name another file with --file.".into(),
        ClientAction::NameSourceFile => "Name its file with --file.".into(),
        ClientAction::PreviewImport => "See its servers with --dry-run.".into(),
        ClientAction::Overwrite => "Replace it with --overwrite.".into(),
        ClientAction::LogInAfterImport { server } => format!(
            "Logins do not carry over: run `{}`.",
            command_for("login", server, "")
        ),
        ClientAction::LogInWithClientId { server } => format!(
            "Logins do not carry over: run `{}`.",
            command_for("login", server, "--client-id ID")
        ),
        ClientAction::Sync => "Run `openclaw-mcp sync`.".into(),
        ClientAction::StopSyncing { client, file } => {
            let file = shlex::try_quote(file).unwrap_or(file.into());
            let command = command_for("sync", client, &format!("--remove --file {file}"));
            format!("To forget it, run `{command}`.")
        }
        other => other.to_string(),
    }
}
