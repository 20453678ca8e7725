//! Translates the URL, the headers and the OAuth settings of a remote server.

use serde_json::{Value, json};

use super::Skippable;
use super::fields::{Reader, is_same_key};
use super::placeholders::reference;
use crate::base::json::{JsonObject, one_or_many};
use crate::base::text::excerpt;
use crate::definition::Transport;
use crate::ports::{ClientAction, Ports};

/// The keys of an `oauth` block that are read. The others are reported as left out.
const READ_OAUTH_KEYS: [&str; 4] = ["enabled", "scope", "scopes", "clientId"];

/// `kind` is the entry's `type`, in lower case and without dashes or underscores.
pub(super) fn read_remote(
    reader: &mut Reader<'_>,
    kind: Option<&str>,
    name: &str,
    ports: &Ports,
) -> Skippable<Value> {
    let streamable_url = reader.text(&["httpUrl"])?;
    let other_url = reader.text(&["url", "serverUrl", "baseUrl"])?;
    let is_streamable =
        streamable_url.is_some() || reader.translator.profile.speaks_only_streamable_http();
    let url = streamable_url
        .or(other_url)
        .ok_or("It has neither a command nor a url.")?;
    let transport = if is_streamable {
        Transport::StreamableHttp
    } else {
        transport_of(kind, &url)?
    };
    let headers = read_headers(reader)?;
    let mut entry = json!({"url": url, "transport": transport.to_string(), "headers": headers});
    add_login(reader, &mut entry, name, ports);
    Ok(entry)
}

fn transport_of(kind: Option<&str>, url: &str) -> Skippable<Transport> {
    match kind {
        Some("http" | "streamablehttp") => Ok(Transport::StreamableHttp),
        Some("sse") => Ok(Transport::Sse),
        // Other clients try streamable HTTP first on a bare URL. OpenClaw would try only SSE.
        None | Some("remote") => Ok(Transport::guess_for(url)),
        Some(other) => Err(format!(
            "Its type \"{}\" is not a transport for a url here.",
            excerpt(other, 40)
        )),
    }
}

fn read_headers(reader: &mut Reader<'_>) -> Skippable<JsonObject> {
    let mut headers = reader.pairs(&["headers", "http_headers"])?;
    for (header, variable) in reader.pairs(&["env_http_headers"])? {
        if let Some(value) = reader.reference_if_set(variable.as_str().unwrap_or(""))? {
            headers.insert(header, value.into());
        }
    }
    let token_reference = match reader.text(&["bearer_token_env_var", "bearerTokenEnv"])? {
        Some(variable) => Some(reference(&variable)?),
        None => None,
    };
    let literal_token = reader.text(&["bearerToken"])?;
    if let Some(token) = token_reference.or(literal_token) {
        let value = format!("Bearer {}", token.trim_start_matches("Bearer "));
        headers.insert("Authorization".into(), value.into());
    }
    Ok(headers)
}

fn add_login(reader: &mut Reader<'_>, entry: &mut Value, name: &str, ports: &Ports) {
    let setting = reader.take(&["oauth", "auth"]);
    let scope = reader.take(&["scopes", "oauthScope"]);
    let client_id = reader.take(&["oauthClientId"]);
    let is_turned_on = match &setting {
        Some(Value::String(kind)) => kind == "oauth",
        Some(Value::Object(block)) => block.get("enabled") != Some(&Value::Bool(false)),
        _ => false,
    };
    if !is_turned_on && scope.is_none() && client_id.is_none() {
        return;
    }
    let block = match setting {
        Some(Value::Object(block)) => block,
        _ => JsonObject::new(),
    };

    entry["auth"] = "oauth".into();
    if let Some(scope) = scope
        .as_ref()
        .or(block.get("scopes"))
        .or(block.get("scope"))
    {
        let scopes: Vec<&str> = one_or_many(scope)
            .iter()
            .filter_map(Value::as_str)
            .collect();
        let scope = scopes.join(" ");
        if !scope.trim().is_empty() {
            entry["oauth"] = json!({"scope": scope});
        }
    }

    let server = name.to_owned();
    let action = if client_id.is_some() || block.keys().any(|key| is_same_key(key, "clientId")) {
        ClientAction::LogInWithClientId { server }
    } else {
        ClientAction::LogInAfterImport { server }
    };
    reader.notes.push(ports.hint(action));

    for (key, value) in block {
        if !READ_OAUTH_KEYS.iter().any(|read| is_same_key(&key, read)) {
            reader.unread.insert(format!("oauth.{key}"), value);
        }
    }
}
