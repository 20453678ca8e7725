//! What `doctor` says about a server's guards.

use futures::StreamExt;

use super::{Finding, Severity};
use crate::connections::ServerSet;
use crate::definition::ResolvedServer;
use crate::guard::{LIMIT_OF_GUARDS, Pin, PinChangeKind, visible};
use crate::handle::OpenClawMcp;
use crate::ports::{GuardAction, Ports};

const MAX_REVIEWED_AT_ONCE: usize = 16;

/// The findings that need no connection. Damaged guards are reported as an obstacle elsewhere.
pub(super) async fn of_settings(server: &ResolvedServer, ports: &Ports) -> Vec<Finding> {
    let mut findings = Vec::new();
    if server
        .guards
        .as_ref()
        .is_ok_and(|guards| !guards.is_empty())
    {
        let hint = ports.hint(GuardAction::SendAgentThroughProxy);
        findings.push(Finding::new(Severity::Info, LIMIT_OF_GUARDS).with_hint(hint));
    }
    if let Some(digest) = server.pin()
        && let Err(error) = Pin::load(ports, &server.name, digest).await
    {
        findings.push(Finding::of_error(Severity::Error, &error));
    }
    findings
}

impl OpenClawMcp {
    /// The findings on the guards of the servers that have answered a probe, by server name.
    pub(super) async fn probe_guards(&self, probed: &ServerSet) -> Vec<(String, Finding)> {
        let mut findings = Vec::new();
        let mut reviews = Vec::new();
        for upstream in probed.upstreams() {
            let server = upstream.server();
            let (Some(catalog), Ok(guards)) = (upstream.known_catalog(), &server.guards) else {
                continue;
            };
            for pattern in &guards.ask {
                let usable = catalog.tools.iter().map(|tool| &tool.name);
                let mut tools = usable.chain(&catalog.blocked_tools);
                if !tools.any(|tool| crate::guard::matches(pattern, tool)) {
                    let message = format!(
                        "The guard's pattern \"{}\" matches none of its tools.",
                        visible(pattern)
                    );
                    findings.push((
                        server.name.clone(),
                        Finding::new(Severity::Warning, message),
                    ));
                }
            }
            if server.pin().is_some() {
                reviews.push(self.pin_findings(ResolvedServer::clone(&server)));
            }
        }
        let reviewed = futures::stream::iter(reviews).buffered(MAX_REVIEWED_AT_ONCE);
        findings.extend(reviewed.concat().await);
        findings
    }

    async fn pin_findings(&self, server: ResolvedServer) -> Vec<(String, Finding)> {
        let changes = match self.pin_changes_of(&server).await {
            Ok(changes) => changes,
            Err(error) => return vec![(server.name, Finding::of_error(Severity::Error, &error))],
        };
        let hint = self.ports.hint(GuardAction::ReviewChanges {
            server: server.name.clone(),
        });
        let mut findings = Vec::new();
        for change in changes {
            let finding = match change.kind {
                PinChangeKind::Removed => Finding::new(Severity::Info, change.to_string()),
                _ => Finding::new(Severity::Error, format!("{change} The pin blocks that.")),
            };
            findings.push((server.name.clone(), finding.with_hint(&hint)));
        }
        findings.dedup();
        findings
    }
}
