//! What a user has accepted of a server, and how that is stored.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::Offer;
use super::offer::digest_of;
use crate::ports::{GuardAction, Ports};
use crate::{Error, ErrorKind, RawJson, Result};

const FORMAT_VERSION: u32 = 1;
/// A change in mid-session whose text is longer is blocked like any other, but not kept to review.
const MAX_NOTE_BYTES: usize = 256 << 10;

/// The offers that a server may make. A tool has several if it depends on the client.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Pin {
    version: u32,
    /// What a new connection gets.
    pub(super) at_start: BTreeSet<Offer>,
    /// What the server has offered only later in a session.
    pub(super) in_session: BTreeSet<Offer>,
}

impl Default for Pin {
    fn default() -> Self {
        Self::new(BTreeSet::new())
    }
}

impl Pin {
    pub(crate) fn new(at_start: BTreeSet<Offer>) -> Self {
        Self {
            version: FORMAT_VERSION,
            at_start,
            in_session: BTreeSet::new(),
        }
    }

    /// The record that a server's entry names. The error says that the server is blocked.
    pub(crate) async fn load(ports: &Ports, server: &str, digest: &str) -> Result<Self> {
        let blocked = |reason: &str| {
            let message = format!("\"{server}\" is blocked, as the record of its pin {reason}");
            Error::new(ErrorKind::Forbidden, message)
        };
        match Self::find(ports, digest).await {
            Ok(Some(pin)) => Ok(pin),
            Ok(None) => {
                let server = server.into();
                let hint = ports.hint(GuardAction::ReviewChanges { server });
                Err(blocked("is missing or damaged.").with_hint(hint))
            }
            Err(cause) => Err(blocked(&format!("cannot be read. {}", cause.with_advice()))),
        }
    }

    /// `None` if the record is missing, or is not the one that has this digest.
    pub(crate) async fn find(ports: &Ports, digest: &str) -> Result<Option<Self>> {
        let Some(record) = ports.pins()?.load(digest).await? else {
            return Ok(None);
        };
        if digest_of(&record) != digest {
            return Ok(None);
        }
        match serde_json::from_str::<Self>(&record) {
            Ok(pin) if pin.version == FORMAT_VERSION => Ok(Some(pin)),
            _ => Err(
                Error::new(ErrorKind::Unsupported, "It comes from a newer release.")
                    .with_hint("Update openclaw-mcp."),
            ),
        }
    }

    /// The digest that [`Self::save`] would give.
    pub(crate) fn digest(&self) -> String {
        digest_of(RawJson::of(self).as_str())
    }

    /// Stores the record, and gives its digest. The records in `in_use` are kept.
    pub(crate) async fn save(&self, ports: &Ports, in_use: &[String]) -> Result<String> {
        let record = RawJson::of(self);
        let digest = digest_of(record.as_str());
        ports.pins()?.save(&digest, record.as_str(), in_use).await?;
        Ok(digest)
    }

    pub(super) fn offers(&self) -> impl Iterator<Item = &Offer> {
        self.at_start.iter().chain(&self.in_session)
    }

    /// The digests of the offers that are let through.
    pub(crate) fn digests(&self) -> HashSet<&str> {
        self.offers().map(|offer| offer.digest.as_str()).collect()
    }

    /// Keeps what a server has offered in mid-session, since a new connection may not show it.
    pub(crate) async fn note(ports: &Ports, digest: &str, offers: &[&Offer]) -> Result<()> {
        let notes: Vec<String> = offers
            .iter()
            .map(|offer| RawJson::of(offer).as_str().to_owned())
            .filter(|note| note.len() <= MAX_NOTE_BYTES)
            .collect();
        ports.pins()?.add_notes(digest, &notes).await
    }

    /// The pin that takes what new connections get now, and what was noted under this pin.
    pub(crate) async fn successor(
        &self,
        ports: &Ports,
        digest: &str,
        at_start: BTreeSet<Offer>,
    ) -> Result<Self> {
        let mut next = Self::new(at_start);
        let notes = ports.pins()?.notes(digest).await?;
        let noted = notes
            .iter()
            .filter_map(|note| serde_json::from_str(note).ok());
        next.in_session = self.in_session.iter().cloned().chain(noted).collect();
        next.in_session
            .retain(|offer| !next.at_start.contains(offer));
        Ok(next)
    }
}
