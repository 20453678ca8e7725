//! What a view may ask of its own server.

use std::sync::Arc;

use tokio::sync::watch;

use super::Apps;
use super::views::expired;
use crate::connections::{CallListener, Caller, ToolRoute, Upstream};
use crate::mcp::{ListKind, method};
use crate::{Error, ErrorKind, JsonObject, RawJson, RawObject, Result};

const MAX_REQUEST_BYTES: usize = 256 << 10;

/// A request that a view may make.
enum ViewRequest {
    ListTools,
    CallTool { name: String, arguments: JsonObject },
    ListResources,
    ListResourceTemplates,
    ReadResource { uri: Option<String> },
}

impl ViewRequest {
    /// Parameters of the wrong type count as missing, which the server or the filter then refuses.
    fn parse(method: &str, params: &RawJson) -> Result<Self> {
        if params.as_str().len() > MAX_REQUEST_BYTES {
            let limit = MAX_REQUEST_BYTES >> 10;
            let message = format!("The request is past the limit of {limit} KiB.");
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        let params: RawObject = params.parse().unwrap_or_default();
        match method {
            method::LIST_TOOLS => Ok(Self::ListTools),
            method::CALL_TOOL => Ok(Self::CallTool {
                name: params.get("name").unwrap_or_default(),
                arguments: params.get("arguments").unwrap_or_default(),
            }),
            method::LIST_RESOURCES => Ok(Self::ListResources),
            method::LIST_TEMPLATES => Ok(Self::ListResourceTemplates),
            method::READ_RESOURCE => Ok(Self::ReadResource {
                uri: params.get("uri"),
            }),
            _ => Err(Error::new(
                ErrorKind::Unsupported,
                "An App cannot use that method.",
            )),
        }
    }

    /// The name that the tool filter and the run's policy have to allow.
    fn required_tool(&self) -> Option<String> {
        match self {
            Self::ListTools => None,
            Self::CallTool { name, .. } => Some(name.clone()),
            Self::ListResources | Self::ListResourceTemplates => Some("resources_list".into()),
            Self::ReadResource { .. } => Some("resources_read".into()),
        }
    }
}

fn forbidden(message: &str) -> Error {
    Error::new(ErrorKind::Forbidden, message)
}

fn list_result(field: &str, items: &[RawJson]) -> RawJson {
    RawJson::of(&RawObject::default().with(field, &items))
}

async fn list(upstream: &Arc<Upstream>, kind: ListKind) -> Result<RawJson> {
    let field = kind.field;
    Ok(list_result(field, &upstream.list(kind).await?))
}

impl Apps {
    /// Answers a view's `tools/list`, `tools/call`, `resources/list`, `resources/templates/list` or
    /// `resources/read`.
    ///
    /// Dropping the future cancels the request at the server. So does closing or revoking the view.
    pub async fn request(&self, view_id: &str, method: &str, params: &RawJson) -> Result<RawJson> {
        self.request_with_listener(view_id, method, params, None)
            .await
    }

    /// Like [`Self::request`]. The listener gets the progress and the questions of a tool call.
    ///
    /// It can allow a held call, so it must ask the host's own user, and never a link's visitor.
    pub async fn request_with_listener(
        &self,
        view_id: &str,
        method: &str,
        params: &RawJson,
        listener: Option<Arc<dyn CallListener>>,
    ) -> Result<RawJson> {
        let request = ViewRequest::parse(method, params)?;
        tracing::trace!(method, "request from an App");
        let required_tool = request.required_tool();
        let upstream = self.authorize(view_id, required_tool.as_deref())?;
        let mut revoked = self.watch_revocation(view_id)?;
        let outcome = tokio::select! {
            outcome = self.perform(view_id, &upstream, request, listener) => outcome,
            _ = revoked.changed() => Err(expired()),
        };
        // The filter may have changed meanwhile, and then the data must not reach the App.
        self.runtime.follow_config().await?;
        self.authorize(view_id, required_tool.as_deref())?;
        outcome
    }

    /// The view's server, if the view may use this tool of it now.
    fn authorize(&self, view_id: &str, tool: Option<&str>) -> Result<Arc<Upstream>> {
        let views = self.views();
        let lease = views.lease(view_id)?;
        let Some(permission) = &lease.permission else {
            let error = forbidden("This view is read-only.");
            return Err(error.with_hint("Run its tool again to use it."));
        };
        let upstream = match self.runtime.upstream(&lease.view.descriptor.server) {
            Ok(current) if Arc::ptr_eq(&current, &permission.upstream) => current,
            _ => {
                let message = "The view's server was changed, disabled or removed.";
                return Err(forbidden(message));
            }
        };
        if let Some(tool) = tool
            && !(permission.policy.allows(tool) && upstream.server().allows_tool(tool))
        {
            let message = "The tool filter or the run's policy does not allow that.";
            return Err(forbidden(message));
        }
        Ok(upstream)
    }

    /// A channel that closes when the view is revoked or ends.
    fn watch_revocation(&self, view_id: &str) -> Result<watch::Receiver<()>> {
        let views = self.views();
        match &views.lease(view_id)?.permission {
            Some(permission) => Ok(permission.revocation.subscribe()),
            None => Err(expired()),
        }
    }

    async fn perform(
        &self,
        view_id: &str,
        upstream: &Arc<Upstream>,
        request: ViewRequest,
        listener: Option<Arc<dyn CallListener>>,
    ) -> Result<RawJson> {
        match request {
            ViewRequest::ListTools => {
                let catalog = upstream.catalog().await?;
                let usable: Vec<RawJson> = catalog
                    .tools
                    .iter()
                    .filter(|tool| tool.is_for_apps)
                    .filter(|tool| self.authorize(view_id, Some(&tool.name)).is_ok())
                    .map(|tool| RawJson::of(&tool.definition))
                    .collect();
                Ok(list_result("tools", &usable))
            }
            ViewRequest::CallTool { name, arguments } => {
                let route = ToolRoute::for_anyone(upstream.clone(), &name).await?;
                if !route.tool.is_for_apps {
                    return Err(forbidden("That tool is not for Apps."));
                }
                // Finding the tool can take a while, during which the filter may have changed.
                self.authorize(view_id, Some(&name))?;
                let client = "the server's own App".into();
                let call = route.call_as(client, arguments, listener);
                self.runtime.recorded(upstream, &name, call).await
            }
            ViewRequest::ListResources => list(upstream, ListKind::RESOURCES).await,
            ViewRequest::ListResourceTemplates => list(upstream, ListKind::TEMPLATES).await,
            ViewRequest::ReadResource { uri } => {
                let params = RawObject::default().with("uri", &uri);
                upstream
                    .result_of(method::READ_RESOURCE, params, &Caller::default())
                    .await
            }
        }
    }
}
