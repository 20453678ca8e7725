//! The ports that JavaScript implements.
//!
//! Their callbacks are weak, so they keep no process alive.

use async_trait::async_trait;
use napi::Status;
use napi::bindgen_prelude::Promise;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use openclaw_mcp_core::ports::{ConfigSnapshot, ConfigStore, Revision, TokenSource};
use openclaw_mcp_core::{Error, ErrorKind, JsonObject, Result, Secret};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// Takes `[method, ...arguments]` and resolves to an [`Outcome`], both as JSON.
pub type HostCallback = ThreadsafeFunction<String, Promise<String>, String, Status, false, true>;
/// Takes a `Progress` as JSON, or an empty string that it ignores.
pub type ProgressCallback = ThreadsafeFunction<String, (), String, Status, false, true>;
/// Takes an event or a log record as JSON. Those past the limit are dropped while JavaScript is busy.
pub type EventCallback =
    ThreadsafeFunction<String, (), String, Status, false, true, MAX_QUEUED_EVENTS>;

const MAX_QUEUED_EVENTS: usize = 4096;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Outcome<T> {
    Value(T),
    Error {
        kind: Option<Value>,
        message: String,
    },
}

#[derive(Deserialize)]
struct Loaded {
    location: Option<String>,
    revision: String,
    document: JsonObject,
}

pub struct Host {
    pub callback: HostCallback,
}

impl Host {
    /// Calls the host's method. A failure that names no kind of ours gets `default_kind`.
    pub async fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        arguments: Vec<Value>,
        default_kind: ErrorKind,
    ) -> Result<T> {
        let failed =
            |kind, reason: &str| Error::new(kind, format!("The host's {method} failed: {reason}"));
        let mut request = vec![Value::from(method)];
        request.extend(arguments);
        let answer = self
            .send(Value::from(request).to_string())
            .await
            .map_err(|cause| failed(default_kind, &cause.reason))?;
        match serde_json::from_str(&answer) {
            Ok(Outcome::Value(value)) => Ok(value),
            Ok(Outcome::Error { kind, message }) => {
                let kind = kind.and_then(|kind| serde_json::from_value(kind).ok());
                Err(failed(kind.unwrap_or(default_kind), &message))
            }
            Err(_) => Err(failed(default_kind, "its result does not fit its type.")),
        }
    }

    /// Sends a request whose outcome does not matter.
    pub fn tell(&self, request: Value) {
        let mode = ThreadsafeFunctionCallMode::NonBlocking;
        self.callback.call(request.to_string(), mode);
    }

    async fn send(&self, request: String) -> napi::Result<String> {
        let promise = self.callback.call_async_catch(request).await?;
        promise.await
    }
}

#[async_trait]
impl ConfigStore for Host {
    async fn load(&self) -> Result<ConfigSnapshot> {
        let loaded: Loaded = self.call("load", Vec::new(), ErrorKind::Storage).await?;
        Ok(ConfigSnapshot {
            location: loaded.location.unwrap_or_else(|| "the host's store".into()),
            revision: Revision(loaded.revision),
            document: loaded.document,
        })
    }

    async fn save(&self, mcp: &JsonObject, base: &Revision) -> Result<Revision> {
        let Revision(base) = base;
        let arguments = vec![json!(mcp), json!(base)];
        let revision = self.call("save", arguments, ErrorKind::Storage).await?;
        Ok(Revision(revision))
    }
}

#[async_trait]
impl TokenSource for Host {
    async fn access_token(&self, profile_id: &str) -> Result<Secret> {
        let arguments = vec![json!(profile_id)];
        let token: String = self
            .call("tokenSource", arguments, ErrorKind::Unauthorized)
            .await?;
        Ok(Secret::new(token))
    }
}
