//! Turns a tool call into a call on the bridge.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use serde_json::{Value, json};

use super::arguments::Arguments;
use super::detail::{Detail, ToolResult};
use crate::base::text::excerpt;
use crate::bridge::{Bridge, Gap, ReceivedFile};
use crate::serve::service::tool_error;
use crate::{Error, ErrorKind, RawJson, RawObject, Result};

const EARLIER_RUN: &str = "That after_cursor is not from this run of the bridge, so the events \
    start with the oldest of this run. Use messages_read for what came before it started.";

pub(super) struct Tools<'a> {
    pub bridge: &'a Bridge,
    pub default_detail: Detail,
}

impl Tools<'_> {
    /// The result of `tools/call`. A failure is a result too, which the model gets to read.
    pub async fn call(&self, params: &RawObject) -> RawJson {
        let tool: String = params.get("name").unwrap_or_default();
        match self.run(&tool, &Arguments::of(params)).await {
            Ok(result) => RawJson::of(&result),
            Err(error) => tool_error(&error.with_advice()),
        }
    }

    async fn run(&self, tool: &str, arguments: &Arguments) -> Result<ToolResult> {
        let bridge = self.bridge;
        match tool {
            "conversations_list" => self.list_conversations(arguments).await,
            "conversation_get" => {
                let key = arguments.text("session_key")?;
                Ok(field("conversation", bridge.conversation(&key).await?))
            }
            "conversation_mark_read" => {
                let key = arguments.text("session_key")?;
                Ok(field("conversation", bridge.mark_read(&key).await?))
            }
            "conversation_start" => {
                let new_chat = arguments.new_chat()?;
                Ok(field("result", bridge.start_chat(&new_chat).await?))
            }
            "messages_read" => self.read_messages(arguments).await,
            "messages_search" => {
                let found = bridge.search(&arguments.search_query()?).await?;
                Ok(Detail::Full.result(&found))
            }
            "attachments_fetch" => self.fetch_attachments(arguments).await,
            "events_poll" => self.poll_events(arguments),
            "events_wait" => self.wait_for_event(arguments).await,
            "permissions_list_open" => Ok(Detail::Full.result(&bridge.open_approvals().await?)),
            "permissions_respond" => {
                let kind = arguments.required("kind")?;
                let id = arguments.text("id")?;
                let decision = arguments.required("decision")?;
                Ok(field("result", bridge.respond(kind, &id, decision).await?))
            }
            "messages_send" => {
                let key = arguments.text("session_key")?;
                let message = arguments.outgoing_message()?;
                Ok(field("result", bridge.send(&key, &message).await?))
            }
            "messages_ask" => self.ask(arguments).await,
            "messages_edit" => {
                let key = arguments.text("session_key")?;
                let message_id = arguments.text("message_id")?;
                let text = arguments.text("text")?;
                let result = bridge.edit_message(&key, &message_id, &text).await?;
                Ok(field("result", result))
            }
            "messages_react" => {
                let key = arguments.text("session_key")?;
                let message_id = arguments.text("message_id")?;
                let emoji = arguments.text("emoji")?;
                let remove = arguments.optional("remove")?.unwrap_or(false);
                let result = bridge.react(&key, &message_id, &emoji, remove).await?;
                Ok(field("result", result))
            }
            "messages_delete" => {
                let key = arguments.text("session_key")?;
                let message_id = arguments.text("message_id")?;
                let result = bridge.delete_message(&key, &message_id).await?;
                Ok(field("result", result))
            }
            "agent_ask" => {
                let answer = bridge.ask_agent(&arguments.agent_question()?).await?;
                Ok(Detail::Full.result(&answer))
            }
            _ => {
                let message = format!("There is no tool named \"{}\".", excerpt(tool, 80));
                Err(Error::new(ErrorKind::NotFound, message))
            }
        }
    }

    fn detail(&self, arguments: &Arguments) -> Result<Detail> {
        Ok(arguments.optional("detail")?.unwrap_or(self.default_detail))
    }

    async fn list_conversations(&self, arguments: &Arguments) -> Result<ToolResult> {
        let detail = self.detail(arguments)?;
        let query = arguments.conversation_query()?;
        let found = self.bridge.conversations(&query).await?;
        let shown: Vec<_> = found.iter().map(|one| detail.conversation(one)).collect();
        Ok(detail.result(&RawObject::default().with("conversations", &shown)))
    }

    async fn read_messages(&self, arguments: &Arguments) -> Result<ToolResult> {
        let detail = self.detail(arguments)?;
        let key = arguments.text("session_key")?;
        let query = arguments.message_query()?;
        let page = self.bridge.message_page(&key, &query).await?;
        let messages = page.messages.into_iter();
        let shown: Vec<_> = messages.map(|one| detail.message(one)).collect();
        let data = RawObject::default()
            .with("messages", &shown)
            .with("hasMore", &page.has_more);
        Ok(detail.result(&data))
    }

    async fn fetch_attachments(&self, arguments: &Arguments) -> Result<ToolResult> {
        let key = arguments.text("session_key")?;
        let message_id = arguments.text("message_id")?;
        let limit = arguments.optional("limit")?;
        let includes_content = arguments.optional("include_content")?.unwrap_or(false);
        let attachments = self.bridge.attachments(&key, &message_id, limit).await?;
        if !includes_content {
            return Ok(Detail::Full.result(&attachments));
        }
        let mut files = self.bridge.files(&key, &message_id).await?;
        let blocks: Vec<_> = files.iter_mut().filter_map(take_content).collect();
        let mut result = Detail::Full.result(&RawObject::of(&attachments).with("files", &files));
        result.content.extend(blocks);
        Ok(result)
    }

    fn poll_events(&self, arguments: &Arguments) -> Result<ToolResult> {
        let detail = self.detail(arguments)?;
        let query = arguments.event_query()?;
        let limit = arguments.optional("limit")?;
        let page = self.bridge.poll_events(&query, limit)?;
        let shown: Vec<_> = page.events.iter().map(|one| detail.event(one)).collect();
        let mut data = RawObject::default()
            .with("events", &shown)
            .with("next_cursor", &page.next_cursor)
            .with("cursor", &page.next_cursor);
        self.report_missed_events(&mut data, page.gap.as_ref());
        Ok(detail.result(&data))
    }

    async fn wait_for_event(&self, arguments: &Arguments) -> Result<ToolResult> {
        let detail = self.detail(arguments)?;
        let query = arguments.event_query()?;
        let timeout_ms = arguments.optional("timeout_ms")?;
        let waited = self.bridge.wait_for_event(&query, timeout_ms).await?;
        let mut data = RawObject::default()
            .with("event", &waited.event.map(|event| detail.event(&event)))
            .with("cursor", &waited.cursor);
        self.report_missed_events(&mut data, waited.gap.as_ref());
        Ok(detail.result(&data))
    }

    async fn ask(&self, arguments: &Arguments) -> Result<ToolResult> {
        let detail = self.detail(arguments)?;
        let key = arguments.text("session_key")?;
        let answer = self.bridge.ask(&key, &arguments.chat_question()?).await?;
        let mut data = RawObject::default()
            .with("result", &answer.result)
            .with("reply", &answer.reply.map(|event| detail.event(&event)))
            .with("cursor", &answer.cursor);
        self.report_missed_events(&mut data, None);
        Ok(detail.result(&data))
    }

    /// Adds the gap, and a warning while the Gateway is away, so that silence is not taken for a
    /// quiet chat.
    fn report_missed_events(&self, data: &mut RawObject, gap: Option<&Gap>) {
        let mut warnings = Vec::new();
        if let Some(gap) = gap {
            data.set("gap", gap);
            if gap.earlier_run == Some(true) {
                warnings.push(EARLIER_RUN.to_owned());
            }
        }
        if let Some(outage) = self.bridge.outage() {
            warnings.push(outage.with_advice());
        }
        if !warnings.is_empty() {
            data.set("warning", &warnings.join(" "));
        }
    }
}

/// A result whose data has one field.
fn field(key: &str, value: impl Serialize) -> ToolResult {
    Detail::Full.result(&RawObject::default().with(key, &value))
}

/// Moves a file's content into a content block, which is how a model sees an image.
fn take_content(file: &mut ReceivedFile) -> Option<Value> {
    let base64 = file.base64.take()?;
    let content_type = file.content_type.as_deref().unwrap_or_default();
    if content_type.starts_with("image/") {
        return Some(json!({"type": "image", "data": base64, "mimeType": content_type}));
    }
    match BASE64_STANDARD.decode(base64) {
        Ok(bytes) => Some(json!({"type": "text", "text": String::from_utf8_lossy(&bytes)})),
        Err(_) => {
            file.problem = Some("The Gateway sent content that is not base64.".into());
            None
        }
    }
}
