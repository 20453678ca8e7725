//! Reads an App from its server's `ui://` resource.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::ViewDescriptor;
use super::csp::DeclaredOrigins;
use crate::connections::{APP_MIME_TYPE, Caller, Upstream};
use crate::mcp::{ListKind, method};
use crate::{Error, ErrorKind, RawJson, RawObject, Result};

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
            .result_of(method::READ_RESOURCE, params, &Caller::default())
            .await?;
        let result = result.to_value();
        let content = &result["contents"][0];
        let Some(html) = html_of(content) else {
            let reason = format!("its resource is not of the type {APP_MIME_TYPE}");
            return Err(not_shown(ErrorKind::Protocol, &reason));
        };
        if html.len() > MAX_HTML_BYTES {
            let reason = format!("it is past the limit of {} MiB", MAX_HTML_BYTES >> 20);
            return Err(not_shown(ErrorKind::LimitExceeded, &reason));
        }
        let metadata = match ui_metadata(content) {
            Some(own) => own,
            None => listed_ui_metadata(upstream, &descriptor.resource_uri).await,
        };
        Ok(Self {
            html,
            csp: json!(DeclaredOrigins::of(&metadata["csp"])),
        })
    }
}

/// The App in one content of a `resources/read` result, which holds it as text or in base64.
fn html_of(content: &Value) -> Option<String> {
    if content["mimeType"] != APP_MIME_TYPE {
        return None;
    }
    if let Some(text) = content["text"].as_str() {
        return Some(text.into());
    }
    let bytes = BASE64_STANDARD.decode(content["blob"].as_str()?).ok()?;
    String::from_utf8(bytes).ok()
}

fn ui_metadata(resource: &Value) -> Option<Value> {
    let metadata = &resource["_meta"]["ui"];
    metadata.is_object().then(|| metadata.clone())
}

/// The `_meta.ui` of the resource's entry in `resources/list`. Null declares no origin.
async fn listed_ui_metadata(upstream: &Arc<Upstream>, uri: &str) -> Value {
    let listed = match upstream.list(ListKind::RESOURCES).await {
        Ok(listed) => listed,
        Err(error) => {
            tracing::warn!(%error, "an App gets no origins, as its resource cannot be listed");
            return Value::Null;
        }
    };
    let mut entries = listed.iter().map(RawJson::to_value);
    let entry = entries.find(|entry| entry["uri"] == uri);
    entry.as_ref().and_then(ui_metadata).unwrap_or_default()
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
