//! Checks a Gateway's address, secret, pairing and scopes, and says what to do about each fault.

use super::{Finding, Severity};
use crate::ErrorKind;
use crate::bridge::{ADMIN, BridgeOptions, Session};
use crate::handle::OpenClawMcp;
use crate::ports::{BridgeAction, GatewayEndpoint};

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
