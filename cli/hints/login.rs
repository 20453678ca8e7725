//! Hints about an OAuth login.

use openclaw_mcp_core::ports::LoginAction;

use super::command_for;

const CLIENT_FLAGS: &str = "--client-id ID --client-secret-file FILE";

pub(super) fn hint(action: &LoginAction) -> String {
    match action {
        LoginAction::LogIn { server } => format!("Run `{}`.", login(server, "")),
        LoginAction::LogInIfItLasts { server } => {
            format!("If that goes on, run `{}`.", login(server, ""))
        }
        LoginAction::Clear { server } => {
            format!("Clear it with `{}`.", command_for("logout", server, ""))
        }
        LoginAction::EnableOAuth { server } => format!(
            "Turn it on with `{}`.",
            command_for("configure", server, "--auth oauth")
        ),
        LoginAction::CreateClient {
            server,
            redirect_url,
        } => format!(
            "Create a client there with the redirect URL {redirect_url}, and run `{}`.",
            login(server, CLIENT_FLAGS)
        ),
        LoginAction::CheckClient { server } => format!(
            "Check the client there, and run `{}`.",
            login(server, CLIENT_FLAGS)
        ),
        LoginAction::TrustIssuer { server, issuer } => {
            // Quoting fails only for a NUL, which no command line can hold.
            let issuer = shlex::try_quote(issuer).unwrap_or("URL".into());
            let command = login(server, &format!("--trust-issuer {issuer}"));
            format!("If you trust that issuer, run `{command}`.")
        }
        LoginAction::OmitResource { server } => format!(
            "If it does not take the resource parameter, run `{}`.",
            login(server, "--no-resource")
        ),
        LoginAction::AskForRefreshToken { server } => format!(
            "Run `{}`. Its provider gave no refresh token. \
             Some give one only if you add `--param access_type=offline`.",
            login(server, "")
        ),
        LoginAction::ChangeParams { server, remembered } if remembered.is_empty() => format!(
            "If it asks for a parameter, run `{}`.",
            login(server, "--param KEY=VALUE")
        ),
        LoginAction::ChangeParams { server, remembered } => format!(
            "The login adds the parameters {}. Change one with `{}`, \
             where an empty value removes it.",
            remembered.join(", "),
            login(server, "--param KEY=VALUE")
        ),
        other => other.to_string(),
    }
}

fn login(server: &str, flags: &str) -> String {
    command_for("login", server, flags)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_issuer_stays_one_argument() {
        let issuer = "https://id.example/$(x) 'y';z";
        let hint = hint(&LoginAction::TrustIssuer {
            server: "docs".into(),
            issuer: issuer.into(),
        });
        let command = hint.split('`').nth(1).unwrap();
        assert_eq!(
            shlex::split(command).unwrap(),
            ["openclaw-mcp", "login", "docs", "--trust-issuer", issuer]
        );
    }
}
