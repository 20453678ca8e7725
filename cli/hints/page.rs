//! Words core's actions as the buttons and fields of the settings page.

use openclaw_mcp_core::ports::{
    Action, BridgeAction, ClientAction, GuardAction, Hints, LoginAction, RegistryAction,
    ServerAction, TimeoutKind,
};

use super::CommandLineHints;

/// The hints for a person on the settings page. They name a command only for what it cannot do.
pub struct PageHints;

impl Hints for PageHints {
    fn hint(&self, action: &Action) -> String {
        match action {
            Action::Server(ServerAction::ListSecrets | ServerAction::CheckSecretCommand { .. })
            | Action::Registry(RegistryAction::ImportRetiredLogins)
            | Action::Bridge(BridgeAction::GiveSecret | BridgeAction::CorrectSecret) => {
                CommandLineHints.hint(action)
            }
            Action::Server(action) => server_hint(action),
            Action::Registry(action) => registry_hint(action),
            Action::Login(action) => login_hint(action),
            Action::Guard(action) => guard_hint(action),
            Action::Client(ClientAction::Sync) => "Sync it under Clients.".into(),
            other => other.to_string(),
        }
    }
}

fn server_hint(action: &ServerAction) -> String {
    match action {
        ServerAction::Enable { server } => format!("Turn on the switch of \"{server}\"."),
        ServerAction::ListTools { server } => format!("Probe \"{server}\" to see its tools."),
        ServerAction::ChangeToolFilter { server } => {
            format!("Probe \"{server}\", and tick the tool.")
        }
        ServerAction::RaiseTimeout { server, timeout } => {
            let field = match timeout {
                TimeoutKind::Connection => "Seconds to connect",
                _ => "Seconds for a request",
            };
            format!("If it is only slow, edit \"{server}\" and raise \"{field}\".")
        }
        ServerAction::ApproveInCodex { server } => {
            format!("If you trust them, edit \"{server}\" and set \"Codex asks\" to Never.")
        }
        ServerAction::CorrectConfig => "Correct it under Config.".into(),
        ServerAction::CorrectOrRemove { server } => {
            format!("Correct \"{server}\" under Config, or remove it.")
        }
        ServerAction::FixKeys { server } => repair(server, "Correct keys"),
        ServerAction::GiveEndpoint { server } => format!("Edit \"{server}\", and give it one."),
        other => other.to_string(),
    }
}

fn registry_hint(action: &RegistryAction) -> String {
    match action {
        RegistryAction::ChangeOrReplace { server } => {
            format!("Choose another name, or edit \"{server}\".")
        }
        RegistryAction::CorrectOrReplace { server } => {
            format!("Correct \"{server}\" under Config.")
        }
        RegistryAction::GiveValues => "Give each under \"Values\".".into(),
        RegistryAction::MoveSecrets { server } => repair(server, "Move secrets"),
        RegistryAction::Enable { server } => format!("Turn on the switch of \"{server}\"."),
        RegistryAction::VerifyCertificate { server } => {
            format!("Edit \"{server}\", and untick \"Do not check its certificate\".")
        }
        other => other.to_string(),
    }
}

fn login_hint(action: &LoginAction) -> String {
    match action {
        LoginAction::EnableOAuth { server } => {
            format!("Edit \"{server}\", and tick \"Log in with OAuth\".")
        }
        LoginAction::CreateClient { redirect_url, .. } => format!(
            "Create a client there with the redirect URL {redirect_url}, \
             and give its id and secret under \"Login options\"."
        ),
        LoginAction::CheckClient { .. } => {
            "Check the client there, and give its id and secret under \"Login options\".".into()
        }
        LoginAction::TrustIssuer { issuer, .. } => {
            format!("If you trust that issuer, give {issuer} under \"Login options\".")
        }
        LoginAction::OmitResource { .. } => {
            "If it does not take the resource parameter, leave that out under \"Login options\"."
                .into()
        }
        LoginAction::AskForRefreshToken { server } => format!(
            "Log in to \"{server}\". Its provider gave no refresh token. \
             Some give one only with the parameter access_type=offline, under \"Login options\"."
        ),
        LoginAction::ChangeParams { remembered, .. } if remembered.is_empty() => {
            "If it asks for a parameter, give that under \"Login options\".".into()
        }
        LoginAction::ChangeParams { remembered, .. } => format!(
            "The login adds the parameters {}. Change them under \"Login options\", \
             where an empty value removes one.",
            remembered.join(", ")
        ),
        other => other.to_string(),
    }
}

fn guard_hint(action: &GuardAction) -> String {
    match action {
        GuardAction::MendGuards { server } => {
            format!("Set the guards of \"{server}\" anew under Guards.")
        }
        GuardAction::ReviewChanges { server } => {
            format!("Under Guards, choose \"Check for changes\" for \"{server}\".")
        }
        other => other.to_string(),
    }
}

fn repair(server: &str, button: &str) -> String {
    format!("Choose Repair for \"{server}\", and then \"{button}\".")
}

#[cfg(test)]
#[test]
fn honours_the_hints_contract() {
    openclaw_mcp_core::testing::contract::hints(&PageHints);
}
