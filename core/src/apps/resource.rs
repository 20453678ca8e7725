//! Reads an App from its server's `ui://` resource.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::ViewDescriptor;
use super::csp::DeclaredOrigins;
use crate::connections::{APP_MIME_TYPE, Caller, Upstream};
use crate::{Error, ErrorKind, RawObject, Result};

const MAX_HTML_BYTES: usize = 2 << 20;
const MAX_DESCRIPTOR_FIELD_BYTES: usize = 2048;

/// An App as its server provides it.
pub(super) struct AppResource {
    pub html: String,
    /// The origins that it declares.
    pub csp: Value,
}

impl AppResource {
    pub(super) async fn read(
        upstream: &Arc<Upstream>,
        descriptor: &ViewDescriptor,
    ) -> Result<Self> {
        check_lengths(descriptor)?;
        let params = RawObject::default().with("uri", &descriptor.resource_uri);
        let result = upstream
            .result_of("resources/read", params, &Caller::default())
            .await?;
        let Some(resource) = Self::from_result(&result.to_value()) else {
            let reason = format!("its resource is not of the type {APP_MIME_TYPE}");
            return Err(not_shown(ErrorKind::Protocol, &reason));
        };
        if resource.html.len() > MAX_HTML_BYTES {
            let reason = format!("it is past the limit of {} MiB", MAX_HTML_BYTES >> 20);
            return Err(not_shown(ErrorKind::LimitExceeded, &reason));
        }
        Ok(resource)
    }

    /// The first content of a `resources/read` result, if that is an App in text or in base64.
    fn from_result(result: &Value) -> Option<Self> {
        let content = &result["contents"][0];
        if content["mimeType"] != APP_MIME_TYPE {
            return None;
        }
        let html = match content["text"].as_str() {
            Some(text) => text.to_owned(),
            None => {
                let bytes = BASE64_STANDARD.decode(content["blob"].as_str()?).ok()?;
                String::from_utf8(bytes).ok()?
            }
        };
        let origins = DeclaredOrigins::of(&content["_meta"]["ui"]["csp"]);
        Some(Self {
            html,
            csp: json!(origins),
        })
    }
}

/// A host stores the descriptor, so the parts that others choose have a limit.
fn check_lengths(descriptor: &ViewDescriptor) -> Result<()> {
    let fields = [
        &descriptor.tool,
        &descriptor.resource_uri,
        &descriptor.tool_call_id,
    ];
    let limit = MAX_DESCRIPTOR_FIELD_BYTES;
    if fields.iter().any(|field| field.len() > limit) {
        let reason = format!("a name in it is past the limit of {limit} bytes");
        return Err(not_shown(ErrorKind::LimitExceeded, &reason));
    }
    Ok(())
}

fn not_shown(kind: ErrorKind, reason: &str) -> Error {
    Error::new(kind, format!("The App is not shown: {reason}."))
}
