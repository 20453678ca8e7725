//! The index of public servers: the official MCP Registry, in version 0.1 of its API.
//!
//! Anyone can publish there. So its text is never a reference to a variable, and it chooses
//! neither the program that runs a package nor that program's other packages.

mod entry;
mod package;
mod search;
mod values;
mod wire;

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

pub use search::{IndexMatch, IndexMatches};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;
pub use values::IndexInput;

use self::entry::Launch;
use self::values::Values;
use self::wire::{Published, Status};
use super::NewServer;
use super::write::{check_name_is_free, new_name};
use crate::base::text::{excerpt, printable_line};
use crate::config::Config;
use crate::ports::RegistryAction;
use crate::{Error, ErrorKind, OpenClawMcp, Result};

const BASE_VARIABLE: &str = "OPENCLAW_MCP_INDEX";
const OFFICIAL_BASE: &str = "https://registry.modelcontextprotocol.io";
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_PAGE_BYTES: usize = 8 << 20;
const MAX_RECORD_BYTES: usize = 256 << 10;
const MAX_QUOTED_CHARACTERS: usize = 200;

/// A way in which the index offers a server. The first that a record has is the default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum IndexSource {
    /// A package that `npx` runs.
    Npm,
    /// A package that `uvx` runs.
    Pypi,
    /// An image that `docker` runs.
    Oci,
    /// A URL.
    Remote,
}

impl fmt::Display for IndexSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Takes any letter case.
impl FromStr for IndexSource {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::deserialize(Value::from(text.trim().to_ascii_lowercase()))
            .map_err(|_| Error::invalid_input("The source must be npm, pypi, oci or remote."))
    }
}

/// One version of a server in the index, with one way to run it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IndexRecord {
    /// What the index says about it.
    pub about: IndexMatch,
    /// The way that was chosen.
    pub source: IndexSource,
    launch: Launch,
}

impl IndexRecord {
    /// The required values that are not among the given ones.
    pub fn missing_values(&self, given: &HashMap<String, String>) -> Vec<IndexInput> {
        let mut values = Values::new(given);
        self.launch.entry(&mut values);
        values.missing
    }
}

/// The index's text for a message or a table: short, and on one line.
fn quote(text: &str) -> String {
    printable_line(&excerpt(text.trim(), MAX_QUOTED_CHARACTERS)).into_owned()
}

impl OpenClawMcp {
    /// The record of `ID` at its latest version, or of `ID@VERSION`. Nothing is run or saved.
    pub async fn index_record(&self, id: &str, source: Option<IndexSource>) -> Result<IndexRecord> {
        let config = self.config().await?;
        let (id, version) = id.trim().split_once('@').unwrap_or((id.trim(), "latest"));
        let search_hint = || self.ports.hint(RegistryAction::SearchIndex);
        if !wire::is_id(id) || !version.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            let message =
                "An id in the index has the form com.example/server, with or without @VERSION.";
            return Err(Error::invalid_input(message).with_hint(search_hint()));
        }
        let url = index_url(&config, &[id, "versions", version])?;
        let published = match fetch(&config, &url, MAX_RECORD_BYTES).await {
            Ok(document) => Published::read(document).ok_or_else(|| unreadable(&url))?,
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let message = format!("The index has no {id} at the version {}.", quote(version));
                return Err(Error::new(ErrorKind::NotFound, message).with_hint(search_hint()));
            }
            Err(error) => return Err(error),
        };
        let server = &published.server;
        if server.name != id || (version != "latest" && server.version != version) {
            let message = format!("The index answered with another record than that of {id}.");
            return Err(Error::new(ErrorKind::Protocol, message));
        }
        if published.status() == Status::Deleted {
            let message =
                format!("{id} was deleted from the index, as is done with malware and spam.");
            return Err(Error::new(ErrorKind::Forbidden, message));
        }
        let launch = Launch::choose(server, source)?;
        Ok(IndexRecord {
            about: IndexMatch::of(&published),
            source: launch.source(),
            launch,
        })
    }

    /// The entry for a record, to show and then to give to [`Self::add_servers`].
    ///
    /// `given` holds the values by the names of [`IndexInput`]. Fails if a required one is missing.
    pub async fn server_from_index(
        &self,
        name: &str,
        record: &IndexRecord,
        given: &HashMap<String, String>,
    ) -> Result<NewServer> {
        let config = self.config().await?;
        let name = new_name(name)?;
        check_name_is_free(&config, name)?;
        let mut values = Values::new(given).for_server(name, &config.variables);
        let definition = record.launch.entry(&mut values);
        if !values.missing.is_empty() {
            let inputs: Vec<String> = values.missing.iter().map(IndexInput::label).collect();
            let message = format!(
                "{} needs a value for {}.",
                record.about.id,
                inputs.join(", ")
            );
            let hint = self.ports.hint(RegistryAction::GiveValues);
            return Err(Error::invalid_input(message).with_hint(hint));
        }
        if let Some(fault) = values.fault {
            return Err(fault);
        }
        let mut server = NewServer::new(name, definition);
        server.notes = values.notes;
        server.secrets = values.secrets;
        if record.about.deprecated {
            server
                .notes
                .push("Its publisher has marked it as deprecated.".into());
        }
        Ok(server)
    }
}

