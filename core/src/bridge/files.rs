//! Fetches the content of the files that came with a message, from the agent's workspace.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Bridge;
use super::messages::MAX_MESSAGES;
use super::recipient::SessionChats;
use super::wire::{self, StoredMessage};
use crate::base::tolerant::{items, or_default, text};
use crate::{Error, ErrorKind, Result};

/// The most content that one call gives.
/// The Gateway gives images up to 5 MiB, and text up to 256 KiB.
const MAX_TOTAL_BYTES: usize = 10 << 20;
const MAX_FILES: usize = 20;
/// Only `sessions.get` says where a file is, and it reads from the newest message back.
const MAX_MESSAGES_BACK: u64 = 1000;

/// A file that came with a message.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ReceivedFile {
    /// The name that the sender gave it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub filename: Option<String>,
    /// Its media type.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub content_type: Option<String>,
    /// Its bytes in base64. Only images and text can be fetched.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub base64: Option<String>,
    /// Why there is no content.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub problem: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct MessageWithPaths {
    #[serde(rename = "__openclaw", deserialize_with = "or_default")]
    record: RecordWithPaths,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RecordWithPaths {
    #[serde(deserialize_with = "items")]
    media: Vec<Media>,
}

/// A file on the Gateway's disk.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Media {
    #[serde(deserialize_with = "text")]
    path: Option<String>,
    #[serde(deserialize_with = "text")]
    workspace_dir: Option<String>,
    #[serde(deserialize_with = "text")]
    file_name: Option<String>,
    #[serde(deserialize_with = "text")]
    content_type: Option<String>,
}

impl Media {
    /// The Gateway may run on another system, so its paths are handled as text.
    fn path_in_workspace(&self) -> Option<&str> {
        let separators = ['/', '\\'];
        let workspace = self.workspace_dir.as_deref()?.trim_end_matches(separators);
        let rest = self.path.as_deref()?.strip_prefix(workspace)?;
        rest.strip_prefix(separators)
    }
}

/// The result of `agents.workspace.get`.
#[derive(Deserialize)]
struct WorkspaceAnswer {
    file: WorkspaceFile,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WorkspaceFile {
    mime_type: String,
    encoding: Encoding,
    content: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Encoding {
    Utf8,
    Base64,
}

impl WorkspaceFile {
    fn into_base64(self) -> String {
        match self.encoding {
            Encoding::Utf8 => BASE64_STANDARD.encode(self.content),
            Encoding::Base64 => self.content,
        }
    }
}

impl Bridge {
    /// The files that came with a message, with up to 10 MiB of content.
    /// One that cannot be fetched says why.
    pub async fn files(&self, session_key: &str, message_id: &str) -> Result<Vec<ReceivedFile>> {
        let session = self.readable_session(session_key).await?;
        let message = self.visible_message(&session, message_id, MAX_MESSAGES);
        let message = message.await?;
        if message.fields.file_count().is_none() {
            return Ok(Vec::new());
        }
        let mut files = Vec::new();
        let mut bytes_left = MAX_TOTAL_BYTES;
        for media in self.media_with_paths(&session, &message).await? {
            let mut file = ReceivedFile {
                filename: media.file_name.clone(),
                content_type: media.content_type.clone(),
                base64: None,
                problem: None,
            };
            let fetched = if files.len() < MAX_FILES {
                self.fetch_file(&session, &media).await
            } else {
                Err(past_the_limit())
            };
            match fetched {
                Ok(fetched) => file.take_content(fetched, &mut bytes_left),
                Err(lost) if lost.kind() == ErrorKind::Unavailable => return Err(lost),
                Err(error) => file.problem = Some(error.with_advice()),
            }
            files.push(file);
        }
        Ok(files)
    }

    async fn media_with_paths(
        &self,
        session: &SessionChats,
        message: &StoredMessage,
    ) -> Result<Vec<Media>> {
        // Messages may arrive between the two requests.
        const SPARE_MESSAGES: u64 = 10;
        let last_seq = self.last_seq(&session.key).await?;
        let newer = last_seq.saturating_sub(message.fields.seq().unwrap_or(0));
        if newer < MAX_MESSAGES_BACK {
            let limit = (newer + SPARE_MESSAGES) as u32;
            for stored in self.last_messages(&session.key, limit).await? {
                if stored.fields.id() == message.fields.id() {
                    return Ok(wire::read::<MessageWithPaths>(&stored.raw).record.media);
                }
            }
        }
        let message = format!(
            "Files can be fetched only for the last {MAX_MESSAGES_BACK} messages of a session."
        );
        Err(Error::new(ErrorKind::LimitExceeded, message))
    }

    async fn fetch_file(&self, session: &SessionChats, media: &Media) -> Result<WorkspaceFile> {
        let Some(path) = media.path_in_workspace() else {
            let message = "The file is not in the agent's workspace, so it cannot be fetched.";
            return Err(Error::new(ErrorKind::NotFound, message));
        };
        let params = json!({"agentId": session.agent_id().unwrap_or("main"), "path": path});
        let answer = self.read("agents.workspace.get", params).await?;
        match answer.parse::<WorkspaceAnswer>() {
            Some(answer) => Ok(answer.file),
            None => Err(Error::new(
                ErrorKind::Protocol,
                "The Gateway sent no content.",
            )),
        }
    }
}

impl ReceivedFile {
    fn take_content(&mut self, fetched: WorkspaceFile, bytes_left: &mut usize) {
        // The Gateway has looked at the bytes, and the sender's media type is only a claim.
        self.content_type = Some(fetched.mime_type.clone());
        let base64 = fetched.into_base64();
        match bytes_left.checked_sub(base64::decoded_len_estimate(base64.len())) {
            Some(rest) => {
                *bytes_left = rest;
                self.base64 = Some(base64);
            }
            None => self.problem = Some(past_the_limit().with_advice()),
        }
    }
}

fn past_the_limit() -> Error {
    let mebibytes = MAX_TOTAL_BYTES >> 20;
    let message = format!("One call gives {MAX_FILES} files and {mebibytes} MiB at most.");
    Error::new(ErrorKind::LimitExceeded, message)
}
