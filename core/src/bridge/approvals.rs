//! Keeps the list of open approvals up to date, and settles them.

use std::collections::HashSet;
use std::sync::atomic::Ordering;
use std::time::Duration;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::json;

use super::recipient::SessionChats;
use super::session::{ADMIN, APPROVALS, BUSY_TIMEOUT};
use super::wire::{self, Described};
use super::{Approval, ApprovalKind, Bridge, Decision, Event, EventKind, OpenApprovals, Session};
use crate::base::tolerant::{or_default, text};
use crate::ports::BridgeAction;
use crate::{Error, ErrorKind, RawJson, Result};

const MAX_OPEN: usize = 1000;
/// The lifetime of an approval that does not say when it expires.
const DEFAULT_LIFETIME_MS: u64 = 30 * 60 * 1000;

/// Events and calls wait while the link asks for the open approvals, so it gives a busy Gateway
/// little time.
const SYNC_BUSY_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) type OpenById = IndexMap<String, OpenApproval>;

pub(super) struct OpenApproval {
    approval: Approval,
    /// When it expires, by our clock.
    listed_until_ms: u64,
}

/// Whether an approval that the bridge did not know of enters the event queue.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NewApprovals {
    Queue,
    /// Approvals from before the bridge started are no events.
    OnlyList,
}

/// An approval in a list or an event of the Gateway.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct ApprovalPayload {
    #[serde(deserialize_with = "text")]
    id: Option<String>,
    request: RawJson,
    #[serde(deserialize_with = "or_default")]
    created_at_ms: Option<u64>,
    #[serde(deserialize_with = "or_default")]
    expires_at_ms: Option<u64>,
}

/// The part of an approval's request that says where it comes from.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct ApprovalSource {
    #[serde(deserialize_with = "text")]
    session_key: Option<String>,
    #[serde(deserialize_with = "text")]
    turn_source_channel: Option<String>,
}

impl ApprovalKind {
    fn list_method(self) -> &'static str {
        match self {
            Self::Exec => "exec.approval.list",
            Self::Plugin => "plugin.approval.list",
        }
    }

    fn resolve_method(self) -> &'static str {
        match self {
            Self::Exec => "exec.approval.resolve",
            Self::Plugin => "plugin.approval.resolve",
        }
    }

    fn requested_event(self) -> EventKind {
        match self {
            Self::Exec => EventKind::ExecApprovalRequested,
            Self::Plugin => EventKind::PluginApprovalRequested,
        }
    }

    fn resolved_event(self) -> EventKind {
        match self {
            Self::Exec => EventKind::ExecApprovalResolved,
            Self::Plugin => EventKind::PluginApprovalResolved,
        }
    }
}

impl Bridge {
    /// The open approvals, those from before this connection included.
    pub async fn open_approvals(&self) -> Result<OpenApprovals> {
        let session = self.session().await?;
        self.ensure_approvals_are_known(&session).await?;
        let now_ms = self.now_ms();
        let mut open = self.shared.approvals.lock();
        open.retain(|_, entry| entry.listed_until_ms > now_ms);
        let mut approvals: Vec<_> = open.values().map(|entry| entry.approval.clone()).collect();
        approvals.sort_by_key(|approval| approval.created_at_ms);
        Ok(OpenApprovals {
            approvals,
            note: self.note_on_hidden_approvals(&session),
        })
    }

    fn note_on_hidden_approvals(&self, session: &Session) -> Option<String> {
        let ports = &self.shared.ports;
        if session.has_scope(ADMIN) {
            None
        } else if session.has_scope(APPROVALS) {
            let hint = ports.hint(BridgeAction::ShowAllApprovals);
            Some(format!(
                "Approvals that an agent's turn raises may be hidden. {hint}"
            ))
        } else {
            let hint = ports.hint(BridgeAction::ShowApprovalsInsteadOfReadOnly);
            Some(format!(
                "Approvals are hidden from a bridge that can only read. {hint}"
            ))
        }
    }

    /// Settles an approval.
    pub async fn respond(
        &self,
        kind: ApprovalKind,
        id: &str,
        decision: Decision,
    ) -> Result<RawJson> {
        self.options().check_writable()?;
        let session = self.session().await?;
        if self.options().is_confined() {
            self.ensure_approvals_are_known(&session).await?;
            if !self.shared.approvals.lock().contains_key(id) {
                return Err(Error::new(
                    ErrorKind::NotFound,
                    "No approval with that id is open in the conversations that this bridge \
                     serves.",
                ));
            }
        }
        let params = json!({"id": id, "decision": decision});
        let result = session.request(kind.resolve_method(), params).await?;
        // The entry is no longer listed. It stays, so that the Gateway's event still finds it.
        if let Some(entry) = self.shared.approvals.lock().get_mut(id) {
            entry.listed_until_ms = 0;
        }
        Ok(result)
    }

    /// Brings the list up to date after a connect or a gap. Fails only if the connection ended.
    pub(super) async fn sync_approvals(&self, session: &Session, new: NewApprovals) -> Result<()> {
        match self.fetch_approvals(session, new, SYNC_BUSY_TIMEOUT).await {
            Ok(()) => Ok(()),
            Err(lost) if lost.kind() == ErrorKind::Unavailable => Err(lost),
            Err(error) => {
                tracing::warn!(kind = ?error.kind(), "cannot list the open approvals yet");
                Ok(())
            }
        }
    }

