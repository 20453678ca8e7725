//! What is remembered about one synced file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::written::Written;
use crate::base::error::{Error, ErrorKind, Result};
use crate::ports::{Ports, SyncStore};
use crate::projection::Client;
use crate::projection::shell::Shell;

const FORMAT_VERSION: u32 = 1;

/// What the user chose for a file.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Choice {
    /// The registry's location. Several may share a state directory.
    pub registry: String,
    pub groups: Vec<String>,
    pub agent: Option<String>,
    pub via_proxy: bool,
    pub reveal: bool,
    pub project: Option<PathBuf>,
}

impl Choice {
    /// The choice in words, such as "the group work, through the proxy".
    pub(super) fn describe(&self) -> String {
        let mut parts = vec![match &self.groups[..] {
            [] => format!("all servers of {}", self.registry),
            groups => format!("the group {} of {}", groups.join(" and "), self.registry),
        }];
        if let Some(agent) = &self.agent {
            parts.push(format!("for the agent {agent}"));
        }
        if self.via_proxy {
            parts.push("through the proxy".into());
        }
        if self.reveal {
            parts.push("with secrets".into());
        }
        if self.project.is_some() {
            parts.push("as a project's file".into());
        }
        parts.join(", ")
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Record {
    version: u32,
    pub client: Client,
    pub path: PathBuf,
    /// `None` once the user has taken our entries out.
    pub choice: Option<Choice>,
    pub proxy_program: Option<String>,
    /// Whether secrets were ever written to the file.
    pub has_revealed: bool,
    pub shell: Shell,
    /// The digest of each definition whose entry took a connection to make.
    pub live_definitions: BTreeMap<String, String>,
    pub written: Written,
}

impl Record {
    pub(super) fn new(client: Client, path: &Path) -> Self {
        Self {
            version: FORMAT_VERSION,
            client,
            path: path.into(),
            choice: None,
            proxy_program: None,
            has_revealed: false,
            shell: Shell::default(),
            live_definitions: BTreeMap::new(),
            written: Written::default(),
        }
    }

    fn key(&self) -> String {
        format!("{} {}", self.client, self.path.display())
    }
}

/// A record, with the text that the store has of it.
pub(super) struct StoredRecord {
    pub record: Record,
    text: Option<String>,
}

impl StoredRecord {
    pub(super) async fn load_all(ports: &Ports) -> Result<Vec<Record>> {
        let texts = store(ports)?.list().await?;
        let now_ms = ports.clock.now_ms();
        texts.iter().map(|text| parse(text, now_ms)).collect()
    }

    /// The record of a file, which is empty if it was never synced.
    pub(super) async fn load(ports: &Ports, client: Client, path: &Path) -> Result<Self> {
        let mut record = Record::new(client, path);
        let text = store(ports)?.get(&record.key()).await?;
        if let Some(text) = &text {
            record = parse(text, ports.clock.now_ms())?;
        }
        Ok(Self { record, text })
    }

    /// Fails with `Conflict` if another sync has saved this record meanwhile.
    pub(super) async fn save(&mut self, ports: &Ports) -> Result<()> {
        let record = &self.record;
        let mut text = None;
        if record.choice.is_some() || !record.written.is_empty() {
            let json = serde_json::to_string(record).map_err(|cause| {
                Error::invalid_input(format!("This sync cannot be remembered: {cause}."))
            })?;
            text = Some(json);
        }
        if text != self.text {
            store(ports)?
                .replace(&record.key(), self.text.as_deref(), text.as_deref())
                .await?;
            self.text = text;
        }
        Ok(())
    }
}

fn store(ports: &Ports) -> Result<&dyn SyncStore> {
    let store = ports.sync.as_deref();
    store.ok_or_else(|| Error::unsupported("syncing clients"))
}

fn parse(text: &str, now_ms: u64) -> Result<Record> {
    match serde_json::from_str::<Record>(text) {
        Ok(mut record) if record.version == FORMAT_VERSION => {
            record.written.forget_expired(now_ms);
            Ok(record)
        }
        _ => {
            let message = "The record of an earlier sync cannot be read.";
            let hint =
                "It may come from a newer release, and was left as it is. Update openclaw-mcp.";
            Err(Error::new(ErrorKind::Unsupported, message).with_hint(hint))
        }
    }
}
