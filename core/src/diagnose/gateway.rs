//! Checks a Gateway's address, secret, pairing, scopes and sessions, and says what to do about each
//! fault.

use serde::Deserialize;
use serde_json::json;

use super::{Finding, Severity};
use crate::ErrorKind;
use crate::base::tolerant::{items, or_default};
use crate::bridge::{ADMIN, BridgeOptions, Session};
use crate::handle::OpenClawMcp;
use crate::ports::{BridgeAction, GatewayEndpoint};

/// The result of `config.get`.
#[derive(Deserialize)]
struct ConfigAnswer {
    config: GatewayConfig,
}

/// What a Gateway's config says of the sessions of direct chats.
#[derive(Default, Deserialize)]
#[serde(default)]
struct GatewayConfig {
    #[serde(deserialize_with = "or_default")]
    session: SessionSettings,
    #[serde(deserialize_with = "items")]
    bindings: Vec<Binding>,
}

/// Sends some chats to an agent, perhaps with session settings of their own.
#[derive(Deserialize)]
struct Binding {
    session: SessionSettings,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct SessionSettings {
    dm_scope: Option<DmScope>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum DmScope {
    Main,
    #[serde(other)]
    PerPerson,
}

impl GatewayConfig {
    fn lets_direct_chats_share(&self) -> bool {
        let mut bindings = self.bindings.iter();
        self.session.dm_scope != Some(DmScope::PerPerson)
            || bindings.any(|binding| binding.session.dm_scope == Some(DmScope::Main))
    }
}

fn info(message: impl Into<String>) -> Finding {
    Finding::new(Severity::Info, message)
}

impl OpenClawMcp {
    /// Connects as a bridge with these options would, and says how far it came.
    pub(crate) async fn check_gateway(&self, options: &BridgeOptions) -> Vec<Finding> {
        let endpoint = match options.scopes() {
            Ok(scopes) => self.gateway_endpoint(options, scopes).await,
            Err(error) => Err(error),
        };
        let endpoint = match endpoint {
            Ok(endpoint) => endpoint,
            Err(error) => return vec![Finding::of_error(Severity::Error, &error)],
        };
        let mut findings = vec![address_finding(&endpoint)];
        let secret = kind_of_secret(&endpoint);
        match Session::open(&self.ports, &endpoint).await {
            Ok(session) => {
                let version = &session.hello().version;
                let accepted = format!("Secret: {secret}, accepted by OpenClaw {version}.");
                findings.push(info(accepted));
                findings.push(info("Pairing: this device is approved."));
                findings.push(self.scopes_finding(&endpoint, &session));
                findings.push(sessions_finding(&session).await);
            }
            Err(failure) => {
                if failure.error.kind() == ErrorKind::Unauthorized {
                    findings.push(info(format!("Secret: {secret} was offered.")));
                }
                findings.push(Finding::of_error(Severity::Error, &failure.error));
            }
        }
        findings
    }

    fn scopes_finding(&self, endpoint: &GatewayEndpoint, session: &Session) -> Finding {
        let mut withheld = endpoint.scopes.clone();
        withheld.retain(|scope| !session.has_scope(scope));
        if !withheld.is_empty() {
            let message = format!("Scopes: the Gateway withheld {}.", withheld.join(", "));
            return Finding::new(Severity::Error, message).with_hint(
                "See and approve this device with `openclaw devices list` on the Gateway's host.",
            );
        }
        let finding = info(format!("Scopes: {}.", session.hello().scopes.join(", ")));
        if session.has_scope(ADMIN) {
            finding
        } else {
            finding.with_hint(self.ports.hint(BridgeAction::ConsiderAllApprovals))
        }
    }
}

async fn sessions_finding(session: &Session) -> Finding {
    let answer = match session.request("config.get", json!({})).await {
        Ok(answer) => answer.parse::<ConfigAnswer>(),
        Err(error) => return info(format!("Sessions: session.dmScope is not known. {error}")),
    };
    match answer {
        None => info("Sessions: session.dmScope is not known. The Gateway sent no config."),
        Some(answer) if answer.config.lets_direct_chats_share() => Finding::new(
            Severity::Warning,
            "Sessions: direct chats share one session, \
             so a message that is no reply goes to the chat that was active last.",
        )
        .with_hint(
            "If more than one person writes, set session.dmScope to \"per-channel-peer\" \
             in the Gateway's config, and in any binding that overrides it.",
        ),
        Some(_) => info("Sessions: each person's direct chat has a session of its own."),
    }
}

fn address_finding(endpoint: &GatewayEndpoint) -> Finding {
    let url = endpoint.shown_url();
    match endpoint.pinned_certificate {
        Some(_) => info(format!("Address: {url}, with a pinned certificate.")),
        None => info(format!("Address: {url}.")),
    }
}

fn kind_of_secret(endpoint: &GatewayEndpoint) -> &'static str {
    if endpoint.token.is_some() {
        "a token"
    } else if endpoint.password.is_some() {
        "a password"
    } else {
        "none"
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::World;

    #[tokio::test(start_paused = true)]
    async fn it_warns_when_direct_chats_share_a_session() {
        let apart = json!({"dmScope": "per-channel-peer"});
        let sharing_binding = json!([{"agentId": "a"}, {"session": {"dmScope": "main"}}]);
        for (config, is_shared) in [
            (json!({}), true),
            (json!({"session": {"dmScope": "main"}}), true),
            (json!({"session": apart, "bindings": sharing_binding}), true),
            (json!({"session": apart}), false),
        ] {
            let world = World::default();
            let answer = json!({"config": config});
            world.gateway.answer_with("config.get", answer);
            let findings = world.mcp().check_gateway(&BridgeOptions::default()).await;
            let finding = findings.last().unwrap();
            let hint = finding.hint.as_deref().unwrap_or_default();
            assert_eq!(finding.level == Severity::Warning, is_shared, "{config}");
            assert_eq!(hint.contains("session.dmScope"), is_shared, "{config}");
        }
    }
}
