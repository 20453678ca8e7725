//! One server as the fields of a form. A save changes only the settings whose fields were edited.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::NewServer;
use super::draft::{Draft, OnConflict};
use super::editor::masked_entry;
use super::form_lines::{
    Pairs, headers_text, list_text, parse_headers, parse_list, parse_variables, variables_text,
};
use super::rename::name_is_taken;
use super::write::new_name;
use crate::config::Config;
use crate::definition::keys::{HTTP_KEYS, STDIO_KEYS};
use crate::definition::{ApprovalMode, ServerDefinition, Sharing, Transport, milliseconds};
use crate::{Error, OpenClawMcp, Result};

const APPROVAL_KEY: &str = "defaultToolsApprovalMode";

/// The fields as a person types them. An empty one stands for a setting that is not set.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ServerForm {
    /// Its key in `mcp.servers`.
    pub name: String,
    /// `None` is a URL whose transport is not stated. Only the fields of its kind count.
    pub transport: Option<Transport>,
    /// The program of a stdio server.
    pub command: String,
    /// Its arguments, one a line. A line that is a JSON string is read as that.
    pub args: String,
    /// Its variables, as the lines of a `.env` file.
    pub env: String,
    /// Its working directory.
    pub cwd: String,
    /// The URL of an HTTP server.
    pub url: String,
    /// Its headers, one a line.
    pub headers: String,
    /// Whether it uses OAuth.
    pub oauth: bool,
    /// The scopes to ask for.
    pub oauth_scope: String,
    /// Where the browser returns after a login.
    pub oauth_redirect_url: String,
    /// Whether its certificate goes unchecked.
    pub skip_verification: bool,
    /// The path of a client certificate.
    pub client_cert: String,
    /// The path of that certificate's key.
    pub client_key: String,
    /// Its groups, separated by commas.
    pub groups: String,
    /// The patterns of the tools to offer, one a line.
    pub include: String,
    /// The patterns of the tools to hide, one a line.
    pub exclude: String,
    /// How many seconds a request may take.
    pub timeout: String,
    /// How many seconds connecting may take.
    pub connect_timeout: String,
    /// Whether its tools may be called side by side.
    pub parallel: bool,
    /// When Codex asks before it runs them.
    pub approval: ApprovalMode,
    /// Which callers of a daemon share its process.
    pub share: Sharing,
}

/// A saved server's form, to change and to give to [`OpenClawMcp::save_server_form`].
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FormEdit {
    /// The fields. Literal secrets are masked, and a mask that stays keeps its secret.
    pub form: ServerForm,
    /// What happens to a setting that someone else has changed too.
    #[serde(default, skip_serializing)]
    pub on_conflict: OnConflict,
    saved_name: String,
    /// The masked entry that the fields were filled from. It is text, so that no number is rounded.
    loaded: String,
}

impl ServerForm {
    /// The server that the fields describe, for [`OpenClawMcp::add_servers`].
    pub fn new_server(&self) -> Result<NewServer> {
        let definition = self.applied_to(&ServerDefinition::default())?;
        if !definition.has_endpoint() {
            return Err(lacks_endpoint());
        }
        Ok(NewServer::new(&self.name, definition))
    }

    /// The name is left empty. So is the field of a setting that has the wrong type.
    fn of(definition: &ServerDefinition) -> Self {
        let entry = Value::from(definition.clone());
        let text = |value: &Value| value.as_str().unwrap_or("").to_owned();
        let seconds = |value: &Value| match value.as_f64() {
            Some(milliseconds) => (milliseconds / 1000.0).to_string(),
            None => String::new(),
        };
        let is_http = definition.text("command").is_none() && definition.text("url").is_some();
        let transport = if is_http {
            let stated = text(&entry["transport"]).parse().ok();
            stated.filter(|stated| *stated != Transport::Stdio)
        } else {
            Some(Transport::Stdio)
        };
        let filter = definition.tool_filter();
        Self {
            name: String::new(),
            transport,
            command: text(&entry["command"]),
            args: list_text(&definition.args()),
            env: variables_text(&definition.pairs("env")),
            cwd: text(&entry["cwd"]),
            url: text(&entry["url"]),
            headers: headers_text(&definition.pairs("headers")),
            oauth: !entry["auth"].is_null(),
            oauth_scope: text(&entry["oauth"]["scope"]),
            oauth_redirect_url: text(&entry["oauth"]["redirectUrl"]),
            skip_verification: entry["sslVerify"] == false,
            client_cert: text(&entry["clientCert"]),
            client_key: text(&entry["clientKey"]),
            groups: definition.groups().unwrap_or_default().join(", "),
            include: list_text(&filter.include),
            exclude: list_text(&filter.exclude),
            timeout: seconds(&entry["requestTimeoutMs"]),
            connect_timeout: seconds(&entry["connectionTimeoutMs"]),
            parallel: entry["supportsParallelToolCalls"] == true,
            approval: text(&entry["codex"][APPROVAL_KEY])
                .parse()
                .unwrap_or_default(),
            share: definition.sharing().unwrap_or_default(),
        }
    }

