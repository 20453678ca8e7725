//! Tells the user which transport to save, when a server spoke another one than its entry states.

use super::{Finding, Severity};
use crate::connections::Upstream;
use crate::ports::HttpFlavor;

/// The finding for a server that has been probed, if its entry would not work in OpenClaw.
pub(super) fn advice(upstream: &Upstream) -> Option<Finding> {
    let stated = upstream.server().http()?.flavor;
    let spoken = upstream.known_catalog()?.http_flavor?;
    let (finding, transport) = match (stated, spoken) {
        (HttpFlavor::Streamable, HttpFlavor::Sse) => {
            let message = "It speaks only SSE, and OpenClaw tries only streamable HTTP for it.";
            (Finding::new(Severity::Warning, message), "sse")
        }
        (HttpFlavor::Unstated, HttpFlavor::Streamable) => {
            let message = "It speaks streamable HTTP, and OpenClaw takes a bare url for SSE.";
            (Finding::new(Severity::Info, message), "streamable-http")
        }
        _ => return None,
    };
    Some(finding.with_hint(format!("Save \"transport\": \"{transport}\" in its entry.")))
}

#[cfg(test)]
#[tokio::test]
async fn doctor_names_the_transport_to_save_only_if_the_entry_misleads() {
    use serde_json::json;

    use crate::testing::{World, options};

    const URL: &str = "https://server.example/mcp";
    for (stated, spoken, expected) in [
        (Some("streamable-http"), HttpFlavor::Sse, Some("sse")),
        (None, HttpFlavor::Streamable, Some("streamable-http")),
        (Some("streamable-http"), HttpFlavor::Streamable, None),
        (None, HttpFlavor::Sse, None),
    ] {
        let mut entry = json!({"url": URL});
        if let Some(stated) = stated {
            entry["transport"] = stated.into();
        }
        let world = World::with_servers(json!({"s": entry}));
        world.servers.add(URL, &[]).lock().http_flavor = Some(spoken);
        let probing = options(json!({"probe": true}));
        let report = world.mcp().doctor(&probing).await.unwrap();
        let issues = report.servers[0].issues.iter();
        let hints: Vec<String> = issues.filter_map(|issue| issue.hint.clone()).collect();
        let expected = expected.map(|name| format!("Save \"transport\": \"{name}\" in its entry."));
        assert!(report.ok);
        assert_eq!(hints, Vec::from_iter(expected));
    }
}
