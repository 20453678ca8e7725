//! What a bridge does only if the operator allows it: write to a new recipient, and ask the
//! Gateway's agent.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::actions::Destination;
use super::counts::ANSWER_TIMEOUT_MS;
use super::link::bridge_closed;
use super::{Bridge, Conversation, OutgoingMessage, wire};
use crate::base::text::{excerpt, non_blank, without_secrets};
use crate::base::tolerant::{or_default, text};
use crate::{Error, ErrorKind, RawJson, Result};

/// The sessions in which the bridge asks the agent start with this.
const AGENT_SESSION_PREFIX: &str = "openclaw-mcp-";
/// One `agent.wait` must end well before a request times out.
const LONGEST_SINGLE_WAIT_MS: u64 = 60_000;
/// The least time between two waits, in case the Gateway ends one early.
const WAIT_INTERVAL: std::time::Duration = std::time::Duration::from_millis(250);
/// How many of a session's last messages are searched for the answer to a command.
const MESSAGES_OF_A_COMMAND: u32 = 10;

/// The first message to a chat that need not have a session yet.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct NewChat {
    /// The channel, such as `telegram`.
    pub channel: String,
    /// The recipient's address on that channel.
    pub to: String,
    /// The Gateway's account to send from. By default, the channel's default account.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub account_id: Option<String>,
    /// The message.
    pub text: String,
}

/// A question for the Gateway's agent.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct AgentQuestion {
    /// The question. Text that starts with `/` runs as a command.
    pub text: String,
    /// The session of an earlier answer, to go on from there. By default, a new session is used.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub session_key: Option<String>,
    /// How long to wait for the answer: 2 min by default, 10 min at most.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub timeout_ms: Option<u32>,
}

/// What the agent said.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct AgentAnswer {
    /// The answer, unless the agent's turn ended without one.
    pub answer: Option<String>,
    /// The session that holds the exchange.
    pub session_key: String,
}

/// The result of `agent.wait`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct RunState {
    #[serde(deserialize_with = "or_default")]
    status: RunStatus,
    #[serde(deserialize_with = "or_default")]
    ended_at: Option<u64>,
    #[serde(deserialize_with = "or_default")]
    terminal_reply: Option<TerminalReply>,
    #[serde(deserialize_with = "text")]
    error: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum RunStatus {
    Ok,
    Pending,
    /// The wait timed out. If the run has an end, it was the run that timed out.
    Timeout,
    #[default]
    Error,
}

#[derive(Deserialize)]
struct TerminalReply {
    text: Option<String>,
}

/// Whether the bridge made this session to ask the agent.
/// The Gateway puts `agent:<agent>:` before the key.
pub(super) fn is_agent_session(session_key: &str) -> bool {
    let mut parts = session_key.split(':');
    let own_part = match parts.next() {
        Some("agent") => parts.nth(1),
        first => first,
    };
    own_part.is_some_and(|part| part.starts_with(AGENT_SESSION_PREFIX)) && parts.next().is_none()
}

impl Bridge {
    /// Writes to any recipient on a channel, if the options allow new chats.
    /// The result is that of [`Self::send`].
    pub async fn start_chat(&self, new_chat: &NewChat) -> Result<RawJson> {
        self.options().check_new_chats()?;
        let channel = non_blank(Some(&new_chat.channel));
        let (Some(channel), Some(to)) = (channel, non_blank(Some(&new_chat.to))) else {
            return Err(Error::invalid_input(
                "A new chat needs a channel and a recipient.",
            ));
        };
        if !self.options().admits_channel(Some(channel)) {
            let channel = excerpt(channel, 80);
            let message = format!("This bridge does not serve the channel {channel}.");
            return Err(Error::new(ErrorKind::Forbidden, message));
        }
        let message = OutgoingMessage {
            text: new_chat.text.clone(),
            ..OutgoingMessage::default()
        };
        message.check_not_empty()?;
        let chat = Conversation {
            channel: channel.to_lowercase(),
            to: to.into(),
            account_id: non_blank(new_chat.account_id.as_deref()).map(Into::into),
            ..Conversation::default()
        };
        let destination = Destination {
            chat,
            reply_to_id: None,
        };
        self.send_to(&destination, &message).await
    }

