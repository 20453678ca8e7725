//! The answer to a JSON-RPC request.

use serde::{Deserialize, Serialize};

use crate::{ErrorKind, RawJson, Result};

/// A JSON-RPC error.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RpcError {
    /// The number that tells the kind of error.
    pub code: i32,
    /// The peer's own words, which may hold anything.
    pub message: String,
    /// Whatever else the peer sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<RawJson>,
}

impl RpcError {
    /// The peer does not know the method.
    pub const METHOD_NOT_FOUND: i32 = -32601;
    /// The request names something that does not exist, or has the wrong shape.
    pub const INVALID_PARAMS: i32 = -32602;
    /// The request was right and failed all the same.
    pub const INTERNAL: i32 = -32603;
    /// The text is no JSON-RPC message.
    pub const PARSE_ERROR: i32 = -32700;
    /// The request cannot be taken as it was sent.
    pub const INVALID_REQUEST: i32 = -32600;
    /// No resource has that URI. The stateless protocol uses [`Self::INVALID_PARAMS`] for this.
    pub const RESOURCE_NOT_FOUND: i32 = -32002;
    /// An HTTP header differs from the body that it repeats.
    pub const HEADER_MISMATCH: i32 = -32020;
    /// The request needs a capability that the client did not declare.
    pub const MISSING_CLIENT_CAPABILITY: i32 = -32021;
    /// The peer does not speak the version that the request names.
    pub const UNSUPPORTED_VERSION: i32 = -32022;
    /// The user must visit a page before the request can work.
    pub const URL_ELICITATION_REQUIRED: i32 = -32042;

    /// An error without data.
    pub fn new(code: i32, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            data: None,
        }
    }

    /// All that the peer says in words. Many put the reason in `data`, under a stock message.
    pub fn explanation(&self) -> String {
        let Some(data) = &self.data else {
            return self.message.clone();
        };
        let text = data.parse::<String>();
        if self.message.trim().is_empty() {
            return text.unwrap_or_else(|| data.as_str().to_owned());
        }
        match text {
            Some(text) if !self.message.contains(&text) => format!("{}: {text}", self.message),
            _ => self.message.clone(),
        }
    }

    /// The answer to a method that is not offered.
    pub fn unknown_method(method: &str) -> Self {
        Self::new(
            Self::METHOD_NOT_FOUND,
            format!("The method {method} is not offered."),
        )
    }
}

impl From<crate::Error> for RpcError {
    fn from(error: crate::Error) -> Self {
        let code = match error.kind() {
            ErrorKind::InvalidInput | ErrorKind::NotFound => Self::INVALID_PARAMS,
            _ => Self::INTERNAL,
        };
        Self::new(code, error.with_advice())
    }
}

/// A peer's answer to a request.
pub type Reply = Result<RawJson, RpcError>;
