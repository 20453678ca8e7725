//! A Gateway's conversations, events and approvals, over a link that reconnects by itself.

mod actions;
mod address;
mod approval;
mod approvals;
mod ask;
mod catch_up;
mod chat_approver;
mod confinement;
mod conversations;
pub(crate) mod counts;
mod delivery;
mod edge_auth;
mod event;
mod files;
mod frame;
mod history;
mod inbound;
mod link;
mod link_status;
mod marks;
mod messages;
mod options;
mod outgoing;
mod outreach;
mod permissions;
mod publish;
mod queue;
mod recipient;
mod refusal;
mod search;
mod sent;
mod session;
mod session_pages;
mod shown_config;
mod target;
#[cfg(test)]
mod tests;
mod turns;
mod wire;

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub use approval::{Approval, ApprovalKind, Decision, OpenApprovals};
pub use ask::{ChatAnswer, ChatQuestion};
pub use chat_approver::chat_approver;
pub use conversations::{Conversation, ConversationQuery};
pub use event::{Event, EventKind, EventPage, EventQuery, Gap, WaitedEvent};
pub use files::ReceivedFile;
pub use history::{ChatMessage, MessagePage, MessageQuery};
pub use link_status::{LinkState, LinkStatus};
pub use messages::MessageAttachments;
pub use options::BridgeOptions;
pub use outgoing::{Attachment, OutgoingMessage};
pub use outreach::{AgentAnswer, AgentQuestion, NewChat};
pub use permissions::PermissionRequest;
pub use publish::{Publication, PublishOptions};
pub use search::{SearchQuery, SearchResult, SearchResults};
pub(crate) use session::{ADMIN, Session};
use tokio::sync::{Notify, watch};

use crate::Result;
use crate::base::sync::Guarded;
use crate::handle::OpenClawMcp;
use crate::ports::{Clock, GatewayEndpoint, Ports};

/// A link to a Gateway. Clones share it. Nothing is dialled until [`Self::run`] is driven.
#[derive(Clone)]
pub struct Bridge {
    shared: Arc<Shared>,
}

struct Shared {
    ports: Arc<Ports>,
    options: BridgeOptions,
    endpoint: GatewayEndpoint,
    link: watch::Sender<link::State>,
    /// Cuts the pause before the next attempt to connect short, since a caller is waiting.
    connection_wanted: Notify,
    /// What a program is told of `link`.
    status: watch::Sender<LinkStatus>,
    /// Cuts any pause short, since the program has asked for that.
    retry_wanted: Notify,
    queue: queue::Queue,
    approvals: Guarded<approvals::OpenById>,
    /// Set while the Gateway has not answered the last request for the open approvals.
    are_approvals_unknown: AtomicBool,
    permissions: Guarded<permissions::OpenById>,
    /// The chat that gets Claude Code's permission prompts.
    permission_chat: Option<Conversation>,
    sent: Guarded<sent::SentMessages>,
    /// The keys of the shared sessions in which the confinement hid the last user's message.
    sessions_in_hidden_turn: Guarded<HashSet<String>>,
}

impl OpenClawMcp {
    /// A bridge to the Gateway that the options name, or else to the one that OpenClaw itself would
    /// use.
    pub async fn bridge(&self, options: BridgeOptions) -> Result<Bridge> {
        let permission_chat = options.checked_permission_chat()?;
        let endpoint = self.gateway_endpoint(&options, options.scopes()?).await?;
        let shared = Shared {
            ports: self.ports.clone(),
            options,
            endpoint,
            link: watch::Sender::default(),
            connection_wanted: Notify::new(),
            status: watch::Sender::default(),
            retry_wanted: Notify::new(),
            queue: queue::Queue::default(),
            approvals: Guarded::default(),
            are_approvals_unknown: AtomicBool::new(false),
            permissions: Guarded::default(),
            permission_chat,
            sent: Guarded::default(),
            sessions_in_hidden_turn: Guarded::default(),
        };
        Ok(Bridge {
            shared: Arc::new(shared),
        })
    }
}

impl Bridge {
    pub(crate) fn options(&self) -> &BridgeOptions {
        &self.shared.options
    }

    fn clock(&self) -> &(dyn Clock + 'static) {
        &*self.shared.ports.clock
    }

    fn now_ms(&self) -> u64 {
        self.clock().now_ms()
    }
}
