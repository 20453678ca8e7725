//! The text under which one list is stored.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::LiveConnection;
use crate::RawJson;
use crate::connections::ServerCatalog;
use crate::connections::server_catalog::WholeList;
use crate::definition::{ResolvedServer, Transport};
use crate::mcp::ListKind;
use crate::ports::{Greeting, HttpFlavor};

/// A list in any other version counts as not stored.
const FORMAT_VERSION: u32 = 1;

/// The items are as the server sent them, so that a newer release mends them by its own rules.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListContent<'a> {
    version: u32,
    pub ttl_ms: Option<u64>,
    /// Only the list of tools has it.
    handshake: Option<Handshake>,
    items: Cow<'a, [RawJson]>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Handshake {
    protocol_version: String,
    capabilities: Value,
    server_info: Value,
    instructions: Option<String>,
    mirrors_arguments: bool,
    transport: Transport,
}

impl Handshake {
    fn of(connection: &LiveConnection) -> Self {
        let greeting = connection.greeting().clone();
        Self {
            protocol_version: greeting.protocol_version,
            capabilities: greeting.capabilities,
            server_info: greeting.server_info,
            instructions: greeting.instructions,
            mirrors_arguments: greeting.mirrors_arguments,
            transport: match connection.http_flavor() {
                None => Transport::Stdio,
                Some(HttpFlavor::Streamable) => Transport::StreamableHttp,
                Some(HttpFlavor::Sse | HttpFlavor::Unstated) => Transport::Sse,
            },
        }
    }
}

impl<'a> ListContent<'a> {
    pub(super) fn new(connection: &LiveConnection, kind: ListKind, list: &'a WholeList) -> Self {
        Self {
            version: FORMAT_VERSION,
            ttl_ms: list.ttl_ms,
            handshake: (kind == ListKind::TOOLS).then(|| Handshake::of(connection)),
            items: Cow::Borrowed(&list.items),
        }
    }

    /// `None` for a text that is damaged, or from another release.
    pub(super) fn parse(json: &str) -> Option<Self> {
        let content: Self = serde_json::from_str(json).ok()?;
        (content.version == FORMAT_VERSION).then_some(content)
    }

    pub(super) fn to_json(&self) -> String {
        RawJson::of(self).as_str().to_owned()
    }

    pub(super) fn into_list(self) -> WholeList {
        WholeList {
            items: self.items.into_owned(),
            ttl_ms: self.ttl_ms,
        }
    }

    /// `None` unless it is a list of tools.
    pub(super) fn into_catalog(mut self, server: &ResolvedServer) -> Option<ServerCatalog> {
        let handshake = self.handshake.take()?;
        let greeting = Greeting {
            protocol_version: handshake.protocol_version,
            capabilities: handshake.capabilities,
            server_info: handshake.server_info,
            instructions: handshake.instructions,
            mirrors_arguments: handshake.mirrors_arguments,
        };
        let http_flavor = match handshake.transport {
            Transport::Stdio => None,
            Transport::StreamableHttp => Some(HttpFlavor::Streamable),
            Transport::Sse => Some(HttpFlavor::Sse),
        };
        let tools = self.into_list();
        Some(ServerCatalog::new(greeting, http_flavor, &tools, server))
    }
}

#[cfg(test)]
#[test]
fn a_damaged_list_or_one_from_another_release_is_not_used() {
    let stored = r#"{"version": 1, "ttlMs": 5000, "handshake": null, "items": [{"n": 1.10}]}"#;
    let list = ListContent::parse(stored).unwrap().into_list();
    assert_eq!(list.items[0].as_str(), r#"{"n": 1.10}"#);
    assert_eq!(list.ttl_ms, Some(5000));
    assert!(ListContent::parse(&stored.replacen('1', "2", 1)).is_none());
    for length in 0..stored.len() {
        assert!(ListContent::parse(&stored[..length]).is_none());
    }
}
