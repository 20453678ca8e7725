//! Projects the registry for one client. Whatever is left out is said, with the reason.

use std::collections::HashMap;

use super::draft::Draft;
use super::portable::{ExactFilter, Link, Portable, Text};
use super::writer::{Mode, VIA_PROXY};
use super::{Client, Omission, Projection, ProjectionOptions};
use crate::auth::Tokens;
use crate::config::Config;
use crate::definition::ResolvedServer;
use crate::ports::Bearer;
use crate::{Error, JsonObject, OpenClawMcp, Result, ServerDefinition};

impl OpenClawMcp {
    /// The registry in a client's own terms. Tokens are refreshed first, and only a server whose filter cannot be
    /// spelt out otherwise is started.
    pub async fn project(&self, client: Client, options: &ProjectionOptions) -> Result<Projection> {
        let can_launch = client.program().is_some() || client == Client::Openclaw;
        if !Client::TARGETS.contains(&client) || (options.launch_directory.is_some() && !can_launch)
        {
            return Err(Error::invalid_input(format!(
                "There is no such projection for {client}."
            )));
        }
        let config = self.config().await?;
        let mode = if options.launch_directory.is_some() {
            Mode::Launch
        } else if options.reveal {
            Mode::Revealed
        } else {
            Mode::Guarded
        };
        let mut draft = Draft::new(client, mode, &config);
        let chosen = draft.choose(options)?;
        match &options.proxy_program {
            Some(program) => {
                draft.add_proxy(program, &self.locations().working_dir, &chosen, options)
            }
            None if client == Client::Openclaw => chosen
                .iter()
                .for_each(|(definition, server)| draft.add_canonical(definition, &server.name)),
            None => self.add_portable(&mut draft, chosen).await,
        }
        let inherited = match self
            .file_of(client)
            .await
            .filter(|_| client == Client::Gemini && mode == Mode::Launch)
        {
            Some(own) => super::merge::read_json(&*self.ports.host, &own).await?.1,
            None => JsonObject::new(),
        };
        Ok(draft.finish(options.launch_directory.as_deref(), inherited))
    }

    async fn add_portable(
        &self,
        draft: &mut Draft<'_>,
        chosen: Vec<(ServerDefinition, ResolvedServer)>,
    ) {
        let client = draft.client;
        let needs_catalog = |server: &ResolvedServer| {
            let has_wildcard = |filter: &crate::ToolFilter| {
                filter
                    .include
                    .iter()
                    .chain(&filter.exclude)
                    .any(|pattern| pattern.contains('*'))
            };
            // Claude Code can only deny tools, so it has to be told all the others.
            server.tool_filter.as_ref().is_some_and(|filter| {
                client.program().is_some()
                    && (has_wildcard(filter)
                        || (client == Client::ClaudeCode && !filter.include.is_empty()))
            })
        };
        let asked = chosen
            .iter()
            .filter(|(_, server)| needs_catalog(server))
            .map(|(_, server)| (server.name.clone(), Ok(server.clone())));
        let (server_set, failures) = self.probed_server_set(draft.config, asked.collect()).await;
        let failures: HashMap<_, _> = failures
            .into_iter()
            .map(|failure| (failure.server_name.clone(), failure))
            .collect();
        for (definition, server) in chosen {
            let (name, mut notes) = (&server.name, Vec::new());
            let portable = async {
                let mut portable = self
                    .with_token(&definition, &server, draft.config, &mut notes)
                    .await?;
                if let Some(failure) = failures.get(name) {
                    return Err(Omission {
                        hint: failure.hint.clone(),
                        ..Omission::of_server(
                            name,
                            format!(
                                "Its tools cannot be listed to spell out its filter. {}",
                                failure.message
                            ),
                        )
                    });
                }
                let offer = server_set
                    .0
                    .get(name)
                    .and_then(|member| member.upstream.as_ref().ok()?.known_offer());
                portable.filter = exact_filter(
                    &server,
                    offer
                        .as_ref()
                        .map(|offer| offer.tools.iter().map(|tool| tool.name.clone()).collect()),
                )?;
                Ok(portable)
            };
            match portable.await {
                Ok(portable) => draft.add(&portable, notes),
                Err(omission) => draft.omissions.push(omission),
            }
        }
    }

    /// Of a login, only the current access token is handed on.
    async fn with_token(
        &self,
        definition: &ServerDefinition,
        server: &ResolvedServer,
        config: &Config,
        notes: &mut Vec<Omission>,
    ) -> Result<Portable, Omission> {
        let (name, failed) = (&server.name, |error: Error| {
            Omission::of_error(&server.name, &error)
        });
        let mut portable = Portable::of(definition, server, &config.variables, notes)
            .ok_or_else(|| Omission::of_server(name, "It has neither a command nor a url."))?;
        if server
            .http()
            .is_some_and(|http| http.tls.client_cert.is_some() || http.tls.client_key.is_some())
        {
            return Err(
                Omission::of_server(name, "The client cannot present its clientCert.")
                    .with_hint(VIA_PROXY),
            );
        }
        if let (Some(tokens), Link::Http { headers, .. }) = (
            Tokens::of(&self.ports, server, None).map_err(failed)?,
            &mut portable.link,
        ) {
            tokens.check_unexpired().await.map_err(failed)?;
            headers.push((
                "Authorization".into(),
                Text::secret(&format!(
                    "Bearer {}",
                    tokens.token().await.map_err(failed)?.expose()
                )),
            ));
            notes.push(
                Omission::of_field(
                    name,
                    "the refresh token",
                    "The client gets the current access token, which will expire.",
                )
                .with_hint(VIA_PROXY),
            );
        }
        Ok(portable)
    }
}

fn exact_filter(
    server: &ResolvedServer,
    live: Option<Vec<String>>,
) -> Result<Option<ExactFilter>, Omission> {
    let Some(filter) = server
        .tool_filter
        .as_ref()
        .filter(|filter| **filter != crate::ToolFilter::default())
    else {
        return Ok(None);
    };
    let trimmed = |patterns: &[String]| {
        patterns
            .iter()
            .map(|pattern| pattern.trim().to_owned())
            .collect()
    };
    let Some(live) = live else {
        return Ok(Some(ExactFilter {
            include: trimmed(&filter.include),
            exclude: trimmed(&filter.exclude),
        }));
    };
    let (include, exclude): (std::collections::BTreeSet<_>, _) =
        live.into_iter().partition(|tool| filter.allows(tool));
    if include.is_empty() {
        Err(Omission::of_server(
            &server.name,
            "Its filter leaves it no tool.",
        ))
    } else {
        Ok(Some(ExactFilter { include, exclude }))
    }
}