    fn is_stdio(&self) -> bool {
        self.transport == Some(Transport::Stdio)
    }

    /// The definition, with each setting changed whose field is not as that definition fills it.
    fn applied_to(&self, loaded: &ServerDefinition) -> Result<ServerDefinition> {
        let mut entry = loaded.normalized();
        let old = Self::of(&entry);
        if self.is_stdio() != old.is_stdio() {
            let other_kind: &[&str] = if self.is_stdio() {
                &HTTP_KEYS
            } else {
                &STDIO_KEYS
            };
            for key in other_kind.iter().chain(&["transport"]) {
                entry.set(key, None);
            }
        }
        if self.is_stdio() {
            self.apply_stdio(&old, &mut entry)?;
        } else {
            self.apply_http(&old, &mut entry)?;
        }
        self.apply_general(&old, &mut entry)?;
        self.apply_groups(&old, &mut entry)?;
        Ok(entry)
    }

    fn apply_stdio(&self, old: &Self, entry: &mut ServerDefinition) -> Result<()> {
        change_text(entry, "command", &old.command, &self.command);
        if self.args != old.args {
            entry.set("args", list_value(&self.args)?);
        }
        if self.env != old.env {
            change_pairs(
                entry,
                "env",
                &parse_variables(&old.env)?,
                parse_variables(&self.env)?,
            );
        }
        change_text(entry, "cwd", &old.cwd, &self.cwd);
        Ok(())
    }

    fn apply_http(&self, old: &Self, entry: &mut ServerDefinition) -> Result<()> {
        change_text(entry, "url", &old.url, &self.url);
        if self.transport != old.transport {
            let name = self.transport.map(|transport| transport.to_string());
            entry.set("transport", name.map(Value::from));
        }
        if self.headers != old.headers {
            change_pairs(
                entry,
                "headers",
                &parse_headers(&old.headers)?,
                parse_headers(&self.headers)?,
            );
        }
        self.apply_oauth(old, entry);
        if self.skip_verification != old.skip_verification {
            entry.set("sslVerify", self.skip_verification.then_some(false.into()));
        }
        change_text(entry, "clientCert", &old.client_cert, &self.client_cert);
        change_text(entry, "clientKey", &old.client_key, &self.client_key);
        Ok(())
    }

    fn apply_oauth(&self, old: &Self, entry: &mut ServerDefinition) {
        if old.oauth && !self.oauth {
            entry.set("auth", None);
            entry.set("oauth", None);
            return;
        }
        if self.oauth && !old.oauth {
            entry.set("auth", Some("oauth".into()));
        }
        for (key, old, new) in [
            ("scope", &old.oauth_scope, &self.oauth_scope),
            (
                "redirectUrl",
                &old.oauth_redirect_url,
                &self.oauth_redirect_url,
            ),
        ] {
            if new != old {
                entry.set_in_block("oauth", key, text_value(new));
            }
        }
    }

    fn apply_general(&self, old: &Self, entry: &mut ServerDefinition) -> Result<()> {
        for (key, old, new) in [
            ("include", &old.include, &self.include),
            ("exclude", &old.exclude, &self.exclude),
        ] {
            if new != old {
                entry.set_in_block("toolFilter", key, list_value(new)?);
            }
        }
        for (key, old, new) in [
            ("requestTimeoutMs", &old.timeout, &self.timeout),
            (
                "connectionTimeoutMs",
                &old.connect_timeout,
                &self.connect_timeout,
            ),
        ] {
            if new != old {
                entry.set(key, timeout_value(new)?);
            }
        }
        if self.parallel != old.parallel {
            entry.set(
                "supportsParallelToolCalls",
                self.parallel.then_some(true.into()),
            );
        }
        if self.approval != old.approval {
            let mode = self.approval.to_string();
            entry.set_in_block("codex", APPROVAL_KEY, Some(mode.into()));
        }
        if self.share != old.share {
            entry.set_sharing(self.share);
        }
        Ok(())
    }

