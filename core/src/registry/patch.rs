//! Changes single settings of a definition, and keeps the keys that a change does not name.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::pairs::Pairs;
use crate::base::error::{Error, Result};
use crate::base::json::JsonObject;
use crate::base::text::{collation_key, non_blank};
use crate::definition::{ApprovalMode, ServerDefinition, Sharing, milliseconds};

/// What `configure` changes. It clears first and sets afterwards; blank text counts as not given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct ServerPatch {
    /// Whether the server is offered to agents.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub enabled: Option<bool>,
    /// Replaces the patterns of the tools to offer, unless it is empty.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub include: Vec<String>,
    /// Replaces the patterns of the tools to hide, unless it is empty.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub exclude: Vec<String>,
    /// Removes the tool filter. As in OpenClaw, it wins over `include` and `exclude`.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub clear_tools: bool,
    /// How long a request may take.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub timeout_seconds: Option<f64>,
    /// How long connecting may take.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub connect_timeout_seconds: Option<f64>,
    /// Returns both timeouts to their defaults.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub clear_timeouts: bool,
    /// Whether the server's tools may be called side by side.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub parallel: Option<bool>,
    /// When Codex asks before it runs the server's tools.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub approval: Option<ApprovalMode>,
    /// Makes the server use OAuth.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub oauth: bool,
    /// The scopes to ask for, separated by spaces.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub oauth_scope: Option<String>,
    /// Where the browser returns after a login.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub oauth_redirect_url: Option<String>,
    /// The URL of a client metadata document.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub oauth_client_metadata_url: Option<String>,
    /// Removes OAuth and its settings.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub clear_auth: bool,
    /// Whether the server's certificate is checked.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub ssl_verify: Option<bool>,
    /// The path of a PEM client certificate.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub client_cert: Option<String>,
    /// The path of its PEM key.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub client_key: Option<String>,
    /// Removes the TLS settings.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub clear_tls: bool,
    /// The groups to put the server in.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub group: Vec<String>,
    /// The groups to take it out of.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub ungroup: Vec<String>,
    /// The variables to set. The others stay.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub env: HashMap<String, String>,
    /// The variables to remove.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub unset_env: Vec<String>,
    /// The headers to set. The others stay.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub headers: HashMap<String, String>,
    /// The headers to remove.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub unset_headers: Vec<String>,
    /// Replaces the arguments. An empty list removes them.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub args: Option<Vec<String>>,
    /// Which callers of a daemon share the server's process.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub share: Option<Sharing>,
}

/// What `tools` changes. Each list is saved sorted and without repeats; an empty one is removed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct ToolSelection {
    /// The patterns of the tools to offer, if they are to change.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub include: Option<Vec<String>>,
    /// The patterns of the tools to hide, if they are to change.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub exclude: Option<Vec<String>>,
    /// Removes the whole filter, whatever the lists say.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub clear: bool,
    /// Names or patterns to hide, in addition to those that are hidden.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub hide: Vec<String>,
    /// Names or patterns to offer again. The rest of the filter stays.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub unhide: Vec<String>,
}

impl ServerPatch {
    /// Leaves out what applies to HTTP servers alone, and says whether there was any of that.
    pub fn drop_http_settings(&mut self) -> bool {
        let before = self.clone();
        self.oauth = false;
        self.oauth_scope = None;
        self.oauth_redirect_url = None;
        self.oauth_client_metadata_url = None;
        self.ssl_verify = None;
        self.client_cert = None;
        self.client_key = None;
        *self != before
    }