    /// Asks the Gateway's agent, if the options allow that.
    /// The answer goes to no chat, but the agent keeps its tools.
    pub async fn ask_agent(&self, question: &AgentQuestion) -> Result<AgentAnswer> {
        self.options().check_agent()?;
        let timeout_ms = ANSWER_TIMEOUT_MS.check(question.timeout_ms)?;
        if question.text.trim().is_empty() {
            return Err(Error::invalid_input("A question needs text."));
        }
        let session_key = match non_blank(question.session_key.as_deref()) {
            None => format!("{AGENT_SESSION_PREFIX}{}", uuid::Uuid::new_v4()),
            Some(key) if is_agent_session(key) => key.into(),
            Some(_) => {
                return Err(Error::invalid_input(
                    "The agent can be asked only in the session of one of its earlier answers.",
                ));
            }
        };
        let _permit = self.shared.queue.admit_waiter()?;
        // The Gateway takes the idempotency key as the run's id.
        let run_id = uuid::Uuid::new_v4().to_string();
        let params = json!({
            "sessionKey": session_key,
            "message": question.text,
            "deliver": false,
            "idempotencyKey": run_id,
        });
        self.request_once("chat.send", params).await?;
        let ending = self.await_run(&run_id, timeout_ms);
        let Some(run) = self
            .until_closed(ending)
            .await
            .ok_or_else(bridge_closed)??
        else {
            let message = "The agent has not answered in time, and may still be working.";
            let hint = format!("Its answer will be in the messages of the session {session_key}.");
            return Err(Error::new(ErrorKind::Timeout, message).with_hint(hint));
        };
        let answer = match run.terminal_reply {
            Some(reply) => reply.text,
            None => self.answer_to_command(&session_key).await?,
        };
        Ok(AgentAnswer {
            answer,
            session_key,
        })
    }

    /// The run once it has succeeded, or `None` if the time runs out.
    async fn await_run(&self, run_id: &str, timeout_ms: u32) -> Result<Option<RunState>> {
        let deadline_ms = self.now_ms() + u64::from(timeout_ms);
        loop {
            let wait_ms = deadline_ms.saturating_sub(self.now_ms());
            let params = json!({"runId": run_id, "timeoutMs": wait_ms.min(LONGEST_SINGLE_WAIT_MS)});
            let run: RunState = wire::read(&self.read("agent.wait", params).await?);
            match run.status {
                RunStatus::Ok => return Ok(Some(run)),
                RunStatus::Pending => {}
                RunStatus::Timeout if run.ended_at.is_none() => {}
                RunStatus::Timeout | RunStatus::Error => return Err(run_failed(&run)),
            }
            if self.now_ms() >= deadline_ms {
                return Ok(None);
            }
            self.clock().sleep(WAIT_INTERVAL).await;
        }
    }

    /// A command runs no model, and its answer is only in the transcript, after the last user's
    /// message.
    async fn answer_to_command(&self, session_key: &str) -> Result<Option<String>> {
        let messages = self.last_messages(session_key, MESSAGES_OF_A_COMMAND);
        for message in messages.await?.into_iter().rev() {
            match message.fields.role.as_deref() {
                Some("assistant") => return Ok(message.fields.text),
                Some("user") => break,
                _ => {}
            }
        }
        Ok(None)
    }
}

fn run_failed(run: &RunState) -> Error {
    let reason = run.error.as_deref().unwrap_or("the Gateway gave no reason");
    let reason = excerpt(&without_secrets(reason), 500);
    let message = format!("The agent's turn failed: {reason}");
    Error::new(ErrorKind::Protocol, message)
}
