//! A message to send, and the checks on its content.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;

use crate::{Error, ErrorKind, Result};

const MAX_ATTACHMENT_BYTES: usize = 10 << 20;

/// A message to send.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct OutgoingMessage {
    /// Its text, or a file's caption.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub text: String,
    /// The id of the message that it answers.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub reply_to: Option<String>,
    /// A file to send with it.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub attachment: Option<Attachment>,
    /// The chat that it is meant for, such as `telegram:1001`.
    /// It is refused if it would go to another.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub expect_to: Option<String>,
}

/// A file, given as content.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct Attachment {
    /// Its name.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub filename: String,
    /// Its media type.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub content_type: Option<String>,
    /// Its bytes in base64, up to 10 MiB of them.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub base64: String,
}

impl OutgoingMessage {
    pub(super) fn check_not_empty(&self) -> Result<()> {
        if self.text.trim().is_empty() && self.attachment.is_none() {
            return Err(Error::invalid_input(
                "A message needs text or an attachment.",
            ));
        }
        Ok(())
    }
}

impl Attachment {
    /// The content in base64 without line breaks, if the attachment can be sent.
    pub(super) fn checked_content(&self) -> Result<String> {
        if self.filename.trim().is_empty() {
            return Err(Error::invalid_input("An attachment needs a filename."));
        }
        let encoded: String = self.base64.split_whitespace().collect();
        let size = match BASE64_STANDARD.decode(&encoded) {
            Ok(bytes) if !bytes.is_empty() => bytes.len(),
            _ => {
                return Err(Error::invalid_input(
                    "An attachment's content must be base64, and not empty.",
                ));
            }
        };
        if size > MAX_ATTACHMENT_BYTES {
            let limit = MAX_ATTACHMENT_BYTES >> 20;
            let message = format!("The attachment is past the limit of {limit} MiB.");
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        Ok(encoded)
    }
}
