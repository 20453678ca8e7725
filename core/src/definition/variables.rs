//! The values behind `${NAME}`, from every source that OpenClaw reads.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::dotenv;
use super::template::{Piece, pieces};
use super::unsafe_variables::{is_unsafe_for_servers, is_unsafe_from_working_directory};
use crate::ports::{Host, Locations, PathKind};
use crate::{JsonObject, Result};

pub(crate) const MAX_DOTENV_BYTES: u64 = 1 << 20;

/// The `.env` file that OpenClaw trusts.
pub(crate) fn state_dotenv(locations: &Locations) -> PathBuf {
    locations.state_dir.join(".env")
}

/// The process's variables, then those of `./.env`, `<state>/.env`, `gateway.env` and the config's `env`.
#[derive(Default)]
pub(crate) struct Variables {
    host: Option<Arc<dyn Host>>,
    stored: HashMap<String, String>,
}

impl Variables {
    pub(crate) async fn load(host: Arc<dyn Host>, document: &JsonObject) -> Result<Self> {
        let locations = host.locations();
        // A project's own file may be in any state; only OpenClaw's has to be readable.
        let mut project = read_dotenv(&*host, &locations.working_dir.join(".env"))
            .await
            .unwrap_or_default();
        project.retain(|(name, _)| !is_unsafe_from_working_directory(name));
        let mut sources = vec![
            project,
            read_dotenv(&*host, &state_dotenv(locations)).await?,
        ];
        if locations.state_dir == locations.home.join(".openclaw") {
            sources.push(
                read_dotenv(&*host, &locations.home.join(".config/openclaw/gateway.env")).await?,
            );
        }
        sources.push(configured(document));
        // Within a source the last assignment counts, and among sources the first.
        let stored = sources.into_iter().rev().flatten().collect();
        Ok(Self {
            host: Some(host),
            stored,
        })
    }

    /// Whether every variable has the same value in both.
    pub(crate) fn equals(&self, other: &Self) -> bool {
        self.stored == other.stored
    }

    /// The value in this process's own environment, which a child would inherit.
    pub(crate) fn of_process(&self, name: &str) -> Option<String> {
        self.host
            .as_ref()?
            .variable(name)
            .filter(|value| !value.is_empty())
    }

    pub(crate) fn is_only_stored(&self, name: &str) -> bool {
        self.of_process(name).is_none() && self.get(name).is_some()
    }

    /// The value, unless it is unset or empty.
    pub(crate) fn get(&self, name: &str) -> Option<String> {
        self.host
            .as_ref()?
            .variable(name)
            .or_else(|| self.stored.get(name).cloned())
            .filter(|value| !value.is_empty())
    }

    /// The text with its references replaced. One to an unset variable stays as written.
    pub(crate) fn expand(&self, text: &str) -> String {
        let expand = |piece| match piece {
            Piece::Literal(text) | Piece::Foreign(text) => text.to_owned(),
            Piece::Reference(name) => self.get(name).unwrap_or_else(|| format!("${{{name}}}")),
        };
        pieces(text).into_iter().map(expand).collect()
    }

    /// Expands every string in the value.
    pub(crate) fn expand_within(&self, value: &mut Value) {
        match value {
            Value::String(text) if text.contains("${") => *text = self.expand(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.expand_within(item)),
            Value::Object(fields) => fields
                .values_mut()
                .for_each(|field| self.expand_within(field)),
            _ => {}
        }
    }
}

async fn read_dotenv(host: &dyn Host, path: &Path) -> Result<Vec<(String, String)>> {
    // Python users often name a virtual environment `.env`.
    if host.path_kind(path).await != PathKind::File {
        return Ok(Vec::new());
    }
    Ok(dotenv::parse(
        &host
            .read_text(path, MAX_DOTENV_BYTES)
            .await?
            .unwrap_or_default(),
    ))
}

fn configured(document: &JsonObject) -> Vec<(String, String)> {
    let env = document.get("env");
    let blocks = [env.and_then(|env| env.get("vars")), env];
    let fields = blocks
        .into_iter()
        .flatten()
        .filter_map(Value::as_object)
        .flatten();
    fields
        .filter_map(|(name, value)| Some((name.trim(), value.as_str()?)))
        .filter(|(name, value)| {
            !is_unsafe_for_servers(name) && !value.trim().is_empty() && !value.contains("${")
        })
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{FakeHost, object};

    #[tokio::test]
    async fn the_first_source_wins() {
        let host = Arc::new(FakeHost::default());
        host.set_variable("A", "process");
        host.set_variable("BLANK", "");
        host.set_file(
            "/project/.env",
            "A=x\nB=early\nB=project\nOPENCLAW_GATEWAY_URL=x\nAPI_BASE_URL=x",
        );
        host.set_file(
            "/home/user/.openclaw/.env",
            "B=x\nC=state\nBLANK=x\nOPENCLAW_GATEWAY_TOKEN=trusted",
        );
        let document = object(json!({"env": {"vars": {"C": "x", "D": "config"}}}));
        let variables = Variables::load(host, &document).await.unwrap();
        assert_eq!(
            variables.expand("${A} ${B} ${C} ${D} ${OPENCLAW_GATEWAY_TOKEN}"),
            "process project state config trusted"
        );
        let unset = "${BLANK} ${OPENCLAW_GATEWAY_URL} ${API_BASE_URL}";
        assert_eq!(variables.expand(unset), unset);
    }
}
