//! The ports and the listener that JavaScript implements.
//!
//! Their callbacks are weak, so they keep no process alive.

use async_trait::async_trait;
use napi::Status;
use napi::bindgen_prelude::Promise;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use openclaw_mcp_core::ports::{ConfigSnapshot, ConfigStore, Revision, TokenSource};
use openclaw_mcp_core::{CallListener, Error, ErrorKind, JsonObject, Progress, Result, Secret};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// Takes `[method, ...arguments]` and resolves to an [`Outcome`], both as JSON.
pub type HostCallback = ThreadsafeFunction<String, Promise<String>, String, Status, false, true>;
/// Takes a `Progress` as JSON, or an empty string that it ignores.
pub type ProgressCallback = ThreadsafeFunction<String, (), String, Status, false, true>;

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
    async fn call<T: DeserializeOwned>(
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

/// Passes one call's progress to its `onProgress`.
pub struct Reporter {
    pub callback: ProgressCallback,
}

impl Reporter {
    /// Returns once JavaScript has had all progress, so that none comes after the result.
    pub async fn flush(&self) {
        // It fails only if JavaScript is shutting down, and then no progress can arrive.
        let _ = self.callback.call_async_catch(String::new()).await;
    }
}

impl CallListener for Reporter {
    fn progressed(&self, progress: Progress) {
        let text = json!(progress).to_string();
        self.callback
            .call(text, ThreadsafeFunctionCallMode::NonBlocking);
    }
}
