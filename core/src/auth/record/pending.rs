//! What a record keeps of a login that waits for its code.

use super::Record;
use crate::Secret;
use crate::auth::client::ClientInformation;
use crate::auth::query::Query;

/// A login that waits for its code.
pub struct Pending {
    pub verifier: Secret,
    pub authorization_url: String,
    pub redirect_url: String,
}

impl Record {
    pub fn pending(&self) -> Option<Pending> {
        Some(Pending {
            verifier: Secret::new(self.code_verifier.as_ref()?),
            authorization_url: self.last_authorization_url.clone()?,
            redirect_url: self.redirect_url.clone()?,
        })
    }

    /// The client with which the pending login began.
    pub fn pending_client(&self) -> Option<&ClientInformation> {
        let asked = Query::of(self.last_authorization_url.as_ref()?);
        match &self.pending_client_information {
            // OpenClaw may have begun another login since, with the working client.
            Some(client)
                if asked
                    .get("client_id")
                    .is_none_or(|id| id == client.client_id) =>
            {
                Some(client)
            }
            _ => self.client_information.as_ref(),
        }
    }

    pub fn has_pending_login_with_refused_client(&self) -> bool {
        self.pending_client()
            .is_some_and(|client| self.is_refused(client))
    }

    pub fn save_pending(&mut self, pending: Pending) {
        self.code_verifier = Some(pending.verifier.expose().into());
        self.last_authorization_url = Some(pending.authorization_url);
        self.redirect_url = Some(pending.redirect_url);
    }

    pub fn forget_pending(&mut self) {
        self.code_verifier = None;
        self.last_authorization_url = None;
        self.redirect_url = None;
        self.pending_client_information = None;
    }
}