/// The URL of `/v0.1/servers`, and below it of these segments.
fn index_url(config: &Config, segments: &[&str]) -> Result<Url> {
    // No `.env` file has a say, since the index decides what is run.
    let named = config.variables.of_process(BASE_VARIABLE);
    let invalid = || {
        let message = format!("{BASE_VARIABLE} is not an http:// or https:// URL.");
        Error::new(ErrorKind::InvalidConfig, message)
    };
    let mut url = Url::parse(named.as_deref().unwrap_or(OFFICIAL_BASE)).map_err(|_| invalid())?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(invalid());
    }
    let base_path = url.path().trim_end_matches('/').trim_end_matches("/v0.1");
    url.set_path(&format!("{base_path}/v0.1/servers"));
    url.path_segments_mut()
        .map_err(|()| invalid())?
        .extend(segments);
    Ok(url)
}

/// The JSON document at the URL. The status 404 fails with `NotFound`.
async fn fetch(config: &Config, url: &Url, max_bytes: usize) -> Result<Value> {
    let ports = &config.ports;
    let client = ports
        .index
        .as_deref()
        .ok_or_else(|| Error::unsupported("the index"))?;
    let origin = url.origin().ascii_serialization();
    let network = config.variables.network.settings();
    let request = client.get(url.as_str(), &network, max_bytes);
    let Some(outcome) = ports.clock.timeout(REQUEST_TIMEOUT, request).await else {
        let seconds = REQUEST_TIMEOUT.as_secs();
        let message = format!("The index at {origin} did not answer within {seconds} s.");
        return Err(Error::new(ErrorKind::Timeout, message).with_hint("Try again later."));
    };
    let reply = outcome.map_err(|error| {
        error.map_message(|cause| format!("The index at {origin} cannot be read. {cause}"))
    })?;
    let document = serde_json::from_str::<Value>(reply.body.trim_start_matches('\u{feff}'));
    if reply.status == 200 {
        return document.map_err(|_| unreadable(url));
    }

    let mut message = format!(
        "The index at {origin} answered with HTTP status {}.",
        reply.status
    );
    let document = document.unwrap_or_default();
    if let Some(reason) = document["error"].as_str().or(document["detail"].as_str()) {
        message += &format!(" It says: {}", quote(reason));
    }
    Err(match reply.status {
        404 => Error::new(ErrorKind::NotFound, message).with_hint(check_base_hint()),
        408 | 429 | 500.. => {
            Error::new(ErrorKind::Unavailable, message).with_hint("Try again later.")
        }
        _ => Error::new(ErrorKind::Protocol, message).with_hint(check_base_hint()),
    })
}

fn unreadable(url: &Url) -> Error {
    let origin = url.origin().ascii_serialization();
    let message = format!("The answer from {origin} is not that of an index of MCP servers.");
    Error::new(ErrorKind::Protocol, message).with_hint(check_base_hint())
}

fn check_base_hint() -> String {
    format!("If {BASE_VARIABLE} is set, check that it is the base URL of an index.")
}

#[cfg(test)]
mod tests;
