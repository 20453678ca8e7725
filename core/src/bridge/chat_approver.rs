//! Raises a held call at the Gateway, which shows it in the owner's chat with a button for each
//! answer.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{BridgeOptions, Session};
use crate::base::sync::Guarded;
use crate::base::text::{excerpt, safe_name};
use crate::handle::OpenClawMcp;
use crate::ports::{ApprovalAnswer, Approver, HeldCall, Ports};
use crate::{Error, ErrorKind, RawJson, Result};

/// The Gateway's limit for a description, in UTF-16 units.
const MAX_DESCRIPTION_LENGTH: usize = 512;
const CUT_MARK: &str = "… [CUT]\n```\nThe call is too long to show, so it can only be denied here.";
/// Twice this fits in the Gateway's 80 characters for a title.
const MAX_TITLE_NAME_CHARACTERS: usize = 32;
/// The Gateway's question lasts this much longer than the call, so that the call decides its end.
const EXPIRY_MARGIN_MS: u64 = 5000;
const RECONNECT_PAUSE: Duration = Duration::from_secs(2);
const ALLOW: &str = "allow-once";
const DENY: &str = "deny";

/// The approver that asks about one held call in the owner's chat, through OpenClaw's own Gateway.
pub fn chat_approver(ports: &Arc<Ports>) -> Arc<dyn Approver> {
    Arc::new(ChatApprover {
        mcp: OpenClawMcp {
            ports: ports.clone(),
        },
        raising: OnceLock::new(),
    })
}

struct ChatApprover {
    mcp: OpenClawMcp,
    /// Outlives `ask`, so that a question that is on its way can still be taken back.
    raising: OnceLock<Shared<BoxFuture<'static, Result<Arc<Raised>>>>>,
}

/// A question that the Gateway has accepted.
struct Raised {
    id: String,
    session: Guarded<Arc<Session>>,
    is_cut: bool,
}

/// The result of `plugin.approval.request`. It has no status if nothing can show the question.
#[derive(Deserialize)]
struct Receipt {
    id: String,
    status: Option<String>,
}

/// The result of `plugin.approval.waitDecision`. It has no decision if the question has expired.
#[derive(Deserialize)]
struct Resolution {
    decision: Option<String>,
}

/// What the chat shows of a call.
struct Description {
    text: String,
    is_cut: bool,
}

impl Description {
    /// The call is in a code block, so that the chat shows links and markup in it as text.
    fn of(call: &HeldCall) -> Self {
        // Some channels end a code block at three backticks anywhere in a line.
        let fields = call.to_string().replace("``", "`\\u{60}");
        let start = format!("Allow it once?\n```\n{fields}");
        let whole = format!("{start}\n```");
        if whole.encode_utf16().count() <= MAX_DESCRIPTION_LENGTH {
            return Self {
                text: whole,
                is_cut: false,
            };
        }
        let mut room = MAX_DESCRIPTION_LENGTH - CUT_MARK.encode_utf16().count();
        let mut text = String::new();
        for c in start.chars() {
            if c.len_utf16() > room {
                break;
            }
            room -= c.len_utf16();
            text.push(c);
        }
        Self {
            text: text + CUT_MARK,
            is_cut: true,
        }
    }
}

fn title_of(call: &HeldCall) -> String {
    let name = |name: &str| excerpt(&safe_name(name, "mcp"), MAX_TITLE_NAME_CHARACTERS);
    format!("Run {} on {}", name(&call.tool), name(&call.server))
}

async fn connect(mcp: &OpenClawMcp) -> Result<Arc<Session>> {
    let options = BridgeOptions::default();
    let endpoint = mcp.gateway_endpoint(&options, options.scopes()?).await?;
    match Session::open(&mcp.ports, &endpoint).await {
        Ok(session) => Ok(Arc::new(session)),
        Err(failure) => Err(failure.error),
    }
}

/// Makes a request, and reads the events that come meanwhile, so that they do not hold up its answer.
async fn request(session: &Session, method: &str, params: Value) -> Result<RawJson> {
    let skip_events = async {
        loop {
            session.next_event().await?;
        }
    };
    tokio::select! {
        biased;
        result = session.request(method, params) => result,
        lost = skip_events => lost,
    }
}

