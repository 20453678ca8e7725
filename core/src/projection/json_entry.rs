//! The part of an entry that most clients with a JSON file share: how the server is reached.

use serde_json::{Value, json};

use super::Omission;
use super::portable::{Link, Pairs};
use super::writer::Writer;
use crate::base::json::JsonObject;
use crate::ports::{ClientAction, HttpFlavor};

/// The keys in which the clients' entries differ.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// Whether a stdio entry says `"type": "stdio"`.
    pub has_type: bool,
    pub has_cwd: bool,
    pub url_key: &'static str,
    /// The `type` of streamable HTTP, or `None` if a remote entry has no type.
    pub streamable_type: Option<&'static str>,
}

impl Shape {
    pub(super) const USUAL: Self = Self {
        has_type: true,
        has_cwd: false,
        url_key: "url",
        streamable_type: Some("http"),
    };
}

pub(super) fn write(link: &Link, shape: Shape, writer: &mut Writer<'_>) -> Result<Value, Omission> {
    let mut entry = json!({});
    match link {
        Link::Stdio {
            command,
            args,
            env,
            cwd,
        } => {
            if shape.has_type {
                entry["type"] = "stdio".into();
            }
            let args = writer.render_all(args)?;
            entry["command"] = writer.render(command)?.into();
            entry["args"] = args.into();
            entry["env"] = write_pairs(env, writer)?.into();
            match cwd {
                Some(cwd) if shape.has_cwd => entry["cwd"] = writer.render(cwd)?.into(),
                Some(_) => writer.note_unsupported_key("cwd"),
                None => {}
            }
        }
        Link::Http {
            url,
            flavor,
            headers,
        } => {
            if let Some(streamable_type) = shape.streamable_type {
                entry["type"] = match flavor {
                    HttpFlavor::Streamable => streamable_type.into(),
                    HttpFlavor::Sse | HttpFlavor::Unstated => "sse".into(),
                };
                if *flavor == HttpFlavor::Unstated {
                    note_guessed_transport("SSE", writer);
                }
            }
            entry[shape.url_key] = writer.render(url)?.into();
            entry["headers"] = write_pairs(headers, writer)?.into();
        }
    }
    Ok(entry)
}

/// We try both transports on a bare URL, and the client tries only the one that it is given.
pub(super) fn note_guessed_transport(guess: &str, writer: &mut Writer<'_>) {
    let reason = format!(
        "Its url has no transport, and {} will try only {guess}.",
        writer.client
    );
    let server = writer.server.into();
    let action = ClientAction::DeclareStreamableHttp { server };
    writer.note("a known transport", reason, action);
}

/// A timeout in whole seconds, rounded up.
pub(super) fn whole_seconds(milliseconds: Option<u64>) -> Value {
    json!(milliseconds.map(|milliseconds| milliseconds.div_ceil(1000)))
}

fn write_pairs(pairs: &Pairs, writer: &mut Writer<'_>) -> Result<JsonObject, Omission> {
    let mut object = JsonObject::new();
    for (name, text) in pairs {
        object.insert(name.clone(), writer.render_pair(name, text)?.into());
    }
    Ok(object)
}
