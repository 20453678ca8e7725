//! `doctor --gateway`: the address, the secret, the pairing and the scopes, each with what to do about it.

use crate::bridge::{ADMIN, BridgeOptions, Session};
use crate::{ErrorKind, Finding, OpenClawMcp, Severity};

impl OpenClawMcp {
    /// Connects as a bridge with these options would, and says how far it came.
    pub(crate) async fn check_gateway(&self, options: &BridgeOptions) -> Vec<Finding> {
        let well = |message: String| Finding::new(Severity::Info, message);
        let endpoint = match async { self.gateway_endpoint(options, options.scopes()?).await }.await
        {
            Ok(endpoint) => endpoint,
            Err(error) => return vec![Finding::of_error(Severity::Error, &error)],
        };
        let pin = if endpoint.pinned_certificate.is_some() {
            ", with a pinned certificate"
        } else {
            ""
        };
        let mut findings = vec![well(format!("Address: {}{pin}.", endpoint.shown_url()))];
        let secret = [
            (&endpoint.token, "a token"),
            (&endpoint.password, "a password"),
        ]
        .into_iter()
        .find(|(secret, _)| secret.is_some());
        let secret = secret.map_or("none", |(_, kind)| kind);
        let session = match Session::open(&self.ports, &endpoint).await {
            Ok(session) => session,
            Err(failure) => {
                if failure.error.kind() == ErrorKind::Unauthorized {
                    findings.push(well(format!("Secret: {secret} was offered.")));
                }
                findings.push(Finding::of_error(Severity::Error, &failure.error));
                return findings;
            }
        };
        findings.push(well(format!(
            "Secret: {secret}, accepted by OpenClaw {}.",
            session.hello().version
        )));
        findings.push(well("Pairing: this device is approved.".into()));
        let missing: Vec<_> = endpoint
            .scopes
            .iter()
            .copied()
            .filter(|scope| !session.has_scope(scope))
            .collect();
        findings.push(match &missing[..] {
            [] if session.has_scope(ADMIN) => {
                well(format!("Scopes: {}.", session.hello().scopes.join(", ")))
            }
            [] => well(format!("Scopes: {}.", session.hello().scopes.join(", "))).with_hint(
                "The approvals that an agent's turn raises need `serve --all-approvals`.",
            ),
            _ => Finding::new(
                Severity::Error,
                format!("Scopes: the Gateway withheld {}.", missing.join(", ")),
            )
            .with_hint(
                "See and approve this device with `openclaw devices list` on the Gateway's host.",
            ),
        });
        findings
    }
}
