//! Asks one server for its capabilities and its lists.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::paging::Pages;
use super::tool::usable_tools;
use super::upstream::LiveConnection;
use super::{Tool, Upstream};
use crate::definition::ResolvedServer;
use crate::mcp::ListKind;
use crate::ports::{Greeting, HttpFlavor, Request, RpcError, TimeoutKind};
use crate::{RawJson, RawObject, Result};

/// What one server had when it was last asked.
#[derive(Debug, PartialEq)]
pub(crate) struct ServerCatalog {
    pub greeting: Greeting,
    /// The HTTP transport that the server turned out to speak.
    pub http_flavor: Option<HttpFlavor>,
    pub capabilities: ServerCapabilities,
    /// The usable tools, before the tool filter.
    pub tools: Vec<Arc<Tool>>,
    /// The names of the tools that the server's pin keeps out of `tools`.
    pub blocked_tools: Vec<String>,
    /// How many tools the server listed, usable or not.
    pub listed_count: usize,
    /// A sentence on each tool that was repaired or left out.
    pub warnings: Vec<String>,
    /// How long the list of tools may be kept, if the server says.
    pub ttl_ms: Option<u64>,
}

/// All pages of one list.
#[derive(Default)]
pub(super) struct WholeList {
    pub items: Vec<RawJson>,
    /// The shortest `ttlMs` of any page.
    pub ttl_ms: Option<u64>,
}

/// What a page says about keeping it.
#[derive(Deserialize)]
struct CacheHint {
    #[serde(rename = "ttlMs")]
    ttl_ms: f64,
}

/// The lists that a server declares. `None` for one that it does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ServerCapabilities {
    pub tools: Option<ListCapability>,
    pub prompts: Option<ListCapability>,
    pub resources: Option<ListCapability>,
}

/// What a server declares about one of its lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ListCapability {
    /// Whether the server sends a notification when the list changes.
    pub list_changed: bool,
}

impl ServerCapabilities {
    fn parse(declared: &Value) -> Self {
        // Any value but null declares a list, since servers also write `true` there.
        let list = |name: &str| match &declared[name] {
            Value::Null => None,
            settings => Some(ListCapability {
                list_changed: settings["listChanged"] == true,
            }),
        };
        Self {
            tools: list("tools"),
            prompts: list("prompts"),
            resources: list("resources"),
        }
    }

    pub(crate) fn declares(&self, kind: ListKind) -> bool {
        match kind {
            ListKind::TOOLS => self.tools.is_some(),
            ListKind::PROMPTS => self.prompts.is_some(),
            _ => self.resources.is_some(),
        }
    }

    /// Some servers declare nothing at all, and have tools.
    fn may_have(&self, kind: ListKind) -> bool {
        let declares_no_other = self.prompts.is_none() && self.resources.is_none();
        self.declares(kind) || (kind == ListKind::TOOLS && declares_no_other)
    }
}

impl ServerCatalog {
    pub(super) fn new(
        greeting: Greeting,
        http_flavor: Option<HttpFlavor>,
        listed: &WholeList,
        server: &ResolvedServer,
    ) -> Self {
        let usable = usable_tools(&listed.items, &greeting, server);
        Self {
            capabilities: ServerCapabilities::parse(&greeting.capabilities),
            greeting,
            http_flavor,
            tools: usable.tools.into_iter().map(Arc::new).collect(),
            listed_count: listed.items.len(),
            ttl_ms: listed.ttl_ms,
            warnings: usable.warnings,
            blocked_tools: Vec::new(),
        }
    }
}

impl Upstream {
    pub(super) async fn read_catalog(
        &self,
        connection: &LiveConnection,
    ) -> Result<Arc<ServerCatalog>> {
        // This comes first, so that a change during the listing marks the tools stale again.
        self.router.mark_tools_fresh();
        let greeting = connection.greeting().clone();
        let listed = self.list_on(connection, ListKind::TOOLS).await?;
        let http_flavor = connection.http_flavor();
        let server = self.server();
        let mut catalog = ServerCatalog::new(greeting, http_flavor, &listed, &server);
        if let Some(digest) = server.pin() {
            self.apply_pin(digest, &mut catalog, connection).await?;
        }
        Ok(Arc::new(catalog))
    }

    /// Every page of a list, under one deadline. A list that the server does not have is empty.
    pub(super) async fn list_on(
        &self,
        connection: &LiveConnection,
        kind: ListKind,
    ) -> Result<WholeList> {
        let timeout = self.server().request_timeout;
        let clock = &self.context.ports.clock;
        let listing = self.read_pages(connection, kind);
        let Some(outcome) = clock.timeout(timeout, listing).await else {
            self.router.count_unanswered();
            return Err(self.too_slow(kind.method, timeout, TimeoutKind::Request));
        };
        let list = outcome?;
        self.save_list(connection, kind, &list);
        Ok(list)
    }

    async fn read_pages(&self, connection: &LiveConnection, kind: ListKind) -> Result<WholeList> {
        let capabilities = ServerCapabilities::parse(&connection.greeting().capabilities);
        if !capabilities.may_have(kind) {
            return Ok(WholeList::default());
        }
        let mut pages = Pages::new(kind);
        let mut ttl_ms = None;
        let mut next_params = Some(RawObject::default());
        while let Some(params) = next_params {
            let request = Request::new(kind.method, params);
            let added = match connection.request(request).await? {
                Ok(page) => {
                    ttl_ms = ttl_ms.into_iter().chain(ttl_of(&page)).min();
                    pages.add(page)
                }
                Err(_) if pages.may_be_complete() => break,
                Err(refusal) if is_optional_list_missing(kind, &refusal) => break,
                Err(refusal) => Err(self.refusal(kind.method, &refusal)),
            };
            next_params = match added {
                Ok(next_params) => next_params,
                Err(error) if capabilities.declares(kind) => return Err(error),
                Err(_) => {
                    let server = &self.server().name;
                    tracing::debug!(server, "the server neither declares nor lists tools");
                    None
                }
            };
        }
        Ok(WholeList {
            items: pages.items,
            ttl_ms,
        })
    }
}

/// Many servers that declare resources have no method for templates, for example.
fn is_optional_list_missing(kind: ListKind, refusal: &RpcError) -> bool {
    kind != ListKind::TOOLS && refusal.code == RpcError::METHOD_NOT_FOUND
}

/// A negative `ttlMs` counts as 0.
fn ttl_of(page: &RawJson) -> Option<u64> {
    let hint: CacheHint = page.parse()?;
    Some(hint.ttl_ms as u64)
}

#[cfg(test)]
#[test]
fn a_ttl_is_any_number_of_milliseconds() {
    use serde_json::json;

    let ttl = |value: Value| ttl_of(&json!({"tools": [], "ttlMs": value}).into());
    assert_eq!(ttl(json!(1500.5)), Some(1500));
    assert_eq!(ttl(json!(-1)), Some(0));
    assert_eq!(ttl(json!("soon")), None);
}
