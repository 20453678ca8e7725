//! Makes the Gateway apply the saved `mcp` section.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::session::{ADMIN, READ};
use super::shown_config::{Likeness, likeness};
use super::{BridgeOptions, Session, wire};
use crate::base::network;
use crate::base::text::excerpt;
use crate::base::tolerant::{items, or_default};
use crate::config::Config;
use crate::handle::OpenClawMcp;
use crate::ports::GatewayEndpoint;
use crate::{Error, ErrorKind, JsonObject, Result};

const RELOAD_TIMEOUT: Duration = Duration::from_secs(20);
/// A Gateway answers from a cache until its watcher has seen the file change, which takes less.
const WATCHER_DELAY: Duration = Duration::from_secs(2);
const RELOAD_POLL_INTERVAL: Duration = Duration::from_millis(400);
const MAX_WARNING_CHARACTERS: usize = 400;

/// Which Gateway gets the saved servers, and which of its own it loses.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PublishOptions {
    /// The Gateway and its secret.
    pub gateway: BridgeOptions,
    /// The servers that were removed here.
    /// A Gateway with a config of its own loses these, and keeps any other.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub removed: Vec<String>,
}

/// What the Gateway did with the saved servers.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Publication {
    /// A sentence or two for the user.
    pub message: String,
    /// What the Gateway says is wrong with the servers, such as a variable that it lacks.
    pub warnings: Vec<String>,
}

/// The result of `config.get`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct GatewayConfig {
    /// The file that the Gateway reads.
    #[serde(deserialize_with = "or_default")]
    path: String,
    /// The revision that a patch has to name.
    hash: Value,
    #[serde(deserialize_with = "or_default")]
    valid: Option<bool>,
    #[serde(deserialize_with = "items")]
    issues: Vec<ConfigFault>,
    #[serde(deserialize_with = "items")]
    warnings: Vec<ConfigFault>,
    /// The file as it is written, with its secrets masked.
    parsed: Value,
    /// The same with its includes and variables filled in.
    #[serde(deserialize_with = "or_default")]
    source_config: SourceConfig,
    /// The revision of the file.
    config_revision_hash: Value,
    /// The revision that the Gateway runs with.
    applied_config_hash: Value,
}

#[derive(Deserialize)]
struct ConfigFault {
    path: String,
    #[serde(default, deserialize_with = "or_default")]
    message: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SourceConfig {
    #[serde(deserialize_with = "or_default")]
    mcp: JsonObject,
}

impl GatewayConfig {
    async fn get(session: &Session) -> Result<Self> {
        Ok(wire::read(&session.request("config.get", json!({})).await?))
    }

    fn likeness_to(&self, ours: &Config) -> Likeness {
        likeness(ours.section(), &self.parsed, &self.source_config.mcp)
    }

    /// What the Gateway warns of in the `mcp` section.
    fn section_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for ConfigFault { path, message } in &self.warnings {
            if path.starts_with("mcp.") {
                warnings.push(excerpt(
                    &format!("{path}: {message}"),
                    MAX_WARNING_CHARACTERS,
                ));
            }
        }
        warnings
    }

    fn servers(&self) -> JsonObject {
        match self.source_config.mcp.get("servers") {
            Some(Value::Object(servers)) => servers.clone(),
            _ => JsonObject::new(),
        }
    }
}

/// The change that makes a Gateway's own config match the saved one.
struct Patch {
    /// A JSON merge patch for the `mcp` section.
    section: Value,
    /// The Gateway shortens or deletes a list only if its path is named.
    replaced_lists: Vec<String>,
    /// The servers that only the Gateway has, and keeps.
    kept_servers: Vec<String>,
    /// The other settings of `mcp` that only the Gateway has, and keeps.
    kept_settings: Vec<String>,
}

impl Patch {
    fn new(theirs: &GatewayConfig, ours: &Config, removed: &[String]) -> Self {
        let mut wanted = ours.section().clone();
        wanted.insert("servers".into(), ours.servers().clone().into());

        let mut kept_servers = Vec::new();
        let mut replaced_servers = JsonObject::new();
        for (name, server) in theirs.servers() {
            if ours.servers().contains_key(&name) || removed.contains(&name) {
                replaced_servers.insert(name, server);
            } else {
                kept_servers.push(name);
            }
        }
        kept_servers.sort();

        let mut kept_settings = Vec::new();
        let mut replaced = JsonObject::new();
        replaced.insert("servers".into(), replaced_servers.into());
        for (key, value) in &theirs.source_config.mcp {
            if !wanted.contains_key(key) {
                kept_settings.push(key.clone());
            } else if key != "servers" {
                replaced.insert(key.clone(), value.clone());
            }
        }

        let mut replaced_lists = Vec::new();
        let section = merge_patch("mcp", &replaced.into(), &wanted.into(), &mut replaced_lists);
        Self {
            section,
            replaced_lists,
            kept_servers,
            kept_settings,
        }
    }

    fn describe(&self, url: &str) -> String {
        let mut message =
            format!("The Gateway at {url} has a config of its own, which was patched to match.");
        if !self.kept_servers.is_empty() {
            let names = self.kept_servers.join(", ");
            message += &format!(" It keeps servers of its own: {names}.");
        }
        if !self.kept_settings.is_empty() {
            let names = self.kept_settings.join(", ");
            message += &format!(" It keeps settings of its own: {names}.");
        }
        message
    }
}

