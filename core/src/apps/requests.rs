//! What a view may ask of its own server.

use std::sync::Arc;

use super::Apps;
use super::views::expired;
use crate::connections::{Caller, Target, Upstream};
use crate::mcp::ListKind;
use crate::{Error, ErrorKind, RawJson, RawObject, Result};

const MAX_OPERATION_BYTES: usize = 256 << 10;

fn forbidden(message: &str) -> Error {
    Error::new(ErrorKind::Forbidden, message)
}

impl Apps {
    /// Answers a view's `tools/list`, `tools/call`, `resources/list`, `resources/templates/list` or `resources/read`.
    ///
    /// Dropping the future cancels the request at the server, and so does the end of the view or of its authority.
    pub async fn request(&self, view_id: &str, method: &str, params: &RawJson) -> Result<RawJson> {
        if params.as_str().len() > MAX_OPERATION_BYTES {
            return Err(Error::new(
                ErrorKind::LimitExceeded,
                format!(
                    "The request is past the limit of {} KiB.",
                    MAX_OPERATION_BYTES >> 10
                ),
            ));
        }
        let params: RawObject = params.parse().unwrap_or_default();
        let needed = match method {
            "tools/list" => None,
            "tools/call" => Some(params.get::<String>("name").unwrap_or_default()),
            "resources/read" => Some("resources_read".into()),
            "resources/list" | "resources/templates/list" => Some("resources_list".into()),
            _ => {
                return Err(Error::new(
                    ErrorKind::Unsupported,
                    "An App cannot use that method.",
                ));
            }
        };
        let upstream = self.authorized(view_id, needed.as_deref())?;
        let mut alive = self
            .views()
            .leases
            .get(view_id)
            .and_then(|lease| Some(lease.authority.as_ref()?.alive.subscribe()))
            .ok_or_else(expired)?;
        let outcome = tokio::select! {
            outcome = self.perform(view_id, &upstream, method, params) => outcome,
            _ = alive.changed() => Err(expired()),
        };
        // The filter may have changed meanwhile, and then the data must not reach the App.
        self.runtime.follow_config().await?;
        self.authorized(view_id, needed.as_deref()).and(outcome)
    }

    /// The view's server, if the view may use this tool of it now.
    fn authorized(&self, view_id: &str, tool: Option<&str>) -> Result<Arc<Upstream>> {
        let views = self.views();
        let lease = views.leases.get(view_id).ok_or_else(expired)?;
        let authority = lease.authority.as_ref().ok_or_else(|| {
            forbidden("This view is read-only.").with_hint("Run its tool again to use it.")
        })?;
        let current = self
            .runtime
            .upstream(&lease.view.descriptor.server)
            .ok()
            .filter(|current| Arc::ptr_eq(current, &authority.upstream));
        let upstream = current
            .ok_or_else(|| forbidden("The view's server was changed, disabled or removed."))?;
        match tool
            .is_none_or(|tool| authority.policy.allows(tool) && upstream.server().allows_tool(tool))
        {
            true => Ok(upstream),
            false => Err(forbidden(
                "The tool filter or the run's policy does not allow that.",
            )),
        }
    }

    async fn perform(
        &self,
        view_id: &str,
        upstream: &Arc<Upstream>,
        method: &str,
        params: RawObject,
    ) -> Result<RawJson> {
        let listed = |field: &str, items: Vec<RawJson>| {
            RawJson::of(&RawObject::default().with(field, &items))
        };
        match method {
            "tools/list" => {
                let offer = upstream.offer().await?;
                let usable = offer.tools.iter().filter(|tool| {
                    tool.is_for_apps && self.authorized(view_id, Some(&tool.name)).is_ok()
                });
                Ok(listed(
                    "tools",
                    usable.map(|tool| RawJson::of(&tool.definition)).collect(),
                ))
            }
            "tools/call" => {
                let name: String = params.get("name").unwrap_or_default();
                let target = Target::own(upstream.clone(), &name).await?;
                if !target.tool.is_for_apps {
                    return Err(forbidden("That tool is not for Apps."));
                }
                self.authorized(view_id, Some(&name))?;
                target
                    .call_attended(params.get("arguments").unwrap_or_default(), None)
                    .await
            }
            "resources/read" => {
                upstream
                    .result_of(
                        "resources/read",
                        RawObject::default().with("uri", &params.get::<String>("uri")),
                        &Caller::default(),
                    )
                    .await
            }
            _ => {
                let kind = if method == ListKind::RESOURCES.method {
                    ListKind::RESOURCES
                } else {
                    ListKind::TEMPLATES
                };
                Ok(listed(kind.field, upstream.list(kind).await?))
            }
        }
    }
}
