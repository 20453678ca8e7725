//! Makes the Gateway apply the saved `mcp` section.

use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};
use url::Url;

use super::link::{ADMIN, READ, Session};
use crate::base::network;
use crate::{BridgeOptions, Error, ErrorKind, JsonObject, OpenClawMcp, Result};

const PATIENCE: Duration = Duration::from_secs(20);
const LOOK_EVERY: Duration = Duration::from_millis(400);

/// What the Gateway did.
#[derive(Clone, Debug, Serialize)]
pub struct Publication {
    /// A sentence or two for the user.
    pub message: String,
}

fn names(section: &Value) -> std::collections::BTreeSet<&str> {
    section["servers"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, _)| name.as_str())
        .collect()
}

/// The merge patch that turns `theirs` into `ours`. Each list that it shortens or deletes has to be named too.
fn difference(path: &str, theirs: &Value, ours: &Value, lists: &mut Vec<String>) -> Value {
    if theirs.is_array() {
        lists.push(path.into());
    }
    let Some(fields) = theirs.as_object() else {
        return ours.clone();
    };
    let mut patch = ours.as_object().cloned().unwrap_or_default();
    for (key, field) in fields {
        patch.insert(
            key.clone(),
            difference(&format!("{path}.{key}"), field, &ours[key], lists),
        );
    }
    if ours.is_object() {
        patch.into()
    } else {
        ours.clone()
    }
}

#[doc(hidden)]
impl OpenClawMcp {
    /// A Gateway that reads this same file is only asked whether it has taken it up, since its own writer would strip
    /// the comments. Another is patched: of its servers that are not saved here, only those in `removed` are deleted.
    pub async fn publish(
        &self,
        gateway: &BridgeOptions,
        removed: &[String],
    ) -> Result<Publication> {
        let config = self.config().await?;
        let (ours, mut endpoint) = (
            Value::from(config.section().clone()),
            self.gateway_endpoint(gateway, vec![READ]).await?,
        );
        let session = Session::open(&self.ports, &endpoint)
            .await
            .map_err(|failure| failure.error)?;
        let state = session.request("config.get", json!({})).await?.to_value();
        let (url, is_here) = (
            endpoint.shown_url(),
            Url::parse(endpoint.url.expose()).is_ok_and(|url| network::is_loopback(&url)),
        );
        if is_here
            && self
                .ports
                .host
                .is_same_file(
                    state["path"].as_str().unwrap_or_default().as_ref(),
                    config.snapshot.location.as_ref(),
                )
                .await
        {
            self.await_reload(&session, &ours).await?;
            return Ok(Publication {
                message: format!("The Gateway at {url} reads this file, and has applied it."),
            });
        }
        let mut theirs = json!({"servers": JsonObject::new()});
        state["sourceConfig"]["mcp"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| *key == "servers" || ours.get(key).is_some())
            .for_each(|(key, value)| theirs[key] = value.clone());
        let kept: Vec<String> = names(&theirs)
            .difference(&names(&ours))
            .map(|name| (*name).to_owned())
            .filter(|name| !removed.contains(name))
            .collect();
        theirs["servers"]
            .as_object_mut()
            .into_iter()
            .for_each(|servers| servers.retain(|name, _| !kept.contains(name)));
        let (mut wanted, mut lists) = (ours.clone(), Vec::new());
        wanted["servers"] = config.servers().clone().into();
        let patch = json!({"mcp": difference("mcp", &theirs, &wanted, &mut lists)});
        endpoint.scopes = vec![READ, ADMIN];
        let admin = Session::open(&self.ports, &endpoint)
            .await
            .map_err(|failure| failure.error)?;
        admin
            .request(
                "config.patch",
                json!({"raw": patch.to_string(), "baseHash": state["hash"], "replacePaths": lists}),
            )
            .await?;
        let settings = state["sourceConfig"]["mcp"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, _)| key.clone());
        let settings: Vec<_> = settings.filter(|key| wanted.get(key).is_none()).collect();
        let own = [("servers", kept), ("settings", settings)]
            .into_iter()
            .filter(|(_, names)| !names.is_empty());
        let remark = own
            .map(|(kind, names)| format!(" It keeps {kind} of its own: {}.", names.join(", ")))
            .collect::<Vec<_>>()
            .concat();
        Ok(Publication {
            message: format!(
                "The Gateway at {url} has a config of its own, which was patched to match.{remark}"
            ),
        })
    }

    async fn await_reload(&self, session: &Session, ours: &Value) -> Result<()> {
        let applied = async {
            loop {
                let state = session.request("config.get", json!({})).await?.to_value();
                if state["valid"] == false {
                    let paths: Vec<_> = state["issues"]
                        .as_array()
                        .into_iter()
                        .flatten()
                        .filter_map(|issue| issue["path"].as_str())
                        .collect();
                    return Err(Error::new(
                        ErrorKind::InvalidConfig,
                        format!("The Gateway rejects the file, at {}.", paths.join(", ")),
                    )
                    .with_hint("`openclaw doctor` says why."));
                }
                if names(&state["sourceConfig"]["mcp"]) == names(ours)
                    && state["appliedConfigHash"] == state["configRevisionHash"]
                {
                    return Ok(());
                }
                self.ports.clock.sleep(LOOK_EVERY).await;
            }
        };
        self.ports
            .clock
            .timeout(PATIENCE, applied)
            .await
            .unwrap_or_else(|| {
                Err(Error::new(
                    ErrorKind::Timeout,
                    "The Gateway reads this file, and has not applied it within 20 s.",
                )
                .with_hint("If gateway.reload is off, run `openclaw gateway restart`."))
            })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::testing::{World, assert_fails, definition};

    #[tokio::test(start_paused = true)]
    async fn only_a_gateway_with_a_file_of_its_own_is_patched_or_asked_for_admin() {
        let world = World::default();
        world
            .mcp()
            .set("s", definition(json!({"command": "x"})))
            .await
            .unwrap();
        let publish = async |state| {
            world.gateway.state().answers =
                [("config.get", state), ("config.patch", json!({}))].into();
            world
                .mcp()
                .publish(&Default::default(), &["gone".into()])
                .await
        };
        let same_file = |applied| json!({"path": "memory", "sourceConfig": world.config.document(), "configRevisionHash": "new", "appliedConfigHash": applied});
        publish(same_file("new")).await.unwrap();
        assert_fails(publish(same_file("old")).await, "has not applied it");
        assert!(
            world
                .gateway
                .state()
                .dials
                .iter()
                .all(|dial| dial.scopes == ["operator.read"])
        );

        let theirs =
            json!({"servers": {"s": {"command": "old", "args": ["a"]}, "gone": {}, "theirs": {}}});
        publish(json!({"path": "/other", "hash": "h", "sourceConfig": {"mcp": theirs}}))
            .await
            .unwrap();
        let patch =
            json!({"mcp": {"servers": {"s": {"command": "x", "args": null}, "gone": null}}})
                .to_string();
        assert_eq!(
            world.gateway.state().changes,
            [json!({"raw": patch, "baseHash": "h", "replacePaths": ["mcp.servers.s.args"]})]
        );
    }
}
