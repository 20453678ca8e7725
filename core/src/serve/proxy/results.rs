//! The two changes that the proxy makes to a server's result.

use memchr::memmem;
use serde_json::json;

use super::Proxy;
use super::resource_routes::alias;
use crate::connections::{EnabledServer, Upstream};
use crate::{RawJson, RawObject};

const STRUCTURED_KEY: &str = "\"structuredContent\"";

/// Moves a `structuredContent` that is no object into the text. Before 2026-07-28, clients reject
/// the whole result for it.
pub(super) fn with_structured_object_only(result: RawJson) -> RawJson {
    // Results can be large, so they are parsed only if their text suggests a need.
    if !may_have_structured_non_object(result.as_str()) {
        return result;
    }
    let Some(mut fields) = result.parse::<RawObject>() else {
        return result;
    };
    let value = match fields.remove("structuredContent") {
        Some(value) if !value.as_str().starts_with('{') => value.to_value(),
        _ => return result,
    };
    let mut content: Vec<RawObject> = fields.get("content").unwrap_or_default();
    let is_in_text = content.iter().any(|block| {
        let text = block.get::<String>("text");
        text.is_some_and(|text| serde_json::from_str(&text).ok().as_ref() == Some(&value))
    });
    // Older servers write `null` to say that they have no structured content.
    let is_absent = value.is_null() && !content.is_empty();
    if !is_in_text && !is_absent {
        content.push(RawObject::of(
            &json!({"type": "text", "text": value.to_string()}),
        ));
    }
    RawJson::of(&fields.with("content", &content))
}

fn may_have_structured_non_object(json: &str) -> bool {
    memmem::find_iter(json.as_bytes(), STRUCTURED_KEY).any(|start| {
        let after_key = json[start + STRUCTURED_KEY.len()..].trim_start();
        let value = after_key.strip_prefix(':');
        value.is_some_and(|value| !value.trim_start().starts_with('{'))
    })
}

impl Proxy {
    /// Makes the links in the result of a tool or a prompt lead to the server that gave them.
    pub(super) async fn with_routed_links(&self, upstream: &Upstream, result: RawJson) -> RawJson {
        if memmem::find(result.as_str().as_bytes(), b"\"resource_link\"").is_none() {
            return result;
        }
        // Another server may own a link's URI, though no client has listed its resources yet.
        Box::pin(self.list_unseen_resources(upstream)).await;
        self.rewrite_links(upstream, &result).unwrap_or(result)
    }

    /// `None` if every link can stay as it is.
    fn rewrite_links(&self, upstream: &Upstream, result: &RawJson) -> Option<RawJson> {
        // A server without resources links to what the client fetches itself, or another has.
        upstream.known_catalog()?.capabilities.resources?;
        let servers = self.runtime.server_set();
        let server = servers.get(&upstream.server().name)?;
        let mut fields: RawObject = result.parse()?;
        let mut has_changed = false;
        if let Some(mut content) = fields.get::<Vec<RawObject>>("content") {
            for block in &mut content {
                has_changed |= self.route_link(server, block);
            }
            fields.set("content", &content);
        }
        if let Some(mut messages) = fields.get::<Vec<RawObject>>("messages") {
            for message in &mut messages {
                if let Some(mut block) = message.get("content")
                    && self.route_link(server, &mut block)
                {
                    message.set("content", &block);
                    has_changed = true;
                }
            }
            fields.set("messages", &messages);
        }
        has_changed.then(|| RawJson::of(&fields))
    }

    /// Claims a link's URI for its server, or else gives it an alias. Returns whether it did that.
    fn route_link(&self, server: &EnabledServer, block: &mut RawObject) -> bool {
        if block.get("type") != Some("resource_link") {
            return false;
        }
        let Some(uri) = block.get::<String>("uri") else {
            return false;
        };
        if self.resource_routes.lock().claim(&uri, &server.name) {
            return false;
        }
        block.set("uri", &alias(server, &uri));
        true
    }
}

#[cfg(test)]
#[test]
fn structured_content_that_is_no_object_becomes_text_once() {
    let text = |text: &str| json!([{"type": "text", "text": text}]);
    for (content, structured, expected) in [
        (json!([]), json!([1, 2]), text("[1,2]")),
        (text("[1, 2]"), json!([1, 2]), text("[1, 2]")),
        (text("done"), json!(null), text("done")),
    ] {
        let result = json!({"content": content, "structuredContent": structured});
        let mended = with_structured_object_only(result.into());
        assert_eq!(mended.to_value(), json!({"content": expected}));
    }
    let nested = RawJson::from(json!({"structuredContent": {"structuredContent": 1}}));
    assert_eq!(with_structured_object_only(nested.clone()), nested);
}
