//! Keeps from clients whatever a server offers beyond its pin, and reads what there is to pin.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::json;

use super::upstream::{AppSupport, LiveConnection};
use super::{Context, EnabledServer, Purpose, ServerCatalog, Tool, Upstream};
use crate::base::sync::OnDrop;
use crate::base::text::excerpt;
use crate::definition::ResolvedServer;
use crate::guard::{Offer, Pin, visible};
use crate::ports::{GuardAction, Ports};
use crate::{Error, ErrorKind, JsonObject, RawObject, Result};

/// How many blocked tools a warning names.
const MAX_NAMED_TOOLS: usize = 20;

impl Upstream {
    /// Takes out of a new catalog what the server's pin does not have. Without its record, it fails.
    pub(super) async fn apply_pin(
        &self,
        digest: &str,
        catalog: &mut ServerCatalog,
        connection: &LiveConnection,
    ) -> Result<()> {
        let ports = &self.context.ports;
        let server = self.server();
        let pin = Pin::load(ports, &server.name, digest).await?;
        let pinned = pin.digests();
        let mut blocked = Vec::new();
        for tool in std::mem::take(&mut catalog.tools) {
            let offer = offer_of(&tool, &server);
            if pinned.contains(offer.digest.as_str()) {
                catalog.tools.push(tool);
            } else {
                catalog.blocked_tools.push(tool.name.clone());
                blocked.push(offer);
            }
        }
        if !blocked.is_empty() {
            let warning = format!(
                "These tools are new or have changed since it was pinned, and are blocked: {}. {}",
                named(&catalog.blocked_tools, &server),
                self.review_hint()
            );
            catalog.warnings.push(warning);
        }
        if let Some(instructions) = instructions_of(catalog, &server)
            && !pinned.contains(instructions.digest.as_str())
        {
            catalog.greeting.instructions = None;
            catalog.warnings.push(format!(
                "Its instructions have changed since it was pinned, and are left out. {}",
                self.review_hint()
            ));
        }
        self.note_changes(digest, &blocked, connection).await;
        Ok(())
    }

    /// Keeps for review what is blocked now, and was not in this connection's last list.
    async fn note_changes(&self, digest: &str, blocked: &[Offer], connection: &LiveConnection) {
        let digests: HashSet<String> = blocked.iter().map(|offer| offer.digest.clone()).collect();
        let Some(earlier) = connection.blocked_offers.lock().replace(digests) else {
            return;
        };
        let is_new = |offer: &&Offer| !earlier.contains(&offer.digest);
        let new: Vec<&Offer> = blocked.iter().filter(is_new).collect();
        if !new.is_empty()
            && let Err(error) = Pin::note(&self.context.ports, digest, &new).await
        {
            tracing::warn!(kind = ?error.kind(), "a changed tool was not kept for review");
        }
    }

    /// Fails unless the connection that is to take this `tools/call` offers the tool as pinned.
    ///
    /// The tools are listed anew, since a server need not announce a change.
    pub(super) async fn check_pin(
        &self,
        connection: &LiveConnection,
        params: &RawObject,
    ) -> Result<()> {
        let name: String = params.get("name").unwrap_or_default();
        let catalog = self.list_tools_again(connection).await?;
        if catalog.tools.iter().any(|tool| tool.name == name) {
            return Ok(());
        }
        Err(self.blocked_by_pin(&catalog, &name).unwrap_or_else(|| {
            let message = format!("It no longer offers \"{}\".", excerpt(&name, 128));
            Error::new(ErrorKind::Forbidden, message)
        }))
    }

    /// The error for a call of this tool, if the pin blocks it.
    pub(super) fn blocked_by_pin(&self, catalog: &ServerCatalog, tool: &str) -> Option<Error> {
        if !catalog.blocked_tools.iter().any(|blocked| blocked == tool) {
            return None;
        }
        let message = format!(
            "\"{}\" is blocked, as it is new or has changed since \"{}\" was pinned.",
            excerpt(tool, 128),
            self.server().name
        );
        Some(Error::new(ErrorKind::Forbidden, message).with_hint(self.review_hint()))
    }

    fn review_hint(&self) -> String {
        let server = self.server().name.clone();
        let action = GuardAction::ReviewChanges { server };
        self.context.ports.hint(action)
    }
}

impl EnabledServer {
    /// The error for a call by this name in the catalog, if this server's pin blocks the tool.
    pub(super) fn blocked_by_pin(&self, name: &str) -> Option<Error> {
        let prefix = format!("{}__", self.safe_name);
        let tool = name.strip_prefix(&prefix).unwrap_or(name);
        let upstream = self.upstream.as_ref().ok()?;
        upstream.blocked_by_pin(&*self.known_catalog()?, tool)
    }
}

fn named(tools: &[String], server: &ResolvedServer) -> String {
    let mut names: Vec<String> = tools
        .iter()
        .take(MAX_NAMED_TOOLS)
        .map(|tool| visible(&excerpt(&server.scrub(tool), 80)))
        .collect();
    if tools.len() > MAX_NAMED_TOOLS {
        names.push(format!("and {} more", tools.len() - MAX_NAMED_TOOLS));
    }
    names.join(", ")
}

fn offer_of(tool: &Tool, server: &ResolvedServer) -> Offer {
    Offer::of_tool(&tool.name, &tool.definition, server)
}

fn instructions_of(catalog: &ServerCatalog, server: &ResolvedServer) -> Option<Offer> {
    let text = catalog.greeting.instructions.as_ref()?;
    Some(Offer::of_instructions(text, server))
}

/// All that a server offers now, to a client with no capability and to one with all that we relay.
pub(crate) async fn current_offers(
    ports: &Arc<Ports>,
    server: &ResolvedServer,
) -> Result<BTreeSet<Offer>> {
    let mut unpinned = server.clone();
    if let Ok(guards) = &mut unpinned.guards {
        guards.pin = None;
    }
    let all_capabilities = JsonObject::from_iter([
        ("sampling".into(), json!({})),
        ("elicitation".into(), json!({"form": {}, "url": {}})),
        ("roots".into(), json!({"listChanged": true})),
    ]);
    let mut offers = BTreeSet::new();
    // One after the other, since a server may not run twice.
    for (capabilities, app_support) in [
        (JsonObject::new(), AppSupport::Off),
        (all_capabilities, AppSupport::Announced),
    ] {
        let context = Context::new(ports, None, Purpose::Probe);
        *context.capabilities.lock() = capabilities;
        let upstream = Upstream::new(&context, unpinned.clone(), app_support);
        // If this is dropped half way, only retiring the server ends its process.
        let _retire = OnDrop::new(|| upstream.retire());
        let listed = upstream.catalog().await;
        upstream.close().await;
        let catalog = listed?;
        let server = upstream.server();
        offers.extend(catalog.tools.iter().map(|tool| offer_of(tool, &server)));
        offers.extend(instructions_of(&catalog, &server));
    }
    Ok(offers)
}
