//! The loaded configuration: its document, its variables, and the servers in it.

mod dotenv_file;
pub mod json5_text;
mod retry;
mod secret_commands;
mod secrets;
mod selection;

use std::sync::{Arc, LazyLock};

pub(crate) use dotenv_file::{DotenvFile, check_dotenv_is_file, edit_dotenv, secret_variable};
pub(crate) use retry::Attempts;
pub use secret_commands::MAX_SECRET_BYTES;
pub(crate) use secret_commands::SecretCommandRuns;
use serde_json::Value;

use crate::base::text::suggestion;
use crate::definition::schema::{self, Fault};
use crate::definition::{ResolvedServer, ServerDefinition, Variables};
use crate::ports::{ConfigSnapshot, Ports, ServerAction};
use crate::{ConfigIssue, Error, ErrorKind, JsonObject, Result};

static EMPTY: LazyLock<JsonObject> = LazyLock::new(JsonObject::new);

/// The configuration at one moment.
pub(crate) struct Config {
    pub snapshot: ConfigSnapshot,
    pub variables: Variables,
    pub ports: Arc<Ports>,
}

impl Config {
    pub(crate) async fn load(ports: &Arc<Ports>) -> Result<Self> {
        let snapshot = ports.config.load().await?;
        let variables = Variables::load(ports.host.clone(), &snapshot.document).await?;
        Ok(Self {
            snapshot,
            variables,
            ports: ports.clone(),
        })
    }

    /// The `mcp` section as authored.
    pub(crate) fn section(&self) -> &JsonObject {
        self.snapshot
            .document
            .get("mcp")
            .and_then(Value::as_object)
            .unwrap_or(&EMPTY)
    }

    /// The entries of `mcp.servers` as authored, in file order, valid or not.
    pub(crate) fn servers(&self) -> &JsonObject {
        self.section()
            .get("servers")
            .and_then(Value::as_object)
            .unwrap_or(&EMPTY)
    }

    /// A setting of `mcp`, by its JSON pointer such as `/apps/enabled`. Null if it is not set.
    pub(crate) fn setting(&self, pointer: &str) -> &Value {
        self.snapshot
            .document
            .get("mcp")
            .and_then(|section| section.pointer(pointer))
            .unwrap_or(&Value::Null)
    }

    pub(crate) fn has_apps(&self) -> bool {
        self.setting("/apps/enabled") == true
    }

    /// Top-level keys that were probably meant as the `mcp` section, and that OpenClaw rejects.
    pub(crate) fn stray_sections(&self) -> Vec<String> {
        const LOOKALIKES: [&str; 3] = ["mcp", "mcpServers", "mcp_servers"];
        let mut remarks = Vec::new();
        for key in self.snapshot.document.keys() {
            if key != "mcp" && LOOKALIKES.iter().any(|name| key.eq_ignore_ascii_case(name)) {
                remarks.push(format!(
                    "The top-level key \"{key}\" is not read: \
                     servers belong in \"mcp\": {{\"servers\": …}}."
                ));
            }
        }
        remarks
    }

    /// The saved name and entry that the user means, or an error that suggests a near name.
    pub(crate) fn entry(&self, name: &str) -> Result<(&str, &Value)> {
        let servers = self.servers();
        let found = servers
            .get_key_value(name)
            .or_else(|| servers.get_key_value(name.trim()));
        if let Some((saved_name, entry)) = found {
            return Ok((saved_name, entry));
        }
        let fallback = self.ports.hint(ServerAction::ListServers);
        let hint = suggestion(name, servers.keys().map(String::as_str), &fallback);
        let location = &self.snapshot.location;
        let message = format!("There is no MCP server named \"{name}\" in {location}.");
        Err(Error::new(ErrorKind::NotFound, message).with_hint(hint))
    }

    /// The named entry, or all of them in file order.
    pub(crate) fn entries(&self, name: Option<&str>) -> Result<Vec<(&str, &Value)>> {
        match name {
            Some(name) => Ok(vec![self.entry(name)?]),
            None => Ok(self
                .servers()
                .iter()
                .map(|(name, entry)| (name.as_str(), entry))
                .collect()),
        }
    }

    /// One saved server, ready to use.
    /// It may be disabled; an invalid one fails with its faults and their lines.
    pub(crate) async fn server(&self, name: &str) -> Result<ResolvedServer> {
        let (name, entry) = self.entry(name)?;
        match self.resolve_entry(name, entry) {
            Ok(server) => Ok(server),
            Err(faults) => Err(self.invalid_server(name, self.locate(faults).await)),
        }
    }

    /// Like [`Self::resolve_entry`], with the faults as an error.
    pub(crate) fn resolve_saved(&self, name: &str, entry: &Value) -> Result<ResolvedServer> {
        let unlocated = |faults: Vec<Fault>| {
            self.invalid_server(name, faults.into_iter().map(Into::into).collect())
        };
        self.resolve_entry(name, entry).map_err(unlocated)
    }

    /// Expands and checks an entry, which need not be saved.
    pub(crate) fn resolve_entry(
        &self,
        name: &str,
        entry: &Value,
    ) -> Result<ResolvedServer, Vec<Fault>> {
        let definition =
            ServerDefinition::of_entry(entry).ok_or_else(|| vec![schema::not_an_object(name)])?;
        ResolvedServer::new(name, &definition, &self.variables, &self.ports)
    }

    /// Fails if the `mcp` section is wrong outside its servers.
    pub(crate) async fn check_section(&self) -> Result<()> {
        let Some(section) = self.snapshot.document.get("mcp") else {
            return Ok(());
        };
        let faults = schema::section_faults(section, &self.variables);
        if faults.is_empty() {
            Ok(())
        } else {
            Err(self.invalid(faults).await)
        }
    }

    /// The error for faults in the stored configuration.
    pub(crate) async fn invalid(&self, faults: Vec<Fault>) -> Error {
        Error::new(
            ErrorKind::InvalidConfig,
            format!("The config at {} is invalid.", self.snapshot.location),
        )
        .with_issues(self.locate(faults).await)
        .with_hint(self.ports.hint(ServerAction::CorrectConfig))
    }

    /// Adds the file and line to each fault.
    pub(crate) async fn locate(&self, faults: Vec<Fault>) -> Vec<ConfigIssue> {
        if faults.is_empty() {
            return Vec::new();
        }
        let paths: Vec<_> = faults
            .iter()
            .map(|fault| fault.written_at.clone())
            .collect();
        let positions = self.ports.config.locate(&paths).await;
        let mut issues: Vec<ConfigIssue> = faults.into_iter().map(Into::into).collect();
        for (issue, position) in issues.iter_mut().zip(positions) {
            if let Some(position) = position {
                issue.file = Some(position.file);
                issue.line = Some(position.line);
            }
        }
        issues
    }

    fn invalid_server(&self, name: &str, issues: Vec<ConfigIssue>) -> Error {
        let action = ServerAction::CorrectOrRemove {
            server: name.into(),
        };
        Error::new(
            ErrorKind::InvalidConfig,
            format!("The definition of \"{name}\" is invalid."),
        )
        .with_issues(issues)
        .with_hint(self.ports.hint(action))
    }
}