    /// The keys that the patch returns to their defaults.
    fn cleared_keys(&self) -> Vec<&'static str> {
        let mut keys = Vec::new();
        if self.enabled == Some(true) {
            keys.push("enabled");
        }
        if self.parallel == Some(false) {
            keys.push("supportsParallelToolCalls");
        }
        if self.clear_tools {
            keys.push("toolFilter");
        }
        if self.clear_timeouts {
            keys.extend(["requestTimeoutMs", "connectionTimeoutMs"]);
        }
        if self.clear_auth {
            keys.extend(["auth", "oauth"]);
        }
        if self.clear_tls {
            keys.extend(["sslVerify", "clientCert", "clientKey"]);
        }
        keys
    }

    fn set_launch(&self, fields: &mut JsonObject) -> Result<()> {
        match &self.args {
            Some(args) if args.is_empty() => fields.shift_remove("args"),
            Some(args) => fields.insert("args".into(), args.clone().into()),
            None => None,
        };
        Pairs::Env.change(fields, &self.unset_env, &self.env)?;
        Pairs::Headers.change(fields, &self.unset_headers, &self.headers)
    }

    fn set_general(&self, fields: &mut JsonObject) -> Result<()> {
        if self.enabled == Some(false) {
            fields.insert("enabled".into(), false.into());
        }
        if let Some(seconds) = self.timeout_seconds {
            fields.insert("requestTimeoutMs".into(), timeout(seconds)?);
        }
        if let Some(seconds) = self.connect_timeout_seconds {
            fields.insert("connectionTimeoutMs".into(), timeout(seconds)?);
        }
        if self.parallel == Some(true) {
            fields.insert("supportsParallelToolCalls".into(), true.into());
        }
        Ok(())
    }

    fn set_oauth(&self, fields: &mut JsonObject) {
        if self.oauth {
            fields.insert("auth".into(), "oauth".into());
        }
        for (key, text) in [
            ("scope", &self.oauth_scope),
            ("redirectUrl", &self.oauth_redirect_url),
            ("clientMetadataUrl", &self.oauth_client_metadata_url),
        ] {
            if let Some(text) = non_blank(text.as_deref()) {
                set_in_block(fields, "oauth", key, text.into());
            }
        }
    }

    fn set_tls(&self, fields: &mut JsonObject) {
        if let Some(verifies) = self.ssl_verify {
            fields.insert("sslVerify".into(), verifies.into());
        }
        if let Some(path) = non_blank(self.client_cert.as_deref()) {
            fields.insert("clientCert".into(), path.into());
        }
        if let Some(path) = non_blank(self.client_key.as_deref()) {
            fields.insert("clientKey".into(), path.into());
        }
    }

    fn set_tool_filter(&self, fields: &mut JsonObject) {
        if self.clear_tools {
            return;
        }
        for (key, patterns) in [("include", &self.include), ("exclude", &self.exclude)] {
            let patterns = trimmed(patterns);
            if !patterns.is_empty() {
                set_in_block(fields, "toolFilter", key, patterns.into());
            }
        }
    }
}

impl ServerDefinition {
    /// The definition with the patch applied, in canonical keys.
    pub fn patched(&self, patch: &ServerPatch) -> Result<Self> {
        let mut fields = self.normalized().fields().clone();
        for key in patch.cleared_keys() {
            fields.shift_remove(key);
        }
        // New keys are written to the file in this order.
        patch.set_launch(&mut fields)?;
        patch.set_general(&mut fields)?;
        patch.set_oauth(&mut fields);
        patch.set_tls(&mut fields);
        patch.set_tool_filter(&mut fields);
        if let Some(mode) = patch.approval {
            let mode = mode.to_string().into();
            set_in_block(&mut fields, "codex", "defaultToolsApprovalMode", mode);
        }
        let mut definition = Self::from(fields);
        definition.change_groups(&patch.ungroup, &patch.group)?;
        if let Some(sharing) = patch.share {
            definition.set_sharing(sharing);
        }
        Ok(definition)
    }

    /// The definition with the selected lists in its tool filter.
    pub(crate) fn with_tools(self, selection: &ToolSelection) -> Self {
        let mut fields = self.fields().clone();
        if selection.clear {
            fields.shift_remove("toolFilter");
            return fields.into();
        }
        for (key, patterns) in [
            ("include", &selection.include),
            ("exclude", &selection.exclude),
        ] {
            if let Some(patterns) = patterns {
                let mut patterns = trimmed(patterns);
                patterns.sort_by_cached_key(|pattern| collation_key(pattern));
                patterns.dedup();
                set_in_block(&mut fields, "toolFilter", key, patterns.into());
            }
        }
        if let Some(Value::Object(filter)) = fields.get_mut("toolFilter") {
            filter.retain(|_, list| !list.as_array().is_some_and(Vec::is_empty));
            if filter.is_empty() {
                fields.shift_remove("toolFilter");
            }
        }
        fields.into()
    }
}

/// The patterns without surrounding spaces, and without the blank ones.
fn trimmed(patterns: &[String]) -> Vec<String> {
    patterns
        .iter()
        .map(|pattern| pattern.trim().to_owned())
        .filter(|pattern| !pattern.is_empty())
        .collect()
}

fn timeout(seconds: f64) -> Result<Value> {
    match milliseconds(seconds) {
        Some(timeout) => Ok(timeout.into()),
        None => Err(Error::invalid_input(
            "A timeout must be a number of seconds above 0.",
        )),
    }
}

/// Sets a key of a nested object. A block that is not an object was invalid, and is replaced.
fn set_in_block(fields: &mut JsonObject, block: &str, key: &str, value: Value) {
    let mut settings = match fields.get(block) {
        Some(Value::Object(settings)) => settings.clone(),
        _ => JsonObject::new(),
    };
    settings.insert(key.into(), value);
    fields.insert(block.into(), settings.into());
}
