//! Hints about a server's definition or its connection.

use openclaw_mcp_core::ports::{ServerAction, TimeoutKind};

use super::command_for;

pub(super) fn hint(action: &ServerAction) -> String {
    match action {
        ServerAction::Enable { server } => format!(
            "Enable it with `{}`.",
            command_for("configure", server, "--enable")
        ),
        ServerAction::ListServers => "See the saved servers with `openclaw-mcp list`.".into(),
        ServerAction::ListTools { server } => format!(
            "See its tools with `{}`.",
            command_for("inspect", server, "")
        ),
        ServerAction::ChangeToolFilter { server } => format!(
            "Change it with `{}`.",
            command_for("tools", server, "--include LIST")
        ),
        ServerAction::RaiseTimeout { server, timeout } => {
            let flag = match timeout {
                TimeoutKind::Connection => "--connect-timeout SECONDS",
                _ => "--timeout SECONDS",
            };
            format!(
                "If it is only slow, run `{}`.",
                command_for("configure", server, flag)
            )
        }
        ServerAction::ApproveInCodex { server } => format!(
            "If you trust them, run `{}`.",
            command_for("configure", server, "--approval approve")
        ),
        ServerAction::CorrectConfig => {
            "Correct the file. `openclaw-mcp doctor --fix` mends retired keys.".into()
        }
        ServerAction::CorrectOrRemove { server } => format!(
            "Correct the file, replace the entry with `{} JSON`, or remove it with `{}`.",
            command_for("set", server, ""),
            command_for("unset", server, "")
        ),
        ServerAction::FixKeys { server } => {
            format!("Run `{}`.", command_for("doctor", server, "--fix"))
        }
        ServerAction::RespellKey { written, meant } => {
            format!("Write \"{written}\" as \"{meant}\", or run `openclaw-mcp doctor --fix`.")
        }
        ServerAction::GiveEndpoint { server } => format!(
            "Give it one with `{} JSON`.",
            command_for("set", server, "")
        ),
        ServerAction::KeepOneTransport { server } => format!(
            "Keep one kind of transport, with `{} JSON`.",
            command_for("set", server, "")
        ),
        ServerAction::GiveRealValue => {
            "Give the real value or a ${VAR} reference. `show --reveal` prints what is saved."
                .into()
        }
        ServerAction::ListSecrets => "See the stored ones with `openclaw-mcp secret list`.".into(),
        ServerAction::CheckSecretCommand { .. } => {
            "`openclaw-mcp secret list` shows the command. Run it yourself, to see what it needs."
                .into()
        }
        ServerAction::AllowPath { server } => format!(
            "It runs in a sandbox. If it needs a further path, run `{}`.",
            command_for("guard", server, "--allow-read PATH")
        ),
        other => other.to_string(),
    }
}
