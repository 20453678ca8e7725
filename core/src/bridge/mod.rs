//! A Gateway's conversations, events and approvals, over a link that mends itself.

mod actions;
mod address;
mod approvals;
mod catch_up;
mod claude;
mod conversations;
mod inbound;
mod link;
mod options;
mod publish;
mod queue;
mod secrets;

use std::sync::Arc;

pub use actions::{Attachment, OutgoingMessage};
pub use approvals::{Approval, ApprovalKind, Decision, OpenApprovals};
pub use claude::PermissionRequest;
pub use conversations::{Conversation, ConversationQuery, MessageAttachments};
pub(crate) use link::{ADMIN, Session};
pub use options::BridgeOptions;
pub use publish::Publication;
pub use queue::{Event, EventKind, EventPage, EventQuery, Gap, WaitedEvent};
use tokio::sync::{Notify, watch};

use crate::base::sync::Guarded;
use crate::ports::{GatewayEndpoint, Ports};
use crate::{OpenClawMcp, Result};

/// A link to a Gateway. Clones share it. Nothing is dialled until [`Self::run`] is driven.
#[derive(Clone)]
pub struct Bridge(Arc<Shared>);

struct Shared {
    ports: Arc<Ports>,
    options: BridgeOptions,
    endpoint: GatewayEndpoint,
    link: watch::Sender<link::State>,
    /// Cuts a pause between attempts short, since a caller is waiting.
    wanted: Notify,
    queue: queue::Queue,
    approvals: Guarded<approvals::Open>,
    permissions: Guarded<claude::Open>,
    sent: Guarded<actions::Sent>,
}

impl OpenClawMcp {
    /// A bridge to the Gateway that the options name, or else to the one that OpenClaw itself would use.
    pub async fn bridge(&self, options: BridgeOptions) -> Result<Bridge> {
        let endpoint = self.gateway_endpoint(&options, options.scopes()?).await?;
        let (link, wanted, queue, approvals, permissions, sent) = Default::default();
        Ok(Bridge(Arc::new(Shared {
            ports: self.ports.clone(),
            options,
            endpoint,
            link,
            wanted,
            queue,
            approvals,
            permissions,
            sent,
        })))
    }
}

impl Bridge {
    fn now(&self) -> u64 {
        self.0.ports.clock.now_ms()
    }
}

#[cfg(test)]
mod tests;