/// The merge patch that turns `theirs` into `ours`.
/// The path of each list in `theirs` is added to `lists`.
fn merge_patch(path: &str, theirs: &Value, ours: &Value, lists: &mut Vec<String>) -> Value {
    if theirs.is_array() {
        lists.push(path.into());
    }
    let mut patch = ours.clone();
    if let Some(their_fields) = theirs.as_object() {
        for (key, their_field) in their_fields {
            // A field that only they have is patched with null, which deletes it.
            let our_field = ours.get(key).unwrap_or(&Value::Null);
            let field = merge_patch(&format!("{path}.{key}"), their_field, our_field, lists);
            if let Some(fields) = patch.as_object_mut() {
                fields.insert(key.clone(), field);
            }
        }
    }
    patch
}

impl OpenClawMcp {
    /// Makes a Gateway use the saved servers.
    ///
    /// A Gateway that reads this same file is only asked whether it has applied it, since its own
    /// writer would strip the comments. Any other Gateway is patched, which needs the admin scope.
    /// Of its servers that are not saved here, it loses only those in `removed`.
    pub async fn publish(
        &self,
        gateway: &BridgeOptions,
        removed: &[String],
    ) -> Result<Publication> {
        let config = self.config().await?;
        let mut endpoint = self.gateway_endpoint(gateway, vec![READ]).await?;
        let url = endpoint.shown_url();
        let session = self.open_session(&endpoint).await?;
        let theirs = GatewayConfig::get(&session).await?;
        if self.reads_same_file(&endpoint, &theirs, &config).await {
            return self.confirm_reload(&session, &config, &url).await;
        }

        let patch = Patch::new(&theirs, &config, removed);
        let params = json!({
            "raw": json!({"mcp": patch.section}).to_string(),
            "baseHash": theirs.hash,
            "replacePaths": patch.replaced_lists,
        });
        endpoint.scopes = vec![READ, ADMIN];
        let admin = self.open_session(&endpoint).await?;
        admin.request("config.patch", params).await?;
        let warnings = match GatewayConfig::get(&session).await {
            Ok(patched) => patched.section_warnings(),
            Err(error) => vec![format!("It could not be asked for its warnings. {error}")],
        };
        let message = patch.describe(&url);
        Ok(Publication { message, warnings })
    }

    /// Waits until a Gateway that reads our file runs with it, and says what it has shown.
    async fn confirm_reload(
        &self,
        session: &Session,
        ours: &Config,
        url: &str,
    ) -> Result<Publication> {
        let mut theirs = self.await_reload(session, ours).await?;
        if theirs.likeness_to(ours) == Likeness::SameButForHiddenValues {
            self.ports.clock.sleep(WATCHER_DELAY).await;
            theirs = self.await_reload(session, ours).await?;
        }
        let warnings = theirs.section_warnings();
        let mut message = if warnings.is_empty() {
            format!("The Gateway at {url} reads this file, and has applied it.")
        } else {
            format!("The Gateway at {url} reads this file, and cannot use all of it.")
        };
        if theirs.likeness_to(ours) == Likeness::SameButForHiddenValues {
            message += " It does not show its secrets, so those were not compared.";
        }
        Ok(Publication { message, warnings })
    }

    async fn open_session(&self, endpoint: &GatewayEndpoint) -> Result<Session> {
        let opened = Session::open(&self.ports, endpoint).await;
        opened.map_err(|failure| failure.error)
    }

    async fn reads_same_file(
        &self,
        endpoint: &GatewayEndpoint,
        theirs: &GatewayConfig,
        ours: &Config,
    ) -> bool {
        let url = Url::parse(endpoint.url.expose());
        let is_on_this_machine = url.is_ok_and(|url| network::is_loopback(&url));
        let their_file = Path::new(&theirs.path);
        let our_file = Path::new(&ours.snapshot.location);
        is_on_this_machine && self.ports.host.is_same_file(their_file, our_file).await
    }

    async fn await_reload(&self, session: &Session, ours: &Config) -> Result<GatewayConfig> {
        let polling = async {
            loop {
                let theirs = GatewayConfig::get(session).await?;
                if has_applied(&theirs, ours)? {
                    return Ok(theirs);
                }
                self.ports.clock.sleep(RELOAD_POLL_INTERVAL).await;
            }
        };
        match self.ports.clock.timeout(RELOAD_TIMEOUT, polling).await {
            Some(outcome) => outcome,
            None => Err(Error::new(
                ErrorKind::Timeout,
                "The Gateway reads this file, and has not applied it within 20 s.",
            )
            .with_hint("If gateway.reload is off, run `openclaw gateway restart`.")),
        }
    }
}

/// Whether the Gateway runs with the file as it is saved. Fails if the Gateway rejects the file.
fn has_applied(theirs: &GatewayConfig, ours: &Config) -> Result<bool> {
    if theirs.valid == Some(false) {
        let paths: Vec<&str> = theirs.issues.iter().map(|issue| &*issue.path).collect();
        let message = format!("The Gateway rejects the file, at {}.", paths.join(", "));
        let error = Error::new(ErrorKind::InvalidConfig, message);
        return Err(error.with_hint("`openclaw doctor` says why."));
    }
    let has_read_file = theirs.likeness_to(ours) != Likeness::Different;
    Ok(has_read_file && theirs.applied_config_hash == theirs.config_revision_hash)
}
