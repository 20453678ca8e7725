//! The protocol from 2026-07-28 on, in which every request introduces its client.

use std::sync::Arc;

use openclaw_mcp_adapters::wire::{self, ErrorCode, ProtocolVersion, meta};
use openclaw_mcp_core::ports::{Reply, RpcError};
use openclaw_mcp_core::{JsonObject, RawJson, RawObject};
use serde_json::{Value, json};

use super::Service;
use super::audience::MAX_SUBSCRIPTIONS;
use super::session::{Asked, LISTS, Profile, Session};

const DISCOVER: &str = "server/discover";

/// The version that a request names for itself.
pub fn version_of(params: &RawObject) -> Option<String> {
    params
        .get::<RawObject>("_meta")?
        .get(meta::PROTOCOL_VERSION)
}

pub fn is_meant(method: &str, params: &RawObject) -> bool {
    method == DISCOVER
        || version_of(params).is_some_and(|name| {
            wire::known_version(&name).is_none_or(|version| !version.has_initialize())
        })
}

/// Fails unless the request says all that it must, in a version that is offered.
pub fn check(service: &dyn Service, method: &str, params: &RawObject) -> Result<(), RpcError> {
    // To a client that probes, this is how an older server looks.
    if method == DISCOVER && !service.allows_stateless() {
        return Err(RpcError::unknown_method(method));
    }
    let has_capabilities = params.get::<RawObject>("_meta").is_some_and(|fields| {
        fields
            .get::<JsonObject>(meta::CLIENT_CAPABILITIES)
            .is_some()
    });
    let incomplete = || {
        RpcError::new(
            RpcError::INVALID_PARAMS,
            format!(
                "_meta needs {} and {}.",
                meta::PROTOCOL_VERSION,
                meta::CLIENT_CAPABILITIES
            ),
        )
    };
    let requested = version_of(params)
        .filter(|_| has_capabilities)
        .ok_or_else(incomplete)?;
    let supported = versions(service);
    if supported
        .iter()
        .any(|version| version.as_str() == requested)
    {
        return Ok(());
    }
    let data = Some(json!({"supported": supported, "requested": requested}).into());
    Err(RpcError {
        data,
        ..RpcError::new(
            ErrorCode::UNSUPPORTED_PROTOCOL_VERSION.0,
            "That protocol version is not offered.",
        )
    })
}

fn versions(service: &dyn Service) -> Vec<&'static ProtocolVersion> {
    ProtocolVersion::KNOWN_VERSIONS
        .iter()
        .rev()
        .filter(|version| version.has_initialize() || service.allows_stateless())
        .collect()
}

pub async fn answer(session: &Arc<Session>, mut asked: Asked) -> Reply {
    let service = &*session.service;
    check(service, &asked.method, &asked.params)?;
    let profile = asked.params.edit_meta(|fields| {
        let mut take = |key| fields.remove(key).unwrap_or_default();
        take(meta::PROTOCOL_VERSION);
        Profile {
            log_level: take(meta::LOG_LEVEL).parse(),
            ..Profile::of(
                take(meta::CLIENT_INFO).parse(),
                take(meta::CLIENT_CAPABILITIES).parse().unwrap_or_default(),
            )
        }
    });
    let client = session.client(profile, true, asked.sink.clone());
    let instructions = service.welcome(&client).await?;
    let method = asked.method.as_str();
    let result = match method {
        DISCOVER => {
            let mut result = json!({"supportedVersions": versions(service), "capabilities": service.capabilities(), "_meta": {meta::SERVER_INFO: wire::implementation()}});
            instructions
                .into_iter()
                .for_each(|text| result["instructions"] = text.into());
            result.into()
        }
        "subscriptions/listen" => listen(session, &asked).await?,
        _ => service
            .handle(&client, method, asked.params)
            .await
            .map_err(|error| match error.code {
                code if code == ErrorCode::RESOURCE_NOT_FOUND.0 => RpcError {
                    code: RpcError::INVALID_PARAMS,
                    ..error
                },
                _ => error,
            })?,
    };
    Ok(completed(method, &result))
}

/// The result with the fields that this protocol requires and the older ones lack.
fn completed(method: &str, result: &RawJson) -> RawJson {
    let mut fields: RawObject = result.parse().unwrap_or_default();
    let is_cacheable = (method.ends_with("/list")
        || [DISCOVER, "resources/read"].contains(&method))
        && fields.get("resultType") != Some("input_required");
    let defaults = [
        ("resultType", json!("complete")),
        ("ttlMs", json!(0)),
        ("cacheScope", json!("private")),
    ];
    for (key, value) in defaults.into_iter().take(if is_cacheable { 3 } else { 1 }) {
        if !fields.has(key) {
            fields.set(key, &value);
        }
    }
    RawJson::of(&fields)
}

/// Lasts until the client cancels it.
async fn listen(session: &Session, asked: &Asked) -> Reply {
    let wanted: Value = asked.params.get("notifications").unwrap_or_default();
    let offered = session.service.capabilities();
    let lists: Vec<_> = LISTS
        .into_iter()
        .filter(|list| {
            wanted[format!("{list}ListChanged")] == true && offered[list]["listChanged"] == true
        })
        .collect();
    let mut granted: Value = lists
        .iter()
        .map(|list| (format!("{list}ListChanged"), true))
        .collect();
    let (mut followed, mut uris) = (Vec::new(), Vec::new());
    for uri in wanted["resourceSubscriptions"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .take(MAX_SUBSCRIPTIONS)
    {
        if let Ok(following) = session.service.subscribe(uri).await {
            followed.push(following);
            uris.push(uri.to_owned());
        }
    }
    if !uris.is_empty() {
        granted["resourceSubscriptions"] = json!(uris);
    }
    let follower = session.audience.join(lists, Some(asked.id.clone()));
    follower.tell(
        "notifications/subscriptions/acknowledged",
        RawObject::default().with("notifications", &granted),
    );
    follower.uris.lock().extend(uris);
    follower.deliver(&asked.sink).await;
    Ok(json!({"_meta": {meta::SUBSCRIPTION_ID: asked.id.to_value()}}).into())
}
