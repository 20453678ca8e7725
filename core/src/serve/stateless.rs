//! The protocol from 2026-07-28 on, in which every request introduces its client.

use std::sync::Arc;

use serde_json::json;

use super::client::{ClientProfile, ServedClient};
use super::service::Service;
use super::session::{ClientRequest, Session};
use super::subscribers::{LISTS, MAX_SUBSCRIPTIONS};
use crate::mcp::{self, ProtocolVersion, Reply, RpcError, meta, method};
use crate::{JsonObject, RawJson, RawObject};

/// The field of `subscriptions/listen` that names resources.
const RESOURCE_SUBSCRIPTIONS: &str = "resourceSubscriptions";

/// The version that a request names for itself.
pub(super) fn version_of(params: &RawObject) -> Option<String> {
    let fields: RawObject = params.get("_meta")?;
    fields.get(meta::PROTOCOL_VERSION)
}

/// The name that a request gives its client.
pub(super) fn client_name(params: &RawObject) -> Arc<str> {
    let fields: RawObject = params.get("_meta").unwrap_or_default();
    ClientProfile::new(fields.get(meta::CLIENT_INFO), None).name
}

/// Whether a version is a stateless one. One that we do not know is taken to be newer.
pub(super) fn is_stateless_version(name: &str) -> bool {
    ProtocolVersion::with_sessions(name).is_none()
}

/// Whether a request is made under the stateless protocol.
pub(super) fn is_stateless(method: &str, params: &RawObject) -> bool {
    method == method::DISCOVER || version_of(params).is_some_and(|name| is_stateless_version(&name))
}

/// Fails unless the request says all that it must, in a version that is offered.
pub(super) fn check(
    service: &dyn Service,
    method: &str,
    params: &RawObject,
) -> Result<(), RpcError> {
    // This error tells a client that probes to fall back to `initialize`.
    if method == method::DISCOVER && !service.allows_stateless() {
        return Err(RpcError::unknown_method(method));
    }
    let capabilities: Option<JsonObject> = params
        .get::<RawObject>("_meta")
        .and_then(|fields| fields.get(meta::CLIENT_CAPABILITIES));
    let (Some(requested), Some(_)) = (version_of(params), capabilities) else {
        let message = format!(
            "_meta needs {} and {}.",
            meta::PROTOCOL_VERSION,
            meta::CLIENT_CAPABILITIES
        );
        return Err(RpcError::new(RpcError::INVALID_PARAMS, message));
    };
    let supported = offered_versions(service);
    if supported.iter().any(|version| version.name() == requested) {
        return Ok(());
    }
    Err(RpcError {
        code: RpcError::UNSUPPORTED_VERSION,
        message: "That protocol version is not offered.".into(),
        data: Some(json!({"supported": supported, "requested": requested}).into()),
    })
}

fn offered_versions(service: &dyn Service) -> Vec<ProtocolVersion> {
    ProtocolVersion::ALL
        .iter()
        .copied()
        .filter(|version| version.has_sessions() || service.allows_stateless())
        .collect()
}

/// Answers a stateless request. The session only lends it an identity.
pub(super) async fn answer(session: &Session, mut request: ClientRequest) -> Reply {
    let service = &*session.server.service;
    check(service, &request.method, &request.params)?;
    let profile = request.params.edit_meta(take_profile);
    let client = session.client(profile, request.outbox.clone());
    service.accept_client(&client).await?;

    let method = request.method.as_str();
    let result = match method {
        method::DISCOVER => discover(service, service.instructions(&client).await),
        method::LISTEN => listen(session, &client, &request).await,
        _ => {
            let reply = session.ask_service(&client, method, request.params).await;
            reply.map_err(with_stateless_code)?
        }
    };
    Ok(with_required_fields(method, &result))
}

/// Takes what the client says of itself out of `_meta`, so that it does not reach a server.
fn take_profile(fields: &mut RawObject) -> ClientProfile {
    let profile = ClientProfile {
        log_level: fields.get(meta::LOG_LEVEL),
        is_stateless: true,
        ..ClientProfile::new(
            fields.get(meta::CLIENT_INFO),
            fields.get(meta::CLIENT_CAPABILITIES),
        )
    };
    fields.remove(meta::PROTOCOL_VERSION);
    fields.remove(meta::LOG_LEVEL);
    fields.remove(meta::CLIENT_INFO);
    fields.remove(meta::CLIENT_CAPABILITIES);
    profile
}

fn with_stateless_code(mut error: RpcError) -> RpcError {
    if error.code == RpcError::RESOURCE_NOT_FOUND {
        error.code = RpcError::INVALID_PARAMS;
    }
    error
}

fn discover(service: &dyn Service, instructions: Option<String>) -> RawJson {
    let mut result = RawObject::default()
        .with("supportedVersions", &offered_versions(service))
        .with("capabilities", &service.capabilities())
        .with("_meta", &json!({meta::SERVER_INFO: mcp::implementation()}));
    if let Some(instructions) = instructions {
        result.set("instructions", &instructions);
    }
    RawJson::of(&result)
}

/// Adds the fields that this protocol requires of a result, and that older servers leave out.
fn with_required_fields(method: &str, result: &RawJson) -> RawJson {
    let mut fields: RawObject = result.parse().unwrap_or_default();
    let can_be_cached =
        method.ends_with("/list") || method == method::DISCOVER || method == method::READ_RESOURCE;
    let needs_input = fields.get("resultType") == Some("input_required");
    if !fields.has("resultType") {
        fields.set("resultType", &"complete");
    }
    if can_be_cached && !needs_input {
        if !fields.has("ttlMs") {
            fields.set("ttlMs", &0);
        }
        if !fields.has("cacheScope") {
            fields.set("cacheScope", &"private");
        }
    }
    RawJson::of(&fields)
}

/// Sends the changes that the client asks for, until it cancels the request.
async fn listen(session: &Session, client: &ServedClient, request: &ClientRequest) -> RawJson {
    let service = &session.server.service;
    let wanted: RawObject = request.params.get("notifications").unwrap_or_default();
    let mut granted = RawObject::default();

    let offered = service.capabilities();
    let mut lists = Vec::new();
    for list in LISTS {
        let field = format!("{list}ListChanged");
        if wanted.get(&field) == Some(true) && offered[list]["listChanged"] == true {
            granted.set(&field, &true);
            lists.push(list);
        }
    }

    let wanted_uris: Vec<RawJson> = wanted.get(RESOURCE_SUBSCRIPTIONS).unwrap_or_default();
    let wanted_uris = wanted_uris.iter().filter_map(RawJson::parse::<String>);
    let mut subscriptions = Vec::new();
    let mut uris = Vec::new();
    for uri in wanted_uris.take(MAX_SUBSCRIPTIONS) {
        match service.subscribe(client, &uri).await {
            Ok(subscription) => {
                subscriptions.push(subscription);
                uris.push(uri);
            }
            Err(error) => tracing::debug!(code = error.code, "did not grant a subscription"),
        }
    }
    if !uris.is_empty() {
        granted.set(RESOURCE_SUBSCRIPTIONS, &uris);
    }

    let subscribers = &session.server.context.subscribers;
    let subscriber = subscribers.add(client.id, lists, Some(request.id.clone()));
    let acknowledgement = RawObject::default().with("notifications", &granted);
    subscriber.notify(method::LISTEN_ACKNOWLEDGED, acknowledgement);
    subscriber.uris.lock().extend(uris);
    subscriber.deliver(&request.outbox).await;
    json!({"_meta": {meta::SUBSCRIPTION_ID: request.id.to_value()}}).into()
}
