//! Reads a provider's response as a grant or as an error.

use openclaw_mcp_core::internal::text::{excerpt, without_secrets};
use openclaw_mcp_core::ports::{Credentials, OAuthAnswer, OAuthError, Verdict};
use openclaw_mcp_core::{Error, ErrorKind, JsonObject, Result, Secret};
use serde_json::Value;

use super::session::Reply;

/// A response is a grant if it is a success with the field `granted`.
///
/// An error may come under any status, 200 included.
pub(super) fn read(reply: &Reply, granted: &str) -> OAuthAnswer {
    let mut error = OAuthError::default();
    error.status = Some(reply.status.as_u16());
    let Some(fields) = &reply.fields else {
        return OAuthAnswer::Refused(error);
    };
    if reply.status.is_success() && text(fields, granted).is_some() {
        return OAuthAnswer::Granted(Credentials(fields.clone()));
    }
    // Some providers nest their error in an object.
    if let Some(Value::Object(nested)) = fields.get("error") {
        error.code = text(nested, "code");
        error.description = text(nested, "message");
    } else {
        error.code = text(fields, "error");
        error.description = text(fields, "error_description").or_else(|| text(fields, "message"));
    }
    OAuthAnswer::Refused(error)
}

fn text(fields: &JsonObject, name: &str) -> Option<String> {
    let text = fields.get(name)?.as_str()?;
    if text.trim().is_empty() {
        return None;
    }
    Some(text.into())
}

/// The error that an authorization page has as its status, or in its redirect.
pub(super) fn page_error(reply: &Reply) -> Option<OAuthError> {
    let mut error = OAuthError::default();
    if reply.status.is_client_error() || reply.status.is_server_error() {
        error.status = Some(reply.status.as_u16());
        return Some(error);
    }
    for (name, value) in reply.location.as_ref()?.query_pairs() {
        match name.as_ref() {
            "error" => error.code = Some(value.into()),
            "error_description" => error.description = Some(value.into()),
            _ => {}
        }
    }
    error.code.is_some().then_some(error)
}

/// Whether the client failed to authenticate.
pub(super) fn refuses_client(answer: &OAuthAnswer) -> bool {
    let OAuthAnswer::Refused(error) = answer else {
        return false;
    };
    error.status == Some(401) || error.code.as_deref() == Some("invalid_client")
}

pub(super) fn hide(error: &mut OAuthError, secret: &Secret) {
    for text in error.code.iter_mut().chain(&mut error.description) {
        *text = text.replace(secret.expose(), "***");
    }
}

/// The answer for callers of `register` and `exchange`, which have no place for a description.
pub(super) fn into_verdict(answer: OAuthAnswer) -> Result<Verdict> {
    let message = match answer {
        OAuthAnswer::Granted(response) => return Ok(Verdict::Granted(response)),
        OAuthAnswer::Refused(error) => match (&error.code, error.status) {
            (Some(code), _) if !error.is_temporary() => {
                return Ok(Verdict::Refused(excerpt(&without_secrets(code), 60)));
            }
            (_, Some(status)) => format!("Its OAuth provider answered with HTTP status {status}."),
            (_, None) => "Its OAuth provider is not available.".into(),
        },
        _ => "Its OAuth provider gave an answer of an unknown kind.".into(),
    };
    Err(Error::new(ErrorKind::Unavailable, message))
}
