//! The ports and the listener that JavaScript implements. Their callbacks are weak, so they keep no process alive.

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

pub struct Host(pub HostCallback);

impl Host {
    async fn ask<T: DeserializeOwned>(&self, request: Value, usual_fault: ErrorKind) -> Result<T> {
        let failed = |kind, reason: &str| {
            Error::new(
                kind,
                format!(
                    "The host's {} failed: {reason}",
                    request[0].as_str().unwrap_or_default()
                ),
            )
        };
        let answer = async { self.0.call_async_catch(request.to_string()).await?.await }.await;
        match serde_json::from_str(&answer.map_err(|cause| failed(usual_fault, &cause.reason))?) {
            Ok(Outcome::Value(value)) => Ok(value),
            Ok(Outcome::Error { kind, message }) => Err(failed(
                kind.and_then(|kind| serde_json::from_value(kind).ok())
                    .unwrap_or(usual_fault),
                &message,
            )),
            Err(_) => Err(failed(usual_fault, "its result does not fit its type.")),
        }
    }
}

#[async_trait]
impl ConfigStore for Host {
    async fn load(&self) -> Result<ConfigSnapshot> {
        let Loaded {
            location,
            revision,
            document,
        } = self.ask(json!(["load"]), ErrorKind::Storage).await?;
        Ok(ConfigSnapshot {
            location: location.unwrap_or_else(|| "the host's store".into()),
            revision: Revision(revision),
            document,
        })
    }

    async fn save(&self, mcp: &JsonObject, base: &Revision) -> Result<Revision> {
        self.ask(json!(["save", mcp, base.0]), ErrorKind::Storage)
            .await
            .map(Revision)
    }
}

#[async_trait]
impl TokenSource for Host {
    async fn access_token(&self, profile_id: &str) -> Result<Secret> {
        self.ask::<String>(json!(["tokenSource", profile_id]), ErrorKind::Unauthorized)
            .await
            .map(Secret::new)
    }
}

pub struct Reporter(pub ProgressCallback);

impl Reporter {
    /// Returns once JavaScript has had all progress, so that none comes after the result.
    pub async fn flush(&self) {
        let _ = self.0.call_async_catch(String::new()).await;
    }
}

impl CallListener for Reporter {
    fn progressed(&self, progress: Progress) {
        self.0.call(
            json!(progress).to_string(),
            ThreadsafeFunctionCallMode::NonBlocking,
        );
    }
}
