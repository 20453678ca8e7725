//! The leases that hold a view's HTML, arguments and result: in memory, bounded, and for ten minutes.

use std::collections::HashMap;
use std::sync::{Arc, MutexGuard};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::watch;

use super::Apps;
use super::launch::Ticket;
use crate::connections::Upstream;
use crate::{Error, ErrorKind, RawJson, Result, ToolFilter, random_token};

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

/// What the run that made a view allows it.
pub(super) struct Authority {
    pub upstream: Arc<Upstream>,
    pub policy: ToolFilter,
    /// The turn for whose reply it counts, if its call succeeded.
    pub turn: Option<String>,
    /// Dropping it ends the view's requests.
    pub alive: watch::Sender<()>,
}

pub(super) struct Lease {
    pub view: AppView,
    pub authority: Option<Authority>,
}

/// Oldest first.
#[derive(Default)]
pub(super) struct Views {
    pub leases: IndexMap<String, Lease>,
    pub tickets: HashMap<String, Ticket>,
}

impl AppView {
    fn size(&self) -> usize {
        self.html.len()
            + [&self.arguments, &self.result]
                .into_iter()
                .flatten()
                .map(|raw| raw.as_str().len())
                .sum::<usize>()
    }
}

pub(super) fn expired() -> Error {
    Error::new(ErrorKind::NotFound, "This view has expired or was closed.")
        .with_hint("Run its tool again.")
}

impl Apps {
    /// The views that are still leased.
    pub(super) fn views(&self) -> MutexGuard<'_, Views> {
        let (now, is_on, mut views) = (
            self.now(),
            self.runtime.config().has_apps(),
            self.views.lock(),
        );
        let Views { leases, tickets } = &mut *views;
        leases.retain(|_, lease| is_on && lease.view.expires_at_ms > now);
        tickets.retain(|_, ticket| {
            leases.contains_key(&ticket.view_id)
                && (ticket.expires_at_ms > now || ticket.was_opened)
        });
        views
    }

    /// The oldest views make room.
    pub(super) fn lease(
        &self,
        descriptor: ViewDescriptor,
        (html, csp): (String, Value),
        call: Option<(RawJson, RawJson, Authority)>,
    ) -> Result<AppView> {
        let (arguments, result, authority) = call
            .map_or((None, None, None), |(arguments, result, authority)| {
                (Some(arguments), Some(result), Some(authority))
            });
        let view = AppView {
            id: random_token(),
            descriptor,
            html,
            csp,
            arguments,
            result,
            interactive: authority.is_some(),
            expires_at_ms: self.now() + LEASE_MS,
        };
        if view.size() > MAX_VIEW_BYTES {
            return Err(Error::new(
                ErrorKind::LimitExceeded,
                format!(
                    "The App with its arguments and result is past the limit of {} MiB.",
                    MAX_VIEW_BYTES >> 20
                ),
            ));
        }
        self.check_enabled()?;
        let leases = &mut self.views().leases;
        leases.insert(
            view.id.clone(),
            Lease {
                view: view.clone(),
                authority,
            },
        );
        while leases.len() > MAX_VIEWS
            || leases
                .values()
                .map(|lease| lease.view.size())
                .sum::<usize>()
                > MAX_TOTAL_BYTES
        {
            leases.shift_remove_index(0);
        }
        Ok(view)
    }

    /// A view that is still leased.
    pub fn view(&self, view_id: &str) -> Result<AppView> {
        self.views()
            .leases
            .get(view_id)
            .map(|lease| lease.view.clone())
            .ok_or_else(expired)
    }

    /// Makes a view read-only, as when its run's grant is withdrawn. Its requests in flight are cancelled.
    pub fn revoke(&self, view_id: &str) {
        if let Some(lease) = self.views().leases.get_mut(view_id) {
            (lease.view.interactive, lease.authority) = (false, None);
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
