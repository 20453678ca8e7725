//! The approvals that wait for a decision.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::link::{ADMIN, APPROVALS};
use super::{Bridge, Event, EventKind, Session};
use crate::base::json::text_of;
use crate::{Error, ErrorKind, RawJson, Result};

const MAX_OPEN: usize = 1000;
/// For an approval that does not say when it expires.
const DEFAULT_LIFETIME_MS: u64 = 30 * 60 * 1000;

/// By id, each with the time at which it expires.
pub(super) type Open = IndexMap<String, (Approval, u64)>;

/// Who asks for an approval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum ApprovalKind {
    /// The agent, to run a command.
    Exec,
    /// A plugin.
    Plugin,
}

/// The answer to an approval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum Decision {
    /// Yes, this time.
    AllowOnce,
    /// Yes, from now on.
    AllowAlways,
    /// No.
    Deny,
}

/// One open approval.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct Approval {
    /// Who asks.
    pub kind: ApprovalKind,
    /// Its id.
    pub id: String,
    /// What is asked, with the `allowedDecisions`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<Value>,
    /// When it was opened, in milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created_at_ms: Option<u64>,
    /// When it expires.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at_ms: Option<u64>,
}

/// The open approvals, oldest first.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct OpenApprovals {
    /// Those that this bridge may see.
    pub approvals: Vec<Approval>,
    /// Says how to see the others, if some may be hidden.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl ApprovalKind {
    fn method(self, verb: &str) -> String {
        format!(
            "{}.approval.{verb}",
            if self == Self::Exec { "exec" } else { "plugin" }
        )
    }

    fn event(self, is_open: bool, raw: RawJson) -> Event {
        let kind = match (self, is_open) {
            (Self::Exec, true) => EventKind::ExecApprovalRequested,
            (Self::Exec, false) => EventKind::ExecApprovalResolved,
            (Self::Plugin, true) => EventKind::PluginApprovalRequested,
            (Self::Plugin, false) => EventKind::PluginApprovalResolved,
        };
        Event {
            kind,
            raw: Some(raw),
            ..Event::default()
        }
    }
}

impl Bridge {
    /// The open approvals, those from before this connection included.
    pub async fn open_approvals(&self) -> Result<OpenApprovals> {
        let note = match self.session().await? {
            session if session.has_scope(ADMIN) => None,
            session if session.has_scope(APPROVALS) => Some(
                "Approvals that an agent's turn raises may be hidden. To see them, start the bridge with --all-approvals.",
            ),
            _ => Some(
                "Approvals are hidden from a bridge that can only read. To see them all, start it with --all-approvals in place of --read-only.",
            ),
        };
        let (mut open, now) = (self.0.approvals.lock(), self.now());
        open.retain(|_, (_, expires_at)| *expires_at > now);
        let mut approvals: Vec<_> = open
            .values()
            .map(|(approval, _)| approval.clone())
            .collect();
        approvals.sort_by_key(|approval| approval.created_at_ms);
        Ok(OpenApprovals {
            approvals,
            note: note.map(Into::into),
        })
    }

    /// Settles an approval.
    pub async fn respond(
        &self,
        kind: ApprovalKind,
        id: &str,
        decision: Decision,
    ) -> Result<RawJson> {
        self.0.options.check_writable()?;
        let session = self.session().await?;
        if self.0.options.is_confined() && !self.0.approvals.lock().contains_key(id) {
            return Err(Error::new(
                ErrorKind::NotFound,
                "No approval with that id is open in the conversations that this bridge serves.",
            ));
        }
        let result = session
            .request(
                &kind.method("resolve"),
                json!({"id": id, "decision": decision}),
            )
            .await?;
        // It is not listed any more, while its event still finds it.
        self.0
            .approvals
            .lock()
            .entry(id.into())
            .and_modify(|(_, expires_at)| *expires_at = 0);
        Ok(result)
    }

    /// Learns which approvals are open. With `announces`, what has changed enters the queue.
    pub(super) async fn sync_approvals(&self, session: &Session, announces: bool) -> Result<()> {
        for kind in [ApprovalKind::Exec, ApprovalKind::Plugin]
            .into_iter()
            .filter(|kind| session.has_scope(APPROVALS) && session.offers(&kind.method("list")))
        {
            let listed: Vec<RawJson> = match session.request(&kind.method("list"), json!({})).await
            {
                Err(refused) if refused.kind() != ErrorKind::Unavailable => continue,
                outcome => outcome?.parse().unwrap_or_default(),
            };
            let ids: std::collections::HashSet<String> = listed
                .iter()
                .filter_map(|item| Some(text_of(&item.to_value()["id"])?.into()))
                .collect();
            self.0.approvals.lock().retain(|id, (approval, _)| {
                let is_gone = approval.kind == kind && !ids.contains(id);
                // Its outcome is not known, only that it has one.
                is_gone.then(|| {
                    self.0.queue.push(
                        kind.event(false, json!({"id": id, "request": approval.request}).into()),
                    )
                });
                !is_gone
            });
            for item in listed {
                self.approval_opened(session, kind, item, announces).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn approval_opened(
        &self,
        session: &Session,
        kind: ApprovalKind,
        raw: RawJson,
        announces: bool,
    ) -> Result<()> {
        let fields = raw.to_value();
        let Some(id) = text_of(&fields["id"]) else {
            return Ok(());
        };
        if !self.admits_approval(session, &fields["request"]).await? {
            return Ok(());
        }
        let request = Some(fields["request"].clone()).filter(Value::is_object);
        let approval = Approval {
            kind,
            id: id.into(),
            request,
            created_at_ms: fields["createdAtMs"].as_u64(),
            expires_at_ms: fields["expiresAtMs"].as_u64(),
        };
        let expires_at = approval
            .expires_at_ms
            .map_or(self.now() + DEFAULT_LIFETIME_MS, |time| {
                session.local_time(time)
            });
        let mut open = self.0.approvals.lock();
        if open.len() >= MAX_OPEN {
            open.shift_remove_index(0);
        }
        if open.insert(id.into(), (approval, expires_at)).is_none() && announces {
            self.0.queue.push(kind.event(true, raw));
        }
        Ok(())
    }

    pub(super) async fn approval_closed(
        &self,
        session: &Session,
        kind: ApprovalKind,
        raw: RawJson,
    ) -> Result<()> {
        let fields = raw.to_value();
        let was_open = text_of(&fields["id"])
            .is_some_and(|id| self.0.approvals.lock().shift_remove(id).is_some());
        if was_open || self.admits_approval(session, &fields["request"]).await? {
            self.0.queue.push(kind.event(false, raw));
        }
        Ok(())
    }

    /// A confined bridge sees only the approvals that belong to one of its conversations.
    async fn admits_approval(&self, session: &Session, request: &Value) -> Result<bool> {
        let (options, key, channel) = (
            &self.0.options,
            text_of(&request["sessionKey"]),
            text_of(&request["turnSourceChannel"]),
        );
        match key.filter(|_| channel.is_none() && !options.channels.is_empty()) {
            None => Ok(options.admits(key, channel)),
            Some(key) => match session
                .request("sessions.describe", json!({"key": key}))
                .await
            {
                Err(refused) if refused.kind() != ErrorKind::Unavailable => Ok(false),
                outcome => Ok(self.admits_row(&outcome?.to_value()["session"])),
            },
        }
    }
}
