//! Runs a tool and leases its view, or rebuilds a view from its descriptor.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::resource::AppResource;
use super::views::{LiveCall, Permission};
use super::{AppView, Apps, ViewDescriptor};
use crate::connections::{CallListener, ToolRoute, Upstream};
use crate::definition::ToolFilter;
use crate::{Error, ErrorKind, JsonObject, RawJson, RawObject, Result};

/// A tool call that may have a view.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct AppRunRequest {
    /// The server's key in `mcp.servers`.
    pub server: String,
    /// Its own name for the tool.
    pub tool: String,
    /// The arguments.
    pub arguments: JsonObject,
    /// The host's id for this call.
    pub tool_call_id: String,
    /// The host's id for the turn, whose final reply may get a launch action.
    pub turn: Option<String>,
    /// Which of the server's tools this run, and so its view, may call. `resources_list` and `resources_read` count too.
    pub policy: ToolFilter,
}

/// The outcome of such a call.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct AppRun {
    /// The tool's result.
    pub result: RawJson,
    /// Its view, if it has one that can be shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub view: Option<AppView>,
    /// Why its view cannot be shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub view_problem: Option<String>,
}

fn has_succeeded(result: &RawJson) -> bool {
    result
        .parse::<RawObject>()
        .is_some_and(|result| result.get("isError") != Some(true))
}

fn cannot_rebuild(reason: &str) -> Error {
    let message = format!("That view cannot be rebuilt: {reason}.");
    Error::new(ErrorKind::NotFound, message)
}

impl Apps {
    /// Calls a tool as a model would. The result is returned even if its view cannot be shown.
    pub async fn run(
        &self,
        request: AppRunRequest,
        listener: Option<Arc<dyn CallListener>>,
    ) -> Result<AppRun> {
        let upstream = self.runtime.upstream(&request.server)?;
        let route = ToolRoute::for_model(upstream, &request.tool).await?;
        if !request.policy.allows(&request.tool) {
            let message = format!("This run's policy does not allow \"{}\".", request.tool);
            return Err(Error::new(ErrorKind::Forbidden, message));
        }
        let arguments = RawJson::of(&request.arguments);
        let call = route.call_with_listener(request.arguments, listener);
        let call = self.runtime.recorded(&route.upstream, &request.tool, call);
        let mut run = AppRun {
            result: call.await?,
            view: None,
            view_problem: None,
        };
        let Some(resource_uri) = route.tool.app_uri.clone() else {
            return Ok(run);
        };

        let descriptor = ViewDescriptor {
            server: route.upstream.server().name.clone(),
            tool: request.tool,
            resource_uri,
            tool_call_id: request.tool_call_id,
        };
        let turn = if has_succeeded(&run.result) {
            request.turn
        } else {
            None
        };
        let call = LiveCall {
            arguments,
            result: run.result.clone(),
            permission: Permission {
                upstream: route.upstream.clone(),
                policy: request.policy,
                turn,
                revocation: Default::default(),
            },
        };
        match self.show(&route.upstream, descriptor, Some(call)).await {
            Ok(view) => run.view = Some(view),
            Err(error) => run.view_problem = Some(error.with_advice()),
        }
        Ok(run)
    }

    /// Shows the App of an earlier call again, read-only.
    ///
    /// `transcript` has to be the host's own record. Never take it from a browser.
    pub async fn rebuild(
        &self,
        tool_call_id: &str,
        transcript: &[ViewDescriptor],
    ) -> Result<AppView> {
        self.check_enabled()?;
        let descriptor = transcript
            .iter()
            .rfind(|recorded| recorded.tool_call_id == tool_call_id)
            .ok_or_else(|| cannot_rebuild("no such call is on record"))?;
        let upstream = self.runtime.upstream(&descriptor.server)?;
        let tool = upstream.tool(&descriptor.tool).await?;
        if tool.app_uri.as_ref() != Some(&descriptor.resource_uri) {
            return Err(cannot_rebuild("its tool has another App now"));
        }
        self.show(&upstream, descriptor.clone(), None).await
    }

    /// Reads the App and leases a view of it. Without a call, the view is read-only.
    async fn show(
        &self,
        upstream: &Arc<Upstream>,
        descriptor: ViewDescriptor,
        call: Option<LiveCall>,
    ) -> Result<AppView> {
        self.check_enabled()?;
        let resource = AppResource::read(upstream, &descriptor).await?;
        self.lease(descriptor, resource, call)
    }
}
