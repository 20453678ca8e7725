//! Adds servers of which little is known yet: it finds a URL's transport, and whether it wants a login.

use serde_json::Value;

use super::write::{Probed, check_name_is_free, new_name, warnings_about};
use super::{Probing, Saved, servers_mut};
use crate::base::redact::is_secret_key;
use crate::base::text::shell_word;
use crate::config::{Config, edit_dotenv};
use crate::connections::ProbeReport;
use crate::definition::{ServerDefinition, Transport};
use crate::ports::{HttpFlavor, SaveOptions};
use crate::{Error, ErrorKind, JsonObject, OpenClawMcp, Result, Secret};

/// A server that is about to be added.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewServer {
    /// Its key in `mcp.servers`.
    pub name: String,
    /// Its entry. The caller may still change it.
    pub definition: ServerDefinition,
    /// What the user should know about how the entry was made.
    pub notes: Vec<String>,
    /// The variables that the entry refers to, and that go to the state directory's `.env` file.
    pub(super) secrets: Vec<(String, Secret)>,
}

impl NewServer {
    /// A server with this name and entry.
    pub fn new(name: impl Into<String>, definition: ServerDefinition) -> Self {
        Self {
            name: name.into(),
            definition,
            notes: Vec::new(),
            secrets: Vec::new(),
        }
    }

    /// What would run or be called, for a person to approve: the variables and the command line,
    /// or the URL and a line for each header.
    ///
    /// Nothing is masked, or a part of the command could hide behind a word such as `--token`.
    /// The secrets that were given for a record of the index show as references.
    pub fn preview(&self) -> Vec<String> {
        let definition = &self.definition;
        let Some(command) = definition.text("command") else {
            let mut lines = vec![definition.text("url").unwrap_or("").to_owned()];
            for (name, value) in definition.pairs("headers") {
                lines.push(format!("{name}: {value}"));
            }
            return lines;
        };
        let mut lines = Vec::new();
        for (name, value) in definition.pairs("env") {
            lines.push(format!("{name}={}", shell_word(&value)));
        }
        let mut words = vec![shell_word(command)];
        words.extend(definition.args().into_iter().map(shell_word));
        lines.push(words.join(" "));
        lines
    }

    fn transport(&self) -> Option<Transport> {
        self.definition.text("transport")?.parse().ok()
    }

    fn set_transport(&mut self, transport: Transport) {
        let name = transport.to_string();
        self.definition.0.insert("transport".into(), name.into());
    }

    /// OpenClaw takes a bare URL for SSE, and most servers speak streamable HTTP.
    fn guess_transport(&mut self) {
        let definition = &self.definition;
        if definition.text("command").is_some() || definition.fields().contains_key("transport") {
            return;
        }
        if let Some(url) = definition.text("url") {
            self.set_transport(Transport::guess_for(url));
        }
    }
}

impl OpenClawMcp {
    /// Saves new servers, all of them or none. Fails with `AlreadyExists` if a name is taken.
    ///
    /// Unlike [`Self::add`], it saves the transport that a URL turns out to speak. A server that
    /// asks for an OAuth login is saved with `"auth": "oauth"`, and with no probe in its outcome.
    pub async fn add_servers(
        &self,
        mut servers: Vec<NewServer>,
        probing: Probing,
    ) -> Result<Vec<Saved>> {
        let mut config = self.config().await?;
        for server in &mut servers {
            server.name = new_name(&server.name)?.into();
            server.definition = server.definition.normalized();
            check_name_is_free(&config, &server.name)?;
            for (variable, secret) in &server.secrets {
                config.variables.assume(variable, secret);
            }
            config.prepared(&server.name, &server.definition.clone().into())?;
        }
        let mut probes = Vec::new();
        for server in &mut servers {
            let stated = server.transport();
            server.guess_transport();
            probes.push(match probing {
                Probing::First => self.try_new_server(&config, server).await?,
                Probing::Skip => None,
            });
            if let (Some(stated), Some(spoken)) = (stated, server.transport())
                && stated != spoken
            {
                let note = format!("It speaks {spoken} and not {stated}, so that was saved.");
                server.notes.push(note);
            }
        }
        self.store_secrets(&servers).await?;

        let save = |config: &Config, section: &mut JsonObject| {
            let mut all_saved = Vec::new();
            for (server, probe) in servers.iter().zip(&probes) {
                let NewServer {
                    name, definition, ..
                } = server;
                check_name_is_free(config, name)?;
                if servers_mut(section)?
                    .insert(name.clone(), definition.clone().into())
                    .is_some()
                {
                    return Err(Error::invalid_input(format!(
                        "Two servers are named \"{name}\"."
                    )));
                }
                let notes = server.notes.iter().map(|note| format!("{name}: {note}"));
                all_saved.push(Saved {
                    path: config.snapshot.location.clone(),
                    name: name.clone(),
                    definition: Some(definition.masked()),
                    probe: probe.clone(),
                    warnings: notes
                        .chain(warnings_about(config, name, definition))
                        .collect(),
                });
            }
            Ok(all_saved)
        };
        let mut edited = self.edit_with(&SaveOptions::default(), save).await?;
        if let Some(last) = edited.outcome.last_mut() {
            last.warnings.extend(edited.warning);
        }
        Ok(edited.outcome)
    }

