//! Lists and fetches prompts, which are named `server__prompt` like tools.

use std::sync::Arc;

use super::lists::ListedItem;
use super::{Proxy, ServedClient, required_text};
use crate::RawObject;
use crate::connections::{Caller, Names, Upstream};
use crate::mcp::{ListKind, Reply, RpcError, method};

struct NamedPrompt {
    /// The name that clients see.
    offered_name: String,
    own_name: String,
    item: ListedItem,
}

/// A prompt's server, and that server's own name for it.
pub(super) struct PromptRoute {
    pub upstream: Arc<Upstream>,
    pub own_name: String,
}

impl Proxy {
    /// A prompt without a name is left out.
    fn name_prompts(&self, items: Vec<ListedItem>) -> Vec<NamedPrompt> {
        let mut names = Names::default();
        let mut prompts = Vec::new();
        for item in items {
            let Some(own_name) = item.fields.get::<String>("name") else {
                continue;
            };
            let offered_name = if self.options.no_prefix {
                own_name.clone()
            } else {
                names.claim_tool(&item.server.safe_name, &own_name)
            };
            prompts.push(NamedPrompt {
                offered_name,
                own_name,
                item,
            });
        }
        prompts
    }

    fn find_prompt(&self, items: Vec<ListedItem>, name: &str) -> Option<NamedPrompt> {
        let mut prompts = self.name_prompts(items).into_iter();
        prompts.find(|prompt| prompt.offered_name == name)
    }

    pub(super) async fn list_prompts(&self, caller: &Caller) -> Vec<RawObject> {
        let items = self.list_all(ListKind::PROMPTS, caller).await.items;
        self.name_prompts(items)
            .into_iter()
            .map(|prompt| prompt.item.fields.with("name", &prompt.offered_name))
            .collect()
    }

    /// Only the servers that could own the name are started.
    pub(super) async fn route_prompt(
        &self,
        name: &str,
        caller: &Caller,
    ) -> Result<PromptRoute, RpcError> {
        let servers = self.runtime.possible_owners(name);
        if self.options.no_prefix
            && let [server] = servers.as_slice()
        {
            return Ok(PromptRoute {
                upstream: server.upstream.clone()?,
                own_name: name.into(),
            });
        }
        // The client has the name from the last lists, so a list that fails now is no obstacle.
        let mut instances = Vec::new();
        let mut last_items = Vec::new();
        for server in &servers {
            let instance = server.upstream.clone()?.instance_for(caller).await?;
            let listed = instance.last_list(ListKind::PROMPTS).unwrap_or_default();
            last_items.extend(self.usable_items(server, ListKind::PROMPTS, &listed));
            instances.push(instance);
        }
        let mut prompt = self.find_prompt(last_items, name);
        if prompt.is_none() {
            let mut items = Vec::new();
            for (server, instance) in servers.iter().zip(instances) {
                let listed = instance.list(ListKind::PROMPTS).await?;
                items.extend(self.usable_items(server, ListKind::PROMPTS, &listed));
            }
            prompt = self.find_prompt(items, name);
        }
        let Some(prompt) = prompt else {
            let message = "There is no prompt of that name.";
            return Err(RpcError::new(RpcError::INVALID_PARAMS, message));
        };
        Ok(PromptRoute {
            upstream: prompt.item.server.upstream?,
            own_name: prompt.own_name,
        })
    }

    pub(super) async fn get_prompt(&self, client: &ServedClient, params: RawObject) -> Reply {
        let name = required_text(&params, "name")?;
        let caller = client.caller();
        let PromptRoute { upstream, own_name } = self.route_prompt(&name, &caller).await?;
        let params = params.with("name", &own_name);
        let result = upstream
            .request(method::GET_PROMPT, params, &caller)
            .await??;
        Ok(self.with_routed_links(&upstream, result).await)
    }
}
