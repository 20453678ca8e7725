//! Changes to single settings of a definition. Keys that a change does not name stay as they are.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::text::collation_key;
use crate::definition::milliseconds;
use crate::{ApprovalMode, Error, JsonObject, Result, ServerDefinition};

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
}

impl ServerPatch {
    /// Leaves out what applies to HTTP servers alone, and says whether there was any of that.
    pub fn drop_http_settings(&mut self) -> bool {
        let before = self.clone();
        (
            self.oauth,
            self.oauth_scope,
            self.oauth_redirect_url,
            self.oauth_client_metadata_url,
        ) = Default::default();
        (self.ssl_verify, self.client_cert, self.client_key) = Default::default();
        *self != before
    }
}

impl ServerDefinition {
    /// The definition with the patch applied, in canonical keys.
    pub fn patched(&self, patch: &ServerPatch) -> Result<Self> {
        let mut fields = self.normalized().0;
        let cleared: [(bool, &[&str]); 6] = [
            (patch.enabled == Some(true), &["enabled"]),
            (
                patch.parallel == Some(false),
                &["supportsParallelToolCalls"],
            ),
            (patch.clear_tools, &["toolFilter"]),
            (
                patch.clear_timeouts,
                &["requestTimeoutMs", "connectionTimeoutMs"],
            ),
            (patch.clear_auth, &["auth", "oauth"]),
            (patch.clear_tls, &["sslVerify", "clientCert", "clientKey"]),
        ];
        fields.retain(|key, _| {
            !cleared
                .iter()
                .any(|(is_asked, keys)| *is_asked && keys.contains(&key.as_str()))
        });

        let list = |patterns: &[String]| {
            Some(tidy(patterns)).filter(|list| !list.is_empty() && !patch.clear_tools)
        };
        let text = |text: &Option<String>| {
            text.as_deref()
                .map(str::trim)
                .filter(|t| !t.is_empty())
                .map(Value::from)
        };
        let changes: [(&[&str], Option<Value>); 14] = [
            (&["enabled"], patch.enabled.filter(|on| !on).map(Into::into)),
            (&["requestTimeoutMs"], timeout(patch.timeout_seconds)?),
            (
                &["connectionTimeoutMs"],
                timeout(patch.connect_timeout_seconds)?,
            ),
            (
                &["supportsParallelToolCalls"],
                patch.parallel.filter(|on| *on).map(Into::into),
            ),
            (&["auth"], patch.oauth.then(|| "oauth".into())),
            (&["oauth", "scope"], text(&patch.oauth_scope)),
            (&["oauth", "redirectUrl"], text(&patch.oauth_redirect_url)),
            (
                &["oauth", "clientMetadataUrl"],
                text(&patch.oauth_client_metadata_url),
            ),
            (&["sslVerify"], patch.ssl_verify.map(Into::into)),
            (&["clientCert"], text(&patch.client_cert)),
            (&["clientKey"], text(&patch.client_key)),
            (
                &["toolFilter", "include"],
                list(&patch.include).map(Into::into),
            ),
            (
                &["toolFilter", "exclude"],
                list(&patch.exclude).map(Into::into),
            ),
            (
                &["codex", "defaultToolsApprovalMode"],
                patch.approval.map(|mode| mode.to_string().into()),
            ),
        ];
        changes.into_iter().for_each(|(path, value)| {
            value
                .into_iter()
                .for_each(|value| put(&mut fields, path, value))
        });
        Ok(Self(fields))
    }

    pub(crate) fn with_tools(mut self, selection: &ToolSelection) -> Self {
        for (key, patterns) in [
            ("include", &selection.include),
            ("exclude", &selection.exclude),
        ] {
            let Some(mut patterns) = patterns.as_deref().map(tidy) else {
                continue;
            };
            patterns.sort_by_cached_key(|pattern| collation_key(pattern));
            patterns.dedup();
            put(&mut self.0, &["toolFilter", key], patterns.into());
        }
        if let Some(Value::Object(filter)) = self.0.get_mut("toolFilter") {
            filter.retain(|_, list| list.as_array().is_none_or(|list| !list.is_empty()));
        }
        let is_empty = |filter: &Value| filter.as_object().is_some_and(JsonObject::is_empty);
        self.0
            .retain(|key, value| key != "toolFilter" || !(selection.clear || is_empty(value)));
        self
    }
}

fn tidy(patterns: &[String]) -> Vec<String> {
    patterns
        .iter()
        .map(|pattern| pattern.trim())
        .filter(|pattern| !pattern.is_empty())
        .map(Into::into)
        .collect()
}

fn timeout(seconds: Option<f64>) -> Result<Option<Value>> {
    let invalid = || Error::invalid_input("A timeout must be a number of seconds above 0.");
    seconds
        .map(|seconds| milliseconds(seconds).map(Value::from).ok_or_else(invalid))
        .transpose()
}

/// Sets a key, or a key of a block. A block that is no object is replaced, since it was invalid.
fn put(fields: &mut JsonObject, path: &[&str], value: Value) {
    let (key, value) = match *path {
        [block, key] => {
            let mut merged = fields
                .get(block)
                .and_then(Value::as_object)
                .cloned()
                .unwrap_or_default();
            merged.insert(key.into(), value);
            (block, merged.into())
        }
        _ => (path[0], value),
    };
    fields.insert(key.into(), value);
}