    /// Probes a saved server, and saves the transport that it turns out to speak.
    ///
    /// That cannot be found out of a server that wants a login until the user has logged in.
    pub async fn find_transport(&self, name: &str) -> Result<ProbeReport> {
        let config = self.config().await?;
        let resolved = config.enabled_server(name).await?;
        let (name, entry) = config.entry(name)?;
        let mut server =
            NewServer::new(name, ServerDefinition::of_entry(entry).unwrap_or_default());
        let Probed { report, flavor } = self.probe_resolved(&config, resolved).await;
        let Some(spoken) = flavor.and_then(transport_of) else {
            return Ok(report);
        };
        server.set_transport(spoken);
        self.edit(|_, section| {
            // If someone has changed the entry meanwhile, their change stays.
            if let Some(saved) = servers_mut(section)?.get_mut(name)
                && saved == entry
            {
                *saved = server.definition.clone().into();
            }
            Ok(report.clone())
        })
        .await
    }

    /// Probes the server, and corrects its entry by what that shows.
    async fn try_new_server(
        &self,
        config: &Config,
        server: &mut NewServer,
    ) -> Result<Option<ProbeReport>> {
        let probe = async |server: &NewServer| {
            self.probe_unsaved(config, &server.name, server.definition.clone())
                .await
        };
        let mut outcome = probe(server).await;
        // Streamable HTTP falls back on SSE by itself, but not the other way round.
        let is_not_sse = outcome
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::Protocol);
        if is_not_sse && server.transport() == Some(Transport::Sse) {
            server.set_transport(Transport::StreamableHttp);
            outcome = probe(server).await;
        }
        match outcome {
            Ok(None) => Ok(None),
            Ok(Some(Probed { report, flavor })) => {
                if let Some(spoken) = flavor.and_then(transport_of) {
                    server.set_transport(spoken);
                }
                Ok(Some(report))
            }
            Err(error) => {
                if error.kind() != ErrorKind::Unauthorized
                    || !self.offers_login(config, server).await
                {
                    return Err(error);
                }
                server.definition.0.insert("auth".into(), "oauth".into());
                Ok(None)
            }
        }
    }

    /// Whether the server says that it uses OAuth. One that refuses a key, or wants one, does not.
    async fn offers_login(&self, config: &Config, server: &NewServer) -> bool {
        let headers = server.definition.pairs("headers");
        if headers.iter().any(|(name, _)| is_secret_key(name)) {
            return false;
        }
        let entry = Value::from(server.definition.clone());
        let (Ok(oauth), Ok(resolved)) = (
            self.ports.oauth(),
            config.resolve_entry(&server.name, &entry),
        ) else {
            return false;
        };
        let Some(http) = resolved.http() else {
            return false;
        };
        match oauth.discover(http, None).await {
            // Without any metadata the provider's endpoints are only assumed, and PKCE is not named.
            Ok(found) => {
                let pkce = &found.authorization_server_metadata["code_challenge_methods_supported"];
                !found.resource_metadata.is_null() || !pkce.is_null()
            }
            Err(error) => {
                tracing::debug!(kind = ?error.kind(), "found no OAuth provider");
                false
            }
        }
    }

    /// The variables are stored before the entries, so that no entry is ever without its secret.
    async fn store_secrets(&self, servers: &[NewServer]) -> Result<()> {
        if servers.iter().all(|server| server.secrets.is_empty()) {
            return Ok(());
        }
        edit_dotenv(&self.ports, |file| {
            for (variable, secret) in servers.iter().flat_map(|server| &server.secrets) {
                if file
                    .get(variable)
                    .is_some_and(|value| value != secret.expose())
                {
                    let message = format!("{variable} was set meanwhile, so nothing was saved.");
                    return Err(Error::new(ErrorKind::Conflict, message).with_hint("Try again."));
                }
                file.set(variable, secret.expose())?;
            }
            Ok(())
        })
        .await
    }
}

fn transport_of(flavor: HttpFlavor) -> Option<Transport> {
    match flavor {
        HttpFlavor::Streamable => Some(Transport::StreamableHttp),
        HttpFlavor::Sse => Some(Transport::Sse),
        HttpFlavor::Unstated => None,
    }
}
