//! Projects the registry for one client, and gives a reason for all that is left out.

use std::collections::BTreeSet;

use super::document::read_json;
use super::draft::{Connecting, Draft, OwnConfig};
use super::portable::{Chosen, ExactFilter, Link, Portable};
use super::profile::{Export, FilterSupport, WriteEntry};
use super::project_file::fit_to_project;
use super::shell::PathNeed;
use super::text::Text;
use super::writer::Mode;
use super::{Client, Omission, Projection, ProjectionOptions};
use crate::auth::Tokens;
use crate::base::error::{Error, Result};
use crate::base::secret::Secret;
use crate::config::Config;
use crate::connections::Diagnostic;
use crate::definition::own_settings::OWN_SETTINGS_KEY;
use crate::definition::{ResolvedServer, ToolFilter};
use crate::handle::OpenClawMcp;
use crate::ports::{Bearer, ClientAction};

/// What is known of the tools that a server offers.
enum LiveTools<'a> {
    /// The server was not started, since the client can take its filter as it is.
    NotAsked,
    Listed(Vec<String>),
    Failed(&'a Diagnostic),
}

impl OpenClawMcp {
    /// The registry in a client's own terms.
    ///
    /// Tokens are refreshed first. A server is started only if its tools must be listed to turn
    /// its filter into exact names.
    pub async fn project(&self, client: Client, options: &ProjectionOptions) -> Result<Projection> {
        let profile = client.profile();
        let mode = if options.launch_directory.is_some() {
            Mode::Launch
        } else if options.reveal {
            Mode::Revealed
        } else {
            Mode::Guarded
        };
        if profile.export().is_none() || (mode == Mode::Launch && !profile.can_be_launched()) {
            return Err(no_projection(client));
        }
        let config = self.config().await?;
        let mut draft = Draft::new(client, mode, &config);
        self.fill_draft(&mut draft, options).await?;

        let host = &*self.ports.host;
        let mut own = OwnConfig::default();
        if mode == Mode::Launch {
            own.entries = profile.entries_beside_launch(host).await?;
            if let Some(own_file) = self.file_replaced_at_launch(client).await {
                own.replaced = read_json(host, &own_file).await?.document;
            }
        }
        Ok(draft.finish(options.launch_directory.as_deref(), own))
    }

    /// Adds the entries that the options ask for.
    pub(super) async fn fill_draft(
        &self,
        draft: &mut Draft<'_>,
        options: &ProjectionOptions,
    ) -> Result<()> {
        let client = draft.client;
        let export = client.profile().export();
        let export = export.ok_or_else(|| no_projection(client))?;
        let mut chosen = draft.choose(options)?;
        let path_need = draft.path_need(&chosen).await;
        if let Some(program) = &options.proxy_program {
            draft.add_proxy(export, program, &chosen, options, &path_need);
            return Ok(());
        }
        draft.keep_direct(&mut chosen);
        match export {
            Export::Unchanged => {
                for Chosen { definition, server } in &chosen {
                    draft.add_unchanged(&server.name, definition);
                }
            }
            Export::Translated(write_entry) => {
                note_live_definitions(draft, &mut chosen);
                self.translate_all(draft, &chosen, write_entry, &path_need)
                    .await;
            }
        }
        Ok(())
    }

    async fn translate_all(
        &self,
        draft: &mut Draft<'_>,
        chosen: &[Chosen],
        write_entry: WriteEntry,
        path_need: &PathNeed,
    ) {
        let support = draft.client.profile().filter_support();
        let to_start = chosen
            .iter()
            .filter(|chosen| needs_tool_list(&chosen.server, support))
            .map(|chosen| (chosen.server.name.clone(), Ok(chosen.server.clone())))
            .collect();
        let (started, failures) = self.probed_server_set(draft.config, to_start).await;

        for server in chosen {
            let name = &server.server.name;
            let failure = failures.iter().find(|failure| failure.server_name == *name);
            let catalog = started
                .upstream(name)
                .and_then(|upstream| upstream.known_catalog());
            let tools = match (failure, catalog) {
                (Some(failure), _) => LiveTools::Failed(failure),
                (None, Some(catalog)) => {
                    LiveTools::Listed(catalog.tools.iter().map(|tool| tool.name.clone()).collect())
                }
                (None, None) => LiveTools::NotAsked,
            };
            let mut notes = Vec::new();
            let mut portable = match self.portable(server, tools, draft.config, &mut notes).await {
                Ok(portable) => portable,
                Err(omission) => {
                    draft.omissions.push(omission);
                    continue;
                }
            };
            if let Some(project) = &draft.project
                && let Err(omission) = fit_to_project(&mut portable, project, &self.ports).await
            {
                draft.omissions.push(omission);
                continue;
            }
            draft.give_path(&mut portable, path_need, &mut notes);
            draft.add_translated(&portable, write_entry, notes);
        }
    }

