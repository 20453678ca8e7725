//! Short-lived tickets, each of which opens one view from a link in a chat.

use serde::Serialize;

use super::views::expired;
use super::{AppView, Apps};
use crate::{Error, ErrorKind, RawJson, Result, random_token};

const TICKET_MS: u64 = 2 * 60 * 1000;
const MAX_TICKETS: usize = 256;

pub(super) struct Ticket {
    pub view_id: String,
    expires_at_ms: u64,
    /// An opened ticket is kept after it expires, because its window still uses the pass.
    pub was_opened: bool,
    pass: String,
}

impl Ticket {
    pub(super) fn opens_at(&self, now_ms: u64) -> bool {
        self.expires_at_ms > now_ms
    }
}

/// A view that a ticket has opened.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct OpenedTicket {
    /// The view, without its id.
    pub view: AppView,
    /// Lets the open window make that view's requests until its lease ends.
    pub pass: String,
}

/// A ticket as a link carries it.
pub(super) struct IssuedTicket {
    pub token: String,
    /// When the link stops working, which is sooner if its view ends first.
    pub works_until_ms: u64,
}

impl Apps {
    /// A new ticket for the turn's latest successful view.
    pub(super) fn issue_ticket(&self, turn: &str) -> Result<IssuedTicket> {
        self.check_enabled()?;
        let mut views = self.views();
        let mut leases = views.leases.values();
        let Some(latest) = leases.rfind(|lease| lease.turn() == Some(turn)) else {
            let message = "The view has ended, or its tool reported an error.";
            return Err(Error::new(ErrorKind::NotFound, message).with_hint("Run its tool again."));
        };
        if views.tickets.len() >= MAX_TICKETS {
            tracing::warn!("a reply gets no link to its App, as too many tickets are open");
            let message = format!("{MAX_TICKETS} links to views are open, which is the limit.");
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        let ticket = Ticket {
            view_id: latest.view.id.clone(),
            expires_at_ms: self.now() + TICKET_MS,
            was_opened: false,
            pass: random_token(),
        };
        let issued = IssuedTicket {
            token: random_token(),
            works_until_ms: ticket.expires_at_ms.min(latest.view.expires_at_ms),
        };
        views.tickets.insert(issued.token.clone(), ticket);
        Ok(issued)
    }

    /// Whether a ticket would open a view now.
    pub fn has_ticket(&self, ticket: &str) -> bool {
        self.views()
            .tickets
            .get(ticket)
            .is_some_and(|ticket| ticket.opens_at(self.now()))
    }

    /// The one view that a ticket opens, for two minutes.
    pub fn open_ticket(&self, ticket: &str) -> Result<OpenedTicket> {
        let mut views = self.views();
        let ticket = match views.tickets.get_mut(ticket) {
            Some(ticket) if ticket.opens_at(self.now()) => ticket,
            _ => return Err(expired().with_hint("Ask for a new link.")),
        };
        ticket.was_opened = true;
        let view_id = ticket.view_id.clone();
        let pass = ticket.pass.clone();

        let mut view = views.lease(&view_id)?.view.clone();
        view.id.clear();
        Ok(OpenedTicket { view, pass })
    }

    /// Like [`Self::request`], for a window that a ticket opened.
    pub async fn request_with_pass(
        &self,
        pass: &str,
        method: &str,
        params: &RawJson,
    ) -> Result<RawJson> {
        let view_id = self.view_id_of_pass(pass)?;
        self.request(&view_id, method, params).await
    }

    fn view_id_of_pass(&self, pass: &str) -> Result<String> {
        let views = self.views();
        match views.tickets.values().find(|ticket| ticket.pass == pass) {
            Some(ticket) => Ok(ticket.view_id.clone()),
            None => Err(expired()),
        }
    }
}
