//! Tells a client's model which servers there are, and passes on their instructions.

use std::time::Duration;

use super::{Proxy, ServedClient};
use crate::base::text::excerpt;
use crate::connections::{EnabledServer, ServerCatalog};

const ON_DEMAND_INSTRUCTIONS: &str = "Many more tools are available than are listed. \
    Find one with search_tools, read its schema with describe_tool, and run it with call_tool.";
/// How long a handshake waits for servers that are starting.
const STARTUP_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_BYTES: usize = 16 << 10;
/// The part of [`MAX_BYTES`] that the list of servers may take.
const MAX_OVERVIEW_BYTES: usize = 6 << 10;
/// With less room than this for each, the servers that come last are left out.
const MIN_BYTES_PER_SERVER: usize = 256;
const MAX_PURPOSE_CHARACTERS: usize = 160;
const SAMPLE_TOOLS: usize = 5;

impl Proxy {
    /// Starts the servers whose catalogs are not stored, and gives the instructions for a client's handshake.
    pub(super) async fn instructions(&self, client: &ServedClient) -> Option<String> {
        if !client.is_stateless {
            self.is_client_ready.send_replace(false);
        }
        let wait = STARTUP_TIMEOUT.min(self.wait());
        self.runtime.load_catalogs_within(Some(wait)).await;

        let mut sections = Vec::new();
        if self.options.on_demand {
            sections.push(ON_DEMAND_INSTRUCTIONS.to_owned());
            sections.push(format!("The servers:\n{}", self.server_overview()));
        }
        let used: usize = sections.iter().map(|section| section.len() + 2).sum();
        sections.extend(fit(self.server_instructions(), MAX_BYTES - used));
        (!sections.is_empty()).then(|| sections.join("\n\n"))
    }

    /// A line for each server, with what it is for.
    pub(super) fn server_overview(&self) -> String {
        let servers = self.runtime.server_set();
        let count = servers.iter().count();
        let mut lines = Vec::new();
        let mut bytes = 0;
        for server in servers.iter() {
            let line = overview_line(server);
            bytes += line.len() + 1;
            if bytes > MAX_OVERVIEW_BYTES {
                lines.push(format!("- and {} more", count - lines.len()));
                break;
            }
            lines.push(line);
        }
        lines.join("\n")
    }

    fn server_instructions(&self) -> Vec<String> {
        let mut sections = Vec::new();
        for server in self.runtime.server_set().iter() {
            let Some(catalog) = server.known_catalog() else {
                continue;
            };
            let text = catalog
                .greeting
                .instructions
                .as_deref()
                .unwrap_or("")
                .trim();
            if text.is_empty() {
                continue;
            }
            if self.options.no_prefix {
                sections.push(text.to_owned());
            } else {
                let name = &server.safe_name;
                sections.push(format!("## {name} (its tools start with {name}__)\n{text}"));
            }
        }
        sections
    }
}

fn overview_line(server: &EnabledServer) -> String {
    let name = &server.safe_name;
    match (&server.upstream, server.known_catalog()) {
        (Ok(upstream), Some(catalog)) => {
            let definition = upstream.server();
            let offered = catalog.tools.iter().filter(|tool| tool.is_for_models);
            let tools: Vec<&str> = offered
                .map(|tool| tool.name.as_str())
                .filter(|tool| definition.allows_tool(tool))
                .collect();
            let purpose = purpose(&catalog, &tools);
            let words: Vec<&str> = purpose.split_whitespace().collect();
            let purpose = excerpt(&words.join(" "), MAX_PURPOSE_CHARACTERS);
            format!("- {name} (tools: {}): {purpose}", tools.len())
        }
        _ => format!("- {name}: not connected yet"),
    }
}

/// What the server says that it is, or else the names of some of its tools.
fn purpose(catalog: &ServerCatalog, tools: &[&str]) -> String {
    match catalog.greeting.server_info["description"].as_str() {
        Some(description) if !description.trim().is_empty() => description.into(),
        _ => tools[..tools.len().min(SAMPLE_TOOLS)].join(", "),
    }
}

/// Cuts the longest texts, so that all fit in `max_bytes` with a blank line after each.
fn fit(mut texts: Vec<String>, max_bytes: usize) -> Vec<String> {
    const CUT_MARK: &str = "…";
    const SEPARATOR_BYTES: usize = 2;
    texts.truncate(max_bytes / MIN_BYTES_PER_SERVER);
    let mut shortest_first: Vec<&mut String> = texts.iter_mut().collect();
    shortest_first.sort_by_key(|text| text.len());
    let mut remaining_bytes = max_bytes;
    let mut remaining_texts = shortest_first.len();
    for text in shortest_first {
        let share = remaining_bytes / remaining_texts - SEPARATOR_BYTES;
        if text.len() > share {
            let mut end = share - CUT_MARK.len();
            while !text.is_char_boundary(end) {
                end -= 1;
            }
            text.replace_range(end.., CUT_MARK);
        }
        remaining_bytes -= text.len() + SEPARATOR_BYTES;
        remaining_texts -= 1;
    }
    texts
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;

    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn texts_fit_and_short_ones_stay_whole(lengths in vec(0..3000_usize, 0..80)) {
            let texts: Vec<String> = lengths.iter().map(|length| "é".repeat(*length)).collect();
            let fitted = fit(texts.clone(), MAX_BYTES);
            assert!(fitted.join("\n\n").len() <= MAX_BYTES);
            for (text, fitted) in texts.iter().zip(&fitted) {
                assert!(text == fitted || text.len() + 2 > MIN_BYTES_PER_SERVER);
            }
        }
    }
}
