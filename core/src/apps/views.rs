//! The leases that hold a view's HTML, arguments and result in memory, for ten minutes.

use std::collections::HashMap;
use std::sync::{Arc, MutexGuard};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::watch;

use super::Apps;
use super::resource::AppResource;
use super::tickets::Ticket;
use crate::connections::Upstream;
use crate::definition::ToolFilter;
use crate::{Error, ErrorKind, RawJson, Result, random_token};

const LEASE_MS: u64 = 10 * 60 * 1000;
const MAX_VIEWS: usize = 32;
const MAX_VIEW_BYTES: usize = 6 << 20;
const MAX_TOTAL_BYTES: usize = 64 << 20;

/// All that outlives a view. A host keeps it in its transcript.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ViewDescriptor {
    /// The server's key in `mcp.servers`.
    pub server: String,
    /// Its own name for the tool.
    pub tool: String,
    /// The `ui://` resource.
    pub resource_uri: String,
    /// The call that made the view.
    pub tool_call_id: String,
}

/// What a browser needs to show a view.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct AppView {
    /// Names it for as long as it is leased.
    pub id: String,
    /// Where it comes from.
    pub descriptor: ViewDescriptor,
    /// The App.
    pub html: String,
    /// The origins that it declared, for [`content_security_policy`](crate::content_security_policy).
    pub csp: Value,
    /// The call's arguments. A rebuilt view has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<RawJson>,
    /// The call's result. A rebuilt view has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<RawJson>,
    /// Whether it may call tools and read resources.
    pub interactive: bool,
    /// When its lease ends, in milliseconds since 1970.
    pub expires_at_ms: u64,
}

impl AppView {
    fn size(&self) -> usize {
        let size_of = |json: &Option<RawJson>| json.as_ref().map_or(0, |json| json.as_str().len());
        self.html.len() + size_of(&self.arguments) + size_of(&self.result)
    }
}

/// What the run that made a view allows that view to do.
pub(super) struct Permission {
    pub upstream: Arc<Upstream>,
    pub policy: ToolFilter,
    /// The turn whose reply may link to the view. A failed call has none.
    pub turn: Option<String>,
    /// Dropping this sender cancels the view's requests.
    pub revocation: watch::Sender<()>,
}

/// The tool call that a view was just made for. A rebuilt view has none.
pub(super) struct LiveCall {
    pub arguments: RawJson,
    pub result: RawJson,
    pub permission: Permission,
}

pub(super) struct Lease {
    pub view: AppView,
    /// `None` makes the view read-only.
    pub permission: Option<Permission>,
}

impl Lease {
    pub(super) fn turn(&self) -> Option<&str> {
        self.permission.as_ref()?.turn.as_deref()
    }
}

#[derive(Default)]
pub(super) struct Views {
    /// By view id, oldest first.
    pub leases: IndexMap<String, Lease>,
    /// By the token in the ticket's link.
    pub tickets: HashMap<String, Ticket>,
}

impl Views {
    pub(super) fn lease(&self, view_id: &str) -> Result<&Lease> {
        self.leases.get(view_id).ok_or_else(expired)
    }

    fn remove_expired(&mut self, now_ms: u64) {
        self.leases
            .retain(|_, lease| lease.view.expires_at_ms > now_ms);
        self.tickets.retain(|_, ticket| {
            let is_needed = ticket.opens_at(now_ms) || ticket.was_opened;
            is_needed && self.leases.contains_key(&ticket.view_id)
        });
    }

    /// Adds a lease, and ends the oldest ones until the rest are within the limits.
    fn add(&mut self, lease: Lease) {
        self.leases.insert(lease.view.id.clone(), lease);
        while self.leases.len() > MAX_VIEWS || self.total_size() > MAX_TOTAL_BYTES {
            tracing::debug!("closing the oldest App view to make room");
            self.leases.shift_remove_index(0);
        }
    }

    fn total_size(&self) -> usize {
        self.leases.values().map(|lease| lease.view.size()).sum()
    }
}

pub(super) fn expired() -> Error {
    Error::new(ErrorKind::NotFound, "This view has expired or was closed.")
        .with_hint("Run its tool again.")
}

impl Apps {
    /// Locks the views, after freeing those that have expired. There are none while Apps are off.
    pub(super) fn views(&self) -> MutexGuard<'_, Views> {
        let now_ms = self.now();
        let apps_are_on = self.runtime.config().has_apps();
        let mut views = self.views.lock();
        if !apps_are_on {
            views.leases.clear();
        }
        views.remove_expired(now_ms);
        views
    }

    pub(super) fn lease(
        &self,
        descriptor: ViewDescriptor,
        resource: AppResource,
        call: Option<LiveCall>,
    ) -> Result<AppView> {
        let mut view = AppView {
            id: random_token(),
            descriptor,
            html: resource.html,
            csp: resource.csp,
            arguments: None,
            result: None,
            interactive: call.is_some(),
            expires_at_ms: self.now() + LEASE_MS,
        };
        let mut permission = None;
        if let Some(call) = call {
            view.arguments = Some(call.arguments);
            view.result = Some(call.result);
            permission = Some(call.permission);
        }
        if view.size() > MAX_VIEW_BYTES {
            let limit = MAX_VIEW_BYTES >> 20;
            let message =
                format!("The App with its arguments and result is past the limit of {limit} MiB.");
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        // Apps may have been turned off while the resource was read.
        self.check_enabled()?;
        self.views().add(Lease {
            view: view.clone(),
            permission,
        });
        Ok(view)
    }

    /// A view that is still leased.
    pub fn view(&self, view_id: &str) -> Result<AppView> {
        Ok(self.views().lease(view_id)?.view.clone())
    }

    /// The view that a call made, with its result, for as long as it is leased.
    pub fn view_of_call(&self, tool_call_id: &str) -> Option<AppView> {
        let views = self.views();
        let mut leased = views.leases.values().map(|lease| &lease.view);
        leased
            .rfind(|view| view.descriptor.tool_call_id == tool_call_id && view.result.is_some())
            .cloned()
    }

    /// Makes a view read-only, and cancels its requests in flight.
    pub fn revoke(&self, view_id: &str) {
        if let Some(lease) = self.views().leases.get_mut(view_id) {
            lease.view.interactive = false;
            lease.permission = None;
        }
    }

    /// Ends a view, its tickets and its requests in flight.
    pub fn close_view(&self, view_id: &str) {
        self.views().leases.shift_remove(view_id);
    }

    /// The ids of the views that are leased. Asking also frees those that have expired.
    pub fn view_ids(&self) -> Vec<String> {
        self.views().leases.keys().cloned().collect()
    }
}
