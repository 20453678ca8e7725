//! Asks a server what it offers.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::paging::Pages;
use super::tool::usable_tools;
use super::{Tool, Upstream};
use crate::mcp::ListKind;
use crate::ports::{Greeting, McpConnection, Request, RpcError, TimeoutKind};
use crate::{RawJson, RawObject, Result};

/// What a server offered when it was last asked.
#[derive(Debug, PartialEq)]
pub(crate) struct Offer {
    pub greeting: Greeting,
    /// The usable tools, before the filter.
    pub tools: Vec<Arc<Tool>>,
    /// How many tools it listed, usable or not.
    pub listed: usize,
    pub warnings: Vec<String>,
}

impl Offer {
    pub(crate) fn has(&self, capability: &str) -> bool {
        !self.greeting.capabilities[capability].is_null()
    }
}

impl Upstream {
    pub(super) async fn read_offer(&self, connection: &dyn McpConnection) -> Result<Arc<Offer>> {
        self.router.has_stale_tools.store(false, Ordering::Relaxed);
        let greeting = connection.greeting().clone();
        let listed = self.list_on(connection, ListKind::TOOLS).await?;
        let (tools, warnings) = usable_tools(&listed, greeting.mirrors_arguments);
        Ok(Arc::new(Offer {
            greeting,
            tools: tools.into_iter().map(Arc::new).collect(),
            listed: listed.len(),
            warnings,
        }))
    }

    /// Every page of a list, under one deadline. A server that does not have the list has an empty one.
    pub(super) async fn list_on(
        &self,
        connection: &dyn McpConnection,
        kind: ListKind,
    ) -> Result<Vec<RawJson>> {
        let capabilities = &connection.greeting().capabilities;
        let is_declared = !capabilities[kind.capability].is_null();
        // Some servers declare nothing at all, and have tools.
        let may_have_tools = kind == ListKind::TOOLS
            && capabilities["prompts"].is_null()
            && capabilities["resources"].is_null();
        let all_pages = async {
            let (mut pages, mut next) = (
                Pages::new(kind),
                (is_declared || may_have_tools).then(RawObject::default),
            );
            while let Some(params) = next {
                next = match connection
                    .request(Request::new(kind.method, params))
                    .await?
                {
                    Ok(page) if is_declared => pages.add(page)?,
                    Ok(page) => pages.add(page).unwrap_or_default(),
                    Err(refusal)
                        if !is_declared
                            || (refusal.code == RpcError::METHOD_NOT_FOUND
                                && kind != ListKind::TOOLS) =>
                    {
                        None
                    }
                    Err(refusal) => return Err(self.refusal(kind.method, &refusal)),
                };
            }
            Ok(pages.items)
        };
        let limit = self.server().request_timeout;
        self.context
            .ports
            .clock
            .timeout(limit, all_pages)
            .await
            .unwrap_or_else(|| Err(self.too_slow(kind.method, limit, TimeoutKind::Request)))
    }
}