    fn apply_groups(&self, old: &Self, entry: &mut ServerDefinition) -> Result<()> {
        if self.groups == old.groups {
            return Ok(());
        }
        let typed = self.groups.split(',').map(str::trim);
        let groups: Vec<String> = typed
            .filter(|group| !group.is_empty())
            .map(String::from)
            .collect();
        let mut left = entry.groups()?;
        left.retain(|group| !groups.contains(group));
        entry.change_groups(&left, &groups)
    }
}

fn text_value(text: &str) -> Option<Value> {
    let text = text.trim();
    (!text.is_empty()).then(|| text.into())
}

fn list_value(text: &str) -> Result<Option<Value>> {
    let items = parse_list(text)?;
    Ok((!items.is_empty()).then(|| items.into()))
}

fn timeout_value(seconds: &str) -> Result<Option<Value>> {
    if seconds.trim().is_empty() {
        return Ok(None);
    }
    match seconds.trim().parse().ok().and_then(milliseconds) {
        Some(timeout) => Ok(Some(timeout.into())),
        None => Err(Error::invalid_input(
            "A timeout must be a number of seconds above 0.",
        )),
    }
}

fn change_text(entry: &mut ServerDefinition, key: &str, old: &str, new: &str) {
    if new != old {
        entry.set(key, text_value(new));
    }
}

/// A pair that was not edited keeps its type, such as that of a number.
fn change_pairs(entry: &mut ServerDefinition, block: &str, old: &Pairs, new: Pairs) {
    let mut pairs = entry
        .fields()
        .get(block)
        .and_then(ServerDefinition::of_entry)
        .unwrap_or_default();
    let old: HashMap<&String, &String> = old.iter().map(|(name, value)| (name, value)).collect();
    let new: IndexMap<String, String> = new.into_iter().collect();
    pairs
        .0
        .retain(|name, _| new.contains_key(name) || !old.contains_key(name));
    for (name, value) in new {
        if old.get(&name) != Some(&&value) {
            pairs.set(&name, Some(value.into()));
        }
    }
    let is_empty = pairs.fields().is_empty();
    entry.set(block, (!is_empty).then(|| pairs.into()));
}

fn lacks_endpoint() -> Error {
    Error::invalid_input("A server needs a command or a URL, so nothing was saved.")
}

impl OpenClawMcp {
    /// The form of a saved server, even of an invalid one.
    pub async fn server_form(&self, name: &str) -> Result<FormEdit> {
        let config = self.config().await?;
        let (name, entry) = config.entry(name)?;
        let masked = masked_entry(entry);
        let definition = ServerDefinition::of_entry(&masked).unwrap_or_default();
        let mut form = ServerForm::of(&definition.normalized());
        form.name = name.into();
        Ok(FormEdit {
            form,
            on_conflict: OnConflict::default(),
            saved_name: name.into(),
            loaded: masked.to_string(),
        })
    }

    /// Saves the fields that were edited, and keeps what others have changed since they were loaded.
    ///
    /// Under a new name, the server keeps its secrets, comments and logins. Gives the warnings.
    pub async fn save_server_form(&self, edit: &FormEdit) -> Result<Vec<String>> {
        let Ok(loaded) = serde_json::from_str::<Value>(&edit.loaded) else {
            let message = "The form was not filled from a saved server, so nothing was saved.";
            return Err(Error::invalid_input(message).with_hint("Open it again."));
        };
        let old = ServerDefinition::of_entry(&loaded).unwrap_or_default();
        let edited = edit.form.applied_to(&old)?;
        if old.has_endpoint() && !edited.has_endpoint() {
            return Err(lacks_endpoint());
        }
        let is_renamed = edit.form.name != edit.saved_name;
        let name = if is_renamed {
            new_name(&edit.form.name)?
        } else {
            &edit.saved_name
        };

        let draft = Draft::of_server(&edit.saved_name, loaded, name, edited.into());
        let merge = |config: &Config| {
            config.entry(&edit.saved_name)?;
            if name != edit.saved_name && config.servers().contains_key(name) {
                return Err(name_is_taken(name));
            }
            let mut merged = draft.merged_with(config);
            match merged.invalid_servers.pop() {
                Some((_, error)) => Err(error),
                None => Ok(merged),
            }
        };
        self.save_draft(&draft, edit.on_conflict, merge).await
    }
}
