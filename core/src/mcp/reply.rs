//! The answer to a JSON-RPC request.

use serde::{Deserialize, Serialize};

use crate::{RawJson, Result};

/// A JSON-RPC error.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RpcError {
    /// Its number.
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

    /// An error without data.
    pub fn new(code: i32, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            data: None,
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
        let is_callers_fault = matches!(
            error.kind(),
            crate::ErrorKind::InvalidInput | crate::ErrorKind::NotFound
        );
        Self::new(
            if is_callers_fault {
                Self::INVALID_PARAMS
            } else {
                Self::INTERNAL
            },
            error.with_advice(),
        )
    }
}

/// A peer's answer to a request.
pub type Reply = Result<RawJson, RpcError>;
