//! Runs a tool and leases its view, or rebuilds a view from its descriptor.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::views::Authority;
use super::{AppView, Apps, ViewDescriptor, csp};
use crate::connections::{APP_MIME_TYPE, Caller, Target, Upstream};
use crate::{CallListener, Error, ErrorKind, JsonObject, RawJson, RawObject, Result, ToolFilter};

const MAX_HTML_BYTES: usize = 2 << 20;
const LONGEST_DESCRIPTOR_FIELD: usize = 2048;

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

impl Apps {
    /// Calls a tool as a model would. A view that cannot be shown never costs the result.
    pub async fn run(
        &self,
        request: AppRunRequest,
        listener: Option<Arc<dyn CallListener>>,
    ) -> Result<AppRun> {
        let target = Target::named(self.runtime.upstream(&request.server)?, &request.tool).await?;
        if !request.policy.allows(&request.tool) {
            return Err(Error::new(
                ErrorKind::Forbidden,
                format!("This run's policy does not allow \"{}\".", request.tool),
            ));
        }
        let arguments = RawJson::of(&request.arguments);
        let result = target.call_attended(request.arguments, listener).await?;
        let Some(resource_uri) = target.tool.app_uri.clone() else {
            return Ok(AppRun {
                result,
                view: None,
                view_problem: None,
            });
        };
        let has_succeeded = result
            .parse::<RawObject>()
            .is_some_and(|result| result.get("isError") != Some(true));
        let authority = Authority {
            upstream: target.upstream.clone(),
            policy: request.policy,
            turn: request.turn.filter(|_| has_succeeded),
            alive: Default::default(),
        };
        let descriptor = ViewDescriptor {
            server: target.upstream.server().name.clone(),
            tool: request.tool,
            resource_uri,
            tool_call_id: request.tool_call_id,
        };
        let view = async {
            let document = self.fetch(&target.upstream, &descriptor).await?;
            self.lease(
                descriptor,
                document,
                Some((arguments, result.clone(), authority)),
            )
        };
        let view = view.await;
        Ok(AppRun {
            result,
            view_problem: view.as_ref().err().map(Error::with_advice),
            view: view.ok(),
        })
    }

    /// Shows the App of an earlier call again, read-only. `transcript` is the host's own record, never a browser's word.
    pub async fn rebuild(
        &self,
        tool_call_id: &str,
        transcript: &[ViewDescriptor],
    ) -> Result<AppView> {
        self.check_enabled()?;
        let unknown = |reason: &str| {
            Error::new(
                ErrorKind::NotFound,
                format!("That view cannot be rebuilt: {reason}."),
            )
        };
        let descriptor = transcript
            .iter()
            .rfind(|recorded| recorded.tool_call_id == tool_call_id)
            .ok_or_else(|| unknown("no such call is on record"))?;
        let upstream = self.runtime.upstream(&descriptor.server)?;
        if upstream.tool(&descriptor.tool).await?.app_uri.as_ref() != Some(&descriptor.resource_uri)
        {
            return Err(unknown("its tool has another App now"));
        }
        self.lease(
            descriptor.clone(),
            self.fetch(&upstream, descriptor).await?,
            None,
        )
    }

    /// The App's HTML, and the origins that it declares.
    async fn fetch(
        &self,
        upstream: &Arc<Upstream>,
        descriptor: &ViewDescriptor,
    ) -> Result<(String, Value)> {
        self.check_enabled()?;
        let unfit =
            |kind, reason: String| Error::new(kind, format!("The App is not shown: {reason}."));
        if [
            &descriptor.tool,
            &descriptor.resource_uri,
            &descriptor.tool_call_id,
        ]
        .iter()
        .any(|field| field.len() > LONGEST_DESCRIPTOR_FIELD)
        {
            return Err(unfit(
                ErrorKind::LimitExceeded,
                format!("a name in it is past the limit of {LONGEST_DESCRIPTOR_FIELD} bytes"),
            ));
        }
        let read = upstream
            .result_of(
                "resources/read",
                RawObject::default().with("uri", &descriptor.resource_uri),
                &Caller::default(),
            )
            .await?
            .to_value();
        let content = &read["contents"][0];
        let decoded =
            || String::from_utf8(BASE64_STANDARD.decode(content["blob"].as_str()?).ok()?).ok();
        match content["text"]
            .as_str()
            .map(Into::into)
            .or_else(decoded)
            .filter(|_| content["mimeType"] == APP_MIME_TYPE)
        {
            None => Err(unfit(
                ErrorKind::Protocol,
                format!("its resource is not of the type {APP_MIME_TYPE}"),
            )),
            Some(html) if html.len() > MAX_HTML_BYTES => Err(unfit(
                ErrorKind::LimitExceeded,
                format!("it is past the limit of {} MiB", MAX_HTML_BYTES >> 20),
            )),
            Some(html) => Ok((html, csp::tidy(&content["_meta"]["ui"]["csp"]))),
        }
    }
}
