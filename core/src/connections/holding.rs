//! Takes each tool call past the guard that asks a person.

use std::sync::Arc;

use serde_json::json;

use super::{Caller, RuntimeEvent, ToolRoute};
use crate::guard::{self, ElicitationApprover, Hold};
use crate::ports::Approver;
use crate::{Error, ErrorKind, RawObject, Result};

/// How many calls of one runtime may wait for a decision.
pub(super) const MAX_HELD_CALLS: usize = 256;

impl Caller {
    /// The way to ask this client's user about a held call, if there is one.
    fn approver(&self) -> Option<Arc<dyn Approver>> {
        if self.own_approver.is_some() {
            return self.own_approver.clone();
        }
        let listener = self.listener.as_ref()?;
        let approver = ElicitationApprover::of(listener, self.capabilities.as_ref()?)?;
        Some(Arc::new(approver))
    }
}

impl ToolRoute {
    /// Whether a call has to wait for a person. Fails if the guards cannot be read.
    pub(super) fn is_held(&self) -> Result<bool> {
        let server = self.upstream.server();
        let guards = server.guards.as_ref().map_err(Error::clone)?;
        Ok(guard::holds(guards, &self.tool.name, &self.tool.definition))
    }

    /// Returns once a person has allowed this call.
    pub(super) async fn hold(&self, params: &RawObject, caller: &Caller) -> Result<()> {
        let context = &self.upstream.context;
        let Ok(_place) = context.held_calls.try_acquire() else {
            let message = format!(
                "{MAX_HELD_CALLS} calls wait for a person's approval already, so this one did not run."
            );
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        };
        let server = self.upstream.server();
        let arguments = params.get("arguments").unwrap_or_else(|| json!({}).into());
        let warn = |warning: String| {
            let warning = format!("{}: {warning}", server.name);
            context.announce(RuntimeEvent::Warning(warning));
        };
        let hold = Hold {
            ports: &context.ports,
            background: &context.background,
            guards: server.guards.as_ref().map_err(Error::clone)?,
            client: &caller.name,
            server: &server.name,
            tool: &self.tool.name,
            arguments: &arguments,
            client_approver: caller.approver(),
            warn: &warn,
        };
        hold.until_allowed(context.closed()).await?;
        if !self.upstream.server().allows_tool(&self.tool.name) {
            let message = "The tool filter was changed while the call waited, and hides this tool.";
            return Err(Error::new(ErrorKind::Forbidden, message));
        }
        Ok(())
    }
}