    /// Asks again if the Gateway refused the list, which must not pass for an empty one.
    async fn ensure_approvals_are_known(&self, session: &Session) -> Result<()> {
        if !self.shared.are_approvals_unknown.load(Ordering::Relaxed) {
            return Ok(());
        }
        self.fetch_approvals(session, NewApprovals::Queue, BUSY_TIMEOUT)
            .await
    }

    async fn fetch_approvals(
        &self,
        session: &Session,
        new: NewApprovals,
        busy_timeout: Duration,
    ) -> Result<()> {
        let are_unknown = &self.shared.are_approvals_unknown;
        are_unknown.store(true, Ordering::Relaxed);
        for kind in [ApprovalKind::Exec, ApprovalKind::Plugin] {
            let method = kind.list_method();
            if !session.has_scope(APPROVALS) || !session.offers(method) {
                continue;
            }
            // An approval that opens while the request is under way is not in the answer, and stays
            // open.
            let known_before = self.open_ids(kind);
            let answer = session.request_within(busy_timeout, method, json!({}));
            let listed: Vec<RawJson> = wire::read(&answer.await?);
            self.close_unlisted_approvals(known_before, &listed);
            for raw in listed {
                self.approval_opened(session, kind, raw, new).await?;
            }
        }
        are_unknown.store(false, Ordering::Relaxed);
        Ok(())
    }

    fn open_ids(&self, kind: ApprovalKind) -> Vec<String> {
        let open = self.shared.approvals.lock();
        let of_kind = open.values().filter(|entry| entry.approval.kind == kind);
        of_kind.map(|entry| entry.approval.id.clone()).collect()
    }

    /// An approval that is no longer listed was settled unseen, so its event has no decision.
    fn close_unlisted_approvals(&self, known_ids: Vec<String>, listed: &[RawJson]) {
        let listed_ids: HashSet<String> = listed
            .iter()
            .filter_map(|raw| wire::read::<ApprovalPayload>(raw).id)
            .collect();
        let mut open = self.shared.approvals.lock();
        for id in known_ids {
            if !listed_ids.contains(&id)
                && let Some(OpenApproval { approval, .. }) = open.shift_remove(&id)
            {
                let payload = json!({"id": id, "request": approval.request});
                self.queue_approval_event(approval.kind.resolved_event(), payload.into());
            }
        }
    }

    pub(super) async fn approval_opened(
        &self,
        session: &Session,
        kind: ApprovalKind,
        raw: RawJson,
        new: NewApprovals,
    ) -> Result<()> {
        let payload: ApprovalPayload = wire::read(&raw);
        let Some(id) = payload.id else {
            tracing::warn!("dropped an approval that has no id");
            return Ok(());
        };
        if !self.admits_approval(session, &payload.request).await? {
            return Ok(());
        }
        let listed_until_ms = match payload.expires_at_ms {
            Some(time_ms) => session.local_time(time_ms),
            None => self.now_ms() + DEFAULT_LIFETIME_MS,
        };
        let request = payload.request.to_value();
        let approval = Approval {
            kind,
            id: id.clone(),
            request: request.is_object().then_some(request),
            created_at_ms: payload.created_at_ms,
            expires_at_ms: payload.expires_at_ms,
        };
        let entry = OpenApproval {
            approval,
            listed_until_ms,
        };
        let mut open = self.shared.approvals.lock();
        if open.len() >= MAX_OPEN {
            tracing::warn!("dropped the oldest of {MAX_OPEN} open approvals");
            open.shift_remove_index(0);
        }
        let is_new = open.insert(id, entry).is_none();
        if is_new && new == NewApprovals::Queue {
            self.queue_approval_event(kind.requested_event(), raw);
        }
        Ok(())
    }

    pub(super) async fn approval_closed(
        &self,
        session: &Session,
        kind: ApprovalKind,
        raw: RawJson,
    ) -> Result<()> {
        let payload: ApprovalPayload = wire::read(&raw);
        let was_open = match &payload.id {
            Some(id) => self.shared.approvals.lock().shift_remove(id).is_some(),
            None => false,
        };
        if was_open || self.admits_approval(session, &payload.request).await? {
            self.queue_approval_event(kind.resolved_event(), raw);
        }
        Ok(())
    }

    fn queue_approval_event(&self, kind: EventKind, raw: RawJson) {
        self.shared.queue.push(Event {
            kind,
            raw: Some(raw),
            ..Event::default()
        });
    }

    /// A confined bridge sees only the approvals that belong to one of its conversations.
    async fn admits_approval(&self, session: &Session, request: &RawJson) -> Result<bool> {
        let source: ApprovalSource = wire::read(request);
        let key = source.session_key.as_deref();
        let channel = source.turn_source_channel.as_deref();
        let needs_channel = channel.is_none() && !self.options().channels.is_empty();
        if key.is_none() || !needs_channel {
            return Ok(self.options().admits(key, channel));
        }
        let described = session.request("sessions.describe", json!({"key": key}));
        match described.await {
            Ok(answer) => {
                let described: Described = wire::read(&answer);
                let chats = described.session.as_ref().and_then(SessionChats::of_row);
                Ok(chats.is_some_and(|chats| self.admits_route(&chats)))
            }
            Err(lost) if lost.kind() == ErrorKind::Unavailable => Err(lost),
            Err(error) => {
                tracing::warn!(kind = ?error.kind(), "dropped an approval of an unknown channel");
                Ok(false)
            }
        }
    }
}
