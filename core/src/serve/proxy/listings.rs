//! Prompts, resources, templates and completions.
//!
//! Prompts are named like tools. A resource keeps its URI, since results link to it. Where two servers have the same
//! one, the later to list it offers it as `openclaw-mcp://<server>/<uri>`.

use std::collections::HashMap;
use std::sync::Arc;

use futures::future::join_all;
use serde_json::json;

use super::{Proxy, ServedClient, list_of, text_param};
use crate::connections::{Caller, EnabledServer, Names, Update, Upstream};
use crate::definition::glob_matches;
use crate::mcp::ListKind;
use crate::ports::{Reply, RpcError};
use crate::{RawJson, RawObject};

const ALIAS_SCHEME: &str = "openclaw-mcp://";
const RESOURCE_NOT_FOUND: i32 = -32002;
const MAX_CLAIMS: usize = 100_000;

/// By server and method.
pub(super) type LateLists = HashMap<(String, &'static str), Vec<RawJson>>;

/// Which server each URI and each template belongs to.
#[derive(Default)]
pub(super) struct Routes {
    uris: HashMap<String, String>,
    templates: HashMap<String, String>,
    /// The URIs that are followed. They outlast a listing, since they need not be in one.
    claimed: HashMap<String, String>,
}

impl Routes {
    pub(super) fn claim(&mut self, uri: &str, server: &str) {
        if self.claimed.len() < MAX_CLAIMS {
            self.claimed.insert(uri.into(), server.into());
        }
    }

    fn owner(&self, uri: &str) -> Option<&String> {
        let by_template = || {
            let patterns = self
                .templates
                .iter()
                .map(|(template, server)| (as_pattern(template), server));
            let matching = patterns.filter(|(pattern, _)| glob_matches(pattern, uri));
            matching
                .max_by_key(|(pattern, server)| (pattern.len(), *server))
                .map(|(_, server)| server)
        };
        self.uris
            .get(uri)
            .or(self.templates.get(uri))
            .or(self.claimed.get(uri))
            .or_else(by_template)
    }
}

/// A URI template with a wildcard for each expression.
fn as_pattern(template: &str) -> String {
    template
        .split('{')
        .map(|part| part.rsplit('}').next().unwrap_or_default())
        .collect::<Vec<_>>()
        .join("*")
}

/// Asks the servers in turn until one has the resource.
pub(super) async fn first_success<T, F: Future<Output = Result<T, RpcError>>>(
    servers: Vec<Arc<Upstream>>,
    uri: &str,
    ask: impl Fn(Arc<Upstream>) -> F,
) -> Result<T, RpcError> {
    let mut last = RpcError {
        data: Some(json!({"uri": uri}).into()),
        ..RpcError::new(RESOURCE_NOT_FOUND, "No server has that resource.")
    };
    for upstream in servers {
        match ask(upstream).await {
            Err(refusal) => last = refusal,
            found => return found,
        }
    }
    Err(last)
}

impl Proxy {
    /// The servers that declare the capability, in file order.
    async fn members_with(
        &self,
        members: Vec<EnabledServer>,
        capability: &str,
    ) -> Vec<(EnabledServer, Arc<Upstream>)> {
        self.runtime.load_offers(members.iter()).await;
        let capable = |member: EnabledServer| {
            Some((
                member.upstream.clone().ok().filter(|upstream| {
                    upstream
                        .known_offer()
                        .is_some_and(|offer| offer.has(capability))
                })?,
                member,
            ))
        };
        members
            .into_iter()
            .filter_map(capable)
            .map(|(upstream, member)| (member, upstream))
            .collect()
    }

    fn all_members(&self) -> Vec<EnabledServer> {
        self.runtime.server_set().0.values().cloned().collect()
    }

    /// Each item with its server. One that fails is left out.
    async fn gather(&self, kind: ListKind) -> Vec<(EnabledServer, RawObject)> {
        let lists = self
            .members_with(self.all_members(), kind.capability)
            .await
            .into_iter()
            .map(|(member, upstream)| async move {
                let items = self.list_in_time(upstream, kind).await;
                items
                    .iter()
                    .filter_map(|item| Some((member.clone(), item.parse()?)))
                    .collect::<Vec<_>>()
            });
        join_all(lists).await.into_iter().flatten().collect()
    }

    /// A slow server's last list stands in while it answers, and a change is announced.
    async fn list_in_time(&self, upstream: Arc<Upstream>, kind: ListKind) -> Vec<RawJson> {
        let (context, key) = (
            self.runtime.context().clone(),
            (upstream.server().name.clone(), kind.method),
        );
        let mut listing = Box::pin(async move { upstream.list(kind).await.unwrap_or_default() });
        if let Some(items) = context
            .ports
            .clock
            .timeout(self.runtime.wait().unwrap_or_default(), &mut listing)
            .await
        {
            return items;
        }
        let (last, late_lists) = (
            self.late_lists.lock().get(&key).cloned(),
            self.late_lists.clone(),
        );
        self.runtime.context().background.start(async move {
            let items = listing.await;
            if late_lists
                .lock()
                .insert(key, items.clone())
                .unwrap_or_default()
                != items
            {
                context.announce(Update::List(kind.capability));
            }
        });
        last.unwrap_or_default()
    }

    fn named_prompts(
        &self,
        prompts: Vec<(EnabledServer, RawObject)>,
    ) -> Vec<(String, EnabledServer, RawObject)> {
        let mut names = Names::default();
        let name = |(member, prompt): (EnabledServer, RawObject)| {
            let own: String = prompt.get("name")?;
            Some((
                if self.options.no_prefix {
                    own
                } else {
                    names.claim_tool(&member.safe_name, &own)
                },
                member,
                prompt,
            ))
        };
        prompts.into_iter().filter_map(name).collect()
    }

    pub(super) async fn list_prompts(&self) -> RawJson {
        let prompts = self.named_prompts(self.gather(ListKind::PROMPTS).await);
        list_of(
            "prompts",
            &prompts
                .into_iter()
                .map(|(name, _, prompt)| prompt.with("name", &name))
                .collect::<Vec<_>>(),
        )
    }

    /// The server of the prompt that `holder` names, and `holder` with that server's own name for it.
    async fn route_prompt(
        &self,
        holder: RawObject,
    ) -> Result<(Arc<Upstream>, RawObject), RpcError> {
        let name = text_param(&holder, "name")?;
        let members = self.runtime.members_behind(&name);
        if let (true, [member]) = (self.options.no_prefix, &members[..]) {
            return Ok((member.upstream.clone()?, holder));
        }
        let mut prompts = Vec::new();
        for member in members {
            let listed = member.upstream.clone()?.list(ListKind::PROMPTS).await?;
            prompts.extend(
                listed
                    .iter()
                    .filter_map(|prompt| Some((member.clone(), prompt.parse()?))),
            );
        }
        let found = self
            .named_prompts(prompts)
            .into_iter()
            .find(|(exposed, ..)| *exposed == name);
        let (_, member, prompt) = found.ok_or_else(|| {
            RpcError::new(RpcError::INVALID_PARAMS, "There is no prompt of that name.")
        })?;
        Ok((
            member.upstream?,
            holder.with("name", &prompt.get::<String>("name")),
        ))
    }

    pub(super) async fn get_prompt(&self, caller: &Caller, params: RawObject) -> Reply {
        let (upstream, params) = self.route_prompt(params).await?;
        upstream.request("prompts/get", params, caller).await?
    }

    pub(super) async fn list_resources(&self, kind: ListKind) -> RawJson {
        let (key, listed) = (
            if kind == ListKind::RESOURCES {
                "uri"
            } else {
                "uriTemplate"
            },
            self.gather(kind).await,
        );
        let listed: Vec<(String, _, _)> = listed
            .into_iter()
            .filter_map(|(member, item)| Some((item.get(key)?, member, item)))
            .collect();
        let mut routes = self.routes.lock();
        let owners = if kind == ListKind::RESOURCES {
            &mut routes.uris
        } else {
            &mut routes.templates
        };
        // A URI stays with its server for as long as that lists it.
        let kept = listed
            .iter()
            .filter(|(uri, member, _)| owners.get(uri) == Some(&member.name));
        *owners = kept
            .map(|(uri, member, _)| (uri.clone(), member.name.clone()))
            .collect();
        let expose = |(uri, member, item): (String, EnabledServer, RawObject)| {
            let is_owner = *owners
                .entry(uri.clone())
                .or_insert_with(|| member.name.clone())
                == member.name;
            if is_owner {
                item
            } else {
                item.with(key, &format!("{ALIAS_SCHEME}{}/{uri}", member.safe_name))
            }
        };
        let items: Vec<_> = listed.into_iter().map(expose).collect();
        list_of(kind.field, &items)
    }

    /// The servers that may have a resource, and their own URI for it.
    pub(super) async fn owners_of(&self, uri: &str) -> (Vec<Arc<Upstream>>, String) {
        let server_set = self.runtime.server_set();
        if let Some((safe_name, own)) = uri
            .strip_prefix(ALIAS_SCHEME)
            .and_then(|rest| rest.split_once('/'))
            && let Some(member) = server_set
                .0
                .values()
                .find(|member| member.safe_name == safe_name)
        {
            return (member.upstream.iter().cloned().collect(), own.into());
        }
        let known = || {
            self.routes
                .lock()
                .owner(uri)
                .and_then(|server| server_set.0.get(server)?.upstream.clone().ok())
        };
        if let Some(owner) = known() {
            return (vec![owner], uri.into());
        }
        let capable: Vec<_> = self
            .members_with(self.all_members(), "resources")
            .await
            .into_iter()
            .map(|(_, upstream)| upstream)
            .collect();
        if capable.len() > 1 {
            tokio::join!(
                self.list_resources(ListKind::RESOURCES),
                self.list_resources(ListKind::TEMPLATES)
            );
        }
        (known().map_or(capable, |owner| vec![owner]), uri.into())
    }

    /// The URIs under which clients may know a server's resource.
    pub(super) fn exposed_uris(&self, server: &str, uri: &str) -> Vec<String> {
        let alias = self
            .runtime
            .server_set()
            .0
            .get(server)
            .map(|member| format!("{ALIAS_SCHEME}{}/{uri}", member.safe_name));
        let is_own = self
            .routes
            .lock()
            .owner(uri)
            .is_none_or(|owner| owner == server);
        alias
            .into_iter()
            .chain(is_own.then(|| uri.into()))
            .collect()
    }

    pub(super) async fn read_resource(&self, caller: &Caller, params: RawObject) -> Reply {
        let uri = text_param(&params, "uri")?;
        let (owners, own_uri) = self.owners_of(&uri).await;
        let params = &params.with("uri", &own_uri);
        first_success(owners, &uri, |upstream| async move {
            upstream
                .request("resources/read", params.clone(), caller)
                .await?
        })
        .await
    }

    pub(super) async fn complete(&self, client: &ServedClient, params: RawObject) -> Reply {
        let reference: RawObject = params.get("ref").unwrap_or_default();
        let (upstream, reference) = match reference.get::<String>("uri") {
            Some(uri) => {
                let (owners, own_uri) = self.owners_of(&uri).await;
                (owners.into_iter().next(), reference.with("uri", &own_uri))
            }
            None => self
                .route_prompt(reference)
                .await
                .map(|(upstream, reference)| (Some(upstream), reference))?,
        };
        let nothing = || Ok(json!({"completion": {"values": []}}).into());
        let Some(upstream) = upstream else {
            return nothing();
        };
        match upstream
            .request(
                "completion/complete",
                params.with("ref", &reference),
                &client.caller(),
            )
            .await?
        {
            Err(refusal) if refusal.code == RpcError::METHOD_NOT_FOUND => nothing(),
            reply => reply,
        }
    }
}