async fn raise(mcp: OpenClawMcp, call: HeldCall) -> Result<Arc<Raised>> {
    let session = connect(&mcp).await?;
    let description = Description::of(&call);
    // Nobody may allow what they cannot read in full.
    let decisions = if description.is_cut {
        vec![DENY]
    } else {
        vec![ALLOW, DENY]
    };
    let remaining_ms = call.expires_at.saturating_sub(mcp.ports.clock.now_ms());
    let params = json!({
        "title": title_of(&call),
        "description": description.text,
        "allowedDecisions": decisions,
        "timeoutMs": remaining_ms + EXPIRY_MARGIN_MS,
        "twoPhase": true,
    });
    let result = request(&session, "plugin.approval.request", params).await?;
    match result.parse::<Receipt>() {
        Some(receipt) if receipt.status.is_some() => Ok(Arc::new(Raised {
            id: receipt.id,
            session: Guarded::new(session),
            is_cut: description.is_cut,
        })),
        _ => Err(
            Error::new(ErrorKind::Unavailable, "The Gateway has no chat to ask in.")
                .with_hint("Name the owner in its setting commands.ownerAllowFrom."),
        ),
    }
}

impl ChatApprover {
    async fn raise_and_wait(&self, call: &HeldCall) -> Result<Option<ApprovalAnswer>> {
        let start = || raise(self.mcp.clone(), call.clone()).boxed().shared();
        let raised = self.raising.get_or_init(start).clone().await?;
        let result = self.wait_for_decision(&raised, call).await?;
        let decision = result.parse::<Resolution>().and_then(|end| end.decision);
        Ok(match decision.as_deref() {
            Some(ALLOW) if !raised.is_cut => Some(ApprovalAnswer::Allow),
            Some(DENY) => Some(ApprovalAnswer::Deny),
            _ => None,
        })
    }

    /// After a lost connection it connects again, for as long as the call waits.
    async fn wait_for_decision(&self, raised: &Raised, call: &HeldCall) -> Result<RawJson> {
        let clock = &self.mcp.ports.clock;
        loop {
            let session = raised.session.lock().clone();
            let params = json!({"id": raised.id});
            match request(&session, "plugin.approval.waitDecision", params).await {
                Err(error)
                    if error.kind() == ErrorKind::Unavailable
                        && clock.now_ms() < call.expires_at => {}
                outcome => return outcome,
            }
            clock.sleep(RECONNECT_PAUSE).await;
            if let Ok(session) = connect(&self.mcp).await {
                *raised.session.lock() = session;
            }
        }
    }
}

#[async_trait]
impl Approver for ChatApprover {
    async fn ask(&self, call: &HeldCall) -> Result<ApprovalAnswer> {
        self.raise_and_wait(call).await?.ok_or_else(|| {
            let message = "The Gateway ended the question without a usable answer.";
            Error::new(ErrorKind::Unavailable, message)
        })
    }

    async fn withdraw(&self, _call: &HeldCall, outcome: ApprovalAnswer) {
        let Some(raising) = self.raising.get() else {
            return;
        };
        let Ok(raised) = raising.clone().await else {
            return;
        };
        let decision = match outcome {
            // The Gateway would take only a refusal, and the chat would then show what is not true.
            ApprovalAnswer::Allow if raised.is_cut => return,
            ApprovalAnswer::Allow => ALLOW,
            ApprovalAnswer::Deny => DENY,
        };
        let session = raised.session.lock().clone();
        let params = json!({"id": raised.id, "decision": decision});
        if let Err(error) = request(&session, "plugin.approval.resolve", params).await {
            tracing::debug!(kind = ?error.kind(), "a question stays in the chat");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::contract::held_call;

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn a_description_fits_and_stays_one_code_block(text in "[a`🦀\n\u{200b}]{0,250}") {
            let mut call = held_call("a1");
            call.tool.clone_from(&text);
            call.arguments = json!({"text": text}).into();
            let description = Description::of(&call);
            assert!(description.text.encode_utf16().count() <= MAX_DESCRIPTION_LENGTH);
            assert_eq!(description.text.matches("```").count(), 2);
            assert_eq!(description.text.contains("[CUT]"), description.is_cut);
            assert!(title_of(&call).chars().count() <= 80);
        }
    }
}