    /// The server with its access token and its exact filter.
    async fn portable(
        &self,
        chosen: &Chosen,
        tools: LiveTools<'_>,
        config: &Config,
        notes: &mut Vec<Omission>,
    ) -> Result<Portable, Omission> {
        let server = &chosen.server;
        let name = &server.name;
        let use_proxy = || self.ports.hint(ClientAction::ExportViaProxy);
        let mut portable = Portable::of(chosen, &config.variables, notes)
            .ok_or_else(|| Omission::of_server(name, "It has neither a command nor a url."))?;
        if let Some(http) = server.http()
            && (http.tls.client_cert.is_some() || http.tls.client_key.is_some())
        {
            let reason = "The client cannot present its clientCert.";
            return Err(Omission::of_server(name, reason).with_hint(use_proxy()));
        }
        let token = self
            .token_to_export(server)
            .await
            .map_err(|error| Omission::of_error(name, &error))?;
        if let Some(token) = token
            && let Link::Http { headers, .. } = &mut portable.link
        {
            let value = Text::secret(&format!("Bearer {}", token.expose()));
            headers.push(("Authorization".into(), value));
            let reason = "The client gets the current access token, which will expire.";
            notes
                .push(Omission::of_field(name, "the refresh token", reason).with_hint(use_proxy()));
        }
        portable.filter = exact_filter(server, tools)?;
        Ok(portable)
    }

    /// The current access token of a server that uses OAuth. A client never gets the refresh token.
    async fn token_to_export(&self, server: &ResolvedServer) -> Result<Option<Secret>> {
        let Some(tokens) = Tokens::of(&self.ports, server, None)? else {
            return Ok(None);
        };
        tokens.check_unexpired().await?;
        Ok(Some(tokens.token().await?))
    }
}

fn no_projection(client: Client) -> Error {
    Error::invalid_input(format!("There is no such projection for {client}."))
}

/// Notes the servers whose entries take a connection to make, and drops them if that is forbidden.
fn note_live_definitions(draft: &mut Draft<'_>, chosen: &mut Vec<Chosen>) {
    let support = draft.client.profile().filter_support();
    chosen.retain(|Chosen { definition, server }| {
        if server.oauth.is_none() && !needs_tool_list(server, support) {
            return true;
        }
        let mut fields = definition.fields().clone();
        fields.shift_remove(OWN_SETTINGS_KEY);
        draft
            .live_definitions
            .insert(server.name.clone(), fields.into());
        draft.connecting == Connecting::Allowed
    });
}

/// Whether the client can express the server's filter only once we know all its tools.
fn needs_tool_list(server: &ResolvedServer, support: FilterSupport) -> bool {
    let Some(filter) = &server.tool_filter else {
        return false;
    };
    let mut patterns = filter.include.iter().chain(&filter.exclude);
    let has_wildcard = patterns.any(|pattern| pattern.contains('*'));
    match support {
        FilterSupport::None => false,
        FilterSupport::ExcludeOnly => has_wildcard || !filter.include.is_empty(),
        FilterSupport::IncludeAndExclude => has_wildcard,
    }
}

fn exact_filter(
    server: &ResolvedServer,
    tools: LiveTools<'_>,
) -> Result<Option<ExactFilter>, Omission> {
    let filter = match &server.tool_filter {
        Some(filter) if *filter != ToolFilter::default() => filter,
        _ => return Ok(None),
    };
    match tools {
        LiveTools::NotAsked => Ok(Some(ExactFilter {
            include: trimmed(&filter.include),
            exclude: trimmed(&filter.exclude),
        })),
        LiveTools::Listed(names) => {
            let (include, exclude): (BTreeSet<_>, BTreeSet<_>) =
                names.into_iter().partition(|name| filter.allows(name));
            if include.is_empty() {
                let reason = "Its filter leaves it no tool.";
                return Err(Omission::of_server(&server.name, reason));
            }
            Ok(Some(ExactFilter { include, exclude }))
        }
        LiveTools::Failed(failure) => {
            let reason = format!(
                "Its tools cannot be listed to spell out its filter. {}",
                failure.message
            );
            Err(Omission {
                hint: failure.hint.clone(),
                ..Omission::of_server(&server.name, reason)
            })
        }
    }
}

fn trimmed(names: &[String]) -> BTreeSet<String> {
    names.iter().map(|name| name.trim().to_owned()).collect()
}
